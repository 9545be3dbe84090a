from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from learning.errors import GeneTreeError


class PageMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if isinstance(error, GeneTreeError):
            return HttpResponse(str(error), status=error.status, content_type="text/plain")
        return None
