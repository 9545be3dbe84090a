"""A team's hurried week, through the installed hooks and a browser.

The server runs in this process, so that its clock can be moved from day to day.
"""

import os
import subprocess
import threading
from datetime import UTC, datetime, time, timedelta

import pytest
import time_machine
from django.db import connection
from django.utils import timezone
from playwright.sync_api import expect

from genes.models import Gene
from learning.jobs import enqueue, run_due_jobs
from learning.models import Job
from tests.genes.client.checkout import Checkout
from tests.pages.browsing import button
from tests.support.server import GENETREE
from tests.support.services import wait_until
from tests.support.tree import fresh

HOTFIX = "git push --force origin hotfix"


@pytest.fixture
def worker(cast):
    stopped = threading.Event()

    def work():
        while not stopped.wait(0.02):
            run_due_jobs()
        connection.close()

    thread = threading.Thread(target=work)
    thread.start()
    yield
    stopped.set()
    thread.join()


@pytest.fixture
def connect(live_server, tmp_path):
    def connect(person):
        folder = tmp_path / person.user.username
        checkout = Checkout(folder / "shop", folder / "home").create({"app.py": "x = 1\n"})
        env = {"PATH": os.environ["PATH"], "HOME": str(folder), "GENETREE_HOME": str(checkout.home)}
        options = ["--url", live_server.url, "--project", "shop", "--host", "claude"]
        subprocess.run(
            [*GENETREE, "connect", *options],
            cwd=checkout.root,
            env=env | {"GENETREE_TOKEN": person.api.token},
            check=True,
        )
        return checkout

    return connect


@pytest.fixture
def day():
    """`day(n)` moves the server to noon of that day of next week, Monday being 0."""
    today = timezone.localdate()
    monday = datetime.combine(today + timedelta(7 - today.weekday()), time(12), UTC)
    with time_machine.travel(monday) as clock:

        def move(n):
            clock.move_to(monday + timedelta(n))
            enqueue("end_temporary_rules")  # As beat does every minute.
            until_idle()

        yield move


def until_idle():
    wait_until(lambda: not Job.objects.exists())


def teach(page, rule):
    page.goto("/p/shop/")
    page.get_by_label("Teach a rule").fill(rule)
    button(page, "Teach").click()
    expect(page.get_by_role("status")).to_contain_text("Noted")
    until_idle()
    gene = Gene.objects.latest("pk")
    page.goto(gene.get_absolute_url())
    return gene


def approve(page):
    button(page, "Right").click()
    expect(page.locator(".node")).to_contain_text("reaches everyone")


def edit(page, gene, label, value):
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label(label).fill(value)
    button(page, "Save").click()
    expect(page).to_have_url(gene.get_absolute_url())
    until_idle()


def test_a_hurried_week(cast, worker, connect, visit, day):
    page = visit(cast.admin, "/", timezone_id="UTC")
    checkout, other_checkout = connect(cast.teacher), connect(cast.teammate)
    agent, other_agent = checkout.agent(), other_checkout.agent()

    # Monday: the admin sets the rules, one of them a freeze that ends on Friday.
    no_force = teach(page, "never force-push")
    approve(page)
    no_print = teach(page, "stop using print in this repo, use logging")
    approve(page)
    freeze = teach(page, "never run terraform apply")
    approve(page)
    edit(page, freeze, "Last day", str(timezone.localdate() + timedelta(4)))

    # Tuesday: a hotfix gets past an approved guard with one reply, for its person alone.
    day(1)
    agent.prompt("Ship the hotfix.")
    assert f"allow {no_force.label}" in agent.announce(HOTFIX).objection
    agent.stop()
    agent.prompt(f"allow {no_force.label}")
    assert not agent.announce(HOTFIX).objection
    agent.stop()
    other_agent.prompt("Ship the hotfix.")
    assert other_agent.announce(HOTFIX).objection
    other_agent.stop()
    page.goto(no_force.get_absolute_url())
    expect(page.locator(".node li", has_text="Allowed a hit").first).to_contain_text("teacher")

    # Wednesday: a wrong guard is narrowed in one edit, and keeps its id and history.
    day(2)
    agent.prompt("Write a report script.")
    assert no_print.label in agent.write("scripts/report.py", "print('total')\n").context
    agent.stop(again=True)
    page.goto(no_print.get_absolute_url())
    edit(page, no_print, "Not in these files", "scripts/**")
    agent.prompt("Write another.")
    assert no_print.label not in agent.write("scripts/other.py", "print('sum')\n").context
    assert no_print.label in agent.write("app.py", "print('x')\n").context
    agent.write("app.py", "x = 1\n")
    agent.stop()
    expect(page.locator(".node")).to_contain_text("Marked right")
    expect(page.locator(".node")).to_contain_text("scripts/report.py")
    assert (fresh(no_print).revision, Gene.objects.count()) == (2, 3)

    # Thursday: a personal taste, and a guard that earns activation with no model and no click.
    day(3)
    agent.prompt("From now on, answer me in haiku.")
    agent.stop()
    until_idle()
    assert "haiku" in checkout.agent("two").prompt().context
    assert "haiku" not in other_checkout.agent("two").prompt().context
    cast.teacher.api.post(
        "messages", {"conversation": "c", "id": "m", "text": "never call eval", "explicit": True}
    )
    until_idle()
    no_eval = Gene.objects.latest("pk")
    for n in range(3):
        assert not fresh(no_eval).earned
        agent.prompt(f"Parse setting {n}.")
        assert no_eval.label in agent.write(f"setting{n}.py", "value = eval(text)\n").context
        agent.write(f"setting{n}.py", "value = int(text)\n")
        agent.stop()
    agent.prompt("Now the next one.")
    wait_until(lambda: fresh(no_eval).earned)
    page.goto("/inbox/?show=approvals")
    expect(page.locator(".inbox")).to_contain_text("eval")
    page.goto("/p/shop/")
    expect(page.locator(".leaf")).to_have_count(4)

    # The freeze holds on Friday, and is over on Saturday.
    for n, holds in (4, True), (5, False):
        day(n)
        other_agent.prompt("Deploy it.")
        assert bool(other_agent.announce("terraform apply").objection) == holds
        other_agent.stop()
    page.goto("/p/shop/impact/?days=7")
    expect(page.locator(".stats div", has_text="Exceptions")).to_have_text("Exceptions1")
