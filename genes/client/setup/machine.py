"""What `connect --machine` stores: a token for each project, and the remotes that lead to it."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from genes.client.remote.server import ServerRefused, call
from genes.client.storage import files
from genes.client.storage.connection import machine_file
from genes.client.storage.notes import Notes
from learning.errors import GeneTreeError

# It also delays prompts in checkouts that have nothing to do with GeneTree.
REFRESH_TIMEOUT = 1.0


@dataclass(frozen=True)
class ProjectGrant:
    url: str
    project: str
    token: str
    remotes: list[str]


@dataclass
class Machine:
    hosts: list[str] = field(default_factory=list)
    grants: list[ProjectGrant] = field(default_factory=list)
    # The machine's own token at each server, by its URL.
    tokens: dict[str, str] = field(default_factory=dict)

    @classmethod
    def load(cls) -> "Machine":
        try:
            stored = files.read_json(machine_file()) or asdict(cls())
            grants = [ProjectGrant(**grant) for grant in stored["grants"]]
            return cls(stored["hosts"], grants, stored["tokens"])
        except (ValueError, TypeError, KeyError):
            raise GeneTreeError(
                "This machine's connection is damaged. Run `genetree connect --machine` again."
            ) from None

    def save(self) -> None:
        files.write_json(machine_file(), asdict(self), durable=True)

    def replace_grants(self, url: str, grants: list[dict[str, Any]]) -> None:
        others = (grant for grant in self.grants if grant.url != url)
        fresh = (ProjectGrant(url, g["project"], g["token"], g["remotes"]) for g in grants)
        self.grants = sorted([*others, *fresh], key=lambda grant: (grant.url, grant.project))

    def grants_for(self, remotes: Sequence[str]) -> list[ProjectGrant]:
        """Those of the first remote that has any."""
        found = ([grant for grant in self.grants if remote in grant.remotes] for remote in remotes)
        return next(filter(None, found), [])

    @property
    def covered(self) -> list[str]:
        return [f"{remote} ({grant.project})" for grant in self.grants for remote in grant.remotes]


def refresh(notes: Notes) -> bool:
    """Takes up the projects and remotes that have come or gone. False if a server gave none."""
    answered = True
    for url, token in Machine.load().tokens.items():
        try:
            grants = call(url, token, "POST", "/machine/grants", timeout=REFRESH_TIMEOUT)["grants"]
        except GeneTreeError as error:
            answered = False
            # A covered checkout reports an outage by itself, and no other needs to hear of one.
            if isinstance(error, ServerRefused) and error.status == 401:
                notes.tell_once(
                    files.digest(token),
                    f"This machine's token was revoked at {url}, so it takes up no new project. "
                    "Run `genetree connect --machine`, or `genetree disconnect --machine`.",
                )
        else:
            for line in _store(url, token, grants):
                notes.tell(line)
    return answered


def _store(url: str, token: str, grants: list[dict[str, Any]]) -> Iterator[str]:
    machine = Machine.load()
    if machine.tokens.get(url) != token:
        return  # It was connected anew or disconnected meanwhile.
    old_grants, before = machine.grants, set(machine.covered)
    machine.replace_grants(url, grants)
    if machine.grants != old_grants:
        machine.save()
    if added := sorted(set(machine.covered) - before):
        yield (
            f"This machine now also covers the checkouts of {', '.join(added)}. "
            "`genetree disconnect` takes one out."
        )
    if dropped := sorted(before - set(machine.covered)):
        yield f"This machine no longer covers the checkouts of {', '.join(dropped)}."
