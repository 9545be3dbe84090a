"""`connect`, `disconnect` and `doctor` against a real server."""

import json
import os
import re
import shutil
import subprocess
import tomllib
from pathlib import Path

import httpx
import pytest

from genes.client.setup import project_choice, signin
from tests.genes.client.team import PRINT_RULE, Member, as_admin, genes
from tests.support.server import GENETREE

THEIR_SETTINGS = {
    "permissions": {"allow": ["Bash(ls)"]},
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]},
}
THEIR_CONFIG = '# Mine.\nmodel = "x"\n'


def contents(root):
    files = [p for p in root.rglob("*") if p.is_file() and ".git" not in p.parts]
    return {p: p.read_text() for p in [*files, root / ".git/info/exclude"]}


def whoami(server, token):
    return server.client(token).get("/me")


def test_connect_merges_is_harmless_to_repeat_and_is_undone_by_disconnect(newcomer, module_server):
    newcomer.write(".claude/settings.local.json", json.dumps(THEIR_SETTINGS, indent=2) + "\n")
    newcomer.write(".codex/config.toml", THEIR_CONFIG)
    before, status = contents(newcomer.root), newcomer.git("status", "--porcelain", "-uall")

    output = newcomer.connect("claude", "codex", "gemini", "cursor").stdout
    assert output.count("self-test passed") == 4
    assert "Teammates see your own words only once you share them" in output
    connected, token = contents(newcomer.root), newcomer.connection.token
    settings = json.loads(connected[newcomer.root / ".claude/settings.local.json"])
    assert settings["permissions"] == {"allow": ["Bash(ls)", "mcp__genetree"]}
    assert settings["hooks"]["Stop"][0] == THEIR_SETTINGS["hooks"]["Stop"][0]
    config = tomllib.loads(connected[newcomer.root / ".codex/config.toml"])
    assert config["mcp_servers"]["genetree"]["args"][-1].endswith("genetree mcp")
    assert newcomer.git("status", "--porcelain", "-uall") == status
    assert whoami(module_server, token).json()["token_kind"] == "agent"
    assert not any(token in text for text in connected.values())
    assert module_server.token.encode() not in newcomer.stored()
    assert os.stat(newcomer.connection.path("connection.json")).st_mode & 0o777 == 0o600

    newcomer.run("connect", "--host", "claude", "--host", "codex")
    assert (contents(newcomer.root), newcomer.connection.token) == (connected, token)

    newcomer.run("disconnect")
    assert contents(newcomer.root) == before
    assert newcomer.connection is None
    assert whoami(module_server, token).status_code == 401


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": {"Stop": 3}}'])
def test_unusable_settings_stop_connect_before_it_changes_anything(newcomer, text):
    newcomer.write(".gemini/settings.json", "{}")
    newcomer.write(".claude/settings.local.json", text)
    before = contents(newcomer.root)
    result = newcomer.run("connect", "--host=gemini", "--host=claude", check=False)
    assert result.returncode == 2
    assert "settings.local.json" in result.stderr
    assert contents(newcomer.root) == before


def test_connect_names_the_cause_when_it_cannot_sign_in(newcomer, module_server, dead_port):
    assert "genetree serve" in newcomer.run("connect", check=False).stderr
    dead = f"http://127.0.0.1:{dead_port.getsockname()[1]}"
    assert "does not answer" in newcomer.run("connect", "--url", dead, check=False).stderr
    newcomer.token = "wrong"
    result = newcomer.run("connect", "--url", module_server.url, check=False)
    assert "does not accept the token" in result.stderr
    assert not (newcomer.root / ".claude").exists()


def test_a_bare_connect_on_the_servers_machine_needs_nothing_else(module_server, tmp_path):
    shop = Member(module_server, tmp_path / "My App", home=module_server.home).create()
    programs = tmp_path / "bin"
    programs.mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    (programs / "codex").touch(0o755)
    module_server.run("connect", cwd=shop.root, env=shop.env | {"PATH": str(programs)})
    assert (shop.connection.project, shop.connection.hosts) == ("my-app", ["codex"])
    state = """print(get_project(admin, "my-app").repository)
print(admin.person.tokens.filter(project=None).latest("pk").revoked_at is not None)"""
    assert as_admin(module_server, state).splitlines() == [str(shop.root), "True"]


def test_folders_of_one_name_share_a_project_only_if_they_are_one_repository(
    module_server, tmp_path, monkeypatch
):
    monkeypatch.setenv("GENETREE_HOME", str(module_server.home))
    first = Member(module_server, tmp_path / "a" / "api").create()
    Member(module_server, tmp_path / "b" / "api").create()
    Member(module_server, tmp_path / "d" / "my_api").create()
    first.git("clone", "-q", first.root, tmp_path / "c" / "api")
    projects = []
    for folder in "a/api", "b/api", "c/api", "d/my_api":
        root = str(tmp_path / folder)
        grant = signin.sign_in(module_server.url, root, None, module_server.token)
        project_choice.remember_repository(module_server.url, grant.project, root)
        projects.append(grant.project)
    assert projects == ["api", "api-2", "api", "my_api"]


def test_a_team_project_of_the_folders_name_is_joined_only_on_request(newcomer, module_server):
    module_server.add_project("shop")
    result = newcomer.run("connect", "--url", module_server.url, check=False)
    assert (result.returncode, "--project shop" in result.stderr) == (2, True)


def test_nothing_crosses_when_a_checkout_changes_project(teacher, module_server):
    teacher.run("teach", PRINT_RULE)
    assert teacher.agent().write("a.py", "print(1)\n").context
    teacher.run("connect", "--project", f"{teacher.project}-b")
    assert not teacher.agent().write("b.py", "print(1)\n").context
    assert genes(module_server, f"{teacher.project}-b") == []


def test_without_a_token_connect_waits_for_a_sign_in_in_the_browser(newcomer, module_server):
    module_server.add_project(newcomer.project)
    newcomer.token = None
    command = [*GENETREE, "connect", "--url", module_server.url, "--host", "claude"]
    env = module_server.env | newcomer.env
    with subprocess.Popen(command, cwd=newcomer.root, env=env, stdout=subprocess.PIPE) as process:
        try:
            code = re.search(r"/connect/([^/]+)/", process.stdout.readline().decode())[1]
            project = f"get_project(admin, {newcomer.project!r})"
            confirm = f"logins.confirm_login(admin, logins.find_login({code!r}), {project})"
            as_admin(module_server, f"from learning.devices import logins; {confirm}")
            assert process.wait(60) == 0
        finally:
            process.kill()
    assert newcomer.connection.project == newcomer.project


def test_a_command_with_a_revoked_token_says_to_connect_again(teacher, module_server):
    module_server.client(teacher.connection.token).delete("/me/token")
    for command in ["check"], ["agenda"], ["teach", "never call eval"]:
        result = teacher.run(*command, check=False)
        assert (result.returncode, "Run `genetree connect` again" in result.stderr) == (2, True)


def test_doctor_explains_what_is_wrong_and_connect_repairs_it(teacher, module_server):
    assert "has not called a hook yet" in teacher.run("doctor").stdout
    with httpx.Client(follow_redirects=True, trust_env=False, timeout=60) as browser:
        browser.get(module_server.sign_in_link())
        page = teacher.connection.project_url
        assert "no event has arrived" in browser.get(page).text
        teacher.agent().prompt()
        assert "no event has arrived" not in browser.get(page).text
    assert "last sent a prompt" in teacher.run("doctor").stdout
    teacher.write(".claude/settings.local.json", "{}")
    module_server.client(teacher.connection.token).delete("/me/token")
    result = teacher.run("doctor", check=False)
    assert result.returncode == 1
    assert "its token was revoked" in result.stdout
    assert "has no hook for" in result.stdout
    Path(teacher.connection.path("connection.json")).write_text("{")
    assert "is damaged" in teacher.run("doctor", check=False).stderr
    teacher.connect()
    teacher.run("doctor")


def test_localhost_is_the_server_on_this_machine(module_server, tmp_path):
    shop = Member(module_server, tmp_path / "alias", home=module_server.home).create()
    shop.token = module_server.token
    shop.run("connect", "--url", f"http://localhost:{module_server.port}", "--host", "claude")
    assert as_admin(module_server, 'print(get_project(admin, "alias").repository)') == str(
        shop.root
    )


def test_reconnecting_leaves_one_row_and_disconnecting_leaves_nothing(teacher, module_server):
    stored = f"""from genes.models import Checkout, Instructions
project = get_project(admin, {teacher.project!r})
print(len({{row.key for row in Checkout.objects.filter(project=project)}}))
print("tabs" in str(list(Instructions.objects.filter(project=project).values())))"""
    teacher.write("CLAUDE.md", "- Always indent with tabs.\n")
    teacher.agent().prompt()
    module_server.client(teacher.connection.token).delete("/me/token")
    teacher.connect()
    assert as_admin(module_server, stored).split() == ["1", "True"]
    teacher.run("disconnect")
    assert as_admin(module_server, stored).split() == ["0", "False"]


def test_a_moved_checkout_with_no_remote_finds_its_project_again(teacher, module_server):
    teacher.root = teacher.root.rename(teacher.root.with_name("moved"))
    teacher.run("connect", "--host", "claude")
    assert teacher.connection.project == teacher.project
    teacher.run("disconnect")
    assert "genetree" not in teacher.git("config", "--local", "--list")


def test_a_clone_under_another_name_finds_its_project_by_its_remote(newcomer, module_server):
    newcomer.git("remote", "add", "origin", "https://user:made-up@git.example.com/Team/Mill.git")
    newcomer.connect()
    clone = Member(module_server, newcomer.root.with_name("renamed"), newcomer.token).create()
    clone.git("remote", "add", "origin", "git@git.example.com:team/mill")
    clone.run("connect", "--url", module_server.url, "--host", "claude")
    assert clone.connection.project == newcomer.project


def test_an_admins_personal_token_gives_a_teams_project_the_remote(newcomer, module_server):
    module_server.add_project(newcomer.project)
    join = f"""from learning.models import Role
teammate = User.objects.create_user("teammate-of-newcomer")
projects.set_role(admin, get_project(admin, "{newcomer.project}"), teammate, Role.MEMBER)"""
    as_admin(module_server, join)
    newcomer.git("remote", "add", "origin", "unset")
    for address in "git.example.com/team/first", "git.example.com/team/renamed":
        newcomer.git("remote", "set-url", "origin", f"https://{address}")
        newcomer.connect()
        found = module_server.api.post("/remotes/projects", json={"remotes": [address]})
        assert found.json()["items"] == [newcomer.project]
