"""A fact as a row, and the ways to select rows.

`standing` says whether the fact holds. `rank` is what orders it on its triple: its `order` if it
has one, and else its time. `ends` is set on a retraction, so that it is found from what it ends.
"""

from ..facts.current import age, retracted_name
from ..facts.model import Fact, Value
from ..facts.personal import owner_of
from ..facts.store import Query
from .dialect import Row, Sql, name_digest
from .json_bytes import pack, unpack

# UNDECIDED is for a preference's facts while one of them can still expire, which would bring an
# earlier value back. The reader then applies the rules.
ENDED, HOLDS, UNDECIDED = 0, 1, 2
LIVE = f"standing IN ({HOLDS}, {UNDECIDED})"
SELECT = "SELECT seq, standing, id, cid, source, timestamp, TEXT_OF(details) FROM facts"
_INSERT = (
    "INSERT INTO facts (id, cid, entity, triple, rank, ends, standing, source, timestamp, details)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"
)

Triple = tuple[str, str, str]
# Facts by the numbers of their rows.
Numbered = dict[int, Fact]


def insert(sql: Sql, fact: Fact, standing: int) -> int | None:
    """Return the new row's number, or None if the fact's id or content id is taken."""
    value = fact.value.type, fact.value.v, fact.value.interpret_as
    labels = fact.confidence, fact.valid_until, fact.derived_from, fact.nonce, fact.order
    details = sql.texts.keep(pack((*fact.triple, value, *labels)))
    ends = None if fact.confidence else ending(fact.triple, retracted_name(fact))
    place = name_digest(fact.entity), name_digest(*fact.triple), age(fact)[0], ends
    seq = sql.insert(
        _INSERT, fact.id, fact.cid, *place, standing, fact.source, fact.timestamp, details
    )
    if seq is None:
        sql.texts.wipe(details)
    return seq


def select(sql: Sql, where: str, *values: object) -> Numbered:
    return {row[0]: fact_in(row) for row in sql.run(f"{SELECT} WHERE {where}", *values)}


def fact_in(row: Row) -> Fact:
    _, _, id_, cid, source, timestamp, details = row
    entity, relation, scope, value, confidence, until, cited, nonce, order = unpack(details)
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
    )


def matching(query: Query, *, live: bool = False) -> tuple[str, *tuple[bytes, ...]]:
    """Return a condition, and its values, that is true at least of the facts that match."""
    entity = name_digest(query.entity)
    if not (query.relation and query.scope):
        return f"entity = ? AND {LIVE}" if live else "entity = ?", entity
    triple = name_digest(query.entity, query.relation, query.scope)
    return (
        (f"entity = ? AND {LIVE} AND triple = ?", entity, triple)
        if live
        else ("triple = ?", triple)
    )


def named(name: str) -> str:
    """Return the condition for a fact's id or content id, which is its one value."""
    return "cid = ?" if name.startswith("sha256:") else "id = ?"


def ending(triple: Triple, name: str | None) -> bytes:
    """Return `ends` for a retraction that names a fact, or with None for one that does not."""
    return name_digest(*triple) if name is None else name_digest(*triple, name)


def shelf_named(scope: str, user: str | None) -> str:
    """Name the shelf of a user's own facts in a scope, or with None of those that are for all.

    Apart like this, other users' facts can neither show nor crowd out the answers.
    """
    return f"facts:{scope}" if user is None else f"facts:{scope}:{name_digest(user).hex()}"


def shelf_of(fact: Fact) -> str:
    """Name the shelf on which recall finds a fact."""
    return shelf_named(fact.scope, owner_of(fact.entity, fact.relation))
