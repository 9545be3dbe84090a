"""Things that people do on a real server, for tests of the client."""

import re

from tests.genes.client.checkout import Checkout
from tests.support.services import wait_until

PRINT_RULE = "stop using print in this repo, use logging"
_AS_SIGNED_IN_ADMIN = """
import sys
from django.contrib.auth.models import User
from genes.actions.review import review_gene
from genes.models import Gene
from learning import projects
from learning.accounts import links
from learning.accounts.access import Actor, Via, get_project
admin = Actor(User.objects.earliest("pk"), Via.PAGE)
"""


def as_admin(server, code):
    return server.python(_AS_SIGNED_IN_ADMIN + code)


def approve(server, gene):
    """An admin's Right is also their approval."""
    as_admin(server, f"review_gene(admin, Gene.objects.get(pk={gene['id']}), 'right')")


def genes(server, project):
    return server.api.get(f"/projects/{project}/genes").json()["items"]


def settled_genes(server, project):
    def all_settled():
        found = genes(server, project)
        return all(gene["settled"] for gene in found) and found

    return wait_until(all_settled)


class Member(Checkout):
    """A checkout on some person's machine, where `genetree` commands run."""

    def __init__(self, server, root, token=None, home=None):
        super().__init__(root, home or self.root_home(root))
        self.server, self.token = server, token
        self.project = re.sub(r"\W+", "-", root.parent.name.lower())[-60:].strip("-_")

    @staticmethod
    def root_home(root):
        return root.with_name(f"{root.name}-home")

    @property
    def env(self):
        env = {"GENETREE_HOME": str(self.home), "HOME": str(self.root_home(self.root))}
        return env | ({"GENETREE_TOKEN": self.token} if self.token else {})

    def run(self, *arguments, check=True):
        return self.server.run(*arguments, cwd=self.root, env=self.env, check=check)

    def connect(self, *hosts):
        flags = [f"--host={host}" for host in hosts or ["claude"]]
        return self.run("connect", "--url", self.server.url, "--project", self.project, *flags)

    def api(self, method, path, **options):
        response = self.server.api.request(method, f"/projects/{self.project}{path}", **options)
        return response.raise_for_status()
