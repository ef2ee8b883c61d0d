"""Finding the files that `ingest` is given, and reading each as redacted notes or turns."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from attrs import Factory, define

from .._version import __version__
from ..errors import OpenClawInputError
from ..facts.model import digest
from ..formats.chat_logs import ChatLog
from ..formats.markdown_notes import FileNote, date_in, notes_in, pieces
from ..text import checks
from ..text.fence import CLOSE, OPEN, strip_fenced
from ..text.private import without_private
from ..text.redaction import redact_value
from .model import TURN_PREFIX, FileRemark, Turn, artifact_id
from .space import Space

_MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
_LOGS = (".jsonl", ".ndjson")
_DEPENDENCIES = ("node_modules", "site-packages", "__pycache__")
_MARKDOWN_BYTES = 50 * 1024 * 1024
_MOST_ITEMS = 200_000
# A character has up to four bytes.
_TURN_LENGTH = checks.CONTENT_BYTES // 4
_LINES_NAMED = 5
_QUOTED_MARKER = re.compile(f"(`{OPEN}`|`{CLOSE}`)")
_LONE_WORD = re.compile(r"(?:```\n|`)?([^\s`]+)(?:\n```|`)?")


@define
class Found:
    """The real paths of the `files` to read and of the `folders` given, and all that is skipped."""

    files: dict[Path, None] = Factory(dict)
    folders: list[Path] = Factory(list)
    skipped: list[FileRemark] = Factory(list)

    def skip(self, path: object, why: object) -> None:
        if isinstance(why, UnicodeError):
            why = "it is not UTF-8"
        elif isinstance(why, RecursionError):
            why = "it is nested too deeply"
        elif isinstance(why, OSError):
            why = f"it cannot be read: {why.strerror or why}"
        self.skipped.append(FileRemark(str(path).encode(errors="replace").decode(), str(why)))


@define
class Reading:
    """One file's items, by their ids and in its order. A note can be in several places.

    `is_whole` is false if some lines could not be read, so that what is missing may still be there.
    """

    modified: datetime
    notes: dict[str, list[FileNote]] = Factory(dict)
    turns: dict[str, Turn] = Factory(dict)
    warnings: list[str] = Factory(list)
    is_whole: bool = True


def find(paths: Iterable[Path]) -> Found:
    """List the files among these paths and below them. Raise if none of the paths exists."""
    found, missing = Found(), []
    for given in paths:
        path = Path(os.path.realpath(given))
        if is_gone(path):
            missing.append(str(given))
            found.skip(path, "it does not exist")
        elif os.path.isdir(path):  # noqa: PTH112  Unlike `Path.is_dir`, it never raises.
            found.folders.append(path)
            _walk(path, found)
        else:
            _consider(path, found)
    if missing and len(missing) == len(found.skipped) and not (found.files or found.folders):
        raise OpenClawInputError(
            f"there is no file or folder {', '.join(missing)}. "
            "To follow a deletion, ingest the folder that had it"
        )
    return found


def is_gone(path: Path) -> bool:
    """Whether a file was surely deleted, or has become a link. One out of reach was not."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return path.is_symlink()


def is_log(path: Path) -> bool:
    return path.suffix.lower() in _LOGS


def fingerprint(space: Space, path: Path) -> str:
    """Return a digest that changes whenever reading the file could give other items."""
    with path.open("rb") as file:
        content = hashlib.file_digest(file, "sha256").hexdigest()
    return digest([content, __version__, space.intake.redacting])


def read(space: Space, path: Path, conversation: str | None, now: datetime) -> Reading:
    """Read a log, whose messages by default belong to `conversation`, or else Markdown."""
    status = path.stat()
    reading = Reading(min(datetime.fromtimestamp(status.st_mtime, UTC), now))
    # It may already be tomorrow where the file was written.
    name, latest = "/".join(path.parts[-3:]), now + timedelta(days=1)
    name = path.name if date_in(path.name, latest) else name
    if conversation:
        with path.open(encoding="utf-8-sig") as lines:
            log = ChatLog(lines)
        _check_log(log, reading)
        start = date_in(path.name, latest) or reading.modified
        reading.turns = {turn.id: turn for turn in _turns(space, log, conversation, start)}
    elif status.st_size > _MARKDOWN_BYTES:
        raise OpenClawInputError(f"it is too long: the limit is {_MARKDOWN_BYTES:,} bytes")
    else:
        for note in _notes(space, path.read_text("utf-8-sig"), name, latest, reading):
            reading.notes.setdefault(artifact_id(note.text), []).append(note)
    if len(reading.notes) + len(reading.turns) > _MOST_ITEMS:
        raise OpenClawInputError(f"it has too many items: the limit is {_MOST_ITEMS:,}")
    return reading


def _walk(top: Path, found: Found) -> None:
    for folder, inner, names in os.walk(top, onerror=lambda e: found.skip(e.filename, e)):
        for name in sorted([*names, *inner]):
            path = Path(folder, name)
            real = Path(os.path.realpath(path))
            if not real.is_relative_to(top):
                found.skip(path, "it links out of the folder; name it to take it in")
            elif name in names:
                _consider(real, found)
            elif name in _DEPENDENCIES or (name.startswith(".") and name != ".claude"):
                found.skip(path, "it is a hidden folder or holds packages; name it to take it in")
                inner.remove(name)
        inner.sort()


def _consider(path: Path, found: Found) -> None:
    if path.suffix.lower() not in (*_MARKDOWN, *_LOGS):
        found.skip(path, "it is neither Markdown (.md) nor a chat log (.jsonl)")
    elif os.path.exists(path) and not path.is_file():  # noqa: PTH110
        found.skip(path, "it is not a regular file")
    elif str(path).encode(errors="ignore").decode() != str(path):
        found.skip(path, "its name is not UTF-8")
    else:
        found.files[path] = None


def _notes(
    space: Space, text: str, name: str, latest: datetime, reading: Reading
) -> Iterator[FileNote]:
    """The file is redacted whole, as a secret can span blocks, and each note once it is joined."""
    if "\0" in text:
        raise OpenClawInputError("it is not UTF-8 text: it has a NUL character")
    if not _own_words(f"\0\n{text}").startswith("\0"):
        reading.warnings.append("all before the end of a fenced memory block was left out")
    if not _own_words(f"{text}\n\0").endswith("\0"):
        reading.warnings.append("all after an unclosed <private> tag or memory fence was left out")
    for note in notes_in(_redacted(space, _own_words(text)), name, latest):
        text = _redacted(space, note.text)
        if space.intake.redacting and note.headings and (word := _LONE_WORD.fullmatch(text)):
            # A value whose name, such as "Password", is the heading.
            text = text.replace(word[1], redact_value(note.headings[-1], word[1]))
        yield note._replace(text=text)


def _check_log(log: ChatLog, reading: Reading) -> None:
    if not log.messages and not log.is_blank:
        what = f"{_lines(log.bad_lines)} is not a JSON object" if log.bad_lines else None
        raise OpenClawInputError(what or "it has no message of a user or of the main assistant")
    if log.bad_lines:
        reading.warnings.append(f"{_lines(log.bad_lines)} is not a JSON object, and was left out")
    if log.bad_times:
        why = "has a time that is not ISO 8601, so the one before it was taken"
        reading.warnings.append(f"{_lines(log.bad_times)} {why}")
    reading.is_whole = not log.bad_lines


def _turns(space: Space, log: ChatLog, default: str, at: datetime) -> Iterator[Turn]:
    """A turn's id follows from what it is, so that a log which has grown adds only what is new."""
    repeats, lengths = Counter[str](), Counter[str]()
    for message in log.messages:
        numbered = f"{default} #{message.number}" if message.number else default
        conversation = space.conversation((message.session or "").strip() or numbered)
        speaker = space.intake.text("a role", message.speaker, checks.NAME_BYTES)
        where = message.uuid or [conversation, message.at and message.at.timestamp()]
        at = message.at or at
        for text in pieces(_redacted(space, _own_words(message.text)).strip(), _TURN_LENGTH):
            if text.strip():
                what = digest([where, speaker, text])
                repeats[what] += not message.uuid
                turn = Turn(
                    id=TURN_PREFIX + digest([what, repeats[what]])[:32],
                    session_id=conversation,
                    position=lengths[conversation],
                    speaker=speaker,
                    text=text,
                    at=at,
                    space=space.name,
                )
                lengths[conversation] += 1
                yield turn


def _own_words(text: str) -> str:
    """Leave out what is private, and our fenced memory. A marker in backticks is only a mention."""
    parts = _QUOTED_MARKER.split(without_private(text))
    return "".join(part if place % 2 else strip_fenced(part) for place, part in enumerate(parts))


def _redacted(space: Space, text: str) -> str:
    return space.intake.text("its text", text, _MARKDOWN_BYTES, blank=True)


def _lines(numbers: list[int]) -> str:
    named = ", ".join(map(str, numbers[:_LINES_NAMED]))
    if len(numbers) == 1:
        return f"line {named}"
    more = len(numbers) - _LINES_NAMED
    return f"each of lines {named}" + (f" and {more:,} more" if more > 0 else "")
