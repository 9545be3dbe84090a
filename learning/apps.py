from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class LearningConfig(AppConfig):
    name = "learning"

    def ready(self) -> None:
        # Jobs and signal receivers register themselves when imported.
        from learning import immutability, projects  # noqa: F401
        from learning.accounts import links, notices, people  # noqa: F401
        from learning.approvals import notifications  # noqa: F401
        from learning.sign_on import tasks  # noqa: F401

        pre_migrate.connect(immutability.drop_triggers, sender=self)
        post_migrate.connect(immutability.create_triggers, sender=self)
