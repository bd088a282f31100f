//! The adapter's tests, in one binary. `magnum`, `upkeep` and most of `traps` run once against the sandbox and
//! once against the lab, a real Keystone and Magnum. The rest need faults, and use the sandbox or a mock.
//!
//! `QUARTERDECK_TEST_LAB` is the lab's state directory. `QUARTERDECK_TEST_SHARED` holds recorded
//! replies under `providers/magnum-replies`. A test skips without the one it needs, unless `CI` is set.

#![allow(clippy::unwrap_used, reason = "helpers fail a test as its own body does")]

#[macro_use]
mod support;

mod ack;
mod cloudfleet;
mod clouds;
mod config;
mod login;
mod magnum;
mod reads;
mod replies;
mod secrets;
mod selectel;
mod tls;
mod transport;
mod traps;
mod upkeep;
