"""The one filter for any piece of a file or command that is stored, sent or shown."""

import re

from learning.privacy.credential_files import is_credential_file
from learning.privacy.redaction import REDACTED, redact

_WRITER = r"(?:>|\b(?:tee|(?i:Set-Content|Add-Content|Out-File))(?: -\w++){0,9}+ )"
_WRITTEN_FILE = rf"""{_WRITER} *+["']?([^\s"';|&<>()]++)"""
_QUOTED = r""""(?:[^"\\]|\\.)*+"|'[^']*+'"""
_CONTENT = (
    rf"(?s)(?P<kept>(?:<<-?|>) *+(?:{_QUOTED}))"  # a file's name, or a here-document's mark
    r"|(?<=\n).++"  # a here-document's lines
    rf"|{_QUOTED}|[\"'].++"  # a string, even if it was cut short
    r"|(?:(?<=\becho )|(?<=\bprintf )|(?<=<<< ))[^\n>|;&\"']++"  # unquoted words
)


def safe_excerpt(path: str, text: str) -> str:
    """`path` is the file that the text is from, or empty for a command or a reply.

    Nothing of a credential file is kept, nor what a command writes into one.
    """
    if path:
        return "" if is_credential_file(path) else redact(text)
    if _writes_credentials(text):
        text = re.sub(_CONTENT, lambda match: match["kept"] or REDACTED, text)
    return redact(text)


def _writes_credentials(command: str) -> bool:
    edits_in_place = re.search(r"\b(?:sed|perl) (?:-\w++ ){0,5}-\w*i", command)
    words = re.findall(r"[^\s\"';|&]+" if edits_in_place else _WRITTEN_FILE, command)
    return any(map(is_credential_file, words))
