"""Turns. A turn's place is its conversation's number and its position, so neighbours adjoin."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime

from ..memory.model import POSITIONS, Turn
from ..text import time_tags
from ..text.cues import cues_of
from ..text.scoring import PHRASE_BYTES, Shelf, term_counts
from ..text.turn_tags import tags_of
from .dialect import Row
from .json_bytes import pack, unpack
from .transactions import Placed, Transaction
from .vector_table import Passage

_SELECT = "SELECT place, id, at, TEXT_OF(speaker), TEXT_OF(details), TEXT_OF(text) FROM turns"


class TurnTable:
    def __init__(self, tx: Transaction) -> None:
        self._sql, self._spaces, self._conversations = tx.sql, tx.spaces, tx.conversations

    def get(self, space: str, id_: str) -> Turn | None:
        where = "WHERE space = ? AND id = ?"
        row = self._sql.run(f"{_SELECT} {where}", self._spaces.number(space), id_).fetchone()
        return self._turn(row) if row else None

    def places(self, space: str, conversation: str) -> range:
        """Return the places that a conversation's turns can have; none if it is unknown."""
        number = self._conversations.number(space, conversation)
        return range(0) if number is None else _places(number)

    def history(
        self, space: str, conversation: str, limit: int | None = None, offset: int = 0
    ) -> list[Turn]:
        """Return a conversation in order; with `limit`, only the last turns but `offset`."""
        span = self.places(space, conversation)
        where = "WHERE place >= ? AND place < ? ORDER BY place DESC LIMIT ? OFFSET ?"
        rows = self._sql.run(
            f"{_SELECT} {where}", span.start, span.stop, limit or POSITIONS, offset
        )
        return [self._turn(row) for row in reversed(rows.fetchall())]

    def shelf_name(self, space: str) -> str:
        return f"turns:{self._spaces.number(space)}"

    def shelf(self, space: str) -> Shelf:
        return self._sql.terms.whole(self.shelf_name(space))

    def glances(self, places: Collection[int], *, with_text: bool) -> list[Row]:
        """Return the place, speaker, cues, size, time and short text of each turn there."""
        text = f"CASE WHEN size <= {PHRASE_BYTES} THEN TEXT_OF(text) END" if with_text else "NULL"
        select = f"SELECT place, TEXT_OF(speaker), cues, size, at, {text} FROM turns"
        return self._sql.run(f"{select} WHERE place = ANY(?)", self._sql.listing(places)).fetchall()

    def between(self, space: str, since: datetime, until: datetime) -> set[int]:
        """Return the places of a space's turns that were said from one time up to another."""
        inside, unsure = time_tags.between(self.shelf(space), since, until)
        select = "SELECT place, at FROM turns WHERE place = ANY(?)"
        times = self._sql.run(select, self._sql.listing(unsure))
        return inside | {p for p, at in times if since <= datetime.fromisoformat(at) <= until}

    def with_cue(self, places: Collection[int], cue: int) -> set[int]:
        """Return those of the places whose turns have a flag from `text/cues.py`."""
        select = "SELECT place FROM turns WHERE place = ANY(?) AND cues & ? != 0"
        return {place for (place,) in self._sql.run(select, self._sql.listing(places), cue)}

    def at(self, places: Sequence[int], scores: Mapping[int, float]) -> list[Turn]:
        """Return the turns in places that a search found, in that order."""
        select = self._sql.run(f"{_SELECT} WHERE place = ANY(?)", self._sql.listing(places))
        self._conversations.look_up({place // POSITIONS for place in places})
        found = {row[0]: row for row in select.fetchall()}
        return [self._turn(found[place], scores[place]) for place in places]

    def passages(self, places: Sequence[int]) -> dict[int, Passage]:
        select = "SELECT place, id, TEXT_OF(text) FROM turns WHERE place = ANY(?)"
        found = self._sql.run(select, self._sql.listing(places))
        return {place: Passage(id_, text.decode()) for place, id_, text in found}

    def count(self) -> int:
        return int(self._sql.run("SELECT count(*) FROM turns").fetchall()[0][0])

    def after(self, place: int) -> Iterator[Placed[Turn]]:
        """Yield the turns of every space after `place`, each conversation in order."""
        return self._placed("place > ? ORDER BY place", place)

    def of_space(self, space: str) -> Iterator[Placed[Turn]]:
        return self._placed("space = ?", self._spaces.number(space))

    def of_conversation(self, space: str, conversation: str) -> Iterator[Placed[Turn]]:
        span = self.places(space, conversation)
        return self._placed("place >= ? AND place < ? ORDER BY place", span.start, span.stop)

    def insert(self, turn: Turn) -> int:
        """Store a turn at its own position if that is free, and else last. Return the position."""
        span = _places(self._conversations.ensure(turn.space, turn.session_id))
        place, text, keep = (
            self._free_place(span, turn.position),
            turn.text.encode(),
            self._sql.texts.keep,
        )
        self._sql.run(
            "INSERT INTO turns (place, space, id, at, cues, size, speaker, details, text)"
            " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(place, self._spaces.number(turn.space), turn.id, turn.at.isoformat()),
            *(cues_of(turn.text), len(text)),
            *(keep(turn.speaker.encode()), self._keep_details(turn), keep(text)),
        )
        self._sql.terms.add(
            self.shelf_name(turn.space),
            place,
            term_counts(turn.text, tags_of(turn.speaker, turn.at)),
        )
        return place - span.start

    def update(self, turn: Turn) -> None:
        """Store what can change: the address of the shared copy."""
        place, details, *_ = self._handles(turn)
        self._sql.texts.wipe(details)
        self._sql.run(
            "UPDATE turns SET details = ? WHERE place = ?", self._keep_details(turn), place
        )

    def delete(self, space: str, doomed: Collection[Turn]) -> None:
        """Remove turns of one space."""
        places = []
        for turn in doomed:
            place, *texts = self._handles(turn)
            self._sql.texts.wipe(*texts)
            self._sql.run("DELETE FROM turns WHERE place = ?", place)
            places.append(place)
        self._sql.terms.remove(self.shelf_name(space), places)
        for name in {turn.session_id for turn in doomed}:
            self._conversations.drop_if_empty(space, name)

    def _free_place(self, span: range, wanted: int) -> int:
        last = "SELECT place FROM turns WHERE place >= ? AND place < ? ORDER BY place DESC LIMIT 1"
        usable = 0 <= wanted < POSITIONS // 2
        if usable and not self._sql.run(last, span[wanted], span[wanted + 1]).fetchone():
            return span[wanted]
        row = self._sql.run(last, span.start, span.stop).fetchone()
        return row[0] + 1 if row else span.start

    def _keep_details(self, turn: Turn) -> object:
        if turn.shared_as is None and turn.data is None:
            return None
        return self._sql.texts.keep(pack((turn.shared_as, turn.data)))

    def _handles(self, turn: Turn) -> Row:
        select = "SELECT place, details, speaker, text FROM turns WHERE space = ? AND id = ?"
        return self._sql.run(select, self._spaces.number(turn.space), turn.id).fetchall()[0]

    def _placed(self, where: str, *values: int) -> Iterator[Placed[Turn]]:
        for row in self._sql.scan(f"{_SELECT} WHERE {where}", *values):
            yield Placed(row[0], len(row[-1]) + len(row[-2] or b""), self._turn(row))

    def _turn(self, row: Row, score: float | None = None) -> Turn:
        place, id_, at, speaker, details, text = row
        space, conversation = self._conversations.locate(place // POSITIONS)
        shared_as, data = unpack(details) if details else (None, None)
        return Turn(
            id=id_,
            session_id=conversation,
            position=place % POSITIONS,
            speaker=speaker.decode(),
            text=text.decode(),
            at=datetime.fromisoformat(at),
            space=space,
            data=data,
            shared_as=shared_as,
            score=score,
        )


def _places(conversation: int) -> range:
    return range(conversation * POSITIONS, (conversation + 1) * POSITIONS)
