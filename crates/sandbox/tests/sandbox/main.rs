//! The sandbox as its callers meet it: over HTTP.

#![allow(clippy::unwrap_used)]

mod ack;
mod client;
mod cloudfleet;
mod estate;
mod faults;
mod keystone;
mod magnum;
mod official_client;
mod providers;
mod selectel;
mod traps;
