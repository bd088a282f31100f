-- The word index. Its row id is a task's `place`, and its terms come ready-made, separated by spaces.
CREATE VIRTUAL TABLE task_terms USING fts5(
    terms, content = '', contentless_delete = 1, detail = none, tokenize = "ascii tokenchars '._'"
);
