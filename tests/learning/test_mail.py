import environ
import pytest
import trustme
from django.test import Client
from django.utils import timezone

from learning import mail
from learning.jobs import RetryLater, run_due_jobs
from learning.models import Job
from tests.support.mail_server import MailServer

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


def test_a_dead_mailbox_keeps_the_message_from_nobody_else_and_a_busy_one_is_retried(
    make_mail_server,
):
    with make_mail_server() as server:
        server.refusals = {"gone@example.com": "550 No such user", "busy@example.com": "451 Later"}
        mail.send("Subject", "Body", ["gone@example.com", "", "admin@example.com"])
        with pytest.raises(RetryLater):
            mail.send("Subject", "Body", ["busy@example.com"])
    assert server.recipients() == ["admin@example.com"]


def test_no_mail_goes_to_a_server_with_another_names_certificate(make_mail_server):
    with (
        make_mail_server("elsewhere.example") as server,
        pytest.raises(RetryLater, match="SSLCert"),
    ):
        mail.send("Subject", "Body", ["admin@example.com"])
    assert server.messages == []
