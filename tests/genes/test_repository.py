"""The third gate on real repositories: what it reads, what it shows, and what it waits for."""

import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from genes.gates.execution import TimeLimits
from genes.models import Gene
from genes.queries.replay import replay_of
from learning.jobs import claimable_jobs, run_job
from tests.support.cast import settle
from tests.support.leftovers import tables_holding
from tests.support.tree import banned_call, fresh, make_repository, write

LOCALHOST = {
    "kind": "guard",
    "sentence": "Never write localhost.",
    "definition": {"words": ["localhost"]},
    "violating": [write("localhost")],
}
DEPLOY = {
    "kind": "guard",
    "sentence": "Never deploy by hand.",
    "definition": {"commands": ["make deploy"]},
    "violating": [{"type": "command", "command": "make deploy"}],
}


def run_quick_jobs():
    while job := claimable_jobs().filter(name__in=["admit_gene", "run_on_repository"]).first():
        run_job(job.pk)


def test_only_committed_files_are_read_and_no_credential_is_kept(cast, tree, tmp_path):
    committed = {"app.py": "HOST = 'localhost'\n", ".env.staging": "localhost canary1\n"}
    tree.set_repository(make_repository(tmp_path, committed))
    (tmp_path / "notes.txt").write_text("localhost canary1\n")
    (tmp_path / "app.py").write_text("HOST = 'localhost'  # canary1\n")
    gene = tree.teach_through_agent(cast.teacher, LOCALHOST)
    found = dict(gene.hits.values_list("path", "excerpt"))
    assert found == {"app.py": "HOST = 'localhost'", ".env.staging": ""}
    assert tables_holding("canary1") == set()


def test_a_token_in_the_url_is_neither_shown_nor_logged(cast, tree, caplog):
    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(401)
            self.send_header("WWW-Authenticate", "Basic")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Refusing) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        tree.set_repository(f"http://canary2@127.0.0.1:{server.server_port}/shop.git")
        gene = tree.teach_through_agent(cast.teacher, banned_call("print"))
        server.shutdown()
    assert "could not be read" in gene.gates.get(number=3).detail
    assert "could not be read" in caplog.text
    assert (tables_holding("canary2"), "canary2" in caplog.text) == ({"Project"}, False)


def test_a_git_server_that_hangs_holds_no_gene(cast, tree, monkeypatch):
    monkeypatch.setattr("genes.tasks.verification.BEFORE_TRIAL", TimeLimits(0.3, 10))
    monkeypatch.setattr("genes.tasks.execution.IN_BACKGROUND", TimeLimits(0.4, 10))
    with socket.create_server(("127.0.0.1", 0)) as silent:
        tree.set_repository(f"http://127.0.0.1:{silent.getsockname()[1]}/shop.git")
        for name in "print", "eval", "exec":
            cast.teacher.agent.post("proposals", banned_call(name))
        began = time.monotonic()
        run_quick_jobs()
        assert Gene.objects.filter(verified_at=None).count() == 0
        assert time.monotonic() - began < 30
        settle()
        silent.setblocking(False)
        for _ in range(2):
            silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()
    assert "not answered" in Gene.objects.first().gates.get(number=3).detail


def test_a_gate_that_ran_out_of_time_finishes_in_the_background(cast, tree, tmp_path, monkeypatch):
    monkeypatch.setattr("genes.tasks.verification.BEFORE_TRIAL", TimeLimits(3, -1))
    tree.set_repository(make_repository(tmp_path, {"app.py": "x = 1\n"}))
    gene = tree.teach_through_agent(cast.teacher, banned_call("print"))
    assert (gene.earned_by, gene.gates.get(number=3).outcome) == ("repository", "passed")


@pytest.mark.parametrize("as_url", [False, True])
def test_a_guard_is_replayed_on_recent_commits_after_its_trial_began(cast, tree, tmp_path, as_url):
    for content in "x = 1\n", "print(1)\n", "x = 2\n", "eval(x)\n":
        make_repository(tmp_path, {"app.py": content})
    tree.set_repository(tmp_path.as_uri() if as_url else tmp_path)
    tree.say(cast.teacher, "hm, look at that line there?")
    proposal = banned_call("print") | {"quote": "hm, look at that line there?"}
    gene = Gene.objects.get(pk=cast.teacher.agent.post("proposals", proposal).json()["id"])
    run_quick_jobs()
    assert (fresh(gene).state, replay_of(gene, cast.admin.user)) == ("on_trial", None)
    settle()
    replay = replay_of(gene, cast.admin.user)
    assert (replay.commits, replay.stopped_commits, replay.never_matched) == (3, 1, False)
    assert [(hit["path"], hit["excerpt"]) for hit in replay.hits] == [("app.py", "print(1)")]
    idle = tree.teach_through_agent(cast.teacher, banned_call("breakpoint"))
    assert replay_of(idle, cast.admin.user).never_matched


def test_a_replay_shows_nobody_a_teammates_commands(cast, tree):
    tree.turn(cast.teammate, commands=["make test", "make deploy ENV=canary5"])
    tree.turn(cast.teacher, commands=["make deploy ENV=mine"])
    gene = tree.teach_through_agent(cast.teacher, DEPLOY)
    own, admins = (replay_of(gene, person.user) for person in (cast.teacher, cast.admin))
    assert (own.stopped_commands, own.own_commands) == (1, ["make deploy ENV=mine"])
    assert (admins.commands, admins.stopped_commands, admins.own_commands) == (3, 2, [])
    assert tables_holding("canary5") == {"Turn"}
