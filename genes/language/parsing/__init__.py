"""Split a message into clauses and rules, with the patterns in `data/`."""
