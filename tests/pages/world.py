"""A project with something on every page, and the table of every page with who may use it."""

import io
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from django.contrib import admin as staff_admin
from django.contrib.auth.models import User
from django.urls import URLResolver, get_resolver, reverse

from genes.actions import agenda, following, skills
from genes.models import Conversation, Duty, Gene, Hit, Message
from genes.views.listings import LISTINGS
from learning import approvals, projects
from learning.accounts import links, tokens
from learning.accounts.access import SYSTEM
from learning.accounts.notices import notify
from learning.devices import logins, remotes
from learning.models import Approval, Job, Role
from learning.pipeline.importing import imports
from learning.pipeline.models import Candidate, Experience
from learning.pipeline.vocabulary import Ledger
from learning.projects import invitations
from tests.learning.pipeline.support import Bench, ok
from tests.support.cast import Person, settle
from tests.support.tree import TreeDriver, banned_call, new_id, text_rule, write

# Who may: an outsider and staff count as signed in, and have no role in the project.
ANYONE, SIGNED_IN, VIEWER, MEMBER, ADMIN = range(5)
OWNER, STAFF = "the person whose row it is", "staff"


@dataclass
class Route:
    """`post` is who may send `form`, which then succeeds. None means that nobody may."""

    url: str
    get: int | str | None
    post: int | str | None = None
    form: dict = field(default_factory=dict)
    variants: tuple[str, ...] = ()


def all_patterns(resolver=None, prefix=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            yield from all_patterns(entry, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern), entry


def page_urls(routes):
    """Every page that the project's admin can open and stay signed in."""
    skipped = ("sign-in-link", "client-installer", "client-wheel")
    readable = [r for name, r in routes.items() if r.get is not None and name not in skipped]
    return [url for route in readable for url in (route.url, *route.variants)]


def admin_urls():
    """Each model's list, a search in it, and its newest row."""
    for model in staff_admin.site._registry:
        listing = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
        yield from (listing, f"{listing}?q=shop")
        if row := model._default_manager.order_by("pk").last():
            yield f"{listing}{row.pk}/change/"
    yield from (reverse("admin:tree", args=["shop"]), reverse("admin:system-evolution"), "/admin/")


def build_world(cast, text="some plain words"):
    """Puts `text` into every field that takes free text. The admin owns the personal rows."""
    routes = _account_routes(cast, text) | _gene_routes(cast, text)
    return routes | _following_routes(cast, text) | _pipeline_routes(cast, text)


def _account_routes(cast, text):
    admin, slug = cast.admin, cast.project.slug
    tokens.create_token(admin.actor, text, cast.project)
    join = invitations.create_join_link(admin.actor, cast.project, Role.MEMBER, text)
    _, code = logins.start_login(text)
    remotes.add_remote(admin.actor, cast.project, text)
    sign_in = links.create_sign_in_link(cast.outsider.user)
    bystander = User.objects.create_user("bystander")
    projects.set_role(admin.actor, cast.project, bystander, Role.VIEWER)
    notify([admin.user], text)
    newcomer = {"username": "newcomer", "password1": "a long phrase", "password2": "a long phrase"}
    email = {"action": "email", "email": "someone@example.com"}
    return {
        "login": Route("/login/", ANYONE, ANYONE),
        "sign-in-link": Route(urlsplit(sign_in).path, ANYONE),
        "logout": Route("/logout/", None, SIGNED_IN),
        "join": Route(urlsplit(join).path, ANYONE, ANYONE, newcomer),
        "connect": Route(f"/connect/{code}/", SIGNED_IN, VIEWER, {"project": slug}),
        "remotes": Route(f"/p/{slug}/agents/remotes/", None, ADMIN, {"address": text}),
        "client-installer": Route(reverse("client-installer"), ANYONE),
        "client-wheel": Route(reverse("client-wheel"), ANYONE),
        "password-reset": Route("/password-reset/", ANYONE, ANYONE),
        "new-password": Route("/password-reset/MQ/used-up/", ANYONE, ANYONE),
        "settings": Route("/settings/", SIGNED_IN),
        "account": Route("/settings/account/", SIGNED_IN, SIGNED_IN, email),
        "theme": Route("/settings/theme/", None, SIGNED_IN, {"theme": "dark"}),
        "tokens": Route("/settings/tokens/", SIGNED_IN, SIGNED_IN, {"label": text}),
        "judge-settings": Route("/settings/models/", SIGNED_IN, STAFF),
        "projects": Route("/", SIGNED_IN, SIGNED_IN, {"name": "another"}),
        "project-settings": Route(f"/p/{slug}/settings/", VIEWER, ADMIN, {"mode": "stage_only"}),
        "delete-project": Route(f"/p/{slug}/settings/delete/", None, ADMIN, {"name": slug}),
        "members": Route(f"/p/{slug}/settings/members/", VIEWER, ADMIN, {"role": "admin"}),
        "remove-member": Route(f"/p/{slug}/settings/members/{bystander.pk}/remove/", ADMIN, ADMIN),
        "project-tokens": Route(f"/p/{slug}/settings/tokens/", VIEWER, VIEWER, {"label": text}),
        "audit": Route(f"/p/{slug}/settings/audit/", ADMIN),
    }


def _grow_genes(cast, text):
    tree, admin = TreeDriver(cast), cast.admin
    draft = banned_call("print") | {"sentence": f"Never call print() {text}", "text": text}
    draft["violating"].append(write(f"print(1)\n# {text}\n"))
    tree.say(admin, f"hm, look at this? {text}", text)
    guard = tree.propose(admin, draft, quote=f"look at this? {text}")
    tree.catch(admin, guard, text, path=text, held=True)
    Hit.objects.update(verdict=Hit.Verdict.UNSURE)
    tree.press(cast.teacher, guard, "right")
    rule = tree.teach_through_agent(cast.teacher, text_rule(f"Keep commits small {text}"))
    for editor in cast.teacher, cast.teammate:
        editor.api.post(f"genes/{rule.pk}/revisions", {"text": f"{editor.user} {text}"})
        settle()
    denied = tree.propose(cast.teacher, text_rule(f"The team likes tea {text}", "lesson"))
    approvals.deny(admin.actor, approvals.open_approval(denied), tree.basis(denied), text)
    invalid = tree.propose(cast.teacher, draft | {"definition": {text: text}})
    duty = text_rule(f"Review the backlog {text}", "schedule") | {"cadence": "0 9 * * 1"}
    schedule = tree.teach_through_agent(admin, duty)
    tree.answer(admin, "accept", gene=schedule)
    offer = {"sentence": f"Rotate the logs {text}", "cadence": "0 3 1 * *"}
    tree.teach_through_agent(admin, duty | offer)
    tree.say(admin, f"never use tabs in this repo {text}", imported=True)
    Message.objects.filter(imported=True).update(outcome=Message.Outcome.SUGGESTED)
    fault = {"type": "fault", "id": new_id(), "source": "tool", "summary": text}
    tree.sync(admin, fault, host=text[:40])
    admin.agent.post(f"genes/{guard.pk}/disputes", {"reason": text})
    tree.say(admin, f"pause {guard.label}")
    return guard, [rule, denied, invalid, schedule]


def _following_routes(cast, text):
    admin, root = cast.admin, f"/p/{cast.project.slug}/"
    company = projects.create_project(admin.actor, "company")
    for person, role in (cast.teacher, Role.MEMBER), (cast.viewer, Role.VIEWER):
        projects.set_role(SYSTEM, company, person.user, role)
    there = TreeDriver(replace(cast, project=company))
    draft = banned_call("eval") | {"sentence": f"Never call eval() {text}"}
    gene = there.approve(there.teach_through_agent(Person(admin.user, company), draft))
    following.follow(admin.actor, cast.project, company)
    own = Gene.objects.filter(project=cast.project).earliest("pk").get_absolute_url()
    form = {"action": "unfollow", "origin": "company"}
    return {
        "following": Route(
            f"{root}settings/following/", VIEWER, ADMIN, form, variants=(f"{root}genes/{gene.pk}/",)
        ),
        "switch-gene": Route(f"{root}genes/{gene.pk}/switch/", None, ADMIN, {"on": "false"}),
        "propose-gene": Route(f"{own}propose/", VIEWER, MEMBER, {"target": "company"}),
    }


def _imported_lines(cast, text):
    lines = [
        {"file": "AGENTS.md", "text": line} for line in ("Never call exec.", f"Keep {text}", text)
    ]
    cast.teacher.agent.post("rule-imports", {"lines": lines})
    settle()
    url = f"/p/{cast.project.slug}/rule-imports/"
    return Route(url, MEMBER, MEMBER, {"shown": "999999"}, variants=(f"{url}?left_out",))


def _gene_routes(cast, text):
    admin, project, root = cast.admin, cast.project, f"/p/{cast.project.slug}/"
    guard, others = _grow_genes(cast, text)
    skills.create_skill(admin.actor, project, text[:64], text)
    conversation = Conversation.objects.get(person=admin.user, key=text)
    agenda.record_commitment(admin.actor, cast.project, conversation.key, text)
    promise = agenda.record_commitment(cast.teacher.actor, cast.project, "later", text)
    Job.objects.create(name="deep_check", subject_id=0, project=project, state="failed", cause=text)
    [invitation] = TreeDriver(cast).invitations(kind="schedule")
    suggestion = Message.objects.get(project=project, outcome=Message.Outcome.SUGGESTED)
    approval, evolution = approvals.open_approval(guard), "/settings/system-evolution/"
    decision = {"action": "approve", "revision": approval.revision, "baseline": approval.baseline}
    duty = {
        "duty": Duty.objects.get(project=project).pk,
        "cadence": "0 8 * * 2",
        "time_zone": "UTC",
    }
    sections = ("approvals", "imports", "questions", "hits", "suggestions", "trials")
    return {
        "inbox": Route("/inbox/", SIGNED_IN, variants=tuple(f"/inbox/?show={s}" for s in sections)),
        "approval": Route(
            reverse("approval", args=[approval.pk]),
            VIEWER,
            ADMIN,
            decision,
            variants=(
                reverse("approval", args=[Approval.objects.get(subject_kind="revision").pk]),
            ),
        ),
        "invitation": Route(
            f"/inbox/invitations/{invitation.pk}/", None, ADMIN, {"choice": "accept"}
        ),
        "suggestion": Route(f"/inbox/suggestions/{suggestion.pk}/", None, OWNER, {"answer": "yes"}),
        "decide": Route("/inbox/decide/hits/", None, SIGNED_IN, {"item": "id=0", "choice": "real"}),
        "system-evolution": Route(evolution, SIGNED_IN),
        "evolution-rows": Route(
            f"{evolution}catches/?project={project.slug}",
            VIEWER,
            variants=tuple(f"{evolution}{key}/" for key in LISTINGS),
        ),
        "tree": Route(root, VIEWER, variants=(f"{root}?generation=2", f"{root}?branch=skills")),
        "teach": Route(f"{root}teach/", None, MEMBER, {"rule": text}),
        "gene": Route(
            guard.get_absolute_url(),
            VIEWER,
            MEMBER,
            {"action": "deep_check"},
            variants=tuple(gene.get_absolute_url() for gene in others),
        ),
        "edit-gene": Route(f"{guard.get_absolute_url()}edit/", MEMBER, MEMBER, {"seen": 1}),
        "rule-imports": _imported_lines(cast, text),
        "impact": Route(f"{root}impact/", VIEWER, variants=(f"{root}impact/?list=told",)),
        "hits": Route(f"{root}hits/", VIEWER),
        "exceptions": Route(f"{root}exceptions/", VIEWER),
        "hit": Route(f"{root}hits/{guard.hits.get().pk}/", None, MEMBER, {"verdict": "real"}),
        "generations": Route(f"{root}generations/", VIEWER),
        "compare": Route(f"{root}generations/compare/?from=0", VIEWER),
        "agents": Route(f"{root}agents/", VIEWER, "teacher", {"item": promise.pk}),
        "conversations": Route(f"{root}conversations/", VIEWER),
        "conversation": Route(f"{root}conversations/{conversation.pk}/", OWNER, OWNER),
        "skills": Route(
            f"{root}settings/skills/",
            VIEWER,
            ADMIN,
            {"action": "create", "title": "Releases", "description": text},
        ),
        "duties": Route(f"{root}settings/duties/", VIEWER, MEMBER, duty),
    }


def _pipeline_routes(cast, text):
    # A prompt would refuse the template syntax in hostile text.
    bench = Bench(cast, kind="custom")
    for version in "v1", "v2":
        bench.release(version, f"{version} {text}")
    for version in "v3", "v4":
        ok(bench.stage(version, f"{version} {text}"), 201)
    ok(bench.activate("v3"), 202)
    ok(bench.post("experiences", {"input": text, "expected": text, "source": text}), 201)
    ok(bench.post("rewards", {"value": 1, "objective": text, "source": text}), 201)
    table = f'input,expected\n"{text.replace(chr(34), chr(39))}",b\n'.encode()
    source = imports.Upload(file=io.BytesIO(table), name=text, size=len(table))
    batch = imports.upload(cast.admin.actor, bench.target, Ledger.EXPERIENCES, source)
    page, waiting = bench.page, Candidate.objects.get(target=bench.target, artifact__version="v3")
    row = Experience.objects.get(target=bench.target)
    pending = bench.approval("v3")
    approval = reverse("approval", args=[pending.pk])
    share = {"revision": pending.revision, "baseline": pending.baseline, "share": 10}
    suite = Bench(cast, "cases")
    case = {"input": text, "assertions": [f"contains: {text}"], "tags": [text]}
    ok(suite.post("suite", {"cases": [case]}), 201)
    return {
        "targets": Route(
            page.removesuffix("support/"), VIEWER, MEMBER, {"name": "b", "kind": "prompt"}
        ),
        "target": Route(page, VIEWER, variants=(approval,)),
        "activations": Route(f"{page}activations/", VIEWER),
        "stage-version": Route(f"{page}stage/", VIEWER, MEMBER, {"version": "v9", "content": text}),
        "version": Route(f"{page}versions/v2/", VIEWER),
        "submit-version": Route(f"{page}versions/v4/submit/", None, MEMBER),
        "roll-back": Route(f"{page}versions/v1/roll-back/", None, ADMIN),
        "target-settings": Route(f"{page}settings/", VIEWER, ADMIN, {"action": "rotate"}),
        "experiences": Route(f"{page}experiences/", VIEWER),
        "experience": Route(f"{page}experiences/{row.pk}/", VIEWER, MEMBER, {"input": text}),
        "rewards": Route(f"{page}rewards/", VIEWER),
        "suite": Route(f"{page}suite/", VIEWER, ADMIN, {"scorer": "exact", "count": 1}),
        "new-case": Route(
            f"{suite.page}suite/new/", VIEWER, ADMIN, {"input": "a", "expected": "b"}
        ),
        "case": Route(
            f"{suite.page}suite/{suite.target.case_set.get().pk}/",
            VIEWER,
            ADMIN,
            {"action": "remove"},
            variants=(f"{suite.page}suite/",),
        ),
        "canary-share": Route(f"{page}versions/v2/share/", None, ADMIN, {"share": 100}),
        "approve-share": Route(f"{page}approvals/{pending.pk}/", None, ADMIN, share),
        "dismiss-notice": Route("/inbox/notices/1/", None, SIGNED_IN),
        "export-ledger": Route(f"{page}export/", VIEWER),
        "imports": Route(f"{page}imports/", VIEWER, MEMBER),
        "import": Route(f"{page}imports/{batch.pk}/", VIEWER, MEMBER),
        "runs": Route(f"{page}runs/", VIEWER, MEMBER),
        "run": Route(f"{page}runs/{waiting.run_id}/", VIEWER, MEMBER),
        "candidate": Route(f"{page}candidates/{waiting.pk}/", VIEWER),
    }
