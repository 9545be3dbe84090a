from django.apps import AppConfig


class GenesConfig(AppConfig):
    name = "genes"

    def ready(self) -> None:
        # Jobs, the approval subject and signal receivers register themselves when imported.
        from genes.actions import approval_subject, erasure, leaving  # noqa: F401
        from genes.models import Gene
        from genes.tasks import (  # noqa: F401
            after_turn,
            deep_check,
            digest,
            editing,
            execution,
            instructions,
            messages,
            periodic,
            rule_imports,
            verification,
        )
        from learning import audit

        audit.restrict(Gene, Gene.objects.visible_to)
