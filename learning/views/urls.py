from django.contrib.auth import views as auth
from django.urls import path

from learning.views import signing_in

urlpatterns = [
    path("login/", auth.LoginView.as_view(), name="login"),
    path("login/<secret>/", signing_in.sign_in_by_link, name="sign-in-link"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
]
