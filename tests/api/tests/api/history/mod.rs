//! The task history: what is in it, finding it, and working a ticket with it.

mod context;
mod export;
mod folding;
mod gaps;
mod notes;
mod observed;
mod outliving;
mod past;
mod report;
mod search;
