-- A cluster's own labels. Its connection's are in the config file.
CREATE TABLE labels (
    cluster_id TEXT NOT NULL,
    name TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (cluster_id, name)
);

-- When and where it was heard from are beside the body, so that noting them never undoes an edit.
CREATE TABLE screens (
    id TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL UNIQUE,
    name_key TEXT NOT NULL,
    heard_at BIGINT,
    address TEXT,
    body TEXT NOT NULL
);

-- Screens that are showing a code. A secret has two while one code gives way to the next.
CREATE TABLE pairings (
    code TEXT PRIMARY KEY,
    secret_hash TEXT NOT NULL,
    address TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
CREATE INDEX pairings_secret ON pairings (secret_hash);

CREATE TABLE acknowledgements (
    subject_id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- Walls pin a task that succeeded for only some of its nodes.
ALTER TABLE tasks ADD COLUMN failed_items BIGINT NOT NULL DEFAULT 0;
CREATE INDEX tasks_partial ON tasks (ended_at) WHERE failed_items > 0;
