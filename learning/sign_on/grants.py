"""What lets the server ask the provider about someone again. Stored, it needs the secret key."""

import json
from base64 import urlsafe_b64encode
from dataclasses import asdict, dataclass
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac(__name__, "key", algorithm="sha256").digest()))


@dataclass(frozen=True)
class Grant:
    """`claims` are those of the sign-in's ID token, with which later ones must agree."""

    refresh_token: str
    claims: dict[str, Any]

    def encrypted(self) -> str:
        return _cipher().encrypt(json.dumps(asdict(self)).encode()).decode()

    @classmethod
    def decrypted(cls, stored: str) -> "Grant | None":
        """None if the secret key has changed since."""
        try:
            return cls(**json.loads(_cipher().decrypt(stored)))
        except InvalidToken:
            return None
