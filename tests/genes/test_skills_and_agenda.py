import io
import zipfile
from datetime import UTC, datetime

import pytest
import time_machine
from django.db import IntegrityError

from genes.actions import agenda, skills
from genes.language.skill_format import read_skill
from genes.models import Duty, Skill, Turn
from learning.errors import Conflict, InvalidInput, NotAllowed, TooLarge
from tests.support.tree import banned_call, fresh, text_rule

RULE = "Ask before you rename a public endpoint."
MANIFEST = "---\nname: pdf-forms\ndescription: Fill in PDF forms.\n---\nUse the form tool.\n"


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return buffer.getvalue()


def skills_of(tree, person):
    return {skill["name"]: skill["files"] for skill in tree.view(person)["skills"]}


def test_the_own_skill_keeps_its_name_and_holds_only_the_persons_rules(cast, tree):
    tree.teach_through_agent(cast.teacher, text_rule(RULE))
    tree.teach_through_agent(cast.teammate, text_rule("Reply in French."))
    for person, own, other in (cast.teacher, RULE, "French"), (cast.teammate, "French", RULE):
        manifest = skills_of(tree, person)["shop-practices-1"]["SKILL.md"]
        assert read_skill(manifest.encode()).name == "shop-practices-1"
        assert own in manifest
        assert other not in manifest


def test_an_imported_skill_is_delivered_unchanged_and_takes_no_rules(cast, tree):
    upload = zipped(
        {"pdf-forms/SKILL.md": MANIFEST, "pdf-forms/notes/a.md": "A", "__MACOSX/x": "?"}
    )
    imported = skills.import_skill(cast.admin.actor, cast.project, read_skill(upload))
    rule = tree.teach_through_agent(cast.teacher, text_rule("Flatten PDF forms before sending."))
    assert skills_of(tree, cast.teacher)["pdf-forms"] == {"SKILL.md": MANIFEST, "notes/a.md": "A"}
    assert not rule.skill.imported
    with pytest.raises(InvalidInput):
        skills.move_rule(cast.admin.actor, rule, imported)
    with pytest.raises(IntegrityError):
        Skill.objects.update(files={})
    with pytest.raises(Conflict):
        skills.import_skill(cast.admin.actor, cast.project, read_skill(upload))
    with pytest.raises(NotAllowed):
        skills.set_skill_enabled(cast.teacher.actor, imported, False)


def test_an_imported_skill_that_no_longer_matches_its_hash_is_withheld(cast, tree, caplog):
    Skill.objects.create(project=cast.project, number=1, files={"SKILL.md": "?"}, source_hash="0")
    assert skills_of(tree, cast.teacher) == {}
    assert "source hash" in caplog.text


@pytest.mark.parametrize(
    ("upload", "error", "cause"),
    [
        (b"Just text", InvalidInput, "must start with"),
        (b"---\nname: [\n---", InvalidInput, "not valid YAML"),
        (MANIFEST.replace("pdf-forms", "../up").encode(), InvalidInput, "name"),
        (zipped({"SKILL.md": MANIFEST, "../up.md": "x"}), InvalidInput, "outside"),
        (zipped({"SKILL.md": MANIFEST, "logo.png": b"\x89PNG\xff"}), InvalidInput, "logo.png"),
        (zipped({"SKILL.md": MANIFEST + " " * 2_000_000}), TooLarge, "at most"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_skill_is_refused_with_its_cause(upload, error, cause):
    with pytest.raises(error, match=cause):
        read_skill(upload)


def test_a_skill_saved_on_windows_reads_like_any_other():
    assert read_skill(MANIFEST.replace("\n", "\r\n").encode("utf-8-sig")).name == "pdf-forms"


def instructions(tree, person, text):
    event = {"type": "instructions", "id": str(hash(text)), "files": {"AGENTS.md": text}}
    tree.sync(person, event)


def told(tree, person, checkout="laptop"):
    genes = tree.sync(person, checkout=checkout)["view"]["genes"]
    return {gene["id"]: gene["told"] and not gene["stated_in"] for gene in genes}


def test_a_rule_in_the_instruction_file_is_not_restated_but_may_gain_a_guard(cast, tree):
    cast.set_mode("trusted_automatic")
    before = tree.teach(cast.teacher, RULE)
    instructions(tree, cast.teacher, f"# Rules\n\n- {RULE}\n- Never call print().\n")
    guard = tree.teach_through_agent(cast.teacher, banned_call("print"))
    assert told(tree, cast.teacher) == {before.pk: False, guard.pk: False}
    assert tree.view(cast.teacher)["genes"][1]["definition"]
    assert tree.view(cast.teacher)["genes"][0]["stated_in"] == ["AGENTS.md"]
    assert told(tree, cast.teacher, "desktop") == {before.pk: True, guard.pk: True}
    assert told(tree, cast.teammate) == {before.pk: True, guard.pk: True}
    instructions(tree, cast.teacher, "# Rules\n")
    assert told(tree, cast.teacher) == {before.pk: True, guard.pk: True}


def agenda_at(tree, person, *moment):
    with time_machine.travel(datetime(*moment, tzinfo=UTC)):
        agenda.add_due_duties()
    return person.agent.get("agenda").json()["items"]


@pytest.fixture
def schedule(cast, tree):
    with time_machine.travel(datetime(2030, 1, 1, tzinfo=UTC)):
        words = "every monday at 9am, check the dependencies for updates"
        gene = tree.teach(cast.teacher, words, timezone="Asia/Tokyo")
        assert (gene.kind, gene.wording.cadence.split()[:2]) == ("schedule", ["0", "9"])
        yield gene


def test_a_schedule_is_offered_and_never_started_unasked(cast, tree, schedule):
    assert [invitation.kind for invitation in tree.invitations()] == ["schedule"]
    assert agenda_at(tree, cast.teacher, 2030, 2, 1) == []
    tree.answer(cast.teacher, "decline")
    assert (fresh(schedule).kind, Duty.objects.count()) == ("lesson", 0)


def test_an_accepted_schedule_falls_due_in_its_time_zone_and_does_not_pile_up(cast, tree, schedule):
    tree.answer(cast.teacher, "accept")
    assert agenda_at(tree, cast.teacher, 2030, 1, 6, 23, 59) == []
    [item] = agenda_at(tree, cast.teacher, 2030, 1, 7, 0, 1)
    assert agenda_at(tree, cast.teacher, 2030, 2, 7) == [item]
    assert agenda_at(tree, cast.teammate, 2030, 2, 7) == []
    assert tree.sync(cast.teacher, moment="start")["agenda"] == [item]
    assert tree.sync(cast.teacher, moment="prompt")["agenda"] == []
    tree.turn(cast.teacher, duty=item["duty"])
    assert Turn.objects.get().duty == schedule.duty
    assert cast.teacher.agent.post(f"agenda/{item['id']}/done").status_code == 204
    tree.press(cast.teacher, schedule, "stop")
    assert agenda_at(tree, cast.teacher, 2030, 3, 7) == []


def test_a_duty_can_be_rescheduled(cast, tree, schedule):
    tree.answer(cast.teacher, "accept")
    with pytest.raises(InvalidInput, match="time zone"):
        agenda.reschedule_duty(cast.teacher.actor, schedule.duty, "0 9 * * *", "Mars")
    agenda.reschedule_duty(cast.teacher.actor, schedule.duty, "30 8 * * *", "Europe/Berlin")
    assert Duty.objects.get().next_due_at == datetime(2030, 1, 1, 7, 30, tzinfo=UTC)


def test_a_commitment_waits_for_its_own_persons_next_agent(cast, tree):
    item = cast.teacher.agent.post("agenda", {"text": "Remove the flag after the release."}).json()
    assert tree.sync(cast.teacher, moment="start")["agenda"] == [item]
    assert tree.sync(cast.teammate, moment="start")["agenda"] == []
    assert cast.teammate.agent.post(f"agenda/{item['id']}/done").status_code == 404
