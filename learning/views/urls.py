from django.contrib.auth import views as auth
from django.urls import path

from learning.views import account, approvals, project_settings, signing_in, tokens
from learning.views.pages import page_with_forms

urlpatterns = [
    path("login/", page_with_forms(auth.LoginView.as_view()), name="login"),
    path("login/<secret>/", signing_in.sign_in_by_link, name="sign-in-link"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("join/<secret>/", signing_in.join, name="join"),
    path("password-reset/", page_with_forms(account.AskForReset.as_view()), name="password-reset"),
    path(
        "password-reset/<uidb64>/<token>/",
        page_with_forms(account.ChooseNewPassword.as_view()),
        name="new-password",
    ),
    path("settings/account/", account.account, name="account"),
    path("settings/theme/", account.choose_theme, name="theme"),
    path("settings/tokens/", tokens.own_tokens, name="tokens"),
    path("inbox/approvals/<int:approval_id>/", approvals.review, name="approval"),
    path("p/<slug:slug>/settings/", project_settings.general, name="project-settings"),
    path("p/<slug:slug>/settings/delete/", project_settings.delete, name="delete-project"),
    path("p/<slug:slug>/settings/members/", project_settings.members, name="members"),
    path("p/<slug:slug>/settings/tokens/", tokens.agent_tokens, name="project-tokens"),
    path("p/<slug:slug>/settings/audit/", project_settings.audit_trail, name="audit"),
]
