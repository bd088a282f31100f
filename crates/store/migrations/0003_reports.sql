-- A read of a cluster's feed finds the tasks that it lists, and those whose stages have yet to be fetched.
ALTER TABLE tasks ADD COLUMN provider_id TEXT;
ALTER TABLE tasks ADD COLUMN unread BIGINT NOT NULL DEFAULT 0;
-- PostgreSQL refuses to look into JSON that holds an escaped NUL.
UPDATE tasks SET provider_id = json(replace(body, '\u0000', '\ufffd')) ->> 'provider_id' WHERE origin = 'provider';
CREATE INDEX tasks_provider ON tasks (cluster_id, provider_id) WHERE provider_id IS NOT NULL;
CREATE INDEX tasks_unread ON tasks (cluster_id, id) WHERE unread = 1;
