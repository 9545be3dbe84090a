"""The guard engine. Plain Python, shared by hooks, gates, the API and `genetree check`."""
