from django.apps import AppConfig


class PipelineConfig(AppConfig):
    name = "learning.pipeline"

    def ready(self) -> None:
        # Jobs and approval subjects register themselves when imported.
        from learning.pipeline.importing import processing  # noqa: F401
        from learning.pipeline.releases import deployments, monitoring  # noqa: F401
        from learning.pipeline.runs import execution  # noqa: F401
        from learning.pipeline.views import approval_subjects  # noqa: F401
