"""Fills a server of the first release. It runs on that release's code, with that release's tests.

Prints the people's tokens and sessions, and the pages that they could open.
"""

import json
import sys
from urllib.parse import urlsplit

sys.path.insert(0, sys.argv[1])

from django.conf import settings
from django.contrib.auth.models import Group, User
from guardian.shortcuts import assign_perm

from genes.actions import trial
from learning import projects
from learning.models import Job, Role
from tests.learning.pipeline.support import Bench
from tests.pages.world import build_world, page_urls
from tests.support.cast import Person, make_cast, settle
from tests.support.tree import TreeDriver, check_tool, text_rule

settings.ALLOWED_HOSTS.append("testserver")
cast = make_cast()
tree, teacher, teammate = TreeDriver(cast), cast.teacher, cast.teammate
routes = build_world(cast, "plain wörds")

tree.approve(tree.teach(teacher, "never run git push --force"))
tree.teach(teammate, "never call eval()")
demoted = tree.approve(tree.teach(teacher, "never call exec()"))
for number in range(3):
    trial.mark_hit(teacher.actor, tree.catch(teacher, demoted, f"exec({number})"), "false")
settle()
tree.answer(cast.admin, "accept", gene=demoted)
tree.teach(teacher, "use npm, not pnpm")
tree.teach(teacher, "use pnpm, not npm")
tree.say(teammate, "from now on never call breakpoint() in this repo", "typed")
tree.teach_through_agent(teammate, check_tool("FIXME"))
disputed = tree.approve(
    tree.teach_through_agent(teacher, text_rule("Write docstrings in English."))
)
tree.press(teammate, disputed, "stop")
tree.press(teacher, tree.teach(teacher, "never call input()"), "stop")
tree.teach(teacher, "never call canary77()", "erased")
teacher.api.delete("conversations/erased")
tree.turn(teacher, delivered=[disputed.pk], diff="+ total = 1", commands=["pytest -q"])
tree.sync(
    teacher,
    {
        "type": "instructions",
        "id": "i",
        "conversation": "cli",
        "files": {"AGENTS.md": "- Use tabs."},
    },
)

bench = Bench(cast, "triage")
bench.load("input,expected\nlost card,card\nlate refund,refund\n")
bench.load('{"value": -0.5, "objective": "speed"}\n', "rewards")
bench.release("v1")
bench.add_cases([("lost card", "card")])

staged = make_cast("staged")
staged.set_mode("stage_only")
TreeDriver(staged).teach(staged.teacher, "never call print()")

former = Person(User.objects.create_user("former"), cast.project)
projects.set_role(cast.admin.actor, cast.project, former.user, Role.MEMBER)
tree.teach(former, "never call globals()")
projects.set_role(cast.admin.actor, cast.project, former.user, None)
group = Group.objects.create(name="readers")
group.user_set.add(cast.outsider.user)
assign_perm("view_project", group, staged.project)
settle()

# Both are left waiting for a worker.
queued = {
    "conversation": "queued",
    "id": "queued",
    "text": "never call compile()",
    "explicit": True,
}
assert cast.admin.agent.post("messages", queued).status_code == 202
bench.begin_import('{"value": 7, "objective": "queued"}\n', "rewards")
assert Job.objects.filter(state="waiting").count() == 2

people = {"former": former} | {
    n: getattr(cast, n) for n in ("admin", "teacher", "teammate", "viewer", "outsider")
}
print(
    json.dumps(
        {
            "tokens": {name: person.api.token for name, person in people.items()},
            "sessions": {n: p.pages.cookies["genetree_session"].value for n, p in people.items()},
            "pages": [
                url for url in page_urls(routes) if not urlsplit(url).path.startswith("/connect/")
            ],
        }
    )
)
