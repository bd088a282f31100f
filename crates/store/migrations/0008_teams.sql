-- Who a person is at the identity provider. The refresh token is encrypted with a key that is not in the database.
CREATE TABLE identities (
    issuer TEXT NOT NULL,
    subject TEXT NOT NULL,
    person_id TEXT NOT NULL UNIQUE,
    refresh_token TEXT,
    check_due BIGINT NOT NULL,
    PRIMARY KEY (issuer, subject)
);

-- Kubeconfigs and signed certificates, by the person who took them or whose token did. They outlive both.
CREATE TABLE handouts (
    task_id TEXT PRIMARY KEY,
    person_id TEXT NOT NULL,
    connection_id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX handouts_person ON handouts (person_id, task_id);

-- The person who made it, or whose token did.
ALTER TABLE screens ADD COLUMN person_id TEXT;

CREATE TABLE guards (
    id TEXT PRIMARY KEY,
    cluster_id TEXT,
    connection_id TEXT,
    ends_at BIGINT,
    body TEXT NOT NULL
);
CREATE INDEX guards_cluster ON guards (cluster_id);

CREATE TABLE rollouts (
    id TEXT PRIMARY KEY,
    state TEXT NOT NULL,
    started_at BIGINT NOT NULL,
    ended_at BIGINT,
    summary TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX rollouts_open ON rollouts (state) WHERE ended_at IS NULL;

-- A rollout is visible to whoever sees all of these.
CREATE TABLE rollout_connections (
    rollout_id TEXT NOT NULL,
    connection_id TEXT NOT NULL
);
CREATE INDEX rollout_connections_rollout ON rollout_connections (rollout_id);

-- The faults that each webhook has been told of, and that have not recovered.
CREATE TABLE alerts (
    webhook TEXT NOT NULL,
    alert_key TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (webhook, alert_key)
);

CREATE TABLE outbox (
    id TEXT PRIMARY KEY,
    webhook TEXT NOT NULL,
    alert_key TEXT NOT NULL,
    made_at BIGINT NOT NULL,
    -- Null once it has been delivered or dropped.
    due_at BIGINT,
    body TEXT NOT NULL
);
CREATE INDEX outbox_waiting ON outbox (webhook, alert_key, id) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_made ON outbox (made_at);
