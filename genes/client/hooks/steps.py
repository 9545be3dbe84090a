"""Does what a hook call stands for. Modules that no tool call needs are imported late."""

from __future__ import annotations

from genes.client.hooks import delivery, tool_calls
from genes.client.hooks.problems import ASK, DENY, paragraphs, size_of
from genes.client.hosts.base import Kind, Response
from genes.client.storage import cache
from genes.language.origin import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from genes.client.hooks.session import Session
    from genes.client.hosts.base import Step, ToolCall


def at_tool_call(session: Session, call: ToolCall, cwd: str) -> Response:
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
        if turn.take_rules_due():
            text = paragraphs(text, delivery.pinned_news(session, size_of(text)))
    if session.checks.scopes:
        paths = tool_calls.touched_paths(session, call, cwd)
        text = paragraphs(text, delivery.for_paths(session, paths, size_of(text)))
    return text


def relay_notes(session: Session) -> None:
    """This host shows the person nothing, so the agent does, after its next tool call."""
    view = cache.load_view(session.connection)
    genes = view["genes"] if view else []
    own = [f"“{gene['sentence'].removesuffix('.')}”" for gene in genes]
    own += [gene["reminder"] for gene in genes if gene["reminder"]]
    session.turn.keep_notes([_without_other_rules(line, own) for line in session.notes.lines])
    session.notes.lines = []


def _without_other_rules(line: str, own: list[str]) -> str:
    """A question can quote a teammate's unapproved rule, which must not reach this agent."""
    import re

    text, reply, choices = line.rpartition(" Reply “") if " Reply “" in line else (line, "", "")
    quoted = [re.escape(words) for words in own if words in text]
    parts = re.split(f"({'|'.join(quoted)})", text) if quoted else [text]
    parts[::2] = [re.sub("(?s)^[^“]*”|“.*”|“.*", "another rule", part) for part in parts[::2]]
    return "".join([*parts, reply, choices])


def at_other_step(session: Session, step: Step) -> str:
    """Returns the text for the model."""
    match step.kind:
        case Kind.REPLY:
            session.turn.record(reply=step.text)
        case Kind.COMPACTED:
            session.told.replace(delivery.forgotten(session.told.read()))
            return delivery.pinned_news(session)
        case Kind.FORGOT if session.turn.is_new_compaction(step.id):
            session.told.replace(delivery.forgotten(session.told.read()))
            session.turn.mark_rules_due()
        case Kind.SCHEDULING:
            from genes.client.hooks.speaker import note_scheduled

            note_scheduled(session, [step.text], durable=step.background)
        case Kind.OPENED:
            from genes.client.hooks.turn_start import begin_conversation

            return begin_conversation(session)
        case Kind.CLOSED:
            from genes.client.hooks.turn_report import close_conversation

            close_conversation(session)
        case Kind.PROMPT if _is_within_turn(session, step.text):
            pass
        case Kind.PROMPT | Kind.SUBAGENT | Kind.END:
            return _at_boundary(session, step)
    return ""


def _at_boundary(session: Session, step: Step) -> str:
    from genes.client.worktree.snapshots import PendingSnapshot

    # git works while the modules below are imported.
    pending = PendingSnapshot(session.connection.root)
    if step.kind == Kind.END:
        from genes.client.hooks.speaker import note_scheduled, withdraw_continuation
        from genes.client.hooks.turn_end import end_turn

        with session.notes:
            note_scheduled(session, step.scheduled)
            if step.repeated and step.first_prompt:
                withdraw_continuation(session, step.first_prompt)
        return end_turn(session, step.text, pending, step.repeated, step.background).objection
    from genes.client.hooks.turn_start import begin_from_prompt, begin_subagent

    if step.kind == Kind.SUBAGENT:
        return begin_subagent(session, step.subagent, pending)
    return begin_from_prompt(session, step.text, step.id, pending)


def _is_within_turn(session: Session, prompt: str) -> bool:
    """A subagent's task, or our own reason to continue, which some hosts send as a prompt."""
    turn = session.turn
    # The reasons of several hooks come as one prompt, in which ours need not be the first.
    is_ours = prompt.lstrip().startswith(MARK) or (turn.continued and f"\n{MARK}" in prompt)
    return bool(session.subagent) or (turn.running and is_ours)
