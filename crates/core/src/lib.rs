//! What the server and the browser agree on: the model, the API's types, field tables, validation
//! and planning.
//!
//! Nothing here does I/O, reads a clock or holds a credential. Every visitor downloads this crate,
//! so what only the server needs is behind the `server` feature.

pub mod access;
pub mod api;
pub mod facts;
pub mod form;
pub mod magnum;
#[cfg(feature = "server")]
pub mod plan;
pub mod provider;
pub mod resource;
pub mod secret;
pub mod task;
pub mod text;
pub mod time;
pub mod version;
mod words;
