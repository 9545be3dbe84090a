from contextlib import closing
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from genes.actions import review
from learning.jobs import enqueue, run_due_jobs
from learning.models import Job
from tests.learning.pipeline.support import Service
from tests.support.cast import make_cast, settle
from tests.support.tree import TreeDriver, banned_call

SENTENCE = "Never call exec() <!channel> & <https://example.com|here> @all {{ 7|add:7 }}"


@pytest.fixture
def chat(settings):
    with closing(Service()) as service:
        settings.EMAIL_CONFIGURED, settings.NOTIFICATION_WEBHOOK = True, f"{service.url}/hook"
        yield service


@pytest.fixture
def gene(cast, tree, chat):
    return tree.teach_through_agent(cast.teacher, banned_call("exec") | {"sentence": SENTENCE})


def test_admins_hear_once_when_an_approval_starts_to_wait(cast, tree, chat, gene, mailoutbox):
    assert (chat.bodies, mailoutbox) == ([], [])
    tree.press(cast.teacher, gene, "right")
    tree.press(cast.teammate, gene, "right")

    [mail], [post] = mailoutbox, chat.bodies
    assert (mail.to, mail.subject) == (
        ["admin@example.com"],
        "[GeneTree] An approval waits in shop",
    )
    assert SENTENCE in mail.body
    assert "/inbox/approvals/" in mail.body
    assert "&lt;!channel&gt; &amp; &lt;https" in post["text"]
    assert "{{ 7|add:7 }}" in post["text"]
    assert "@all" not in post["text"]


def test_nobody_is_told_of_what_an_admin_approved_at_once(cast, tree, chat, gene, mailoutbox):
    assert tree.press(cast.admin, gene, "right").state == "active"
    assert (chat.bodies, mailoutbox) == ([], [])


def test_a_channel_that_is_down_delays_only_itself(cast, tree, chat, gene, mailoutbox):
    chat.answer = lambda body: (503, {})
    review.review_gene(cast.teacher.actor, gene, "right")
    run_due_jobs()
    assert len(mailoutbox) == 1
    assert "answered 503" in Job.objects.get(state="waiting").cause
    assert tree.approve(gene).state == "active"


def send_digests():
    enqueue("start_digests")
    settle()


def test_the_weekly_digest_counts_the_last_seven_days_and_quotes_nobody(
    cast, tree, chat, gene, mailoutbox
):
    for days_ago in 8, 7, 1, 1, 0:
        with time_machine.travel(timezone.now() - timedelta(days=days_ago)):
            tree.catch(cast.teacher, gene)
    gene.hits.filter(pk=gene.hits.order_by("pk")[1].pk).update(verdict="false")
    send_digests()

    [mail], [post] = mailoutbox, chat.bodies
    assert (mail.to, mail.subject) == (["admin@example.com"], "[GeneTree] The week in shop")
    assert mail.body.startswith(post["text"])
    assert "Mistakes caught: 2," in mail.body
    assert f"Noisiest: {gene.label} (1 of 3 hits)" in mail.body
    assert "exec" not in mail.body
    page = cast.admin.pages.get(post["text"].split()[-1])
    assert page.context["impact"].hits["caught"] == 2


def test_a_week_in_which_nothing_happened_sends_no_digest(cast, chat, mailoutbox):
    send_digests()
    assert (chat.bodies, mailoutbox) == ([], [])


def test_a_reader_gets_one_digest_for_all_projects_until_they_switch_it_off(
    cast, tree, chat, gene, mailoutbox
):
    with time_machine.travel(timezone.now() - timedelta(days=1)):
        tree.catch(cast.teacher, gene)
        other = make_cast("warehouse")
        TreeDriver(other).teach(other.teacher, "never call eval")
    form = {"action": "email", "email": "admin@example.com"}
    for choice, mails in ({"digest": "on"}, 1), ({}, 1), ({"digest": "on"}, 2):
        cast.admin.pages.post("/settings/account/", form | choice)
        send_digests()
        assert [mail.subject for mail in mailoutbox] == [
            "[GeneTree] The week in 2 projects"
        ] * mails
    assert mailoutbox[0].body.endswith("/settings/account/#email\n")
