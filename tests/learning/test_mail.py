import environ
import pytest
import trustme
from django.test import Client
from django.utils import timezone

from genes.actions.review import review_gene
from learning import mail, projects
from learning.accounts.access import SYSTEM
from learning.jobs import RetryLater, run_due_jobs
from learning.models import Job, Role
from tests.support.mail_server import MailServer
from tests.support.tree import TreeDriver

AUTHORITY = trustme.CA()


@pytest.fixture
def make_mail_server(settings, monkeypatch, tmp_path):
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))

    def make(name="localhost"):
        server = MailServer(AUTHORITY.issue_cert(name))
        settings.EMAIL_CONFIGURED = True
        for setting, value in environ.Env.email_url_config(server.url).items():
            setattr(settings, setting, value)
        return server

    return make


def test_a_reset_that_is_asked_for_while_the_mail_server_is_down_arrives_later(
    cast, make_mail_server
):
    server = make_mail_server()
    for _ in range(3):
        Client().post("/password-reset/", {"email": "teacher@example.com"})
    run_due_jobs()
    assert "mail server" in Job.objects.get().cause
    with server:
        Job.objects.update(due_at=timezone.now())
        run_due_jobs()
    assert server.recipients() == ["teacher@example.com"]
    assert "/password-reset/" in server.messages[0].get_content()


def test_a_dead_or_busy_mailbox_neither_holds_up_nor_repeats_another_admins_mail(
    cast, make_mail_server
):
    for person in cast.teammate, cast.viewer:
        projects.set_role(SYSTEM, cast.project, person.user, Role.ADMIN)
    gene = TreeDriver(cast).teach(cast.teacher, "never call exec")
    with make_mail_server() as server:
        server.refusals = {"admin@example.com": "451 Later", "teammate@example.com": "550 Gone"}
        review_gene(cast.teacher.actor, gene, "right")
        run_due_jobs()
        assert server.recipients() == ["viewer@example.com"]
        server.refusals = {}
        Job.objects.update(due_at=timezone.now())
        run_due_jobs()
    assert server.recipients() == ["admin@example.com", "viewer@example.com"]


def test_no_mail_goes_to_a_server_with_another_names_certificate(make_mail_server):
    with (
        make_mail_server("elsewhere.example") as server,
        pytest.raises(RetryLater, match="SSLCert"),
    ):
        mail.send("Subject", "Body", "admin@example.com")
    assert server.messages == []
