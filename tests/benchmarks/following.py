"""Times a change to a followed project until every follower's agent holds it.

python -m tests.benchmarks.following [--followers 200] [--sqlite]
"""

import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor

from tests.faults.rig import running_rig
from tests.faults.traffic import Caller, correction
from tests.support.services import wait_until

_FOLLOW = """
from django.contrib.auth.models import User
from genes.actions.following import follow
from learning.accounts.access import Actor, Via
from learning.models import Project

admin = Actor(User.objects.get(username="admin"), Via.PAGE)
origin, *followers = Project.objects.filter(slug__startswith="team-").order_by("pk")
for project in followers:
    follow(admin, project, origin)
"""


class Follower(Caller):
    etag = ""

    def holds(self, count):
        view = self.call("POST", "sync", {"host": "claude", "checkout": "c", "view": self.etag})[
            "view"
        ]
        self.etag = view["etag"] if view else self.etag
        return view and len(view["genes"]) == count


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--followers", type=int, default=200)
    parser.add_argument("--sqlite", dest="team", action="store_false")
    options = parser.parse_args()
    with running_rig(team=options.team, web_processes=2) as rig, ThreadPoolExecutor(8) as pool:
        seats = rig.populate(options.followers + 1, options.followers + 1)
        rig.web.python(_FOLLOW)
        teacher, *followers = (Follower(seat[0], rig.web.port, *seat, 0) for seat in seats)
        assert all(pool.map(lambda follower: follower.holds(0), followers))
        for count in 1, 2, 3:
            started, key = time.monotonic(), f"rule-{count}"
            message = {"conversation": "c", "id": key, "text": correction(key), "explicit": True}
            teacher.call("POST", "messages", message)
            wait_until(lambda key=key: teacher.call("GET", f"messages/{key}")["settled"], 60)
            active = time.monotonic()
            assert all(pool.map(Follower.holds, followers, [count] * len(followers)))
            print(
                f"rule {count}: active after {active - started:.2f} s, and held by all "
                f"{len(followers)} followers {time.monotonic() - active:.2f} s later"
            )


if __name__ == "__main__":
    main()
