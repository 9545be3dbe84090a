"""Where genes come from: at once, after a turn, and by periodic comparison."""
