-- Notes are kept apart from their task, which the engine rewrites whole. A note's id sorts by time.
CREATE TABLE notes (
    id TEXT PRIMARY KEY,
    task_id TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX notes_task ON notes (task_id, id);

-- An audit entry's outcome is its task's state. It is copied here when the task is pruned.
ALTER TABLE audit ADD COLUMN outcome TEXT;
CREATE INDEX audit_task ON audit (task_id) WHERE task_id IS NOT NULL;
