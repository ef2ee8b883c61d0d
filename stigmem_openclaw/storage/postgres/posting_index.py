"""A term index that many roles write to at once, each only for its own rows.

Writers store and delete whole entries. Triggers turn those into a posting for each term, and count
each shelf's rows. No writer waits for another: each adds to a count that nobody else has locked.
"""

import json
from collections.abc import Collection, Mapping

from ..dialect import Sql
from ..term_entries import Entries, entries_among, needles, spelled

TABLES = """
CREATE TABLE term_entries (shelf TEXT, row INTEGER, terms HANDLE NOT NULL,
    PRIMARY KEY (shelf, row));
CREATE TABLE postings (shelf TEXT, term HANDLE, row INTEGER, times INTEGER NOT NULL,
    PRIMARY KEY (shelf, term, row) INCLUDE (times));
CREATE TABLE shelf_sizes (part SERIAL, shelf TEXT NOT NULL, size INTEGER NOT NULL);
CREATE INDEX shelf_sizes_by_shelf ON shelf_sizes (shelf);
"""

# The terms of an entry, one row each time that it has one. Escaping suits any server encoding.
_TERMS = """(SELECT decode(term, 'escape') AS term
    FROM unnest(string_to_array(encode(entry.terms, 'escape'), ' ')) AS term
    WHERE term <> '') AS terms"""

FOLLOW_ENTRY = f"""
DECLARE
    entry record;
    gone bytea;
    change int := CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END;
BEGIN
    IF TG_OP = 'INSERT' THEN
        entry := NEW;
        INSERT INTO postings SELECT entry.shelf, term, entry.row, count(*)
            FROM {_TERMS} GROUP BY term;
    ELSE
        entry := OLD;
        FOR gone IN SELECT DISTINCT term FROM {_TERMS} LOOP
            DELETE FROM postings WHERE shelf = entry.shelf AND term = gone AND row = entry.row;
        END LOOP;
    END IF;
    UPDATE shelf_sizes SET size = size + change WHERE part =
        (SELECT part FROM shelf_sizes WHERE shelf = entry.shelf LIMIT 1 FOR UPDATE SKIP LOCKED);
    IF NOT FOUND THEN
        INSERT INTO shelf_sizes (shelf, size) VALUES (entry.shelf, change);
    END IF;
    RETURN NULL;
END"""

_ROWS_BY_TERM = """SELECT term, string_agg(repeat(row || ',', CAST(times AS int)), '') FROM postings
    WHERE shelf = ? AND term >= ? AND term <= ? GROUP BY term"""
_KNOWN = """SELECT asked FROM unnest(CAST(? AS text[])) AS asked, LATERAL
    (SELECT 1 FROM postings WHERE shelf = ? AND term = decode(asked, 'hex') LIMIT 1) AS one"""
# No UTF-8 has this byte, so it sorts after all that can follow a prefix.
_PAST = b"\xff"


class PostingIndex:
    """A `TermIndex` for the shared facts and the promoted artifacts."""

    is_live = "TRUE"

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def add(self, shelf: str, row: int, counts: Mapping[str, int]) -> None:
        self._sql.run("INSERT INTO term_entries VALUES (?, ?, ?)", shelf, row, spelled(counts))

    def remove(self, shelf: str, rows: Collection[int]) -> None:
        for row in rows:
            self._sql.run("DELETE FROM term_entries WHERE shelf = ? AND row = ?", shelf, row)

    def retire(self, shelf: str, row: int) -> None:
        self.remove(shelf, [row])

    def whole(self, shelf: str) -> "PostingShelf":
        return PostingShelf(self._sql, shelf)

    def among(self, shelf: str, rows: Collection[int]) -> Entries:
        return entries_among(self._sql, shelf, rows)


class PostingShelf:
    def __init__(self, sql: Sql, name: str) -> None:
        self._sql, self._name = sql, name
        count = "SELECT CAST(coalesce(sum(size), 0) AS BIGINT) FROM shelf_sizes WHERE shelf = ?"
        self._size = sql.run(count, name)

    @property
    def size(self) -> int:
        return int(self._size.fetchall()[0][0])

    def look_up(self, exact: Collection[str], starts: Collection[str] = ()) -> dict[str, list[int]]:
        asked = []
        for needle in needles(exact, starts, b" "):
            term = needle.removesuffix(b" ")
            last = term + _PAST if term == needle else term
            asked.append(self._sql.run(_ROWS_BY_TERM, self._name, term, last))
        return {
            term.decode(errors="replace"): json.loads(f"[{rows[:-1]}]")
            for found in asked
            for term, rows in found
        }

    def known(self, terms: Collection[str]) -> set[str]:
        asked = self._sql.listing([term.encode().hex() for term in terms])
        found = self._sql.run(_KNOWN, asked, self._name)
        return {bytes.fromhex(term).decode() for (term,) in found}
