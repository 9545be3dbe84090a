"""Extract each rule from a message.

Dropping words can change a rule, and half a rule is no rule. So only what is plainly a task is
dropped, and a message is split only where the second part can stand by itself.
"""

import re
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, pairwise, takewhile

from genes.language.classifier.passages import PASTED, prose
from genes.language.detector import LIKELY, lasting_probability
from genes.language.parsing.clauses import Clause, Piece, Role, pieces_of
from genes.language.parsing.grammar import mentions, opens_with, regex, table
from genes.language.parsing.markdown import strip_markup
from genes.language.parsing.normalization import QUOTED
from genes.language.parsing.phrase import Phrase
from genes.language.parsing.scope import take_scope
from genes.language.parsing.sentences import quote_of, span_of, wording_of
from genes.language.terms import terms_in

Run = list[Piece]

_DIRECTIVES = (Role.BAN, Role.WANT)
_LEAD_INS = (Role.CONDITION, Role.SETTING, Role.PADDING)
# Sentences of background that are kept on each side of a rule.
_BACKGROUND = 2
# A longer sentence is a pasted list, and looking for a break in it takes quadratic time.
_MOST_PIECES = 40
# A sentence is compared with so many before it, since with all it would take quadratic time.
_RUNS_COMPARED = 20
_LONG_PARAGRAPH = 200


@dataclass(frozen=True)
class Rule:
    quote: str
    wording: str
    clauses: tuple[Clause, ...]
    pieces: tuple[Piece, ...] = ()
    """With the padding around the rule, such as "from now on"."""
    beside_task: bool = False
    in_long_prose: bool = False
    """It follows other words in a long paragraph, which may limit it."""


def extract_rules(text: str, *, background: bool = True) -> list[Rule]:
    """The rules that can stand alone, in order. A text in which none stands out is one rule.

    Without `background`, a rule keeps only the sentences that it depends on.
    """
    message, positions = strip_markup(text)
    pieces = pieces_of(message if background else _without_logs(message))
    sentences = (list(each) for _, each in groupby(pieces, key=lambda piece: piece.sentence))
    runs = [run for sentence in sentences for run in _runs(sentence) if _said(run)]
    if not runs:
        return []
    if _heads_a_list(message, pieces):
        return [Rule(text.strip(), " ".join(message.split()), (Clause(Role.CONDITION, ""),))]
    labels = _place_labels(pieces)
    beside_task = any(map(_is_task, runs))
    rules = []
    for group in _groups(message, runs, background) or _likeliest(message, runs):
        if _is_self_contained(group):
            start, end = span_of(message, _said(group))
            quote = text[positions[start] : positions[end - 1] + 1]
            rule = Rule(quote, *_labelled(message, group, labels), tuple(group), beside_task)
            rules.append(replace(rule, in_long_prose=_is_in_long_prose(message, group)))
    return rules


def _without_logs(message: str) -> str:
    """The same length, with log lines and block quotes blanked."""
    lines = message.split("\n")
    return "\n".join(" " * len(line) if prose(line) == PASTED else line for line in lines)


def _is_in_long_prose(message: str, group: Run) -> bool:
    order = next((piece for piece in group if piece.has(*_DIRECTIVES)), group[0])
    start, end = message.rfind("\n", 0, order.start) + 1, f"{message}\n".find("\n", order.start)
    return end - start > _LONG_PARAGRAPH and order.start - start > _LONG_PARAGRAPH // 5


def _place_labels(pieces: Run) -> Run:
    """After a label such as "In web/:", every rule of the message is about that place."""
    return [
        each
        for each in takewhile(lambda piece: piece.is_label, pieces)
        if opens_with("setting", each.english) or take_scope(Phrase(each.english))
    ]


def _labelled(message: str, group: Run, labels: Run) -> tuple[str, tuple[Clause, ...]]:
    labels = [label for label in labels if label not in group]
    heading = "".join(f"{quote_of(message, [label])}: " for label in labels)
    clauses = (clause for piece in (*labels, *group) for clause in piece.clauses)
    meaningful = tuple(clause for clause in clauses if clause.role is not Role.PADDING)
    return heading + wording_of(message, group), meaningful


def _is_self_contained(group: Run) -> bool:
    """Whether someone who has not seen the conversation could follow the rule."""
    said = _said(group)
    texts = [QUOTED.sub("`X`", clause.text) for piece in said for clause in piece.clauses]
    has_subject = any(subjects_of(text) or regex("<<symbol>>").search(text) for text in texts)
    points_outside = regex("<<pointing_outside>>").search(texts[0])
    return has_subject and not points_outside


def subjects_of(text: str) -> frozenset[str]:
    return frozenset(terms_in(text)) - _light_terms()


@cache
def _light_terms() -> frozenset[str]:
    return frozenset(terms_in(table("grammar")["light"]))


def _heads_a_list(message: str, pieces: Run) -> bool:
    """Under "Never do these:" or "When testing:", no item means by itself what was intended."""
    return any(
        piece.has(Role.BAN, Role.CONDITION)
        and re.match(r"[:：][ \t]*\n\s*(?:[-*•]|\d+[.)])", message[piece.end : piece.end + 20])
        for piece in pieces
    )


def _runs(sentence: Run) -> list[Run]:
    """Split a sentence where a task ends or begins, or a second rule begins."""
    runs: list[Run] = [[]]
    for index, piece in enumerate(sentence):
        run = runs[-1]
        if len(run) < _MOST_PIECES and _said(run) and _breaks_off(run, sentence[index : index + 4]):
            runs.append([])
        runs[-1].append(piece)
    return runs


def _breaks_off(run: Run, rest: Run) -> bool:
    piece, first = rest[0], _said(run)[0]
    if _points_back(piece) or (piece.clauses[0].is_aside and _directs(run)):
        return False
    if _is_task(run):
        return piece.has(Role.BAN) or _turns(piece) or _is_marked(piece)
    # A condition or place in front governs the whole sentence, and an order what follows its colon.
    if first.has(*_LEAD_INS) or opens_with("setting", first.english):
        return False
    if run[-1].has(Role.WANT) and run[-1].clauses[-1].is_heading:
        return False
    if _is_chore(piece):
        return not any(map(_is_habit, run))
    if not _directs(run):
        return mentions("new_topic", piece.english) or _turns_to_the_future(piece)
    if not _stands_alone(rest):
        return False
    if _turns(piece):
        return _is_marked(piece) or piece.has(Role.BAN) or mentions("new_topic", piece.english)
    both_emphatic = piece.has(Role.BAN) or opens_with("lasting", piece.english)
    return both_emphatic and piece.is_english and not _elaborates(run, piece, closely=True)


def _groups(message: str, runs: list[Run], background: bool) -> list[Run]:
    groups: list[list[Run]] = [[]]
    for run, following in zip(runs, [*runs[1:], None], strict=True):
        if _is_dropped(message, run, following, groups[-1]):
            groups.append([])
        elif groups[-1] and _starts_another(message, groups[-1][-_RUNS_COMPARED:], run):
            groups.append([run])
        else:
            groups[-1].append(run)
    kept = [_trimmed(message, group, background) for group in groups if group]
    return [group for group in kept if _said(group) and _is_lasting(message, group)]


def _is_dropped(message: str, run: Run, following: Run | None, group: list[Run]) -> bool:
    if _is_pasted(message, run):
        return not group
    if following and _points_back(following[0]):
        return False
    if _is_question(message, run):
        return True
    if _is_task(run):
        # After "you keep guessing", "read the error" is the rule.
        return not (group and _complains(group[-1]) and not _is_chore(_said(run)[0]))
    insists = any(each.has(Role.BAN) or mentions("insisting", each.english) for each in run)
    if group or not following or insists or _complains(run) or not _stands_alone(following):
        return False
    # A task in words that the vocabulary lacks still shows by how the speaker turns from it.
    turns = _turns(following[0]) or _turns_to_the_future(following[0])
    return turns and lasting_probability(quote_of(message, run)) < LIKELY


def _starts_another(message: str, group: list[Run], run: Run) -> bool:
    first, earlier = _said(run)[0], [piece for each in group for piece in each]
    if run[0].sentence == earlier[-1].sentence:
        return True
    gap = message[earlier[-1].end : run[0].start]
    if re.search(r"\n[^\S\n]*(?:[-*•]|\d+[.)])\s", gap):
        return not first.has(Role.ALLOW)
    if first.has(Role.ALLOW) or _leans_back(first):
        return False
    if mentions("new_topic", run[0].english):
        return True
    directive = next((piece for piece in run if piece.has(*_DIRECTIVES)), None)
    if not (directive and _directs(earlier) and _stands_alone(run)):
        return False
    if _turns(run[0]):
        return True
    # In another language, words that normalization left may tie this sentence to the last.
    clear = directive.is_english or (
        directive.english.isascii() and len(subjects_of(directive.english)) <= 3
    )
    return clear and not _elaborates(earlier, directive, closely=False)


def _elaborates(earlier: Run, piece: Piece, *, closely: bool) -> bool:
    """Whether a piece is the other half of "not this, but that". In one sentence it usually is."""
    if not closely and piece.has(Role.WANT) and _is_marked(piece) and _is_habit(piece):
        return False
    if not subjects_of(" ".join(each.english for each in earlier)).isdisjoint(
        subjects_of(piece.english)
    ):
        return True
    has_ban = any(each.has(Role.BAN) for each in earlier)
    has_want = any(each.has(Role.WANT) for each in earlier)
    if piece.has(Role.BAN) == piece.has(Role.WANT) or has_ban == has_want:
        return False
    if piece.has(Role.BAN):
        return has_want and closely and not mentions("other_matter", _plain(piece))
    return (
        has_ban
        and not _is_habit(piece)
        and (mentions("replacement", piece.english) or not _is_marked(piece))
    )


def _trimmed(message: str, group: list[Run], background: bool) -> Run:
    core = [index for index, run in enumerate(group) if _directs(run) or _complains(run)]
    if not core and len(group) > 2 * _BACKGROUND + 1:
        return _around_the_likeliest(message, group)
    first, last = (core[0], core[-1]) if core else (0, len(group))
    near = group[max(first - _BACKGROUND, 0) : last + _BACKGROUND + 1]
    if core and not background:
        near = [run for run, after in pairwise([*near, []]) if _is_needed(run, after)]
    return [piece for run in near for piece in run]


def _is_needed(run: Run, following: Run) -> bool:
    """Whether a run orders, limits an order, or names what the next one points back to."""
    limits = any(each.has(Role.ALLOW, Role.CONDITION, Role.SETTING) for each in run)
    hedges = any(mentions("hedge", each.english) for each in run)
    blames = _complains(run) and opens_with("you", _said(run)[0].clauses[0].text)
    return _directs(run) or blames or limits or hedges or any(map(_points_back, following))


def _likeliest(message: str, runs: list[Run]) -> list[Run]:
    statements = [run for run in runs if not _is_question(message, run)]
    return [_around_the_likeliest(message, statements)] if statements else []


def _around_the_likeliest(message: str, runs: list[Run]) -> Run:
    if len(runs) > _BACKGROUND + 1:
        scores = [lasting_probability(quote_of(message, run)) for run in runs]
        best = scores.index(max(scores))
        runs = runs[best : best + _BACKGROUND]
    return [piece for run in runs for piece in run]


def _is_lasting(message: str, group: Run) -> bool:
    signs = _directs(group) or _complains(group) or any(map(_is_marked, group))
    return signs or lasting_probability(quote_of(message, group)) >= LIKELY


def _said(run: Run) -> Run:
    return [piece for piece in run if not piece.has(Role.PADDING)]


def _plain(piece: Piece) -> str:
    return QUOTED.sub("X", piece.english)


def _directs(run: Run) -> bool:
    return any(piece.has(*_DIRECTIVES) for piece in run)


def _complains(run: Run) -> bool:
    return any(piece.has(Role.COMPLAINT) or mentions("grievance", piece.english) for piece in run)


def _stands_alone(run: Run) -> bool:
    said = [piece for piece in run if not piece.has(*_LEAD_INS)]
    if not said or _leans_back(said[0]) or not subjects_of(said[0].english):
        return False
    text = said[0].clauses[0].text
    if not said[0].is_english:
        return said[0].has(Role.BAN) or len(subjects_of(text)) > 1
    return _turns(run[0]) or opens_with("order", text) or mentions("duty", text)


def _turns(piece: Piece) -> bool:
    return opens_with("addition", piece.english)


def _turns_to_the_future(piece: Piece) -> bool:
    return piece.is_english and opens_with("lasting_opening", piece.english)


def _leans_back(piece: Piece) -> bool:
    return bool(regex("<<leaning_back>>").search(_plain(piece)))


def _points_back(piece: Piece) -> bool:
    """In "remove the hints and never add them again", the rule needs the task's words."""
    return piece.has(Role.BAN) and mentions("pronoun", _plain(piece))


def _is_marked(piece: Piece) -> bool:
    return mentions("lasting", _plain(piece))


def _is_habit(piece: Piece) -> bool:
    return mentions("habit", _plain(piece))


def _is_chore(piece: Piece) -> bool:
    """Work for now, even in the same breath as a rule: "now fix it"."""
    chore = regex("<<chore>>").match(_plain(piece)) or mentions("one_off", _plain(piece))
    return bool(chore) and not _is_marked(piece) and not _is_habit(piece)


def _is_task(run: Run) -> bool:
    said = _said(run)
    if any(mentions("about_now", _plain(piece)) for piece in said):
        return not any(piece.has(Role.BAN) for piece in said)
    if any(_is_marked(piece) or _is_habit(piece) for piece in run):
        return False
    asks = regex("<<task>>").match(said[0].clauses[0].text) and not _leans_back(said[-1])
    return _is_chore(said[0]) or bool(asks and not any(piece.has(Role.BAN) for piece in said))


def _is_question(message: str, run: Run) -> bool:
    asks = message.startswith(("?", "？"), run[-1].end)
    return asks and not any(piece.has(Role.BAN) or _is_marked(piece) for piece in run)


def _is_pasted(message: str, run: Run) -> bool:
    return message.startswith(("```", ">"), run[0].start)
