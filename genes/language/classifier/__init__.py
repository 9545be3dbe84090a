"""The trained classifier behind `genes.language.detector`."""

# The probabilities that training's two thresholds are given.
SURE = 0.8
LIKELY = 0.4
