"""Reads command lines: the programs that they start and the files that those touch."""
