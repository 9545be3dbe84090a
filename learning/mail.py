import logging
from smtplib import SMTPRecipientsRefused, SMTPResponseException

from django.core.mail import send_mail

from learning.jobs import RetryLater

logger = logging.getLogger(__name__)

RETRY_SECONDS = 120
FIRST_PERMANENT_CODE = 500


def send(subject: str, body: str, address: str) -> None:
    """Call it from a job, which an outage or a busy mailbox postpones."""
    try:
        send_mail(f"[GeneTree] {subject}", body, None, [address])
    except SMTPRecipientsRefused as refusal:
        ((code, _),) = refusal.recipients.values()
        if code < FIRST_PERMANENT_CODE:
            raise RetryLater(f"A mailbox is busy ({code}).", RETRY_SECONDS) from None
        logger.error("The mail server refused an address with %d.", code)
    except OSError as error:
        if isinstance(error, SMTPResponseException) and error.smtp_code >= FIRST_PERMANENT_CODE:
            raise
        cause = f"The mail server did not take a message ({type(error).__name__})."
        raise RetryLater(cause, RETRY_SECONDS) from None
