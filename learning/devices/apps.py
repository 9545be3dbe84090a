from django.apps import AppConfig
from django.db.models.signals import post_delete


class DevicesConfig(AppConfig):
    name = "learning.devices"

    def ready(self) -> None:
        from learning.devices import logins, proof  # noqa: F401
        from learning.models import Token

        post_delete.connect(proof.remember_deleted_token, sender=Token)
