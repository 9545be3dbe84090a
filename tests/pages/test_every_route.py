"""What must hold on every page, whoever adds one."""

import copy
import csv
import io
import re
from html import escape
from urllib.parse import urlencode

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext

from genes.models import Gene
from tests.pages.crowd import add_crowd
from tests.pages.world import (
    ADMIN,
    ANYONE,
    MEMBER,
    OWNER,
    SIGNED_IN,
    STAFF,
    VIEWER,
    admin_urls,
    all_patterns,
    build_world,
    page_urls,
)

METHODS = ("get", "post", "put", "patch", "delete")
RANKS = {
    "anonymous": ANYONE,
    "outsider": SIGNED_IN,
    "staff": SIGNED_IN,
    "viewer": VIEWER,
    "teacher": MEMBER,
    "admin": ADMIN,
}
# The walk sends these no usable form: getting as far as its validation shows the permission.
FORM_REFUSED = {"imports", "runs", "run"}
OPEN_API = {"", "docs", "openapi.json", "device-logins", "device-logins/claim"}
HOSTILE = '=1+1"\'><img src=x onerror=alert(1)>{{ 191|add:7000 }}{% now "Y" %}</textarea><script>'


def clients_of(cast):
    return {name: Client() if name == "anonymous" else getattr(cast, name).pages for name in RANKS}


def probe(client, method, url, form=None, **headers):
    """One request that leaves neither rows nor cookies behind."""
    cookies = copy.deepcopy(client.cookies)
    body = urlencode(form or {}) if method != "get" else ""
    with transaction.atomic():
        response = client.generic(
            method.upper(), url, body, "application/x-www-form-urlencoded", headers=headers
        )
        transaction.set_rollback(True)
    client.cookies = cookies
    return response


def outcome_of(response):
    if response.status_code == 302 and "login/?next=" in response["Location"]:
        return "sign in"
    return "allowed" if response.status_code < 400 else response.status_code


def expected_outcomes(name, route, method, person):
    is_open = ANYONE in (route.get, route.post)
    if person == "anonymous" and not is_open:
        return {"sign in"}
    needed = {"get": route.get, "post": route.post}.get(method)
    if needed is None:
        return {405}
    if needed == STAFF:
        return {"allowed", 409} if person == "staff" else {403}
    if isinstance(needed, str):
        return {"allowed"} if person == {OWNER: "admin"}.get(needed, needed) else {403, 404}
    if RANKS[person] >= needed:
        return {"allowed", 409, 422} if method == "post" and name in FORM_REFUSED else {"allowed"}
    return {404} if RANKS[person] < VIEWER else {403}


@pytest.mark.timeout(1200)
def test_every_route_and_method_admits_exactly_the_roles_it_should(cast, world):
    patterns, clients = list(all_patterns()), clients_of(cast)
    pages = {entry.name for path, entry in patterns if not path.startswith(("admin/", "api/"))}
    pages -= {"sign-on", "sign-on-callback"}  # They exist only with a provider: tests/sign_on.
    assert pages == set(world), "Add the new route to tests/pages/world.py, with who may use it."
    faults = [
        (name, method, person, outcome)
        for name, route in world.items()
        for person, client in clients.items()
        for method in METHODS
        if (outcome := outcome_of(probe(client, method, route.url, route.form)))
        not in expected_outcomes(name, route, method, person)
    ]
    assert not faults, "\n".join(map(str, faults))


def filled(path):
    path = re.sub(r"<(\w+:)?slug>", "shop", path).replace("(?P<app_label>", "(")
    return "/" + re.sub(r"<[^>]+>", "1", re.sub(r"\^\((\w+)\|.*", r"\1/", path))


def test_a_browser_session_opens_no_api_route_and_an_outsiders_token_finds_no_project(cast, world):
    paths = {filled(path) for path, _ in all_patterns() if path.startswith("api/")}
    outsider = {"Authorization": f"Bearer {cast.outsider.api.token}"}
    for path in paths - {f"/api/v1/{rest}" for rest in OPEN_API}:
        for method in METHODS:
            assert probe(cast.admin.pages, method, path).status_code in (401, 405), path
            if "/projects/shop" in path:
                answer = probe(cast.outsider.pages, method, path, **outsider)
                assert answer.status_code in (400, 404, 405, 422), (method, path)


def test_only_staff_get_past_any_admin_route(cast, world):
    clients = clients_of(cast)
    paths = [p for p, entry in all_patterns() if p.startswith("admin/") and entry.name]
    for path in {filled(path) for path in paths if "(" not in path} - {"/admin/login/"}:
        for person in "anonymous", "admin":
            response = probe(clients[person], "get", path)
            assert response.status_code == 302, (person, path)
            assert response["Location"].startswith(("/admin/", "/login/")), (person, path)
    for person in RANKS.keys() - {"staff"}:
        assert outcome_of(probe(clients[person], "post", "/admin/genes/gene/")) == "sign in"


def test_markup_template_syntax_and_formulas_stay_text_on_every_page(cast):
    routes = build_world(cast, HOSTILE)
    typed = "?" + urlencode(dict.fromkeys(["q", "project", "source", "next", "branch"], HOSTILE))
    urls = page_urls(routes)
    urls.remove(routes["export-ledger"].url)
    pages = [cast.admin.pages.get(url, follow=True) for url in urls]
    pages += [cast.staff.pages.get(url) for url in admin_urls()]
    assert [page.request["PATH_INFO"] for page in pages if page.status_code != 200] == []
    assert sum(escape("<img src=x") in page.text for page in pages) > 40
    pages += [
        cast.admin.pages.get(route.url.split("?")[0] + typed)
        for route in routes.values()
        if route.url in urls
    ]
    for route in routes.values():
        form = dict.fromkeys([*route.form, "reason", "label"], HOSTILE)
        pages.append(probe(cast.admin.pages, "post", route.url, form))
    for page in pages:
        path = page.request["PATH_INFO"]
        assert page.status_code < 500, path
        assert not re.search(r"<img src=x|</textarea><script>|\b7191\b", page.text), path

    export = b"".join(cast.admin.pages.get(routes["export-ledger"].url).streaming_content)
    cells = [cell for row in csv.reader(io.StringIO(export.decode("utf-8-sig"))) for cell in row]
    assert any("onerror" in cell for cell in cells)
    assert not any(cell.startswith("=") for cell in cells)


def test_every_form_is_refused_without_its_csrf_token(cast, world):
    client = Client(enforce_csrf_checks=True)
    client.cookies = cast.admin.pages.cookies
    posts = [route for route in world.values() if route.post is not None]
    assert {client.post(route.url, route.form).status_code for route in posts} == {403}


def test_odd_parameters_get_a_refusal_and_never_a_crash(cast, world):
    names = ["page", "generation", "from", "to", "state", "show", "like", "project", "cause"]
    names += ["days", "gene", "sort", "first", "until", "repeat", "list"]
    for url in {url.split("?")[0] for url in page_urls(world)}:
        for odd in "-1", "9" * 15, "9" * 30, "\0":
            query = dict.fromkeys(["page", "days"] if odd == "9" * 15 else names, odd)
            assert cast.admin.pages.get(url, query).status_code < 500, (url, odd)
    assert cast.admin.pages.get(f"/p/shop/genes/{'9' * 30}/").status_code == 404


def queries_of(client, urls):
    counts = {}
    for url in urls:
        client.get(url)
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code < 400, url
        counts[url] = len(queries)
    return counts


def test_query_counts_do_not_grow_with_genes_or_projects(cast, world):
    lists = [url for url in admin_urls() if "change/" not in url and "?" not in url]

    def count():
        return queries_of(cast.admin.pages, page_urls(world)) | queries_of(cast.staff.pages, lists)

    add_crowd(cast, projects=1, genes=12, turns=10, ledger_rows=10)
    few = count()
    add_crowd(cast, projects=8, genes=120, turns=100, ledger_rows=100)
    assert Gene.objects.count() > 130
    assert {url: (few[url], n) for url, n in count().items() if n > few[url]} == {}
