"""Settings, URLs, the Celery app, the API root and the `genetree` command."""
