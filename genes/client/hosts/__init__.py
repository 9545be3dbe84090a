"""One thin module per agent host: how it words its hooks, and where it keeps its settings."""
