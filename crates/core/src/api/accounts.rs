//! Signing in, people, tokens and the audit log. Types that carry a secret do not print.

use serde::{Deserialize, Serialize};

use crate::access::{Access, Actor, Role};
use crate::time::Time;
use crate::words::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Session {
    pub actor: Actor,
    /// False for a token, and for someone who came by single sign-on.
    pub has_password: bool,
    /// Whether the providers are simulated.
    pub simulated: bool,
    /// Something about how the server was started that everyone should know.
    pub notice: Option<String>,
    /// The server's clock, so that ages do not depend on the browser's.
    pub now: Time,
    pub version: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct SignIn {
    pub name: String,
    pub password: String,
}

/// The ways to sign in besides a password.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct SignInMethods {
    /// What to call the identity provider; null without one. A browser starts at `/sso/start?next=PATH`.
    pub sso: Option<String>,
}

words! {
    /// Why single sign-on let nobody in. The browser is sent back with `#sso=WORD`.
    SsoRefusal {
        NoGroup = "no_group",
        Removed = "removed",
        Denied = "denied",
        Expired = "expired",
        Failed = "failed",
    }
}

words! {
    LinkPurpose {
        /// Makes the first admin, who chooses a name.
        Setup = "setup",
        Invitation = "invitation",
        Reset = "reset",
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct LinkSecret {
    /// The fragment of the link.
    pub secret: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct LinkInfo {
    pub purpose: LinkPurpose,
    /// Whose account it opens; null for `setup`.
    pub name: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Redeem {
    pub secret: String,
    /// For `setup` only.
    pub name: Option<String>,
    pub password: String,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct PasswordChange {
    pub current: String,
    pub password: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Person {
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub access: Access,
    /// False until they have used their link.
    pub has_password: bool,
    pub created_at: Time,
    pub signed_in_at: Option<Time>,
    /// Null for an account with a password.
    #[serde(default)]
    pub sso: Option<Identity>,
}

/// Who someone is at the identity provider.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Identity {
    pub issuer: String,
    pub subject: String,
    pub groups: Vec<String>,
    /// Their access lapses then, unless the identity provider confirms their groups again.
    pub confirmed_until: Time,
    /// Whether the identity provider has refused to, since they last signed in.
    pub refused: bool,
    /// Whether an admin has removed them, whatever their groups.
    pub removed: bool,
}

/// A kubeconfig or a signed certificate. It works at its cluster whatever happens to its taker here.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Handout {
    pub task: String,
    pub title: String,
    pub cluster: String,
    pub cluster_name: String,
    pub connection: String,
    /// The person's name, or that of a token of theirs.
    pub actor: String,
    pub at: Time,
}

/// What came of changing a person's access, or of removing them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Departure {
    #[serde(flatten)]
    pub person: Person,
    /// Their changes that were waiting, and now will not be sent.
    pub changes_ended: u32,
    /// What they took on the connections where they have lost a role, newest first.
    pub kubeconfigs: Vec<Handout>,
    /// The names of the screens whose links they made. Those are not revoked, since a wall would go dark.
    pub screens: Vec<String>,
}

impl Departure {
    /// For a change that took nothing away.
    pub fn none(person: Person) -> Self {
        Self { person, changes_ended: 0, kubeconfigs: vec![], screens: vec![] }
    }
}

impl Person {
    pub fn has_access(&self) -> bool {
        !self.access.is_nothing() && self.sso.as_ref().is_none_or(|it| !it.refused)
    }

    /// Whether they, and the tokens that they made, may do anything now.
    pub fn is_admitted(&self, now: Time) -> bool {
        self.has_access() && self.sso.as_ref().is_none_or(|it| it.confirmed_until > now)
    }

    /// Of all connections. Someone who is only invited is not yet.
    pub fn is_admin(&self) -> bool {
        (self.has_password || self.sso.is_some()) && self.access.manages_accounts()
    }

    pub fn actor(self) -> Actor {
        Actor { id: self.id, name: self.name, access: self.access }
    }
}

/// The access to give to a person.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub role: Role,
    /// Names of connections; null means all of them.
    pub connections: Option<Vec<String>>,
    /// The access as the form saw it. If it has changed since, this is refused.
    pub base: Option<Access>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewPerson {
    pub name: String,
    pub role: Role,
    pub connections: Option<Vec<String>>,
}

/// A one-time link, shown once.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct IssuedLink {
    pub person: Person,
    pub url: String,
    pub expires_at: Time,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Token {
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub access: Access,
    pub created_by: String,
    pub created_at: Time,
    pub expires_at: Time,
    pub used_at: Option<Time>,
}

impl Token {
    pub fn actor(self) -> Actor {
        Actor { id: self.id, name: format!("token:{}", self.name), access: self.access }
    }
}

pub const DEFAULT_TOKEN_DAYS: u32 = 90;
pub const MAX_TOKEN_DAYS: u32 = 3650;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewToken {
    pub name: String,
    pub role: Role,
    pub connections: Option<Vec<String>>,
    /// 90 if left out.
    pub expires_in_days: Option<u32>,
}

/// A new token, shown once.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct IssuedToken {
    pub token: Token,
    pub secret: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct AuditEntry {
    pub id: String,
    pub at: Time,
    pub actor: String,
    /// The id of the signed-in person or the token, since two tokens can share a name.
    pub actor_id: Option<String>,
    /// Such as `fleet.scale`, `cluster.kubeconfig`, `session.create` or `token.delete`.
    pub action: String,
    /// The name of what was acted on.
    pub target: String,
    pub summary: String,
    pub connection: Option<String>,
    pub task: Option<String>,
    /// The task's state; without a task, `succeeded` or `failed`.
    pub outcome: crate::task::TaskState,
    /// The caller's network address.
    pub address: Option<String>,
    pub request_id: Option<String>,
}

pub const MIN_PASSWORD: usize = 12;
const MAX_PASSWORD: usize = 256;
pub const MAX_NAME: usize = 64;

pub fn check_password(password: &str) -> Result<(), String> {
    match password.chars().count() {
        n if n < MIN_PASSWORD => Err(format!("Use at least {MIN_PASSWORD} characters.")),
        n if n > MAX_PASSWORD => Err(format!("Use at most {MAX_PASSWORD} characters.")),
        _ => Ok(()),
    }
}

/// Checks the name of a person or a token.
pub fn check_name(name: &str) -> Result<(), String> {
    if name.trim().is_empty() {
        Err("A name is required.".to_owned())
    } else if name.chars().count() > MAX_NAME {
        Err(format!("Use at most {MAX_NAME} characters."))
    } else if name.chars().any(|c| c.is_control() || c == ':') {
        // A colon marks the actors that are not people, as in `token:ci`.
        Err("A name cannot hold a colon or control characters.".to_owned())
    } else {
        Ok(())
    }
}
