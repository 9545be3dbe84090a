from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, include, path

from genetree_site.api import api
from genetree_site.small_client import views as small_client
from genetree_site.small_client.wheel import wheel_name

handler400 = "genetree_site.failures.bad_request"
handler404 = "genetree_site.failures.not_found"
handler500 = "genetree_site.failures.server_error"

api_urls = api.urls
for route in api_urls[0]:
    assert isinstance(route, URLPattern)
    # The API asks for a token instead.
    login_not_required(route.callback)

urlpatterns = [
    path("api/v1/", api_urls),
    path("client/install.py", small_client.installer, name="client-installer"),
    path(f"client/{wheel_name()}", small_client.wheel, name="client-wheel"),
    path("admin/", admin.site.urls),
    path("", include("learning.views.urls")),
    path("", include("learning.devices.urls")),
    path("", include("learning.judge.urls")),
    path("", include("learning.pipeline.urls")),
    path("", include("genes.views.urls")),
]
