from django.contrib import admin
from django.urls import include, path

from genetree_site.api import api_urls
from genetree_site.health import healthz

urlpatterns = [
    path("api/v1/", api_urls()),
    path("healthz", healthz),
    path("admin/", admin.site.urls),
    path("", include("learning.views.urls")),
    path("", include("learning.judge.urls")),
    path("", include("learning.pipeline.urls")),
    path("", include("genes.views.urls")),
]
