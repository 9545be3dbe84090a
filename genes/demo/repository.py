"""A few commits for the sample's guards to be run over and replayed on."""

import os
import shutil
import subprocess

from genes.gates.repository import clones_of
from learning.models import Project

COMMITS = {
    "Add the cart and the checkout": {
        "web/cart.ts": "export const total = (prices) => prices.reduce((a, b) => a + b, 0);\n",
        "shop/checkout.py": "def charge(order):\n    return order.total\n",
        "shop/migrations/0001_initial.py": "operations = []\n",
    },
    "Handle refunds": {
        "shop/refunds.py": 'def refund(order):\n    print("refunding", order.id)\n',
    },
    "Add a sales report": {
        "scripts/report.py": "def report(totals):\n    print(totals)\n",
    },
    "Show the total while the cart changes": {
        "web/checkout.ts": "export const show = (cart) => console.log(cart.total);\n",
    },
    "Round prices to cents": {
        "shop/checkout.py": "def charge(order):\n    return round(order.total)\n",
    },
}
AUTHOR = ("-c", "user.name=Sample", "-c", "user.email=sample@example.com")


def create_repository(project: Project) -> str:
    """Its path, or nothing on a machine without git."""
    if not shutil.which("git"):
        return ""
    root = clones_of(project.pk) / "sample"  # That folder is deleted with the project.
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(parents=True)
    # The operator's own settings could sign these commits, or run hooks on them.
    plain = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}

    def git(*arguments: str) -> None:
        command = ["git", *AUTHOR, *arguments]
        subprocess.run(command, cwd=root, env=plain, check=True, capture_output=True)

    git("init")
    for subject, files in COMMITS.items():
        for path, text in files.items():
            (root / path).parent.mkdir(parents=True, exist_ok=True)
            (root / path).write_text(text)
        git("add", "--all")
        git("commit", "--message", subject)
    return str(root)
