"""Every page on a full server and on one with a hundredth of its data.

python -m tests.benchmarks.pages
"""

import json
import statistics
import tempfile
import time
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.support.server import Server
from tests.support.services import create_database, drop_database

ROUNDS = 9
LIMIT_MS = 200
MAX_RATIO = 2
HELD_TO_RATIO = ("/inbox/", "/settings/system-evolution/")
FULL = {"projects": 200, "genes": 2000, "turns": 100_000, "ledger_rows": 1_000_000}
FILL = """
import json, sys
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from tests.pages.crowd import add_crowd
from tests.pages.world import admin_urls, build_world, page_urls
from tests.support.cast import make_cast

settings.ALLOWED_HOSTS.append("testserver")
User.objects.update(username="owner")
cast, sizes = make_cast(), json.loads(sys.argv[1])
routes = build_world(cast)
del routes["export-ledger"]  # A download grows with its ledger.
add_crowd(cast, **sizes | {"projects": sizes["projects"] - 1})
if connection.vendor == "postgresql":
    connection.cursor().execute("ANALYZE")
tours = (cast.admin, page_urls(routes)), (cast.staff, admin_urls())
name = settings.SESSION_COOKIE_NAME
visits = [[url, f"{name}={who.pages.cookies[name].value}"] for who, urls in tours for url in urls]
print(json.dumps(visits))
"""


def fill(home, share, database_url):
    variables = {"PYTHONPATH": str(Path(__file__).parents[2]), "DATABASE_URL": database_url}
    server = Server(home, **variables)
    assert server.token
    sizes = {name: count // share for name, count in FULL.items()}
    return server, json.loads(server.python(FILL, json.dumps(sizes)))


def milliseconds(client, server, url, cookie):
    started = time.perf_counter()
    answer = client.get(server.url + url, headers={"Cookie": cookie})
    assert answer.status_code < 400, (url, answer.status_code)
    return (time.perf_counter() - started) * 1000


def report(sites):
    """The two servers take turns, so that a noisy moment costs both the same."""
    misses = 0
    print(f"{'page':62}{'1/100':>8}{'full':>8}{'ratio':>7}{'first':>8}   (ms; median of {ROUNDS})")
    with httpx.Client(trust_env=False, timeout=60) as client:
        for pair in zip(*(pages for _, pages in sites), strict=True):
            visits = [(server, *page) for (server, _), page in zip(sites, pair, strict=True)]
            first, *rounds = [[milliseconds(client, *v) for v in visits] for _ in range(ROUNDS + 1)]
            small, full = map(statistics.median, zip(*rounds, strict=True))
            url = pair[1][0]
            missed = full >= LIMIT_MS or (url in HELD_TO_RATIO and full > MAX_RATIO * small)
            misses += missed
            figures = f"{small:8.1f}{full:8.1f}{full / small:7.2f}{first[1]:8.1f}"
            print(f"{url[:60]:62}{figures}{'   MISSED' if missed else ''}", flush=True)
    return misses


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="a server to make scratch databases on")
    postgres = parser.parse_args().postgres
    print(f"Filling: {FULL}. Each turn has a message and two judgments.", flush=True)
    with ExitStack() as stack:
        sites = []
        for share in 100, 1:
            database_url = create_database(postgres) if postgres else ""
            if postgres:
                stack.callback(drop_database, postgres, database_url)
            home = stack.enter_context(tempfile.TemporaryDirectory())
            sites.append(fill(home, share, database_url))
        for server, _ in sites:
            stack.enter_context(server)
        return 1 if report(sites) else 0


if __name__ == "__main__":
    raise SystemExit(main())
