"""Training data and the training command of the built-in detector."""
