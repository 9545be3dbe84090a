"""Arranges a project's genes as branches, each a list of families in reading order."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.http import QueryDict
from django.utils.text import slugify

from genes.models import Gene
from genes.queries.figures import Scope
from genes.queries.following import genes_from_elsewhere
from genes.queries.generations import entries_as_of, followed_as_of
from genes.views.sorting import SORTS
from genes.views.wording import sentences_then
from learning.models import Project
from learning.views.pages import number, one_of

State = Gene.State
# Deeper descendants hang side by side at this depth, so that a long line stays readable.
MAX_DEPTH = 5
BRANCH_PREVIEW = 25
BRANCH_PAGE = 150
ICONS = {"Tools and guards": "shield", "Skills": "book", "Schedules": "clock", "Profile": "person"}
LABELS = dict(State.choices)
STATE_FILTERS = {
    "": ("Any state", tuple(State)),
    "in_force": ("In force", Gene.IN_FORCE),
    "active": ("Active", (State.ACTIVE,)),
    "on_trial": ("On trial", (State.ON_TRIAL,)),
    "pending": ("Proposed", (State.PROPOSED, State.VERIFYING)),
    "ended": ("Retired or failed", Gene.ENDED),
    "personal": ("Personal", tuple(State)),
    "backlog": ("In your backlog", tuple(State)),
}


class Leaf(NamedTuple):
    pk: int
    parent: int | None
    kind: str
    state: str
    sentence: str | None
    level: int
    waiting: str
    owner: int | None = None
    cause: str = ""
    origin: str = ""

    @property
    def label(self) -> str:
        if self.cause == Gene.Cause.DUPLICATE:
            return "Retired as a repeat"
        return "Staged" if self.waiting == Gene.Waiting.STAGED else str(LABELS[self.state])


@dataclass(frozen=True)
class Row:
    leaf: Leaf
    opens: bool
    closes: range


@dataclass(frozen=True)
class Branch:
    name: str
    key: str
    icon: str
    rows: list[Row]
    size: int
    left_out: int
    is_open: bool


@dataclass(frozen=True)
class Query:
    words: list[str]
    state: str
    sort: str
    branch: str
    page: int
    generation: int | None

    @classmethod
    def of(cls, data: QueryDict) -> "Query":
        return cls(
            words=data.get("q", "").casefold().split(),
            state=one_of(data, "state", {key: key for key in STATE_FILTERS}),
            sort=one_of(data, "sort", {key: key for key in SORTS}),
            branch=data.get("branch", ""),
            page=max(number(data, "page", 1), 1),
            generation=number(data, "generation") if data.get("generation") else None,
        )

    @property
    def narrows(self) -> bool:
        return bool(self.words or self.branch or self.state)

    def matches(self, leaf: Leaf) -> bool:
        sentence = (leaf.sentence or "").casefold()
        _, states = STATE_FILTERS[self.state]
        is_named = self.words == [f"g{leaf.pk}"]
        return leaf.state in states and (is_named or all(word in sentence for word in self.words))


def leaves_of(scope: Scope, project: Project, generation: int | None) -> dict[int, Leaf]:
    """Plain tuples, because a project can have thousands of genes."""
    if generation is None:
        leaves = _leaves_now(scope, project)
    else:
        leaves = _leaves_then(scope, project, generation)
    return {leaf.pk: leaf for leaf in leaves}


def _leaves_now(scope: Scope, project: Project) -> Iterator[Leaf]:
    fields = [name.replace("sentence", "wording__sentence") for name in Leaf._fields[:-1]]
    yield from (Leaf(*row) for row in scope.genes().values_list(*fields))
    for row in genes_from_elsewhere(project, scope.person).values_list(*fields, "project__slug"):
        yield Leaf(*row)._replace(parent=None, level=0)


def _leaves_then(scope: Scope, project: Project, generation: int) -> Iterator[Leaf]:
    entries = entries_as_of(project, generation).filter(gene__in=scope.genes())
    entries |= followed_as_of(project, generation)
    frozen = ("gene", "revision", "state", "project__slug")
    of_gene = ("gene__parent", "gene__kind", "gene__wording__sentence", "gene__owner")
    rows = list(entries.values_list(*frozen, *of_gene))
    then = sentences_then(row[:2] for row in rows)
    for pk, revision, state, home, parent, kind, sentence, owner in rows:
        leaf = Leaf(pk, parent, kind, state, then.get((pk, revision), sentence), 0, "", owner)
        yield leaf if home == project.slug else leaf._replace(parent=None, origin=home)


def count_states(leaves: dict[int, Leaf]) -> dict[str, int]:
    counts = Counter(leaf.state for leaf in leaves.values())
    return {key: sum(counts[s] for s in states) for key, (_, states) in STATE_FILTERS.items()}


def branches_of(
    leaves: dict[int, Leaf],
    query: Query,
    selected: int | None,
    ranks: Mapping[int, float] | None = None,
    only: Container[int] | None = None,
) -> list[Branch]:
    """Within a branch, live genes come first: those of the highest rank, then the newest."""
    branches, rank = [], (ranks or {}).get
    for name, kinds in Gene.BRANCHES.items():
        if query.branch not in ("", slugify(name)):
            continue
        found = [leaf for leaf in leaves.values() if leaf.kind in kinds and query.matches(leaf)]
        found = [leaf for leaf in found if only is None or leaf.pk in only]
        found.sort(key=lambda leaf: (leaf.state in Gene.ENDED, -rank(leaf.pk, 0), -leaf.pk))
        end = query.page * BRANCH_PAGE if query.branch else BRANCH_PREVIEW
        shown = found[end - BRANCH_PAGE if query.branch else 0 : end]
        shown += [leaf for leaf in found if leaf.pk == selected and leaf not in shown]
        rows = _rows(list(_nest(shown, leaves)))
        left_out = max(len(found) - end, 0)
        is_open = (
            not left_out
            or query.narrows
            or bool(query.sort)
            or any(leaf.pk == selected for leaf in shown)
        )
        if found or not query.narrows:
            branches.append(
                Branch(name, slugify(name), ICONS[name], rows, len(found), left_out, is_open)
            )
    return branches


def _nest(shown: list[Leaf], leaves: dict[int, Leaf]) -> Iterator[tuple[Leaf, int]]:
    """Each gene with its depth. Its ancestors come along, whatever their branch or state."""
    children: dict[int | None, list[Leaf]] = defaultdict(list)
    placed: set[int] = set()
    for start in shown:
        leaf: Leaf | None = start
        while leaf and leaf.pk not in placed:
            placed.add(leaf.pk)
            parent = leaves.get(leaf.parent or 0)
            children[parent.pk if parent else None].append(leaf)
            leaf = parent
    pending = [(root, 0) for root in reversed(children[None])]
    while pending:
        current, depth = pending.pop()
        yield current, min(depth, MAX_DEPTH)
        pending += [(child, depth + 1) for child in reversed(children[current.pk])]


def _rows(nested: list[tuple[Leaf, int]]) -> list[Row]:
    """Says where nested lists open and close, so that the template needs no recursion."""
    next_depths = [depth for _, depth in nested[1:]] + [0]
    return [
        Row(leaf, opens=following > depth, closes=range(depth - following))
        for (leaf, depth), following in zip(nested, next_depths, strict=False)
    ]
