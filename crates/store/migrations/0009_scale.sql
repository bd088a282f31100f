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

-- These are about to share an entry of an index, which PostgreSQL limits. A character takes four bytes at most.
UPDATE resources SET name_key = SUBSTR(name_key, 1, 150) WHERE octet_length(name_key) > 600;
UPDATE resources SET location = SUBSTR(location, 1, 50) WHERE octet_length(location) > 200;
UPDATE resources SET search = SUBSTR(search, 1, 400) WHERE octet_length(search) > 1600;
