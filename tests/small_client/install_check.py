"""From an invitation link to a denied command, in a clean home. It needs a package index, so
`make test-wheel` runs it and `make test` does not.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import time
from html import unescape
from pathlib import Path

import anyio
import httpx
from mcp import Client, StdioServerParameters

from tests.genes.client.checkout import Checkout
from tests.genes.client.team import Member, approve, as_admin, settled_genes

QUARTER_OF_THE_SERVER = 462 * 2**20 / 4
HOW_PIP_FINDS_PACKAGES = re.compile(r"PIP_.*|\w+_PROXY|SSL_CERT_.*|REQUESTS_CA_BUNDLE", re.I)


def submit(browser, url, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get(url).text)[1]
    return browser.post(url, data={"csrfmiddlewaretoken": token, **fields}).raise_for_status()


def clean_machine(folder):
    (folder / "bin").mkdir(parents=True)
    (folder / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    for program in "git", "sh":
        (folder / "bin" / program).symlink_to(shutil.which(program))
    index = {k: v for k, v in os.environ.items() if HOW_PIP_FINDS_PACKAGES.fullmatch(k)}
    return index | {"HOME": str(folder), "PATH": str(folder / "bin"), "NO_PROXY": "127.0.0.1"}


def size_on_disk(folder):
    return sum(path.lstat().st_blocks * 512 for path in folder.rglob("*"))


async def tools_of(entry, root):
    async with Client(StdioServerParameters(cwd=root, **entry)) as client:
        return {tool.name for tool in (await client.list_tools()).tools}


def test_a_teammate_goes_from_an_invitation_to_a_denied_command_in_a_minute(server, tmp_path):
    admin = Member(server, tmp_path / "shop", server.token).create()
    admin.connect()
    admin.run("teach", "never force push")
    approve(server, *settled_genes(server, admin.project))
    project = f"get_project(admin, {admin.project!r})"
    invite = f"create_join_link(admin, {project}, Role.MEMBER)"
    imports = "from learning.projects.invitations import Role, create_join_link"
    invitation = as_admin(server, f"{imports}; print({invite})")
    env = clean_machine(tmp_path / "laptop")
    clone = Checkout(tmp_path / "laptop/clone", tmp_path / "laptop/.genetree")
    admin.git("clone", "-q", admin.root, clone.root)

    started = time.monotonic()
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        password = dict.fromkeys(["password1", "password2"], "a long made-up phrase")
        submit(browser, invitation, username="teammate", **password)
        page = browser.get(f"{server.url}/p/{admin.project}/agents/").text
        command = unescape(re.search(r"<pre[^>]*>(python3 .*?)</pre>", page)[1])
        with subprocess.Popen(
            command, shell=True, cwd=clone.root, env=env, stdout=subprocess.PIPE, text=True
        ) as process:
            try:
                link = next(line for line in process.stdout if "To sign in" in line).split()[-1]
                submit(browser, link, project=admin.project)
                assert "self-test passed" in process.communicate(timeout=120)[0]
            finally:
                process.kill()
    assert "not run" in clone.agent().announce("git push --force").objection
    seconds = time.monotonic() - started

    def run(*words):
        return subprocess.run(words, cwd=clone.root, env=env, capture_output=True, text=True)

    python, genetree = clone.home / "venv/bin/python", Path(env["HOME"], ".local/bin/genetree")
    assert "No hits" in run(genetree, "check").stdout
    assert "small client" in run(genetree, "serve").stderr
    assert run(python, "-c", "import learning.client").stderr == ""
    for package in "django", "celery", "numpy":
        assert "ModuleNotFoundError" in run(python, "-c", f"import {package}").stderr
    entry = json.loads((clone.root / ".mcp.json").read_text())["mcpServers"]["genetree"]
    assert "propose_gene" in anyio.run(tools_of, entry, clone.root)
    size = size_on_disk(clone.home / "venv")
    print(f"{seconds:.0f} s, {size / 2**20:.0f} MB")
    assert size <= QUARTER_OF_THE_SERVER

    tool = {"code": "def check(action):\n    return ['found']"}
    genes = [{"id": 1, "sentence": "A check tool.", "definition": tool}]
    clone.write("guards.json", json.dumps({"project": "p", "generation": 1, "genes": genes}))
    assert "found" in run(genetree, "check", "--generation", "guards.json").stdout
    assert seconds < 60
    print(f"With the sandbox: {size_on_disk(clone.home / 'venv') / 2**20:.0f} MB")
    assert not list((clone.home / "venv").rglob("*.xz"))

    assert run("sh", "-c", command.partition(" connect ")[0]).returncode == 0
    assert "found" in run(genetree, "check", "--generation", "guards.json").stdout
    assert clone.agent().announce("git push --force").objection
