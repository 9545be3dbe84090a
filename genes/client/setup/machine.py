"""What `connect --machine` stores: a token for each project, and the remotes that lead to it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from genes.client.storage import files
from genes.client.storage.connection import machine_file
from learning.errors import GeneTreeError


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

    @classmethod
    def load(cls) -> "Machine":
        try:
            stored = files.read_json(machine_file()) or asdict(cls())
            return cls(stored["hosts"], [ProjectGrant(**grant) for grant in stored["grants"]])
        except (ValueError, TypeError, KeyError):
            raise GeneTreeError(
                "This machine's connection is damaged. Run `genetree connect --machine` again."
            ) from None

    def save(self) -> None:
        files.write_json(machine_file(), asdict(self), durable=True)

    def grants_for(self, remotes: Sequence[str]) -> list[ProjectGrant]:
        """Those of the first remote that has any."""
        found = ([grant for grant in self.grants if remote in grant.remotes] for remote in remotes)
        return next(filter(None, found), [])
