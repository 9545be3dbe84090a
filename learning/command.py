from django.core.management import BaseCommand


class ServerCommand(BaseCommand):
    """A management command that `genetree NAME` also runs."""

    # The checks would import every view.
    requires_system_checks = []
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath", "--traceback"),
        *("--no-color", "--force-color"),
    }
