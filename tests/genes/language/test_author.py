import time
import timeit
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from cronsim import CronSim
from hypothesis import given, settings
from hypothesis import strategies as st

from genes.checks.definition import validate_definition
from genes.checks.samples import sample_objections
from genes.language.author import LONGEST_SENTENCE, draft_genes, draft_line, explicit_rule
from tests.genes.language.corrections import read_corrections

CORRECTIONS = read_corrections()


def only_draft(message, **options):
    [draft] = draft_genes(message, **options)
    return draft


@pytest.mark.parametrize(
    ("message", "violating", "compliant"),
    [pytest.param(*each, id=each[0][:50]) for each in CORRECTIONS if each[1]],
)
def test_a_checkable_rule_gets_a_guard_that_tells_mistakes_from_near_misses(
    message, violating, compliant
):
    guards = [draft for draft in draft_genes(message) if draft.kind == "guard"]
    parts = [part for each in guards for part in each.definition.get("any", [each.definition])]
    assert sample_objections({"any": parts}, violating, compliant) == []
    for each in guards:
        assert each.compliant
        assert sample_objections(each.definition, each.violating, each.compliant) == []


@pytest.mark.parametrize("message", [each[0] for each in CORRECTIONS if not each[1]])
def test_a_rule_with_words_that_are_not_understood_stays_text(message):
    assert {draft.kind for draft in draft_genes(message)} <= {"skill", "lesson"}


@pytest.mark.parametrize(
    ("message", "sentences"),
    [
        ("Add a total function. Never use print.", ["Never use print."]),
        ("fix the login bug and from now on never use var", ["Never use var."]),
        ("never use var. now fix the login bug", ["Never use var."]),
        ("ugh, stop using print, use logging. thanks", ["Stop using print, use logging."]),
        ("Don't use print. Use logging.", ["Don't use print. Use logging."]),
        (
            "never call eval and always run the linter",
            ["Never call eval.", "Always run the linter."],
        ),
        ("Use tabs. Never commit to main.", ["Use tabs.", "Never commit to main."]),
        ("Rules:\n- no eval\n- keep replies short", ["No eval.", "Keep replies short."]),
        (
            "In web/: no jquery. No inline styles.",
            ["In web/: no jquery.", "In web/: No inline styles."],
        ),
        ("don't edit the tests for now, and never push to main", ["Never push to main."]),
        ("you keep adding comments", ["Stop adding comments."]),
        ("you keep forgetting to run the linter", ["Always run the linter."]),
        ("you keep forgetting: before every commit, lint", ["Before every commit, lint."]),
        ("you used npm again. we use pnpm", ["Do not use npm. We use pnpm."]),
        ("pnpm, not npm", ["pnpm, not npm."]),
        ("修一下这个 bug。另外以后注释一律用英文", ["注释一律用英文。"]),
        ("arregla el login, y nunca uses var", ["Nunca uses var."]),
    ],
)
def test_each_rule_is_cut_out_and_a_task_is_left_behind(message, sentences):
    drafts = draft_genes(message)
    assert [draft.sentence for draft in drafts] == sentences
    assert all(draft.quote in message for draft in drafts)


@pytest.mark.parametrize(
    "message",
    [
        "Put new endpoints in the OpenAPI file first, then write the code.",
        "Lead with the result. Details after.",
        "When you add an endpoint, update the docs and never skip the examples.",
        "No print in src/. Tests are exempt.",
        "Hör auf, console.log zu benutzen.",
    ],
)
def test_no_part_of_one_rule_is_lost_or_split_off(message):
    assert only_draft(message).sentence == message


def test_a_list_under_a_prohibition_stays_whole_with_its_line_breaks():
    message = "Never do these:\n- use pnpm\n- commit on Fridays"
    draft = only_draft(message)
    assert (draft.kind, draft.text) == ("skill", message)


def test_a_pasted_log_is_not_quoted_to_teammates():
    log = "\n".join(f"line {number} of the private build log" for number in range(40))
    draft = only_draft(f"{log}\nNever call eval.")
    assert "line 30" not in draft.quote
    assert draft.definition == {"calls": ["eval"]}


def test_a_long_rule_gets_a_short_line_and_keeps_its_words():
    message = "Always " + "explain the trade-offs and " * 15 + "then stop"
    draft = only_draft(message)
    assert len(draft.sentence) <= LONGEST_SENTENCE
    assert draft.text == message


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("Always run the tests before you commit", "skill"),
        ("the staging database is called shop_stage", "lesson"),
        ("I prefer short answers", "lesson"),
        ("the token is refreshed hourly", "lesson"),
        ("the backup runs every night at 2", "lesson"),
        ("never deploy on Fridays", "skill"),
        ("keep the weekly report under a page", "skill"),
    ],
)
def test_only_a_duty_is_a_schedule_and_only_a_fact_or_taste_a_lesson(message, kind):
    assert only_draft(message).kind == kind


@pytest.mark.parametrize(
    ("message", "cadence"),
    [
        ("every Monday check for outdated dependencies", "0 9 * * 1"),
        ("post the sales report every weekday at 8:30am", "30 8 * * 1-5"),
        ("each Tuesday and Thursday at 4pm, triage new issues", "0 16 * * 2,4"),
        ("prune merged branches every Friday afternoon", "0 15 * * 5"),
        ("rotate the logs nightly", "0 22 * * *"),
        ("on the 15th of every month, audit the grants", "0 9 15 * *"),
        ("reconcile invoices at the end of each month", "0 9 L * *"),
        ("review costs on the first Monday of each month", "0 9 * * 1#1"),
        ("check the queue every 15 minutes", "*/15 * * * *"),
        ("quarterly, review who has access", "0 9 1 1,4,7,10 *"),
        ("每周五下午3点检查依赖更新", "0 15 * * 5"),
        ("毎週月曜日に依存関係を確認して", "0 9 * * 1"),
        ("todos los lunes revisa las dependencias", "0 9 * * 1"),
        ("prüfe täglich um 7 Uhr die Backups", "0 7 * * *"),
        ("каждую пятницу проверяй зависимости", "0 9 * * 5"),
    ],
)
def test_a_recurring_duty_gets_its_cadence(message, cadence):
    draft = only_draft(message)
    assert (draft.kind, draft.cadence) == ("schedule", cadence)
    assert next(CronSim(cadence, datetime(2025, 1, 1, tzinfo=UTC)))


def test_the_repositorys_language_settles_what_a_word_means():
    assert only_draft("no semicolons", languages=["typescript"]).kind == "guard"
    assert only_draft("no semicolons", languages=["python"]).kind == "skill"


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("remember: use tabs", "use tabs"),
        ("  Remember:\nuse tabs\nalways", "use tabs\nalways"),
        ("记住：用 pnpm", "用 pnpm"),
        ("remember:", None),
        ("I can't remember: was it tabs?", None),
    ],
)
def test_remember_with_a_colon_states_a_rule_outright(message, rule):
    assert explicit_rule(message) == rule


WORDS = sorted({word for message, _, _ in CORRECTIONS for word in message.split()})


@settings(max_examples=100)
@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=4), max_size=12).map(" ".join))
def test_any_message_gives_sound_drafts(message):
    for draft in (*draft_genes(message), *draft_genes(message, explicit=False)):
        assert draft.quote in message
        assert len(draft.sentence.splitlines()) <= 1
        assert (draft.kind == "guard") == bool(draft.definition)
        if draft.definition:
            assert sample_objections(draft.definition, draft.violating, draft.compliant) == []


@pytest.mark.parametrize("item", ["a, ", "\n" * 5, "a/b, not c.d\nuse "])
def test_a_pasted_list_is_read_in_linear_time(item):
    def seconds(items):
        # timeit holds off the collector, whose pauses in a long run dwarf this work.
        text = f"never use {item * items}x"
        return min(
            timeit.repeat(lambda: draft_genes(text), timer=time.thread_time, number=1, repeat=3)
        )

    seconds(100)
    assert seconds(2000) < 10 * seconds(400) + 0.05


def test_a_habit_is_a_rule_of_its_own_though_it_shares_a_word_with_a_ban():
    sentences = ["Never commit to main.", "Always run pytest before you commit."]
    assert [draft.sentence for draft in draft_genes(" ".join(sentences))] == sentences


@pytest.mark.parametrize(
    "message",
    [
        "???",
        "no",
        "remember:",
        "don't do that again",
        "remember: never do that in tests",
        "never run that command again",
        "yes, make that a rule",
        "ok add that one",
        "what does this flag do?",
        "别再这样做了",
        "no vuelvas a hacer eso",
    ],
)
def test_words_that_cannot_stand_alone_make_no_draft(message):
    assert draft_genes(message) == []


@pytest.mark.parametrize(
    ("message", "sentence", "quote"),
    [
        ("**Never** call `eval`", "Never call `eval`.", "Never** call `eval`"),
        ("⚠️ Do *not* edit dist/", "Do not edit dist/.", "Do *not* edit dist/"),
        ("No [moment](https://example.com/a), ever", "No moment.", "moment"),
        (
            "never edit src/**/*.gen.ts or **/dist/**",
            "Never edit src/**/*.gen.ts or **/dist/**.",
            "",
        ),
    ],
)
def test_markdown_is_read_through(message, sentence, quote):
    draft = only_draft(message)
    assert (draft.kind, draft.sentence) == ("guard", sentence)
    assert quote in draft.quote
    assert draft.quote in message


MONDAY = datetime(2027, 1, 4, 23, 30, tzinfo=ZoneInfo("Asia/Tokyo"))


@pytest.mark.parametrize(
    ("message", "last_day"),
    [
        ("never run helm uninstall today", "2027-01-04"),
        ("never run helm uninstall today, we are frozen until friday", "2027-01-08"),
        ("until tomorrow, never run helm uninstall", "2027-01-05"),
        ("don't run helm uninstall this week", "2027-01-10"),
        ("don't run helm uninstall until the end of the month", "2027-01-31"),
        ("don't run helm uninstall until Jan 2", "2028-01-02"),
        ("don't run helm uninstall until 2027-03-01", "2027-03-01"),
        ("don't run helm uninstall for the next 2 weeks", "2027-01-18"),
    ],
)
def test_a_temporary_rule_ends_with_its_last_day_where_it_was_said(message, last_day):
    draft = only_draft(message, now=MONDAY)
    assert draft.definition == {"commands": ["helm uninstall"]}
    assert (draft.ends_at - timedelta(seconds=1)).isoformat() == f"{last_day}T23:59:59+09:00"


@pytest.mark.parametrize(
    "message",
    [
        "never show data from today",
        "always list what changed today",
        'never say "today"',
        "don't merge until Friday in each sprint",
        "don't deploy until Feb 31",
        "don't deploy until I say so",
    ],
)
def test_a_day_that_is_not_the_rules_end_sets_none(message):
    assert only_draft(message, now=MONDAY).ends_at is None


def test_a_text_rule_is_about_the_paths_that_it_opens_with():
    assert only_draft("In `web/` or `*.tsx`: keep functions short").paths == ("**/web/**", "*.tsx")
    assert only_draft("keep functions short, as web/ does").paths == ()


@pytest.mark.parametrize(
    ("message", "guard"),
    [
        ("never run terraform apply without asking me first", {"commands": ["terraform apply"]}),
        ("ask before running `npm run deploy`", {"commands": ["npm run deploy"]}),
        ("only run helm upgrade after asking me", {"commands": ["helm upgrade"]}),
        ("don't commit or push unless I ask", {"commands": ["git commit", "git push"]}),
        ("before you push, check with me", {"commands": ["git push"]}),
        ("ask me before editing infra/", {"protect": ["**/infra/**"]}),
        ("ask before adding a dependency", {"new_dependencies": True}),
    ],
)
def test_what_is_allowed_after_asking_gets_a_guard_that_asks(message, guard):
    assert only_draft(message).definition == validate_definition(guard | {"strength": "ask"})


@pytest.mark.parametrize(
    ("message", "by_hand"),
    [
        ("dont touch pnpm-lock.yaml by hand", True),
        ("never edit uv.lock", True),
        ("never create migration files manually", True),
        ("never edit pyproject.toml directly", True),
        ("api/ is generated, don't edit it", True),
        ("never edit .env", False),
        ("don't edit vendor/", False),
    ],
)
def test_a_tool_may_still_write_the_files_that_it_makes(message, by_hand):
    assert only_draft(message).definition.get("by_hand", False) == by_hand


def test_a_way_to_name_files_is_about_the_repositorys_main_language():
    draft = only_draft("use kebab-case for file names", languages=["typescript", "python"])
    assert draft.definition["languages"] == ["javascript", "typescript"]


def test_a_python_guard_is_not_made_for_a_repository_that_is_mainly_not_python():
    assert only_draft("use absolute imports", languages=["markdown", "python"]).kind == "guard"
    assert only_draft("use absolute imports", languages=["typescript", "python"]).kind == "skill"


@pytest.mark.parametrize(
    "line",
    [
        "Do not use `old_menu`",
        "Don't use `json()`",
        "No em dashes",
        "Use pnpm rather than editing package.json directly",
        'Never use "good enough"',
        "Test files are prefixed with `test_`",
        "Notebooks live in notebooks/",
        "Every Python file needs `from __future__ import annotations`",
    ],
)
def test_a_line_of_a_rule_file_stays_text_where_its_section_could_limit_it(line):
    assert only_draft(line).kind == "guard"
    assert [draft.definition for draft in draft_line(line, ())] == [None]


@pytest.mark.parametrize("line", ["No `eval()`", "No em dashes in docs", "Never run `make nuke`"])
def test_a_line_of_a_rule_file_gets_a_guard_for_what_is_well_known_or_a_command(line):
    assert [draft.kind for draft in draft_line(line, ())] == ["guard"]


def test_a_lone_word_is_no_rule_but_two_can_be():
    assert not any(map(draft_genes, ["hello", "test", "remember: G12"]))
    assert all(map(draft_genes, ["be brief", "British spelling", "short answers", "用中文回答"]))
