"""Messages that allow, pause, resume, stop, share or undo."""

import pytest

from genes.language.replies import parse_command


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("allow G12", ("allow", (12,), 0)),
        (" `Allow g12`.\n", ("allow", (12,), 0)),
        ("allow G12, G7 and G12", ("allow", (12, 7), 0)),
        ("stop G3!", ("stop", (3,), 0)),
        ("share G3", ("share", (3,), 0)),
        ("undo", ("undo", (), 0)),
        ("pause", ("pause", (), 3600)),
        ("pause G12 30m", ("pause", (12,), 1800)),
        ("pause for a day", ("pause", (), 86_400)),
        ("pause 52 weeks", ("pause", (), 7 * 86_400)),
        ("resume", ("resume", (), 0)),
        ("genetree resume G12", ("resume", (12,), 0)),
    ],
)
def test_a_message_of_its_own_is_a_command(text, expected):
    assert parse_command(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("stop", "allow", "allow 12", "allow G12?", "don't allow G12", "stop G12 from firing"),
        *("undo that", "undo G12", "pause the deploy", "pause 0h", "resume 2h", "allow G12 2h"),
        "pause" + " " * 500 + "the deploy",
    ],
)
def test_other_messages_are_not(text):
    assert parse_command(text) is None
