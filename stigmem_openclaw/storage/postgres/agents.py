"""Making and removing the login role of an agent. Both need the owner's URL.

A role owns nothing. The owner makes the schema for its working memory and lets that role alone use
it. The role's name stays on record when it is removed, so that adding it again finds that memory.
"""

import os
import re

from ...errors import OpenClawConfigError, OpenClawInputError, OpenClawNotFoundError
from .database import PostgresDatabase
from .guards import PRIVILEGES
from .layouts import PRIVATE, Layout, make_ready, private_schema
from .statements import PostgresSql

_ROLE = "SELECT role, to_regrole(role) IS NOT NULL FROM agents WHERE entity = ?"
_PRIVATE_TABLES = [s.split()[2] for s in PRIVATE if s.startswith("CREATE TABLE")]


def add_agent(database: PostgresDatabase, entity: str, *, new_password: bool = False) -> str:
    """Make the agent's role, and return its URL. `new_password` is for a role that exists."""
    password = os.urandom(24).hex()
    with database.transaction(entity) as sql:
        role, exists = _role_of(sql, entity)
        if exists and not new_password:
            raise OpenClawInputError(
                f"{entity} already has a role, whose password cannot be shown again; "
                "--new-password replaces it"
            )
        if role is None:
            label = re.sub("[^a-z0-9]+", "_", entity.removeprefix("agent:"))[:30]
            role = f"stigmem_{label}_{os.urandom(4).hex()}"
            sql.run("INSERT INTO agents VALUES (?, ?)", entity, role)
        # Only a verifier is sent, since a server may log its statements.
        verifier = sql.session.password_verifier(password)
        sql.session.once(
            f"{'ALTER' if exists else 'CREATE'} ROLE {role} LOGIN PASSWORD '{verifier}'"
        )
        _grant(sql, role)
        ((dbname,),) = sql.run("SELECT CAST(current_database() AS text)").fetchall()
    if exists:
        _end_sessions(database, role)
    return database.address.of_role(role, password, dbname).url()


def remove_agent(database: PostgresDatabase, entity: str, *, erase_memory: bool = False) -> None:
    """Drop the agent's role and end its connections. The facts that it wrote stay."""
    with database.transaction(entity) as sql:
        role, exists = _role_of(sql, entity)
        if role is None or not (exists or erase_memory):
            raise OpenClawNotFoundError(f"{entity} has no role in {database.location}")
        if exists:
            sql.session.once(f"ALTER ROLE {role} NOLOGIN")
    if exists:
        _end_sessions(database, role)
    with database.transaction(entity) as sql:
        if exists:
            sql.session.once(f"DROP OWNED BY {role}")
            sql.session.once(f"DROP ROLE {role}")
        if erase_memory:
            sql.session.once(f'DROP SCHEMA "{private_schema(sql.layout.schema, role)}" CASCADE')
            sql.run("DELETE FROM agents WHERE entity = ?", entity)


def _role_of(sql: PostgresSql, entity: str) -> tuple[str | None, bool]:
    """Return the name on record for an agent's role, and whether the server has that role."""
    if sql.agent:
        raise OpenClawConfigError(f"this needs the owner's URL, and the one given is {sql.agent}'s")
    role, exists = sql.run(_ROLE, entity).fetchone() or (None, False)
    return role, exists


def _grant(sql: PostgresSql, role: str) -> None:
    shared, once = sql.layout.schema, sql.session.once
    private = private_schema(shared, role)
    make_ready(sql.session, Layout(private, True))
    ((database,),) = once("SELECT quote_ident(current_database())").fetchall()
    once(f"GRANT CONNECT ON DATABASE {database} TO {role}")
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


def _end_sessions(database: PostgresDatabase, role: str) -> None:
    """An owner that is no superuser has a say over a role's sessions only as a member of it."""
    with database.transaction(role) as sql:
        sql.session.once(f"GRANT {role} TO CURRENT_USER")
        sql.run("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = ?", role)
