"""A request that succeeds for each operation of the API, whichever of the others came before."""

from dataclasses import dataclass, field

from genes.actions import agenda
from genes.models import Gene
from learning.accounts.tokens import create_token
from learning.devices import logins, remotes
from learning.pipeline.models import Candidate
from tests.learning.pipeline.support import Bench, ok
from tests.support.cast import settle
from tests.support.tree import TreeDriver, banned_call, text_rule, write

PROJECT = "/projects/{slug}"
TARGET = PROJECT + "/targets/{name}"
QUOTE = "from now on never keep that rule, and go through the backlog"


@dataclass
class Example:
    """`ids` fill the path. The `body` of an import is the file itself."""

    body: dict | str | None = None
    ids: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)
    token: str = ""


def make_examples(cast):
    """By "METHOD /path", for the project's admin. It makes the rows that they name."""
    cast.set_mode("trusted_automatic")
    examples = _project_examples(cast) | _gene_examples(cast) | _pipeline_examples(cast)
    for operation, example in examples.items():
        usual = {"slug": cast.project.slug, "name": "live"}
        example.ids = {k: v for k, v in (usual | example.ids).items() if f"{{{k}}}" in operation}
        example.token = example.token or cast.admin.api.token
    return examples


def _project_examples(cast):
    label, address = {"label": "laptop"}, "git.example.com/team/shop"
    remotes.add_remote(cast.admin.actor, cast.project, address)
    wishes = {"project": "shop", "folder": "shop", "remotes": [address], "machine": False}
    return {
        "POST /device-logins": Example(label | wishes),
        "POST /device-logins/claim": Example({"secret": logins.start_login("laptop")[0]}),
        "POST /machine-tokens": Example(label),
        "POST /remotes/projects": Example({"remotes": [address]}),
        f"POST {PROJECT}/remotes": Example({"address": "git@git.example.com:team/mill.git"}),
        f"DELETE {PROJECT}/remotes": Example(query={"address": address}),
        "GET /me": Example(),
        "DELETE /me/token": Example(token=create_token(cast.admin.actor, "spare")),
        "GET /projects": Example(),
        "POST /projects": Example({"slug": "mill"}),
        f"GET {PROJECT}": Example(),
        f"POST {PROJECT}/agent-tokens": Example(label),
    }


def _gene_examples(cast):
    tree, admin = TreeDriver(cast), cast.admin
    guard, edited, withdrawn = (
        tree.teach_through_agent(admin, banned_call(name)) for name in ("eval", "exec", "input")
    )
    unread = tree.teach_through_agent(admin, text_rule("Keep commits small."))
    Gene.objects.filter(pk=unread.pk).update(in_backlog=True)
    tree.catch(admin, guard, "eval(1)")
    tree.say(admin, "hello", "erased", id="erased")
    tree.say(admin, QUOTE, "quoted", id="quoted")
    promise = agenda.record_commitment(admin.actor, cast.project, "later", "Write the tests.")
    words = {"quote": QUOTE, "conversation": ["quoted"]}
    context = {"branch": "main", "staged": ["a.py"], "history": [{"ran": "ls"}, {"edited": "a.py"}]}
    scoped = {"text": "Use logging.", "paths": ["src/**"], "ends_at": "2999-01-01"}
    rewrite = {"gene": unread.pk, "action": "rewrite"} | banned_call("open")
    line = {"file": "AGENTS.md", "text": "Never call vars().", "paths": ["src/**"]}
    message = {"conversation": "c", "id": "m", "text": "never call dir()", "incident": write("x")}
    hit = {"id": "h", "gene": guard.pk, "path": "a.py", "line": 1, "excerpt": "eval(1)"}
    turn = {"type": "turn", "id": "t", "turn": "t", "conversation": "c", "hits": [hit]}
    turn |= {name: [guard.pk] for name in ("delivered", "omitted", "ran", "unchecked")}
    turn |= {"commands": ["ls"], "written": ["a.py"], "skills_loaded": ["a"], "diff": "+ a"}
    turn |= {"reply": "Done.", "outcomes": [{"id": "h", "outcome": "fixed"}]}
    events = [
        message | {"type": "message", "id": "synced", "age": 1},
        turn,
        {"type": "instructions", "id": "i", "files": {"AGENTS.md": "- Use tabs."}},
        {"type": "fault", "id": "f", "source": "tool", "summary": "It broke."},
    ]
    gene, of = f"{PROJECT}/genes/{{gene_id}}", lambda gene: {"gene_id": gene.pk}
    lists = "genes", "invitations", "backlog", "export", "agenda"
    return {f"GET {PROJECT}/{name}": Example() for name in lists} | {
        f"POST {PROJECT}/messages": Example(message),
        f"GET {PROJECT}/messages/{{id}}": Example(ids={"id": "quoted"}),
        f"DELETE {PROJECT}/conversations/{{conversation}}": Example(ids={"conversation": "erased"}),
        f"GET {gene}": Example(ids=of(guard)),
        f"POST {PROJECT}/proposals": Example(banned_call("print") | words | {"text": "Log."}),
        f"POST {gene}/withdrawal": Example(words, of(withdrawn)),
        f"POST {gene}/revisions": Example(banned_call("compile") | scoped | words, of(edited)),
        f"GET {gene}/revisions": Example(ids=of(edited)),
        f"POST {gene}/disputes": Example({"reason": "It is a test."} | words, of(guard)),
        f"POST {PROJECT}/checks": Example(write("eval(1)", before="", context=context)),
        f"POST {PROJECT}/backlog": Example(words | {"decisions": [rewrite]}),
        f"POST {PROJECT}/rule-imports": Example({"lines": [line], "files": ["AGENTS.md"]}),
        f"POST {PROJECT}/sync": Example({"host": "claude", "checkout": "desk", "events": events}),
        f"DELETE {PROJECT}/checkouts/{{key}}": Example(ids={"key": "laptop"}),
        f"POST {PROJECT}/agenda": Example({"text": "Write the manual.", "conversation": "c"}),
        f"POST {PROJECT}/agenda/{{item_id}}/done": Example(ids={"item_id": promise.pk}),
    }


def _pipeline_examples(cast):
    live, back, drawn = (Bench(cast, name) for name in ("live", "back", "drawn"))
    for bench in live, back:
        bench.release("v1")
        bench.release("v2")
    drawn.correct([(f"question {n}", "answer") for n in range(20)])
    for key in "kept", "erased":
        ok(live.post("experiences", {"id": key, "input": "a"}), 201)
    ok(live.stage("v3"), 201)
    failed, done = (live.load(data, "rewards") for data in ("value;x\nten;1\n", "value\n1\n"))
    routes = Bench(cast, "routes", "routing_profile")
    profile = {"routes": {"card": ["lost card"], "refund": ["late refund"]}}
    routes.release("v1", profile)
    routes.add_cases([("lost card", "card")])
    run = {"name": "routes", "run_id": routes.offer(profile | {"default": "card"})["id"]}
    candidate = {"name": "routes", "candidate_id": Candidate.objects.latest("pk").pk}
    settle()
    reward = {"value": 1, "components": {"a": 1}, "provenance": {"a": "b"}, "version": "v1"}
    row = {"input": "a", "expected": "b", "metadata": {"a": "b"}, "trajectory": ["a"]}
    case = {"input": "b", "expected": "card", "tags": ["a"]}
    case["assertions"] = [{"type": "contains", "value": "a"}]
    changes = {"policy": {"min_score": 0.1}, "directions": {"a": "lower"}}
    options = {"map": ["value=x"], "set": ["source=a"]}
    version, key = f"{TARGET}/versions/{{version}}", f"{TARGET}/experiences/{{key}}"
    batch, lists = f"{TARGET}/imports/{{batch_id}}", ["active", "versions", "scores", "activations"]
    lists += ["experiences", "rewards", "suite", "runs"]
    return {f"GET {TARGET}/{name}": Example() for name in lists} | {
        f"GET {PROJECT}/targets": Example(),
        f"POST {PROJECT}/targets": Example({"name": "new", "kind": "prompt"}),
        f"GET {TARGET}": Example(),
        f"PATCH {TARGET}": Example(changes, {"name": "drawn"}),
        f"POST {TARGET}/versions": Example({"version": "v4", "content": "Say {{q}}"}),
        f"GET {version}": Example(ids={"version": "v1"}),
        f"POST {version}/activate": Example(ids={"version": "v3"}),
        f"POST {version}/evaluate": Example(ids={"name": "routes", "version": "v1"}),
        f"POST {TARGET}/rollback": Example({"version": "v1"}, {"name": "back"}),
        f"POST {TARGET}/experiences": Example(row | {"rewards": [reward]}),
        f"GET {key}": Example(ids={"key": "kept"}),
        f"PATCH {key}": Example(row, {"key": "kept"}),
        f"DELETE {key}": Example(ids={"key": "erased"}),
        f"POST {TARGET}/rewards": Example(reward),
        f"POST {TARGET}/entries": Example({"experiences": [row], "rewards": [{"value": 1}]}),
        f"POST {TARGET}/suite": Example({"cases": [case]}, {"name": "routes"}),
        f"POST {TARGET}/suite/draw": Example({"count": 1}, {"name": "drawn"}),
        f"POST {TARGET}/imports": Example("x\n2\n", query=options | {"ledger": "rewards"}),
        f"POST {batch}/retry": Example(ids={"batch_id": failed.pk}, query=options),
        f"GET {batch}": Example(ids={"batch_id": failed.pk}),
        f"DELETE {batch}": Example(ids={"batch_id": done.pk}),
        f"GET {TARGET}/export": Example(query={"ledger": "rewards"}),
        f"POST {TARGET}/runs": Example({"candidates": [{"content": profile}]}, {"name": "routes"}),
        f"GET {TARGET}/runs/{{run_id}}": Example(ids=run),
        f"POST {TARGET}/runs/{{run_id}}/cancel": Example(ids=run),
        f"GET {TARGET}/candidates/{{candidate_id}}/results": Example(ids=candidate),
    }
