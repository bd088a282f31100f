//! Talks to the providers: logs in, calls, and translates replies into the common model.
//!
//! This is the only crate that can read a credential, and what leaves it has been redacted. It does
//! not know who is asking, stores nothing and decides nothing: `quarterdeck-core` plans a change,
//! and the engine chooses when to read and when to send. It learns of variables and of the home
//! directory only through [`Environment`].

mod ack;
mod adapter;
mod cloudfleet;
mod config;
mod connection;
mod discover;
mod environment;
mod error;
mod inside;
mod keystone;
mod kubeconfig;
mod kubernetes;
mod last_good;
mod magnum;
mod pem;
#[cfg(test)]
mod properties;
mod redact;
mod secret;
mod selectel;
mod transport;

pub use ack::{acs3, actions as ack_actions};
pub use adapter::{Download, Known, Login, Receipt, Standing};
pub use config::{ConfigError, Settings};
pub use connection::Connection;
pub use discover::{Found, discover};
pub use environment::Environment;
pub use error::{Error, ErrorKind, SendError};
pub use inside::{Interior, Look, Rehearsal};
pub use pem::read_pem;
pub use redact::without_secrets;
pub use secret::{Secret, Spelling, TypedSecrets};
pub use transport::{ahead_of_others, request_metrics, while_permitted};

#[rustfmt::skip]
static PROVIDERS: &[adapter::Registration] = &[
    magnum::REGISTRATION,
    selectel::REGISTRATION,
    cloudfleet::REGISTRATION,
    ack::REGISTRATION,
    kubernetes::REGISTRATION,
];
