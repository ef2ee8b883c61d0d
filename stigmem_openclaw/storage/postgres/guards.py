"""What the database itself holds an agent's role to, in the shared schema.

The rules for what is current stay in `facts/current.py`. These only check that a role's change is
one that it has a right to: every row that it adds is its own, and it marks another's fact as ended
only while a fact of its own, which says so, is on record. The owner is held to none of it.
"""

from ...facts.jobs import MOST_LAPSES
from ..fact_rows import ENDED, HOLDS, UNDECIDED
from ..work_table import CLOSED, OPEN
from .posting_index import FOLLOW_ENTRY

TABLES = "CREATE TABLE agents (entity TEXT PRIMARY KEY, role TEXT NOT NULL UNIQUE, digest BLOB)"

# What a role may do besides reading, as far as the policies below allow.
PRIVILEGES = {
    "facts": "INSERT, UPDATE (standing), DELETE",
    "work": "INSERT, UPDATE (stage, ended, told_at, terms, token, lease_until, lapses), DELETE",
    "used_keys": "INSERT, UPDATE (name, fact)",
    "artifacts": "INSERT, DELETE",
    "term_entries": "INSERT, DELETE",
    # Whoever has a model embeds everyone's facts, and whoever erases one rewrites its block.
    "vector_blocks": "INSERT, UPDATE (stamp, items, records), DELETE",
    "vector_entries": "INSERT, DELETE",
}

_ME = "(SELECT entity FROM agents WHERE role = CAST(current_user AS text))"
_MY_DIGEST = _ME.replace("entity", "digest")
_STAMP = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}\+00:00"
# A row that readers could not unpack would fail every boot that meets it.
_WELL_FORMED = f"""id ~ '^[0-9a-f-]{{36}}$' AND cid ~ '^sha256:[0-9a-f]{{64}}$'
    AND timestamp ~ '^{_STAMP}$' AND rank ~ '^{_STAMP}(/\\d{{12}})?$'
    AND CAST(timestamp AS timestamptz) IS NOT NULL AND get_byte(details, 0) = ascii('[')
    AND jsonb_path_match(CAST(convert_from(details, 'UTF8') AS jsonb), 'strict $.size() == 12
        && $[0].type() == "string" && $[1].type() == "string" && $[2].type() == "string"
        && $[3].size() == 3 && $[3][0].type() == "string" && $[3][2].type() == "string"
        && $[3][1].type() != "array" && $[3][1].type() != "object" && $[4] >= 0 && $[4] <= 1
        && $[5].type() like_regex "string|null" && $[6].type() == "array"
        && $[7].type() like_regex "string|null" && $[8].type() like_regex "string|null"
        && $[9].type() like_regex "string|null" && $[10].type() like_regex "string|null"
        && $[11].type() like_regex "string|null"')"""


def _is_ended(fact: str, by: str = "TRUE", lock: str = "") -> str:
    """Return SQL for whether a retraction names a fact, or a later value replaces it."""
    names = (
        f"substr(sha256({fact}.triple || convert_to(':' || {fact}.{name}, 'UTF8')), 1, 16)"
        for name in ("cid", "id")
    )
    return f"""(EXISTS (SELECT FROM facts later WHERE later.ends IN ({", ".join(names)})
            AND later.triple = {fact}.triple AND {by}{lock})
        OR {fact}.replaceable AND EXISTS (SELECT FROM facts later
            WHERE later.triple = {fact}.triple AND later.rank > {fact}.rank AND {by}{lock}))"""


def _fact(row: str, test: str) -> str:
    return f"EXISTS (SELECT FROM facts WHERE facts.seq = {row} AND {test})"


def _head(test: str) -> str:
    return f"EXISTS (SELECT FROM facts WHERE facts.id = head AND {test})"


def _artifact(row: str, test: str) -> str:
    return f"EXISTS (SELECT FROM artifacts WHERE artifacts.seq = {row} AND {test})"


def _by_shelf(of_facts: str, of_artifacts: str) -> str:
    return f"CASE WHEN shelf LIKE 'facts:%' THEN {of_facts} ELSE {of_artifacts} END"


_OWN, _OTHERS_LIVE = f"source = {_ME}", f"source <> {_ME} AND standing <> {ENDED}"
_IS_OVER = f"NOT {_head(f'standing <> {ENDED}')}"
_HAS_RUN_OUT = f"""(lapses >= {MOST_LAPSES - 1}
    OR until <= to_char(clock_timestamp() AT TIME ZONE 'UTC',
        'YYYY-MM-DD"T"HH24:MI:SS.US+00:00'))"""
_OWN_KEY = f"(fact IS NULL OR EXISTS (SELECT FROM facts WHERE cid = fact AND {_OWN}))"
_POLICIES = {
    "facts": {
        "INSERT": f"WITH CHECK ({_OWN} AND {_WELL_FORMED})",
        "UPDATE": f"USING ({_OWN} OR standing <> {ENDED} AND "
        f"{_is_ended('facts', f'later.source = {_ME}')})"
        f" WITH CHECK (standing IN ({ENDED}, {HOLDS}, {UNDECIDED}))",
        "DELETE": f"USING ({_OWN})",
    },
    "work": {
        "INSERT": f"WITH CHECK (sender = {_MY_DIGEST} AND {_head(_OWN)})",
        # Any role may lock an open row, as one must to answer for a user.
        "UPDATE": f"USING ({_MY_DIGEST} IN (recipient, sender) OR stage = {OPEN})"
        f" WITH CHECK (sender = {_MY_DIGEST} OR {_IS_OVER} OR recipient = {_MY_DIGEST}"
        f" AND (stage = {OPEN} OR stage < {CLOSED} AND {_HAS_RUN_OUT}))",
        "DELETE": f"USING (sender = {_MY_DIGEST} OR NOT {_head('TRUE')})",
    },
    "used_keys": {
        "INSERT": f"WITH CHECK ({_OWN_KEY})",
        "UPDATE": f"USING ({_OWN_KEY}) WITH CHECK ({_OWN_KEY})",
    },
    "artifacts": {
        "INSERT": f"WITH CHECK (writer = {_ME})",
        "DELETE": f"USING (writer = {_ME})",
    },
    "term_entries": {
        "INSERT": "WITH CHECK ("
        + _by_shelf(_fact("row", _OWN), _artifact("row", f"writer = {_ME}"))
        + ")",
        "DELETE": "USING (NOT "
        + _by_shelf(_fact("row", _OTHERS_LIVE), _artifact("row", f"writer IS DISTINCT FROM {_ME}"))
        + ")",
    },
}

# A fact whose source has a role is attested if that role wrote it, and not if another did. Until
# there is a role, writes are spared the question.
START_ATTESTING = "ALTER TABLE facts ENABLE TRIGGER attest"
_ATTEST = """BEGIN
    NEW.attested := coalesce(
        (SELECT role = CAST(current_user AS text) FROM agents
            WHERE entity = NEW.source AND to_regrole(role) IS NOT NULL),
        nullif(NEW.attested, TRUE));
    RETURN NEW;
END"""
_SIGN = f"BEGIN NEW.writer := coalesce({_ME}, NEW.writer); RETURN NEW; END"
# Otherwise a role could end a fact, delete the record of that, and leave no trace. The
# record that stays is locked, or two transactions could each delete one of two.
_KEEP_REASONS = f"""BEGIN
    IF EXISTS (SELECT FROM agents WHERE role = CAST(session_user AS text))
        AND EXISTS (SELECT FROM facts ended
        WHERE ended.triple = OLD.triple AND ended.standing = {ENDED} AND ended.source <> OLD.source
        AND {_is_ended("ended").replace("FROM facts later", "FROM (SELECT OLD.*) later")}
        AND NOT {_is_ended("ended", lock=" FOR SHARE")})
    THEN
        RAISE insufficient_privilege USING
            MESSAGE = 'this fact is the only record of why another agent''s fact ended';
    END IF;
    RETURN NULL;
END"""
_TRIGGERS = {
    "attest": ("BEFORE INSERT ON facts", "INVOKER", _ATTEST),
    "sign": ("BEFORE INSERT ON artifacts", "INVOKER", _SIGN),
    "keep_reasons": ("AFTER DELETE ON facts", "DEFINER", _KEEP_REASONS),
    "follow_entry": ("AFTER INSERT OR DELETE ON term_entries", "DEFINER", FOLLOW_ENTRY),
}


def statements(schema: str) -> list[str]:
    """Return what sets up every policy and trigger. Tables still need their schema's name."""
    made = []
    for table, policies in _POLICIES.items():
        made.append(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY")
        made += [
            f"CREATE POLICY may_{command.lower()} ON {table} FOR {command} {rule}"
            for command, rule in {"SELECT": "USING (TRUE)", **policies}.items()
        ]
    for name, (event, rights, body) in _TRIGGERS.items():
        function = f'"{schema}".{name}()'
        made += [
            f"CREATE FUNCTION {function} RETURNS trigger LANGUAGE plpgsql SECURITY {rights}"
            f" SET search_path = pg_catalog, pg_temp AS $body${body}$body$",
            # Or a role could have it run, with the owner's rights, on a temporary table.
            f"REVOKE ALL ON FUNCTION {function} FROM PUBLIC",
            f"CREATE TRIGGER {name} {event} FOR EACH ROW EXECUTE FUNCTION {function}",
        ]
    return [*made, "ALTER TABLE facts DISABLE TRIGGER attest"]
