"""What hooks and the MCP server note for each other, since each is a process of its own.

The notes are in a file that no setting of ours moves. They hold ids and digests, and no text.
"""

import hashlib
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import platformdirs

from ... import variables
from ...databases import embedded_path
from ...storage.sqlite.ledger import Ledger

# Under this name, OpenCode's plugin adds the conversation to the arguments of each call.
SESSION_ARGUMENT = "_session"
_SHELLS = ("sh", "dash", "bash", "zsh", "fish")
_PROCESS = re.compile(r"\d+ \((.*)\) \S (\d+) ", re.S)


class Told(NamedTuple):
    """What one conversation's model has been given.

    Attributes:
        is_due: Whether it has yet to get the text of its latest start, or a part of that.
        sections: Digests of the items of that text, under their headings, while it can see them.
        ids: Of all that it was ever shown.
    """

    is_due: bool = False
    sections: dict[str, list[str]] = {}  # noqa: RUF012
    ids: list[str] = []  # noqa: RUF012


class Sessions:
    """The notes of one kind of host."""

    def __init__(self, host: str) -> None:
        folder = platformdirs.user_state_path("stigmem-openclaw", appauthor=False)
        self._ledger, self._host = Ledger.or_in_memory(folder / "sessions.db"), host

    def told(self, session: str | None) -> Told:
        return Told(*self._ledger.get("told", self._host, _store(), session or "") or ())

    def note_told(self, session: str | None, told: Told) -> None:
        if session:
            self._ledger.put("told", self._host, _store(), session, value=told)

    def note_current(self, session: str | None) -> None:
        """Tell the server that this host started which conversation it is in, and its store."""
        self._ledger.put("current", self._host, _host_process(), value=[session, _store()])

    def current(self) -> tuple[str | None, bool]:
        """Return that conversation, and whether this process has the same store as the hooks."""
        noted = self._ledger.get("current", self._host, _host_process())
        return (noted[0], noted[1] == _store()) if noted else (None, True)

    def close(self) -> None:
        self._ledger.close()


def _store() -> str:
    """Return a digest of the settings that say where a write goes, and as whom."""
    chosen = variables.URL, variables.SOURCE_ENTITY, variables.USER_ENTITY
    settings = [
        variables.DATABASE.read() or str(embedded_path(None, None)),
        *(v.read() for v in chosen),
    ]
    return hashlib.sha256(ascii(settings).encode()).hexdigest()[:16]


def _host_process() -> str:
    """Name the process that started this one, past any shell that only stands in between.

    Where Linux gives it, its time of starting tells it from an earlier one with its number.
    """
    pid = str(os.getppid())
    with suppress(OSError):
        while found := _PROCESS.match(status := Path(f"/proc/{pid}/stat").read_text("latin-1")):
            if found[1] not in _SHELLS or found[2] == "0":
                return f"{pid} {status[found.end() :].split()[17]}"
            pid = found[2]
    return pid
