//! Single sign-on with OpenID Connect. A person is an issuer and a subject, and their access is that of their groups.

mod client;
mod issuer;
mod people;
mod recheck;
mod seal;

use std::collections::BTreeMap;
use std::time::Duration;

pub use client::Failure;
pub(crate) use issuer::Attempt;
pub use people::regrade_all;
use quarterdeck_core::access::{Access, Holding, Role};
use secrecy::SecretString;

#[derive(Clone)]
pub struct Settings {
    /// Exactly as its tokens spell it.
    pub issuer: String,
    pub client_id: String,
    /// What the sign-in button calls it.
    pub label: String,
    /// Besides `openid`. `None` asks for those of the usual ones that the issuer lists.
    pub scopes: Option<Vec<String>>,
    /// Some issuers give a refresh token only then, and others make everyone agree again each time.
    pub ask_consent: bool,
    /// A claim's name, or a JSON Pointer to one inside another.
    pub groups_claim: String,
    /// Between two questions about one person's groups.
    pub recheck: Duration,
    pub groups: BTreeMap<String, Roles>,
}

/// What a group gives.
#[derive(Clone)]
pub enum Roles {
    Everywhere(Role),
    On(Vec<Holding>),
}

pub struct Sso {
    pub settings: Settings,
    secret: SecretString,
    http: client::Http,
    discovered: client::Discovered,
}

impl Settings {
    fn access_of(&self, groups: &[String]) -> Access {
        let (mut everywhere, mut held) = (None, Vec::new());
        for roles in groups.iter().filter_map(|group| self.groups.get(group)) {
            match roles {
                Roles::Everywhere(role) => everywhere = everywhere.max(Some(*role)),
                Roles::On(some) => held.extend_from_slice(some),
            }
        }
        Access::of(everywhere, held)
    }
}
