"""A browser signs in through a real provider. `make test-sign-on` installs it into PROVIDER_DIR."""

import json
import os
import re
import shutil
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import time_machine
from django.contrib.auth.models import Group, User
from django.utils import timezone
from playwright.sync_api import expect

from learning import projects
from learning.accounts.access import SYSTEM, role_of
from learning.jobs import enqueue, run_due_jobs
from learning.models import Identity, Job, Role
from learning.projects import invitations
from learning.sign_on.grants import Grant
from tests.support.cast import Person, settle
from tests.support.services import Service

NEWCOMER = {
    "preferred_username": "newcomer",
    "email": "newcomer@example.com",
    "email_verified": True,
    "groups": ["everyone", "engineering"],
}


class Provider(Service):
    def __init__(self, callback):
        self.callback = callback

    def prepare(self):
        shutil.copy(Path(__file__).with_name("provider.mjs"), self.folder)
        (self.folder / "node_modules").symlink_to(Path(os.environ["PROVIDER_DIR"], "node_modules"))

    def command(self):
        return ["node", "provider.mjs", str(self.port), self.callback]

    def says(self, wrong_claims=None, removed=False, declines=False, **claims):
        people = {} if removed else {"subject-1": NEWCOMER | claims}
        state = {"people": people, "wrong_claims": wrong_claims, "declines": declines}
        (self.folder / "state.json").write_text(json.dumps(state))


@pytest.fixture(scope="module")
def running_provider(live_server):
    with Provider(f"{live_server.url}/sso/callback/") as provider:
        yield provider


@pytest.fixture
def provider(running_provider, settings, cast):
    settings.OIDC_ISSUER = f"http://127.0.0.1:{running_provider.port}"
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "genetree", "made-up"
    settings.OIDC_ALLOWED_GROUPS = ["everyone"]
    engineering = Group.objects.create(name="sso:engineering")
    projects.set_group_role(SYSTEM, cast.project, engineering, Role.MEMBER)
    running_provider.says()
    return running_provider


def pass_the_provider(page):
    page.get_by_label("Login").fill("subject-1")
    page.get_by_role("button", name="Continue").click()
    expect(page).to_have_title(re.compile("GeneTree"))


@pytest.fixture
def sign_on(provider, live_server, open_page):
    def sign_on(path="/", before=lambda page: None):
        page = open_page(live_server.url + path, base_url=live_server.url)
        before(page)
        page.get_by_role("link", name="Use single sign-on").click()
        pass_the_provider(page)
        return page

    return sign_on


def assert_refused(page, words):
    expect(page.get_by_role("alert")).to_contain_text(words)
    page.goto("/")
    assert "/login/" in page.url


def newcomer(cast):
    return Person(User.objects.get(identity__subject="subject-1"), cast.project)


def test_a_first_sign_in_makes_an_account_with_its_groups_roles(cast, sign_on):
    assert sign_on("/p/shop/").url.endswith("/p/shop/")
    person = newcomer(cast)
    assert (person.user.username, person.user.email) == ("newcomer", "newcomer@example.com")
    assert role_of(person.actor, cast.project) == Role.MEMBER


def test_it_leads_to_no_other_site_afterwards(provider, open_page, live_server):
    page = open_page(f"{live_server.url}/sso/?next=//127.0.0.1:{provider.port}/")
    pass_the_provider(page)
    assert page.url == f"{live_server.url}/"


@pytest.mark.parametrize(
    "wrong",
    [
        {"aud": "another-app"},
        {"aud": "another-app", "azp": "genetree"},
        {"iss": "http://127.0.0.1:1"},
        {"nonce": "another"},
        {"exp": 1},
        {"sub": "someone-else"},
    ],
    ids="+".join,
)
def test_an_id_token_that_is_not_for_this_sign_in_is_refused(provider, sign_on, wrong):
    provider.says(wrong_claims=wrong)
    assert_refused(sign_on(), "The sign-on was refused")
    assert not Identity.objects.exists()


def test_a_replayed_code_signs_nobody_in(sign_on, open_page, live_server):
    requested = []

    def watch(page):
        page.on("request", lambda request: requested.append(request.url))

    sign_on(before=watch)
    callback, _ = [url for url in requested if "/sso/callback/?" in url]
    thief = open_page(callback, base_url=live_server.url)
    assert_refused(thief, "mismatching_state")
    watch(thief)
    thief.goto("/sso/")
    own_state = re.findall(r"state=\w+", " ".join(requested))[-1]
    thief.goto(re.sub(r"state=\w+", own_state, callback))
    assert_refused(thief, "invalid_grant")


def test_a_removed_group_takes_its_role_and_the_agents_tokens(cast, provider, sign_on):
    sign_on()
    agent = newcomer(cast).agent
    provider.says(groups=["everyone"])
    expect(sign_on("/p/shop/").get_by_role("heading", name="Not found")).to_be_visible()
    assert agent.get("/me").status_code == 401


def test_someone_who_is_no_longer_admitted_loses_their_sessions_and_tokens(cast, provider, sign_on):
    earlier = sign_on()
    api = newcomer(cast).api
    provider.says(groups=["engineering"])
    assert_refused(sign_on(), "not among those")
    earlier.reload()
    assert "/login/" in earlier.url
    assert api.get("/me").status_code == 401


def test_a_domain_admits_only_a_verified_address(provider, sign_on, settings):
    settings.OIDC_ALLOWED_DOMAINS = ["example.com"]
    for email, verified in ("a@example.com", False), ("a@notexample.com", True):
        provider.says(groups=[], email=email, email_verified=verified)
        assert_refused(sign_on(), "not among those")
    provider.says(groups=[])
    expect(sign_on().get_by_role("heading", name="Projects")).to_be_visible()


def test_neither_an_address_nor_a_name_leads_into_an_existing_account(cast, provider, sign_on):
    provider.says(email="admin@example.com")
    assert_refused(sign_on(), "already has your address")
    provider.says(email="admin@example.com", email_verified=False, preferred_username="admin")
    sign_on()
    assert (newcomer(cast).user.username, newcomer(cast).user.email) == ("admin2", "")


def test_a_signed_in_person_links_their_account_and_loses_its_password(
    cast, provider, open_page, live_server, settings, mailoutbox
):
    page = open_page(base_url=live_server.url)
    cookie = cast.viewer.pages.cookies["genetree_session"]
    page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])
    page.goto("/settings/account/")
    page.get_by_role("button", name="Use single sign-on").click()
    pass_the_provider(page)
    expect(page.get_by_text("have no password here")).to_be_visible()
    assert newcomer(cast).user == cast.viewer.user
    settings.EMAIL_CONFIGURED = True
    cast.outsider.pages.post("/password-reset/", {"email": "newcomer@example.com"})
    settle()
    assert "/password-reset/" not in mailoutbox[-1].body


def test_a_deactivated_account_stays_shut(cast, sign_on):
    sign_on()
    User.objects.filter(username="newcomer").update(is_active=False)
    assert_refused(sign_on(), "switched off")


def test_a_provider_that_is_down_is_named_and_ends_nobodys_session(
    provider, sign_on, open_page, live_server
):
    signed_in = sign_on()
    provider.kill()
    try:
        page = open_page(f"{live_server.url}/login/", base_url=live_server.url)
        page.get_by_role("link", name="Use single sign-on").click()
        assert_refused(page, "provider is not answering")
        signed_in.reload()
        assert "/login/" not in signed_in.url
    finally:
        provider.start()
    expect(sign_on().get_by_role("heading", name="Projects")).to_be_visible()


def ten_minutes_pass():
    Identity.objects.update(asked_at=timezone.now() - timedelta(minutes=10))
    Job.objects.all().delete()
    enqueue("recheck_sign_ons")
    run_due_jobs()


def test_someone_removed_at_the_provider_is_shut_out_with_no_sign_in(cast, provider, sign_on):
    page, person = sign_on(), newcomer(cast)
    projects.set_role(SYSTEM, cast.project, person.user, Role.ADMIN)
    invitations.create_join_link(person.actor, cast.project, Role.ADMIN)
    for _ in range(2):  # Each refresh token works once.
        ten_minutes_pass()
        assert [api.get("/me").status_code for api in (person.api, person.agent)] == [200, 200]
    provider.says(removed=True)
    ten_minutes_pass()
    assert [api.get("/me").status_code for api in (person.api, person.agent)] == [403, 403]
    page.reload()
    assert "/login/" in page.url
    assert not invitations.open_join_links(cast.project).exists()
    assert "Not confirmed by single" in cast.viewer.pages.get("/p/shop/settings/members/").text

    provider.says()
    assert "/sso/" in person.agent.get("/me").json()["detail"]
    sign_on()
    assert person.agent.get("/me").status_code == 200


def test_groups_follow_the_provider_with_no_sign_in(cast, provider, sign_on):
    sign_on()
    person = newcomer(cast)
    tokens = person.api, person.agent
    for groups, statuses in (["everyone"], [200, 401]), ([], [401, 401]):
        provider.says(groups=groups)
        ten_minutes_pass()
        assert [api.get("/me").status_code for api in tokens] == statuses
    assert role_of(person.actor, cast.project) is None


def test_a_fault_of_the_client_or_the_provider_shuts_nobody_out(cast, provider, sign_on, settings):
    sign_on()
    for name, wrong, cause in [
        ("OIDC_CLIENT_SECRET", "outdated", "invalid_client"),
        ("OIDC_ISSUER", f"{settings.OIDC_ISSUER}/missing", "not answering"),
    ]:
        setattr(settings, name, wrong)
        ten_minutes_pass()
        assert cause in Job.objects.get().cause
        assert newcomer(cast).api.get("/me").status_code == 200


def test_someone_at_whom_the_provider_fails_delays_nobodys_removal(cast, provider, sign_on):
    issuer = f"http://127.0.0.1:{provider.port}"
    # The provider calls an empty refresh token a bad request, which says nothing of the person.
    grant = Grant("", {"sub": "other"}).encrypted()
    Identity.objects.create(person=cast.viewer.user, issuer=issuer, subject="other", grant=grant)
    sign_on()
    api = newcomer(cast).api
    provider.says(removed=True)
    ten_minutes_pass()
    assert api.get("/me").status_code == 403
    assert Identity.objects.get(subject="other").grant == grant


def test_an_invitation_leads_through_the_provider(cast, sign_on):
    link = invitations.create_join_link(cast.admin.actor, cast.project, Role.ADMIN)
    page = sign_on(urlsplit(link).path)
    page.get_by_role("button", name="Join with the account newcomer").click()
    expect(page.get_by_text("You have joined shop")).to_be_visible()
    assert role_of(newcomer(cast).actor, cast.project) == Role.ADMIN


def test_with_no_refresh_token_a_sign_in_holds_for_a_week(cast, provider, sign_on):
    provider.says(declines=True)
    assert sign_on("/p/shop/").url.endswith("/p/shop/")
    api = newcomer(cast).api
    for days, status in (6, 200), (8, 403):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            assert api.get("/me").status_code == status


def test_a_refresh_token_is_of_no_use_without_the_secret_key(cast, sign_on, settings):
    sign_on()
    stored = Identity.objects.get().grant
    assert Grant.decrypted(stored).refresh_token not in stored
    settings.SECRET_KEY = "another"
    assert Grant.decrypted(stored) is None
    ten_minutes_pass()
    assert newcomer(cast).api.get("/me").status_code == 200
