"""Turn the clauses of a rule into a guard, when every word of them is understood."""
