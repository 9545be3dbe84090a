from django.apps import AppConfig


class GenesConfig(AppConfig):
    name = "genes"

    def ready(self) -> None:
        # Jobs, the approval subject and signal receivers register themselves when imported.
        from genes.actions import approval_subject, erasure, leaving  # noqa: F401
        from genes.tasks import (  # noqa: F401
            after_turn,
            deep_check,
            digest,
            editing,
            instructions,
            messages,
            periodic,
            verification,
        )
