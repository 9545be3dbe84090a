"""Template filters of the pipeline's pages."""
