"""The tables of the current format, for every dialect.

Two types are the dialect's to spell. SERIAL is a primary key that the database counts up. HANDLE
stands for users' text, which is in no other column: indexes hold digests. That includes names,
except those of agents and of DKG graphs.
"""

FORMAT = 2

FACTS = """
CREATE TABLE facts (
    seq SERIAL,
    id TEXT NOT NULL UNIQUE,
    cid TEXT NOT NULL UNIQUE,
    entity BLOB NOT NULL,
    triple BLOB NOT NULL,
    rank TEXT NOT NULL,
    ends BLOB,
    topic BLOB,
    kind INTEGER,
    project BLOB,
    cites BLOB,
    replaceable BOOLEAN NOT NULL,
    standing INTEGER NOT NULL,
    source TEXT NOT NULL,
    attested BOOLEAN,
    timestamp TEXT NOT NULL,
    details HANDLE NOT NULL
);
CREATE INDEX facts_by_standing ON facts (entity, standing, triple);
CREATE INDEX facts_by_rank ON facts (triple, rank, id);
CREATE INDEX facts_by_ending ON facts (ends) WHERE ends IS NOT NULL;
CREATE INDEX facts_by_topic ON facts (topic, standing, rank) WHERE topic IS NOT NULL;
CREATE INDEX facts_by_time ON facts (timestamp, seq, source);
CREATE INDEX facts_listed ON facts (rank, seq, kind, project) WHERE kind IS NOT NULL;
CREATE INDEX facts_citing ON facts (seq) WHERE cites IS NOT NULL;
CREATE TABLE work (
    entity BLOB,
    head TEXT,
    recipient BLOB,
    sender BLOB NOT NULL,
    project BLOB NOT NULL,
    scope TEXT NOT NULL,
    sent_at TEXT NOT NULL,
    until TEXT NOT NULL,
    turn TEXT NOT NULL,
    stage INTEGER NOT NULL,
    ended TEXT NOT NULL,
    told_at TEXT NOT NULL,
    terms HANDLE,
    token TEXT,
    lease_until TEXT NOT NULL,
    lapses INTEGER NOT NULL,
    PRIMARY KEY (entity, head, recipient)
);
CREATE INDEX work_by_recipient ON work (recipient, stage, until);
CREATE INDEX work_by_sender ON work (sender, stage, told_at);
CREATE INDEX work_by_time ON work (sent_at, head, ended);
CREATE INDEX work_queue ON work (recipient, turn) WHERE stage = 0;
CREATE INDEX work_queue_by_project ON work (recipient, project, turn) WHERE stage = 0;
CREATE TABLE used_keys (
    seq SERIAL,
    name_digest TEXT NOT NULL UNIQUE,
    payload TEXT NOT NULL,
    name HANDLE,
    fact TEXT
);
CREATE INDEX used_keys_by_fact ON used_keys (fact);
"""

# Working memory has these, and so do the shared facts, for promoted artifacts.
ITEMS = """
CREATE TABLE spaces (
    number SERIAL,
    digest BLOB NOT NULL UNIQUE,
    name HANDLE NOT NULL
);
CREATE TABLE offers (artifact TEXT, space INTEGER, PRIMARY KEY (artifact, space)) WITHOUT ROWID;
CREATE TABLE note_sightings (
    space INTEGER,
    digest TEXT,
    at TEXT NOT NULL,
    PRIMARY KEY (space, digest)
) WITHOUT ROWID;
CREATE TABLE conversations (
    number SERIAL,
    space INTEGER NOT NULL,
    digest BLOB NOT NULL,
    name HANDLE NOT NULL,
    UNIQUE (space, digest)
);

CREATE TABLE artifacts (
    seq SERIAL,
    space INTEGER NOT NULL,
    id TEXT NOT NULL,
    type TEXT NOT NULL,
    status TEXT NOT NULL,
    sensitivity TEXT NOT NULL,
    captured_at TEXT NOT NULL,
    modified_at TEXT NOT NULL,
    size INTEGER NOT NULL,
    writer TEXT,
    details HANDLE NOT NULL,
    content HANDLE NOT NULL,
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
    speaker HANDLE NOT NULL,
    details HANDLE,
    text HANDLE NOT NULL,
    UNIQUE (space, id)
);
"""

PRIVATE = """
CREATE TABLE documents (
    seq SERIAL,
    space INTEGER NOT NULL,
    path BLOB NOT NULL,
    key BLOB NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    name HANDLE NOT NULL,
    value HANDLE NOT NULL,
    UNIQUE (space, path, key)
);
CREATE INDEX documents_by_time ON documents (space, updated_at, seq, path);

CREATE TABLE outbox (
    seq SERIAL,
    space BLOB NOT NULL,
    item TEXT NOT NULL,
    graph TEXT NOT NULL,
    asset TEXT NOT NULL,
    role TEXT NOT NULL,
    sent BOOLEAN NOT NULL,
    due REAL,
    revision INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    error TEXT,
    finished_at REAL NOT NULL,
    UNIQUE (space, item, graph, asset)
);
CREATE INDEX outbox_by_due ON outbox ((role = 'copy'), seq) WHERE due IS NOT NULL;
"""

SEGMENTS = """
CREATE TABLE term_entries (
    shelf TEXT,
    row INTEGER,
    segment INTEGER NOT NULL,
    size INTEGER NOT NULL,
    terms HANDLE NOT NULL,
    retired BOOLEAN NOT NULL,
    PRIMARY KEY (shelf, row)
) WITHOUT ROWID;
CREATE INDEX term_entries_by_segment ON term_entries (shelf, segment, size);
CREATE INDEX term_entries_retired ON term_entries (shelf, segment) WHERE retired;
CREATE TABLE term_segments (
    number SERIAL,
    shelf TEXT NOT NULL,
    rows INTEGER NOT NULL,
    size INTEGER NOT NULL,
    buckets INTEGER NOT NULL
);
CREATE INDEX term_segments_by_shelf ON term_segments (shelf);
CREATE TABLE term_blocks (
    segment INTEGER,
    bucket INTEGER,
    lines HANDLE NOT NULL,
    PRIMARY KEY (segment, bucket)
) WITHOUT ROWID;
"""

VECTORS = """
CREATE TABLE vector_blocks (
    seq SERIAL,
    shelf TEXT NOT NULL,
    model TEXT NOT NULL,
    width INTEGER NOT NULL CHECK (width > 0),
    stamp INTEGER NOT NULL,
    items INTEGER NOT NULL,
    records HANDLE NOT NULL
);
CREATE INDEX vector_blocks_by_shelf ON vector_blocks (shelf, model, seq);
CREATE TABLE vector_entries (
    shelf TEXT,
    row INTEGER,
    model TEXT,
    block INTEGER NOT NULL,
    PRIMARY KEY (shelf, row, model)
) WITHOUT ROWID;
"""

# Indexes that suit only the statements that name them, and would tempt a planner in others. Each
# comes with one of its columns.
ON_REQUEST = {
    "facts_by_time": "timestamp",
    "facts_listed": "rank",
    "work_by_time": "sent_at",
    "work_queue": "turn",
    "work_queue_by_project": "project",
    "artifacts_by_time": "captured_at",
    "documents_by_time": "updated_at",
    "term_entries_by_segment": "segment",
}


def statements(*scripts: str) -> list[str]:
    """Return the single statements of scripts such as those above."""
    return [part.strip() for script in scripts for part in script.split(";") if part.strip()]
