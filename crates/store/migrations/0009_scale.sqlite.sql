-- Lists are filtered, sorted and counted in this index alone: a row, with its body, is five times the size.
DROP INDEX resources_name;
CREATE INDEX resources_list ON resources (
    kind, name_key, id, deleted_at, cluster_id, phase, phase_key, version_key, size_key, created_key, region, location,
    read_failed, search
);
