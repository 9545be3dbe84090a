from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from genes.models import Entry, Tree
from genes.queries.figures import Scope
from genes.queries.generations import Difference, compare_generations
from genes.views.evidence import names_of, reach_of
from genes.views.wording import entry_sentences
from learning.accounts.access import Actor, get_project
from learning.errors import NotFound
from learning.models import Project
from learning.views.pages import number, paginate

# The last is not shown; it says that there are more.
ENTRIES_READ = 5


def current_generation(project: Project) -> int:
    return Tree.objects.filter(project=project).values_list("generation", flat=True).first() or 0


@require_GET
def history(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    scope = Scope(actor, [project])
    entries = scope.rows(Entry).select_related("gene__wording").order_by("pk")[:ENTRIES_READ]
    generations = scope.generations().select_related("person")
    generations = generations.prefetch_related(Prefetch("entries", entries, to_attr="first"))
    page = paginate(request, generations.order_by("-number"), 25)
    shown = [entry for generation in page for entry in generation.first]
    names, said = names_of(shown), entry_sentences(shown)
    rows = [
        (generation, [(e, said[e.pk], reach_of(e, names)) for e in generation.first])
        for generation in page
    ]
    latest = current_generation(project)
    context = {"project": project, "page": page, "rows": rows, "latest": latest}
    return render(request, "genes/generations.html", context | {"first": latest - 1})


@require_GET
def compare(request: HttpRequest, slug: str) -> HttpResponse:
    actor = Actor.of(request)
    project = get_project(actor, slug)
    latest = current_generation(project)
    second = number(request.GET, "to", latest)
    first = number(request.GET, "from", max(second - 1, 0))
    if max(first, second) > latest:
        raise NotFound(f"There is no generation {max(first, second)}. The newest is {latest}.")
    whole = compare_generations(project, first, second)
    hidden = set(Scope(actor, [project]).hidden_genes().values_list("pk", flat=True))
    difference = Difference(
        added=[entry for entry in whole.added if entry.gene_id not in hidden],
        removed=[entry for entry in whole.removed if entry.gene_id not in hidden],
        changed=[pair for pair in whole.changed if pair[0].gene_id not in hidden],
    )
    pairs: list[tuple[Entry | None, Entry | None]] = [
        *((entry, None) for entry in difference.removed),
        *difference.changed,
        *((None, entry) for entry in difference.added),
    ]
    page = paginate(request, pairs)
    entries = [entry for pair in page for entry in pair if entry]
    names, said = names_of(entries), entry_sentences(entries)
    context = {
        "project": project,
        "latest": latest,
        "first": first,
        "second": second,
        "difference": difference,
        "page": page,
        "rows": [
            (last, said[last.pk], [(entry, reach_of(entry, names)) for entry in (old, new)])
            for old, new in page
            if (last := new or old)
        ],
    }
    return render(request, "genes/compare.html", context)
