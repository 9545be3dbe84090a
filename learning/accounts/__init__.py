"""Who someone is, and what they may reach."""
