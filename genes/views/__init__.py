"""Pages for the tree, the inbox and System evolution."""
