"""`adapter.memory`: check the arguments, then work in one space of the database."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self

from attrs import evolve, field, frozen

from .. import clock
from ..database import Database
from ..errors import (
    OpenClawConfigError,
    OpenClawInputError,
    OpenClawNotFoundError,
    OpenClawSharingError,
    OpenClawStoreError,
)
from ..text import checks
from ..text.summary import DEFAULT_BUDGET
from . import artifacts, model, outbox, reports, turn_search, turns
from .artifacts import Selection
from .classify import first_status, title_of
from .intake import Intake
from .mirror import Mirror
from .model import Artifact, ConversationSummary, Forgotten, StatusChange, Turn
from .records import DAILY_NOTE, Records
from .sharing import Sharing, check_shareable

if TYPE_CHECKING:
    from ..text.extraction import Note

_TITLE_BYTES = 2_000


@frozen
class Memory:
    """One space of working memory. No call reads or changes another space."""

    _database: Database
    _sharing: Sharing | None = field(repr=False)
    _mirror: Mirror | None = field(repr=False)
    _defaults: Mapping[str, Any]
    _intake: Intake = Intake()  # noqa: RUF009
    name: str = model.DEFAULT_SPACE

    def space(self, name: str, *, shared: bool = True) -> Self:
        """Return another space. Without `shared`, it can neither promote nor see shared memory."""
        name = self._intake.key("space", name)
        return evolve(self, name=name, sharing=self._sharing if shared else None)

    def with_defaults(self, *, redaction: bool = True, **provenance: Any) -> Self:
        """Return this space with provenance for captures that give none."""
        given = {name: value for name, value in provenance.items() if value}
        return evolve(self, defaults={**self._defaults, **given}, intake=Intake(redaction))

    def redacted(self, text: str) -> str:
        """Return a text of any length as this space would store it."""
        return self._intake.text("text", text, sys.maxsize, blank=True)

    def capture(
        self,
        /,
        content: str,
        *,
        type: str = "research_note",
        title: str | None = None,
        status: str | None = None,
        sensitivity: str | None = None,
        derived_from: Iterable[str] = (),
        **provenance: Any,
    ) -> Artifact:
        """Store a text, `internal` by default. The keywords in `provenance` are `Provenance`'s.

        Known content returns the first artifact, with `duplicate` set.
        """
        new = self._artifact(content, type, title, status, sensitivity, provenance)
        parents = {_checked_id(id_) for id_ in checks.items("derived_from", derived_from)}
        with self._records() as records:
            if sensitivity is None and (old := artifacts.get(records.db, self.name, new.id)):
                new = evolve(new, sensitivity=old.sensitivity)
            return records.add(evolve(new, derived_from=tuple(sorted(parents - {new.id}))))

    def get(self, id: str) -> Artifact:
        """Return an artifact of this space, or else one that was shared."""
        id = _checked_id(id)
        with self._database.reading() as db:
            found = artifacts.get(db, self.name, id)
        found = found or (self._sharing.get(id) if self._sharing else None)
        if found is None:
            raise _unknown(id)
        return found

    def search(
        self,
        query: str | None = None,
        *,
        limit: int = 10,
        type: str | None = None,
        status: str | None = None,
        conversation: str | None = None,
        derived_from: str | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        include_retired: bool = False,
    ) -> list[Artifact]:
        """Return the best matches first, or without a query the newest."""
        query, limit = checks.query(query or ""), checks.count("limit", limit)
        selection = Selection(
            type=checks.choice("type", type, model.TYPES) if type else None,
            status=checks.choice("status", status, model.STATUSES) if status else None,
            conversation=None if conversation is None else self._conversation(conversation),
            derived_from=_checked_id(derived_from) if derived_from else None,
            since=clock.stamp(since) if since else None,
            until=clock.end_of(until) if until else None,
            retired=include_retired,
        )
        with self._database.reading() as db:
            if query:
                return artifacts.best(db, self.name, query, selection, limit)
            return artifacts.newest(db, self.name, selection, limit)

    def for_prompt(
        self, hits: Iterable[Artifact | Turn], *, token_budget: int = DEFAULT_BUDGET
    ) -> str:
        """Return search results inside the same fence as a boot summary."""
        return reports.prompt_block(
            checks.items("hits", hits, checks.RESULTS),
            checks.count("token_budget", token_budget, checks.TOKENS),
        )

    def set_status(self, id: str, status: str) -> Artifact:
        status = checks.choice("status", status, model.STATUSES)
        with self._records() as records:
            artifact = self._own(records, id)
            if isinstance(artifact, Turn):
                raise OpenClawInputError(f"{id} is a turn, which has no status")
            return records.update(artifacts.with_status(artifact, status, clock.stamp()))

    def ancestors(self, id: str) -> list[Artifact]:
        """Return all in this space that the artifact derives from, nearest first."""
        return self._walk(id, upwards=True)

    def descendants(self, id: str) -> list[Artifact]:
        """Return all in this space that derives from the artifact, nearest first."""
        return self._walk(id, upwards=False)

    def summary(self, conversation: str) -> ConversationSummary:
        """Return every artifact of a conversation, oldest first, with counts."""
        selection = Selection(conversation=self._conversation(conversation), retired=True)
        with self._database.reading() as db:
            parts = artifacts.newest(db, self.name, selection)[::-1]
        return reports.conversation_summary(conversation, parts)

    def synthesize(self, conversation: str, *, title: str | None = None) -> Artifact:
        """Store a listing of a conversation's artifacts, as sensitive as the most sensitive."""
        title = title or f"Synthesis: {conversation}"
        with self._records() as records:
            parts = [
                part
                for part in self.summary(conversation).artifacts
                if part.status not in model.RETIRED
                and not (part.quotes and part.type == "knowledge_synthesis")
            ]
            if not parts:
                raise OpenClawNotFoundError(f"the conversation {conversation!r} has no artifacts")
            text, origin = reports.synthesis(title, parts), {"conversation": conversation}
            new = self._artifact(text, "knowledge_synthesis", title, "validated", "public", origin)
            ids = tuple(sorted(part.id for part in parts))
            return records.add(evolve(new, derived_from=ids, quotes=ids))

    def claim_review(self, id: str) -> dict[str, Any]:
        """Return the artifact as a schema.org ClaimReview, rated by its status."""
        return reports.claim_review(self.get(id))

    def promote(self, id: str, *, confirm: bool) -> Artifact | Turn:
        """Share this one item. It stays here too, and comes back with `shared_as` set."""
        if confirm is not True:
            raise OpenClawSharingError("sharing cannot be undone, so it needs confirm=True")
        with self._records() as records:
            item, sharing = self._own(records, id), self._shared()
            if isinstance(item, Artifact) and not sharing.mirror:
                check_shareable(item)
                artifacts.mark_offered(records.db, item)
        uri = sharing.share(item)
        with self._records() as records:
            return records.mark_shared(self._own(records, id), uri)

    def search_shared(self, query: str, *, limit: int = 10) -> list[Artifact]:
        query = self._intake.text("query", checks.query(query), checks.CONTENT_BYTES, blank=True)
        return self._shared().search(query, checks.count("limit", limit))

    def forget(self, id: str) -> Forgotten:
        """Erase an artifact or a turn from the database, its indexes and its log."""
        with self._records() as records:
            forgotten = records.erase([self._own(records, id)])
        return self._erased_everywhere(forgotten)

    def add_turn(
        self,
        session_id: str,
        speaker: str,
        text: str,
        *,
        at: str | datetime | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> Turn:
        """Append a message to a conversation. A time without an offset is taken as UTC."""
        turn = Turn(
            id=model.TURN_PREFIX + clock.ordered_hex(),
            session_id=self._conversation(session_id),
            position=-1,
            speaker=self._intake.text("speaker", speaker, checks.NAME_BYTES),
            text=self._intake.text("text", text, checks.CONTENT_BYTES, blank=True),
            at=clock.now() if at is None else clock.aware(at),
            space=self.name,
            data=None if data is None else self._intake.data("data", data),
        )
        with self._records() as records:
            return records.add_turn(turn)

    def history(self, session_id: str, *, limit: int | None = None) -> list[Turn]:
        """Return one conversation in order; with `limit`, its last turns."""
        last = -1 if limit is None else checks.count("limit", limit)
        with self._database.reading() as db:
            return turns.history(db, self.name, self._conversation(session_id), last)

    def search_turns(
        self, query: str, *, limit: int = 10, session_id: str | None = None
    ) -> list[Turn]:
        query, limit = checks.query(query), checks.count("limit", limit)
        conversation = None if session_id is None else self._conversation(session_id)
        with self._database.reading() as db:
            return turn_search.best(db, self.name, query, conversation, limit)

    def forget_history(self, session_id: str) -> Forgotten:
        """Erase every turn of a conversation."""
        with self._records() as records:
            forgotten = records.erase(self.history(session_id))
        return self._erased_everywhere(forgotten)

    def extract(
        self,
        /,
        text: str,
        *,
        workspace: str | os.PathLike[str] | None = None,
        window_minutes: float = 30,
        derived_from: str | None = None,
        **provenance: Any,
    ) -> "list[Note]":
        """Store the notes in an assistant's text, and return those not seen within the window.

        With a `workspace`, they are also appended to its `memory/daily/YYYY-MM-DD.md`.
        """
        from ..text.extraction import extract_facts
        from . import daily, sightings

        if not isinstance(window_minutes, int | float) or not 0 <= window_minutes <= 10**7:
            raise OpenClawInputError("window_minutes must be from 0 to 10,000,000")
        notes = extract_facts(self._intake.text("text", text, checks.CONTENT_BYTES, blank=True))
        if not notes:
            return []
        now, parents = clock.now(), (_checked_id(derived_from),) if derived_from else ()
        path = daily.path_for(workspace, now.astimezone()) if workspace else None
        if path:
            calls = checks.items("tool_calls", provenance.get("tool_calls"))
            provenance = {**provenance, "tool_calls": [*calls, f"{DAILY_NOTE}{path}"]}
        fresh = []
        with self._records() as records:
            for note in notes:
                title = f"{note.label}: {title_of(note.text)}"
                new = self._artifact(note.text, "implementation_log", title, None, None, provenance)
                quoted = tuple(id_ for id_ in parents if id_ != new.id)
                records.add(evolve(new, derived_from=quoted, quotes=quoted))
                if sightings.sight(records.db, self.name, note, now, window_minutes):
                    fresh.append(note)
        if path and fresh:
            try:
                daily.append(path, fresh, now.astimezone())
            except OpenClawStoreError:
                # Otherwise a retry within the window would take the notes for written.
                with self._database.writing() as db:
                    sightings.unsight(db, self.name, fresh)
                raise
        return fresh

    def restore(self, item: Artifact | Turn) -> bool:
        """Put an exported or pulled item back in its own space; return whether it was new."""
        with self._records() as records:
            return records.restore(item)

    def flush(self) -> dict[str, Any]:
        """Drain the outbox to the DKG node now. Without a node there is nothing to send."""
        return self._mirror.flush() if self._mirror else {}

    def node_status(self) -> dict[str, Any] | None:
        """Report the DKG node, the token and the backlog; None without a node."""
        return self._mirror.status() if self._mirror else None

    def pull(self, *, graphs: Iterable[str] = ()) -> dict[str, Any]:
        """Bring in what the DKG node holds, or holds in `graphs`, each item into its own space."""
        return self._dkg().pull(self.restore, self._intake, checks.items("graphs", graphs))

    def sparql(
        self,
        query: str,
        *,
        view: str = "working-memory",
        values: Mapping[str, str | int] | None = None,
    ) -> list[dict[str, str]]:
        """Run your own query on the DKG node, which holds every space.

        Each `$name` that `values` has is replaced by a literal: pass users' text that way.
        """
        return self._dkg().sparql(query, view=view, values=values or {})

    @contextmanager
    def _records(self) -> Iterator[Records]:
        with self._database.writing() as db:
            yield Records(db, self._mirror)

    def _erased_everywhere(self, forgotten: Forgotten) -> Forgotten:
        """Purge the log, have the DKG node discard its copies, and name those that stay."""
        self._database.purge_log()
        if self._mirror:
            self._mirror.settle(self.name, forgotten.erased)
        with self._database.reading() as db:
            left = [copy for id_ in forgotten.erased for copy in outbox.remains(db, self.name, id_)]
        return evolve(forgotten, remains=(*forgotten.remains, *left))

    def _own(self, records: Records, id: str) -> Artifact | Turn:
        item = records.find(self.name, _checked_id(id))
        if item is None:
            raise _unknown(id)
        return item

    def _conversation(self, name: str) -> str:
        return self._intake.key("conversation", name)

    def _shared(self) -> Sharing:
        if self._sharing is None:
            raise OpenClawSharingError("this space has no access to shared memory")
        return self._sharing

    def _dkg(self) -> Mirror:
        self._shared()
        if self._mirror is None:
            raise OpenClawConfigError("no DKG node is configured: set DKG_DAEMON_URL")
        return self._mirror

    def _artifact(
        self,
        content: str,
        type: str,
        title: str | None,
        status: str | None,
        sensitivity: str | None,
        origin: Mapping[str, Any],
    ) -> Artifact:
        content = self._intake.text("content", content, checks.CONTENT_BYTES)
        title = self._intake.text("title", title or "", _TITLE_BYTES, blank=True).strip()
        type = checks.choice("type", type, model.TYPES)
        status = checks.choice("status", status or first_status(type, content), model.STATUSES)
        given = {name: value for name, value in origin.items() if value is not None}
        provenance, now = self._intake.provenance({**self._defaults, **given}), clock.stamp()
        return Artifact(
            id=model.artifact_id(content),
            content=content,
            title=title or title_of(content),
            type=type,
            status=status,
            sensitivity=checks.choice(
                "sensitivity", sensitivity or "internal", model.SENSITIVITIES
            ),
            captured_at=now,
            modified_at=now,
            space=self.name,
            provenance=provenance,
            conversations=(provenance.conversation,) if provenance.conversation else (),
            status_history=(StatusChange(now, status),),
        )

    def _walk(self, id: str, *, upwards: bool) -> list[Artifact]:
        with self._database.reading() as db:
            start = artifacts.get(db, self.name, _checked_id(id))
            if start is None:
                raise _unknown(id)
            found, seen = [start], {start.id}
            for artifact in found:
                if upwards:
                    near = [artifacts.get(db, self.name, id_) for id_ in artifact.derived_from]
                else:
                    children = Selection(derived_from=artifact.id, retired=True)
                    near = [*reversed(artifacts.newest(db, self.name, children))]
                for other in near:
                    if other and other.id not in seen:
                        seen.add(other.id)
                        found.append(other)
        return found[1:]


def database_of(memory: Memory) -> Database:
    """For hosts that keep documents beside a space, or that make several calls one transaction."""
    return memory._database


def _checked_id(id: object) -> str:
    """Accept an id as people copy it: in any case, or only its 16 digits."""
    name = Intake().key("id", id)
    found = re.fullmatch(rf"(?:{model.ARTIFACT_PREFIX})?([0-9a-f]{{16}})", name, re.IGNORECASE)
    return model.ARTIFACT_PREFIX + found[1].lower() if found else name


def _unknown(id: str) -> OpenClawNotFoundError:
    return OpenClawNotFoundError(f"nothing here has the id {id!r}")
