-- `place` is a task's start time with a serial number below it: the order of lists, and the key of the word index.
-- Rows that have none are filled in from their bodies when the store is opened, and so are `names` and `words`.
ALTER TABLE tasks ADD COLUMN place BIGINT;
ALTER TABLE tasks ADD COLUMN kind TEXT NOT NULL DEFAULT '';
ALTER TABLE tasks ADD COLUMN target TEXT NOT NULL DEFAULT '';
-- The ids and addresses in a task's text. `search` has the rest.
ALTER TABLE tasks ADD COLUMN ids TEXT NOT NULL DEFAULT '';
-- A digest of the terms that the word index has for it.
ALTER TABLE tasks ADD COLUMN indexed TEXT NOT NULL DEFAULT '';

DROP INDEX tasks_cluster;
DROP INDEX tasks_state;
-- The columns after `place` let filters be checked, and tasks counted, without reading their rows.
CREATE INDEX tasks_order ON tasks (place, state, origin, parent_id, kind, connection_id, cluster_id, target);
CREATE INDEX tasks_cluster ON tasks (cluster_id, place, state, origin, parent_id, kind);
CREATE INDEX tasks_kind ON tasks (kind, place, state, origin, connection_id, cluster_id);
CREATE INDEX tasks_state ON tasks (state, place, origin, parent_id, kind, connection_id, cluster_id);
CREATE INDEX tasks_origin ON tasks (origin, place);
CREATE INDEX tasks_target ON tasks (target, place);
CREATE INDEX tasks_connection ON tasks (connection_id, kind, place);
CREATE INDEX tasks_imported ON tasks (cluster_id, place) WHERE provider_id IS NOT NULL;
-- A task that has not ended sorts after all that have.
CREATE INDEX tasks_live ON tasks (
    state, COALESCE(ended_at, 999999999999999), cluster_id, origin, place, parent_id, connection_id, ended_at
);

-- Every name, id and address that a cluster, fleet or node has had.
CREATE TABLE names (
    name TEXT NOT NULL,
    resource_id TEXT NOT NULL,
    PRIMARY KEY (name, resource_id)
);
CREATE INDEX names_resource ON names (resource_id);

-- Every word in the word index, but for ids. A part of a word is looked for here, and the whole words there.
CREATE TABLE words (word TEXT PRIMARY KEY);
