"""Remove secrets from text before it is stored or sent anywhere.

Hooks import this on every prompt, so it uses only `re`, and a pattern is compiled only when the
text holds one of its cue words. Every repeat is bounded or possessive, which keeps it linear.
"""

import re
from collections.abc import Callable, Iterator

REDACTED = "[REDACTED]"

Span = tuple[int, int]

# Lower-case cue -> the token's shape.
_TOKEN_FORMATS = {
    "akia": r"AKIA[0-9A-Z]{16}",
    "asia": r"ASIA[0-9A-Z]{16}",
    "gh": r"gh[pousr]_[A-Za-z0-9]{20,}+",
    "github_pat_": r"github_pat_\w{20,}+",
    "gl": r"gl(?:pat|dt|rt|ptt|cbt|sa|c)[-_][\w.-]{20,}+",
    "sk-": r"sk-(?=[\w-]{0,60}[0-9A-Z])[\w-]{20,}+",
    "k_live_": r"[sr]k_live_\w{10,}+",
    "k_test_": r"[sr]k_test_\w{10,}+",
    "whsec_": r"whsec_[\w+/=]{16,}+",
    "xox": r"xox[a-z]-[\w-]{10,}+",
    "xapp-": r"xapp-\d-[\w-]{10,}+",
    "aiza": r"AIza[\w-]{30,}+",
    "ya29.": r"ya29\.[\w.-]{20,}+",
    "gocspx-": r"GOCSPX-[\w-]{20,}+",
    "eyj": r"eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+",
    "npm_": r"npm_[A-Za-z0-9]{30,}+",
    "pypi-": r"pypi-Ag[\w-]{30,}+",
    "hf_": r"hf_[A-Za-z0-9]{30,}+",
    "sg.": r"SG\.[\w-]{16,}+\.[\w-]{16,}+",
    "dapi": r"dapi[0-9a-f]{32}",
    "_v1_": r"do[por]_v1_[0-9a-f]{40,}+",
    "shp": r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32}",
    "hvs.": r"hvs\.[\w-]{20,}+",
    "dckr_pat_": r"dckr_pat_[\w-]{20,}+",
    "lin_api_": r"lin_api_\w{30,}+",
    "sntry": r"sntry[su]_[\w+/=]{30,}+",
    "gsk_": r"gsk_[A-Za-z0-9]{30,}+",
    "xai-": r"xai-[A-Za-z0-9]{30,}+",
    "sbp_": r"sbp_[0-9a-f]{30,}+",
    "atatt": r"ATATT[\w=-]{30,}+",
    "age-secret-key-": r"AGE-SECRET-KEY-1[0-9A-Z]{40,}+",
    ".atlasv1.": r"[A-Za-z0-9]{14}\.atlasv1\.[\w=-]{40,}+",
    ":aa": r"\d{8,10}:AA[\w-]{30,}+",
    "gt": r"gt[a-z]?_(?=[\w-]{0,60}[0-9A-Z])[\w-]{32,}+",
}

_GAP = r"(?:[\s\"',>]|\\[nr]|(?<=\n)[+-](?!-)){0,40}+"
_ARGUMENT = r"(?:\"[^\"\n]{1,200}+\"|'[^'\n]{1,200}+'|[^\s\"'`]++)"

# Lower-case cue -> a pattern whose first group is secret because of where it stands.
_POSITIONS = {
    "private key": (
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        rf"((?:{_GAP}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,99}}+|[\w+/=]{{16,}}+))++"
        rf"(?:(?:{_GAP}[\w+/=]{{1,15}}+){{1,2}}(?={_GAP}-----END))?)"
    ),
    "://": r"://[^\s/:@\[]{0,100}+:(?!\d{1,5}[/?#])([^\s\"'<>]{1,200}?)@(?=[\w.\[-]++(?!@))",
    "hooks.slack.com": r"hooks\.slack\.com/(?:services|workflows)/([\w/]{20,}+)",
    "/api/webhooks/": r"/api/webhooks/\d{10,25}/([\w-]{30,}+)",
    "sig": r"(?i)[?&](?:sig|signature|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,}+)",
    "bearer ": r"(?i:bearer) ((?=[\w.~+/-]{0,99}[0-9])[\w.~+/=-]{8,}+)",
    "authorization": (
        r"(?i:authorization[\"']?[:=] ?[\"']?(?:basic|bearer|token|apikey)) ([\w.~+/=-]{8,}+)"
    ),
    "cookie:": r"(?i:cookie): ?([\w-]{1,60}+=[^\n\"']{12,}+)",
    "curl": r"\bcurl\b[^\n]{0,200}? (?:-u|--user)[ =]?[\"']?[^\s:]{1,100}+:([^\s\"']++)",
    "mysql": rf"\bmysql\w{{0,8}} [^\n]{{0,200}}?(?<= )-p({_ARGUMENT})",
    "sshpass": rf"\bsshpass -p ?({_ARGUMENT})",
    "login": rf"\b(?:docker|podman|az|helm registry) login [^\n]{{0,200}}?(?<= )-p ({_ARGUMENT})",
    "redis-cli": rf"\bredis-cli [^\n]{{0,200}}?(?<= )-a ({_ARGUMENT})",
    "identified by": r"(?i:identified by) ('[^'\n]{1,200}+')",
}

_PASSWORD_LABELS = (
    "password passwd passphrase passcode pwd pw pass contraseña contrasena senha palavra-passe "
    "passwort kennwort wachtwoord hasło haslo heslo lösenord adgangskode passord salasana jelszó "
    "şifre parola пароль пароля паролем 密码 密碼 口令 パスワード 暗証番号 비밀번호 비번 암호 "
    "패스워드 पासवर्ड รหัสผ่าน סיסמה κωδικός"
).split() + ["mot de passe", "mdp", "mật khẩu", "kata sandi", "كلمة المرور", "كلمة السر"]
_OTHER_LABELS = (
    "secret token key apikey credential credentials creds pin clave secreto segredo chave jeton "
    "clé schlüssel geheimnis chiave токен ключ секрет 密钥 密鑰 秘钥 令牌 金鑰 トークン キー "
    "シークレット 秘密鍵 토큰 시크릿 키"
).split()
_LINKS = (
    r"is|was|are|be|to|now|es|era|será|é|ist|lautet|est|c'est|è|to jest|jest|är|er|on|je|là|adalah|"
    r"это|будет|теперь|هي|है"
)
_CJK_LINKS = r"[是为為はがをは은는이가]|改成|设成"
_VALUE = (
    r"(?:\"(?P<a>[^\"\n]{1,200}+)\"|'(?P<b>[^'\n]{1,200}+)'|`(?P<c>[^`\n]{1,200}+)`"
    r"|[“«「‘„] ?(?P<d>[^”»」’“\n]{1,200}+)|(?P<bare>[!#-&(-_a-~\u00c0-\u024f\u0400-\u04ff]++))"
)
# What follows a label: perhaps whose secret it is, then a link, then the value.
_ASSIGNED = rf"[\"'\]*]{{0,2}}(?:: ?(?:str|string|String))? {{0,20}}(?P<link>:=|=>|=(?!=)|[:：>])[ \t*]{{0,20}}{_VALUE}"
_TOLD = (
    rf"[^\n.;。!?,，]{{0,60}}?(?:(?<= )(?:{_LINKS})(?: (?:now|still|just|ahora|jetzt))?:?\s|{_CJK_LINKS}"
    rf"|[:：=—–→]| - |->)\s{{0,3}}{_VALUE}"
)
_ADJACENT = rf" {{0,3}}{_VALUE}"
_BEFORE = r"([!-~]{6,100}+) (?:is|as|es|como|ist|als|est|comme|é|как) (?:[^\W\d]{1,15} ){0,3}\Z"

_REFERENCE = (
    r"(?:\$[{(]|\$[A-Za-z_]+\Z|\{|<|%[(s]|%\w+%|\[REDACTED|\*{3}|x{4}|X{4}|\.\.\.|…|~?/|\./|\w+://)"
)
_CODE = r"[A-Za-z_$@:&*][\w$]*+(?:(?:\.|::|->|\?\.)[A-Za-z_]\w*+)*+(?:[(\[<]|!\()|[A-Za-z_]+(?:\.[A-Za-z_]\w*+)++\Z"
_TECHNICAL = (
    r"(?i)(?:(?:sha|md|aes|rsa|hs|rs|es|ed|base|utf|oauth|argon|pbkdf|u?int|float|uuidv?|ipv|x|v|tls|"
    r"http|iso|rfc|fido|p|s|ec|auth|bytes)-?[\d.]++(?:id|i|d|-[a-z]{3})?|\d++[.,]?\d*+-?"
    r"(?:ms|s|m|h|d|k|[kmg]b|secs?|seconds?|mins?|minutes?|hours?|days?|bits?|bytes?|chars?|"
    r"characters?|digits?)|[\w/.-]+\.(?:py|[jt]sx?|json|ya?ml|toml|env|txt|md|pem|key|go|rs|rb))\Z"
)
# Words that describe a password rather than being one.
_DESCRIPTIVE = (
    r"(?i)(?:.*(?:ed|ing|ly|[ai]ble|ive|ory|less|[ai]d[ao]s?|ée?s?|oire|ori[ao]|ória|lich|ig|iert|"
    r"ся|ный|ен|ан|ть)|str|string|text|bytes|int|bool|boolean|any|none|null|nil|undefined|true|false|"
    r"yes|not|never|always|wrong|right|(?:in)?correct[ao]?|(?:in)?valid|empty|blank|weak|strong|"
    r"(?:in)?secure|(?:un)?safe|short|long|set|unset|reset|sent|kept|shown|hidden|(?:un)?known|lost|"
    r"gone|fine|good|bad|okay|there|here|same|different|optional|private|public|confidential|secret|"
    r"plain|plaintext|clear|random|unique|default|stale|old|new|temporary|present|absent|broken|"
    r"written|given|forgotten|stolen|bcrypt|scrypt|vault|keychain|env|varchar|char|this|that|what|"
    r"below|above|elsewhere|falsch|leer|geheim|sicher|faux|vide|requis|vacía|secreta|segura|"
    r"incorreta|hash|field|input|value|user|users|log|logs|disk|stdout|console|git|anyone|me|it)\Z"
)


def redact(text: str) -> str:
    """The text with each secret replaced by `[REDACTED]`. Redacting twice changes nothing."""
    # Removing a long secret can bring a label within reach of another value.
    for _ in range(4):
        spans = sorted(_secret_spans(text))
        if not spans:
            break
        text = _blank(text, spans)
    return text


def _blank(text: str, spans: list[Span]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if start >= position:
            parts += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(parts) + text[position:]


def _secret_spans(text: str) -> Iterator[Span]:
    lowered = text.lower()
    for cue, shape in _TOKEN_FORMATS.items():
        if cue in lowered and (cue not in ("gh", "gl", "gt") or _has_long_word(text)):
            pattern = rf"(?<![\w-]){shape}"
            yield from (match.span() for match in re.finditer(pattern, text, re.ASCII))
    for cue, pattern in _POSITIONS.items():
        if cue in lowered:
            for match in re.finditer(pattern, text):
                if not re.match(_REFERENCE, match[1].lstrip("\"'")):
                    yield match.span(1)
    labels = [label for label in (*_PASSWORD_LABELS, *_OTHER_LABELS) if label in lowered]
    if labels:
        yield from _labelled_spans(text, labels)


def _has_long_word(text: str) -> bool:
    return any(len(word) >= 24 for word in text.split())


def _labelled_spans(text: str, labels: list[str]) -> Iterator[Span]:
    words = "|".join(sorted(labels, key=len, reverse=True))
    position = 0
    for label in re.finditer(rf"(?i:{words})(?![a-zа-я])", text):
        if label.start() < position or _is_word_ending(text, label):
            continue
        if span := _value_after(text, label) or _value_before(text, label):
            position = span[1]
            yield span


def _is_word_ending(text: str, label: re.Match[str]) -> bool:
    """Short labels also end ordinary words: bypass, monkey, spin."""
    before = text[max(label.start() - 1, 0) : label.start()]
    short = label[0].isascii() and len(label[0]) <= 4
    return (
        short
        and before.isascii()
        and before.isalpha()
        and before.islower() == label[0][0].islower()
    )


def _value_after(text: str, label: re.Match[str]) -> Span | None:
    readings: list[tuple[str, Callable[[str, re.Match[str], re.Match[str]], bool]]] = [
        (_ASSIGNED, _is_assigned_secret),
        (_ADJACENT, _is_adjacent_secret),
        (_TOLD, _is_told_secret),
    ]
    for pattern, is_secret in readings:
        found = re.compile(pattern).match(text, label.end(), label.end() + 1000)
        if not found or not found.lastgroup:
            continue
        start, value = found.start(found.lastgroup), found[found.lastgroup]
        if found["bare"]:
            value = re.split(r"</|[&;][A-Za-z_ ]{1,30}=", value)[0].rstrip(".,;:)]}?")
        if value and not re.match(_REFERENCE, value) and is_secret(value, label, found):
            return start, start + len(value)
        if pattern is _ASSIGNED:
            break
    return None


def _value_before(text: str, label: re.Match[str]) -> Span | None:
    """As in "use X as the password"."""
    start = max(label.start() - 160, 0)
    if not _is_credential(label) or not text[start : label.start()].endswith(" "):
        return None
    found = re.compile(rf"(?<!\S){_BEFORE}").search(text, start, label.start())
    value = found[1].strip("\"'`") if found else ""
    if found and not re.match(_REFERENCE, value) and _looks_random(value):
        return found.span(1)
    return None


def _is_password(label: re.Match[str]) -> bool:
    word = label[0].lower()
    return word in _PASSWORD_LABELS and (word not in ("pass", "pwd") or _is_part_of_name(label))


def _is_part_of_name(label: re.Match[str]) -> bool:
    return label.string[max(label.start() - 1, 0) : label.start()] in ("_", ";")


def _is_credential(label: re.Match[str]) -> bool:
    """A bare "key" is usually a dictionary's, and a bare "pass" or "pin" a verb."""
    if label[0].lower() not in ("key", "pass", "pin", "キー", "키", "clé", "chave", "ключ"):
        return True
    before = label.string[max(label.start() - 16, 0) : label.start()].lower().rstrip(" _-")
    kinds = "api secret access private account signing encryption license master auth app client"
    return before.endswith(tuple(kinds.split())) or _is_password(label)


def _looks_random(value: str, shortest: int = 6) -> bool:
    if len(value) < shortest or " " in value or re.match(_TECHNICAL, value):
        return False
    if re.match(_CODE, value) or re.fullmatch(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++", value):
        return False
    return bool(re.search(r"\d|\w[!@#$%^&*+]", value))


def _is_plain_password(value: str, label: re.Match[str]) -> bool:
    if not _is_password(label) or len(value) < 4 or re.match(_DESCRIPTIVE, value):
        return False
    names_itself = re.search(r"(?i)passw|pwd", value) and not re.search(r"\d", value)
    code = (
        re.match(_CODE, value) or re.match(_TECHNICAL, value) or re.fullmatch(r"[A-Z]+_\w+", value)
    )
    return not (names_itself or code)


def _is_long_random(value: str) -> bool:
    return _looks_random(value, 20) and len(re.findall(r"\d+", value)) >= 3


def _is_assigned_secret(value: str, label: re.Match[str], found: re.Match[str]) -> bool:
    if not _is_credential(label):
        return _is_long_random(value) or _is_pin(value, label)
    if not found["bare"]:
        wordy = re.fullmatch(r"[A-Za-z_ ]{0,15}|[A-Z_]+|.* .*", value)
        return (
            _is_plain_password(value, label)
            or (len(value) >= 6 and not wordy)
            or _looks_random(value)
        )
    if _looks_random(value, 4 if _is_password(label) else 6):
        return True
    ends_there = found["bare"] == value and _ends_clause(found)
    in_environment = label[0].isupper() and found[0].startswith("=") and found[0][1] != " "
    if in_environment and not re.match(_CODE, value) and not re.match(_DESCRIPTIVE, value):
        return len(value) >= 4 and found["bare"][-1] not in ",)"
    in_option = found[0][0] == "=" and found[0][1] != " " and found["bare"][-1] not in ",)"
    in_settings = found["link"] in ":：>" and (ends_there or found["link"] == ">")
    return (in_option or in_settings) and _is_plain_password(value, label)


def _is_pin(value: str, label: re.Match[str]) -> bool:
    return label[0].lower() == "pin" and value.isdigit() and len(value) >= 4


def _is_adjacent_secret(value: str, label: re.Match[str], found: re.Match[str]) -> bool:
    if found[0][0].isascii() and found[0][0] != " " and label[0].isascii():
        return False
    if not _is_credential(label):
        return _is_long_random(value)
    is_option = label.string[max(label.start() - 2, 0) : label.start()] == "--"
    is_sql = found["b"] is not None
    if (is_option or is_sql) and not value.startswith("-") and _is_plain_password(value, label):
        return True
    return value[0] not in "-=:(" and _looks_random(value)


def _is_told_secret(value: str, label: re.Match[str], found: re.Match[str]) -> bool:
    if found[0][0] in "_([\"'=)" or _is_pin(value, label):
        return _is_pin(value, label)
    if not _is_credential(label):
        return _is_long_random(value)
    if _looks_random(value) or (
        _is_password(label) and value.isdigit() and len(value) >= 4 and _ends_clause(found)
    ):
        return True
    lead = found[0][: found.start(found.lastgroup or 0) - found.start()]
    # "The password field is ..." and "send the password to ..." describe; they do not disclose.
    direct = re.match(
        r"\s*(?:(?:for|of|on|to|de|del|do|da|du|für|для|от) .*)?\s*(?:\S+ ?(?:now )?)\W*\Z", lead
    )
    if not direct or re.search(r"\b(?:to|be|on)\W*\Z", lead):
        return False
    return _is_plain_password(value, label) and (not found["bare"] or _ends_clause(found))


def _ends_clause(found: re.Match[str]) -> bool:
    rest = found.string[found.end() : found.end() + 8]
    return found[0][-1] in ".,;" or bool(
        re.match(r" ?(?:\Z|[\r\n(]|[^\x00-\u04ff]|and |so |but )", rest)
    )
