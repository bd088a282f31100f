//! The task history: what is in it, finding it, and working a ticket with it.

mod gaps;
