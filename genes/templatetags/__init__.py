"""Template tags that know about genes."""
