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
    /// The role that holds on all of `connections`.
    pub role: Role,
    /// Names of connections; null means all of them.
    pub connections: Option<Vec<String>>,
    /// Those of them on which a higher role holds. Only groups from single sign-on give this.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub higher: Vec<Holding>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "server", derive(utoipa::ToSchema))]
pub struct Holding {
    pub connection: String,
    pub role: Role,
}

impl Access {
    pub fn new(role: Role, connections: Option<Vec<String>>) -> Self {
        Self { role, connections, higher: vec![] }
    }

    pub fn everywhere(role: Role) -> Self {
        Self::new(role, None)
    }

    pub fn nothing() -> Self {
        Self::new(Role::Viewer, Some(vec![]))
    }

    /// The highest role on each connection, of one that holds `everywhere` and those that are `held` by name.
    pub fn of(everywhere: Option<Role>, mut held: Vec<Holding>) -> Self {
        held.sort_by(|one, other| (&one.connection, other.role).cmp(&(&other.connection, one.role)));
        held.dedup_by(|later, first| later.connection == first.connection);
        let Some(role) = everywhere.or(held.iter().map(|one| one.role).min()) else { return Self::nothing() };
        let connections =
            everywhere.is_none().then(|| held.iter().map(|one| one.connection.clone()).collect());
        held.retain(|one| one.role > role);
        Self { role, connections, higher: held }
    }

    pub fn is_nothing(&self) -> bool {
        self.connections.as_ref().is_some_and(Vec::is_empty)
    }

    pub fn sees(&self, connection: &str) -> bool {
        self.connections.as_ref().is_none_or(|names| names.iter().any(|name| name == connection))
    }

    pub fn holds(&self, role: Role, connection: &str) -> bool {
        (self.role >= role && self.sees(connection))
            || self.higher.iter().any(|one| one.role >= role && one.connection == connection)
    }

    pub fn highest(&self) -> Role {
        self.higher.iter().map(|one| one.role).fold(self.role, Role::max)
    }

    pub fn holds_somewhere(&self, role: Role) -> bool {
        self.highest() >= role
    }

    /// Only the connections on which `role` holds.
    pub fn where_held(&self, role: Role) -> Self {
        if self.role >= role {
            return self.clone();
        }
        Self::of(None, self.higher.iter().filter(|one| one.role >= role).cloned().collect())
    }

    /// Whether this allows all that `other` does.
    pub fn covers(&self, other: &Self) -> bool {
        let broadly = match &other.connections {
            None => self.connections.is_none() && self.role >= other.role,
            Some(names) => names.iter().all(|name| self.holds(other.role, name)),
        };
        broadly && other.higher.iter().all(|one| self.holds(one.role, &one.connection))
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

#[cfg(test)]
mod tests {
    use super::Role::{Admin, Operator, Viewer};
    use super::*;

    fn of(everywhere: Option<Role>, held: &[(&str, Role)]) -> Access {
        let holding = |(name, role): &(&str, Role)| Holding { connection: (*name).to_owned(), role: *role };
        Access::of(everywhere, held.iter().map(holding).collect())
    }

    #[test]
    fn a_role_on_one_connection_gives_nothing_on_another() {
        let access = of(None, &[("shop", Viewer), ("lab", Viewer), ("lab", Admin)]);
        assert!(access.holds(Admin, "lab") && access.holds(Viewer, "shop") && !access.manages_accounts());
        assert!(!access.holds(Operator, "shop") && !access.sees("edge"));
        assert_eq!(access.where_held(Operator), of(None, &[("lab", Admin)]));
        assert!(of(Some(Viewer), &[]).where_held(Operator).is_nothing() && of(None, &[]).is_nothing());
    }

    #[test]
    fn any_loss_shows_whatever_is_gained() {
        let before = of(Some(Viewer), &[("lab", Operator)]);
        assert!(of(Some(Operator), &[]).covers(&before) && before.covers(&Access::nothing()));
        assert!(!of(Some(Viewer), &[("shop", Admin)]).covers(&before));
        assert!(!of(None, &[("lab", Admin), ("shop", Admin)]).covers(&before));
    }
}
