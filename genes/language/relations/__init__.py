"""How two rules relate, for `genes.language.comparison`."""
