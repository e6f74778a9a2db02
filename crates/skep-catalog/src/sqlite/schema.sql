-- Format version 1. Columns named `json` hold the serde form of the crate's public types.
-- A location that starts with a dot is relative to the warehouse that holds this file.

-- `home`: where that warehouse was at first, for a copy of this file that is opened outside it.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;

CREATE TABLE databases (name TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;

-- `kind`, `location` and `partition_keys` repeat parts of `json`, for look-ups that need no more.
CREATE TABLE tables (
    id INTEGER PRIMARY KEY,
    database TEXT NOT NULL,
    name TEXT NOT NULL,
    kind TEXT NOT NULL,
    location TEXT NOT NULL,
    partition_keys TEXT NOT NULL,
    json TEXT NOT NULL,
    UNIQUE (database, name)
);

-- The distinct storage descriptors of each table's partitions.
CREATE TABLE storages (id INTEGER PRIMARY KEY, table_id INTEGER NOT NULL, json TEXT NOT NULL, UNIQUE (table_id, json));

-- `key` holds the values in an encoding that sorts by type. A NULL location is the default place.
CREATE TABLE partitions (
    table_id INTEGER NOT NULL,
    key BLOB NOT NULL,
    storage INTEGER NOT NULL,
    created INTEGER NOT NULL,
    location TEXT,
    real_location TEXT,
    properties TEXT,
    PRIMARY KEY (table_id, key)
) WITHOUT ROWID;

-- Each partition's key again, rotated to start at each of the other partition keys.
CREATE TABLE rotations (
    table_id INTEGER NOT NULL,
    start INTEGER NOT NULL,
    rotated BLOB NOT NULL,
    key BLOB NOT NULL,
    PRIMARY KEY (table_id, start, rotated)
) WITHOUT ROWID;

-- The canonical locations of tables, under an empty key, and of displaced partitions.
CREATE TABLE places (
    table_id INTEGER NOT NULL,
    key BLOB NOT NULL,
    place TEXT NOT NULL,
    PRIMARY KEY (table_id, key)
) WITHOUT ROWID;
CREATE INDEX places_by_place ON places (place);

CREATE TABLE trash (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    removed_at INTEGER NOT NULL,
    cause TEXT NOT NULL,
    subject TEXT NOT NULL,
    json TEXT NOT NULL
);
CREATE INDEX trash_by_time ON trash (removed_at);

-- Writes that have not ended. One without a commit number is open.
CREATE TABLE writes (id INTEGER PRIMARY KEY AUTOINCREMENT, commit_number INTEGER, json TEXT NOT NULL);
CREATE TABLE scratch (write_id INTEGER NOT NULL, location TEXT NOT NULL, PRIMARY KEY (write_id, location)) WITHOUT ROWID;

-- Recent commits, which stay after their writes end so that readers can follow moved files.
CREATE TABLE commits (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    write_id INTEGER NOT NULL,
    committed_at INTEGER NOT NULL,
    stages_done INTEGER NOT NULL,
    json TEXT NOT NULL
);
