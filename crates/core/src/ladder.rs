//! The upgrades that take a cluster to a minor version, one minor at a time.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::facts::Facts;
use crate::resource::{Kind, Phase, Reading};
use crate::version::{Minor, Version};

/// The action that each rung is.
pub const UPGRADE: &str = "cluster.upgrade";
pub const NO_UPGRADES: &str = "Its provider takes no upgrades from here.";
const MOST_RUNGS: u32 = 12;
/// How many minor versions a node may be behind: <https://kubernetes.io/releases/version-skew-policy/#kubelet>.
const MOST_SKEW: u32 = 3;

/// How a provider's clusters are taken up.
#[derive(Clone, Copy)]
pub struct Ladder {
    /// The lists that it needs besides the action's own.
    pub catalogs: &'static [&'static str],
    /// The upgrade from the minor before to this one, or why there is none. For the minor that the cluster is
    /// running, the upgrade to a newer patch, or `None`.
    pub rung: fn(Minor, Version, &Facts) -> Result<Option<Rung>, String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rung {
    pub minor: Minor,
    /// Where it leads, as exactly as can be known beforehand.
    pub to: String,
    /// For the action. Null where the provider only says what it offers once the cluster is one rung below.
    pub input: Value,
}

impl Ladder {
    pub const NONE: Self = Self { catalogs: &[], rung: |_, _, _| Err(NO_UPGRADES.to_owned()) };

    /// Empty if the cluster is there already, or past it.
    pub fn climb(&self, target: Minor, facts: &Facts) -> Result<Vec<Rung>, String> {
        let running = facts
            .cluster
            .as_ref()
            .and_then(Reading::version)
            .ok_or("Its provider does not say which version it runs.")?;
        if running.line() > target {
            return Ok(vec![]);
        }
        if running.major != target.0 || target.1 - running.minor > MOST_RUNGS {
            return Err(format!(
                "{target} is more than {MOST_RUNGS} minor versions past {}.",
                running.line()
            ));
        }
        let first = running.minor + u32::from(running.line() < target);
        let rungs = (first..=target.1).map(|minor| (self.rung)(Minor(target.0, minor), running, facts));
        rungs.filter_map(Result::transpose).collect()
    }
}

impl Rung {
    /// Whether `fresh` is the upgrade that was reviewed as this one.
    pub fn admits(&self, fresh: &Self) -> bool {
        self.minor == fresh.minor && (self.input.is_null() || self.input == fresh.input)
    }
}

/// How a cluster is, as it bears on upgrading it and on going on to others.
#[derive(Clone, Debug, PartialEq)]
pub enum Health {
    Well,
    /// It cannot be told yet, for this reason.
    Unsettled(String),
    Unwell(String),
}

impl Health {
    pub fn of(facts: &Facts) -> Self {
        let Some(cluster) = &facts.cluster else { return Self::Unwell("The cluster is gone.".to_owned()) };
        let fleets = facts.fleets().map(|fleet| (format!("Its fleet {}", fleet.summary.name), fleet));
        // Some providers give fleets no status.
        let fleets =
            fleets.filter(|(_, fleet)| !matches!(fleet.summary.phase, Phase::Unknown | Phase::Disabled));
        let parts = [("The cluster".to_owned(), cluster)].into_iter().chain(fleets);
        let Some((name, worst)) =
            parts.min_by_key(|(_, part)| (part.summary.phase == Phase::Ready, part.summary.phase.is_busy()))
        else {
            return Self::Well;
        };
        let (phase, reason) =
            (worst.summary.phase, worst.summary.reason.as_deref().unwrap_or(worst.status()));
        match (phase, cluster.gaps.get(&Kind::Fleet)) {
            (Phase::Ready, None) => Self::Well,
            (Phase::Ready, Some(why)) => Self::Unsettled(format!("Its fleets cannot be read. {why}")),
            _ if phase.is_busy() => Self::Unsettled(format!("{name} is {phase}.")),
            _ if reason.is_empty() => Self::Unwell(format!("{name} is {phase}.")),
            _ => Self::Unwell(format!("{name} is {phase}: {}.", reason.trim_end_matches('.'))),
        }
    }
}

/// Says which fleets are on an older minor version than their cluster, if any is.
pub fn laggards(facts: &Facts) -> Option<String> {
    let line = |reading: &Reading| reading.version().map(Version::line);
    let own = line(facts.cluster.as_ref()?)?;
    let behind =
        facts.fleets().filter_map(|fleet| Some((&fleet.summary.name, line(fleet).filter(|it| *it < own)?)));
    let mut behind: Vec<String> = behind.map(|(name, line)| format!("{name} ({line})")).collect();
    behind.sort();
    let say = || {
        format!(
            "It runs {own}, but not in these fleets: {}. Upgrade each from its own page.",
            behind.join(", ")
        )
    };
    (!behind.is_empty()).then(say)
}

/// Says which fleets would be too far behind a control plane of this version, if any would.
pub fn too_far_behind<'a>(fleets: impl Iterator<Item = &'a Reading>, to: Minor) -> Option<String> {
    let is_behind =
        |fleet: &&Reading| fleet.version().is_some_and(|it| to.1.saturating_sub(it.minor) > MOST_SKEW);
    let mut names: Vec<&str> = fleets.filter(is_behind).map(|fleet| fleet.summary.name.as_str()).collect();
    names.sort_unstable();
    (!names.is_empty()).then(|| {
        format!(
            "At {to}, these fleets would be over {MOST_SKEW} minor versions behind, which Kubernetes does not support: {}. \
             Upgrade each from its own page first.",
            names.join(", ")
        )
    })
}
