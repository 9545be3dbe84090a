"""`genetree score`: how well the configured judge and author do on labelled cases."""

from genes.scoring.command import main

__all__ = ["main"]
