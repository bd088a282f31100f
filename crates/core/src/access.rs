//! Who may do what, and where.

use serde::{Deserialize, Serialize};

use crate::words::words;

words! {
    /// Each role includes those before it.
    Role {
        Viewer = "viewer",
        Support = "support",
        Operator = "operator",
        Admin = "admin",
    }
}

/// A role, for every connection or for named ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Access {
    pub role: Role,
    /// Names of connections; null means all of them.
    pub connections: Option<Vec<String>>,
}

impl Access {
    pub fn everywhere(role: Role) -> Self {
        Self { role, connections: None }
    }

    pub fn sees(&self, connection: &str) -> bool {
        self.connections.as_ref().is_none_or(|names| names.iter().any(|name| name == connection))
    }

    pub fn holds(&self, role: Role, connection: &str) -> bool {
        self.role >= role && self.sees(connection)
    }

    /// People and tokens can be given any access, so only an admin of everything manages them.
    pub fn manages_accounts(&self) -> bool {
        self.role == Role::Admin && self.connections.is_none()
    }
}

/// Whoever made a request: a person or an API token.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Actor {
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub access: Access,
}
