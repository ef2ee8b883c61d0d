"""Our schemas: one for the shared facts, and one for each login role's working memory.

Whoever first connects makes them, in one transaction and under a lock, so that any number of
processes can race. Statements name a table's schema, as a pooler would not keep a `search_path`.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from ...memory.model import TEAM_SPACE
from .. import tables
from ..dialect import name_digest
from ..tables import FORMAT
from . import guards, posting_index
from .pipeline import Failure
from .session import Session

_FORMAT = "CREATE TABLE format (version INTEGER NOT NULL)"
SHARED = tables.statements(
    _FORMAT, tables.FACTS, tables.ITEMS, tables.VECTORS, posting_index.TABLES, guards.TABLES
)
PRIVATE = tables.statements(_FORMAT, tables.ITEMS, tables.PRIVATE, tables.SEGMENTS, tables.VECTORS)

# For each earlier format, what brings a schema from it to the next. The first on PostgreSQL is 2.
MIGRATIONS: dict[int, Callable[[Session, "Layout"], None]] = {}

_NAMES = "|".join(sorted({s.split()[2] for s in SHARED + PRIVATE if s.startswith("CREATE TABLE")}))
_TABLE = re.compile(rf"\b(FROM|INTO|UPDATE|JOIN|TABLE|ON)(\s+)({_NAMES})\b(?![.])")
_TYPES = {
    "SERIAL": "bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY",
    "INTEGER": "bigint",
    "REAL": "double precision",
    "TEXT": 'text COLLATE "C"',
    "BLOB": "bytea",
    "HANDLE": "bytea",
    " WITHOUT ROWID": "",
}
# An index on one of these alone can lead to most of a table. The planner is told so.
_CROWDED = ("space", "shelf", "triple")
_NO_PRIVILEGE = "42501"


class Layout(NamedTuple):
    """A schema that is ready for use, and the agent that the database holds this role to."""

    schema: str
    is_private: bool
    agent: str | None = None


def private_schema(shared: str, role: str) -> str:
    return f"{shared}_{name_digest(role).hex()[:16]}"


def qualified(statement: str, schema: str) -> str:
    """Put the schema before the name of each of our tables."""
    return _TABLE.sub(rf'\1\2"{schema}".\3', statement)


def request_for(index: str) -> str:
    """Return a condition that is always true, and without which an index cannot be used.

    PostgreSQL takes no hints, and on a small table it can pick an index that is slow once the table
    has grown. But it uses a partial index only for a statement that repeats the index's condition.
    """
    return f"num_nulls({tables.ON_REQUEST[index]}) <> 2"


def check_format(version: int) -> None:
    if version > FORMAT:
        raise Failure(
            f"it has format {version}, from a newer version; this one reads up to {FORMAT}"
        )


def open_layout(session: Session, shared: str, *, is_private: bool) -> Layout:
    """Check the session's role's schema of either kind, and make or migrate it if need be."""
    ((role,),) = session.once("SELECT CAST(current_user AS text)").fetchall()
    layout = Layout(private_schema(shared, role) if is_private else shared, is_private)
    session.once("SAVEPOINT unlocked")
    if _format_of(session, layout) != FORMAT:
        # Reading the format has locked its table, which a rival that migrates first must have.
        session.once("ROLLBACK TO unlocked")
        try:
            make_ready(session, layout)
        except Failure as error:
            if error.sqlstate != _NO_PRIVILEGE:
                raise
            raise Failure(
                f"the role {role} may not make or upgrade the schema {layout.schema} ({error}): "
                "run `stigmem-openclaw status` with the owner's URL, whose role needs CREATE on "
                "the database"
            ) from None
    if is_private:
        return layout
    agents = session.once(qualified("SELECT entity FROM agents WHERE role = $1", shared), role)
    return layout._replace(agent=next((entity for (entity,) in agents), None))


def make_ready(session: Session, layout: Layout) -> None:
    """Make or migrate a schema. Agents cannot, so theirs are migrated with the shared one."""
    # One lock for all schemas: a migration of the shared one reaches into the others.
    session.once("SELECT pg_advisory_xact_lock(hashtext('stigmem-openclaw'), 0)")
    version = _format_of(session, layout)
    if version is None:
        _create(session, layout)
    elif version < FORMAT:
        session.once(qualified("LOCK TABLE format", layout.schema))
        for old in range(version, FORMAT):
            MIGRATIONS[old](session, layout)
        session.once(qualified("UPDATE format SET version = $1", layout.schema), FORMAT)
        agents = qualified("SELECT role FROM agents", layout.schema)
        for (role,) in () if layout.is_private else session.once(agents):
            make_ready(session, Layout(private_schema(layout.schema, role), True))


def drop(session: Session, shared: str) -> None:
    """Remove a shared schema and the working memory that goes with it."""
    for schema in _schemas(session, shared):
        session.once(f'DROP SCHEMA "{schema}" CASCADE')


def holds(session: Session, shared: str, data: bytes) -> bool:
    """Whether any row of a shared schema, or of the working memory with it, has these bytes."""
    asked = [
        session.once(
            f'SELECT FROM "{schema}".{table} AS whole'
            " WHERE position($1 IN record_send(whole.*)) > 0 LIMIT 1",
            data,
        )
        for schema in _schemas(session, shared)
        for table in _tables_in(session, schema)
    ]
    return any(found.rowcount for found in asked)


def _schemas(session: Session, shared: str) -> list[str]:
    named = "SELECT CAST(nspname AS text) FROM pg_namespace WHERE nspname ~ $1"
    return [schema for (schema,) in session.once(named, f"^{shared}(_[0-9a-f]{{16}})?$")]


def _tables_in(session: Session, schema: str) -> list[str]:
    listed = session.once(
        "SELECT CAST(relname AS text) FROM pg_class WHERE relkind = 'r' AND relnamespace ="
        " (SELECT oid FROM pg_namespace WHERE nspname = $1)",
        schema,
    )
    return [name for (name,) in listed]


def _format_of(session: Session, layout: Layout) -> int | None:
    """Return None for a schema that is missing or empty."""
    names = _tables_in(session, layout.schema)
    if not names:
        return None
    # Another program's table of this name can have any columns.
    stated = qualified("SELECT to_jsonb(whole) ->> 'version' FROM format AS whole", layout.schema)
    found = "".join(text or "" for (text,) in session.once(stated)) if "format" in names else ""
    if not found.isdecimal() or (version := int(found)) < min([FORMAT, *MIGRATIONS]):
        raise Failure(f"the schema {layout.schema} belongs to another program")
    check_format(version)
    return version


def _create(session: Session, layout: Layout) -> None:
    schema = layout.schema
    if not session.once("SELECT 1 FROM pg_namespace WHERE nspname = $1", schema).fetchall():
        session.once(f'CREATE SCHEMA "{schema}"')
    for definition in PRIVATE if layout.is_private else SHARED:
        spelled = re.sub("|".join(_TYPES), lambda found: _TYPES[found[0]], definition)
        if (index := definition.split()[2]) in tables.ON_REQUEST:
            spelled += f" {'AND' if ' WHERE ' in spelled else 'WHERE'} {request_for(index)}"
        for statement in (spelled, *_tuning(definition)):
            session.once(qualified(statement, schema))
    session.once(qualified("INSERT INTO format VALUES ($1)", schema), FORMAT)
    if not layout.is_private:
        team = qualified("INSERT INTO spaces (digest, name) VALUES ($1, $2)", schema)
        session.once(team, name_digest(TEAM_SPACE), TEAM_SPACE.encode())
        for statement in guards.statements(schema):
            session.once(qualified(statement, schema))


def _tuning(definition: str) -> list[str]:
    """Users' text is not sampled into the planner's statistics, where erasing would miss it."""
    if not definition.startswith("CREATE TABLE"):
        return []
    texts = re.findall(r"(\w+) HANDLE", definition)
    changes = [
        f"{name} SET {how}" for name in texts for how in ("STATISTICS 0", "STORAGE EXTERNAL")
    ]
    changes += [
        f"{name} SET (n_distinct = 1)"
        for name in _CROWDED
        if re.search(rf"\b{name} [A-Z]{{4}}", definition)
    ]
    table = definition.split()[2]
    return [f"ALTER TABLE {table} ALTER {', ALTER '.join(changes)}"] if changes else []
