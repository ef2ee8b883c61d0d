"""The tables of the current format.

SQLite leaves stale copies of rows in a page's unused gap when it rebalances a table or an index,
and `secure_delete` never reaches those. So users' text, names included, is only in `texts`, whose
rows never move. A column marked "text" holds a handle into it, and indexes hold digests.
"""

import sqlite3

APPLICATION_ID = 0x53744F43
FORMAT = 2

TABLES = """
CREATE TABLE log_mark (label TEXT NOT NULL, previous BLOB NOT NULL, latest BLOB NOT NULL);
CREATE TABLE owed_scrubs (token INTEGER PRIMARY KEY);
CREATE TABLE texts (slot INTEGER PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE free_slots (room INTEGER, slot INTEGER, PRIMARY KEY (room, slot)) WITHOUT ROWID;

CREATE TABLE term_entries (
    shelf TEXT,
    row INTEGER,
    segment INTEGER NOT NULL,
    terms INTEGER NOT NULL, -- text
    retired INTEGER NOT NULL,
    PRIMARY KEY (shelf, row)
) WITHOUT ROWID;
CREATE INDEX term_entries_by_segment ON term_entries (shelf, segment, terms);
CREATE INDEX term_entries_retired ON term_entries (shelf, segment) WHERE retired;
CREATE TABLE term_segments (
    number INTEGER PRIMARY KEY,
    shelf TEXT NOT NULL,
    rows INTEGER NOT NULL,
    size INTEGER NOT NULL,
    buckets INTEGER NOT NULL
);
CREATE INDEX term_segments_by_shelf ON term_segments (shelf);
CREATE TABLE term_blocks (
    segment INTEGER,
    bucket INTEGER,
    lines INTEGER NOT NULL, -- text
    PRIMARY KEY (segment, bucket)
) WITHOUT ROWID;

CREATE TABLE facts (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    cid TEXT NOT NULL UNIQUE,
    entity BLOB NOT NULL,
    triple BLOB NOT NULL,
    rank TEXT NOT NULL,
    ends BLOB,
    standing INTEGER NOT NULL,
    source TEXT NOT NULL,
    timestamp TEXT NOT NULL,
    details INTEGER NOT NULL -- text
);
CREATE INDEX facts_by_standing ON facts (entity, standing, triple);
CREATE INDEX facts_by_rank ON facts (triple, rank, id);
CREATE INDEX facts_by_ending ON facts (ends) WHERE ends IS NOT NULL;
CREATE TABLE work (
    party BLOB,
    until TEXT,
    head INTEGER,
    receives INTEGER NOT NULL,
    entity BLOB NOT NULL,
    scope TEXT NOT NULL,
    PRIMARY KEY (party, until, head)
) WITHOUT ROWID;
CREATE INDEX work_by_entity ON work (entity);
CREATE TABLE used_keys (
    seq INTEGER PRIMARY KEY,
    name_digest TEXT NOT NULL UNIQUE,
    payload TEXT NOT NULL,
    name INTEGER, -- text
    fact TEXT
);
CREATE INDEX used_keys_by_fact ON used_keys (fact);

CREATE TABLE spaces (
    number INTEGER PRIMARY KEY,
    digest BLOB NOT NULL UNIQUE,
    name INTEGER NOT NULL -- text
);
CREATE TABLE offers (artifact TEXT, space INTEGER, PRIMARY KEY (artifact, space)) WITHOUT ROWID;
CREATE TABLE note_sightings (
    space INTEGER,
    digest TEXT,
    at TEXT NOT NULL,
    PRIMARY KEY (space, digest)
) WITHOUT ROWID;
CREATE TABLE conversations (
    number INTEGER PRIMARY KEY,
    space INTEGER NOT NULL,
    digest BLOB NOT NULL,
    name INTEGER NOT NULL, -- text
    UNIQUE (space, digest)
);

CREATE TABLE artifacts (
    seq INTEGER PRIMARY KEY,
    space INTEGER NOT NULL,
    id TEXT NOT NULL,
    type TEXT NOT NULL,
    status TEXT NOT NULL,
    sensitivity TEXT NOT NULL,
    captured_at TEXT NOT NULL,
    modified_at TEXT NOT NULL,
    size INTEGER NOT NULL,
    details INTEGER NOT NULL, -- text
    content INTEGER NOT NULL, -- text
    UNIQUE (id, space)
);
CREATE INDEX artifacts_by_time ON artifacts (space, captured_at);
CREATE TABLE artifact_links (
    space INTEGER,
    kind TEXT,
    target BLOB,
    artifact INTEGER,
    PRIMARY KEY (space, kind, target, artifact)
) WITHOUT ROWID;

CREATE TABLE turns (
    place INTEGER PRIMARY KEY,
    space INTEGER NOT NULL,
    id TEXT NOT NULL,
    at TEXT NOT NULL,
    cues INTEGER NOT NULL,
    size INTEGER NOT NULL,
    speaker INTEGER NOT NULL, -- text
    details INTEGER, -- text
    text INTEGER NOT NULL, -- text
    UNIQUE (space, id)
);

CREATE TABLE documents (
    seq INTEGER PRIMARY KEY,
    space INTEGER NOT NULL,
    path BLOB NOT NULL,
    key BLOB NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    name INTEGER NOT NULL, -- text
    value INTEGER NOT NULL, -- text
    UNIQUE (space, path, key)
);

CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY,
    space BLOB NOT NULL,
    item TEXT NOT NULL,
    graph TEXT NOT NULL,
    asset TEXT NOT NULL,
    role TEXT NOT NULL,
    sent INTEGER NOT NULL,
    due REAL,
    revision INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    error TEXT,
    finished_at REAL NOT NULL,
    UNIQUE (space, item, graph, asset)
);
CREATE INDEX outbox_by_due ON outbox (role = 'copy', seq) WHERE due IS NOT NULL;
"""


class Unusable(Exception):
    """The file is sound, and not for this release to read or change."""


def format_of(db: sqlite3.Connection) -> int:
    """Return a database's format, 0 for an empty one. Raises `Unusable` if it is not ours."""
    version, owner, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and owner != APPLICATION_ID:
        raise Unusable("it belongs to another program")
    if version > FORMAT:
        raise Unusable(
            f"it has format {version}, from a newer version; this one reads up to {FORMAT}"
        )
    return int(version)
