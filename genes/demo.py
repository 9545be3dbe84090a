"""`genetree demo`: a sample project, built by the same actions that real use goes through."""

import time
import uuid
from dataclasses import dataclass
from typing import Any

from django.contrib.auth.models import User

from genes.actions import answers, events, exceptions, following, review
from genes.checks.actions import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.engine import Hit as Finding
from genes.checks.engine import run_checks
from genes.models import Gene, Hit, Invitation, Tree
from genes.protocol.events import EVENT, ReportedHit
from genes.queries import delivery
from learning import projects
from learning.accounts.access import SYSTEM, Actor, Via, visible_projects
from learning.errors import GeneTreeError
from learning.jobs import run_due_jobs
from learning.models import Job, Project, Role

PATIENCE_SECONDS = 120
MISTAKES = [
    {"type": "write", "path": "shop/checkout.py", "content": 'print("charging", order.id)\n'},
    {"type": "write", "path": "shop/refunds.py", "content": "print(response.json())\n"},
    {"type": "command", "command": "git push --force origin main"},
    {"type": "write", "path": "shop/stock.py", "content": "print(f'{sku} is sold out')\n"},
    {"type": "write", "path": "web/cart.ts", "content": "console.log(cart.total);\n"},
]
REPORT_SCRIPT = {"type": "write", "path": "scripts/report.py", "content": "print(totals)\n"}


@dataclass
class SampleUser:
    """One person of the sample, with their agent."""

    actor: Actor
    project: Project
    host: str

    def report(self, **event: Any) -> None:
        sent = {"id": uuid.uuid4().hex, "conversation": self.host, **event}
        batch = [EVENT.validate_python(sent)]
        for refusal in events.store_events(self.actor, self.project, self.host, batch).values():
            raise GeneTreeError(refusal)
        _wait_for_jobs(self.project)
        generation = Tree.of(self.project).generation
        events.note_checkout(self.actor, self.project, "sample", self.host, generation)

    def say(self, text: str) -> None:
        self.report(type="message", text=text)

    def teach(self, rule: str) -> Gene:
        self.report(type="message", text=rule, explicit=True)
        return Gene.objects.filter(project=self.project).latest("pk")

    def work(self, outcome: str, *actions: dict[str, str]) -> None:
        """Each action is a turn, checked by the guards in force as a hook would check it."""
        genes = delivery.genes_in_force(self.project, self.actor.person)
        checks = compile_checks({g["id"]: g["definition"] for g in genes if g["definition"]})
        for action in actions:
            self.say("Go on with the next task.")
            verdict = run_checks(checks, parse_action(action))
            self.report(
                type="turn",
                turn=uuid.uuid4().hex,
                delivered=[gene["id"] for gene in genes],
                ran=sorted(verdict.ran),
                hits=[_reported(n, hit) for n, hit in enumerate(verdict.hits)],
                outcomes=[{"id": str(n), "outcome": outcome} for n in range(len(verdict.hits))],
                commands=[action["command"]] if "command" in action else [],
            )

    def press(self, action: str, *genes: Gene) -> None:
        for gene in genes:
            gene.refresh_from_db()
            # A configured model may have worded or judged a rule differently.
            if not gene.ended:
                review.review_gene(self.actor, gene, action)


def _reported(number: int, hit: Finding) -> ReportedHit:
    return ReportedHit(
        id=str(number), gene=hit.gene, path=hit.path, line=hit.line, excerpt=hit.excerpt
    )


def _wait_for_jobs(project: Project) -> None:
    """A running server's workers take some of the jobs, so this also waits for them."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while pending := Job.objects.filter(project=project).exclude(state=Job.State.FAILED).first():
        if time.monotonic() > give_up_at:
            raise GeneTreeError(f"The sample is unfinished: {pending} waits. {pending.cause}")
        run_due_jobs(project)
        time.sleep(0.01)


def _teammate(project: Project) -> User:
    person = User.objects.create_user(f"sample-teammate-{project.pk}", password=None)
    projects.set_role(SYSTEM, project, person, Role.MEMBER)
    return person


def build_sample(admin: User, slug: str) -> Project:
    project = projects.create_project(Actor(admin, Via.PAGE), slug, is_sample=True)
    you = SampleUser(Actor(admin, Via.PAGE), project, "claude")
    teammate = SampleUser(Actor(_teammate(project), Via.PAGE), project, "codex")
    _teach_rules(you, teammate)
    _follow_company_rules(you)
    you.work("fixed", *MISTAKES[:3])
    teammate.work("fixed", *MISTAKES[3:])
    _make_exceptions(you, teammate)
    _leave_things_to_decide(you, teammate)
    return project


def _teach_rules(you: SampleUser, teammate: SampleUser) -> None:
    you.teach("use yarn, not pnpm")
    you.press(
        "right",
        you.teach("write a failing test before you fix a bug"),
        you.teach("I prefer short answers with the code first"),
        you.teach("never edit files under migrations/"),
        you.teach("never force-push"),
        you.teach("use pnpm, not yarn"),
        you.teach("stop using print in this repo, use logging"),
    )
    you.press("stop", you.teach("always add a docstring to every function"))
    duty = you.teach("every Monday at 9, check for outdated dependencies")
    for invitation in Invitation.objects.filter(gene=duty, kind=Invitation.Kind.SCHEDULE):
        answers.answer_invitation(you.actor, invitation, "accept")
    you.press("right", duty)
    teammate.teach("our prices are stored in cents")
    teammate.press(
        "right",
        teammate.teach("explain why in the commit message, not what"),
        teammate.teach("never call console.log"),
    )
    teammate.teach("write a failing test before you fix a bug")


def _follow_company_rules(you: SampleUser) -> None:
    """An earlier sample may have left the company's project behind, and a real one is left be."""
    slug = f"{you.project.slug[:56]}-company"
    if not Project.objects.filter(slug=slug).exists():
        company = projects.create_project(you.actor, slug, is_sample=True)
        there = SampleUser(you.actor, company, you.host)
        there.press("right", there.teach("never commit .env"))
    for company in visible_projects(you.actor).filter(slug=slug, is_sample=True):
        following.follow(you.actor, you.project, company)


def _make_exceptions(you: SampleUser, teammate: SampleUser) -> None:
    """A guard that is too wide gets in the way, and the teammate asks to narrow it."""
    teammate.work("left", REPORT_SCRIPT)
    for hit in Hit.objects.filter(project=you.project, path=REPORT_SCRIPT["path"]):
        teammate.say(f"allow {hit.gene.label}")
        exceptions.exempt(teammate.actor, hit, "file")
    you.say("From now on, call me by my first name.")


def _leave_things_to_decide(you: SampleUser, teammate: SampleUser) -> None:
    you.teach("every Friday at 16:00, summarise the open pull requests")
    you.report(type="message", text="Never hard-code the tax rate.", imported=True)
    teammate.report(type="fault", source="tool", summary="The test runner timed out after 120 s.")
