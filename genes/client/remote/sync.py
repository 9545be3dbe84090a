"""The exchange with the server: queued events go up, and the current view comes down."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from genes.client.remote import server
from genes.client.remote.server import ServerRefused, ServerUnreachable
from genes.client.storage import cache, files, outbox
from genes.client.storage.connection import Connection
from genes.client.storage.notes import Notes
from genes.client.storage.outbox import Event
from genes.client.worktree.git import worktrees
from genes.client.worktree.skill_files import write_skills
from genes.protocol import VERSION

if TYPE_CHECKING:
    from genes.protocol.answers import AgendaEntry, ConfirmedHit, SyncOut, View, ViewSkill

HOOK_TIMEOUT = 3.0
# A server that has just hung gets only this long to show that it is back.
PROBE_TIMEOUT = 0.2
PROBE_FOR = 60.0
BACKLOG_SECONDS = 3.0
SETTLE_SECONDS = 3.0
SETTLE_INTERVAL = 0.1
INVALID = (400, 413, 422)
REVOKED = (401, 404)
NOT_KEPT = "Your message could be neither queued nor sent. If it was a rule, say it again later."
QUEUE_FULL = (
    f"More than {outbox.MAX_EVENTS:,} events wait for the server, so the oldest are being dropped: "
    "turn reports first, corrections last."
)


class Exchange:
    """One process's sync requests, and what their answers have said."""

    def __init__(
        self,
        connection: Connection,
        host: str = "cli",
        conversation: str | None = None,
        notes: Notes | None = None,
    ) -> None:
        self.connection = connection
        self.host = host
        self.conversation = conversation
        self.notes = notes or Notes(connection)
        self.timeout = server.TIMEOUT if host == "cli" else HOOK_TIMEOUT
        self.view = cache.load_view(connection)
        self.online = True
        self.repaired = False
        self.settling = False
        self.invitation = ""
        self.agenda: list[AgendaEntry] = []
        self.confirmed_hits: list[ConfirmedHit] = []
        # Why the server refused an event, by the event's id.
        self.refusals: dict[str, str] = {}
        self._damaged = self.view is None and cache.has_cache(connection)
        self._unstored: list[Event] = []

    def add(self, event: Mapping[str, Any]) -> None:
        """Queue an event. If the disk refuses it, it still goes with the next request."""
        if not self.connection.token:
            return
        prepared = outbox.prepare({"conversation": self.conversation or "cli", **event})
        self._unstored.append(prepared)
        with self.notes:
            if outbox.store(self.connection, prepared):
                self.notes.tell_once("queue-full", QUEUE_FULL)
            self._unstored.pop()

    def send(self, moment: str = "other") -> None:
        """Send what waits. Raises ServerUnreachable or ServerRefused, and then keeps the events."""
        deadline = time.monotonic() + (BACKLOG_SECONDS if self.host != "cli" else 600)
        batches = outbox.batches(self.connection, self.notes.tell)
        batch = next(batches)
        for following in batches:
            if time.monotonic() > deadline:
                break
            self._send_batch(batch, "other")
            batch = following
        self._send_batch(batch | {event["id"]: event for event in self._unstored}, moment)
        self._unstored.clear()

    def attempt(self, moment: str = "other", *, settle: bool = False) -> None:
        """Send, for a hook: quick when the server is away, and the person hears of that once."""
        if not self.online or not self.connection.token:  # The rules are a committed export's.
            return
        self.online = False
        with self.notes:
            try:
                self._probe()
                self.send(moment)
                if settle:
                    self._wait_until_settled("prompt" if moment == "start" else moment)
            except (ServerUnreachable, ServerRefused) as error:
                self._went_offline(error)
            else:
                self._came_online()
        if any(event["type"] not in ("turn", "instructions") for event in self._unstored):
            self.notes.tell(NOT_KEPT)
        if self._damaged and self.view is None:
            with self.notes:
                raise cache.DamagedCache

    def _probe(self) -> None:
        if time.time() - files.modified_at(self.connection.path("hung")) < PROBE_FOR:
            url, token = self.connection.url, self.connection.token
            server.call(url, token, "GET", "/me", timeout=PROBE_TIMEOUT)
        files.remove(self.connection.path("hung"))

    def _wait_until_settled(self, moment: str) -> None:
        deadline = time.monotonic() + SETTLE_SECONDS
        while self.settling and time.monotonic() < deadline:
            time.sleep(SETTLE_INTERVAL)
            self._send_batch({}, moment)

    def _went_offline(self, error: ServerUnreachable | ServerRefused) -> None:
        if isinstance(error, ServerRefused) and error.status in REVOKED:
            self.notes.tell_once(
                "refused",
                f"{server.UNKNOWN_CHECKOUT} No rule is in force until you run `genetree connect` "
                "again.",
            )
            self._forget()
            return
        meanwhile = "The cached rules stay in force, and corrections wait in a queue."
        self.notes.tell_once("offline", f"{error} {meanwhile}")
        if isinstance(error, ServerUnreachable) and error.hung:
            files.claim(self.connection.path("hung"))

    def _forget(self) -> None:
        """The words of a deleted project must not live on here."""
        self.view, self._damaged = None, False
        files.remove_folder(self.connection.path("views"))
        self._write_skills([])

    def _write_skills(self, skills: list[ViewSkill]) -> None:
        for root in worktrees(self.connection.root):
            with self.notes:
                write_skills(root, self.connection.hosts, skills, self.notes)

    def _came_online(self) -> None:
        self.online = True
        for topic in "offline", "refused", "queue-full":
            self.notes.resolve(topic)

    def _send_batch(self, batch: dict[str, Event], moment: str) -> None:
        try:
            self._take(self._post(list(batch.values()), moment))
        except ServerRefused as error:
            if error.status not in INVALID or not batch:
                raise
            self._isolate(batch, moment, error)
        outbox.drop(self.connection, [name for name in batch if name.endswith(".json")])

    def _isolate(self, batch: dict[str, Event], moment: str, error: ServerRefused) -> None:
        """One unacceptable event must not hold up the queue for ever."""
        if len(batch) > 1:
            for name, event in batch.items():
                self._send_batch({name: event}, "other")
        self._send_batch({}, moment)  # If this is refused as well, the event was not to blame.
        if len(batch) == 1:
            (event,) = batch.values()
            self._refused(event["id"], str(error))

    def _refused(self, event_id: str, reason: str) -> None:
        self.refusals[event_id] = reason
        self.notes.tell_once(f"refused {reason}", f"The server refused an event: {reason}")

    def _post(self, events: list[Event], moment: str) -> Any:
        reads_turns = bool(self.view and self.view["reads_turns"])
        body = {
            "protocol": VERSION,
            "host": self.host,
            "checkout": self.connection.checkout,
            "view": self.view["etag"] if self.view else "",
            "generation": self.view["generation"] if self.view else None,
            "events": [outbox.outgoing(event, reads_turns=reads_turns) for event in events],
            "moment": moment,
        }
        if self.conversation:
            body["conversation"] = self.conversation
        return server.request(self.connection, "POST", "/sync", body, timeout=self.timeout)

    def _take(self, answer: SyncOut) -> None:
        if answer.get("protocol", 1) < VERSION:  # It is too old to refuse us by itself.
            raise ServerRefused(f"The server at {self.connection.url} needs an upgrade.", 409)
        self.settling = answer["settling"]
        self.invitation = answer["invitation"] or self.invitation
        self.agenda += answer["agenda"]
        self.confirmed_hits += answer["confirmed_hits"]
        for notice in answer["notices"]:
            self.notes.tell(notice)
        for refusal in answer["refused"]:
            self._refused(refusal["id"], refusal["reason"])
        if answer["view"]:
            self._adopt(answer["view"])

    def _adopt(self, view: View) -> None:
        erased = self.view is None or self.view["erasures"] != view["erasures"]
        self.view = view
        with self.notes:
            cache.store_view(self.connection, view)
            cache.drop_views(self.connection, even_pinned=erased)
            if self._damaged:
                self.repaired = True
                self.notes.resolve(str(cache.DamagedCache()))
                self.notes.tell("The cached rules were damaged, and have been fetched again.")
        self._write_skills(view["skills"])


def sync(
    connection: Connection, *, moment: str = "other", conversation: str | None = None
) -> Exchange:
    """Send what is queued and fetch the view. Raises if the server does not answer."""
    exchange = Exchange(connection, conversation=conversation)
    exchange.send(moment)
    return exchange


def current_view(connection: Connection) -> View:
    """Fresh if the server answers, else cached. Raises if there is neither."""
    exchange = Exchange(connection, notes=Notes())
    if exchange.view:
        exchange.timeout = HOOK_TIMEOUT
    try:
        exchange.send()
    except ServerUnreachable:
        if exchange.view is None:
            raise
    assert exchange.view is not None
    return exchange.view
