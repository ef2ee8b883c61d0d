"""Daily note files, which are only ever appended to."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from .. import files
from ..errors import OpenClawStoreError
from ..text.extraction import Note
from ..text.fence import inline


def path_for(workspace: str | os.PathLike[str], moment: datetime) -> Path:
    return files.expanded(workspace) / "memory" / "daily" / f"{moment:%Y-%m-%d}.md"


def append(path: Path, notes: Sequence[Note], moment: datetime) -> None:
    """One unbuffered write in append mode, so that concurrent blocks never interleave."""
    lines = "".join(f"- **{note.label}:** {inline(note.text)}\n" for note in notes)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with open(path, "ab", buffering=0, opener=_owner_only) as file:
            file.write(f"\n### Auto-extracted [{moment:%H:%M}]\n{lines}".encode())
    except OSError as error:
        raise OpenClawStoreError(f"cannot append to the daily note {path}: {error}") from error


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
