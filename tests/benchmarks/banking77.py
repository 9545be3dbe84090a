"""The whole loop on BANKING77, with no model: python -m tests.benchmarks.banking77 FOLDER"""

import argparse
import csv
import re
import tempfile
import time
from pathlib import Path

import httpx

from learning.client import Client
from tests.support.server import Server
from tests.support.services import wait_until

TARGET = "/projects/bank/targets/router"
PAGE = "/p/bank/targets/router/"


def signed_in(server):
    browser = httpx.Client(base_url=server.url, follow_redirects=True, timeout=60, trust_env=False)
    browser.get(server.sign_in_link()).raise_for_status()
    return browser


def submit(browser, page, to=None, **fields):
    """Posts a page's form with its hidden fields, as a browser would."""
    hidden = r'<input type="hidden" name="([^"]+)" value="([^"]*)"'
    form = dict(re.findall(hidden, browser.get(page).text)) | fields
    browser.post(to or page, data=form).raise_for_status()


def finished(api, run_id):
    def ended():
        run = api.get(f"{TARGET}/runs/{run_id}").json()
        return run["state"] not in ("queued", "running") and run

    return wait_until(ended, 600, pause=0.25)


def read(path):
    with path.open(newline="", encoding="utf-8") as file:
        return [(row["text"], row["category"]) for row in csv.DictReader(file)]


def start_from_three_examples(server, browser, train):
    routes = {}
    for text, route in train:
        routes[route] = [*routes.get(route, []), text][:3]
    server.add_project("bank")
    first = {"version": "v1", "kind": "routing_profile", "content": {"routes": routes}}
    server.api.post(f"{TARGET}/versions", json=first).raise_for_status()
    waiting = server.api.post(f"{TARGET}/versions/v1/activate").json()
    submit(browser, waiting["url"], action="approve")


def main(server, folder):
    api, browser, test = server.api, signed_in(server), read(folder / "test.csv")
    start_from_three_examples(server, browser, read(folder / "train.csv"))
    started = time.perf_counter()
    for ledger, name in ("experiences", "train.csv"), ("suite", "test.csv"):
        print(server.run("import", "bank", "router", ledger, folder / name).stdout, end="")
    imported = time.perf_counter()
    run = finished(api, api.post(f"{TARGET}/runs", json={}).json()["id"])
    print(f"Imports: {imported - started:.1f} s. Run: {time.perf_counter() - imported:.1f} s.")
    for each in run["candidates"]:
        print(
            f"{each['version']}: passes {each['pass_rate']:.1%} (baseline "
            f"{each['baseline_score']:.1%}); {each['status']}. {each['reason']}"
        )
    best = max(run["candidates"], key=lambda each: each["score"])
    first = api.get(f"{TARGET}/candidates/{best['id']}/results").json()["items"][0]
    print(f"Listed first: {first['change']}, {first['input']!r} went to {first['output']}.")

    submit(browser, f"{PAGE}settings/", max_regressions=best["regressions"])
    again = api.post(f"{TARGET}/versions/{best['version']}/activate").json()
    [waiting] = finished(api, again["run"])["candidates"]
    print(f"With a regression budget: {waiting['status']}.")
    with Client(server.url, server.token, "bank", max_age=0, cache_dir=server.home) as app:

        def served(when):
            active = app.active("router")
            right = sum(active.route(text) == route for text, route in test) / len(test)
            print(f"{when} the client serves {active.version}, and routes {right:.1%} right.")

        served("While it waits")
        submit(browser, waiting["url"], action="approve")
        served("After approval")
        submit(browser, PAGE, f"{PAGE}versions/v1/roll-back/")
        served("After rollback")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds train.csv and test.csv")
    folder = parser.parse_args().folder.resolve()
    with tempfile.TemporaryDirectory() as home, Server(home) as running:
        main(running, folder)
