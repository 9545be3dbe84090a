"""Answers a hook around a tool call: the guards' decision, and the text that is due with it."""

from __future__ import annotations

from genes.client.hooks import tool_calls
from genes.client.hooks.problems import ASK, DENY, paragraphs, size_of
from genes.client.hosts.base import Response
from genes.language.origin import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hooks.session import Session
    from genes.client.hosts.base import ToolCall

MOST_PATHS = 1_000


def at_tool_call(session: Session, call: ToolCall, cwd: str) -> Response:
    if len(call.paths) > MOST_PATHS:
        del call.paths[MOST_PATHS:]
        session.notes.tell(f"Only the first {MOST_PATHS:,} files of a tool call were checked.")
    if call.done:
        response = Response(tool_calls.after_tool(session, call, cwd))
    else:
        response = tool_calls.before_tool(session, call, cwd)[0]
    # The reason for asking is shown to the person only.
    reaches_model = call.takes_context if call.done else session.host.takes_context_before_tool
    with session.notes:
        if response.decision == DENY or (reaches_model and response.decision != ASK):
            response.text = _with_additions(session, call, cwd, response.text)
        elif response.text and not response.decision:
            session.turn.defer(response.text)
            response.text = ""
    return response


def _with_additions(session: Session, call: ToolCall, cwd: str, text: str) -> str:
    """Adds what could not be handed over when it was due, and the rules about the call's paths."""
    turn, host = session.turn, session.host
    if call.done and not (host.takes_context_before_tool and host.takes_prompt_context):
        text = paragraphs(text, *turn.take("deferred"))
        if lines := turn.take("notes"):
            request = f"{MARK} Please pass these lines on to the person:"
            text = paragraphs(text, "\n".join([request, *lines]))
        are_due = turn.take_rules_due()
    else:
        are_due = _was_rewound(session)
    if are_due:
        from genes.client.hooks.delivery import pinned_news

        text = paragraphs(text, pinned_news(session, size_of(text)))
    paths = tool_calls.touched_paths(session, call, cwd) if session.checks.scopes else []
    if due := session.unheard_rules_about(paths):
        from genes.client.hooks.delivery import path_rules

        text = paragraphs(text, path_rules(session, due, size_of(text)))
    return text


def _was_rewound(session: Session) -> bool:
    if session.subagent or not session.state.may_be_rewound():
        return False
    from genes.client.hooks.rewinds import forget_if_rewound

    return forget_if_rewound(session)
