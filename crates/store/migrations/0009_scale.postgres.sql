-- Rewrites the table, since a new index would also take in the rows as they were before they were cut short.
ALTER TABLE resources ALTER search TYPE TEXT COLLATE "C" USING search || '';

-- Lists are filtered, sorted and counted in this index alone: a row, with its body, is five times the size.
-- An entry may take 2,704 bytes, so its texts are cut short when written, and the region, which cannot be, is left out.
DROP INDEX resources_name;
CREATE INDEX resources_list ON resources (kind, name_key, id) INCLUDE (
    deleted_at, cluster_id, phase, phase_key, version_key, size_key, created_key, location, search
);
-- The index spares reading a row only if its page has been vacuumed since its last write, and the sweep never rests.
ALTER TABLE resources SET (autovacuum_vacuum_scale_factor = 0.002);
