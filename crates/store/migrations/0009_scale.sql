-- How many tasks have been seen to end, for monitoring. Retention leaves it alone.
CREATE TABLE outcomes (
    connection_id TEXT NOT NULL,
    origin TEXT NOT NULL,
    state TEXT NOT NULL,
    tally BIGINT NOT NULL,
    PRIMARY KEY (connection_id, origin, state)
);

-- Whether a cluster is in sight, and current, is told without reading a row.
CREATE INDEX sightings_cluster ON sightings (cluster_id, connection_id, forgotten, missing);
CREATE INDEX sightings_forgotten ON sightings (forgotten) WHERE forgotten = 1;
