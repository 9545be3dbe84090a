"""Values that settings, code and tables give to a name such as `DB_PASSWORD_PROD`.

Under such a name a value is hidden unless it is plainly something else: a placeholder, code or a
description. What a password looks like is no guide, since it can look like anything.
"""

import re
from collections.abc import Iterator

from learning.privacy import values
from learning.privacy.labels import occurrences
from learning.privacy.names import CUES, PASSWORD, SECRET, WEAK, kind_of_name
from learning.privacy.values import Span

# What may close a name: `"password"`, `["password"]`, `**Password**`.
_NAME_END = r"(?:\\?[\"'`]\]?\)?|\*\*|\])?"
# A declared type: `password: str = `, `password string = `, `password[]`.
_TYPE = r"(?:\??: ?&?(?:'static )?[A-Za-z][\w\[\]]{2,20}+(?: \| None)?(?= =)| string(?= =)|\[\])?"
_NEXT_LINE = r"[ \t]{0,9}+(?:[|>][+-]?)?\r?\n\s{0,40}+(?:[+-]\s{1,40}+|```\w*+\n)?"
# What stands between a name and its value. The group's name is the assignment's form.
_LINKS = (
    # The name is one field and the value the next, as in Kubernetes, XML or Terraform.
    r"(?P<field>(?:[\s,+{-]{1,80}+(?:type|sensitive|description) *+= [^\n]{1,200}+){0,3}"
    r"(?:</\w++>)?[\s,+{<-]{1,80}+"
    r"\"?(?i:(?:parameter)?value|default|body|(?<=<)string|secret-string)\"?"
    r"(?: *+[:=] *+| (?=[\"'])|(?<=[a-z])>|(?<=--value) |(?<=--body) |(?<=-string) ))",
    # `getenv("PASSWORD", "x")`, `env.PASSWORD || "x"`
    r"(?P<default>(?:, ?(?:default(?:_value)? ?[=:] ?)?| (?:\|\||\?\?|\?:|or|\{) |\.unwrap_or\()"
    r"(?=[\"']))",
    # `setPassword("x")`
    r"(?P<call>\((?=b?[\"']))",
    # A formatter has moved the string to the next line.
    r"(?P<wrapped> ?=(?: \()?\r?\n\s{1,40}+(?=[\"']))",
    # The value has a line of its own under the name.
    rf"(?P<below>(?:[:：]|(?=\r?\n\S)){_NEXT_LINE}(?:value: )?)",
    # A sign after a space; `=` that is no comparison; `:` that is no `::`; an element's content.
    rf"{_TYPE}(?P<sign>[ \t]{{1,40}}+(?::=|=>|\?=|<-|=(?!=)|:)[ \t]{{0,40}}+"
    r"|=(?!==? |=[\"']?[a-z_]++[\"']?[:)]*+(?!\S))[ \t]*+"
    r"|(?::-|:=|：|:(?!:[A-Za-z_]{3}))(?:\*\* )?[ \t]{0,40}+"
    r"|>(?=[^\n]{1,200}?</|[^\s<]{200}))",
    # The next cell of a table's row, or simply the next word.
    r"(?P<cell> {0,40}+[|│] {0,40}+|\t++| ++|,(?=\S{1,80}+(?:\n|\Z)))",
)
_LINK = rf"{_NAME_END}(?:{'|'.join(_LINKS)})"
_LINKING_WORDS = ("or", "value", "default", "string", "body", "type", "sensitive", "description")

# A quote inside a password closes nothing unless one of these follows it.
_AFTER_A_STRING = (
    r"[,;.)\]}`]{0,4}+(?:\s|\Z|[^\x00-\u04ff])",  # the end of a word
    r"[)\]}]{0,4}+, ?\\?[\"'{]\w++\\?[\"':]",  # the next key
    r" ?/?>(?:\s|<[/a-z]{2}|\Z)",  # the end of a tag
    r"[,;] ?[a-z_]{3,}+[=:]",  # the next argument
    r"\)?\.[a-z]{2,}+[A-Za-z_]{0,12}+\((?![^\s]{0,20}?(?P=quote)[,;]?(?:\s|\Z))",  # a method
    r"[)\]}]{1,4}+[\"'`](?:\s|\Z)",  # the end of an outer string
)
_QUOTED = (
    r"(?:[bru@]|(?:Secret(?:Str)?|String::from|Some|\[\]byte)\()?"
    rf"(?P<quote>\\?[\"'`])(?P<text>[^\n]{{0,2000}}?)(?P=quote)(?={'|'.join(_AFTER_A_STRING)})"
)
_WHOLE_STRING = r"(?P<quote>\\?[\"'`])(?P<text>.*)(?P=quote)"

# An unquoted value ends at a space, at an unspaced script, or where the next field starts.
_WORD_END = r"[\s\u2e80-\uffff]|\Z"
_CLOSING_TAG = r"</[\w:.-]{3,}+>"
# By the character before the name: in a URL, whose string may end there, or a connection string.
_NEXT_FIELD = {
    **dict.fromkeys("?&", rf"&[a-z_]{{2,}}+=|[\"'`](?:[,;)\]}}>]|{_WORD_END})"),
    ";": rf";[A-Za-z]{{4,}}+(?:=|{_WORD_END})",
}
# Code that starts where an unquoted value would.
_NO_VALUE = (
    r"re\.compile\(|Option<[&A-Z]"
    r"|[a-z]{1,12}\.[A-Z][A-Za-z]{0,20}(?:Key|Token|Secret|Password),?\Z"  # `s.APIKey,`
    r"|f?[\"'`](?:Bearer|Basic|Token)\Z"  # a header's scheme
    r"|[\"']{2}\.[a-z]{3,}\("  # `"".join(`
    r"|</[a-z]+>"
    r"|!![a-z]{2}[A-Za-z.]++,?\Z"  # a test of presence
    # A slot in a template, and the end of the string or field around it.
    r"|\{[a-z]\}[\"']\)"
    r"|(?:<[a-z]+>)?(?:\$?\{[a-z]{3}[A-Za-z_.]*+(?:\}|\(\Z)|\$\{[A-Z_]{3,}\}|<[a-z]{3}[a-z_-]++>)"
    r"(?:[\"'`@&\\]|</|\Z)"
)
# What is no password even in a shell or an .env file: a constant, bare punctuation, or a lookup.
_NOT_DATA = (
    r"(?i:true|false|none|null)\Z|[\"'`.]+\Z|"
    r"[a-z_.]{3,}[(\[]|(?:process|os|settings|config|self)\."
)
_TYPE_NAME = r"Secret(?:Str|Bytes|String)|Uint8Array|(?:[A-Z][a-z]+){2,}\{"
_JUDGED_LENGTH = 200
_NAME_CHARACTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"


def assignment_spans(text: str, lowered: str) -> Iterator[Span]:
    position = 0
    for at, cue in occurrences(CUES, lowered):
        if at < position:
            continue
        before, after = text[max(at - 60, 0) : at], text[at + len(cue) : at + len(cue) + 60]
        start = at - len(before) + len(before.rstrip(_NAME_CHARACTERS))
        position = end = at + len(cue) + len(after) - len(after.lstrip(_NAME_CHARACTERS))
        kind = None if _is_followed_by_words(text, end) else kind_of_name(text[start:end])
        link = kind and re.compile(_LINK).match(text, end, end + 1000)
        if kind and link and (span := _Assignment(text, start, kind, link).secret()):
            position = span[1]
            yield span


def _is_followed_by_words(text: str, end: int) -> bool:
    """As most labels in a prompt are. It spares compiling the patterns."""
    word = text[end + 1 : end + 30].partition(" ")[0].rstrip(".,?!")
    is_plain = word.isascii() and word.isalpha() and word.islower() and len(word) < 20
    return text[end : end + 1] == " " and is_plain and word not in _LINKING_WORDS


class _Assignment:
    def __init__(self, text: str, name_start: int, kind: str, link: re.Match[str]) -> None:
        self.text, self.kind, self.link = text, kind, link
        self.name = text[name_start : link.start()]
        self.before = text[max(name_start - 40, 0) : name_start]
        self.form = link.lastgroup
        self.is_variable = self.name.isupper() and len(self.name) > 3

    def secret(self) -> Span | None:
        start = self.link.end()
        if self.kind == PASSWORD and (words := values.phrase_at(self.text, start)):
            return words
        quoted = self._quoted(start)
        if quoted and (quoted["text"] or not self.text[quoted.end() :][:1].strip(" \n,;)]}")):
            return quoted.span("text") if self._is_secret(quoted["text"], None) else None
        return None if self.form in ("default", "call") else self._bare(start)

    def _quoted(self, start: int) -> re.Match[str] | None:
        """The string ends at the first quote that leaves none of the later ones without a pair."""
        first = found = re.compile(_QUOTED).match(self.text, start, start + 2100)
        if not first:
            return None
        rest = self.text[first.end() : first.end() + 200].partition("\n")[0]
        last = rest.partition(" ")[0].rfind(first["quote"])
        if last >= 0 and rest.count(first["quote"]) % 2 and first["quote"] not in self.before[:-3]:
            end = first.end() + last + len(first["quote"])
            found = re.compile(_WHOLE_STRING).fullmatch(self.text, start, end)
        return found or first

    def _bare(self, start: int) -> Span | None:
        """Only a value's start is judged, but all of it goes."""
        run = self._run(start, start + _JUDGED_LENGTH)
        if not run or re.match(_NO_VALUE, run) or values.is_placeholder(run):
            return None
        value = self._without_surroundings(start, run)
        rest = self.text[start + len(value) : start + 2 * _JUDGED_LENGTH].partition("\n")[0]
        if not self._is_secret(value, "" if rest.startswith("</") else rest):
            return None
        if len(run) == _JUDGED_LENGTH:
            value = self._without_surroundings(start, self._run(start, len(self.text)))
        return start, start + len(value)

    def _run(self, start: int, limit: int) -> str:
        """Only what surrounds the name can end its value early."""
        is_element = self.link[0].endswith(">")
        next_field = _CLOSING_TAG if is_element else _NEXT_FIELD.get(self.before[-1:])
        ending = f"{next_field}|{_WORD_END}" if next_field else _WORD_END
        return self.text[start : next(re.compile(ending).finditer(self.text, start, limit)).start()]

    def _without_surroundings(self, start: int, run: str) -> str:
        """Without the rest of a call, the brace of a default, or a sentence's punctuation."""
        if self.text.startswith("</", start + len(run)):
            return run
        argument = (
            re.match(r"[A-Za-z_.]++(?=[),])", run) if self.before.endswith(("(", ", ")) else None
        )
        if argument and values.is_wordy(argument[0]):
            return argument[0]
        if self.before.endswith("${"):
            return run.rpartition("}")[0] or run
        quote = f"{self.before[-1]}?" if self.before.endswith(tuple("\"'`")) else ""
        punctuation = f"{quote}[.,;)]?[,;]?" if quote else "[.,;)]{1,2}"
        return re.sub(rf"(?<=.{{3}}){punctuation}\Z", "", run)

    def _is_secret(self, value: str, rest: str | None) -> bool:
        """`rest` is what follows on the line, or None after a quoted value."""
        if values.is_placeholder(value) or values.is_technical(value):
            return False
        if self.kind == PASSWORD and rest is not None and self._is_plain_data(value, rest):
            return True
        if rest is not None and (values.is_code(value, rest) or re.fullmatch(_TYPE_NAME, value)):
            return False
        if self.kind != WEAK and self._is_in_a_list():
            return self.name != "auth" and values.looks_like_password(value)
        if self.kind == WEAK:
            return self._is_pin(value) or self._is_key(value)
        if " " in value:
            return self._is_passphrase(value)
        if values.is_wordy(value):
            return self._is_secret_word(value, rest)
        if self.form in ("cell", "below", "call") and not self._is_alone(value, rest):
            return False
        if self.kind == SECRET and value.isdigit():
            return len(value) >= 8
        shortest = 4 if self.kind == PASSWORD else 6
        return len(value) >= shortest and not values.is_constant(value)

    def _is_plain_data(self, value: str, rest: str) -> bool:
        """In a shell, an .env file or Kubernetes' `value:`, nothing is code or a description."""
        is_shell = self.is_variable and self.link[0] == "=" and self.before[-1:] not in ("(", "`")
        is_yaml = self.form == "field" and self.link[0].endswith(" value: ")
        is_data = len(value) >= 4 and not re.match(_NOT_DATA, value)
        return (is_shell or is_yaml) and is_data and not rest.startswith((",", ")"))

    def _is_key(self, value: str) -> bool:
        """The more its name and place say, the shorter it may be."""
        if not self.name.lower().endswith("key"):
            is_setting = self.is_variable or self.before[-1:] in ("?", "&", '"')
            is_base32 = re.fullmatch(r"(?=.*\d)[A-Z2-7]{16,}", value)
            is_token = re.fullmatch(r"[\w+/=.%-]+", value) and values.is_generated(value, 16)
            return is_setting and bool(is_base32 or is_token)
        is_setting = len(self.name) > 3 or self.before.endswith(("?", "&"))
        alternates = re.fullmatch(r"(?:[A-Za-z]++\d++){2,}+[A-Za-z]*+", value)
        if is_setting and alternates:
            return len(value) >= 12
        return values.is_generated(value, 16)

    def _is_alone(self, value: str, rest: str | None) -> bool:
        """With no sign to say that it is assigned, a value must look the part."""
        if self.form == "call":
            is_lookup = re.match(r"(?i)get|read|load|fetch|find|has|is|withAuth$", self.name)
            return not is_lookup and values.looks_random(value)
        if self.form == "below":
            return values.looks_random(value, 8) and not (rest or "").strip() and value[-1] != ":"
        is_sentence = self.link[0] == " " and self.name.lower() in CUES
        if "|" in self.link[0] and not re.match(r"\s*(?:\||\Z)", rest or ""):
            return False
        is_option = re.match(r"--?[a-z-]+(?:=|\Z)", value)
        return not (is_sentence or is_option) and values.looks_random(value)

    def _is_in_a_list(self) -> bool:
        """`["password", "email2"]` gives no default, as `getenv("PASSWORD", "x")` does."""
        follows_comma = (self.link["default"] or "").startswith(",")
        if not follows_comma or self.is_variable or self.name.startswith("--"):
            return False
        return self.name == "auth" or not re.search(r"\([\"'][\w.]*\Z", self.before)

    def _is_passphrase(self, value: str) -> bool:
        """Quoted text with spaces is more often a label or a message."""
        is_sentence = re.search(r"[a-z]{2} ", value)
        if not is_sentence:
            return self.form != "call" and values.is_jumbled(value) and len(value) >= 8
        has_leet = self.kind == PASSWORD and re.search(r"[A-Za-z]\d[a-z]", value)
        is_setting = self.is_variable or has_leet or re.search(r"(?i)phrase|psk", self.name)
        is_message = re.search(r"(?i:passw|passphrase|token)|^[A-Z][a-z]+ [a-z]|[{%$]", value)
        return bool(is_setting and not is_message)

    def _is_pin(self, value: str) -> bool:
        return self.name.lower().endswith("pin") and value.isdigit() and 4 <= len(value) <= 8

    def _is_secret_word(self, value: str, rest: str | None) -> bool:
        word = value.rstrip("!") if rest is not None else value.replace(".", "")
        if self.form in ("cell", "below"):
            return False
        if self.kind == PASSWORD and rest is None and self.link[0].strip() == "=":
            return len(word) >= 4 and not re.search(r"(?i)passw|pwd|^(?:none|null)$", word)
        if not values.is_plain_password(word):
            return False
        if self.form in ("default", "call"):
            is_default = self.is_variable or (
                self.kind == PASSWORD and self.name.lower().startswith(("set", "with"))
            )
            return is_default and not value.isupper()
        if rest is None:
            is_name = re.fullmatch(r"[A-Za-z_.:-]{0,15}|[A-Z_]+|[a-z_.]+", value)
            return self.kind == PASSWORD or self.is_variable or not is_name
        # `PASSWORD=word` and `password: word` are settings; `password=word,` is an argument.
        if re.match(r"[,)]|;(?!\w)", rest):
            return False
        if self.link[0] == "=" or self.form == "field":
            return self.kind == PASSWORD or self.is_variable
        ends = re.match(r"\.|\s*(?:\Z|[#(]|[^\x00-\u04ff]|(?:and|so|but|for) )", rest)
        is_setting = "=" not in self.link[0] or (value.isalpha() and value.islower())
        is_made_up = re.fullmatch(r"changeme|(?:my|super)[a-z]*secret[a-z]*", value)
        is_named = self.kind == PASSWORD or self.is_variable or bool(is_made_up)
        return bool(ends) and is_setting and is_named
