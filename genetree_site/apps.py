from django.contrib.admin.apps import AdminConfig


class StaffAdminConfig(AdminConfig):
    def ready(self) -> None:
        # Importing the Celery app makes it the one that queues jobs in this process.
        from genetree_site import celery, housekeeping  # noqa: F401

        super().ready()
