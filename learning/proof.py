"""How a server shows that it issued a token, before the token is sent to it.

The server stores a token's digest. The client names the token by the start of that digest, and the
server signs the client's random challenge with the whole of it.
"""

import hashlib
import hmac
import secrets
from urllib.parse import urlencode, urlsplit

PROOF_PATH = "/api/v1/proof"
ID_LENGTH = 16
# How long a client relies on a proof. The requests of one hook share it.
PROOF_SECONDS = 5.0


def digest_of(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def sign(digest: str, host: str, challenge: str) -> str:
    return hmac.new(digest.encode(), f"{host}\n{challenge}".encode(), "sha256").hexdigest()


def make_challenge(url: str, token: str) -> tuple[str, bytes]:
    """The address to fetch, and the body that only the token's own server can answer with."""
    digest, challenge = digest_of(token), secrets.token_hex(16)
    host = urlsplit(url).netloc.rpartition("@")[2]
    query = urlencode({"id": digest[:ID_LENGTH], "host": host, "challenge": challenge})
    return f"{url}{PROOF_PATH}?{query}", sign(digest, host, challenge).encode()
