from django.urls import path

from learning.devices import views

urlpatterns = [
    path("connect/<code>/", views.connect, name="connect"),
    path("p/<slug:slug>/agents/remotes/", views.change_remotes, name="remotes"),
]
