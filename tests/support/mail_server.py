"""A real SMTP server on loopback, which demands STARTTLS and a password."""

import ssl
from email import message_from_bytes, policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.services import free_port


class MailServer:
    """`refusals` maps an address to the reply that it gets."""

    def __init__(self, certificate):
        self.messages, self.refusals, self.port = [], {}, free_port()
        self.url = f"smtp+tls://genetree:made-up@localhost:{self.port}"
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(self.tls)

    def __enter__(self):
        def authenticate(server, session, envelope, mechanism, login):
            return AuthResult(success=login == (b"genetree", b"made-up"), handled=False)

        options = {"require_starttls": True, "auth_required": True, "authenticator": authenticate}
        self.controller = Controller(self, "127.0.0.1", self.port, tls_context=self.tls, **options)
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address not in self.refusals:
            envelope.rcpt_tos.append(address)
        return self.refusals.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def recipients(self):
        return sorted(message["To"] for message in self.messages)
