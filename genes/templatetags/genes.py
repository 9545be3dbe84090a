from django import template
from django.utils.html import format_html

from genes.models import Gene
from genes.views.evidence import Evidence
from genes.views.inbox import waiting_counts

register = template.Library()


@register.simple_tag(takes_context=True)
def inbox_count(context: template.RequestContext) -> str:
    count = sum(waiting_counts(context.request).values())
    return format_html('<span class="count accent">{}</span>', f"{count:,}") if count else ""


@register.simple_tag
def evidence_of(gene: Gene) -> Evidence:
    return Evidence(gene)
