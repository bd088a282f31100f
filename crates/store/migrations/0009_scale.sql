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

-- Lists rely on every cluster having a sighting, if only a forgotten one of nobody's.
INSERT INTO sightings (cluster_id, connection_id, missing, forgotten, body)
SELECT id, '', 1, 1, '{}' FROM resources WHERE kind = 'cluster' AND id NOT IN (SELECT cluster_id FROM sightings);
