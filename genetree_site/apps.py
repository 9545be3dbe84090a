from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "genetree_site"

    def ready(self) -> None:
        # Importing the Celery app makes it the one that queues jobs in this process.
        from genetree_site import celery, housekeeping  # noqa: F401
