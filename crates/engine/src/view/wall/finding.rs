//! A fault or a piece of work, worded twice: in full, and for a wall that hides names.

use std::cmp::Reverse;

use quarterdeck_core::api::{Acknowledgement, Condition, Pin, Trouble};
use quarterdeck_core::resource::Kind;
use quarterdeck_core::time::Time;
use quarterdeck_store::{Acknowledged, digest};

pub(crate) struct Finding {
    pub trouble: Trouble,
    /// Its name.
    pub connection: String,
    /// The id of the cluster that it is in.
    pub cluster: Option<String>,
    /// How many of a connection's regions it covers.
    pub(super) extent: usize,
    /// The failed tasks that led to it, and for which it stands.
    pub(super) causes: Vec<Finding>,
    anonymous: Wording,
}

#[derive(Default)]
pub(super) struct Wording {
    pub name: String,
    pub place: String,
    pub detail: String,
}

pub(super) struct Draft<'a> {
    pub id: &'a str,
    pub kind: Kind,
    pub connection: &'a str,
    pub cluster: Option<&'a str>,
    pub condition: Condition,
    pub since: Option<Time>,
    /// What makes it another fault when it differs, besides its condition and its start.
    pub essence: &'a str,
    pub full: Wording,
    /// Only from fixed words, numbers and [`alias`].
    pub anonymous: Wording,
}

impl From<Draft<'_>> for Finding {
    fn from(
        Draft { id, kind, connection, cluster, condition, since, essence, full, anonymous }: Draft<'_>,
    ) -> Self {
        let mut signature = digest(&format!("{condition} {since:?} {essence}"));
        signature.truncate(16);
        let (name, place, detail) = (clip(&full.name), clip(&full.place), clip(&full.detail));
        let pin = Pin { name, place, condition, detail, since, acknowledgement: None };
        let trouble = Trouble { id: id.to_owned(), kind, signature, pin };
        Self {
            trouble,
            connection: connection.to_owned(),
            cluster: cluster.map(str::to_owned),
            extent: 0,
            causes: vec![],
            anonymous,
        }
    }
}

impl Finding {
    /// What to store for it and for its causes, which would otherwise turn up as new when it ends. By id.
    pub fn acknowledged(
        &self,
        acknowledgement: &Acknowledgement,
    ) -> impl Iterator<Item = (&str, Acknowledged)> {
        [self].into_iter().chain(&self.causes).map(|&Self { ref trouble, extent, .. }| {
            let (acknowledgement, signature) = (acknowledgement.clone(), trouble.signature.clone());
            let (kind, condition) = (trouble.kind, trouble.pin.condition);
            (trouble.id.as_str(), Acknowledged { acknowledgement, kind, condition, extent, signature })
        })
    }

    /// One for a time covers the fault however it changes, unless it gets worse.
    pub fn acknowledge(&mut self, known: Option<&Acknowledged>, now: Time) {
        let holds = |known: &&Acknowledged| match known.acknowledgement.until {
            Some(until) => {
                until > now && self.trouble.pin.condition >= known.condition && self.extent <= known.extent
            }
            None => known.signature == self.trouble.signature,
        };
        self.trouble.pin.acknowledgement = known.filter(holds).map(|known| known.acknowledgement.clone());
    }

    /// A connection that cannot be seen may hide anything, so it comes first.
    pub fn urgency(&self) -> impl Ord {
        let Trouble { kind, pin, .. } = &self.trouble;
        (pin.acknowledgement.is_some(), *kind != Kind::Connection, pin.condition, Reverse(self.recency()))
    }

    pub fn recency(&self) -> (Option<Time>, &str) {
        (self.trouble.pin.since, &self.trouble.id)
    }

    pub fn pin(self, hide_names: bool) -> Pin {
        if !hide_names {
            return self.trouble.pin;
        }
        let (Pin { condition, since, acknowledgement, .. }, Wording { name, place, detail }) =
            (self.trouble.pin, self.anonymous);
        let unsigned =
            |known: Acknowledgement| Acknowledgement { note: String::new(), by: String::new(), ..known };
        Pin { name, place, condition, detail, since, acknowledgement: acknowledgement.map(unsigned) }
    }
}

/// "Cluster 7f3a". It is the end of our own id, which tells a passer-by nothing and which the console's
/// search finds.
pub(super) fn alias(noun: &str, id: &str) -> String {
    format!("{noun} {}", id.get(id.len().saturating_sub(4)..).unwrap_or_default())
}

/// One line of bounded length, whatever a provider has sent.
pub(super) fn clip(text: &str) -> String {
    const MOST: usize = 200;
    let spaced = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    let mut letters = spaced.skip(1);
    let mut line: String = letters.by_ref().take(MOST).collect();
    line.extend(letters.next().map(|_| '…'));
    line
}
