from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandParser

from genes.demo import build_sample
from learning.accounts.access import SYSTEM, visible_projects
from learning.accounts.links import absolute_url
from learning.command import ServerCommand
from learning.errors import GeneTreeError


class Command(ServerCommand):
    help = "Build a sample project."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--project", default="sample-shop", help="its name (default: %(default)s)"
        )

    def handle(self, project: str, **options: Any) -> None:
        admin = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
        if admin is None:
            raise GeneTreeError(
                "No admin is active. Make one with: genetree manage createsuperuser"
            )
        if not visible_projects(SYSTEM).filter(slug=project, is_sample=True).exists():
            build_sample(admin, project)
        print(f"The sample project is at {absolute_url(f'/p/{project}/')}")
