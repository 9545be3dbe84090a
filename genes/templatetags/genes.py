from django import template
from django.utils.html import format_html

from genes.models import Gene
from genes.views.evidence import Evidence
from genes.views.inbox import waiting_count
from learning.accounts.access import Actor

register = template.Library()


@register.simple_tag(takes_context=True)
def inbox_count(context: template.RequestContext) -> str:
    """The inbox has counted already, and passes that as `in_inbox`."""
    if (count := context.get("in_inbox")) is None:
        count = waiting_count(Actor.of(context.request))
    return format_html('<span class="count accent">{}</span>', f"{count:,}") if count else ""


@register.simple_tag(takes_context=True)
def evidence_of(context: template.RequestContext, gene: Gene) -> Evidence:
    return Evidence(gene, Actor.of(context.request))
