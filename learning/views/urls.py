from django.contrib.auth import views as auth
from django.urls import path

from learning.views import (
    account,
    approvals,
    audit_trail,
    members,
    project_settings,
    sign_on,
    signing_in,
    tokens,
)
from learning.views.pages import page_with_forms

urlpatterns = [
    path("login/", page_with_forms(account.SignIn.as_view()), name="login"),
    path("login/<secret>/", signing_in.sign_in_by_link, name="sign-in-link"),
    path("sso/", sign_on.start, name="sign-on"),
    path("sso/callback/", sign_on.callback, name="sign-on-callback"),
    path("logout/", auth.LogoutView.as_view(), name="logout"),
    path("join/<secret>/", signing_in.join, name="join"),
    path("password-reset/", account.ask_for_reset, name="password-reset"),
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
    path("p/<slug:slug>/settings/members/", members.members, name="members"),
    path(
        "p/<slug:slug>/settings/members/<int:person_id>/remove/",
        members.remove,
        name="remove-member",
    ),
    path("p/<slug:slug>/settings/tokens/", tokens.agent_tokens, name="project-tokens"),
    path("p/<slug:slug>/settings/audit/", audit_trail.audit_trail, name="audit"),
]
