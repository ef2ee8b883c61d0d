"""The database format. `MIGRATIONS[n]` takes a file from format n to format n + 1."""

APPLICATION_ID = 0x53744F43

# The word indexes hold terms from text/terms.py and no copy of the text. Removing a row takes the
# terms that it was added with, so a change to those terms needs a migration that rebuilds them.
_FORMAT_1 = """
CREATE TABLE facts (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    cid TEXT NOT NULL UNIQUE,
    entity TEXT NOT NULL,
    relation TEXT NOT NULL,
    type TEXT NOT NULL,
    v,
    interpret_as TEXT NOT NULL,
    source TEXT NOT NULL,
    scope TEXT NOT NULL,
    confidence REAL NOT NULL,
    valid_until TEXT,
    derived_from TEXT,
    timestamp TEXT NOT NULL
);
CREATE INDEX facts_by_triple ON facts (entity, relation, confidence);
CREATE VIRTUAL TABLE fact_words USING fts5 (terms, content='', tokenize='ascii');
CREATE TABLE inbox (
    recipient TEXT NOT NULL,
    entity TEXT NOT NULL,
    valid_until TEXT,
    PRIMARY KEY (recipient, entity)
) WITHOUT ROWID;

CREATE TABLE spaces (number INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);

CREATE TABLE artifacts (
    seq INTEGER PRIMARY KEY,
    space TEXT NOT NULL,
    id TEXT NOT NULL,
    type TEXT NOT NULL,
    status TEXT NOT NULL,
    sensitivity TEXT NOT NULL,
    captured_at TEXT NOT NULL,
    modified_at TEXT NOT NULL,
    shared_as TEXT,
    provenance TEXT NOT NULL,
    title TEXT NOT NULL,
    content TEXT NOT NULL,
    UNIQUE (space, id)
);
CREATE INDEX artifacts_by_time ON artifacts (space, captured_at);
CREATE VIRTUAL TABLE artifact_words USING fts5 (terms, content='', tokenize='ascii');
CREATE TABLE artifact_links (
    artifact INTEGER NOT NULL REFERENCES artifacts ON DELETE CASCADE,
    kind TEXT NOT NULL,
    target TEXT NOT NULL,
    PRIMARY KEY (artifact, kind, target)
) WITHOUT ROWID;
CREATE INDEX artifact_links_by_target ON artifact_links (kind, target);
CREATE TABLE status_changes (
    artifact INTEGER NOT NULL REFERENCES artifacts ON DELETE CASCADE,
    at TEXT NOT NULL,
    status TEXT NOT NULL,
    PRIMARY KEY (artifact, at, status)
) WITHOUT ROWID;
CREATE TABLE note_sightings (
    space TEXT NOT NULL,
    digest TEXT NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (space, digest)
) WITHOUT ROWID;

CREATE TABLE documents (
    seq INTEGER PRIMARY KEY,
    space TEXT NOT NULL,
    namespace TEXT NOT NULL,
    key TEXT NOT NULL,
    created_at TEXT NOT NULL,
    updated_at TEXT NOT NULL,
    indexed TEXT,
    value TEXT NOT NULL,
    UNIQUE (space, namespace, key)
);
CREATE VIRTUAL TABLE document_words USING fts5 (terms, content='', tokenize='ascii');

CREATE TABLE conversations (
    number INTEGER PRIMARY KEY,
    space TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (space, name)
);
CREATE TABLE turns (
    place INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    speaker TEXT NOT NULL,
    at TEXT NOT NULL,
    shared_as TEXT,
    text TEXT NOT NULL,
    data TEXT
);
CREATE VIRTUAL TABLE turn_words USING fts5 (terms, content='', tokenize='ascii');
"""

MIGRATIONS = (_FORMAT_1,)
FORMAT = len(MIGRATIONS)
