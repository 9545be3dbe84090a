"""The learning pipeline: from experiences to an active version."""
