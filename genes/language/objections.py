"""Whether a person's next message objects to what a guard made their agent do.

It errs toward yes: that costs a guard one confirmation, while a wrong no helps to activate it.
"""

import re

_OPENING = (
    r"no|nope|wait|hold on|stop|why|wrong|actually|ugh|but|don'?t|do not|never|undo|"
    r"nein|non|não|nao|nee|nej|nie|нет|ні|hayır|tidak|không"
)
_ANYWHERE = (
    r"false (?:alarm|positive)|(?:is|was|are|were|'s) (?:\w+ )?"
    r"(?:fine|ok|okay|allowed|wrong|intended|intentional|deliberate)|on purpose|"
    r"(?:put|change|bring|switch|add|roll) (?:\S+ ){0,4}back|revert|restore|undo|"
    r"should(?:n'?t| not)|did(?:n'?t| not) (?:ask|want|mean|need)|i (?:wanted|needed|meant)|"
    r"leave (?:it|that|them)|anyway|guards?|hooks?|rules?|genetree|blocked|denied|ignore"
)
_OBJECTION = re.compile(
    rf"^\W*(?:(?:{_OPENING})\b|不|别|違う|いや|아니)|(?:\b|(?='s))(?:{_ANYWHERE})\b", re.IGNORECASE
)
_READ = 2000


def objects_to(text: str, gene_label: str) -> bool:
    words = text[:_READ].replace("’", "'")
    return bool(_OBJECTION.search(words) or re.search(rf"(?i)\b{gene_label}\b", words))
