"""The agent's tools. Their docstrings are what the agent reads."""
# The SDK publishes these defaults in the schemas, and nothing changes them.
# ruff: noqa: B006

import json
import os
import time
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field

from genes.checks.definition import validate_definition
from genes.checks.describe import describe
from genes.checks.reference import LANGUAGE_REFERENCE
from genes.checks.samples import sample_objections
from genes.client.remote.server import ServerUnreachable, await_settled, request
from genes.client.remote.sync import current_view, sync
from genes.client.storage.connection import Connection, require_connection
from genes.client.storage.turn import Turn, all_turns
from genes.language.draft import Json, Kind
from genes.language.ranking import rank
from genes.protocol import SECRET_IN_DEFINITION
from learning.errors import InvalidInput
from learning.privacy.redaction import redact, redact_all

# Hosts give a tool call a minute at most.
GATE_WAIT_SECONDS = 40
LISTED_CHARACTERS = 20_000
REVISION_STATES = {
    "current": "is in force.",
    "verifying": "is stored and still being verified. Do not send it again.",
    "waiting": "waits for an admin. Until then the rule holds as it was.",
    "staged": "is staged. Until the project's mode changes, the rule holds as it was.",
    "did_not_pass": "did not pass. Answer the objection and send it again.",
    **dict.fromkeys(["withdrawn", "replaced", "undone"], "was overtaken by another."),
}
GATE_NAMES = {1: "program checks", 2: "diff review", 3: "real execution"}

Quote = Annotated[str, Field(description="The person's own words, copied exactly.")]
GeneId = Annotated[int | str, Field(description="The rule's number, as in G12.")]
Paths = Annotated[list[str], Field(description="Globs, if the rule is only about some files.")]
Violating = Annotated[
    list[Json], Field(description="Actions that the guard must hit. Make up any secret in them.")
]
Compliant = Annotated[list[Json], Field(description="Near misses that it must let through.")]


def propose_gene(
    kind: Kind,
    sentence: Annotated[str, Field(description="The rule in one line, in the person's language.")],
    quote: Quote = "",
    text: Annotated[str, Field(description="Details that do not fit in the sentence.")] = "",
    definition: Annotated[Json, Field(description=LANGUAGE_REFERENCE)] = {},
    violating: Violating = [],
    compliant: Compliant = [],
    cadence: Annotated[str, Field(description='For a schedule: cron, such as "0 9 * * 1".')] = "",
    incident: Annotated[Json, Field(description="Your action that was corrected.")] = {},
    audience: Literal["team", "personal"] = "team",
    paths: Paths = [],
    ends_at: Annotated[str, Field(description="A temporary rule's last day: YYYY-MM-DD.")] = "",
    repeats: list[int | str] = [],
    narrows: list[int | str] = [],
    replaces: list[int | str] = [],
) -> str:
    """Record one lasting rule, and get the verdict of GeneTree's gates on it.

    Use it when the person sets a rule for future conversations, never for a task or a limit on
    this task. One call is one requirement. `sentence` must make sense to someone who has not seen
    this conversation. Copy words from one of their last few messages into `quote`: without them it
    counts as your own conclusion, and may wait for an admin.

    Choose the strongest kind that fits:
    - guard: a program can decide it. Give `definition`, and at least two `violating` and two
      `compliant` samples. `incident` is your action that was corrected, in the form of a sample.
    - tool: the same, when only Python code can decide it.
    - skill: how work is done. Also choose this when unsure: a wrong guard is worse than none.
    - schedule: a recurring duty. Give `cadence`.
    - lesson: a fact or a taste.

    Teammates will read a "team" sentence, so make tastes and remarks about people "personal".
    Give `paths` and `ends_at` only if the person implies them. Name the rules in force that this
    one `repeats` (it asks nothing more), `narrows` (it is what is left of them) or `replaces` (it
    contradicts them); a rule that is merely on a similar subject is none of these.

    The guard language follows. If it is cut short here, it is whole in the description of
    `definition`, and try_guard with no arguments returns it.
    """
    optional = {"definition": definition or None, "incident": incident or None}
    proposal: Json = {
        "kind": kind,
        "sentence": sentence,
        "text": text,
        "cadence": cadence,
        **optional,
    }
    proposal |= {"violating": violating, "compliant": compliant, "paths": paths, "ends_at": ends_at}
    proposal |= {"audience": audience, "repeats": repeats, "narrows": narrows, "replaces": replaces}
    return _verdict(_await_gates(_connection(), _post_on_words("proposals", quote, proposal)))


def _post_on_words(path: str, quote: str, body: Json) -> Any:
    """A host does not tell an MCP server its conversation, so those at work here are named."""
    connection = _connection()
    sync(connection)  # The quoted message may still be in this checkout's queue.
    turns = sorted(all_turns(connection), key=Turn.last_active, reverse=True)
    running = [turn for turn in turns if turn.running] or turns[:1]
    conversations = list(dict.fromkeys(turn.conversation for turn in running if turn.conversation))
    sent = _redacted(body | {"quote": quote}) | {"conversation": conversations[:20]}
    return request(connection, "POST", path, sent)


def _redacted(fields: Json) -> Json:
    """A guard against secrets keeps its made-up samples, since the first gate must see it hit."""
    clean: Json = redact_all(fields)
    if "decisions" in fields:
        clean["decisions"] = list(map(_redacted, fields["decisions"]))
    if not (definition := fields.get("definition")):
        return clean
    if clean["definition"] != definition:
        raise InvalidInput(SECRET_IN_DEFINITION)
    samples = fields.get("violating", [])
    if clean.get("violating", []) != samples and sample_objections(
        definition, clean["violating"], []
    ):
        clean["violating"] = samples
    return clean


def _await_gates(connection: Connection, gene: Json) -> Json:
    deadline = time.monotonic() + GATE_WAIT_SECONDS
    # The proposal is stored, so an error now would only make the agent send it twice.
    with suppress(ServerUnreachable):
        gene = await_settled(connection, f"genes/{gene['id']}", deadline)
        sync(connection)
    return gene


def _verdict(gene: Json) -> str:
    name, reason = f"G{gene['id']}", gene["reason"].rstrip(".")
    if not gene["settled"]:
        headline = f"{name} is stored and still being verified. Do not propose it again."
    elif gene["state"] == "did_not_pass":
        headline = f"{name} did not pass. Answer the objections below and propose it again."
    elif gene["state"] == "retired":
        headline = f"{name} is not needed. {reason}."
    elif gene["waiting"]:
        headline = f"{name} passed the gates but is not in force. {reason}."
    else:
        headline = f"{name} passed the gates and is {gene['state'].replace('_', ' ')}."
    lines = [headline]
    for gate in gene["gates"]:
        number, outcome = gate["number"], gate["outcome"].replace("_", " ")
        lines.append(f"Gate {number}, {GATE_NAMES[number]}: {outcome}. {gate['detail']}")
    if gene["state"] == "did_not_pass" and reason not in "\n".join(lines):
        lines.append(f"{reason}.")
    if not gene["quotes"]:
        lines.append("It quotes no recent message of the person, so it is your own conclusion.")
    return "\n".join([*lines, gene["url"]])


def revise_gene(
    gene: GeneId,
    quote: Quote,
    sentence: str = "",
    text: str | None = None,
    definition: Annotated[
        Json, Field(description="The whole new guard, as for propose_gene.")
    ] = {},
    violating: Violating = [],
    compliant: Compliant = [],
    paths: Paths | None = None,
    ends_at: Annotated[str | None, Field(description='YYYY-MM-DD, or "" for no end.')] = None,
) -> str:
    """Change a rule because the person asked for that: narrow a guard that hits legitimate work,
    reword it, change its strength (a key of `definition`), or set its last day. It keeps its
    number and history, and what you leave out stays. list_rules with `gene` shows it whole.
    """
    filled = {
        "sentence": sentence,
        "definition": definition,
        "violating": violating,
        "compliant": compliant,
    }
    changes = {name: value for name, value in filled.items() if value}
    cleared = {"text": text, "paths": paths, "ends_at": ends_at}
    changes |= {name: value for name, value in cleared.items() if value is not None}
    path = f"genes/{_number(gene)}/revisions"
    revision = _await_revision(path, _post_on_words(path, quote, changes))
    news = f"{REVISION_STATES[revision['state']]} {revision['detail']}".strip()
    return f"The edit of G{revision['id']} {news}"


def _await_revision(path: str, revision: Json) -> Json:
    connection, deadline = _connection(), time.monotonic() + GATE_WAIT_SECONDS
    with suppress(ServerUnreachable):
        while revision["state"] == "verifying" and time.monotonic() < deadline:
            time.sleep(0.1)
            listed = request(connection, "GET", f"{path}?limit=1000")["items"]
            revision = next(each for each in listed if each["revision"] == revision["revision"])
        sync(connection)
    return revision


def withdraw_gene(gene: GeneId, quote: Quote) -> str:
    """Take a rule out of force because the person lifted it for good ("forget that rule"), or
    because it was drafted from words that were no rule. If it is not theirs alone, those who
    decide are asked. Never use it to get past a rule that is in your way.
    """
    outcome: str = _post_on_words(f"genes/{_number(gene)}/withdrawal", quote, {})["outcome"]
    sync(_connection())
    return outcome


def dispute_hit(
    gene: GeneId, reason: Annotated[str, Field(description="Why the hit is wrong.")]
) -> str:
    """Tell a guard's reviewers that its last hit was a false alarm. The guard still holds."""
    _post_on_words(f"genes/{_number(gene)}/disputes", "", {"reason": reason})
    return "Your dispute is recorded. The rule holds until a person allows the action or edits it."


def _number(gene: int | str) -> str:
    number = str(gene).upper().removeprefix("G")
    if not (number.isascii() and number.isdecimal()):
        raise InvalidInput("Name the rule by its number, as in G12.")
    return number


def read_backlog() -> str:
    """Get the next batch of rules that people typed or imported with no agent there to read them.
    Use it when the person asks you to go through GeneTree's backlog: answer each batch with
    resolve_backlog, until none is left.
    """
    backlog = request(_connection(), "GET", "backlog")
    lines = [f"Rules in the backlog: {backlog['count']}."]
    for item in backlog["items"]:
        scope = f" [{', '.join(item['paths'])}]" if item["paths"] else ""
        lines.append(f"- G{item['id']}{scope}: {item['sentence']}\n{item['text'][:1000]}".strip())
        lines += [f"    near G{rule['id']}: {rule['sentence'][:200]}" for rule in item["nearest"]]
    return "\n".join(lines)


def resolve_backlog(
    quote: Annotated[str, Field(description="The person's request, with the word backlog in it.")],
    decisions: list[Json],
) -> str:
    """Decide up to 50 rules of the backlog. Each decision is one of:
    - {"gene": 12, "action": "rewrite", "definition": {...}, "violating": [...], "compliant": [...]}
      when a program can check the whole rule (the guard language is under propose_gene). It also
      takes `sentence`, `text` and `paths`, for a rule that does not make sense alone.
    - {"gene": 12, "action": "keep"}: a sound rule that needs judgment. Choose this when unsure.
    - {"gene": 12, "action": "drop"}: no rule at all, such as a heading or a description.
    - {"gene": 12, "action": "repeat", "of": 7}: another rule already requires all of it.
    """
    outcomes = _post_on_words("backlog", quote, {"decisions": decisions})["items"]
    return "\n".join(["Decided:", *(f"- G{item['gene']}: {item['outcome']}" for item in outcomes)])


def try_guard(
    definition: Annotated[Json, Field(description="A guard, as for propose_gene.")] = {},
    violating: Violating = [],
    compliant: Compliant = [],
) -> str:
    """Test a guard on sample actions, as the first gate will. Nothing is stored or sent, and
    sample commands are only read, never run. With no arguments, it returns the whole reference of
    the guard language.
    """
    if not definition:
        return LANGUAGE_REFERENCE
    if objections := sample_objections(definition, violating, compliant):
        return "\n".join(["The guard would not pass:", *(f"- {line}" for line in objections)])
    meaning = describe(validate_definition(definition))
    return f"The guard gets every sample right. What it does: {meaning}"


def list_rules(
    about: Annotated[str, Field(description="A topic; the most relevant rules come first.")] = "",
    gene: Annotated[int | str, Field(description="One rule to show whole, with its guard.")] = "",
) -> str:
    """List the rules in force for this person in this project."""
    if gene:
        found = request(_connection(), "GET", f"genes/{_number(gene)}")
        parts = ("kind", "state", "sentence", "text", "definition", "paths", "ends_at")
        return json.dumps({name: found[name] for name in parts}, ensure_ascii=False)
    genes = current_view(_connection())["genes"]
    lines, room = [f"Rules in force: {len(genes)}."], LISTED_CHARACTERS
    for shown, index in enumerate(rank(about, [rule["sentence"] for rule in genes])):
        rule = genes[index]
        line = f"- G{rule['id']} ({rule['kind']}): {rule['sentence']}\n{rule['text']}".strip()
        room -= len(line)
        if room < 0:
            lines.append(f"{len(genes) - shown} more are left out. Name a topic in `about`.")
            break
        lines.append(line)
    return "\n".join(lines)


def read_agenda() -> str:
    """List what waits for an agent: due duties, accepted fixes and recorded commitments."""
    items = request(_connection(), "GET", "agenda?limit=1000")["items"]
    lines = [f"- {item['id']} ({item['kind']}): {item['text']}" for item in items]
    return "\n".join([f"Items on the agenda: {len(items)}.", *lines])


def record_commitment(text: str) -> str:
    """Put work that you promised to do later on the agenda, for a later conversation to see."""
    item = request(_connection(), "POST", "agenda", {"text": redact(text)})
    return f"It is item {item['id']} on the agenda."


def finish_agenda_item(item: Annotated[int, Field(description="Its id on the agenda.")]) -> str:
    """Take an item off the agenda, once its work is done."""
    request(_connection(), "POST", f"agenda/{item}/done")
    return f"Item {item} is done."


def _connection() -> Connection:
    """Looked up at each call, so the tools work as soon as the checkout is connected.

    A machine's settings start this server in every repository, also one inside a connected one.
    """
    return require_connection(os.getcwd(), outer=False)
