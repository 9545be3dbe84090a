import re
from urllib.parse import urlsplit

from django.contrib.auth.models import User
from django.test import Client

from learning.accounts import links, tokens
from learning.accounts.access import Actor, Via, role_of
from learning.models import Role, Token
from tests.support.cast import settle

PHRASE = "a long enough phrase"


def new_password(prefix, phrase=PHRASE):
    return {f"{prefix}1": phrase, f"{prefix}2": phrase}


def invite(cast, role):
    page = cast.admin.pages.post("/p/shop/settings/members/", {"role": role}).text
    return re.search(r"/join/[\w-]+/", page)[0]


def signs_in(name, password):
    return Client().post("/login/", {"username": name, "password": password}).status_code == 302


def test_an_invitation_creates_one_account_once(cast):
    url, browser = invite(cast, "viewer"), Client()
    assert browser.post(url, {"username": "Admin", **new_password("password")}).status_code == 422
    joined = browser.post(url, {"username": "newcomer", **new_password("password")}, follow=True)
    assert "You have joined shop" in joined.text
    assert (
        role_of(Actor(User.objects.get(username="newcomer"), Via.PAGE), cast.project) == Role.VIEWER
    )
    again = Client().post(url, {"username": "second", **new_password("password")})
    assert again.status_code == 404
    assert PHRASE not in again.text
    assert not User.objects.filter(username="second").exists()


def test_an_invitation_adds_a_signed_in_person_only_when_they_confirm(cast):
    url = invite(cast, "member")
    cast.outsider.pages.get(url)
    assert role_of(cast.outsider.actor, cast.project) is None
    cast.outsider.pages.post(url)
    assert role_of(cast.outsider.actor, cast.project) == Role.MEMBER


def test_roles_change_but_the_last_admin_stays(cast):
    def send(person, **form):
        return cast.admin.pages.post(
            "/p/shop/settings/members/", {"person": person.user.pk, **form}
        )

    send(cast.viewer, role="member")
    cast.admin.pages.post(f"/p/shop/settings/members/{cast.teacher.user.pk}/remove/")
    assert role_of(cast.viewer.actor, cast.project) == Role.MEMBER
    assert cast.teacher.pages.get("/p/shop/").status_code == 404
    assert send(cast.admin, role="member").status_code == 409
    assert send(cast.outsider, role="admin").status_code == 404


def test_a_token_is_shown_once_and_only_its_owner_or_an_admin_revokes_it(cast):
    url = "/p/shop/settings/tokens/"
    secret = re.search(r"gta_[\w-]{20,}", cast.teacher.pages.post(url, {"label": "CI"}).text)[0]
    assert secret not in cast.teacher.pages.get(url).text
    revoke = {"token": Token.objects.get().pk}
    assert cast.teammate.pages.post(url, revoke).status_code == 404
    assert tokens.authenticate(secret).user == cast.teacher.user
    cast.admin.pages.post(url, revoke)
    assert tokens.authenticate(secret) is None


def test_changing_a_password_takes_the_old_one_unless_a_link_just_signed_in(cast):
    def change(browser, phrase):
        form = {"action": "password", **new_password("new_password", phrase)}
        return browser.post("/settings/account/", form).status_code

    assert change(cast.teacher.pages, PHRASE) == 422
    link, browser = urlsplit(links.create_sign_in_link(cast.teacher.user)).path, Client()
    browser.get(link)
    assert Client().get(link).status_code == 404
    assert change(browser, PHRASE) == 302
    assert browser.get("/").status_code == 200
    assert signs_in("teacher", PHRASE)


def test_a_forgotten_password_is_reset_by_email(cast, settings, mailoutbox):
    assert "genetree login-link" in Client().get("/password-reset/").text
    settings.EMAIL_CONFIGURED, browser = True, Client()
    browser.post("/password-reset/", {"email": "teacher@example.com"})
    settle()
    form_url = browser.get(re.search(r"/password-reset/\S+", mailoutbox[0].body)[0])["Location"]
    browser.post(form_url, new_password("new_password"))
    assert signs_in("teacher", PHRASE)


def test_guessing_passwords_is_locked_out(cast):
    answers = [Client().post("/login/", {"username": "admin", "password": n}) for n in range(10)]
    assert answers[-1].status_code == 429
    assert "Too many attempts" in answers[-1].text


def test_the_theme_is_chosen_on_the_server_under_a_strict_policy(cast):
    page = cast.viewer.pages.post("/settings/theme/", {"theme": "dark"}, follow=True)
    assert 'data-theme="dark"' in page.text
    assert "default-src 'self'" in page["Content-Security-Policy"]
    assert "unsafe" not in page["Content-Security-Policy"]


def test_a_refused_form_repeats_what_was_typed_and_an_expired_poll_leads_to_sign_in(cast):
    refused = cast.viewer.pages.post("/p/shop/teach/", {"rule": "my careful wording"})
    assert refused.status_code == 403
    assert "my careful wording" in refused.text
    polled = Client().get("/p/shop/", headers={"HX-Request": "true", "HX-Current-URL": "/p/shop/"})
    assert polled["HX-Redirect"] == "/login/?next=%2Fp%2Fshop%2F"


def test_deleting_a_project_takes_its_name(cast):
    url = "/p/shop/settings/delete/"
    assert cast.admin.pages.post(url, {"name": "shoe"}).status_code == 422
    assert cast.admin.pages.get("/p/shop/").status_code == 200
    cast.admin.pages.post(url, {"name": "shop"})
    assert cast.admin.pages.get("/p/shop/").status_code == 404
