"""The trained classifier behind `genes.language.detector`."""
