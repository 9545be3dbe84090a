from datetime import timedelta

from django import template
from django.utils import timezone

from learning.models import SecurityNotice
from learning.views.account import notices_cookie

register = template.Library()

# A new browser has seen none, and need not be shown those of long ago.
ANNOUNCED_FOR = timedelta(days=30)


@register.simple_tag(takes_context=True)
def unseen_notice(context: template.RequestContext) -> SecurityNotice | None:
    request = context.request
    if not request.user.is_authenticated:
        return None
    recent = SecurityNotice.objects.filter(created_at__gt=timezone.now() - ANNOUNCED_FOR)
    newest = recent.filter(person=request.user).order_by("pk").last()
    seen = request.COOKIES.get(notices_cookie(request.user))
    return newest if newest and str(newest.pk) != seen else None
