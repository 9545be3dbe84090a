import logging
from collections.abc import Iterable
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.core.mail import get_connection, send_mail

from learning.jobs import RetryLater

logger = logging.getLogger(__name__)

RETRY_SECONDS = 120


def send(subject: str, body: str, addresses: Iterable[str]) -> None:
    """One message to each address. Call it from a job, which an outage postpones."""
    try:
        with get_connection() as connection:
            for address in filter(None, addresses):
                try:
                    send_mail(f"[GeneTree] {subject}", body, None, [address], connection=connection)
                except SMTPRecipientsRefused as refusal:
                    ((code, _),) = refusal.recipients.values()
                    if _is_temporary(code):
                        raise SMTPResponseException(code, "") from None
                    # One dead mailbox must not keep the message from everyone after it.
                    logger.error("The mail server refused an address with %d.", code)
    except OSError as error:
        if isinstance(error, SMTPResponseException) and not _is_temporary(error.smtp_code):
            raise
        cause = f"The mail server did not take a message ({type(error).__name__})."
        raise RetryLater(cause, RETRY_SECONDS) from None


def _is_temporary(smtp_code: int) -> bool:
    return smtp_code < 500
