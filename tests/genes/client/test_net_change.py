"""The end of a turn answers for what the turn changed, and for nothing else."""

import os
import time

import pytest

from genes.client.worktree.net_change import FILE_CLOCK_LAG
from tests.genes.client.checkout import Checkout, gene

LONG = "print('old')\n" + "".join(f"x{n} = {n}\n" for n in range(30))


@pytest.fixture
def shop(shop):
    shop.quick = True
    return shop


@pytest.fixture
def teammate(shop, tmp_path):
    shop.write("long.py", LONG)
    shop.commit()
    shop.git("clone", "-q", ".", tmp_path / "theirs")
    shop.git("remote", "add", "origin", tmp_path / "theirs")
    theirs = Checkout(tmp_path / "theirs", tmp_path / "their-home")
    theirs.write("theirs.py", "print('theirs')\n")
    theirs.write("long.py", LONG + "print('theirs')\n")
    theirs.commit()
    return theirs


def test_a_shell_write_continues_the_turn_exactly_once(shop, agent):
    shop.write("new dir/naïve.py", "print(1)\n")
    assert "new dir/naïve.py:1" in agent.stop().objection
    shop.write("again.py", "print(2)\n")
    second = agent.stop(again=True)
    assert not second.objection
    assert "again.py:1" in second.note
    assert [len(report["hits"]) for report in shop.events("turn")] == [1, 1]


@pytest.mark.parametrize("fixed", [False, True])
@pytest.mark.parametrize("by_shell", [False, True])
def test_the_person_hears_of_a_hit_that_the_agent_left(shop, agent, by_shell, fixed):
    write = shop.write if by_shell else agent.write
    write("old.py", "print('old')\nprint('new')\n")
    if by_shell:
        assert agent.stop().objection
    if fixed:
        write("old.py", "print('old')\nlog('new')\n")
    ended = agent.stop(again=by_shell)
    assert not ended.objection
    assert ("rule broken (old.py:2" in ended.note, "rule broken" in ended.note) == (not fixed,) * 2
    assert sum(len(report["hits"]) for report in shop.events("turn")) == 1
    agent.prompt()
    assert "rule broken" not in agent.stop().note


def test_another_hooks_continuation_does_not_use_up_ours(shop, agent):
    assert agent.stop() == {}
    shop.write("a.py", "print(1)\n")
    answer = agent.stop(again=True)
    assert "a.py:1" in answer.specific["additionalContext"]
    assert "decision" not in answer
    shop.write("b.py", "print(2)\n")
    assert not agent.stop(again=True).objection


def test_the_reply_is_checked(shop):
    shop.cache([gene(1, "Do not apologise.", {"on": ["reply"], "words": ["sorry"]})])
    agent = shop.agent()
    agent.prompt()
    assert "Do not apologise." in agent.stop("Sorry about that.").objection
    assert not agent.stop("Done.", again=True).objection
    agent.prompt()
    assert agent.stop("Sorry again.").objection


def test_a_change_committed_in_the_turn_is_reported_without_older_hits(shop, agent):
    shop.write("old.py", "print('old')\nprint('new')\n")
    shop.commit()
    shop.write("added.py", "print('added')\n")
    shop.git("add", "added.py")
    shop.git("commit", "-q", "--amend", "--no-edit")
    objection = agent.stop().objection
    assert "old.py:2" in objection
    assert "added.py:1" in objection
    assert "print('old')" not in objection


def test_the_first_commit_of_a_repository_is_checked(shop):
    shop.git("checkout", "-q", "--orphan", "fresh")
    agent = shop.agent()
    agent.prompt()
    shop.write("a.py", "print(1)\n")
    shop.commit()
    objection = agent.stop().objection
    assert "a.py:1" in objection
    assert "old.py" not in objection


def test_what_was_dirty_before_the_turn_is_not_blamed_even_when_committed(shop):
    shop.write("old.py", "print('old')\nprint('mine')\n")
    shop.write("draft.py", "print('draft')\n")
    agent = shop.agent()
    agent.prompt()
    shop.write("draft.py", "print('draft')\nprint('agent')\n")
    shop.commit()
    agent.stop()
    assert [hit["excerpt"] for hit in shop.events("turn")[0]["hits"]] == ["print('agent')"]


def test_the_persons_edits_between_turns_are_not_blamed(shop, agent):
    agent.stop()
    shop.write("mine.py", "print(1)\n")
    assert "mine.py" not in agent.prompt().context
    assert not agent.stop().objection


def test_the_index_stash_and_objects_are_left_alone(shop):
    shop.write("old.py", "staged = 1\n")
    shop.git("add", "old.py")
    shop.write("old.py", "unstaged = 1\n")

    def git_state():
        return {p: p.read_bytes() for p in (shop.root / ".git").rglob("*") if p.is_file()}

    before, agent = git_state(), shop.agent()
    agent.prompt()
    shop.write("a.py", "print(1)\n")
    assert agent.stop().objection
    assert git_state() == before


def test_a_hit_that_a_write_tool_reported_is_not_repeated_but_a_later_one_is(shop, agent):
    agent.write("a.py", "print('tool')\n")
    agent.write("b.py", "print('tool')\n")
    shop.write("a.py", "print('tool')\nprint('shell')\n")
    objection = agent.stop().objection
    assert "a.py:2" in objection
    assert "'tool'" not in objection


def test_a_shell_write_does_not_hide_behind_a_later_tool_write(shop, agent):
    shop.write("a.py", "print('shell')\n")
    assert not agent.write("a.py", "print('shell')\nx = 1\n").context
    assert "a.py:1" in agent.stop().objection


def test_a_renamed_file_keeps_its_old_problems(shop, teammate, agent):
    shop.git("mv", "old.py", "same.py")
    shop.commit()
    (shop.root / "long.py").unlink()
    shop.write("edited.py", LONG + "print('new')\n")
    agent.stop()
    assert [(h["path"], h["line"]) for h in shop.events("turn")[0]["hits"]] == [("edited.py", 32)]


@pytest.mark.parametrize("edits", [("", ""), ("a = 1\n", ""), ("a = 1\nb = 2\n", "a = 1\n")])
def test_a_second_copy_of_a_renamed_file_answers_for_its_problems(shop, teammate, agent, edits):
    (shop.root / "long.py").unlink()
    for name, edit in zip(["first.py", "second.py"], edits, strict=True):
        shop.write(name, LONG + edit)
    agent.stop()
    copy = "first.py" if any(edits) else "second.py"
    assert [(h["path"], h["line"]) for h in shop.events("turn")[0]["hits"]] == [(copy, 1)]


def test_a_rename_answers_for_its_new_name_and_a_deletion_for_a_protected_file(shop):
    lower_case = gene(1, "Lower-case names.", {"name_must_match": "^[a-z.]+$"})
    shop.cache([lower_case, gene(2, "Keep old.py.", {"protect": ["old.py"]})])
    agent = shop.agent()
    agent.prompt()
    shop.git("mv", "old.py", "Old2.py")
    objection = agent.stop().objection
    assert "Lower-case names." in objection
    assert "Keep old.py." in objection


@pytest.mark.parametrize("how", ["--ff-only", "--rebase", "--no-rebase"])
def test_a_pull_blames_nobody_and_hides_nothing(shop, teammate, agent, how):
    if how != "--ff-only":
        shop.write("long.py", "print('agent')\n" + LONG)
        shop.commit()
    shop.git("pull", "-q", "--no-edit", how, "origin", "main")
    shop.write("theirs.py", "print('theirs')\nprint('after')\n")
    agent.stop()
    expected = ["print('agent')"] * (how != "--ff-only") + ["print('after')"]
    assert [hit["excerpt"] for hit in shop.events("turn")[0]["hits"]] == expected


@pytest.mark.parametrize(
    "command",
    [
        "checkout -q origin/main",
        "reset -q --hard origin/main",
        "cherry-pick origin/main",
        "merge -q --no-ff --no-commit origin/main",
    ],
)
def test_taking_up_other_peoples_commits_blames_nobody(shop, teammate, agent, command):
    shop.git("fetch", "-q", "origin")
    shop.git(*command.split())
    assert (shop.root / "theirs.py").exists()
    assert not agent.stop().objection
    assert shop.events("turn")[0]["diff"] == ""


def test_an_unfinished_pick_blames_nobody_where_its_ref_is_no_file(shop, teammate, agent):
    shop.git("fetch", "-q", "origin")
    shop.git("cherry-pick", "--no-commit", "origin/main")
    shop.git("update-ref", "refs/CHERRY_PICK_HEAD", "origin/main")
    (shop.root / ".git" / "reftable").mkdir()
    assert not agent.stop().objection


def test_a_commit_that_was_pushed_and_pulled_back_is_still_the_agents(shop, teammate, agent):
    shop.write("mine.py", "print('agent')\n")
    shop.commit()
    teammate.git("pull", "-q", "--no-rebase", "--no-edit")
    shop.git("pull", "-q", "--ff-only", "origin", "main")
    agent.stop()
    assert [hit["path"] for hit in shop.events("turn")[0]["hits"]] == ["mine.py"]


def test_a_worktree_has_the_main_checkouts_rules_and_its_own_changes(shop, tmp_path):
    shop.git("worktree", "add", "-q", tmp_path / "feature")
    agent = shop.agent(cwd=str(tmp_path / "feature"))
    assert "Use logging" in agent.prompt().context
    assert "- a.py:1" in agent.write("a.py", "print(1)\n").context
    shop.write("in_main.py", "print(1)\n")
    shop.write(tmp_path / "feature" / "b.py", "print(1)\n")
    objection = agent.stop().objection
    assert "- b.py:1" in objection
    assert "in_main.py" not in objection


def test_two_agents_in_one_checkout_each_answer_for_their_own_changes(shop, agent):
    other = shop.agent("two")
    other.prompt()
    other.write("tool.py", "print('two')\n")
    for author, path in (other, "two.py"), (agent, "one.py"):
        author.announce(f"generate > {path}")
        shop.write(path, "print(1)\n")
    agent.stop()
    other.stop()
    first, second = shop.events("turn")
    assert [hit["path"] for hit in first["hits"]] == ["one.py"]
    assert [hit["path"] for hit in second["hits"]] == ["tool.py", "two.py"]
    assert "tool.py" not in first["diff"]


def test_another_agents_file_is_not_ours_although_its_hook_has_yet_to_run(shop, agent):
    agent.run("make build")
    tool, shell = shop.agent("two"), shop.agent("three")
    tool.prompt(), shell.prompt()
    tool.write("tool.py", "x = 1\n")
    tool.before("Write", file_path="tool.py")
    shell.announce("make generate")
    for name in "tool.py", "generated.py":
        shop.write(name, "print(1)\n")
        os.utime(shop.root / name, (time.time(),) * 2)
    assert agent.stop() == {}
    objection = shell.stop().objection
    assert ("generated.py" in objection, "tool.py" in objection) == (True, False)


def test_a_subagent_continues_once_and_its_parent_does_not_repeat_it(shop, agent):
    agent.send("SubagentStart")
    shop.write("sub.py", "print(1)\n")
    assert "sub.py:1" in agent.send("SubagentStop").objection
    assert not agent.send("SubagentStop.active").objection
    assert not agent.stop().objection
    reports = shop.events("turn")
    assert len({report["turn"] for report in reports}) == 1
    assert sum(len(report["hits"]) for report in reports) == 1


def test_what_a_background_run_writes_is_checked_when_it_ends(shop, agent):
    agent.send("Stop.background")
    shop.write("late.py", "print(1)\n")
    agent.send("UserPromptSubmit.not_from_user")
    assert "late.py:1" in agent.stop().objection
    assert len(shop.events("message")) == 1
    assert shop.events("turn")[-1]["background"]


def test_an_interrupted_turn_is_reported_at_the_next_prompt(shop, agent):
    agent.write("a.py", "print(1)\n")
    shop.write("b.py", "print(2)\n")
    assert "b.py:1" in agent.prompt("No, stop that.").context
    (report,) = shop.events("turn")
    assert [hit["path"] for hit in report["hits"]] == ["a.py", "b.py"]
    assert report["message"] == shop.events("message")[0]["id"]
    assert not agent.stop().objection


def test_a_link_out_of_the_checkout_is_not_followed(shop, agent, tmp_path):
    shop.write(tmp_path / "private.py", "print('private')\n")
    (shop.root / "link.py").symlink_to(tmp_path / "private.py")
    assert not agent.stop().objection
    assert b"private" not in shop.stored()


def test_the_report_holds_a_short_diff_without_secrets(shop, agent):
    shop.write("old.py", "print('old')\nx = 1\npassword = 'FAKE-pw-123'\n")
    shop.write(".env", "ANYTHING=unlabelled\n")
    shop.write("z.txt", "".join(f"line {n}\n" for n in range(50_000)))
    agent.announce("curl -u me:FAKE-pw-123 localhost")
    agent.stop("The password is FAKE-pw-123.")
    (report,) = shop.events("turn")
    assert " x = 1\n+password = " in report["diff"]
    assert len(report["diff"]) <= 6_000
    agent.send("SessionEnd")
    assert b"FAKE-pw-123" not in shop.stored()
    assert b"unlabelled" not in shop.stored()


def test_a_diff_holds_no_part_of_a_private_key_beside_the_change(shop):
    key = f"-----BEGIN PRIVATE KEY-----\n{'FAKEbody' * 8}\n-----END PRIVATE KEY-----\n"
    shop.write("keys.txt", f"{key}x = 1\n")
    agent = shop.agent()
    agent.prompt()
    shop.write("keys.txt", f"{key}x = 2\n")
    agent.stop()
    (report,) = shop.events("turn")
    assert "+x = 2" in report["diff"]
    assert "FAKEbody" not in report["diff"]


@pytest.mark.parametrize("name", [".env.local", ".netrc", "a/.npmrc", ".pgpass", "id_rsa", "A.PEM"])
def test_no_line_of_a_credentials_file_is_reported(shop, name):
    shop.cache([gene(3, "No staging hosts.", {"words": ["staging"]})], 2)
    agent = shop.agent()
    agent.prompt()
    assert "staging" in agent.write(name, "staging unlabelled\n").context
    agent.stop()
    (report,) = shop.events("turn")
    assert [(hit["path"], hit["line"]) for hit in report["hits"]] == [(name, 1)]
    assert "unlabelled" not in str(report)


def test_a_cut_never_leaves_half_a_secret(shop, agent):
    def ending_near(limit):
        return f"{'x' * (limit - 30)} db://me:FAKEsecret{'9' * 40}@host"

    shop.write("long.txt", ending_near(1_000))
    shop.write("AGENTS.md", ending_near(50_000))
    agent.announce(ending_near(4_000))
    agent.prompt()
    reports = shop.events("turn") + shop.events("instructions")
    assert len(reports) == 2
    assert "FAKEsecret" not in str(reports)


def test_a_branch_that_ignores_less_does_not_blame_the_files_that_it_uncovers(shop):
    shop.git("branch", "earlier")
    shop.write(".gitignore", "vendor/\n")
    shop.write("vendor/theirs.py", "print('theirs')\n")
    shop.commit()
    time.sleep(2 * FILE_CLOCK_LAG)  # A file that is any younger may be the turn's own.
    agent = shop.agent()
    agent.prompt()
    shop.git("switch", "-q", "earlier")
    shop.write("vendor/ours.py", "print('ours')\n")
    objection = agent.stop().objection
    assert "ours.py" in objection
    assert "theirs.py" not in objection
