"""Making a space hold what some files have: add what is new, and drop what was edited away.

A run reads the files and compares them with the ledger. It then marks the items that differ as
unsettled, settles them in short transactions, and clears the marks. So the next run finishes one
that was interrupted, and never takes an item that it did not get to for a forgotten one.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from itertools import takewhile
from pathlib import Path
from zlib import crc32

from attrs import evolve

from .. import clock
from ..errors import OpenClawInputError
from ..formats.markdown_notes import FileNote
from ..storage import Transaction, presence
from ..text import checks
from . import ingest_ledger, source_files
from .classify import excerpt, first_status, heading_of, title_of
from .forgetting import Eraser, may_be_shared
from .ingest_ledger import Entry, key_of
from .kinds import is_automatic
from .model import (
    INGEST,
    Artifact,
    FileRemark,
    Ingested,
    Provenance,
    StatusChange,
    Turn,
    is_ingested,
)
from .records import Records
from .source_files import Reading
from .space import Space

Progress = Callable[[str, int, int | None], object]
Step = Callable[[Transaction], object]

_TYPE = "markdown"
_FILES_NAMED = 20
_HEADINGS_LENGTH = 400
_DROPPED_AT_ONCE = 500
_STEPS_PER_REPORT = 1_000
_WAIT_SECONDS = 0.05
_UNREADABLE = (OpenClawInputError, OSError, RecursionError, UnicodeError)


def ingest(
    space: Space, paths: Iterable[Path], *, dry_run: bool, again: bool, progress: Progress
) -> Ingested:
    """Bring a space in line with the files among these paths and below them."""
    found = source_files.find(paths)
    with nullcontext() if dry_run else _one_at_a_time(space, progress):
        files = _Comparison(space, found, again=again)
        for done, path in enumerate(found.files):
            progress("reading", done, len(found.files))
            files.compare(path)
        files.conclude()
        return _Changes(space, files, progress).make(dry_run=dry_run)


@contextmanager
def _one_at_a_time(space: Space, progress: Progress) -> Iterator[None]:
    """Otherwise one run could drop an item that another has just found in its own file."""
    with space.storage.read():
        pass  # This makes a new database, beside which the lock's file goes.
    while True:
        with space.storage.dialect.try_lock("ingest") as is_held:
            if is_held:
                yield
                return
        progress("waiting for another ingest", 0, None)
        time.sleep(_WAIT_SECONDS)


class _Comparison:
    """The ledger `before` a run, and the entries that the files now call for. It writes nothing.

    Attributes:
        changed: The new entries that differ from the old. A deleted file's lists nothing.
        readings: The files that were parsed, by their keys.
        present: The paths of those, and of the files whose bytes have not changed.
        differing: For each changed entry, the ids that it gained, lost or placed differently.
        known: The id of every item that an earlier run has seen to.
        passed_over: Whether each note that `memory.extract` had stored itself is still there.
    """

    def __init__(self, space: Space, found: source_files.Found, *, again: bool) -> None:
        self.space, self.found, self.again = space, found, again
        self.before = ingest_ledger.read(space)
        self.changed: dict[str, Entry] = {}
        self.readings: dict[str, Reading] = {}
        self.present: dict[str, Path] = {}
        self.differing: dict[str, list[str]] = {}
        self.known = {id_ for entry in self.before.values() for id_ in entry.items}
        self.passed_over: dict[str, bool] = {}
        self.warnings: list[FileRemark] = []
        self._now = space.storage.dialect.now()
        self._named = {e.conversation: e.path for e in self.before.values() if e.conversation}

    def compare(self, path: Path) -> None:
        """Note what one file has now. If it cannot be read, its entry stays as it is."""
        key = key_of(path)
        old = self.before.get(key) or Entry(path=self._shown(path))
        try:
            fingerprint = source_files.fingerprint(self.space, path)
            if fingerprint == old.digest and not self.again:
                self.present[key] = path
                return
            name = old.conversation or self._conversation_for(path)
            reading = source_files.read(self.space, path, name, self._now)
        except _UNREADABLE as error:
            self.found.skip(path, error)
            return
        self.warnings += [FileRemark(str(path), warning) for warning in reading.warnings]
        if reading.notes or reading.turns:
            self.readings[key], self.present[key] = reading, path
        else:
            self.found.skip(path, "it has no text to keep")
        is_plain = not self._pass_over_own_notes(reading) and not reading.warnings
        items = {id_: _checksum(places) for id_, places in reading.notes.items()}
        items |= dict.fromkeys(reading.turns, 0)
        self.changed[key] = Entry(
            path=old.path,
            digest=fingerprint if is_plain else "",
            items=items if reading.is_whole else {**old.items, **items},
            conversation=name,
        )

    def conclude(self) -> None:
        """Note the files that were deleted or moved, and the items that differ."""
        arrived = {i for key, e in self.changed.items() if key not in self.before for i in e.items}
        for key, old in self.before.items():
            if key in self.changed or key in self.present:
                continue
            has_moved = 2 * len(arrived.intersection(old.items)) > len(old.items)
            is_inside = any(Path(old.path).is_relative_to(top) for top in self.found.folders)
            is_real = key == key_of(old.path)
            if (has_moved or is_inside) and is_real and source_files.is_gone(Path(old.path)):
                self.changed[key] = Entry(path=old.path)
        for key, new in self.changed.items():
            old = self.before.get(key) or Entry(path=new.path)
            ids = {**new.items, **old.items}
            for id_ in _rotated_out(old, new):
                del ids[id_]
            differing = [i for i in ids if self.again or old.items.get(i) != new.items.get(i)]
            self.differing[key] = list(dict.fromkeys([*differing, *old.unsettled]))
        self._read_other_places()

    def _read_other_places(self) -> None:
        """An item's title and date depend on every file that has it, changed or not."""
        differing = {id_ for ids in self.differing.values() for id_ in ids}
        for key in self.present.keys() - self.readings.keys():
            entry = self.before[key]
            if not entry.conversation and not differing.isdisjoint(entry.items):
                with suppress(*_UNREADABLE):
                    path = self.present[key]
                    self.readings[key] = source_files.read(self.space, path, None, self._now)

    def _conversation_for(self, path: Path) -> str | None:
        """Name a log's conversation after its file, or after its path if another has that name."""
        if not source_files.is_log(path):
            return None
        name = self.space.conversation(path.stem.strip() or path.name)
        if name in self._named and not source_files.is_gone(Path(self._named[name])):
            name = self.space.conversation(str(path))
        self._named[name] = str(path)
        return name

    def _pass_over_own_notes(self, reading: Reading) -> bool:
        """Take out the daily notes that this space wrote, and return whether there were any.

        Each is stored already, or was forgotten or pruned since.
        """
        own = {
            id_: places[0].text
            for id_, places in reading.notes.items()
            if id_ not in self.known and all(place.is_extracted for place in places)
        }
        if not own:
            return False
        from ..text.extraction import Note
        from .daily_notes import words_digest

        # A daily note spells out the line breaks in a note.
        digests = {
            words_digest(Note(text=spelling, category="decision")): id_
            for id_, text in own.items()
            for spelling in (text, text.replace("\\n", "\n"))
        }
        storage, name = self.space.storage, self.space.name
        held = presence.held(storage, name, own)
        sighted = () if self.again else presence.sighted(storage, name, digests)
        passed = held | {digests[digest] for digest in sighted}
        for id_ in passed:
            self.passed_over[id_] = id_ in held
            del reading.notes[id_]
        return bool(passed)

    def _shown(self, path: Path) -> str:
        return self.space.intake.text("path", str(path), checks.CONTENT_BYTES)


class _Changes:
    """What a comparison calls for in the space."""

    def __init__(self, space: Space, files: _Comparison, progress: Progress) -> None:
        self._space, self._files, self._progress = space, files, progress
        self._entries = files.before | files.changed
        self._differing = {id_: None for ids in files.differing.values() for id_ in ids}
        # The keys of the files that have each differing item, and the ids in the files given.
        self._owners: dict[str, list[str]] = defaultdict(list)
        for key, entry in sorted(self._entries.items(), key=lambda pair: pair[1].path):
            for id_ in entry.items.keys() & self._differing.keys():
                self._owners[id_].append(key)
        self._given = {id_ for key in files.present for id_ in self._entries[key].items}
        self._held = presence.held(space.storage, space.name, self._given.union(self._differing))
        self._eraser, self._kept = Eraser(space), 0
        self._confidential = self._files_that_lost_a_confidential_item()
        self._origins: dict[tuple[str, ...], Provenance] = {}

    def make(self, *, dry_run: bool) -> Ingested:
        files = self._files
        stays_out = set() if files.again else files.known - self._held
        wanted = [id_ for id_ in self._differing if id_ in self._owners and id_ not in stays_out]
        unwanted = [i for i in self._differing if i not in self._owners and i in self._held]
        drops = [
            partial(self._drop, unwanted[start : start + _DROPPED_AT_ONCE], dry_run)
            for start in range(0, len(unwanted), _DROPPED_AT_ONCE)
        ]
        if dry_run:
            for drop in drops:
                with self._space.storage.read() as tx:
                    drop(tx)
        else:
            # Drops come first, so that an edited turn can take the position of the old one.
            self._write([*self._marks(), *drops, *self._stores(wanted), *self._clearings()])
        dropped = self._eraser.finish() if unwanted and not dry_run else self._eraser.account()
        own_notes = [held for id_, held in files.passed_over.items() if id_ not in self._given]
        return Ingested(
            files=len(files.present),
            added=sum(id_ not in self._held for id_ in wanted),
            unchanged=len(self._given & self._held) + own_notes.count(True),
            dropped=len(dropped.erased),
            kept=self._kept,
            forgotten=len(self._given & stays_out) + own_notes.count(False),
            dropped_ids=dropped.erased,
            skipped=tuple(dict.fromkeys(files.found.skipped)),
            warnings=tuple(files.warnings),
        )

    def _files_that_lost_a_confidential_item(self) -> set[str]:
        """Any of their new items may be that one reworded, and so is confidential too."""
        files, found = self._files, set[str]()
        for key, ids in files.differing.items():
            lost = [id_ for id_ in ids if id_ not in files.changed[key].items]
            if presence.confidential(self._space.storage, self._space.name, lost):
                found.add(key)
                why = "a confidential item was changed, so any new items are confidential too"
                files.warnings.append(FileRemark(files.changed[key].path, why))
        return found

    def _write(self, steps: list[Step]) -> None:
        def take_one(tx: Transaction) -> bool:
            some.pop()(tx)
            return bool(some)

        for start in range(0, len(steps), _STEPS_PER_REPORT):
            self._progress("storing", start, len(steps))
            some = steps[start : start + _STEPS_PER_REPORT][::-1]
            self._space.storage.write_in_slices(take_one, lock=self._space.name)

    def _marks(self) -> Iterator[Step]:
        files = self._files
        for key, entry in files.changed.items():
            if unsettled := files.differing[key]:
                items = {id_: mark for id_, mark in entry.items.items() if id_ in files.known}
                marked = evolve(entry, digest="", items=items, unsettled=unsettled)
                yield partial(ingest_ledger.write, self._space, key, marked)

    def _clearings(self) -> Iterator[Step]:
        for key, entry in self._files.changed.items():
            if self._files.differing[key] or entry != self._files.before.get(key, entry):
                yield partial(ingest_ledger.write, self._space, key, entry)

    def _stores(self, wanted: Collection[str]) -> Iterator[Step]:
        turns = {turn.id: turn for r in self._files.readings.values() for turn in self._placed(r)}
        for id_ in wanted:
            if id_ not in turns:
                yield partial(self._store_note, id_)
            elif id_ not in self._held:
                yield partial(self._store_turn, turns[id_])

    def _placed(self, reading: Reading) -> Iterator[Turn]:
        """A new turn goes last, unless the log has it before one that is stored."""
        is_followed: set[str] = set()
        for turn in reversed(reading.turns.values()):
            if turn.id in self._held:
                is_followed.add(turn.session_id)
            yield turn if turn.session_id in is_followed else evolve(turn, position=-1)

    def _store_turn(self, turn: Turn, tx: Transaction) -> None:
        Records(tx, self._space.mirror).merge(turn)

    def _store_note(self, id_: str, tx: Transaction) -> None:
        records = Records(tx, self._space.mirror)
        if id_ not in self._held:
            if new := self._labelled(id_, None):
                records.add(new)
        elif old := tx.artifacts.get(self._space.name, id_):
            if is_automatic(old):
                records.add(old)  # A person has written it down, so it is no longer pruned.
            elif is_ingested(old) and (new := self._labelled(id_, old)) and new != old:
                tx.artifacts.replace(new)
                tx.sql.owe_scrub()
                records.update(new)

    def _labelled(self, id_: str, old: Artifact | None) -> Artifact | None:
        """Return an artifact with the headings, files and date of all the places that have it."""
        owners, readings = self._owners[id_], self._files.readings
        read = [readings[key] for key in owners if key in readings]
        places = [place for reading in read for place in reading.notes.get(id_, ())]
        if not (old or places):
            return None
        text = old.content if old else places[0].text
        headings = [" > ".join(place.headings) for place in places]
        dates = [clock.stamp(place.at) for place in places if place.at]
        if old and len(read) < len(owners):
            # What the files that were not given say of it is known only from its labels.
            headings, dates = [*heading_of(old).split("; "), *headings], [*dates, old.captured_at]
        heading = excerpt("; ".join(filter(None, dict.fromkeys(headings))), _HEADINGS_LENGTH)
        title = f"{heading}: {title_of(text)}" if heading else title_of(text)
        at = max(dates, default=old.captured_at if old else clock.stamp(read[0].modified))
        origin = self._origin(tuple(self._entries[key].path for key in owners[:_FILES_NAMED]))
        if old:
            origin = evolve(old.provenance, files=origin.files)
            return evolve(old, title=title, captured_at=at, provenance=origin)
        status = first_status(_TYPE, text)
        return Artifact(
            id=id_,
            content=text,
            title=title,
            type=_TYPE,
            status=status,
            sensitivity="internal" if self._confidential.isdisjoint(owners) else "confidential",
            captured_at=at,
            modified_at=at,
            space=self._space.name,
            provenance=origin,
            status_history=(StatusChange(at, status),),
        )

    def _origin(self, files: tuple[str, ...]) -> Provenance:
        if files not in self._origins:
            own = {"source": "file", "framework": INGEST, "files": files, "conversation": None}
            self._origins[files] = self._space.intake.provenance({**self._space.defaults, **own})
        return self._origins[files]

    def _drop(self, ids: list[str], dry_run: bool, tx: Transaction) -> None:
        """Each is judged in the transaction that erases it, since it may just have been saved."""
        items = [item for id_ in ids if (item := Records(tx).find(self._space.name, id_))]
        doomed = [item for item in items if _is_only_ingested(item) and not may_be_shared(tx, item)]
        self._kept += len(items) - len(doomed)
        (self._eraser.count if dry_run else self._eraser.delete)(tx, doomed)


def _is_only_ingested(item: Artifact | Turn) -> bool:
    """Whether nobody else has stored the item, changed its status or shared it."""
    if isinstance(item, Turn):
        return not item.shared_as
    marks = item.shared_as, item.status_history[1:], item.conversations, item.daily_notes
    return is_ingested(item) and not any(marks)


def _rotated_out(old: Entry, new: Entry) -> list[str]:
    """Return the turns that a log has lost by being deleted, emptied, replaced or cut at its start.

    They were still said. Only those that were edited away are dropped.
    """
    lost = [id_ for id_ in old.items if id_ not in new.items] if old.conversation else []
    if 2 * len(lost) > len(old.items):
        return lost
    first = next(iter(new.items), None)
    is_cut = lost and first in old.items
    return list(takewhile(lambda id_: id_ not in new.items, old.items)) if is_cut else []


def _checksum(places: list[FileNote]) -> int:
    return crc32(str([(place.headings, str(place.at)) for place in places]).encode())
