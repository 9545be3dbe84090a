"""The commands that the dashboard offers for connecting."""

from typing import Any

from learning.accounts.links import absolute_url
from learning.devices.models import Remote
from learning.models import Project


def connecting_context(project: Project) -> dict[str, Any]:
    url = absolute_url("")
    fetch = f"import urllib.request as r; exec(r.urlopen('{url}/client/install.py').read())"
    connect = f"connect --url {url} --project {project.slug}"
    return {
        "install_command": f'python3 -I -c "{fetch}" {connect}',
        "connect_command": f"genetree {connect}",
        "machine_command": f"genetree connect --url {url} --machine",
        "remotes": Remote.objects.filter(project=project).order_by("address"),
    }
