"""Every input of the API and the pages, each inside a request that is otherwise valid."""

import copy
import json
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import parse_qsl, quote, urlencode, urljoin, urlsplit

from django.db import transaction
from django.test import Client
from django.urls import Resolver404, resolve

from genetree_site.api import api
from learning.jobs import claimable_jobs, run_job
from learning.models import Job
from tests.faults.api_examples import make_examples
from tests.pages.world import page_urls

FORM = "application/x-www-form-urlencoded"
# Neither can work inside a transaction that is never committed.
SKIPPED_JOBS = ["execute_run", "truncate_write_ahead_log"]


@dataclass
class Request:
    """`parts` may have `ids` for the path, a `query`, and a `body`, `form` or `file`."""

    client: Client
    method: str
    path: str
    parts: dict
    name: str

    def encoded(self, parts):
        ids = {name: quote(_bytes(value)) for name, value in parts.get("ids", {}).items()}
        url = f"{self.path.format(**ids)}?{_urlencoded(parts.get('query', {}))}"
        if "form" in parts:
            return url, _urlencoded(parts["form"]), FORM
        if "file" in parts:
            return url, _bytes(parts["file"]), "text/csv"
        return url, json.dumps(parts["body"]) if "body" in parts else "", "application/json"

    def send(self, encoded=None):
        """Runs the jobs that it queues too, raises if either meets a bug, and leaves no trace."""
        cookies = copy.deepcopy(self.client.cookies)
        with transaction.atomic():
            earlier = list(Job.objects.values_list("pk", flat=True))
            try:
                response = self.client.generic(self.method, *(encoded or self.encoded(self.parts)))
                assert response.status_code < 500, response.status_code
                if response.streaming:
                    response.getvalue()
                _run_jobs(claimable_jobs().exclude(pk__in=earlier).exclude(name__in=SKIPPED_JOBS))
            finally:
                transaction.set_rollback(True)
                self.client.cookies = cookies
        return response


def _run_jobs(jobs):
    while row := jobs.order_by("pk").first():
        run_job(row.pk)
        raised = Job.objects.filter(pk=row.pk, attempts__gt=0).values_list("name", "cause")
        assert not raised, raised[0]


def _bytes(value):
    return str(value).encode(errors="surrogatepass")


def _urlencoded(fields):
    listed = {name: v if isinstance(v, list) else [v] for name, v in fields.items()}
    return urlencode([(name, _bytes(value)) for name in listed for value in listed[name]])


@dataclass
class Input:
    request: Request
    place: tuple
    usual: object

    def __str__(self):
        return f"{self.request.name} {'.'.join(map(str, self.place))}"

    def encoded(self, value):
        """The request with this value in the input's place."""
        parts = holder = copy.deepcopy(self.request.parts)
        for key in self.place[:-1]:
            holder = holder.setdefault(key, {}) if isinstance(holder, dict) else holder[key]
        holder[self.place[-1]] = value
        return self.request.encoded(parts)


def _places(value, place=()):
    if len(place) > 1 or place == ("file",):
        yield place, value
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*place, key))


def _described_places(operation, schemas):
    """What the description offers besides the example's own fields."""
    yield from (("query", p["name"]) for p in operation["parameters"] if p["in"] == "query")
    body = operation.get("requestBody", {}).get("content", {}).get("application/json")
    if body:
        schema = schemas[body["schema"]["$ref"].split("/")[-1]]
        yield from (("body", name) for name in schema["properties"])


def operations():
    paths = api.get_openapi_schema()["paths"]
    return {
        f"{method.upper()} {path.removeprefix('/api/v1')}": operation
        for path in paths
        for method, operation in paths[path].items()
    }


def api_requests(cast):
    for name, example in make_examples(cast).items():
        method, path = name.split()
        parts = {"ids": example.ids, "query": example.query}
        if example.body is not None:
            parts["file" if isinstance(example.body, str) else "body"] = example.body
        client = Client(headers={"Authorization": f"Bearer {example.token}"})
        yield Request(client, method, f"/api/v1{path}", parts, name)


def api_inputs(requests):
    described, schemas = operations(), api.get_openapi_schema()["components"]["schemas"]
    for request in requests:
        places = dict.fromkeys(_described_places(described[request.name], schemas))
        for place, usual in (places | dict(_places(request.parts))).items():
            yield Input(request, place, usual)


class _Page(HTMLParser):
    """Collects what a page can send: each form with each of its buttons, and each link."""

    def __init__(self, url, text):
        super().__init__()
        self.url, self.found, self.fields, self.open_field = url, [], None, None
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        given = {name: value or "" for name, value in attributes}
        if tag == "form":
            self.fields, self.method = {}, given.get("method", "get").upper()
            self.action, self.buttons = urljoin(self.url, given.get("action", "")), []
        elif link := given.get("href") or given.get("hx-get"):
            self.found.append(("GET", urljoin(self.url, link), {}))
        if self.fields is None:
            return
        if tag == "button":
            pressed = {given["name"]: given.get("value", "")} if "name" in given else {}
            self.buttons.append((urljoin(self.action, given.get("formaction", "")), pressed))
        elif tag == "option" and ("selected" in given or not self.fields.get(self.open_field)):
            self.fields[self.open_field] = given.get("value", "")
        elif given.get("name", "csrfmiddlewaretoken") != "csrfmiddlewaretoken":
            self.open_field = given["name"]
            self.fields[self.open_field] = given.get("value", "")

    def handle_data(self, data):
        if self.fields and self.lasttag == "textarea" and data.strip():
            self.fields[self.open_field] = self.fields[self.open_field] or data.removeprefix("\n")

    def handle_endtag(self, tag):
        if tag == "form":
            for action, pressed in self.buttons or [(self.action, {})]:
                self.found.append((self.method, action, self.fields | pressed))
            self.fields = None


def page_requests(cast, routes):
    """Once for each route, button and set of fields."""
    client, requests = cast.admin.pages, {}
    found = [("POST", route.url, route.form) for route in routes.values() if route.form]
    for url in page_urls(routes):
        found.append(("GET", url, {}))
        if not (page := client.get(url)).streaming:
            found += _Page(url, page.text).found
    for method, url, fields in found:
        address = urlsplit(url)
        try:
            route = resolve(address.path).url_name
        except Resolver404:
            continue
        query = dict(parse_qsl(address.query, keep_blank_values=True))
        parts = {"query": query, "form": fields} if method == "POST" else {"query": query | fields}
        name = f"{method} {route} {fields.get('action', '')}".strip()
        request = Request(client, method, address.path, parts, name)
        requests.setdefault((name, *sorted(query | fields)), request)
    return list(requests.values())


def page_inputs(requests):
    inputs = (Input(r, place, usual) for r in requests for place, usual in _places(r.parts))
    return list({str(each): each for each in inputs}.values())
