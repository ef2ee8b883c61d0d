"""Keeping the notes in an assistant's text: as artifacts, and in a Markdown file for each day."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from attrs import evolve

from .. import clock, files
from ..errors import OpenClawInputError, OpenClawStoreError
from ..facts.model import digest
from ..text import checks
from ..text.extraction import Note, extract_facts
from ..text.fence import inline
from .kinds import NOTE_TYPE, labelled_title
from .space import Space, checked_id


def keep_notes(
    space: Space,
    text: str,
    workspace: files.AnyPath | None,
    window_minutes: float,
    source_id: str | None,
    origin: Mapping[str, Any],
) -> list[Note]:
    """Store the notes in a text. Return, and append to the file, those not seen in the window."""
    if not isinstance(window_minutes, int | float) or not 0 <= window_minutes <= 10**7:
        raise OpenClawInputError("window_minutes must be from 0 to 10,000,000")
    notes = extract_facts(space.intake.text("text", text, checks.CONTENT_BYTES, blank=True))
    if not notes:
        return []
    now, sources = space.storage.dialect.now(), (checked_id(source_id),) if source_id else ()
    today = now.astimezone()
    path = (
        files.expanded(workspace) / "memory" / "daily" / f"{today:%Y-%m-%d}.md"
        if workspace
        else None
    )
    drafts = []
    for note in notes:
        title = labelled_title(note.label, note.text)
        new = space.new_artifact(note.text, origin, clock.stamp(now), type=NOTE_TYPE, title=title)
        quoted = tuple(id_ for id_ in sources if id_ != new.id)
        in_files = (str(path),) if path else ()
        drafts.append(evolve(new, derived_from=quoted, quotes=quoted, daily_notes=in_files))
    window = clock.stamp(now), clock.stamp(now - timedelta(minutes=window_minutes))
    with space.writing() as records:
        for draft in drafts:
            is_from_host = draft.provenance.source == "chat"
            (records.add_automatic if is_from_host else records.add)(draft)
        fresh = [n for n in notes if records.tx.spaces.sight(space.name, words_digest(n), *window)]
    if path and fresh:
        try:
            _append(path, fresh, today)
        except OpenClawStoreError:
            # Otherwise a retry within the window would take the notes for written.
            with space.writing() as records:
                for note in fresh:
                    records.tx.spaces.unsight(space.name, words_digest(note))
            raise
    return fresh


def words_digest(note: Note) -> str:
    return digest(re.findall(r"\w+", note.text.casefold()))[:32]


def _append(path: Path, notes: Sequence[Note], moment: datetime) -> None:
    """One unbuffered write in append mode, so that concurrent blocks never interleave."""
    lines = "".join(f"- **{note.label}:** {inline(note.text)}\n" for note in notes)
    block = f"\n### Auto-extracted [{moment:%H:%M}]\n{lines}".encode()
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab", buffering=0, opener=files.owner_only) as file:
            written = file.write(block)
        if written != len(block):
            raise OSError(
                f"only {written or 0} of {len(block)} bytes were written; is the disk full?"
            )
    except OSError as error:
        raise OpenClawStoreError(f"cannot append to the daily note {path}: {error}") from error
