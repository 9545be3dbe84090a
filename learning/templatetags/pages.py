import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from django import template
from django.templatetags.static import static
from django.urls import reverse
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.utils.timesince import timesince, timeuntil

from learning.models import Project

register = template.Library()

# Each tab's label, and the first path segments inside a project that belong to it.
PROJECT_TABS = {
    "Tree": ("", "genes/", "rule-imports/"),
    "Is it helping?": ("impact/", "hits/", "exceptions/"),
    "Generations": ("generations/",),
    "Agents": ("agents/",),
    "Conversations": ("conversations/",),
    "Pipeline": ("targets/", "runs/"),
    "Settings": ("settings/",),
}


@dataclass(frozen=True)
class Tab:
    label: str
    url: str
    is_current: bool


@register.simple_tag(takes_context=True)
def project_tabs(context: template.RequestContext, project: Project) -> list[Tab]:
    root, path = f"/p/{project.slug}/", context.request.path
    segment = "".join(path.removeprefix(root).partition("/")[:2])
    return [
        Tab(label, root + segments[0], segment in segments)
        for label, segments in PROJECT_TABS.items()
    ]


@register.simple_tag(takes_context=True)
def current(context: template.RequestContext, prefix: str) -> str:
    """Marks a link when the page is at or below `prefix`."""
    return mark_safe(' aria-current="page"') if context.request.path.startswith(prefix) else ""


@register.simple_tag
def icon(name: str) -> SafeString:
    markup = '<svg class="icon" aria-hidden="true"><use href="{}#{}"/></svg>'
    return format_html(markup, static("icons.svg"), name)


@register.filter
def ago(moment: datetime | None) -> str:
    """A time relative to now, with the exact one as its tooltip."""
    if not moment:
        return "never"
    age = timezone.now() - moment
    if abs(age) < timedelta(minutes=1):
        words = "just now"
    elif age > timedelta(0):
        words = f"{timesince(moment, depth=1)} ago"
    else:
        words = f"in {timeuntil(moment, depth=1)}"
    exact = f"{moment:%Y-%m-%d %H:%M %Z}"
    return format_html('<time datetime="{}" title="{}">{}</time>', moment.isoformat(), exact, words)


@register.filter
def words(name: str) -> str:
    """An identifier as people read it: did_not_pass becomes "Did not pass"."""
    return str(name).replace("_", " ").capitalize()


@register.filter
def ticks(text: str) -> SafeString:
    """Escaped text in which `backticks` become code."""
    return mark_safe(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escape(text)))


@register.simple_tag(takes_context=True)
def menu_link(context: template.RequestContext, label: str, route: str, *args: str) -> str:
    url = reverse(route, args=args)
    marker = current(context, url) if context.request.path == url else ""
    return format_html('<a href="{}"{}>{}</a>', url, marker, label)
