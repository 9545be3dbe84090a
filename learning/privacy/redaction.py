"""Remove secrets from text before it is stored or sent anywhere.

Hooks import this on every prompt, so it uses only `re`, and a pattern is compiled only when the
text holds one of its cue words. Every repeat is bounded or possessive, which keeps it linear.
"""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

REDACTED = "[REDACTED]"

Span = tuple[int, int]

_SHORTEST_TOKEN = 15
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
        rf"((?:{_GAP}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,99}}+"
        r"|[\w+/=]{16,}+))++"
        rf"(?:(?:{_GAP}[\w+/=]{{1,15}}+){{1,2}}(?={_GAP}-----END))?)"
    ),
    "://": r"://[^\s/:@\[]{0,100}+:(?!\d{1,5}[/?#])([^\s\"'<>/]{1,200}|[^\s\"'<>@]{1,200}+)@",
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
    "identified by": r"(?i)\b(?:user|to) \S{1,200}+ identified by '([^'\n]{1,200}+)'",
}

_PASSWORD_WORDS = (
    "password|passwd|passphrase|passcode|pwd|pw|pass|contraseña|contrasena|senha|palavra-passe|"
    "passwort|kennwort|mot de passe|mdp|wachtwoord|hasło|haslo|heslo|lösenord|adgangskode|passord|"
    "salasana|jelszó|şifre|şifresi|parola|mật khẩu|kata sandi|пароль|пароля|паролем|κωδικός|密码|"
    "密碼|口令|パスワード|暗証番号|비밀번호|비번|암호|패스워드|"
    "पासवर्ड|รหัสผ่าน|סיסמה|كلمة المرور|كلمة السر"
)
_OTHER_WORDS = (
    "secret|token|key|apikey|credential|credentials|creds|pin|clave|secreto|segredo|chave|jeton|"
    "clé|schlüssel|geheimnis|chiave|токен|ключ|секрет|密钥|密鑰|秘钥|令牌|金鑰|トークン|キー|"
    "シークレット|秘密鍵|토큰|시크릿|키"
)
_PASSWORD_LABELS = _PASSWORD_WORDS.split("|")
_LABELS = [*_PASSWORD_LABELS, *_OTHER_WORDS.split("|")]
# A bare "key" is usually a dictionary's, and a bare "pass" or "pin" a verb.
_WEAK_LABELS = ("key", "pass", "pwd", "pin", "キー", "키", "clé", "chave", "ключ", "schlüssel")
_KIND_OF_KEY = (
    r"(?i)(?:api|secret|access|private|account|signing|encryption|licen[cs]e|master|auth|app|"
    r"client|deploy|admin|ssh)[ _-]?\Z"
)

_LINKS = (
    r"is|was|are|be|to|now|es|era|será|é|ist|lautet|est|c'est|è|jest|är|er|on|je|là|adalah|"
    r"это|будет|теперь|هي|है"
)
_BARE = r"[!#-&(-_a-~\xc0-\u024f\u0400-\u04ff]"
_VALUE = (
    r"(?:\"(?P<a>[^\"\n]{1,200}+)\"|'(?P<single>[^'\n]{1,200}+)'|`(?P<c>[^`\n]{1,200}+)`"
    r"|[“«「‘„] ?(?P<d>[^”»」’“\n]{1,200}+)|(?P<bare>" + _BARE + "{1,80}+))"
)
# Three ways from a label to its value: `password = X`, "password X", "the password for Y is X".
_ASSIGNED = (
    r"\\?[\"'\]*]{0,2}(?:: ?(?:str|string|String))? {0,20}(?P<link>:=|=>|=(?!=)|[:：]|>(?=[^<]+</))"
    rf"[ \t]{{0,20}}(?:\*\* )?\\?{_VALUE}"
)
_ADJACENT = rf" {{0,3}}{_VALUE}"
_LINK = (
    rf"(?:(?<= )(?:{_LINKS})(?: (?:now|still|just|ahora|jetzt))?:?\s"
    r"|[是为為はがを은는이가]|改成|设成|[:=] |[：—–→]| - |->)\s{0,3}"
)
# Russian needs no verb: "пароль от базы X".
_OWNED = rf" (?:for|от|для|к|de|do|für) \w{{1,30}}+ {_VALUE}"
_CLAUSE_END = r"[\n;。!?,，]|\.(?!\w)"
_BEFORE = r"(?<!\S)([!-~]{6,100}+) (?:is|as|es|como|ist|als|est|comme|é|как) (?:\w{1,15} ){0,3}\Z"

_REFERENCE = (
    r"\$[{(]|\$[A-Za-z_]+\Z|\{|<|%[(s]|%\w+%|\[REDACTED|\*{3}|x{4}|X{4}|\.\.\.|…|\w+://|"
    r"[~.]?/[a-z.][\w.-]*(?:/|\Z)"
)
_CODE = (
    r"[!-]?[A-Za-z_$@:&*][\w$]*+(?:(?:\.|::|->|\?\.)[A-Za-z_]\w*+)*+(?:[(\[<]|!\()|[(\[]|"
    r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*+)++\Z"
)
_TECHNICAL = (
    r"(?i)(?:(?:sha|md|aes|rsa|hs|rs|es|ed|base|utf|oauth|argon|pbkdf|u?int|float|uuidv?|ipv|x|v|"
    r"tls|http|iso|rfc|fido|p|s|ec|auth|bytes)-?[\d.]++(?:id|i|d|-[a-z]{3})?|\d++[.,]?\d*+-?"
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


def redact_all(value: Any) -> Any:
    """Redacts every string in a JSON value."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: redact_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(redact_all(item) for item in value)
    return value


def _blank(text: str, spans: list[Span]) -> str:
    parts, position = [], 0
    for start, end in spans:
        if start >= position:
            parts += [text[position:start], REDACTED]
        position = max(position, end)
    return "".join(parts) + text[position:]


def _secret_spans(text: str) -> Iterator[Span]:
    lowered = text.lower()
    long_words = " ".join(word for word in lowered.split() if len(word) >= _SHORTEST_TOKEN)
    for cue, shape in _TOKEN_FORMATS.items():
        if cue in long_words:
            pattern = rf"(?:(?<![\w-])|(?<=\\n)){shape}"
            yield from (match.span() for match in re.finditer(pattern, text, re.ASCII))
    for cue, pattern in _POSITIONS.items():
        if cue in lowered:
            for match in re.finditer(pattern, text):
                if not re.match(_REFERENCE, match[1].lstrip("\"'")):
                    yield match.span(1)
    if labels := [label for label in _LABELS if label in lowered]:
        yield from _labelled_spans(text, labels)


def _labelled_spans(text: str, labels: list[str]) -> Iterator[Span]:
    words = "|".join(sorted(labels, key=len, reverse=True))
    position = 0
    for match in re.finditer(rf"(?i:{words})(?:(?![a-zа-я])|(?<![\x00-\u04ff]))", text):
        label = _Label(match)
        if match.start() >= position and not label.ends_a_word() and (span := label.value_span()):
            position = span[1]
            yield span


class _Value:
    """What follows a label, without its quotes or the punctuation after it."""

    def __init__(self, match: re.Match[str]) -> None:
        group = match.lastgroup or 0
        self.match = match
        self.start = match.start(group)
        self.is_quoted = group != "bare"
        self.text = match[group].removesuffix("\\")
        if not self.is_quoted:
            self.text = re.split(r"</|[&;][A-Za-z_ ]{1,30}=|\\n", self.text)[0].rstrip(".,;:)]}?")
        self.end = self.start + len(self.text)
        self.after = match.string[self.end : self.end + 8]

    def span(self) -> Span:
        """Only a value's start is judged, but all of it goes."""
        was_cut = not self.is_quoted and self.end == self.match.end()
        rest = re.compile(f"{_BARE}+").match(self.match.string, self.end) if was_cut else None
        return self.start, rest.end() if rest else self.end

    def is_literal(self) -> bool:
        return bool(self.text) and not re.match(_REFERENCE, self.text)

    def ends_clause(self) -> bool:
        ending = r"[.,;]| ?(?:\Z|[\r\n(]|[^\x00-\u04ff]|(?:and|so|but|btw|now|for) )"
        return self.is_quoted or bool(re.match(ending, self.after))


class _Label:
    """A word such as "password", and the judgement of what stands next to it."""

    def __init__(self, match: re.Match[str]) -> None:
        self.text, self.end = match.string, match.end()
        self.start, self.word = match.start(), match[0]
        self.before = self.text[max(self.start - 16, 0) : self.start]
        name = self.word.lower()
        in_name = name.startswith("p") and name != "pin" and self.before.endswith(("_", ";"))
        self.is_strong = name not in _WEAK_LABELS or in_name or self._is_kind_of_key()
        self.is_password = self.is_strong and name in _PASSWORD_LABELS

    def _is_kind_of_key(self) -> bool:
        named_after = self.text[self.end : self.end + 8].lower().startswith((" api", " de api"))
        return named_after or bool(re.search(_KIND_OF_KEY, self.before))

    def ends_a_word(self) -> bool:
        """Short labels also end ordinary words: bypass, monkey, spin."""
        letter = self.before[-1:]
        same_word = (
            letter.isascii() and letter.isalpha() and letter.islower() == self.word[0].islower()
        )
        return same_word and self.word.isascii() and len(self.word) <= 4

    def value_span(self) -> Span | None:
        if value := self._value(_ASSIGNED, self.end):
            is_secret = value.is_literal() and self._is_assigned(value)
            return value.span() if is_secret else None
        value = next(self._values_in_prose(), None)
        return value.span() if value else self._span_before()

    def _value(self, pattern: str, position: int) -> _Value | None:
        match = re.compile(pattern).match(self.text, position, position + 5000)
        return _Value(match) if match else None

    def _values_in_prose(self) -> Iterator[_Value]:
        following = self.text[self.end : self.end + 1]
        if following.isascii() and following != " " and self.word.isascii():
            return
        adjacent = self._value(_ADJACENT, self.end)
        if adjacent and adjacent.is_literal() and self._is_adjacent(adjacent):
            yield adjacent
        owned = self._value(_OWNED, self.end) if self.is_password else None
        if owned and owned.is_literal() and owned.ends_clause() and _looks_random(owned.text):
            yield owned
        clause = re.split(_CLAUSE_END, self.text[self.end : self.end + 70])[0]
        links = re.compile(_LINK).finditer(self.text, self.end, self.end + len(clause))
        for link in islice(links, 4):
            value = self._value(rf"\s{{0,3}}{_VALUE}", link.end())
            if value and value.is_literal() and self._is_told(value, link):
                yield value

    def _span_before(self) -> Span | None:
        """As in "use X as the password"."""
        if not (self.is_strong and self.before.endswith(" ")):
            return None
        found = re.compile(_BEFORE).search(self.text, max(self.start - 160, 0), self.start)
        value = found[1].strip("\"'`") if found else ""
        is_secret = found and not re.match(_REFERENCE, value) and _looks_random(value)
        return found.span(1) if found and is_secret else None

    def _is_assigned(self, value: _Value) -> bool:
        if not self.is_strong:
            return self._is_unmistakable(value)
        if _looks_random(value.text, 4 if self.is_password else 6):
            return True
        if value.is_quoted:
            is_wordy = re.fullmatch(r"[A-Za-z_ .:-]{0,15}|[A-Z_]+|[a-z_.]+|.* .*", value.text)
            return self._is_plain_password(value) or (len(value.text) >= 6 and not is_wordy)
        # `PASSWORD=word` and `password: word` are settings; `password=word,` is an argument.
        if value.after[:1] in (",", ")", ";") and not re.match(r";\w", value.after):
            return False
        if re.match(r"=\S", value.match[0]):
            return self._is_plain_password(value) or (self.word.isupper() and _is_plain(value.text))
        is_setting = value.match["link"] == ">" or (
            value.match["link"] in ":：" and value.ends_clause()
        )
        return is_setting and self._is_plain_password(value)

    def _is_adjacent(self, value: _Value) -> bool:
        if not self.is_strong:
            return self._is_unmistakable(value)
        is_argument = self.before.endswith("--") or value.match["single"]
        if value.text[0] in "-=:(":
            return False
        return _looks_random(value.text) or bool(is_argument and self._is_plain_password(value))

    def _is_told(self, value: _Value, link: re.Match[str]) -> bool:
        if not self.is_strong:
            return self._is_unmistakable(value)
        if _looks_random(value.text):
            return True
        # "The password field is ..." and "send the password to ..." describe and do not disclose.
        owner = self.text[self.end : link.start()]
        direct = re.fullmatch(r"\s*(?:(?:for|of|on|de|del|do|da|du|für|для|от) .*)?", owner)
        states = direct and link[0].strip() not in ("to", "be", "on", "now", "-", "—", "–", "を")
        return bool(states) and value.ends_clause() and self._is_plain_password(value)

    def _is_plain_password(self, value: _Value) -> bool:
        return self.is_password and _is_plain(value.text)

    def _is_unmistakable(self, value: _Value) -> bool:
        if self.word.lower() == "pin":
            return value.text.isdigit() and 4 <= len(value.text) <= 8 and value.ends_clause()
        mixed = len(re.findall(r"[A-Za-z]\d", value.text)) >= 3
        return mixed and _looks_random(value.text, 20)


def _looks_random(value: str, shortest: int = 6) -> bool:
    if len(value) < shortest or " " in value or re.match(_TECHNICAL, value):
        return False
    if re.match(_CODE, value) or re.fullmatch(r"[A-Z]++\d*+(?:_[A-Z]++\d*+)++", value):
        return False
    # Digits, symbols inside, or letter case that changes more often than in any name.
    return bool(re.search(r"\d|\w[!@#$%^&*+]|(?:[a-z]{1,3}[A-Z]{1,3}){4}|^[A-Z]+-[a-z]+-", value))


def _is_plain(value: str) -> bool:
    """A word that could be a password, and is not a description of one or a name for one."""
    if len(value) < 4 or any(re.match(each, value) for each in (_DESCRIPTIVE, _CODE, _TECHNICAL)):
        return False
    return not re.search(r"(?i:passw|pwd)(?!.*\d)|^[A-Z]+_\w+\Z", value)
