from django.urls import path

from learning.judge import views

urlpatterns = [path("settings/models/", views.model_settings, name="judge-settings")]
