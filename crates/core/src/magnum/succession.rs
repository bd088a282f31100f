//! Which template follows a cluster's own. Magnum does not say, and takes any.

use serde_json::json;

use super::TEMPLATES;
use super::cluster_forms::{kube_tag, template_version};
use crate::facts::{Choice, Facts, find_choice};
use crate::ladder::{Ladder, Rung};
use crate::text::plain;
use crate::version::{Minor, Version};

pub const LADDER: Ladder = Ladder { catalogs: &[], rung };

/// A template that differs in one of these makes another kind of cluster, and not a newer one.
const DEFINING: [&str; 12] = [
    "coe",
    "driver",
    "server_type",
    "cluster_distro",
    "network_driver",
    "volume_driver",
    "docker_storage_driver",
    "tls_disabled",
    "insecure_registry",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

fn rung(minor: Minor, running: Version, facts: &Facts) -> Result<Option<Rung>, String> {
    let templates = facts.catalog(TEMPLATES);
    let own = find_choice(templates, &plain(facts.current("/cluster_template_id")));
    let is_newer = |version: Version| version.line() == minor && running.precedes(version);
    let mut offered: Vec<&Choice> = (templates.iter())
        .filter(|it| {
            Some(*it) != own && is_meant_for_use(it, facts) && template_version(it).is_some_and(is_newer)
        })
        .collect();
    let Some(&first) = offered.first() else {
        return if minor == running.line() {
            Ok(None)
        } else {
            Err(format!("No template installs {minor}."))
        };
    };
    let by_hand = |why: String| Err(format!("{why} Upgrade it to {minor} from its own page."));
    let is_alike =
        |one: &Choice, other: &Choice| DEFINING.iter().all(|key| one.document[key] == other.document[key]);
    match own {
        Some(own) => offered.retain(|it| is_alike(it, own)),
        // Operators hide old templates.
        None if offered.iter().all(|it| is_alike(it, first)) => {}
        None => {
            return by_hand(format!(
                "Its own template is not listed, and those for {minor} are of several kinds."
            ));
        }
    }
    let newest = offered.iter().filter_map(|it| template_version(it)).max();
    offered.retain(|it| template_version(it) == newest);
    if let Some(own) = own {
        let differences = |it: &Choice| {
            it.document
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, value)| own.document[key] != **value)
                .count()
        };
        let fewest = offered.iter().map(|it| differences(it)).min();
        offered.retain(|it| Some(differences(it)) == fewest);
    }
    match offered.as_slice() {
        [] if minor == running.line() => Ok(None),
        [] => by_hand(format!(
            "The templates for {minor} differ from its own in their drivers, image family or proxies."
        )),
        [template] => Ok(Some(Rung {
            minor,
            to: format!("{} (template {})", kube_tag(template).unwrap_or_default(), template.label),
            input: json!({"cluster_template": template.value}),
        })),
        several => {
            let names: Vec<&str> = several.iter().map(|it| it.label.as_str()).collect();
            by_hand(format!("Several templates fit equally well: {}.", names.join(", ")))
        }
    }
}

/// An admin is also listed other projects' templates, and those that an operator has withdrawn.
fn is_meant_for_use(template: &Choice, facts: &Facts) -> bool {
    let (document, tag) = (&template.document, kube_tag(template).unwrap_or_default());
    (document["public"] == true || document["project_id"] == *facts.current("/project_id"))
        && document["hidden"] != true
        && !["-alpha", "-beta", "-rc"].iter().any(|stage| tag.contains(stage))
}
