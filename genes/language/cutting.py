"""Cut each rule out of a message, and word it as one clean line."""

import re
from dataclasses import dataclass
from itertools import groupby, takewhile

from genes.language.clauses import Clause, Piece, Role, pieces_of
from genes.language.detector import LIKELY, SURE, lasting_probability
from genes.language.gloss import QUOTED, outside_quotes, rewrite, tongue_of
from genes.language.thesaurus import subjects_of
from genes.language.vocabulary import mentions, opens_with, regex, table

_DIRECTIVES = (Role.BAN, Role.WANT)
_LEAD_INS = (Role.CONDITION, Role.SETTING, Role.PADDING)
_BRACKETS = {"(": ")", "（": "）"}


@dataclass(frozen=True)
class Rule:
    quote: str
    wording: str
    clauses: tuple[Clause, ...]


def cut_rules(message: str) -> list[Rule]:
    """The message's rules in order; a message in which none stands out is one rule."""
    pieces = pieces_of(message)
    groups = [group for group in _groups(pieces) if _says_something(group)]
    chosen = [group for group in groups if _is_lasting(message, group)]
    if not chosen and groups:
        chosen = [max(groups, key=lambda group: lasting_probability(_span(message, group)))]
    if not chosen or _heads_a_list(message, pieces):
        clauses = (Clause(Role.CONDITION, message),)
        return [Rule(message.strip(), " ".join(message.split()), clauses)]
    labels = list(takewhile(lambda piece: _is_label(message, piece), pieces))
    rules = [_rule(message, _trimmed(group)) for group in chosen]
    return [
        rule if group[0].start == pieces[0].start else _labelled(rule, message, labels)
        for rule, group in zip(rules, chosen, strict=True)
    ]


def _is_label(message: str, piece: Piece) -> bool:
    return piece.has(Role.SETTING) and message[piece.end : piece.end + 1] in (":", "：")


def _labelled(rule: Rule, message: str, labels: list[Piece]) -> Rule:
    """After "In web/:" every rule of the message is about that place."""
    words = "".join(f"{message[label.start : label.end]}: " for label in labels)
    clauses = (clause for label in labels for clause in label.clauses)
    return Rule(rule.quote, words + rule.wording, (*clauses, *rule.clauses))


def _heads_a_list(message: str, pieces: list[Piece]) -> bool:
    """Under "Never do these:" or "In tests:", no item means by itself what was intended."""
    return any(
        piece.has(Role.BAN, Role.CONDITION, Role.SETTING)
        and re.match(r"[:：][ \t]*\n\s*(?:[-*•]|\d+[.)])", message[piece.end : piece.end + 20])
        for piece in pieces
    )


def _groups(pieces: list[Piece]) -> list[list[Piece]]:
    groups: list[list[Piece]] = []
    for _, sentence in groupby(pieces, key=lambda piece: piece.sentence):
        for index, run in enumerate(_runs(list(sentence))):
            if index == 0 and groups and _continues(groups[-1], run):
                groups[-1] += run
            else:
                groups.append(run)
    return groups


def _runs(sentence: list[Piece]) -> list[list[Piece]]:
    """Split a sentence where a task or another rule begins."""
    runs: list[list[Piece]] = [[]]
    for piece in sentence:
        run = runs[-1]
        if _says_something(run) and _breaks_off(run, piece):
            lead_in = []
            while run[-1].has(*_LEAD_INS) and _starts_afresh(run[-1]) and len(run) > 1:
                lead_in.append(run.pop())
            runs.append(lead_in[::-1])
        runs[-1].append(piece)
    return runs


def _starts_afresh(piece: Piece) -> bool:
    return piece.has(Role.PADDING) or opens_with("addition", piece.english)


def _breaks_off(run: list[Piece], piece: Piece) -> bool:
    if _is_task(run):
        return _is_marked(piece) or piece.has(Role.BAN, Role.COMPLAINT)
    if _is_chore(piece) and not run[-1].has(Role.CONDITION, Role.SETTING):
        return not any(each.has(Role.CONDITION) or _is_habit(each) for each in run)
    if not (piece.has(*_DIRECTIVES) and any(each.has(*_DIRECTIVES) for each in run)):
        return False
    # A condition or place in front governs the whole sentence.
    if next(each for each in run if not each.has(Role.PADDING)).has(*_LEAD_INS):
        return False
    if opens_with("setting", next(each.english for each in run if not each.has(Role.PADDING))):
        return False
    added = opens_with("addition", piece.english) or opens_with("addition", run[-1].english)
    if not (
        _is_marked(piece) or piece.has(Role.BAN) or (added and mentions("also", piece.english))
    ):
        return False
    return not _leans_back(piece) and (added or not _complements(run, piece, loosely=True))


def _continues(group: list[Piece], run: list[Piece]) -> bool:
    """Whether a sentence belongs to the rule in the sentence before it."""
    first = next((piece for piece in run if not piece.has(Role.PADDING)), None)
    if first is None or _is_task(group) or _is_chore(first) or not _says_something(group):
        return False
    if first.has(Role.ALLOW) or _leans_back(first):
        return True
    if opens_with("addition", run[0].english):
        return False
    directive = next((piece for piece in run if piece.has(*_DIRECTIVES)), None)
    if not any(piece.has(*_DIRECTIVES) for piece in group):
        complained = any(piece.has(Role.COMPLAINT) for piece in group)
        related = directive and (_leans_back(directive) or _share_terms(group, directive))
        return not _is_task(run) and (complained or bool(related))
    if directive is None:
        return not _is_marked(first) and not mentions("fact", first.english)
    return _complements(group, directive, loosely=False)


def _complements(group: list[Piece], piece: Piece, *, loosely: bool) -> bool:
    """Whether a piece is the other half of "not this, but that". Within a sentence, it usually is."""
    has_ban = any(each.has(Role.BAN) for each in group)
    has_want = any(each.has(Role.WANT) for each in group)
    if piece.has(Role.BAN) == piece.has(Role.WANT) or has_ban == has_want:
        return False
    if piece.has(Role.BAN):
        same_matter = loosely and not mentions("other_matter", QUOTED.sub("X", piece.english))
        return has_want and (same_matter or _share_terms(group, piece))
    replaces = mentions("replacement", piece.english) and not _is_habit(piece)
    return has_ban and (
        replaces or (loosely and not _is_habit(piece)) or _share_terms(group, piece)
    )


def _share_terms(group: list[Piece], piece: Piece) -> bool:
    earlier = subjects_of(" ".join(each.english for each in group))
    return not earlier.isdisjoint(subjects_of(piece.english))


def _leans_back(piece: Piece) -> bool:
    return bool(regex("<<leaning_back>>").search(QUOTED.sub("X", piece.english)))


def _is_marked(piece: Piece) -> bool:
    return mentions("lasting", QUOTED.sub("X", piece.english))


def _is_habit(piece: Piece) -> bool:
    return mentions("habit", piece.english)


def _is_chore(piece: Piece) -> bool:
    """Work for now, even when it follows a rule: "now fix it"."""
    plain = QUOTED.sub("X", piece.english)
    chore = regex("<<chore>>").match(plain) or mentions("one_off", plain)
    return bool(chore) and not _is_marked(piece) and not _is_habit(piece)


def _is_task(pieces: list[Piece]) -> bool:
    said = [piece for piece in pieces if not piece.has(Role.PADDING)]
    if not said or any(_is_marked(piece) or _is_habit(piece) for piece in said):
        return False
    asks = regex("<<task>>").match(said[0].clauses[0].text) and not said[0].has(Role.BAN)
    return _is_chore(said[0]) or bool(asks and not any(each.has(Role.BAN) for each in said))


def _says_something(group: list[Piece]) -> bool:
    return any(not piece.has(*_LEAD_INS) for piece in group)


def _is_lasting(message: str, group: list[Piece]) -> bool:
    if _is_task(group):
        return False
    if any(_is_marked(piece) for piece in group) and any(p.has(*_DIRECTIVES) for p in group):
        return True
    if any(piece.has(Role.BAN, Role.COMPLAINT) for piece in group):
        return True
    if any(p.has(Role.WANT) and (_is_habit(p) or mentions("use", p.english)) for p in group):
        return True
    directs = any(piece.has(Role.WANT) or mentions("fact", piece.english) for piece in group)
    return lasting_probability(_span(message, group)) >= (LIKELY if directs else SURE)


def _trimmed(group: list[Piece]) -> list[Piece]:
    said = [index for index, piece in enumerate(group) if not piece.has(Role.PADDING)]
    return group[said[0] : said[-1] + 1]


def _span(message: str, group: list[Piece]) -> str:
    start, end = group[0].start, group[-1].end
    words = message[start:end]
    for opening, closing in _BRACKETS.items():
        if words.count(opening) > words.count(closing) and message[end : end + 1] == closing:
            return words + closing
    return words


def _rule(message: str, group: list[Piece]) -> Rule:
    clauses = tuple(c for piece in group for c in piece.clauses if c.role is not Role.PADDING)
    quote = _span(message, group)
    return Rule(quote, _wording(message, group, tongue_of(quote)), clauses)


def _wording(message: str, group: list[Piece], tongue: str) -> str:
    shapes = table(f"tongues/{tongue}")["wording"]
    line = ""
    for index, piece in enumerate(group):
        if piece.has(Role.PADDING):
            continue
        words = " ".join(message[piece.start : piece.end].split())
        gap = message[group[index - 1].end : piece.start] if line else ""
        if index == 0 or piece.sentence != group[index - 1].sentence or piece.has(Role.COMPLAINT):
            words = outside_quotes(words, lambda text: rewrite(text, shapes)) or words
        if not line or piece.sentence != group[index - 1].sentence:
            line = f"{_closed(line)} {_capitalised(words)}" if line else _capitalised(words)
        else:
            line += re.sub(r"\s+", " ", gap) + words
    return _closed(outside_quotes(line, lambda text: rewrite(text, table("grammar")["endings"])))


def _capitalised(words: str) -> str:
    """Only ordinary words: `npm` and `src/` keep their case."""
    ordinary = opens_with("ordinary_opening", words) or tongue_of(words) != "en"
    plain = re.match(r"[^\W\d_]+(?:['’]\w+)?(?:[ ,]|$)", words) and words[:1].islower()
    spaced = not re.search("[\u3040-\ud7af]", words)
    return words[0].upper() + words[1:] if ordinary and plain and spaced else words


def _closed(line: str) -> str:
    for opening, closing in _BRACKETS.items():
        if QUOTED.sub("", line).count(opening) > QUOTED.sub("", line).count(closing):
            line += closing
    if line.endswith((".", "。", "!", "?")):
        return line
    return line + ("。" if re.search("[\u3040-\u9fff]", line) else ".")
