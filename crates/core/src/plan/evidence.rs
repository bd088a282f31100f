//! Decides from later reads whether a write did what was wanted. A 2xx decides nothing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::resource::{Phase, Reading};
use crate::version::Version;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evidence {
    pub watched: Watched,
    pub goal: Goal,
}

/// The resource whose own status tells.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Watched {
    Cluster,
    Fleet { id: String },
    NewCluster { name: String },
    NewFleet { name: String },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// At rest, not failed, and showing all of these.
    Settled(Vec<Wanted>),
    Gone,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wanted {
    Value {
        path: String,
        value: Value,
    },
    Version(String),
    /// No node has this address. If all else holds and one does, the wrong node was removed.
    NoNode {
        address: String,
    },
}

/// What a read found of the watched resource.
#[derive(Clone, Copy, Debug)]
pub enum Sighting<'a> {
    Present(&'a Reading),
    /// Not found, which a new resource is for a while.
    Absent,
    /// Known to be deleted.
    Deleted,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The provider is at work.
    Working,
    /// At rest, with no sign of the wanted result.
    NoSign,
    Succeeded,
    Failed(String),
}

/// What has been learnt since just before the write. It is stored, so following survives a restart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The provider's id of a new resource, once it is known.
    pub created_id: Option<String>,
    /// Resources that had the new one's name before the write, and so cannot be it.
    namesakes: Vec<String>,
    /// The watched resource's status and reason before the write.
    before: Option<(String, Option<String>)>,
    /// Whether it had the wanted values even then.
    shown_before: bool,
    /// Whether some read has differed from `before`, and so reflects the write.
    moved: bool,
    /// Whether the last read showed the wanted result without any read having shown the work.
    unconfirmed: bool,
}

impl Evidence {
    /// Notes how things stand before the write. `peers` are the region's clusters, for a new cluster.
    pub fn begin(&self, cluster: Option<&Reading>, peers: &[Reading]) -> Progress {
        let named = |among: &[Reading], name: &str| {
            among.iter().filter(|one| one.summary.name == name).map(|one| one.provider_id.clone()).collect()
        };
        let (watched, namesakes) = match &self.watched {
            Watched::Cluster => (cluster, vec![]),
            Watched::Fleet { id } => (cluster.and_then(|cluster| cluster.child(id)), vec![]),
            Watched::NewCluster { name } => (None, named(peers, name)),
            Watched::NewFleet { name } => (None, cluster.map_or(vec![], |c| named(&c.children, name))),
        };
        let shown_before = watched.is_some_and(|reading| self.is_shown_by(reading));
        Progress { namesakes, before: watched.map(standing), shown_before, ..Progress::default() }
    }

    /// Whether the watched resource has the wanted values, whatever its status.
    pub fn is_shown_by(&self, reading: &Reading) -> bool {
        matches!(&self.goal, Goal::Settled(wanted) if wanted.iter().all(|one| one.shows(reading)))
    }

    /// After a lost reply: takes the new resource as ours, if it is the sole new one of its name.
    /// `taken` are the ids of those that other changes made.
    pub fn adopt(&self, progress: &mut Progress, candidates: &[Reading], taken: &[String]) {
        let (Watched::NewCluster { name } | Watched::NewFleet { name }) = &self.watched else { return };
        let mut new = candidates
            .iter()
            .filter(|one| one.summary.name == *name && !progress.namesakes.contains(&one.provider_id))
            .filter(|one| !taken.contains(&one.provider_id));
        if let (None, Some(sole), None) = (&progress.created_id, new.next(), new.next()) {
            progress.created_id = Some(sole.provider_id.clone());
        }
    }

    /// Finds the watched resource in a deep read of its cluster.
    pub fn locate<'a>(&self, progress: &Progress, cluster: Sighting<'a>) -> Sighting<'a> {
        let Sighting::Present(reading) = cluster else { return cluster };
        match &self.watched {
            Watched::Cluster | Watched::NewCluster { .. } => cluster,
            // A deep read leaves a known fleet out only when a direct read says that it is gone.
            Watched::Fleet { id } => reading.child(id).map_or(Sighting::Deleted, Sighting::Present),
            Watched::NewFleet { .. } => match progress.created_id.as_ref().and_then(|id| reading.child(id)) {
                Some(fleet) => Sighting::Present(fleet),
                None if progress.moved => Sighting::Deleted,
                None => Sighting::Absent,
            },
        }
    }

    pub fn judge(&self, progress: &mut Progress, sighting: Sighting<'_>) -> Verdict {
        let reading = match (sighting, &self.goal) {
            (Sighting::Present(reading), _) => reading,
            (Sighting::Absent, _) => return Verdict::NoSign,
            (Sighting::Deleted, Goal::Gone) => return Verdict::Succeeded,
            (Sighting::Deleted, _) => return Verdict::Failed("It was deleted before this finished.".into()),
        };
        // Just after a write, providers still report the old status, be it success or failure.
        progress.moved |= progress.before.as_ref() != Some(&standing(reading));
        let was_unconfirmed = std::mem::take(&mut progress.unconfirmed);
        let phase = reading.summary.outcome();
        let failure = || Verdict::Failed(reading.summary.reason.clone().unwrap_or(reading.status().into()));

        let Goal::Settled(wanted) = &self.goal else {
            return match phase {
                Phase::Failed if progress.moved => failure(),
                Phase::Deleting => Verdict::Working,
                _ => Verdict::NoSign,
            };
        };
        let shown = self.is_shown_by(reading);
        match phase {
            Phase::Deleting => Verdict::Failed("It is being deleted.".into()),
            Phase::Creating | Phase::Updating => Verdict::Working,
            Phase::Failed if progress.moved => failure(),
            Phase::Ready | Phase::Degraded if shown && (progress.moved || was_unconfirmed) => {
                match wanted.iter().find_map(|one| one.survivor(reading)) {
                    Some(address) => Verdict::Failed(format!(
                        "The size is as asked, but the provider removed other nodes: {address} is still there."
                    )),
                    None => Verdict::Succeeded,
                }
            }
            // The new value may be stored a moment before the status changes: look once more.
            Phase::Ready | Phase::Degraded if shown => {
                progress.unconfirmed = true;
                Verdict::Working
            }
            // A retry after a failure looks the same until the provider starts on it.
            Phase::Failed if progress.shown_before => Verdict::NoSign,
            // The value was taken and the status is a failure again, though we missed the work between.
            Phase::Failed if shown && was_unconfirmed => failure(),
            Phase::Failed if shown => {
                progress.unconfirmed = true;
                Verdict::Working
            }
            _ => Verdict::NoSign,
        }
    }
}

fn standing(reading: &Reading) -> (String, Option<String>) {
    let failed = reading.summary.outcome() == Phase::Failed;
    // A healthy resource's reason changes with its health, which says nothing about our write.
    (reading.status().to_owned(), reading.summary.reason.clone().filter(|_| failed))
}

impl Wanted {
    pub fn value(path: &str, value: impl Into<Value>) -> Self {
        Self::Value { path: path.to_owned(), value: value.into() }
    }

    fn shows(&self, reading: &Reading) -> bool {
        match self {
            Self::Value { path, value } => reading.at(path) == value,
            Self::Version(version) => {
                let running = reading.summary.version.as_deref().and_then(Version::parse);
                running.zip(Version::parse(version)).is_some_and(|(one, other)| one.same_release(other))
            }
            Self::NoNode { .. } => true,
        }
    }

    fn survivor(&self, fleet: &Reading) -> Option<&str> {
        let Self::NoNode { address } = self else { return None };
        fleet.children.iter().any(|node| node.summary.address.as_ref() == Some(address)).then_some(address)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::resource::{Kind, Summary};

    fn reading(id: &str, phase: Phase, status: &str, size: i64) -> Reading {
        let provider_status = Some(status.to_owned());
        Reading {
            kind: Kind::Cluster,
            provider_id: id.to_owned(),
            account: String::new(),
            summary: Summary { name: "web".into(), phase, provider_status, ..Summary::default() },
            updated_at: None,
            document: json!({"size": size}),
            children: vec![],
        }
    }

    /// The verdicts on each read after the first, which is from before the write.
    fn verdicts(goal: Goal, reads: &[(Phase, &str, i64)]) -> Vec<Verdict> {
        let evidence = Evidence { watched: Watched::Cluster, goal };
        let reads: Vec<_> =
            reads.iter().map(|&(phase, status, size)| reading("a", phase, status, size)).collect();
        let mut progress = evidence.begin(reads.first(), &[]);
        reads[1..].iter().map(|read| evidence.judge(&mut progress, Sighting::Present(read))).collect()
    }

    fn size_five() -> Goal {
        Goal::Settled(vec![Wanted::value("/size", 5)])
    }

    #[test]
    fn the_old_status_is_not_a_result() {
        use {Phase::*, Verdict::*};
        let reads = [(Ready, "OK", 2), (Ready, "OK", 2), (Updating, "BUSY", 5), (Ready, "OK", 5)];
        assert_eq!(verdicts(size_five(), &reads), [NoSign, Working, Succeeded]);
        let reads =
            [(Phase::Failed, "BAD", 2), (Phase::Failed, "BAD", 2), (Updating, "BUSY", 5), (Ready, "OK", 5)];
        assert_eq!(verdicts(size_five(), &reads), [NoSign, Working, Succeeded]);
        let reads = [
            (Phase::Failed, "CREATE_BAD", 2),
            (Phase::Failed, "CREATE_BAD", 2),
            (Phase::Failed, "DELETE_BAD", 2),
        ];
        assert_eq!(verdicts(Goal::Gone, &reads), [NoSign, Verdict::Failed("DELETE_BAD".into())]);
    }

    #[test]
    fn a_value_stored_before_the_work_starts_is_not_success() {
        use {Phase::*, Verdict::*};
        let reads = [(Ready, "OK", 2), (Ready, "OK", 5), (Updating, "BUSY", 5), (Phase::Failed, "BAD", 5)];
        assert_eq!(verdicts(size_five(), &reads), [Working, Working, Verdict::Failed("BAD".into())]);
        let reads = [(Ready, "OK", 2), (Ready, "OK", 5), (Ready, "OK", 5)];
        assert_eq!(verdicts(size_five(), &reads), [Working, Succeeded]);
    }

    #[test]
    fn work_that_ends_on_another_value_is_not_success() {
        use {Phase::*, Verdict::*};
        let reads = [(Ready, "OK", 2), (Updating, "BUSY", 7), (Ready, "OK", 7), (Unknown, "ODD", 5)];
        assert_eq!(verdicts(size_five(), &reads), [Working, NoSign, NoSign]);
    }

    #[test]
    fn only_the_sole_new_namesake_is_adopted() {
        let evidence =
            Evidence { watched: Watched::NewCluster { name: "web".into() }, goal: Goal::Settled(vec![]) };
        let all = ["old", "new", "rival"].map(|id| reading(id, Phase::Ready, "OK", 1));
        for (seen, adopted) in [(1, None), (2, Some("new")), (3, None)] {
            let mut progress = evidence.begin(None, &all[..1]);
            evidence.adopt(&mut progress, &all[..seen], &[]);
            assert_eq!(progress.created_id.as_deref(), adopted);
        }
    }
}
