//! Which tasks are wanted, and how to ask the database for them.

use std::ops::Range;

use quarterdeck_core::label::Selector;
use quarterdeck_core::task::{Origin, TaskState};
use quarterdeck_core::time::Time;

use super::place;
use crate::labels::require_labels;
use crate::search::{Facet, Lookup, Words};
use crate::sql::{Sql, numbers, sql};
use crate::{Inherited, Reader, Result};

/// The index that has every column that a person can filter by.
pub(super) const IN_ORDER: &str = " INDEXED BY tasks_order";
/// So many tasks are quicker to look at than to look up.
pub(super) const FEW: usize = 5000;

#[derive(Clone, Debug, Default)]
pub struct TaskFilter {
    /// Tasks made through these connections, or on a cluster that one of them sees. `None` means all.
    pub connection_ids: Option<Vec<String>>,
    /// The connections whose names may be shown. `None` means all.
    pub visible_ids: Option<Vec<String>>,
    pub id: Option<String>,
    pub cluster_id: Option<String>,
    /// Those that the task's cluster has now or, with no cluster, its connection.
    pub labels: Selector,
    pub inherited: Inherited,
    /// The id of what the tasks act on.
    pub target: Option<String>,
    pub parent_id: Option<String>,
    /// Any of these ids of the provider's; `None` means all.
    pub provider_ids: Option<Vec<String>>,
    pub words: String,
    /// Any of them; none means all.
    pub states: Vec<TaskState>,
    pub origins: Vec<Origin>,
    /// Actions, such as `fleet.scale`, or their nouns, such as `fleet`.
    pub kinds: Vec<String>,
    /// Tasks that began at `from` or later, and before `to`.
    pub from: Option<Time>,
    pub to: Option<Time>,
    /// Leaves out tasks that ended before this. Open ones stay.
    pub ended_after: Option<Time>,
}

/// A filter whose words and kinds have been looked up. Its conditions name no table, so they serve for parents too.
pub(super) struct Selection<'a> {
    pub filter: &'a TaskFilter,
    kinds: Option<Vec<String>>,
    pub words: Words,
    /// The condition that picks out all tasks of the filter's connections or labels, if they are few.
    few: Option<Sql>,
    sqlite: bool,
}

impl<'a> Selection<'a> {
    pub async fn new(reader: &mut Reader, filter: &'a TaskFilter) -> Result<Self> {
        let mut kinds = Some(filter.kinds.clone()).filter(|kinds| !kinds.is_empty());
        if filter.kinds.iter().any(|kind| !kind.contains('.')) {
            let is_wanted = |kind: &String| {
                filter.kinds.iter().any(|wanted| kind == wanted || kind.split('.').next() == Some(wanted))
            };
            kinds = Some(reader.task_kinds(None).await?.into_iter().filter(is_wanted).collect());
        }
        let words = Words::resolve(reader, &filter.words, filter.connection_ids.as_deref()).await?;
        Ok(Self { filter, kinds, words, few: None, sqlite: reader.is_sqlite() })
    }

    /// For a list. To find the tasks of a quiet connection or a rare label by walking it could take all of it.
    pub async fn listing(reader: &mut Reader, filter: &'a TaskFilter) -> Result<Self> {
        let selection = Self::new(reader, filter).await?;
        if filter.cluster_id.is_some() || filter.target.is_some() || selection.is_of_open_tasks() {
            return Ok(selection);
        }
        let by_label = (!filter.labels.is_empty()).then(|| {
            let mut test = sql!("cluster_id");
            among_labelled(&mut test, filter);
            [test, sql!("cluster_id IS NULL")]
        });
        for tests in by_label.into_iter().chain(filter.connection_ids.as_deref().map(through)) {
            if let Some(places) = few_places(reader, tests).await? {
                return Ok(Self { few: Some(reader.at_places(&places)?), ..selection });
            }
        }
        Ok(selection)
    }

    pub fn is_scoped(&self) -> bool {
        self.filter.connection_ids.is_some() || !self.filter.labels.is_empty()
    }

    pub fn is_few(&self) -> bool {
        self.few.is_some()
    }

    pub fn range(&self) -> Range<i64> {
        place::between(self.filter.from, self.filter.to)
    }

    /// Tasks that ended lately are few, and are sorted. Walking the list to find them could take all of it.
    pub fn order(&self, oldest_first: bool) -> Sql {
        let mut order = sql!(" ORDER BY place");
        sql!(order, if self.filter.ended_after.is_some() { " + 0" } else { "" });
        sql!(order, if oldest_first { "" } else { " DESC" });
        order
    }

    /// The index that should leave the fewest rows. SQLite is told, since it has no statistics to go by.
    pub fn index(&self) -> &'static str {
        let TaskFilter { states, origins, .. } = self.filter;
        let filter = self.filter;
        let choices = [
            (self.is_few(), IN_ORDER),
            (filter.id.is_some(), ""),
            (filter.parent_id.is_some(), " INDEXED BY tasks_parent"),
            (filter.provider_ids.is_some(), " INDEXED BY tasks_provider"),
            (filter.ended_after.is_some(), " INDEXED BY tasks_live"),
            (self.is_of_open_tasks(), " INDEXED BY tasks_state"),
            (filter.target.is_some(), " INDEXED BY tasks_target"),
            (filter.cluster_id.is_some(), " INDEXED BY tasks_cluster"),
            (!states.is_empty() && !states.contains(&TaskState::Succeeded), " INDEXED BY tasks_state"),
            (self.kinds.is_some(), " INDEXED BY tasks_kind"),
            (origins.len() == 1, " INDEXED BY tasks_origin"),
        ];
        choices.into_iter().find(|choice| choice.0).map_or(IN_ORDER, |choice| choice.1)
    }

    fn is_of_open_tasks(&self) -> bool {
        !self.filter.states.is_empty() && self.filter.states.iter().all(|state| state.is_open())
    }

    /// What to ask the word index. `None` if it cannot help, or if the tasks are so few that a scan is quicker.
    pub fn lookup(&self) -> Option<Lookup> {
        let TaskFilter { cluster_id, target, states, origins, .. } = self.filter;
        let mut lookup = Some(self.words.lookup.clone())
            .filter(|it| !it.is_empty() && !self.is_of_open_tasks() && !self.is_few())?;
        let has_states = states.iter().all(|state| Facet::has_state(*state));
        let facets: [(Facet, Vec<&str>); 5] = [
            (Facet::Cluster, cluster_id.as_deref().into_iter().collect()),
            (Facet::Target, target.as_deref().into_iter().collect()),
            (Facet::Kind, self.kinds.iter().flatten().map(String::as_str).collect()),
            (Facet::Origin, origins.iter().map(|origin| origin.as_str()).collect()),
            (Facet::State, states.iter().filter(|_| has_states).map(|state| state.as_str()).collect()),
        ];
        for (facet, values) in facets.into_iter().filter(|(_, values)| !values.is_empty()) {
            lookup.require_any(values.into_iter().map(|value| facet.term(value)));
        }
        Some(lookup)
    }

    /// From `FROM` to the end of a `WHERE` clause that has all conditions but the words.
    pub fn source(&self, index: &'static str, range: &Range<i64>) -> Sql {
        let mut source = sql!(" FROM tasks t");
        sql!(source, if self.sqlite { index } else { "" });
        sql!(source, " WHERE 1 = 1");
        self.require(&mut source, range);
        self.few.iter().for_each(|few| source.append(few));
        source
    }

    /// Leaves out a task whose parent matches too: it is shown under that.
    pub fn require_own_row(&self, statement: &mut Sql) {
        sql!(
            statement,
            " AND (parent_id IS NULL OR NOT EXISTS (SELECT 1 FROM tasks p WHERE p.id = t.parent_id"
        );
        self.require(statement, &self.range());
        self.words.require(statement, false);
        // Without an offset, PostgreSQL may gather all possible parents first.
        sql!(statement, " LIMIT 1 OFFSET 0))");
    }

    fn require(&self, statement: &mut Sql, range: &Range<i64>) {
        let filter = self.filter;
        if range.start > 0 {
            sql!(statement, " AND place >= ?", range.start);
        }
        if range.end < i64::MAX {
            sql!(statement, " AND place < ?", range.end);
        }
        for (test, value) in [
            (" AND id = ?", &filter.id),
            (" AND cluster_id = ?", &filter.cluster_id),
            (" AND target = ?", &filter.target),
            (" AND parent_id = ?", &filter.parent_id),
        ] {
            value.iter().for_each(|value| sql!(statement, test, value));
        }
        for (column, values) in [
            (" AND provider_id IS NOT NULL AND provider_id", &filter.provider_ids),
            (" AND kind", &self.kinds),
        ] {
            if let Some(values) = values {
                sql!(statement, column);
                statement.among(values);
            }
        }
        // The index of tasks that ended lately starts with the state.
        let all = filter.states.is_empty() && filter.ended_after.is_some();
        let states = if all { TaskState::ALL } else { filter.states.as_slice() };
        if !states.is_empty() {
            sql!(statement, " AND state");
            statement.among(states.iter().map(|state| state.as_str()));
        }
        if !filter.origins.is_empty() {
            // Joining an empty text keeps PostgreSQL from walking a whole origin that its statistics call rare.
            sql!(statement, if filter.cluster_id.is_some() { " AND origin || ''" } else { " AND origin" });
            statement.among(filter.origins.iter().map(|origin| origin.as_str()));
        }
        if let Some(time) = filter.ended_after {
            sql!(statement, " AND COALESCE(ended_at, 999999999999999) >= ?", time);
        }
        if !filter.labels.is_empty() {
            // Joining an empty text keeps the databases from fetching and sorting all of each cluster's tasks.
            sql!(statement, " AND (cluster_id || ''");
            among_labelled(statement, filter);
            sql!(statement, " OR cluster_id IS NULL AND connection_id");
            let matching = filter.inherited.iter().filter(|(_, labels)| filter.labels.matches(labels));
            statement.among(matching.map(|(id, _)| id));
            sql!(statement, ")");
        }
        if let Some(ids) = &filter.connection_ids {
            for (joint, test) in [" AND (", " OR "].into_iter().zip(through(ids)) {
                sql!(statement, joint);
                statement.append(&test);
            }
            sql!(statement, ")");
        }
    }
}

/// The two ways in which a task belongs to connections.
fn through(connection_ids: &[String]) -> [Sql; 2] {
    let mut own = sql!("connection_id");
    own.among(connection_ids);
    let mut seen = sql!("cluster_id IN (SELECT s.cluster_id FROM sightings s WHERE s.connection_id");
    seen.among(connection_ids);
    sql!(seen, ")");
    [own, seen]
}

fn among_labelled(statement: &mut Sql, filter: &TaskFilter) {
    sql!(statement, " IN (SELECT r.id FROM resources r WHERE r.kind = 'cluster'");
    require_labels(statement, &filter.labels, &filter.inherited);
    sql!(statement, ")");
}

/// The tasks that pass either test, if they are few.
async fn few_places(reader: &mut Reader, tests: [Sql; 2]) -> Result<Option<Vec<i64>>> {
    let mut places = vec![];
    for test in tests {
        let mut select =
            sql!("SELECT string_agg(CAST(place AS TEXT), ',') FROM (SELECT place FROM tasks WHERE ");
        select.append(&test);
        sql!(select, " LIMIT ?) AS own", FEW as i64);
        let some = numbers(select.row(reader).await?.as_ref(), 0)?;
        if some.len() == FEW {
            return Ok(None);
        }
        places.extend(some);
    }
    places.sort_unstable();
    places.dedup();
    Ok(Some(places))
}
