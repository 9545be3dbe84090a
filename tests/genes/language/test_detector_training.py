import pytest

from genes.language.classifier.passages import prose
from genes.language.training.corpus import LABELS, Augmenter, Message, read_messages
from genes.language.training.linear import fit_ngrams
from genes.language.training.thresholds import (
    LIKELY_FALSE_ALARMS,
    SURE_FALSE_ALARMS,
    Scored,
    choose_thresholds,
    report,
)
from learning.errors import InvalidInput


@pytest.fixture(scope="module")
def messages():
    return read_messages()


def test_every_writer_covers_every_label(messages):
    for writer in {message.writer for message in messages}:
        assert {m.label for m in messages if m.writer == writer} == set(LABELS)


def test_no_message_is_both_lasting_and_not(messages):
    lasting = {prose(m.text) for m in messages if m.lasting}
    assert not lasting & {prose(m.text) for m in messages if not m.lasting}


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    (tmp_path / "team-1.txt").write_bytes(b"\xef\xbb\xbfguard\tno tabs\\never\r\n\r\n")
    assert read_messages(tmp_path) == [Message("guard", "no tabs\never", "team")]


@pytest.mark.parametrize("line", ["rule\tno tabs", "guard no tabs", "guard\t "])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "team-1.txt").write_text(f"task\tadd a footer\n{line}\n")
    with pytest.raises(InvalidInput, match=r"team-1\.txt, line 2"):
        read_messages(tmp_path)


def test_the_seed_decides_the_examples(messages):
    first, again, other = (Augmenter(messages[::20], seed).examples() for seed in (1, 1, 2))
    assert first == again != other


def test_the_ngram_model_learns_from_a_small_sample(messages):
    model = fit_ngrams(messages[::20], seed=0)
    assert model.score("we never use tabs in this repo") > 0 > model.score("add a login page")


def test_thresholds_let_the_stated_share_of_ordinary_traffic_through():
    held_out = [Scored(Message("task", "", "a", True), score / 1000) for score in range(1000)]
    held_out += [Scored(Message(label, "", "a"), 5) for label in ("guard", "oneoff")]
    rows = [line.split() for line in report(held_out, *choose_thresholds(held_out))]
    assert ["guard", "1", "100.0%", "100.0%"] in rows
    assert ["task", "1000", f"{LIKELY_FALSE_ALARMS:.1%}", f"{SURE_FALSE_ALARMS:.1%}"] in rows
