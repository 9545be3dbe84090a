"""Telling a secret from a word, a placeholder or code, by its own shape."""

import re

Span = tuple[int, int]

REDACTED = "[REDACTED]"

# Each is matched against a whole value: a password may well start like one of them.
_PLACEHOLDER = (
    # `$PASSWORD`, `$env:dbPass`, `$1`, `$(command)`
    r"\$(?:env:)?(?:[A-Z_]{3}[A-Z0-9_]*|[a-z_]{2,}(?:[A-Z][a-z]{2,})*|\d)|\$\(\w{2,}\)?"
    # `${NAME}`, `{{ name | filter }}`, `{name!r}`, `{get(name)}`, or only the opening braces
    r"|[$#]?\{\{?(?:[ .]*+(?:[a-z_]{2}|[A-Z][A-Z0-9]?_|[A-Z_]{2})[\w.]*+"
    r"(?:(?: |:\?).*|(?:![rs]|:-|\(.*\)|\[.*\])? *+)\}\}?)?"
    r"|\{\}|\{%|<%=?|%s|%\(\w+\)s|%[A-Z_]+%"  # other slots of templates
    r"|<[A-Za-z][a-z _-]{2,}>?|<[A-Z _-]{3,}>|(?i:your[_-][a-z_-]+)"  # `<token>`, `your-key`
    r"|[*•]{3,}|[xX]{3,}|[\w-]{0,12}(?:\.\.\.|…)"  # masked, or cut short
    r"|[a-z]{2,}://.*"  # a URL
    r"|(?:~|\.{1,2})?(?:/[a-z.][a-z0-9_.-]+){2,}/?|[~.]*/[a-z._-]*/?"  # a path
    r"|![A-Za-z]{3,9}"  # a YAML tag
    r"|async|await|new|yield\*?"  # the keyword of an expression
)
# Four groups of four letters, or 12 or 24 words.
_PHRASE = (
    r" {0,3}[\"']?([a-z]{4}(?: [a-z]{4}){3}|[a-z]{3,8}(?: [a-z]{3,8}){11}(?:(?: [a-z]{3,8}){12})?)"
    r"(?=[\"']|\.? *+(?:[\r\n]|\Z))"
)
# The parts of an expression: `name`, `&self.config?.token`, and a string among arguments.
_NAME = r"[A-Za-z_$@][\w$]*+"
_PATH = rf"[!&*:(]?{_NAME}(?:(?:\.|::|->|[?!]\.){_NAME})*+"
_STRING = r"(?<=[(\[{,=: ])[bf]?(?:\"[^\"]*+\"|'[^']*+'|`[^`]*+`)(?=[\s,.:)\]}])"
# Digits that belong to a name in code: `sha256`, `b64`.
_ALGORITHM = (
    r"(?i:sha|md|aes|rsa|base|b|utf|oauth|argon|pbkdf|u?int|uuid|v|s|ec|auth|[iu])\d{1,3}\b"
)
_ACRONYM = r"OAuth|ID|UR[LI]|API|JW[TK]|DB|HTTPS?|SSH|SMTP|AWS|[CX]SRF|UUID|RSA|TLS|JSON|XML|SQL"
# Capitals where camel case has none, or five consonants in a row.
_IRREGULAR = (
    r"[A-Z]{2}_?[a-z]|[A-Z]{2}_[A-Z][a-z]|[a-z][A-Z][^a-z\]>]|"
    r"(?i:[^aeiouy\W\d_])[b-df-hj-np-tv-xz]{4}"
)
_TECHNICAL = (
    # An algorithm or a standard.
    r"(?i)(?:sha|md|aes|rsa|hs|rs|es|ed|base|utf|oauth|argon|pbkdf|u?int|float|uuidv?|ipv|x|v|"
    r"tls|http|iso|rfc|fido|p|s|ec|auth|bytes)-?[\d.]++(?:id|i|d|-[a-z]{3})?"
    # A duration or a size.
    r"|\d++[.,]?\d*+-?(?:ms|s|m|h|d|k|[kmg]b|secs?|seconds?|mins?|minutes?|hours?|days?|bits?|"
    r"bytes?|chars?|characters?|digits?)"
    r"|[\w/.-]+\.(?:py|[jt]sx?|json|ya?ml|toml|env|txt|md|pem|go|rs|rb)|[a-z/_.-]+\.key"  # a file
    r"|[~^]?\d{1,3}\.\d{1,3}\.[\dx]{1,3}(?:-[a-z]+\.?\d*)?"  # a version
    r"|(?:required|nullable|sometimes)\|.*"  # a form's validation rules
)
# Words that describe a password rather than being one: by their ending, or by name.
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


def phrase_at(text: str, start: int) -> Span | None:
    """An app password or a wallet's seed phrase, which are written with spaces."""
    found = re.compile(_PHRASE).match(text, start)
    return found.span(1) if found else None


def is_placeholder(value: str) -> bool:
    """It stands for a secret, as `${PASSWORD}` and `<your token>` do."""
    if value.startswith(REDACTED[:-1]):
        return True
    return bool(re.fullmatch(_PLACEHOLDER, value)) and not (len(value) > 7 and _is_noise(value))


def _is_noise(value: str) -> bool:
    """Its letters are in a mix of cases that no naming convention has."""
    if not (re.search("[A-Z]", value) and re.search("[a-z]", value)):
        return False
    plain = re.sub(rf"(?<=[a-z])(?:{_ACRONYM})|(?:{_ACRONYM})(?=[A-Z]?[a-z])|Https", "Xo", value)
    return bool(re.search(_IRREGULAR, plain)) or is_jumbled(value)


def is_jumbled(text: str) -> bool:
    """Case, digits and symbols change more often than in words and names."""
    pieces = re.findall(r"[A-Z]?[a-z]++|[A-Z]+(?![a-z])|[^\W\d_]++|\d++", text)
    return len(pieces) > 2 and sum(map(len, pieces)) < 2.7 * len(pieces)


def is_wordy(value: str) -> bool:
    """Words or a name, such as "don't", "single-use" and `user_input`."""
    words = re.fullmatch(
        r"[(_]*+[^\W\d_]++(?:(?:['’/.:-]|_++|[,.:]? )[^\W\d_]++)*+[_.,:!?)]*+", value
    )
    return bool(words) and not _is_noise(value)


def is_code(value: str, rest_of_line: str = "") -> bool:
    """An expression that starts with `value`, which holds no space."""
    line = re.sub(_STRING, "", value + rest_of_line).rstrip()
    first = re.sub(_ALGORITHM, "", line.split(" ")[0])
    if re.search(r"\d{4}|[#^~\\\"'`]", first) or (len(first) > 5 and _is_noise(first)):
        return False
    if re.fullmatch(rf"{_PATH}[!?]?[,;)\]}}]*+", first):
        is_name = not re.search(r"\d|\w\$|^[A-Z][a-z]+!", first)
        return is_name and bool(re.search(r"[._:>]|^[&*]", first))
    is_call = re.match(
        rf"{_PATH}(?:!?\(|\[|<[A-Za-z]{{3}})|[(\[{{](?:[A-Za-z$]{{2}}|[\s,)\]}}]|\Z)", line
    )
    return bool(is_call) and not re.search(r"[@%|;].", first) and _brackets_fit(line)


def _brackets_fit(line: str) -> bool:
    """They nest, and the line ends after a closed one or goes on below."""
    opened = []
    for bracket in re.findall(r"[()\[\]{}]", line):
        if bracket in "([{":
            opened.append(bracket)
        elif opened and opened.pop() + bracket not in ("()", "[]", "{}"):
            return False
    if opened:
        stem = line.rstrip("([{")
        ends_open = stem != line and re.fullmatch("[a-z]{3}|", stem[-3:])
        return bool(ends_open) or (" " in line and line[-1] in "([{,")
    return bool(re.search(r"[)\]}>](?:\.\w++)*+[!?]?[,;:]?(?:\s|\Z)", line))


def is_technical(value: str) -> bool:
    return bool(re.fullmatch(_TECHNICAL, value))


def looks_random(value: str, shortest: int = 6) -> bool:
    if len(value) < shortest or " " in value or (value.isalpha() and value[1:].islower()):
        return False
    has_signs = re.search(r"\d|\w[!@#$%^&*+]|^[A-Z]+-[a-z]+-", value)
    if not (has_signs or (is_jumbled(value) and _is_noise(value)) or _has_symbols(value)):
        return False
    return not (
        is_technical(value) or is_placeholder(value) or is_code(value) or is_constant(value)
    )


def is_constant(value: str) -> bool:
    return bool(re.fullmatch(r"[A-Z]++\d*+(?:_[A-Z]++\d*+)++", value))


def _has_symbols(value: str) -> bool:
    return len(re.findall(r"[^\w./:'-]", value)) >= 2 and _is_noise(value)


def looks_like_password(value: str) -> bool:
    """For a place where a host, an address or an identifier could stand as well."""
    is_app_password = re.fullmatch(r"[a-z]{4}(?: [a-z]{4}){3}", value)
    is_name = re.fullmatch(r"[#.]?[a-z0-9_.:/@=;-]+|[A-Z0-9_-]+|\w+:.*|/.*", value)
    return bool(is_app_password) or (looks_random(value) and not is_name)


def looks_homemade(value: str) -> bool:
    """Words and a number, as people make a password."""
    words = r"[A-Za-z.-]{5,}\d{2,}|[A-Z][a-z]++(?:[.-][A-Z][a-z]++)++[.-]?\d++"
    has_number_inside = re.fullmatch(r"(?:[a-z]++-){1,3}\d{4,}(?:-[a-z]++){1,2}", value)
    return bool(has_number_inside or re.fullmatch(words, value)) and not is_technical(value)


def is_generated(value: str, shortest: int = 20) -> bool:
    """So long and mixed that it is a secret under the weakest of labels."""
    if len(value) < shortest:
        return False
    is_mixed = len(re.findall(r"[A-Za-z]\d", value)) >= 3 or (
        is_jumbled(value) and _is_noise(value)
    )
    return is_mixed and looks_random(value, shortest)


def is_plain_password(value: str) -> bool:
    """A word that could be a password, and is not a description of one or a name for one."""
    if len(value) < 4 or re.match(_DESCRIPTIVE, value) or is_technical(value):
        return False
    is_label = re.search(r"(?i)passw|pwd", re.split(r"\d", value)[-1])
    is_name_in_code = re.search(r"^[A-Z]+_\w+\Z|[(\[<]|\w\.\w", value)
    return not (is_label or is_name_in_code)
