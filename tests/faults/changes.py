"""People who edit a gene, run a followed project and release canaries, while the server is killed.

Each checks after every acknowledged change that it holds, and at the end that it was made once.
"""

import html
import re
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx

from tests.faults.traffic import SECONDS_TO_KEEP_TRYING, Caller, correction
from tests.support.services import wait_until

_HIDDEN_FIELD = re.compile(r'name="(csrfmiddlewaretoken|revision|baseline)" value="([^"]*)"')


class Admin(Caller):
    """The first admin, with a token and a browser. `hurry` cuts a pause short."""

    def __init__(self, rig, cookies, project, pause):
        super().__init__(project, rig.web.port, project, rig.web.token, pause)
        self.rig, self.hurry, self.made = rig, threading.Event(), Counter()
        self.browser = httpx.Client(
            base_url=rig.web.url, cookies=cookies, timeout=60, trust_env=False, verify=False
        )

    def rest(self):
        until = time.monotonic() + self.random.uniform(0, 2 * self.pause)
        while not self.hurry.is_set() and time.monotonic() < until:
            if self.stopping.wait(0.05):
                break
        return self.stopping.is_set()

    def wait_for(self, condition):
        return wait_until(condition, SECONDS_TO_KEEP_TRYING, pause=0.15)

    def query(self, sql):
        return self.wait_for(lambda: self.rig.query_if_up(sql))[0]

    def submit(self, page, form, is_done, action=None):
        """With no answer, a person looks whether it was done, and if not, sends it again."""

        def send():
            with suppress(httpx.TransportError):
                if (shown := self.browser.get(page)).status_code != 503:
                    fields = dict(_HIDDEN_FIELD.findall(shown.raise_for_status().text))
                    hidden = {name: html.unescape(value) for name, value in fields.items()}
                    answer = self.browser.post(action or page, data=hidden | form)
                    if answer.status_code != 503:
                        assert answer.status_code == 302, f"{page} {form}: {answer.status_code}"
                        assert is_done(), f"{page} {form} was acknowledged, and does not hold"
                        return True
            return is_done()

        self.wait_for(send)

    def teach(self, key):
        message = {"conversation": "c", "id": key, "text": correction(key), "explicit": True}
        self.call("POST", "messages", message)
        self.wait_for(lambda: self.call("GET", f"messages/{key}")["settled"])
        [gene] = self.call("GET", f"messages/{key}")["genes"]
        return gene

    def problems(self):
        """Where the audit trail has an acknowledged change more or less often than once."""
        trail = self.rig.query("SELECT action FROM learning_auditentry")
        recorded = Counter(action for (action,) in trail)
        return self.errors[:5] + [
            f"{action}: acknowledged {count} times, recorded {recorded[action]} times"
            for action, count in self.made.items()
            if recorded[action] != count
        ]


def _write(call):
    return {"type": "write", "path": "a.py", "content": f"{call}(1)\n"}


class Editor(Admin):
    """Points one guard at another call, and waits for its replay over the repository's commits."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.gene, self.banned = self.teach("first"), "legacy_first"

    def catches(self, call):
        return bool(self.call("POST", "checks", _write(call))["hits"])

    def step(self, key):
        # Every other edit names a call that one commit added, so a stale replay shows.
        stopped = self.made["edited"] % 2
        call = "retired_call" if stopped else key.replace("-", "_")
        edit = {
            "sentence": f"Never call {call}().",
            "definition": {"languages": ["python"], "calls": [call]},
            "violating": [_write(call)],
            "compliant": [_write("other")],
        }
        number = self.call("POST", f"genes/{self.gene}/revisions", edit)["revision"]
        self.made.update(["edit proposed", "edited"])
        assert number == self.made["edited"] + 1, f"edit {key} became revision {number}"
        self.wait_for(lambda: self.catches(call))
        assert not self.catches(self.banned), f"the revision before {number} still holds"
        self.banned = call
        replay = f"SELECT commits, stopped_commits FROM genes_replay WHERE gene_id = {self.gene}"
        commits, found = self.query(replay)
        assert (bool(commits), found) == (True, stopped), f"revision {number} has another's replay"

    def problems(self):
        stored = self.rig.query("SELECT state FROM genes_revision ORDER BY number")
        # The first revision is stored with the second.
        expected = [("replaced",)] * self.made["edited"] + [("current",)]
        return super().problems() + [f"revisions: {Counter(stored)}"] * (stored != expected)


class FollowedAdmin(Admin):
    """Teaches and stops rules in a project, and watches the cached view of one that follows it."""

    def __init__(self, *arguments, follower):
        super().__init__(*arguments)
        self.agent = Caller(follower, self.port, follower, self.token, 0)
        self.settings, self.view = f"/p/{follower}/settings/following/", {"etag": "", "genes": []}

    def held(self):
        body = {"host": "claude", "checkout": "follower", "view": self.view["etag"]}
        self.view = self.agent.call("POST", "sync", body)["view"] or self.view
        return [gene["id"] for gene in self.view["genes"]]

    def change(self, recorded_as, form, held, action=None):
        self.submit(self.settings, form, lambda: self.held() == held, action)
        self.made[recorded_as] += 1

    def step(self, key):
        gene, origin = self.teach(key), {"origin": self.project}
        if not self.made:
            self.change("project followed", origin | {"action": "follow"}, [gene])
        assert self.held() == [gene], f"the follower holds {self.held()} instead of {gene}"
        switch = f"/p/{self.agent.project}/genes/{gene}/switch/"
        self.change("followed gene switched off", {"on": "false"}, [], switch)
        self.change("followed gene switched on", {"on": "true"}, [gene], switch)
        self.submit(f"/p/{self.project}/genes/{gene}/", {"action": "stop"}, lambda: not self.held())


class CanaryAdmin(Admin):
    """Releases a version to some users, widens that, and then releases it to all or rolls back."""

    TARGET = "targets/answer"

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.page, self.activated, self.rewards = f"/p/{self.project}/{self.TARGET}/", [], 0
        approval = self.ask_for_approval("first")
        self.submit(
            approval, {"action": "approve"}, lambda: self.call("GET", self.TARGET)["active"]
        )
        self.activated.append("first")

    def ask_for_approval(self, version):
        staged = {"version": version, "kind": "prompt", "content": f"Say {version}."}
        self.call("POST", f"{self.TARGET}/versions", staged)
        url = self.call("POST", f"{self.TARGET}/versions/{version}/activate")["url"]
        return httpx.URL(url).path

    def serves(self, active, canary=None, share=None):
        def check():
            served = self.call("GET", f"{self.TARGET}/active")
            side = served.get("canary") or {}
            return (served["version"], side.get("version"), side.get("share")) == expected

        expected = active, canary, share
        return check

    def step(self, key):
        active, approval = self.activated[-1], self.ask_for_approval(key)
        first_share = f"{self.page}approvals/{approval.split('/')[-2]}/"
        self.submit(approval, {"share": 10}, self.serves(active, key, 10), first_share)
        self.call("POST", f"{self.TARGET}/rewards", {"id": key, "value": 1, "version": key})
        self.rewards += 1
        share = f"{self.page}versions/{key}/share/"
        self.submit(self.page, {"share": 50}, self.serves(active, key, 50), share)
        self.made["canary set"] += 2
        if self.rewards % 2:
            self.submit(self.page, {"share": 100}, self.serves(key), share)
            self.activated.append(key)
        else:
            back = f"{self.page}versions/{active}/roll-back/"
            self.submit(self.page, {"live": key}, self.serves(active), back)
            self.made["canary rolled back"] += 1

    def problems(self):
        history = self.call("GET", f"{self.TARGET}/activations?limit=1000")["items"]
        scores = self.rig.query("SELECT COALESCE(SUM(count), 0) FROM pipeline_rewardday")
        stored = {
            "activations": ([row["version"] for row in reversed(history)], self.activated),
            "rewards": (self.rig.query("SELECT COUNT(*) FROM pipeline_reward")[0][0], self.rewards),
            "rewards in the scores": (scores[0][0], self.rewards),
        }
        differences = [f"{what}: {a} instead of {b}" for what, (a, b) in stored.items() if a != b]
        return super().problems() + differences
