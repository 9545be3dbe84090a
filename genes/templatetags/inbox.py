from django import template
from django.utils.html import format_html

from learning.access import Actor
from learning.approvals import decidable_approvals

register = template.Library()


@register.simple_tag(takes_context=True)
def inbox_count(context: template.RequestContext) -> str:
    count = decidable_approvals(Actor.of(context.request)).filter(earned=True).count()
    return format_html('<span class="count accent">{}</span>', count) if count else ""
