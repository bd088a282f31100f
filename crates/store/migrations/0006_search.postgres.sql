-- The word index. Its terms come ready-made, so it needs no extension and does not depend on the locale.
CREATE TABLE task_terms (
    place BIGINT PRIMARY KEY,
    terms TSVECTOR NOT NULL
);
-- Every search reads the whole list of pending entries, once for each period.
CREATE INDEX task_terms_terms ON task_terms USING GIN (terms) WITH (gin_pending_list_limit = 128);
