from django.apps import AppConfig


class JudgeConfig(AppConfig):
    name = "learning.judge"

    def ready(self) -> None:
        # Jobs register themselves when imported.
        from learning.judge import probing  # noqa: F401
