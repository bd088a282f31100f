//! Words that depend on a provider or a role.

use quarterdeck_core::access::Role;
use quarterdeck_core::provider::provider;
use quarterdeck_core::resource::Kind;
pub use quarterdeck_core::text::joined as place;

pub fn provider_title(name: &str) -> &str {
    provider(name).map_or(name, |provider| provider.title)
}

/// The provider's own word for a fleet, in lower case.
pub fn fleet_word(name: &str) -> &'static str {
    provider(name).map_or("fleet", |provider| provider.fleet_word)
}

/// Why the provider's clusters show no nodes, if they never do.
pub fn no_nodes(name: &str) -> Option<&'static str> {
    provider(name)?.no_nodes
}

/// The word for fleets as a heading: "Node groups".
pub fn fleets_title(name: &str) -> String {
    capital(fleet_word(name)) + "s"
}

/// What a provider calls a kind of resource, as a label: "Node group".
pub fn noun(name: &str, kind: Kind) -> String {
    capital(if kind == Kind::Fleet { fleet_word(name) } else { kind.as_str() })
}

pub fn capital(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().map(|first| first.to_ascii_uppercase()).chain(letters).collect()
}

pub fn role_summary(role: Role) -> &'static str {
    match role {
        Role::Viewer => "Reads clusters, fleets and history.",
        Role::Support => "Reads clusters, fleets and history, writes notes and acknowledges faults.",
        Role::Operator => "Reads, creates, scales, upgrades and deletes clusters and fleets.",
        Role::Admin => "Makes any change, downloads kubeconfigs, reads the audit log and manages access.",
    }
}
