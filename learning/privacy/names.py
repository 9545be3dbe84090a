"""Whether a setting's name, such as `DB_PASSWORD_PROD`, is that of a secret."""

import re
from functools import lru_cache

from learning.privacy.labels import KINDS_OF_KEY, LABELS, PASSWORD_LABELS, WEAK_LABELS

# A password can be any word, a secret is seldom one, and a weak name is mostly of something else.
PASSWORD, SECRET, WEAK = "password", "secret", "weak"

_WEAK_PARTS = (*WEAK_LABELS, "pat", "pk", "sid=", "session", "code", "appid", "seed", "license")
# Every such name holds one of these.
CUES = (
    *(*LABELS, "psw", "psk", "auth", "salt", "pepper", "mnemonic", "_pat", "_pk", "sid", "session"),
    *("code", "appid", "_seed", "_license"),
)
_PASSWORD_PART = (
    r".*(?:pass(?:word|wd|phrase|wort)|pwd)|pswd?|pword|psk|masterauth|mnemonic|"
    r"(?:db|ssh|smtp|store|key|require|admin|root|user|bind|mysql|pg|ftp|mail|wifi)?(?:pass|pw)"
)
_SECRET_PART = rf".*(?:secret|(?<!tik)token)|(?:{KINDS_OF_KEY})key|salt|pepper|auth(?:orization)?"
_KINDS_OF_CODE = ("access", "admin", "recovery", "backup", "invite", "auth")
# With one of these after its label, a name is about a secret: `PASSWORD_MIN_LENGTH`.
_ABOUT = frozenset(
    """file path dir url uri endpoint name names field fields length len min max size type kind ttl
    expiry expires expiration lifetime age timeout count limit header prefix id ids arn ref hasher
    hashers validators regex re pattern label policy reset error message text hint placeholder input
    form class env var enabled required changed at index usage budget method mode provider algorithm
    format version rate strength rules help title prompt selector stdin command manager store param
    rounds login authentication source reference""".split()  # noqa: SIM905
)


@lru_cache(maxsize=1024)
def kind_of_name(name: str) -> str | None:
    parts = re.findall(r"[A-Z]?[a-z]++(?![^\W\d_A-Z])|[A-Z]+(?![a-z])|[^\W\d_]++", name)
    parts = [part.lower() for part in parts]
    for place in reversed(range(len(parts))):
        if kind := _kind_of_part(parts[place], parts[place - 1] if place else ""):
            following = parts[place + 1 :]
            is_about = _ABOUT.intersection(following) or (following and parts[place][:4] == "auth")
            if kind != WEAK or "secret" not in parts[:place]:
                return WEAK if is_about else kind
    return None


def _kind_of_part(part: str, previous: str) -> str | None:
    if part in ("pass", "pwd") and not previous:
        return SECRET
    if part in PASSWORD_LABELS or re.fullmatch(_PASSWORD_PART, part):
        return PASSWORD
    if part in ("key", "keys") and re.fullmatch(KINDS_OF_KEY, previous):
        return SECRET
    if (part, previous) == ("tokens", "api") or (part == "code" and previous in _KINDS_OF_CODE):
        return SECRET
    if part in _WEAK_PARTS:
        return WEAK
    return SECRET if part in LABELS or re.fullmatch(_SECRET_PART, part) else None
