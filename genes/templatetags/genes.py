from typing import Any

from django import template
from django.contrib.auth.models import User
from django.utils.html import format_html

from genes.language.draft import Draft
from genes.models import Gene, Revision, Source
from genes.queries.erasure import genes_that_outlive
from genes.views import samples
from genes.views.evidence import Evidence
from genes.views.inbox import waiting_count
from genes.views.wording import describe_draft, full_text, source_text
from learning.accounts.access import Actor
from learning.approvals import diffs
from learning.models import Project

register = template.Library()
register.filter("displayed", samples.display)


@register.simple_tag(takes_context=True)
def inbox_count(context: template.RequestContext) -> str:
    """The inbox has counted already, and passes that as `in_inbox`."""
    if (count := context.get("in_inbox")) is None:
        count = waiting_count(Actor.of(context.request))
    return format_html('<span class="count accent">{}</span>', f"{count:,}") if count else ""


@register.simple_tag(takes_context=True)
def evidence_of(context: template.RequestContext, gene: Gene) -> Evidence:
    return Evidence(gene, Actor.of(context.request))


@register.simple_tag
def revision_facts(revision: Revision) -> dict[str, Any]:
    if not (draft := revision.draft()):
        return {}
    before = revision.gene.draft()
    return {
        "behaviour": describe_draft(draft),
        "difference": diffs.compare(full_text(before), full_text(draft)),
        "source": diffs.compare(source_text(before.definition), source_text(draft.definition)),
    }


@register.filter
def in_full(draft: Draft | None) -> str:
    return full_text(draft) if draft else "(erased)"


@register.simple_tag
def genes_that_stay(project: Project, person: User) -> list[Gene]:
    """The team's genes that keep working once all of the person's words are erased."""
    sources = Source.objects.filter(project=project, person=person, erased="")
    return [gene for gene in genes_that_outlive(sources) if not (gene.ended or gene.personal)]
