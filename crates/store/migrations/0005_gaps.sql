-- Times when a connection could not be seen. One that still lasts is in its connection's record.
CREATE TABLE gaps (
    id TEXT PRIMARY KEY,
    connection_id TEXT NOT NULL,
    began_at BIGINT NOT NULL,
    ended_at BIGINT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX gaps_connection ON gaps (connection_id, ended_at);
