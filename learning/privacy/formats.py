"""Secrets known by their own format, or by their place in a URL or a command."""

import re
from collections.abc import Iterator

from learning.privacy.values import Span, is_generated, is_placeholder, is_wordy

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
    ".": r"[MNO][DTjz][\w-]{10,26}+\.[\w-]{6,7}+\.(?=[\w-]{0,40}\d)[\w-]{20,}+",  # Discord
    ":aa": r"(?:bot)?\d{8,10}:AA[\w-]{30,}+",  # Telegram
    "gt": r"gt[a-z]?_(?=[\w-]{0,60}[0-9A-Z])[\w-]{32,}+",  # GeneTree
}

# Between the lines of a key, even in a string, a quotation or a diff.
_GAP = r"(?:[\s\"',>]|\\[nr]|(?<=\n)[+-](?!-)){0,40}+"
# The rest of a command up to an option, over continued lines.
_OPTIONS = r"(?:[^\n]|(?<=\\)\n){0,200}?(?<= )"
_ORACLE_LOGIN = r"\b(?:sqlplus|expdp|impdp) (?:-\w+ )?\w{1,60}/(\S{1,200})@"
# One word of a shell, quoted or not.
_ARGUMENT = r"(?:\"[^\"\n]{1,200}+\"|'[^'\n]{1,200}+'|\S*[^\s\"'`])"

# Lower-case cue -> a pattern whose first group is secret because of where it stands.
_POSITIONS = {
    # Key files: PEM, PuTTY and kubeconfig.
    "private key": (
        r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
        rf"((?:{_GAP}(?:(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,99}}+"
        r"|[\w+/=]{16,}+))++"
        rf"(?:(?:{_GAP}[\w+/=]{{1,15}}+){{1,2}}(?={_GAP}-----END))?)"
    ),
    "private-lines:": r"Private-Lines: \d++((?:\r?\n[\w+/=]{16,}+)++)",
    "-data:": r"key-data: ([\w+/=]{20,}+)",
    # A password's hash, as in /etc/shadow.
    "$": r"(\$(?:2[aby]|apr1|argon2id?|[156y])\$[\w$./+=,]{20,}+)",
    # Webhooks, endpoints and signed URLs.
    "hooks.slack.com": r"hooks\.slack\.com/(?:services|workflows)/([\w/]{20,}+)",
    "incomingwebhook/": r"/IncomingWebhook/(\w{20,}+)",
    "/api/webhooks/": r"/api/webhooks/\d{10,25}/([\w-]{30,}+)",
    "infura.io/": r"infura\.io/(?:ws/)?v3/(\w{20,}+)",
    "alchemy.com/": r"alchemy\.com/v2/([\w-]{20,}+)",
    "sig": r"(?i)[?&](?:sig|signature|x-amz-signature|x-goog-signature)=([\w%+/=-]{16,}+)",
    # Headers.
    "bearer ": r"(?i:bearer) ((?=[\w.~+/-]{0,99}[0-9])[\w.~+/=-]{8,}+)",
    "authorization": (
        r"(?i:authorization[\"']?[:=] ?[\"']?"
        r"(?:basic|bearer|token|apikey|[a-z-]{2,20}+(?= \S{0,20}\d))) ([\w.~+/=-]{8,}+)"
    ),
    "cookie:": r"(?i:cookie): ?([\w-]{1,60}+=[^\n\"']{12,}+)",
    # Connection strings of Oracle and Go, a line of .pgpass, and SQL.
    "@//": r"\w/([^\s/]{1,200})@//",
    "jdbc:oracle": r"jdbc:oracle:\w{1,9}:\w{1,60}/(\S{1,200})@",
    "@tcp(": r"(?<![\w.-])[\w.-]{1,60}+:(?!//)(\S{1,200})@tcp\(",
    ":5432:": r":5432:[\w*-]{1,60}:[\w*-]{1,60}:(\S++)",
    "identified ": (
        r"(?i)\b(?:user|to) (?:if not exists )?\S{1,200}+ identified (?:with \w{1,40} )?by "
        r"['\"]([^\n]{1,200}?)['\"](?![^\s;,\"])"
    ),
    "identified by": r"(?i)\buser \w{1,60}+ identified by ([\w#$]++)(?![^\s;])",
    # Any program's `-u key:` and `-U name -P password`, and what is piped to one that asks.
    "-u ": r"-u ((?=\S*\d)[\w-]{16,200}+):(?!\S)",
    " -p ": rf"(?<= )-[uU] \S{{1,100}}+ (?:-[A-Za-z] \S++ ){{0,3}}-P (?!\d++\b|-)({_ARGUMENT})",
    "echo ": (
        rf"\becho (?:-n )?({_ARGUMENT}) ?\|[^\n|]{{0,200}}?"
        r"(?:-stdin|--with-token|chpasswd|sudo -S|secret (?:set|put|create))"
    ),
    # The arguments of known programs.
    "curl": rf"\bcurl {_OPTIONS}(?:-u|--user)[ =]?[\"']?[^\s:]{{1,100}}+:(\S*[^\s\"'])",
    "lftp ": r"\blftp -u [^\s,]{1,100}+,(\S++)",
    "mariadb": rf"\bmariadb[\w-]{{0,8}} {_OPTIONS}-p({_ARGUMENT})",
    "openssl ": rf"\bopenssl {_OPTIONS}-k ({_ARGUMENT})",
    "snmp": rf"\bsnmp[a-z]{{3,8}} {_OPTIONS}-c ({_ARGUMENT})",
    "/user:": r"\bnet use [^\n]{0,200}?/user:\S++ (?![/*])(\S++)",
    "mysql": rf"\bmysql\w{{0,8}} {_OPTIONS}-p({_ARGUMENT})",
    "sshpass": rf"\bsshpass -p ?({_ARGUMENT})",
    "login": rf"\b(?:docker|podman|az|helm registry) login {_OPTIONS}-p ({_ARGUMENT})",
    "redis-cli": rf"\bredis-cli {_OPTIONS}(?:-a|AUTH) ({_ARGUMENT})",
    "mongo": rf"\bmongo\w{{0,8}} {_OPTIONS}-p ({_ARGUMENT})",
    "sqlcmd": rf"\bsqlcmd {_OPTIONS}-P ?({_ARGUMENT})",
    "ldap": rf"\bldap[a-z]{{3,8}} {_OPTIONS}-w ({_ARGUMENT})",
    "zip ": rf"\b(?:un)?zip {_OPTIONS}-P ({_ARGUMENT})",
    "htpasswd -": rf"\bhtpasswd -\w*b\w* (?:\S{{1,200}}+ ){{1,2}}({_ARGUMENT})",
    "smb": r"\bsmb\w{3,8} [^\n]{0,200}?(?<= )-U ?[^\s%]{1,99}+%(\S++)",
    "sqlplus": _ORACLE_LOGIN,
    "pdp ": _ORACLE_LOGIN,
    "securestring": rf"(?i)ConvertTo-SecureString (?:-String )?(?!-)({_ARGUMENT})",
}

# A password may hold any character, so it runs to the last @. A port and a path are no password.
_URL_PASSWORD = (
    r"://(?:(?<!p://)(?<!ps://)|(?![\w.-]{1,100}+:\d{2,5}[/?#][\w/.?=&%#~+:-]{0,200}+@))"
    r"[^\s/:\[]{0,100}+:((?:(?![a-z]{4}://)\S){1,200})@(?=[\w\[${<])"
)
_URL_USER = r"://([\w.~%+=-]{8,300}+)(:[^\s/@]{0,20}+)?@"


def format_spans(text: str, lowered: str) -> Iterator[Span]:
    if long_words := " ".join([word for word in text.split() if len(word) >= _SHORTEST_TOKEN]):
        yield from _token_spans(text, long_words)
    for cue, pattern in _POSITIONS.items():
        if cue in lowered:
            for match in re.finditer(pattern, text):
                if not is_placeholder(match[1].strip("\"'")):
                    yield match.span(1)
    if "://" in text and "@" in text:
        yield from _url_spans(text)


def _token_spans(text: str, long_words: str) -> Iterator[Span]:
    lowered = long_words.lower()
    for cue, shape in _TOKEN_FORMATS.items():
        if cue in lowered:
            pattern = rf"(?:(?<![\w-])|(?<=\\n)){shape}"
            if re.search(pattern, long_words, re.ASCII):
                yield from (match.span() for match in re.finditer(pattern, text, re.ASCII))


def _url_spans(text: str) -> Iterator[Span]:
    for match in re.finditer(_URL_PASSWORD, text):
        if not is_placeholder(match[1]):
            yield match.span(1)
    # Git hosts take a token as the user's name.
    for match in re.finditer(_URL_USER, text):
        is_name = is_wordy(match[1]) and len(match[1]) < 20
        if is_generated(match[1], 16) or not (is_name or match[2]):
            yield match.span(1)
