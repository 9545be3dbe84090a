"""The sample's people, who speak and work through the same actions as real ones."""

import time
import uuid
from dataclasses import dataclass
from typing import Any

from genes.actions import checkouts, events, review
from genes.checks.action_json import parse_action
from genes.checks.compiled import compile_checks
from genes.checks.engine import Hit as Finding
from genes.checks.engine import run_checks
from genes.models import Gene, Tree
from genes.protocol.events import EVENT, ReportedHit
from genes.queries import delivery
from learning.accounts.access import Actor
from learning.errors import GeneTreeError
from learning.jobs import run_due_jobs
from learning.models import Job, Project

PATIENCE_SECONDS = 120


@dataclass
class SampleUser:
    """One person of the sample, with their agent."""

    actor: Actor
    project: Project
    host: str
    day: int = 0

    def report(self, **event: Any) -> None:
        sent = {"id": uuid.uuid4().hex, "conversation": f"day-{self.day}", **event}
        batch = [EVENT.validate_python(sent)]
        for refusal in events.store_events(self.actor, self.project, self.host, batch).values():
            raise GeneTreeError(refusal)
        wait_for_jobs(self.project)
        generation = Tree.of(self.project).generation
        checkouts.note_checkout(self.actor, self.project, "sample", self.host, generation)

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
            self.say(f"Look into {action['path']}." if "path" in action else "Ship the branch.")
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


def wait_for_jobs(project: Project) -> None:
    """A running server's workers take some of the jobs, so this also waits for them."""
    give_up_at = time.monotonic() + PATIENCE_SECONDS
    while pending := Job.objects.filter(project=project).exclude(state=Job.State.FAILED).first():
        if time.monotonic() > give_up_at:
            raise GeneTreeError(f"The sample is unfinished: {pending} waits. {pending.cause}")
        run_due_jobs(project)
        time.sleep(0.01)
