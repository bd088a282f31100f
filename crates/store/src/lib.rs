//! All of Quarterdeck's SQL, written once for SQLite and PostgreSQL.
//!
//! [`Store::read`] gives a [`Reader`]; [`Store::write`] gives a [`Writer`], a transaction that no
//! other writer overlaps, so reading, deciding and writing inside one is a compare-and-set.
//!
//! This crate knows no provider and decides nothing about sync or tasks. It never sees a provider's
//! credential, keeps only hashes of our own secrets, and is given refresh tokens already encrypted.

mod acknowledgements;
mod alerts;
mod audit;
mod changes;
mod connections;
mod copy;
mod database;
mod gaps;
mod guards;
mod handles;
mod handouts;
mod identities;
mod ids;
mod labels;
mod last_read;
mod leases;
mod lists;
mod notes;
mod paging;
mod pairings;
mod people;
mod plans;
mod pool;
mod resources;
mod retention;
mod rollouts;
mod schema;
mod screens;
mod search;
mod sightings;
mod sign_in;
mod sql;
mod tasks;
#[cfg(feature = "testing")]
pub mod testing;
mod tokens;

pub use acknowledgements::Acknowledged;
pub use alerts::Raised;
pub use audit::Entry;
pub use changes::Counters;
pub use connections::{ConnectionRecord, Outage, RegionRecord};
pub use database::{Location, Store};
pub use gaps::GapRecord;
pub use guards::GuardRecord;
pub use handles::{Reader, Writer};
pub use ids::{digest, new_id, new_secret, now, ordered_id};
pub use labels::Inherited;
pub use last_read::{LastRead, Snapshot};
pub use lists::{Current, MinorCount, ResourceFilter, View};
pub use paging::Paging;
pub use pairings::Waiting;
pub use people::Standing;
pub use plans::PlanRecord;
pub use resources::{Gap, Record, Visit};
pub use rollouts::RolloutRecord;
pub use schema::Found;
pub use sightings::{Sighting, Sightings};
pub use sign_in::{Attempts, Link};
pub use tasks::{Tallies, TaskFilter, TaskRecord};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("the database was written by a newer release of Quarterdeck, and has been left as it is")]
    Newer,
    #[error("the database could not be brought up to date: {0}")]
    Migration(sqlx::migrate::MigrateError),
    #[error("the database file could not be opened: {0}")]
    File(#[from] std::io::Error),
    #[error("a stored record could not be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error("{0}")]
    Copy(String),
    #[error("the cursor is not the `next` of a page of this list")]
    Cursor,
}

pub type Result<T> = std::result::Result<T, Error>;
