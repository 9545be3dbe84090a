"""Driving a project's tree as its people and their agents do."""

import itertools
import subprocess

from genes.actions import answers, review
from genes.models import Gene, Invitation, Tree
from genes.queries.invitations import answerable_invitations
from learning import approvals, projects
from learning.accounts.access import SYSTEM
from tests.support.cast import settle

EVERYONE = {"admin", "teacher", "teammate"}
_ids = itertools.count(1)


def new_id():
    return f"id-{next(_ids)}"


def banned_call(name):
    """A guard as an agent proposes it."""
    return {
        "kind": "guard",
        "sentence": f"Never call {name}().",
        "definition": {"languages": ["python"], "calls": [name]},
        "violating": [write(f"{name}(1)\n")],
        "compliant": [write(f"# {name}(1)\n")],
    }


def check_tool(word):
    code = f"""
def check(action):
    assert "crash" not in action["text"]
    return ["found"] if "{word}" in action["text"] else []
"""
    return {
        "kind": "tool",
        "sentence": f"Never write {word}.",
        "definition": {"paths": ["*.py"], "code": code},
        "violating": [write(word)],
        "compliant": [write("fine")],
    }


def text_rule(sentence, kind="skill"):
    return {"kind": kind, "sentence": sentence}


def write(content, path="app.py", **more):
    return {"type": "write", "path": path, "content": content, **more}


def make_repository(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(content)
    identity = ["-c", "user.name=teacher", "-c", "user.email=teacher@example.com"]
    for command in ["init", "-q"], ["add", "."], ["commit", "-qm", "Start", "--allow-empty"]:
        subprocess.run(["git", "-C", folder, *identity, *command], check=True)
    return folder


def delete_conversation(person, conversation="talk"):
    assert person.api.delete(f"conversations/{conversation}").status_code == 204
    settle()


def fresh(gene):
    return Gene.objects.get(pk=gene.pk)


class TreeDriver:
    def __init__(self, cast):
        self.cast, self.project = cast, cast.project

    def set_repository(self, repository):
        projects.set_repository(SYSTEM, self.project, str(repository))

    def say(self, person, text, conversation=None, **more):
        """Sends a message, lets the jobs run, and returns what came of it."""
        body = {"conversation": conversation or new_id(), "id": new_id(), "text": text, **more}
        answer = person.agent.post("messages", body)
        assert answer.status_code == 202, answer.content
        settle()
        return person.agent.get(f"messages/{body['id']}").json()

    def teach(self, person, text, conversation=None, **more):
        """The newest gene that an explicit rule made."""
        outcome = self.say(person, text, conversation, explicit=True, **more)
        assert outcome["settled"]
        return Gene.objects.get(pk=max(outcome["genes"]))

    def propose(self, person, draft, **more):
        answer = person.agent.post("proposals", draft | more)
        assert answer.status_code == 202, answer.content
        settle()
        return Gene.objects.get(pk=answer.json()["id"])

    def teach_through_agent(self, person, draft, conversation=None):
        """The person says something that reads like no rule, and their agent quotes it."""
        words = f"hm, look at line {new_id()} there?"
        assert self.say(person, words, conversation)["genes"] == []
        return self.propose(person, draft, quote=words)

    def sync(self, person, *events, **more):
        body = {"host": "claude", "checkout": "laptop", "events": list(events), **more}
        answer = person.agent.post("sync", body)
        assert answer.status_code == 200, answer.content
        settle()
        return answer.json()

    def turn(self, person, conversation="work", **report):
        """Reports a turn, and returns its event so that a test can send it again."""
        event = {"type": "turn", "id": new_id(), "turn": new_id(), "conversation": conversation}
        event |= {"reply": "Done."} | report
        assert self.sync(person, event)["refused"] == []
        return event

    def catch(self, person, gene, excerpt="print(1)", **more):
        hit = {"id": new_id(), "gene": gene.pk, "path": "app.py", "line": 1, "excerpt": excerpt}
        self.turn(person, ran=[gene.pk], hits=[hit | more])
        return gene.hits.get(key=hit["id"])

    def view(self, person):
        return self.sync(person)["view"]

    def held_to(self, person):
        return [gene["id"] for gene in self.view(person)["genes"]]

    def reach(self, gene):
        """The names of the people whose agents get the gene."""
        return {name for name in EVERYONE if gene.pk in self.held_to(getattr(self.cast, name))}

    def hits(self, person, action):
        return [hit["gene"] for hit in person.agent.post("checks", action).json()["hits"]]

    def generation(self):
        return Tree.of(self.project).generation

    def press(self, person, gene, action, **form):
        review.review_gene(person.actor, fresh(gene), action, review.Form(**form))
        settle()
        return fresh(gene)

    def basis(self, gene):
        return approvals.SUBJECTS["gene"].basis(gene.pk)

    def approve(self, gene):
        approvals.approve(self.cast.admin.actor, approvals.open_approval(gene), self.basis(gene))
        settle()
        return fresh(gene)

    def invitations(self, **filters):
        return list(Invitation.objects.filter(project=self.project, state="open", **filters))

    def inbox(self, person):
        return list(answerable_invitations(person.actor).filter(project=self.project))

    def answer(self, person, choice, **filters):
        [invitation] = self.invitations(**filters)
        answers.answer_invitation(person.actor, invitation, choice)
        settle()
