"""Whatever people do, in whatever order and with work in flight, the tree's promises hold."""

import re
from contextlib import suppress

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from genes.actions import answers, review
from genes.models import Gene, Invitation, Message, Wording
from genes.queries.generations import entries_as_of
from learning import approvals
from learning.errors import GeneTreeError
from learning.jobs import claimable_jobs, run_job
from learning.models import Approval, Mode
from tests.support.cast import make_cast, settle
from tests.support.leftovers import tables_holding
from tests.support.tree import TreeDriver, check_tool, new_id, text_rule

people = st.sampled_from(["teacher", "teammate", "admin"])
picks = st.integers(0, 30)
stances = st.sampled_from(
    [
        "Keep tabs enabled",
        "Keep tabs disabled",
        "Keep emoji enabled",
        "Keep emoji disabled",
        "Keep tabs narrow",
    ]
)


def script(judge):
    for topic in "tabs", "emoji":
        judge.relate(f"{topic} enabled", f"{topic} disabled", "opposite")
        for stance in "enabled", "disabled":
            judge.relate(f"{topic} {stance}", f"{topic} {stance}", "duplicate")
    judge.relate("tabs enabled", "tabs narrow", "overlap")
    judge.relate("tabs disabled", "tabs narrow", "unsure")


class TreeMachine(RuleBasedStateMachine):
    @initialize(mode=st.sampled_from(Mode.values[1:]), tools=st.sampled_from([0, 0, 0, 7]))
    def start(self, mode, tools):
        self.cast = make_cast(new_id())
        self.cast.set_mode(mode)
        self.tree = TreeDriver(self.cast)
        self.genes = Gene.objects.filter(project=self.cast.project).order_by("pk")
        self.sent, self.frozen, self.went_live_trusted, self.erased = [], {}, set(), set()
        for _ in range(tools):
            self.tree.propose(self.cast.teacher, check_tool(new_id().replace("-", "")))

    def pick(self, rows, number):
        rows = list(rows)
        return rows[number % len(rows)] if rows else None

    def send(self, name, event):
        self.sent.append((name, event))
        body = {"host": "claude", "checkout": "laptop", "events": [event]}
        assert getattr(self.cast, name).agent.post("sync", body).json()["refused"] == []

    @rule(name=people, stance=stances, wait=st.sampled_from([True, True, False]))
    def teach_repeat_or_contradict(self, name, stance, wait):
        key = f"canary{new_id()[3:]}x"
        event = {"type": "message", "id": new_id(), "conversation": new_id(), "explicit": True}
        self.send(name, event | {"text": f"{stance} for {key}."})
        if wait:
            settle()

    @rule(name=people, draft=st.one_of(stances.map(text_rule), st.just(None)))
    def conclude(self, name, draft):
        proposal = draft or check_tool(new_id().replace("-", ""))
        assert getattr(self.cast, name).agent.post("proposals", proposal).status_code == 202

    @rule()
    def run_one_job(self):
        if job := claimable_jobs().order_by("-pk").first():
            run_job(job.pk)

    @rule(name=people, number=picks, verdict=st.sampled_from(["obeyed real", "broke false"]))
    def work_and_be_judged(self, name, number, verdict):
        if gene := self.pick(self.genes.filter(state__in=Gene.IN_FORCE), number):
            for _ in range(3):
                hits = [{"id": new_id(), "gene": gene.pk, "excerpt": verdict}] * gene.is_check
                turn = {"type": "turn", "id": new_id(), "turn": new_id(), "conversation": "work"}
                self.send(name, turn | {"delivered": [gene.pk], "reply": verdict, "hits": hits})
            settle()

    @rule(name=people, number=picks, action=st.sampled_from(["right", "right", "stop"]))
    def press(self, name, number, action):
        if gene := self.pick(self.genes.exclude(state__in=Gene.ENDED), number):
            with suppress(GeneTreeError):
                review.review_gene(getattr(self.cast, name).actor, gene, action)

    @rule(number=picks, agree=st.booleans())
    def decide(self, number, agree):
        waiting = Approval.objects.filter(project=self.cast.project, state="open").order_by("pk")
        if approval := self.pick(waiting, number):
            basis = approvals.SUBJECTS["gene"].basis(approval.subject_id)
            decide = approvals.approve if agree else approvals.deny
            decide(self.cast.admin.actor, approval, basis, "Because.")

    @rule(name=people, number=picks, choice=st.sampled_from(["accept", "decline", "both"]))
    def answer(self, name, number, choice):
        if invitation := self.pick(self.tree.invitations(), number):
            with suppress(GeneTreeError):
                answers.answer_invitation(getattr(self.cast, name).actor, invitation, choice)

    @rule(mode=st.sampled_from(Mode.values))
    def change_mode(self, mode):
        self.cast.set_mode(mode)

    @rule(number=picks)
    def deliver_again(self, number):
        if sent := self.pick(self.sent, number):
            before = list(self.genes.values()), Message.objects.count()
            self.send(*sent)
            assert (list(self.genes.values()), Message.objects.count()) == before

    @rule(number=picks)
    def delete(self, number):
        said = Message.objects.filter(project=self.cast.project, erased="").order_by("pk")
        if message := self.pick(said, number):
            [canary] = re.findall(r"canary\d+x", message.text)
            person = getattr(self.cast, message.person.username)
            assert person.api.delete(f"conversations/{message.conversation.key}").status_code == 204
            assert tables_holding(canary) <= {"Wording"}
            self.erased.add(canary)

    @invariant()
    def erased_words_are_only_in_a_surviving_genes_rule(self):
        ended = Wording.objects.filter(gene__in=self.genes.filter(state__in=Gene.ENDED))
        words = str(list(ended.values()))
        assert not [canary for canary in self.erased if canary in words]

    @invariant()
    def a_generations_content_never_changes(self):
        newest = self.tree.generation()
        for number in {newest, newest // 2, max(newest - 1, 0)}:
            content = [(e.gene_id, e.reach) for e in entries_as_of(self.cast.project, number)]
            assert self.frozen.setdefault(number, content) == content

    @invariant()
    def levels_and_tools_stay_in_range(self):
        assert all(0 <= gene.level <= 5 for gene in self.genes.all())
        assert self.genes.filter(kind="tool", verified_at__isnull=False, ended_at=None).count() <= 8

    @invariant()
    def nothing_unapproved_reaches_a_second_person(self):
        in_force = self.genes.filter(state__in=Gene.IN_FORCE).select_related("entry")
        if self.cast.project.activation_mode == Mode.TRUSTED_AUTOMATIC:
            self.went_live_trusted |= {gene.pk for gene in in_force if gene.state == "active"}
            return
        approved = Approval.objects.filter(state="approved").values("subject_id")
        for gene in in_force.exclude(pk__in=approved):
            if gene.state != "active" or gene.pk not in self.went_live_trusted:
                assert not gene.entry.everyone
                assert set(gene.entry.only_for) <= gene.teachers()

    @invariant()
    def the_newest_generation_is_what_is_in_force(self):
        entries = entries_as_of(self.cast.project, self.tree.generation())
        in_force = self.genes.filter(state__in=Gene.IN_FORCE).values_list("pk", "state")
        assert [(e.gene_id, e.state) for e in entries if e.in_force] == list(in_force)
        assert not Invitation.objects.filter(state="open", gene__state__in=Gene.ENDED)

    def teardown(self):
        settle()
        assert not Gene.objects.filter(verified_at=None).exclude(state__in=Gene.ENDED)
        assert not Gene.objects.filter(state="verifying")


def test_the_trees_promises_hold_whatever_happens(real_commits, judge):
    script(judge)
    limits = settings(
        max_examples=15, stateful_step_count=25, suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(TreeMachine, settings=limits)
