"""A fact as a row, and the ways to select rows.

`standing` says whether the fact holds. `rank` is what orders it on its triple: its `order` if it
has one, and else its time. `ends` is set on a retraction, so that it is found from what it ends.
`replaceable` marks a value that any later one on its triple ends. `topic` is the project in whose
boots a decision shows. `kind` and `project` are what listings filter by, and `cites` has a digest
of each id that the fact cites, one after another.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from ..facts import relations
from ..facts.current import age, is_replaceable, retracted_name
from ..facts.jobs import names_cited_by
from ..facts.model import Fact, Triple, Value
from ..facts.personal import owner_of
from ..facts.revisions import project_of, topic_of
from ..facts.store import Query
from .dialect import Row, Sql, name_digest
from .json_bytes import pack, unpack

# UNDECIDED is for a preference's facts while one of them can still expire, which would bring an
# earlier value back. The reader then applies the rules.
ENDED, HOLDS, UNDECIDED = 0, 1, 2
LIVE = f"standing > {ENDED}"
# The same test for a row that is found by its id, in a form that leads no planner to an index.
IS_LIVE = f"standing != {ENDED}"
COLUMNS = "seq, standing, id, cid, source, attested, timestamp, TEXT_OF(details)"
SELECT = f"SELECT {COLUMNS} FROM facts"
_INSERT = (
    "INSERT INTO facts"
    " (id, cid, entity, triple, rank, ends, topic, replaceable, standing, source, attested,"
    " timestamp, kind, project, cites, details)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
)

# A WHERE clause, and its values.
Condition = tuple[str, *tuple[object, ...]]
# Facts by the numbers of their rows.
Numbered = dict[int, Fact]


def insert(sql: Sql, standings: Sequence[tuple[Fact, int]]) -> list[int | None]:
    """Return each new row's number, or None if the fact's id or content id is taken."""
    rows = [_row(sql, fact, standing) for fact, standing in standings]
    numbers = sql.insert_all(f"{_INSERT} ON CONFLICT DO NOTHING", rows)
    sql.texts.wipe(*(row[-1] for row, seq in zip(rows, numbers, strict=True) if seq is None))
    return numbers


def insert_new(sql: Sql, fact: Fact, standing: int) -> None:
    """Store a fact that is surely not there, without waiting for its row's number."""
    sql.run(_INSERT, *_row(sql, fact, standing))


def _row(sql: Sql, fact: Fact, standing: int) -> Row:
    value = fact.value.type, fact.value.v, fact.value.interpret_as
    labels = fact.confidence, fact.valid_until, fact.derived_from, fact.nonce, fact.order
    notes = fact.project, fact.priority, fact.replaced_by
    topic, project = topic_of(fact), project_of(fact)
    kind = relations.kind_of(fact.relation) if fact.confidence else None
    ends = None if fact.confidence else ending(fact.triple, retracted_name(fact))
    return (
        *(fact.id, fact.cid, name_digest(fact.entity), name_digest(*fact.triple), age(fact)[0]),
        *(ends, None if topic is None else name_digest(topic)),
        *(is_replaceable(fact), standing, fact.source),
        False if fact.attested is False else None,
        fact.timestamp,
        kind and relations.KINDS.index(kind),
        project and name_digest(project),
        b"".join(map(name_digest, names_cited_by(fact))) or None,
        sql.texts.keep(pack((*fact.triple, value, *labels, *notes))),
    )


def select(sql: Sql, where: str, *values: object) -> Numbered:
    return {row[0]: fact_in(row) for row in sql.run(f"{SELECT} WHERE {where}", *values)}


def rows_of(sql: Sql, conditions: Iterable[Condition]) -> Iterator[Row]:
    """Ask at once for the rows that meet each condition. Reading the first waits for them all."""
    asked = [sql.run(f"{SELECT} WHERE {where}", *values) for where, *values in conditions]
    return (row for rows in asked for row in rows)


def fact_in(row: Row) -> Fact:
    _, _, id_, cid, source, attested, timestamp, details = row
    entity, relation, scope, value, confidence, until, cited, nonce, order, *notes = unpack(details)
    return Fact(
        id=id_,
        cid=cid,
        entity=entity,
        relation=relation,
        value=Value(*value),
        source=source,
        scope=scope,
        confidence=float(confidence),
        valid_until=until,
        derived_from=tuple(cited),
        nonce=nonce,
        timestamp=timestamp,
        order=order,
        project=notes[0],
        priority=notes[1],
        replaced_by=notes[2],
        attested=None if attested is None else bool(attested),
    )


def matching(query: Query, *, live: bool = False) -> Condition:
    """Return a condition, and its values, that is true at least of the facts that match."""
    entity = name_digest(query.entity)
    if not (query.relation and query.scope):
        return f"entity = ? AND {LIVE}" if live else "entity = ?", entity
    triple = name_digest(query.entity, query.relation, query.scope)
    return (
        (f"entity = ? AND {LIVE} AND triple = ? ORDER BY standing", entity, triple)
        if live
        else ("triple = ? ORDER BY rank", triple)
    )


def named(name: str) -> str:
    """Return the condition for a fact's id or content id, which is its one value."""
    return "cid = ?" if name.startswith("sha256:") else "id = ?"


def all_named(sql: Sql, names: Iterable[str]) -> list[Condition]:
    """Return conditions for the facts with any of these ids or content ids."""
    by_column: dict[str, list[str]] = {}
    for name in names:
        by_column.setdefault(named(name).replace("?", "ANY(?)"), []).append(name)
    return [(where, sql.listing(some)) for where, some in by_column.items()]


def ending(triple: Triple, name: str | None) -> bytes:
    """Return `ends` for a retraction that names a fact, or with None for one that does not.

    It is a SHA-256, which PostgreSQL can work out too, to check that a fact was really retracted.
    """
    named = b"" if name is None else b":" + name.encode(errors="surrogatepass")
    return hashlib.sha256(name_digest(*triple) + named).digest()[:16]


def shelf_named(scope: str, user: str | None) -> str:
    """Name the shelf of a user's own facts in a scope, or with None of those that are for all.

    Apart like this, other users' facts can neither show nor crowd out the answers.
    """
    return f"facts:{scope}" if user is None else f"facts:{scope}:{name_digest(user).hex()}"


def shelf_of(fact: Fact) -> str:
    """Name the shelf on which recall finds a fact."""
    return shelf_named(fact.scope, owner_of(fact.entity, fact.relation))
