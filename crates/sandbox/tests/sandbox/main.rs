//! The sandbox as its callers meet it: over HTTP.

#![allow(clippy::unwrap_used)]

mod client;
mod estate;
mod faults;
mod keystone;
mod magnum;
mod official_client;
mod traps;
