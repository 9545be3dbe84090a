"""Checkouts that nobody connected by hand: a whole machine's, and clones of a committed set-up."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from genes.client.setup.adoption import adopt
from genes.client.setup.exports import parse_export
from genes.client.storage.notes import Notes
from tests.genes.client.checkout import NO_FORCE, Answer, Checkout
from tests.genes.client.team import Member, approve, as_admin, settled_genes

FORCE = {"tool_input": {"command": "git push --force"}}
REMOTE = "https://git.example.com/team/shop.git"
TEXT_RULE = "Always explain trade-offs in plain words"


@pytest.fixture(scope="module")
def team(module_server, tmp_path_factory):
    """An admin's checkout, with an approved guard and text rule, and the set-up committed."""
    admin = Member(module_server, tmp_path_factory.mktemp("team") / "shop", module_server.token)
    admin.create().git("remote", "add", "origin", REMOTE)
    admin.connect()
    for rule in "never force push", TEXT_RULE:
        admin.run("teach", rule)
    for gene in settled_genes(module_server, admin.project):
        approve(module_server, gene)
    admin.run("teach", "never call eval")
    admin.run("init", "--host=claude", "--host=codex", "--host=gemini", "--host=cursor")
    admin.commit()
    return admin


class Laptop:
    """A clean home, whose hosts run the hooks of the settings files that they are given."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {"HOME": str(folder), "PATH": os.defpath}

    def install_client(self):
        self.env["PATH"] += f":{os.path.dirname(sys.executable)}"

    def clone(self, team, name="clone", remote=REMOTE, commit="HEAD"):
        clone = Checkout(self.folder / name, self.folder / ".genetree")
        team.git("clone", "-q", team.root, clone.root)
        clone.git("remote", "set-url", "origin", remote)
        clone.git("reset", "-q", "--hard", commit)
        return clone

    def run(self, *words, cwd=None, **env):
        command = [sys.executable, "-m", "genetree_site", *words]
        options = {"cwd": cwd or self.folder, "env": self.env | env, "text": True}
        return subprocess.check_output(command, **options)

    def hook(self, settings, checkout, name, **changes):
        payload = checkout.payload("claude", name, **changes)
        (entry,) = json.loads(settings.read_text())["hooks"][payload["hook_event_name"]]
        output = subprocess.check_output(
            entry["hooks"][0]["command"],
            shell=True,
            input=json.dumps(payload).encode(),
            cwd=checkout.root,
            env=self.env,
        )
        return Answer(json.loads(output))


@pytest.fixture
def laptop(tmp_path):
    return Laptop(tmp_path)


def messages(server):
    return as_admin(server, "from genes.models import Message; print(*Message.objects.values())")


def test_the_committed_set_up_holds_no_path_token_or_unapproved_rule(team):
    committed = team.git("show", "HEAD")
    private = str(team.root), str(team.home), sys.prefix, team.connection.token, "eval"
    assert not any(text in committed for text in private)
    assert ".mcp.json" in committed
    team.connect("claude", "codex")
    assert team.git("status", "--porcelain") == ""


def test_a_fresh_clone_is_held_to_the_committed_rules_and_sends_nothing(team, laptop):
    clone = laptop.clone(team)
    settings = clone.root / ".claude/settings.json"
    assert "client is missing" in laptop.hook(settings, clone, "UserPromptSubmit").note
    assert laptop.hook(settings, clone, "PreToolUse.Bash", **FORCE) == {}

    laptop.install_client()
    answer = laptop.hook(settings, clone, "UserPromptSubmit", prompt="a private prompt")
    assert ("trade-offs" in answer.context, answer.note) == (True, "")
    assert b"a private prompt" not in clone.stored()
    with pytest.raises(subprocess.CalledProcessError):
        laptop.run("teach", "never call eval", cwd=clone.root)
    assert "changed nothing" in laptop.hook(settings, clone, "UserPromptSubmit", prompt="undo").note
    clone.write(".genetree.json", "{")
    clone.commit()
    assert "not a file from" in laptop.hook(settings, clone, "UserPromptSubmit").note
    clone.git("reset", "-q", "--hard", "HEAD~")
    clone.write(".genetree.json", '{"project": "p", "generation": 9, "genes": []}')
    laptop.hook(settings, clone, "UserPromptSubmit")
    assert laptop.hook(settings, clone, "PreToolUse.Bash", **FORCE).objection
    clone.commit()
    laptop.hook(settings, clone, "UserPromptSubmit")
    assert not laptop.hook(settings, clone, "PreToolUse.Bash", **FORCE).objection


def test_a_clone_inside_a_connected_checkout_has_its_own_rules_and_sends_nothing(team, laptop):
    outer = Checkout(laptop.folder / "outer", laptop.folder / ".genetree").create()
    outer.install("http://127.0.0.1:1", [], ["claude"])
    clone = laptop.clone(team, "outer/clone")
    laptop.install_client()
    settings = clone.root / ".claude/settings.json"
    answer = laptop.hook(settings, clone, "UserPromptSubmit", prompt="a private prompt")
    assert "trade-offs" in answer.context
    assert b"a private prompt" not in clone.stored()


def test_a_set_up_never_replaces_what_was_connected_by_hand(shop):
    shop.write(".genetree.json", '{"project": "other", "generation": 1, "genes": []}')
    with shop.own_home():
        adopt(str(shop.root), Notes())
    assert shop.connection.project == "shop"


def test_a_set_up_with_unusable_settings_still_gives_its_rules(team, laptop):
    clone = laptop.clone(team)
    setup = json.loads((clone.root / ".genetree.json").read_text())
    clone.write(".genetree.json", json.dumps(setup | {"hosts": 5, "url": None}))
    clone.commit()
    assert "force push" in laptop.run("rules", cwd=clone.root)


def test_a_worktree_from_before_the_set_up_does_not_end_the_clones_connection(team, laptop):
    clone = laptop.clone(team)
    laptop.run("pause", cwd=clone.root)
    clone.git("worktree", "add", "-q", laptop.folder / "older", "HEAD~")
    assert "paused until" in laptop.run("rules", cwd=laptop.folder / "older")


def test_with_a_token_a_fresh_clone_gets_its_persons_rules_and_reports(team, laptop, module_server):
    clone = laptop.clone(team)
    laptop.install_client()
    laptop.env["GENETREE_TOKEN"] = team.connection.token
    settings = clone.root / ".claude/settings.json"
    assert "eval" in laptop.hook(settings, clone, "UserPromptSubmit", prompt="in the cloud").context
    assert "in the cloud" in messages(module_server)


def test_one_connect_covers_a_machines_checkouts_of_the_project_and_no_other(
    team, laptop, module_server
):
    ours = laptop.clone(team, "renamed", "git@git.example.com:team/shop", "HEAD~")
    other = laptop.clone(team, "shop", "https://git.example.com/private/shop", "HEAD~")
    linked = Checkout(laptop.folder / "linked", ours.home)
    ours.git("worktree", "add", "-q", linked.root)
    words = "connect", "--machine", "--url", module_server.url, "--host=claude"
    assert "self-test passed" in laptop.run(*words, GENETREE_TOKEN=module_server.token)
    settings = laptop.folder / ".claude/settings.json"
    assert set(re.findall(rb"\bgt[a-z]_(?=[\w-]{40})", ours.stored())) == {b"gta_"}

    assert laptop.hook(settings, linked, "PreToolUse.Bash", **FORCE).objection
    assert "trade-offs" in laptop.hook(settings, ours, "UserPromptSubmit", prompt="Go.").context
    assert "problem" not in laptop.run("doctor", cwd=ours.root)
    assert laptop.hook(settings, other, "UserPromptSubmit", prompt="a side project") == {}
    assert laptop.hook(settings, other, "PreToolUse.Bash", **FORCE) == {}
    nested = Checkout(ours.root / "notes", ours.home).create()
    assert laptop.hook(settings, nested, "UserPromptSubmit", prompt="a side project") == {}
    with pytest.raises(subprocess.CalledProcessError):
        laptop.run("teach", "never mention a side project", cwd=nested.root)
    other.git("remote", "add", "upstream", REMOTE)
    assert laptop.hook(settings, other, "PreToolUse.Bash", **FORCE).objection
    laptop.run("disconnect", cwd=other.root)
    assert laptop.hook(settings, other, "UserPromptSubmit", prompt="a side project") == {}
    assert "a side project" not in messages(module_server)

    later = Member(module_server, laptop.folder / "later/mill", module_server.token).create()
    later.git("remote", "add", "origin", "https://git.example.com/team/mill")
    later.connect()
    mill = laptop.clone(later, "mill", "https://git.example.com/team/mill")
    assert laptop.hook(settings, mill, "UserPromptSubmit") == {}
    with pytest.raises(subprocess.CalledProcessError) as doctor:
        laptop.run("doctor", cwd=mill.root)
    assert "run `genetree connect --machine` again" in doctor.value.output
    later.api("POST", "/remotes", json={"address": REMOTE})
    laptop.run(*words, GENETREE_TOKEN=module_server.token)
    for checkout, project in (mill, later.project), (ours, team.project):
        assert laptop.hook(settings, checkout, "UserPromptSubmit", prompt="Go.").note == ""
        assert checkout.connection.project == project

    token = ours.connection.token
    laptop.run("disconnect", "--machine")
    assert (settings.exists(), ours.connection) == (False, None)
    assert module_server.client(token).get("/me").status_code == 401


def test_a_call_that_several_levels_of_settings_fire_is_answered_once(team, laptop):
    clone = laptop.clone(team)
    laptop.install_client()
    laptop.run("plugin", "market")
    plugin = laptop.folder / "market/genetree/hooks/hooks.json"
    levels = [clone.root / ".claude/settings.json", plugin]
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda at: laptop.hook(at, clone, "PreToolUse.Bash", **FORCE), levels)
    assert sorted(bool(answer.objection) for answer in answers) == [False, True]


def test_an_export_has_the_text_rules_also_as_markdown_and_never_goes_to_agents_md(team, tmp_path):
    exported = json.loads(team.run("export").stdout)
    assert (len(exported["genes"]), len(exported["rules"])) == (1, 1)
    team.run("export", tmp_path / "rules.md")
    text = (tmp_path / "rules.md").read_text()
    assert all(rule["sentence"] in text for rule in exported["genes"] + exported["rules"])
    assert "git push" in text
    assert team.run("export", "AGENTS.md", check=False).returncode == 2
    team.run("export", ".genetree.json")
    assert json.loads((team.root / ".genetree.json").read_text())["url"] == team.server.url


def test_an_export_of_the_first_version_still_reads():
    guard = {key: NO_FORCE[key] for key in ("id", "sentence", "definition")}
    old = {"project": "shop", "generation": 3, "genes": [guard]}
    (gene,) = parse_export("guards.json", json.dumps(old).encode())[1]["genes"]
    assert guard.items() <= gene.items()
