from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate
from django.utils.module_loading import autodiscover_modules


class LearningConfig(AppConfig):
    name = "learning"

    def ready(self) -> None:
        from learning import immutability

        pre_migrate.connect(immutability.drop_triggers, sender=self)
        post_migrate.connect(immutability.create_triggers, sender=self)
        # Jobs, approval subjects and signal receivers register themselves when imported.
        autodiscover_modules("wiring")
