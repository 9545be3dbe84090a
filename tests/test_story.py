"""The main job, with a real server, worker and browser, and Claude Code's recorded hook inputs."""

import os

import pytest
from playwright.sync_api import expect

from tests.genes.client.checkout import Checkout
from tests.support.services import wait_until

CORRECTION = "stop using print in this repo, use logging"
OLD = "print('old one')\nprint('old two')\n"
FILES = {"app.py": OLD, "clean.py": "x = 1\n"}


@pytest.fixture
def server(make_server):
    return make_server(empty=True)


@pytest.fixture
def teacher(server, tmp_path):
    """The server's owner, who connects with no option at all."""
    checkout = Checkout(tmp_path / "shop", server.home).create(FILES)
    assert "self-test passed" in server.run("connect", "--host", "claude", cwd=checkout.root).stdout
    return checkout


def join(server, folder, name):
    account = server.add_person(name, "shop")
    checkout = Checkout(folder / name / "shop", folder / name / "home").create(FILES)
    variables = {"GENETREE_HOME": str(checkout.home), "GENETREE_TOKEN": account.token}
    options = ["--url", server.url, "--project", "shop", "--host", "claude"]
    server.run("connect", *options, cwd=checkout.root, env=variables)
    return checkout, account


def is_caught(checkout, conversation):
    agent = checkout.agent(conversation)
    agent.prompt()
    return "print('new')" in agent.write(f"{conversation}.py", "print('new')\n").context


def genes(server, token=None):
    return server.client(token).get("/projects/shop/genes").json()["items"]


def generation(server):
    return server.api.get("/projects/shop/export").json()["generation"]


def test_correct_an_agent_once_and_the_mistake_is_caught_from_then_on(
    server, teacher, open_page, tmp_path
):
    member, account = join(server, tmp_path, "member")
    teammate, _ = join(server, tmp_path, "teammate")
    agent = member.agent()
    agent.prompt(CORRECTION)
    wait_until(lambda: [gene["state"] for gene in genes(server, account.token)] == ["on_trial"])
    [gene] = genes(server, account.token)
    assert genes(server) == []

    agent.prompt("Add a total function.")
    feedback = agent.write("app.py", f"import os\n{OLD}print('new')\n").context
    assert "app.py:4" in feedback
    assert "old one" not in feedback
    assert "Older problems in the same files: 2." in feedback
    agent.stop()
    assert not is_caught(teammate, "before_approval")

    page = open_page(account.sign_in_link)
    page.goto(f"{server.url}/p/shop/")
    assert page.evaluate("getComputedStyle(document.body).margin") == "0px", "no stylesheet"
    page.get_by_role("link", name=gene["sentence"]).first.click()
    expect(page.get_by_text(CORRECTION).first).to_be_visible()
    expect(page.get_by_text("Problems found: 2, in 1 of 2 matching files.")).to_be_visible()
    page.get_by_role("button", name="Right", exact=True).click()
    wait_until(lambda: [gene["level"] for gene in genes(server)] == [1])

    before = generation(server)
    admin = open_page(server.sign_in_link())
    admin.goto(f"{server.url}/inbox/")
    admin.get_by_role("link", name=gene["sentence"]).first.click()
    admin.get_by_role("button", name="Approve").click()
    wait_until(lambda: generation(server) == before + 1)
    assert is_caught(teammate, "after_approval")
    assert is_caught(teacher, "after_approval")

    admin.goto(gene["url"])
    admin.get_by_role("button", name="Stop using").click()
    wait_until(lambda: generation(server) == before + 2)
    assert not is_caught(teammate, "after_stopping")


def test_guards_answer_while_the_server_is_stopped_and_corrections_arrive_later(server, teacher):
    agent = teacher.agent()
    agent.prompt(CORRECTION)
    wait_until(lambda: is_caught(teacher, os.urandom(4).hex()))
    server.stop()

    assert "server" in agent.prompt("never run git push --force").note
    assert "print('new')" in agent.write("offline.py", "print('new')\n").context
    assert not agent.announce("git push -f").objection
    server.start()

    def is_denied():
        agent.prompt()
        return agent.announce("git push -f").objection

    wait_until(is_denied)
    assert len(genes(server)) == 2
