"""Whatever people do, in whatever order and with work in flight, the tree's promises hold."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

import time_machine
from django.utils import timezone
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from genes.actions import answers, editing, exceptions, expiry, review, trial
from genes.models import Gene, Hit, Invitation, Message, Revision, RuleException, Wording
from genes.queries import delivery
from genes.queries.exceptions import pauses_of
from genes.queries.generations import entries_as_of
from genes.queries.trial import Record, is_noisy
from learning import approvals, projects
from learning.accounts.access import SYSTEM
from learning.errors import GeneTreeError
from learning.jobs import claimable_jobs, run_job
from learning.models import Approval, Mode, Role
from tests.support.cast import Person, make_cast, settle
from tests.support.leftovers import tables_holding
from tests.support.tree import TreeDriver, banned_call, check_tool, new_id, text_rule

NAMES = ["teacher", "teammate", "admin"]
people = st.sampled_from(NAMES)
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
    @initialize(
        mode=st.sampled_from(Mode.values[1:]),
        tools=st.sampled_from([0] * 7 + [7]),
        lock=st.booleans(),
    )
    def start(self, mode, tools, lock):
        self.traveller = time_machine.travel(timezone.now())
        self.clock = self.traveller.start()
        self.cast = make_cast(new_id())
        self.cast.set_mode(mode)
        self.tree = TreeDriver(self.cast)
        self.genes = Gene.objects.filter(project=self.cast.project).order_by("pk")
        self.sent, self.frozen, self.went_live_trusted, self.erased = [], {}, set(), set()
        self.holds, self.admin_decided = {}, False
        guard = self.tree.teach_through_agent(self.cast.teacher, banned_call("print"))
        self.tree.press(self.cast.admin, guard, "right")
        exceptions.set_locked(self.cast.admin.actor, guard, lock)
        self.tree.teach_through_agent(self.cast.teammate, banned_call("eval"))
        for _ in range(tools):
            self.tree.propose(self.cast.teacher, check_tool(new_id().replace("-", "")))

    def pick(self, rows, number):
        rows = list(rows)
        return rows[number % len(rows)] if rows else None

    def send(self, name, event):
        self.sent.append((name, event))
        body = {"host": "claude", "checkout": "laptop", "events": [event]}
        assert getattr(self.cast, name).agent.post("sync", body).json()["refused"] == []

    def live(self, number):
        return self.pick(self.genes.live(), number)

    def submit_twice(self, name, action, *arguments, **options):
        """On a page. A refusal is fine; a second effect is not."""
        self.admin_decided |= name == "admin"
        after = []
        for _ in range(2):
            with suppress(GeneTreeError):
                action(getattr(self.cast, name).actor, *arguments, **options)
            rows = Revision.objects, RuleException.objects, Invitation.objects, Approval.objects
            after.append([list(self.genes.values()), *(each.count() for each in rows)])
        assert after[0] == after[1]

    @rule(
        name=people,
        stance=stances,
        to_team=st.booleans(),
        wait=st.sampled_from([True, True, False]),
    )
    def teach_repeat_or_contradict(self, name, stance, to_team, wait):
        key = f"canary{new_id()[3:]}x"
        event = {"type": "message", "id": new_id(), "conversation": new_id(), "explicit": to_team}
        self.send(name, event | {"text": f"{'' if to_team else 'remember: '}{stance} for {key}."})
        if wait:
            settle()

    @rule(
        name=people,
        number=picks,
        verb=st.sampled_from(["allow", "pause", "resume", "stop", "share", "undo", "undo"]),
    )
    def say_a_command(self, name, number, verb):
        gene = self.live(number)
        text = verb if verb == "undo" or not gene or number > 25 else f"{verb} {gene.label}"
        self.send(name, {"type": "message", "id": new_id(), "conversation": "work", "text": text})
        settle()

    @rule(
        name=people,
        number=picks,
        way=st.sampled_from(["page", "api", "agent"]),
        what=st.sampled_from(["narrow", "reword", "end"]),
        wait=st.booleans(),
    )
    def edit(self, name, number, way, what, wait):
        gene = self.live(number)
        if gene is None:
            return
        changes = {"sentence": f"Keep {new_id()} tidy."}
        if what == "end":
            changes = {"ends_at": timezone.now() + timedelta(hours=2)}
        elif what == "narrow" and gene.is_check:
            changes = {"definition": gene.wording.definition | {"exclude": [f"{new_id()}/**"]}}
        if way == "page":
            draft = replace(gene.draft(), **changes)
            self.submit_twice(name, editing.revise_gene, gene, draft, seen=gene.revision)
        else:
            api = getattr(getattr(self.cast, name), way)
            assert api.post(f"genes/{gene.pk}/revisions", changes).status_code < 500
        if wait or self.admin_decided:
            settle()

    @rule(name=people, number=picks, verdict=st.sampled_from(["real", "false"]))
    def change_marks(self, name, number, verdict):
        if gene := self.pick(self.genes.filter(hits__isnull=False).distinct(), number):
            for hit in gene.hits.order_by("-pk")[:3]:
                self.submit_twice(name, trial.mark_hit, hit, verdict)

    @rule(name=people, number=picks, scope=st.sampled_from(["file", "line"]))
    def exempt(self, name, number, scope):
        if hit := self.pick(Hit.objects.filter(project=self.cast.project).order_by("pk"), number):
            self.submit_twice(name, exceptions.exempt, hit, scope)
            settle()

    @rule(name=people, number=picks, locked=st.booleans())
    def lock(self, name, number, locked):
        if gene := self.live(number):
            self.submit_twice(name, exceptions.set_locked, gene, locked)

    @rule()
    def pass_an_end_date(self):
        self.clock.shift(timedelta(hours=3))
        expiry.end_temporary_rules()
        assert not self.genes.live().filter(wording__ends_at__lte=timezone.now())

    @rule(name=st.sampled_from(NAMES[:2]), erase_words=st.booleans())
    def leave_and_come_back(self, name, erase_words):
        user, project = getattr(self.cast, name).user, self.cast.project
        projects.set_role(SYSTEM, project, user, None, erase_words=erase_words)
        assert not self.genes.live().filter(owner=user)
        assert not Message.objects.filter(project=project, person=user).exclude(text="")
        projects.set_role(SYSTEM, project, user, Role.MEMBER)
        setattr(self.cast, name, Person(user, project))
        self.holds = {key: held for key, held in self.holds.items() if key[1] != user}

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
                hits = [
                    {"id": new_id(), "gene": gene.pk, "path": "a.py", "line": 1, "excerpt": verdict}
                ]
                hits *= gene.is_check
                turn = {"type": "turn", "id": new_id(), "turn": new_id(), "conversation": "work"}
                self.send(name, turn | {"delivered": [gene.pk], "reply": verdict, "hits": hits})
            settle()

    @rule(name=people, number=picks, action=st.sampled_from(["right", "right", "share", "stop"]))
    def press(self, name, number, action):
        if gene := self.live(number):
            self.submit_twice(name, review.review_gene, gene, action)

    @rule(number=picks, agree=st.booleans())
    def decide(self, number, agree):
        waiting = Approval.objects.filter(project=self.cast.project, state="open").order_by("pk")
        if approval := self.pick(waiting, number):
            basis = approvals.SUBJECTS[approval.subject_kind].basis(approval.subject_id)
            decide = approvals.approve if agree else approvals.deny
            self.submit_twice("admin", decide, approval, basis, "Because.")
            assert Approval.objects.get(pk=approval.pk).state != "open"

    @rule(name=people, number=picks, choice=st.sampled_from(["accept", "decline", "both"]))
    def answer(self, name, number, choice):
        if invitation := self.pick(self.tree.invitations(), number):
            self.submit_twice(name, answers.answer_invitation, invitation, choice)

    @rule(mode=st.sampled_from(Mode.values))
    def change_mode(self, mode):
        self.admin_decided = True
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
        if message := self.pick(said.filter(text__contains="canary"), number):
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
        approved = Approval.objects.filter(state="approved", subject_kind="gene")
        approved = approved.values("subject_id")
        for gene in in_force.exclude(pk__in=approved):
            if gene.pk not in self.went_live_trusted or not (gene.state == "active" or gene.held):
                assert not gene.entry.everyone
                assert set(gene.entry.only_for) <= gene.teachers()

    def what_protected_genes_hold(self):
        """By gene and person. Their own pause, request or rival rule excuses them from one."""
        project, holds = self.cast.project, {}
        protected = {g.pk: g for g in self.genes.live() if g.is_protected_in(project)}
        for user in (getattr(self.cast, name).user for name in NAMES):
            paused = pauses_of(project, user, protected)
            for gene in delivery.genes_in_force(project, user):
                if gene["id"] in protected:
                    words = gene["definition"] or (gene["sentence"], gene["text"])
                    holds[gene["id"], user] = (words, gene["ends_at"], gene["held"])
                    assert gene["id"] not in paused or user.pk in self.pausers()
        return holds

    def pausers(self):
        pauses = RuleException.objects.filter(project=self.cast.project, kind="pause")
        return pauses.values_list("person", flat=True)

    @invariant()
    def only_a_signed_in_admin_loosens_an_approved_or_locked_gene_for_others(self):
        before, self.holds = self.holds, self.what_protected_genes_hold()
        admin_decided, self.admin_decided = self.admin_decided, False
        for (gene_id, user), (words, ends_at, held) in () if admin_decided else before.items():
            now = self.holds.get((gene_id, user))
            if now in ((words, ends_at, held), (words, ends_at, False)):
                continue
            if ends_at and ends_at <= timezone.now():
                continue
            gene = Gene.objects.get(pk=gene_id)
            assert gene.in_force
            assert (now, gene.is_check, gene.locked) == (None, False, False)
            objected = gene.invitations.filter(asked_by=user, state="open")
            assert objected or gene.challenged_by.filter(challenger__sources__person=user)

    @invariant()
    def a_personal_gene_holds_its_owner_alone(self):
        for gene in self.genes.exclude(owner=None).filter(state__in=Gene.IN_FORCE):
            assert not gene.entry.everyone
            assert set(gene.entry.only_for) <= {gene.owner_id}
            assert not approvals.open_approval(gene)

    @invariant()
    def level_and_state_follow_from_the_evidence(self):
        for gene in self.genes.filter(state__in=Gene.IN_FORCE):
            assert gene.level == Record.of(gene).level()
            if gene.state == "active" and not gene.is_protected_in(self.cast.project):
                assert gene.approved or not is_noisy(gene)

    @invariant()
    def a_waiting_edit_has_an_approval_and_a_live_gene(self):
        edits = Revision.objects.filter(project=self.cast.project)
        asked = Approval.objects.filter(project=self.cast.project, subject_kind="revision")
        waiting = edits.filter(state="waiting", gene__in=self.genes.live())
        assert {edit.pk for edit in waiting} == {a.subject_id for a in asked.filter(state="open")}

    @invariant()
    def the_newest_generation_is_what_is_in_force(self):
        entries = entries_as_of(self.cast.project, self.tree.generation())
        in_force = self.genes.filter(state__in=Gene.IN_FORCE).values_list("pk", "state")
        assert [(e.gene_id, e.state) for e in entries if e.in_force] == list(in_force)
        assert not Invitation.objects.filter(state="open", gene__state__in=Gene.ENDED)

    def teardown(self):
        try:
            settle()
        finally:
            self.traveller.stop()
        assert not Revision.objects.filter(state="verifying")
        assert not Gene.objects.filter(verified_at=None).exclude(state__in=Gene.ENDED)
        assert not Gene.objects.filter(state="verifying")


def test_the_trees_promises_hold_whatever_happens(real_commits, judge):
    script(judge)
    examples = int(os.environ.get("STATE_MACHINE_EXAMPLES", "6"))
    limits = settings(
        max_examples=examples,
        stateful_step_count=30,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(TreeMachine, settings=limits)
