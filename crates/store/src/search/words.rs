//! A search of tasks: what each of its words may match, and how to look them up.

use std::collections::{BTreeSet, HashSet};
use std::net::Ipv4Addr;

use quarterdeck_core::resource::Kind;
use quarterdeck_core::text::pasted_id;

use super::index::Term;
use super::terms::{Run, runs, words};
use super::{Facet, Lookup, containing};
use crate::sql::{Sql, sql};
use crate::{Reader, Record, Result};

/// The words of a longer search add little but cost.
const MOST_WORDS: usize = 40;
/// A shorter word is part of too many others, so it is scanned for.
const SHORTEST: usize = 3;
/// How many runs of a search are looked for in `words`, and how many words one may turn out to be part of.
const MOST_RUNS: usize = 6;
const MOST_WHOLES: usize = 50;
/// Or the start of. The number that ends a name may begin a hundred others, and is what tells it from its kin.
const MOST_BEGUN: usize = 150;

#[derive(Default)]
pub(crate) struct Words {
    words: Vec<Word>,
    /// Proposes every task that matches, and some others. Empty if the index is of no help.
    pub lookup: Lookup,
}

#[derive(Default)]
struct Word {
    text: String,
    /// It also matches all tasks of the clusters that it names, and those on these targets.
    clusters: BTreeSet<String>,
    targets: BTreeSet<String>,
    /// Whether every task that the lookup proposes has it.
    assured: bool,
}

pub(super) fn wanted(search: &str) -> Vec<String> {
    // Such as a link, an address with its port, or `task_id=` and an id.
    let meant = |word: String| pasted_id(&word).unwrap_or(&word).to_owned();
    let mut seen = HashSet::new();
    words(search).into_iter().map(meant).filter(|word| seen.insert(word.clone())).take(MOST_WORDS).collect()
}

impl Words {
    pub async fn resolve(
        reader: &mut Reader,
        search: &str,
        connection_ids: Option<&[String]>,
    ) -> Result<Self> {
        let wanted = wanted(search);
        let mut named = reader.named_by_word(&wanted, connection_ids).await?;
        let word = |text: String| Word::new(&named.remove(&text).unwrap_or_default(), text);
        let mut words: Vec<Word> = wanted.into_iter().map(word).collect();
        // The longest are likeliest to be rare.
        words.sort_by_key(|word| std::cmp::Reverse(word.text.len()));
        let (mut lookup, mut spare) = (Lookup::default(), MOST_RUNS);
        for word in words.iter_mut().filter(|word| word.text.chars().count() >= SHORTEST) {
            word.assured = word.narrow(reader, &mut lookup, &mut spare).await?;
        }
        Ok(Self { words, lookup })
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// Requires every word. For a task that the lookup `proposed`, some need no second look.
    pub fn require(&self, statement: &mut Sql, proposed: bool) {
        for word in self.words.iter().filter(|word| !(proposed && word.assured)) {
            word.require(statement);
        }
    }
}

impl Word {
    /// A node seldom has tasks of its own: it is made and removed by those of its fleet and its cluster.
    fn new(named: &[Record], text: String) -> Self {
        let mut word = Self { text, ..Self::default() };
        for record in named {
            let ids = if record.kind == Kind::Cluster { &mut word.clusters } else { &mut word.targets };
            ids.insert(record.id.clone());
            if matches!(record.kind, Kind::Node | Kind::Kubelet) {
                ids.extend(record.parent_id.iter().chain([&record.cluster_id]).cloned());
            }
        }
        word
    }

    fn is_address(&self) -> bool {
        self.text.parse::<Ipv4Addr>().is_ok()
    }

    /// Adds what the index can tell of this word, and returns whether that is all there is to tell.
    async fn narrow(&self, reader: &mut Reader, lookup: &mut Lookup, spare: &mut usize) -> Result<bool> {
        let clusters = self.clusters.iter().map(|id| Facet::Cluster.term(id));
        let named: Vec<Term> = clusters.chain(self.targets.iter().map(|id| Facet::Target.term(id))).collect();
        if self.is_address() {
            lookup.require_any([Term::Whole(self.text.clone())].into_iter().chain(named));
            return Ok(true);
        }
        let mut runs = runs(&self.text);
        if runs.iter().any(|run| run.may_start_id()) {
            runs.retain(|run| run.may_start_id());
        }
        runs.sort_by_key(|run| std::cmp::Reverse(run.text.len()));
        let mut assured = false;
        for run in runs.into_iter().take(*spare) {
            *spare -= 1;
            let Some(mut terms) = self.wholes(reader, run).await? else { continue };
            if run.may_start_id() {
                // A resource's id is known to be whole, and may have too many tasks to gather by a prefix.
                terms.push(if named.is_empty() { Term::Prefix(run.head()) } else { Term::Whole(run.head()) });
            }
            lookup.require_any(terms.into_iter().chain(named.iter().cloned()));
            assured = run.head() == self.text;
        }
        Ok(assured)
    }

    /// The indexed words that a run of this one may be part of. `None` if they are too many.
    async fn wholes(&self, reader: &mut Reader, run: Run<'_>) -> Result<Option<Vec<Term>>> {
        let head = run.head();
        let before = if run.start == 0 { "%" } else { "" };
        let after = if run.end() == self.text.len() || head != run.text { "%" } else { "" };
        if before.is_empty() && after.is_empty() {
            return Ok(Some(vec![Term::Whole(head)]));
        }
        let pattern = format!("{before}{head}{after}");
        let most = if before.is_empty() { MOST_BEGUN } else { MOST_WHOLES };
        let select = sql!("SELECT word FROM words WHERE word LIKE ? LIMIT ?", pattern, most as i64 + 1);
        let wholes = select.texts(reader).await?;
        Ok((wholes.len() <= most).then(|| wholes.into_iter().map(Term::Whole).collect()))
    }

    fn require(&self, statement: &mut Sql) {
        sql!(statement, " AND (");
        for (test, ids) in [
            ("cluster_id", &self.clusters),
            ("target", &self.targets),
            ("kind LIKE 'cluster.%' AND cluster_id", &self.targets),
        ] {
            if !ids.is_empty() {
                sql!(statement, test);
                statement.among(ids);
                sql!(statement, " OR ");
            }
        }
        if self.is_address() {
            return sql!(statement, "ids LIKE ?)", format!("%\n{}\n%", self.text));
        }
        if runs(&self.text).iter().any(|run| run.may_start_id()) {
            sql!(statement, "ids LIKE ? ESCAPE '!' OR ", containing(&self.text));
        }
        sql!(statement, "search LIKE ? ESCAPE '!')", containing(&self.text));
    }
}
