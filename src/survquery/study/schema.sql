-- Format 1 of a study file. docs/study-file.md explains it.
-- A day is counted from 1970-01-01. A time is counted from the subject's entry.

CREATE TABLE action (
    number  INTEGER PRIMARY KEY,
    command TEXT NOT NULL,
    author  TEXT NOT NULL,
    at      TEXT NOT NULL,      -- by the clock, in UTC
    day     INTEGER NOT NULL,   -- the day that the command took for today
    details TEXT NOT NULL       -- JSON; never about one person
);

CREATE TABLE setting (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL         -- JSON
);

CREATE TABLE subject (
    number  INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    action  INTEGER NOT NULL REFERENCES action,
    entry   INTEGER,
    arm     INTEGER NOT NULL,   -- 1 in the validation arm
    cost    REAL,               -- NULL: the study's cost of a query
    contact TEXT NOT NULL       -- JSON list, in the order of the setting contact_columns
);

CREATE TABLE predictor_types (
    types TEXT NOT NULL         -- one row of JSON: each predictor's name and kind, and the levels of categories
);

CREATE TABLE predictor_values (
    subject INTEGER PRIMARY KEY REFERENCES subject,
    packed  BLOB NOT NULL       -- a little-endian float64 for each predictor: its value, its level's code, or NaN
);

CREATE TABLE worklist (
    number   INTEGER PRIMARY KEY,
    action   INTEGER NOT NULL REFERENCES action,
    day      INTEGER NOT NULL,
    seed     INTEGER NOT NULL,
    settings TEXT NOT NULL,     -- JSON
    version  TEXT NOT NULL,
    note     TEXT NOT NULL
);

CREATE TABLE query (
    number   INTEGER PRIMARY KEY,
    code     TEXT UNIQUE,       -- NULL: drawn silently, never printed
    worklist INTEGER NOT NULL REFERENCES worklist,
    subject  INTEGER REFERENCES subject,    -- NULL: erased
    caller   TEXT NOT NULL,
    reason   TEXT NOT NULL,
    extra    INTEGER NOT NULL,  -- 1: listed on request or for a call-back
    cost     REAL NOT NULL,
    known    REAL,              -- the time known event-free when it was drawn
    notice   INTEGER,           -- the subject's held answers up to this number count if the result is 'reached'
    twin     INTEGER REFERENCES query,
    fixed    TEXT,              -- the result while there is no answer, if it does not come from a twin
    -- The last three follow from the answers and from the columns above.
    answer   INTEGER,
    result   TEXT NOT NULL DEFAULT 'open' CHECK (result IN ('open', 'reached', 'missed', 'dropped', 'cancelled')),
    changed  INTEGER NOT NULL REFERENCES action
);
CREATE INDEX query_by_subject ON query (subject);
CREATE INDEX query_by_worklist ON query (worklist);
CREATE INDEX query_by_twin ON query (twin) WHERE twin IS NOT NULL;
CREATE INDEX open_query ON query (worklist) WHERE result = 'open';

CREATE TABLE answer (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    action    INTEGER NOT NULL REFERENCES action,
    subject   INTEGER NOT NULL REFERENCES subject,
    query     INTEGER REFERENCES query,
    source    TEXT NOT NULL,    -- asked, extra, unasked, complete, start or start-held
    outcome   TEXT NOT NULL,
    time      REAL,
    earliest  REAL,
    call_back INTEGER,
    note      TEXT NOT NULL DEFAULT '',
    withdrawn INTEGER REFERENCES action,
    reason    TEXT              -- why it was withdrawn
);
CREATE INDEX answer_by_subject ON answer (subject);
CREATE INDEX answer_by_query ON answer (query) WHERE query IS NOT NULL;

CREATE TABLE change (
    number  INTEGER PRIMARY KEY,
    action  INTEGER NOT NULL REFERENCES action,
    subject INTEGER REFERENCES subject,     -- NULL: a setting
    name    TEXT NOT NULL,
    old     TEXT NOT NULL,
    new     TEXT NOT NULL
);
CREATE INDEX change_by_subject ON change (subject);
