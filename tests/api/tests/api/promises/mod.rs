//! The eight promises of docs/architecture.md. The fifth, about credentials, also needs the log, so it
//! is tested on the binary, in `server/tests`.

mod at_most_once;
mod no_record_no_action;
mod observed_success;
mod old_data;
mod only_what_was_asked;
mod unknowns_are_kept;
mod viewers_cost_nothing;
