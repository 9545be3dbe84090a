"""Starting runs, and the job that carries them out."""
