"""What runs in a checkout. It never imports Django."""
