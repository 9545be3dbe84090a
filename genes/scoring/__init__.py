"""`genetree score`: how well GeneTree learns from labelled cases."""
