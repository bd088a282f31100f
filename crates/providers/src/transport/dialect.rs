//! For a provider that signs each request in place of carrying a token, and throttles in its own words.

use std::time::Duration;

use super::Reply;
use crate::Error;

pub(crate) trait Dialect: Send + Sync {
    /// Called for each attempt once its turn has come, with the address and the bytes that will be sent.
    fn sign(&self, request: &mut reqwest::Request) -> Result<(), Error>;

    /// A 429 counts in any case.
    fn is_throttled(&self, reply: &Reply) -> bool;

    /// Comes before `Retry-After`.
    fn retry_after(&self, reply: &Reply) -> Option<Duration>;
}
