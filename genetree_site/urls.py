from django.contrib import admin
from django.urls import include, path

from genetree_site.api import api

handler500 = "genetree_site.failures.server_error"

urlpatterns = [
    path("api/v1/", api.urls),
    path("admin/", admin.site.urls),
    path("", include("learning.views.urls")),
    path("", include("learning.judge.urls")),
    path("", include("learning.pipeline.urls")),
    path("", include("genes.views.urls")),
]
