"""Tells the rules again after the person has rewound the conversation, which no hook reports."""

from __future__ import annotations

from genes.client.hosts import transcripts
from genes.client.storage import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hooks.session import Session


def note_prompt(session: Session, transcript: str) -> None:
    forget_if_rewound(session)  # The turn before may have called no tool.
    state = session.state
    known = [size for path, _, size in files.read_records(state.prompts) if path == transcript]
    files.write_records(state.prompts, [[transcript, sum(known), transcripts.size_of(transcript)]])
    if known:
        files.claim(state.maybe_rewound)


def forget_if_rewound(session: Session) -> bool:
    """Of parallel hooks, one gets True."""
    state = session.state
    for prompts in files.read_records(state.prompts) if state.may_be_rewound() else ():
        rewound = transcripts.claude_was_rewound(*prompts)
        if rewound is not None and files.remove(state.maybe_rewound) and rewound:
            state.told.forget()
            return True
    return False
