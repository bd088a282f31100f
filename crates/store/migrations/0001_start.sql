-- One schema for SQLite and PostgreSQL, over text and integers. Times are milliseconds since 1970.
-- A `body` is JSON; the columns beside it are derived from it, for filtering and sorting.

-- Every write transaction starts by updating this row, so that writers take turns on both databases.
CREATE TABLE write_turn (turns BIGINT NOT NULL);
INSERT INTO write_turn (turns) VALUES (0);

CREATE TABLE changes (
    connection_id TEXT NOT NULL,
    collection TEXT NOT NULL,
    counter BIGINT NOT NULL,
    PRIMARY KEY (connection_id, collection)
);

CREATE TABLE connections (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    body TEXT NOT NULL
);

CREATE TABLE leases (
    connection_id TEXT PRIMARY KEY,
    holder TEXT NOT NULL,
    epoch BIGINT NOT NULL
);

-- A lease, and a secret that only one server has, last as long as that server's row here.
CREATE TABLE servers (
    id TEXT PRIMARY KEY,
    alive_until BIGINT NOT NULL
);

CREATE TABLE resources (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    identity TEXT NOT NULL,
    cluster_id TEXT NOT NULL,
    parent_id TEXT,
    region TEXT NOT NULL,
    phase TEXT NOT NULL,
    phase_key BIGINT NOT NULL,
    name_key TEXT NOT NULL,
    version_key TEXT NOT NULL,
    size_key BIGINT NOT NULL,
    created_key BIGINT NOT NULL,
    search TEXT NOT NULL,
    read_at BIGINT,
    read_due BIGINT NOT NULL,
    read_urgent BIGINT NOT NULL,
    read_failed BIGINT NOT NULL,
    deleted_at BIGINT,
    body TEXT NOT NULL
);
CREATE UNIQUE INDEX resources_live ON resources (identity) WHERE deleted_at IS NULL;
CREATE INDEX resources_identity ON resources (identity, deleted_at);
CREATE INDEX resources_cluster ON resources (cluster_id, kind);
CREATE INDEX resources_name ON resources (kind, name_key, id);
CREATE INDEX resources_phase ON resources (kind, phase);
CREATE INDEX resources_due ON resources (kind, read_urgent, read_due) WHERE deleted_at IS NULL;

CREATE TABLE documents (
    resource_id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- Which connections see which clusters.
CREATE TABLE sightings (
    cluster_id TEXT NOT NULL,
    connection_id TEXT NOT NULL,
    missing BIGINT NOT NULL,
    forgotten BIGINT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (cluster_id, connection_id)
);
CREATE INDEX sightings_connection ON sightings (connection_id);

CREATE TABLE plans (
    id TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL,
    task_id TEXT,
    body TEXT NOT NULL
);
CREATE INDEX plans_unapplied ON plans (expires_at) WHERE task_id IS NULL;

-- A task's id sorts by its start time.
CREATE TABLE tasks (
    id TEXT PRIMARY KEY,
    connection_id TEXT NOT NULL,
    cluster_id TEXT,
    origin TEXT NOT NULL,
    state TEXT NOT NULL,
    ended_at BIGINT,
    search TEXT NOT NULL,
    body TEXT NOT NULL,
    work TEXT
);
CREATE INDEX tasks_cluster ON tasks (cluster_id, id);
CREATE INDEX tasks_state ON tasks (state, id);
CREATE INDEX tasks_ended ON tasks (ended_at);

CREATE TABLE audit (
    id TEXT PRIMARY KEY,
    connection_id TEXT,
    task_id TEXT,
    search TEXT NOT NULL,
    body TEXT NOT NULL
);

CREATE TABLE people (
    id TEXT PRIMARY KEY,
    name_key TEXT NOT NULL UNIQUE,
    password_hash TEXT,
    body TEXT NOT NULL
);

CREATE TABLE sessions (
    secret_hash TEXT PRIMARY KEY,
    person_id TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);

CREATE TABLE links (
    secret_hash TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,
    person_id TEXT,
    maker_id TEXT,
    expires_at BIGINT NOT NULL
);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    -- The person or token that made it, and with whose access it ends. Null for the command line.
    maker_id TEXT,
    body TEXT NOT NULL
);

CREATE TABLE sign_in_attempts (
    name_hash TEXT NOT NULL,
    address TEXT NOT NULL,
    made_at BIGINT NOT NULL
);
CREATE INDEX sign_in_attempts_time ON sign_in_attempts (made_at);
