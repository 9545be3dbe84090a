"""Reading a checkout and its git state, and keeping generated files in it."""
