"""`adapter.memory`: the public calls of working memory. Each checks its arguments and delegates."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Any, Self, Unpack

from attrs import evolve, frozen

from .. import clock, files
from ..errors import (
    OpenClawInputError,
    OpenClawNotFoundError,
    OpenClawSharingError,
)
from ..files import AnyPath
from ..forgotten import Forgotten
from ..storage import EVERYTHING
from ..text import checks
from . import conversations, forgetting, lineage, model, reports
from .calls.dkg import DkgCalls
from .calls.keeping import KeepingCalls
from .calls.searching import SearchCalls
from .intake import Intake
from .model import (
    Artifact,
    ArtifactType,
    ConversationSummary,
    Ingested,
    ProvenanceFields,
    Selection,
    Sensitivity,
    Status,
    StatusChange,
    Turn,
)
from .space import Space, checked_id, unknown_id

if TYPE_CHECKING:
    from ..text.extraction import Note

_MOST_PATHS = 1_000_000


@frozen
class Memory(SearchCalls, KeepingCalls, DkgCalls):
    """One space of private working memory, from `adapter.memory`. No call reads another's items.

    Besides the errors that each call names, any can raise OpenClawInputError for a malformed or
    oversized argument, and OpenClawStoreError if the database fails.
    """

    def space(self, name: str, *, shared: bool = True) -> Self:
        """Open another space, which exists from its first write.

        Args:
            name: Any name, such as a project's path or a customer's id.
            shared: If false, the space can neither promote nor see shared memory.

        Returns:
            That space, with this one's defaults.
        """
        other = evolve(self._space, name=self._space.intake.key("space", name))
        return evolve(self, space=other, sharing=self._sharing if shared else None)

    def with_defaults(
        self, *, redaction: bool = True, **provenance: Unpack[ProvenanceFields]
    ) -> Self:
        """Change how this space takes text in.

        Args:
            redaction: If false, secrets are stored as they are.
            **provenance: Fields of `Provenance`, for captures that do not give them.

        Returns:
            The same space with these defaults. This object is unchanged.
        """
        defaults = {**self._space.defaults, **{k: v for k, v in provenance.items() if v}}
        return evolve(self, space=evolve(self._space, defaults=defaults, intake=Intake(redaction)))

    def capture(
        self,
        /,
        content: str,
        *,
        type: ArtifactType = "research_note",
        title: str | None = None,
        status: Status | None = None,
        sensitivity: Sensitivity | None = None,
        derived_from: Iterable[str] = (),
        at: str | datetime | None = None,
        **provenance: Unpack[ProvenanceFields],
    ) -> Artifact:
        """Store a text as an artifact.

        Args:
            content: Up to 500 KiB. Secrets in it are redacted.
            type: What kind of text it is.
            title: By default its first line.
            status: By default it follows from the type and from whether the text has a source.
            sensitivity: By default `internal`. That of a known text is never lowered.
            derived_from: The ids of the artifacts that it rests on.
            at: When it was written, by default now. A time without an offset is taken as UTC.
            **provenance: Fields of `Provenance`.

        Returns:
            The artifact. For a known text that is the first one, with `duplicate` set.
        """
        now = self._space.storage.stamp()
        captured_at = now if at is None else clock.stamp(at)
        new = self._space.new_artifact(
            content,
            provenance,
            min(now, captured_at),
            type=type,
            title=title,
            status=status,
            sensitivity=sensitivity,
        )
        parents = {checked_id(id_) for id_ in checks.items("derived_from", derived_from)}
        with self._space.writing() as records:
            if sensitivity is None and (old := records.tx.artifacts.get(self.name, new.id)):
                new = evolve(new, sensitivity=old.sensitivity)
            stored = records.add(
                evolve(new, captured_at=captured_at, derived_from=tuple(sorted(parents - {new.id})))
            )
            if stored.duplicate and model.is_ingested(stored) and not stored.status_history[1:]:
                # Confirming its status marks it as saved, so it outlasts its line in the file.
                history = (*stored.status_history, StatusChange(now, stored.status))
                return records.update(evolve(stored, modified_at=now, status_history=history))
            return stored

    def ingest(
        self,
        path: AnyPath | Iterable[AnyPath],
        *more: AnyPath,
        dry_run: bool = False,
        again: bool = False,
        progress: Callable[[str, int, int | None], object] | None = None,
    ) -> Ingested:
        """Bring in Markdown as artifacts, and chat logs as turns. Secrets are redacted.

        A later call adds what is new, and drops what no ingested file has any more, unless it was
        saved, validated or shared. Other writers are let in between steps. If it is interrupted,
        call it again.

        Args:
            path: A file, a folder, or a list of them.
            *more: Further files and folders.
            dry_run: If true, only report what would change.
            again: If true, also bring back what was forgotten here while its file still had it.
            progress: Called with a phase, how much of it is done, and its total if that is known.

        Returns:
            How many items were added and dropped, and each file that was skipped, with the reason.

        Raises:
            OpenClawInputError: None of the paths exists.
        """
        from .ingestion import ingest

        listed = (
            [path] if isinstance(path, os.PathLike) else checks.items("path", path, _MOST_PATHS)
        )
        paths = [*listed, *more]
        if not paths or not all(isinstance(one, str | os.PathLike) and one != "" for one in paths):
            raise OpenClawInputError("path must name a file or a folder")
        return ingest(
            self._space,
            map(files.expanded, paths),
            dry_run=checks.flag("dry_run", dry_run),
            again=checks.flag("again", again),
            progress=progress or (lambda *_: None),
        )

    def get(self, id: str) -> Artifact:
        """Read one artifact.

        Args:
            id: Its id, or only the id's 16 digits.

        Returns:
            This space's artifact, or else one that was shared.

        Raises:
            OpenClawNotFoundError: There is neither.
        """
        id = checked_id(id)
        with self._space.storage.read() as tx:
            found = tx.artifacts.get(self.name, id)
        found = found or (self._sharing.get(id) if self._sharing else None)
        if found is None:
            raise unknown_id(id)
        return found

    def set_status(self, id: str, status: Status) -> Artifact:
        """Change an artifact's status, and add that to its `status_history`.

        Args:
            id: An artifact of this space.
            status: Any status, whatever it has now.

        Returns:
            The changed artifact.

        Raises:
            OpenClawNotFoundError: This space has no such artifact.
        """
        status = checks.choice("status", status, model.STATUSES)
        with self._space.writing() as records:
            artifact = self._space.own(records, id)
            if isinstance(artifact, Turn):
                raise OpenClawInputError(f"{id} is a turn, which has no status")
            return records.set_status(artifact, status)

    def ancestors(self, id: str) -> list[Artifact]:
        """Follow `derived_from` upwards.

        Args:
            id: An artifact of this space.

        Returns:
            All in this space that it rests on, nearest first.

        Raises:
            OpenClawNotFoundError: This space has no such artifact.
        """
        return lineage.walk(self._space, id, upwards=True)

    def descendants(self, id: str) -> list[Artifact]:
        """Follow `derived_from` downwards.

        Args:
            id: An artifact of this space.

        Returns:
            All in this space that rests on it, nearest first.

        Raises:
            OpenClawNotFoundError: This space has no such artifact.
        """
        return lineage.walk(self._space, id, upwards=False)

    def summary(self, conversation: str) -> ConversationSummary:
        """List what a conversation captured.

        Args:
            conversation: Its name.

        Returns:
            Every artifact of it, oldest first, with counts by type and status.
        """
        selection = Selection(conversation=self._space.conversation(conversation), retired=True)
        with self._space.storage.read() as tx:
            parts = tx.artifacts.newest(self.name, selection)[::-1]
        return reports.conversation_summary(conversation, parts)

    def synthesize(self, conversation: str, *, title: str | None = None) -> Artifact:
        """Store a listing of a conversation's artifacts, as sensitive as the most sensitive.

        Args:
            conversation: Its name.
            title: By default "Synthesis: " and that name.

        Returns:
            The listing. It is erased with any artifact that it lists.

        Raises:
            OpenClawNotFoundError: The conversation has no artifacts.
        """
        return lineage.synthesize(self._space, conversation, title or f"Synthesis: {conversation}")

    def claim_review(self, id: str) -> dict[str, Any]:
        """Describe an artifact as a schema.org ClaimReview.

        Args:
            id: As for `get`.

        Returns:
            JSON-LD, with a rating that follows from the artifact's status.

        Raises:
            OpenClawNotFoundError: There is no such artifact.
        """
        return reports.claim_review(self.get(id))

    def promote(self, id: str, *, confirm: bool) -> Artifact | Turn:
        """Share one item: on the DKG node if there is one, and else in the fact store.

        Promote a shared artifact again once it is `deprecated` or `discarded`, to mark it so for
        its readers.

        Args:
            id: An artifact that is `validated` or `ready_to_share`. A DKG node also takes a turn.
            confirm: Must be True. Others may read the item at once, and a node never erases it.

        Returns:
            The item, which stays here too, with `shared_as` set.

        Raises:
            OpenClawNotFoundError: This space has no such item.
            OpenClawSharingError: The item, the space or the node does not allow it, or the DKG
                graph is not known to be private and `allow_public` is off.
            OpenClawWriteError: The fact store did not take it.
        """
        if confirm is not True:
            raise OpenClawSharingError("sharing cannot be undone, so it needs confirm=True")
        return self._shared().promote(self._space, id)

    def forget(self, id: str) -> Forgotten:
        """Erase an artifact or a turn from the tables, the indexes and the log.

        Notes and syntheses that quote it go too. For a shared copy, see `adapter.erase`.

        Args:
            id: An item of this space.

        Returns:
            What was erased, and where the text remains: in the answer that a note came from, a
            shared copy, a daily note or an ingested file.

        Raises:
            OpenClawNotFoundError: This space has no such item.
        """
        from .ingest_ledger import with_files

        return with_files(self._space, forgetting.forget(self._space, id))

    def add_turn(
        self,
        session_id: str,
        speaker: str,
        text: str,
        *,
        at: str | datetime | None = None,
        data: Mapping[str, Any] | None = None,
    ) -> Turn:
        """Append a message to a conversation.

        Args:
            session_id: The conversation's name.
            speaker: Who said it.
            text: Up to 500 KiB. Secrets in it are redacted.
            at: When it was said, by default now. A time without an offset is taken as UTC.
            data: Any JSON object to keep with it.

        Returns:
            The stored turn.
        """
        turn = conversations.new_turn(self._space, session_id, speaker, text, at=at, data=data)
        return conversations.append(self._space, [turn])[0]

    def history(self, session_id: str, *, limit: int | None = None, offset: int = 0) -> list[Turn]:
        """Read a conversation.

        Args:
            session_id: Its name.
            limit: Only this many of its last turns.
            offset: How many of its last turns to leave out first.

        Returns:
            Its turns in order; none for an unknown name.
        """
        limit = None if limit is None else checks.count("limit", limit)
        conversation = self._space.conversation(session_id)
        with self._space.storage.read() as tx:
            return tx.turns.history(self.name, conversation, limit, checks.offset(offset))

    def forget_history(self, session_id: str) -> Forgotten:
        """Erase every turn of a conversation, as `forget` does. Its artifacts stay.

        Args:
            session_id: Its name.

        Returns:
            What was erased, and where the text remains.
        """
        from .ingest_ledger import with_files

        forgotten = forgetting.forget_history(self._space, self._space.conversation(session_id))
        return with_files(self._space, forgotten)

    def conversations(self) -> list[str]:
        """List this space's conversations.

        Returns:
            The name of each that has a turn or an artifact, in the order in which they began.
        """
        with self._space.storage.read() as tx:
            return tx.conversations.names(self.name)

    def spaces(self) -> list[str]:
        """List the spaces of the database.

        Returns:
            The name of each that holds anything, sorted.
        """
        with self._space.storage.read() as tx:
            return sorted(set(tx.spaces.in_use()) - {model.TEAM_SPACE})

    def rename_space(self, name: str) -> None:
        """Move all that this space holds to another name, as after a project's folder has moved.

        Args:
            name: The new name, for `space`. This object then stands for an empty space.

        Raises:
            OpenClawNotFoundError: This space holds nothing.
            OpenClawInputError: The other space holds something. Two spaces are never merged.
        """
        new = self.space(name).name
        with self._space.storage.write(lock=EVERYTHING) as tx:
            if not tx.spaces.is_in_use(self.name):
                raise OpenClawNotFoundError(f"the space {self.name!r} holds nothing")
            if new == self.name:
                return
            if tx.spaces.is_in_use(new):
                raise OpenClawInputError(f"the space {new!r} is in use: rename or erase it first")
            tx.spaces.delete(new)
            tx.spaces.rename(self.name, new)
            tx.outbox.follow_rename(self.name, new)
            tx.sql.owe_scrub()
        self._space.storage.dialect.scrub()
        if self._space.mirror:
            self._space.mirror.wake()

    def erase_space(self) -> Forgotten:
        """Erase this space's artifacts, turns and documents, and then its name.

        Other writers are let in between steps. If it is interrupted, call it again.

        Returns:
            What was erased, and where the text remains. A document is named by its path.
        """
        return forgetting.erase_space(self._space)

    def extract(
        self,
        /,
        text: str,
        *,
        workspace: AnyPath | None = None,
        window_minutes: float = 30,
        derived_from: str | None = None,
        **provenance: Unpack[ProvenanceFields],
    ) -> "list[Note]":
        """Find the notes in an assistant's text, and store each as an artifact.

        Args:
            text: English text of up to 500 KiB.
            workspace: A folder, to whose `memory/daily/YYYY-MM-DD.md` new notes are appended.
            window_minutes: How long a note does not count as new again.
            derived_from: The id of the artifact that has the text. The notes are erased with it.
            **provenance: Fields of `Provenance`.

        Returns:
            The new notes.

        Raises:
            OpenClawStoreError: The daily note could not be written whole. A retry writes it.
        """
        from .daily_notes import keep_notes

        return keep_notes(self._space, text, workspace, window_minutes, derived_from, provenance)


def space_of(memory: Memory) -> Space:
    """For hosts that keep documents in a space, or that make several changes one transaction."""
    return memory._space


def erase_promoted(memory: Memory, id_: str, *, dry_run: bool) -> Forgotten | None:
    """For `adapter.erase`. Return None if `id_` names no promoted artifact."""
    id_ = checked_id(id_)
    is_artifact = id_.startswith(model.ARTIFACT_PREFIX)
    return memory._shared().erase(memory._space, id_, dry_run=dry_run) if is_artifact else None
