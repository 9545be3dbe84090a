from contextlib import closing

import pytest

from genes.actions import review
from learning.jobs import run_due_jobs
from learning.models import Job
from tests.learning.pipeline.support import Service
from tests.support.tree import banned_call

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
