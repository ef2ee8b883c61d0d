"""The database format. `MIGRATIONS[n]` takes a file from format n to format n + 1."""

APPLICATION_ID = 0x53744F43


def _word_index(name: str, options: str = "") -> str:
    """An index of terms from text/terms.py, and `NAME_seen`, which lists each occurrence.

    An index whose rows can be erased keeps their terms, so that erasing is exact even after a
    new release of the stemmer has changed them.
    """
    return f"""
CREATE VIRTUAL TABLE {name} USING fts5 (
    terms, {options} columnsize=0, tokenize="ascii tokenchars '=-_./:+#@'"
);
CREATE VIRTUAL TABLE {name}_seen USING fts5vocab ({name}, instance)"""


_FACT_WORDS = _word_index("fact_words", "content='',")
_FORMAT_1 = f"""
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
{_FACT_WORDS};
CREATE TABLE inbox (
    recipient TEXT NOT NULL,
    entity TEXT NOT NULL,
    valid_until TEXT,
    PRIMARY KEY (recipient, entity)
) WITHOUT ROWID;

CREATE TABLE spaces (
    number INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    artifact_words INTEGER NOT NULL DEFAULT 0,
    document_words INTEGER NOT NULL DEFAULT 0,
    turn_words INTEGER NOT NULL DEFAULT 0
);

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
    size INTEGER AS (length(CAST(content AS BLOB))) STORED,
    provenance TEXT NOT NULL,
    title TEXT NOT NULL,
    content TEXT NOT NULL,
    UNIQUE (space, id)
);
CREATE INDEX artifacts_by_time ON artifacts (space, captured_at);
{_word_index("artifact_words")};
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
CREATE TABLE offers (space TEXT NOT NULL, id TEXT NOT NULL, PRIMARY KEY (space, id)) WITHOUT ROWID;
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
{_word_index("document_words")};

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
    cues INTEGER NOT NULL,
    size INTEGER AS (length(CAST(text AS BLOB))) STORED,
    text TEXT NOT NULL,
    data TEXT
);
{_word_index("turn_words")};

CREATE TABLE outbox (
    seq INTEGER PRIMARY KEY,
    space TEXT NOT NULL,
    item TEXT NOT NULL,
    graph TEXT NOT NULL,
    asset TEXT NOT NULL,
    role TEXT NOT NULL,
    sent INTEGER NOT NULL,
    due REAL,
    revision INTEGER NOT NULL DEFAULT (random()),
    attempts INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    UNIQUE (space, item, graph, asset)
);
CREATE INDEX outbox_by_turn ON outbox (role = 'copy', seq) WHERE due IS NOT NULL;
"""

MIGRATIONS = (_FORMAT_1,)
FORMAT = len(MIGRATIONS)
