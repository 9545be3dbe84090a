import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genes.language.classifier.model import WEIGHTS_PATH, Detector
from genes.language.detector import LIKELY, SURE, lasting_probability

LONG_TASK = (
    "The importer reads a folder of invoices and writes one row for each. Add a progress bar "
    "to it. It should show the file name and the count so far. Then update the readme with a "
    "screenshot. The sample files are in fixtures/invoices. After that, look at why the last "
    "file takes so long to parse. I suspect the PDF library. Profile it and tell me what you "
    "find. Finally bump the version and open a pull request. "
)


@pytest.mark.parametrize("name", ["frobnicate", "zork()", "left-pad", "os.popen", "`qux`"])
@pytest.mark.parametrize(
    "shape",
    [
        "never call {}",
        "never run {}",
        "stop using {}",
        "use wibble, not {}",
        "stop using {} in this repo, use logging",
        "Add a total function. Never use {}.",
    ],
)
def test_a_plain_rule_is_sure_whatever_it_names(shape, name):
    assert lasting_probability(shape.format(name)) >= SURE


@pytest.mark.parametrize(
    "text",
    [
        "stop using print in this repo, use logging",
        "Add a total function. Never use print.",
        "use ruff, not flake8",
        "use flake8, not ruff",
        "以后别用 var，用 const",
        "nunca uses tabuladores en este repo",
        "from now on, ask before you change the schema",
        "every Monday, check for outdated dependencies",
    ],
)
def test_a_clear_correction_is_sure(text):
    assert lasting_probability(text) >= SURE


@pytest.mark.parametrize(
    "text",
    [
        "no worries, carry on",
        "no, the other branch",
        "skip the tests this once",
        "Add a total function.",
        "the upload never finishes on slow connections",
        "should we always pin our dependencies?",
        "WARNING: do not use this build in production\nwhat does that mean?",
        "summarise this:\n\n# Widgets\n\nDo not use the sync client.\nAlways call init first.",
        "what is this file for?\n```\nNever use print. Always use logging.\n```",
        LONG_TASK,
    ],
)
def test_an_ordinary_message_is_not_even_suggested(text):
    assert lasting_probability(text) < LIKELY


def test_a_rule_is_found_at_the_end_of_a_long_task():
    assert lasting_probability(LONG_TASK * 2 + "From now on, never use print here.") >= LIKELY


def test_a_rule_is_found_after_a_huge_log():
    log = "".join(f"2026-01-01 10:00:00 worker {number} started\n" for number in range(1000))
    assert lasting_probability(f"{log}stop using print in this repo, use logging") >= SURE


def test_case_and_spacing_change_nothing():
    assert lasting_probability("  DON’T   use Eval\r\n") == lasting_probability("don't use eval")


@pytest.mark.parametrize("text", ["", " \r\n\t"])
def test_an_empty_message_scores_zero(text):
    assert lasting_probability(text) == 0


@given(st.text(st.characters(), max_size=60))
def test_any_text_gets_a_probability(text):
    assert 0 <= lasting_probability(text) <= 1


@pytest.mark.parametrize("unit", ["a", "```", "```\n", ". ", "\ud800", "ﷺ", "a.", "\n"])
def test_a_huge_repetitive_message_makes_no_gene(unit):
    assert lasting_probability(unit * 50_000) < SURE


def test_another_process_gives_the_same_score_without_training_libraries():
    program = (
        "import sys; from genes.language.detector import lasting_probability as p;"
        "print(p('we keep views thin'), {'torch', 'sklearn', 'scipy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.split() == [str(lasting_probability("we keep views thin")), "set()"]


def test_the_weights_stay_under_five_megabytes():
    assert WEIGHTS_PATH.stat().st_size < 5_000_000


def test_saved_thresholds_are_the_scores_that_become_likely_and_sure(tmp_path):
    detector = Detector.load(WEIGHTS_PATH)
    low, high = "add a footer", "never use tabs"
    moved = replace(detector, likely_score=detector.score(low), sure_score=detector.score(high))
    moved.save(tmp_path / "weights.npz")
    loaded = Detector.load(tmp_path / "weights.npz")
    assert [loaded.probability(low), loaded.probability(high)] == pytest.approx([LIKELY, SURE])
