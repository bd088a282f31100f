//! What the server and the browser agree on: the model, the API's types, field tables, validation
//! and planning.
//!
//! Nothing here does I/O, reads a clock or holds a credential. Every visitor downloads the parts of
//! this crate that the console uses, so the providers' tables drop the rest when built for it.

pub mod access;
pub mod ack;
pub mod action;
pub mod api;
pub mod cloudfleet;
pub mod describe;
pub mod difference;
pub mod document;
pub mod facts;
pub mod form;
pub mod kubernetes;
pub mod label;
pub mod ladder;
pub mod lifecycle;
pub mod magnum;
pub mod pixie;
pub mod plan;
pub mod provider;
pub mod quantity;
pub mod resource;
pub mod secret;
pub mod selectel;
pub mod task;
pub mod text;
pub mod time;
pub mod version;
mod words;

/// Whether this build is the console's.
const IN_BROWSER: bool = cfg!(target_arch = "wasm32");
