"""Making and removing the login role of an agent. Both need the owner's URL.

A role owns nothing. The owner makes the schema for its working memory and lets that role alone use
it. The role's name stays on record when it is removed, so that adding it again finds that memory.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ...errors import (
    OpenClawConfigError,
    OpenClawInputError,
    OpenClawNotFoundError,
    OpenClawStoreError,
)
from ..dialect import name_digest
from .database import PostgresDatabase
from .guards import PRIVILEGES, START_ATTESTING
from .layouts import PRIVATE, Layout, make_ready, private_schema
from .statements import PostgresSql

_ROLE = "SELECT role, to_regrole(role) IS NOT NULL FROM agents WHERE entity = ?"
_PRIVATE_TABLES = [s.split()[2] for s in PRIVATE if s.startswith("CREATE TABLE")]


def add_agent(database: PostgresDatabase, entity: str, *, new_password: bool = False) -> str:
    """Make the agent's role, and return its URL. `new_password` is for a role that exists."""
    password = os.urandom(24).hex()
    with _as_owner(database) as sql:
        role, exists = _role_of(sql, entity)
        if role and exists:
            if not new_password:
                raise OpenClawInputError(
                    f"{entity} already has a role, whose password cannot be shown again; "
                    "--new-password replaces it"
                )
            _end_sessions(sql, role)
        if not sql.run("SELECT 1 FROM agents LIMIT 1").fetchall():
            sql.run(START_ATTESTING)
        if role is None:
            label = re.sub("[^a-z0-9]+", "_", entity.removeprefix("agent:"))[:30]
            role = f"stigmem_{label}_{os.urandom(4).hex()}"
            sql.run("INSERT INTO agents VALUES (?, ?, ?)", entity, role, name_digest(entity))
        # Only a verifier is sent, since a server may log its statements.
        verifier = sql.session.password_verifier(password)
        sql.session.once(
            f"{'ALTER' if exists else 'CREATE'} ROLE {role} LOGIN PASSWORD '{verifier}'"
        )
        dbname = _grant(sql, role)
    if exists:
        # Any that connected with the old password while the new one was being set.
        with suppress(OpenClawStoreError), _as_owner(database) as sql:
            _end_sessions(sql, role)
    return database.address.of_role(role, password, dbname).url()


def remove_agent(database: PostgresDatabase, entity: str, *, erase_memory: bool = False) -> None:
    """Drop the agent's role and end its connections. The facts that it wrote stay."""
    with _as_owner(database) as sql:
        role, exists = _role_of(sql, entity)
        if role is None or not (exists or erase_memory):
            raise OpenClawNotFoundError(f"{entity} has no role in {database.location}")
        if exists:
            _end_sessions(sql, role)
            sql.session.once(f"ALTER ROLE {role} NOLOGIN")
    with _as_owner(database) as sql:
        if exists:
            _end_sessions(sql, role)
            _as_role(sql, role, f"DROP OWNED BY {role}")
            _revoke(sql, role)
            sql.session.once(f"DROP ROLE {role}")
        if erase_memory:
            sql.session.once(f'DROP SCHEMA "{private_schema(sql.layout.schema, role)}" CASCADE')
            sql.run("DELETE FROM agents WHERE entity = ?", entity)


@contextmanager
def _as_owner(database: PostgresDatabase) -> Iterator[PostgresSql]:
    """Begin a change that waits for none of the locks that an agent could be holding."""
    with database.unlocked_write() as sql:
        if sql.agent:
            raise OpenClawConfigError(f"this needs the owner's URL, and this one is {sql.agent}'s")
        ((encoding,),) = sql.run("SELECT current_setting('server_encoding')").fetchall()
        if encoding != "UTF8":
            raise OpenClawConfigError(f"roles need a database in UTF8, and this is in {encoding}")
        yield sql


def _role_of(sql: PostgresSql, entity: str) -> tuple[str | None, bool]:
    """Return the name on record for an agent's role, and whether the server has that role."""
    role, exists = sql.run(_ROLE, entity).fetchone() or (None, False)
    return role, exists


def _grant(sql: PostgresSql, role: str) -> str:
    """Let the role in, and return the database's name."""
    shared, once = sql.layout.schema, sql.session.once
    private = private_schema(shared, role)
    ((owner, quoted, dbname),) = once(
        "SELECT CAST(CAST(nspowner AS regrole) AS text), quote_ident(current_database()),"
        " CAST(current_database() AS text) FROM pg_namespace WHERE nspname = $1",
        shared,
    ).fetchall()
    once(f"GRANT CONNECT ON DATABASE {quoted} TO {role}")
    if not once("SELECT has_database_privilege($1, $2, 'CONNECT')", role, dbname).fetchall()[0][0]:
        raise OpenClawConfigError(f"this URL's role may not let others connect to {dbname}")
    # If a superuser adds the agent, its memory is still the owner's to migrate and to erase.
    once(f"SET LOCAL ROLE {owner}")
    make_ready(sql.session, Layout(private, True))
    once(f'GRANT USAGE ON SCHEMA "{shared}", "{private}" TO {role}')
    once(f'GRANT SELECT ON ALL TABLES IN SCHEMA "{shared}", "{private}" TO {role}')
    for table in set(_PRIVATE_TABLES) - {"format"}:
        once(f'GRANT INSERT, UPDATE, DELETE ON "{private}".{table} TO {role}')
    for table, privileges in PRIVILEGES.items():
        # With a say in a row's number, a role could take those of others' next rows.
        ((columns,),) = once(
            "SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute WHERE attnum > 0"
            " AND attidentity = '' AND NOT attisdropped AND attrelid = to_regclass($1)",
            f'"{shared}".{table}',
        ).fetchall()
        allowed = privileges.replace("INSERT", f"INSERT ({columns})")
        once(f'GRANT {allowed} ON "{shared}".{table} TO {role}')
    return str(dbname)


def _revoke(sql: PostgresSql, role: str) -> None:
    shared, once = sql.layout.schema, sql.session.once
    schemas = f'SCHEMA "{shared}", "{private_schema(shared, role)}"'
    ((database,),) = once("SELECT quote_ident(current_database())").fetchall()
    for granted in (f"ALL TABLES IN {schemas}", schemas, f"DATABASE {database}"):
        once(f"REVOKE ALL ON {granted} FROM {role}")


def _end_sessions(sql: PostgresSql, role: str) -> None:
    ending = "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = current_user"
    _as_role(sql, role, ending)


def _as_role(sql: PostgresSql, role: str, statement: str) -> None:
    """Short of a superuser, only a role itself has a say over its sessions and its objects."""
    once = sql.session.once
    for step in (
        f"GRANT {role} TO CURRENT_USER",
        f"SET LOCAL ROLE {role}",
        statement,
        "RESET ROLE",
    ):
        once(step)
