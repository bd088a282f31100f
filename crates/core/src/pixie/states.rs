//! When a Vizier can be installed, edited and deleted.

use super::{Ground, NAMESPACE, RECONCILIATION, Right};
use crate::action::Availability::{self, Later, Never, Now};
use crate::facts::Facts;
use crate::resource::{Kind, Phase};
use crate::text::plain;

pub const NO_CRD: &str = "Pixie's CRD, viziers.px.dev, is not installed in this cluster.";

pub fn create(facts: &Facts) -> Availability {
    // The operator keeps one monitor, and the cloud connector takes the first Vizier that it finds.
    let second = facts.held(Kind::Vizier).next().map_or(Now, |other| {
        let (name, namespace) = (&other.summary.name, plain(other.at(NAMESPACE)));
        Never(format!("This cluster has the Vizier {name} in {namespace} already, and Pixie runs only one."))
    });
    Availability::worst([second, permitted(facts, Right::Create)])
}

pub fn edit(facts: &Facts) -> Availability {
    let is_at_work = Ground::of(facts).is_some_and(|ground| !ground.operator.is_away());
    let state = match facts.target() {
        Some(vizier) if vizier.summary.phase == Phase::Deleting => Never("It is being deleted.".to_owned()),
        Some(vizier) if is_at_work && vizier.at(RECONCILIATION) == "Updating" => {
            Later("the operator is still deploying it".to_owned())
        }
        _ => Now,
    };
    Availability::worst([permitted(facts, Right::Edit), state])
}

pub fn delete(facts: &Facts) -> Availability {
    // Its Secret is deleted after it.
    if facts.item.is_none() { Now } else { permitted(facts, Right::Delete) }
}

fn permitted(facts: &Facts, right: Right) -> Availability {
    if let Some(reason) = facts.cluster.as_ref().and_then(|cluster| cluster.gaps.get(&Kind::Vizier)) {
        return Never(reason.clone());
    }
    let Some(Ground { crd, namespace, denied, .. }) = Ground::of(facts) else {
        return Never("This cluster's Kubernetes has not been read yet.".to_owned());
    };
    // For a second Vizier in another namespace, the dry run decides.
    let is_elsewhere = facts.item.is_some() && *facts.current(NAMESPACE) != namespace.name;
    if !crd {
        Never(format!(
            "{NO_CRD} It comes with Pixie's operator: the cluster's Pixie tab has the helm commands."
        ))
    } else if denied.contains(&right) && !is_elsewhere {
        Never(right.denial(&namespace.name))
    } else {
        Now
    }
}
