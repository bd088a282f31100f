//! Filtered, sorted and paged lists of resources.

use quarterdeck_core::api::{Page, PhaseCount, Sort};
use quarterdeck_core::label::Selector;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::time::Time;
use quarterdeck_core::version::{Minor, Version};
use sqlx::Row;

use crate::labels::require_labels;
use crate::paging::{Key, Listing};
use crate::search::require_words;
use crate::sql::{Sql, parse, sql};
use crate::{Inherited, Paging, Reader, Record, Result};

/// What one caller may see, and how much of it is current.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub connection_ids: Vec<String>,
    pub fresh: Vec<Current>,
    pub inherited: Inherited,
}

/// A region whose listing, by one connection, is current.
#[derive(Clone, Debug)]
pub struct Current {
    pub connection_id: String,
    pub region: String,
    /// What is inside a cluster is current only if it was read since.
    pub read_after: Time,
}

#[derive(Clone, Debug, Default)]
pub struct ResourceFilter {
    pub words: String,
    /// Any of them; none means all.
    pub phases: Vec<Phase>,
    /// The same, for the phase of the cluster that a fleet is in.
    pub cluster_phases: Vec<Phase>,
    /// Of the cluster, for what is inside one too.
    pub labels: Selector,
    /// Of the cluster, too.
    pub minor: Option<Minor>,
    pub cluster_id: Option<String>,
    pub parent_id: Option<String>,
    /// Ids that are listed too, whatever their kind and their parent.
    pub also: Vec<String>,
    pub stale: Option<bool>,
    pub with_deleted: bool,
    /// Only what was deleted at this moment, along with what held it.
    pub deleted_at: Option<Time>,
    pub sort: Sort,
    pub descending: bool,
}

/// How many clusters of a connection's region run a minor version.
#[derive(Clone, Debug)]
pub struct MinorCount {
    pub minor: Option<Minor>,
    pub connection_id: String,
    pub region: String,
    pub count: i64,
}

impl Reader {
    /// A cluster that several of the connections see counts for the first by name.
    pub async fn count_minors(&mut self, view: &View) -> Result<Vec<MinorCount>> {
        let mut select = sql!(
            "SELECT minor, seer, region, COUNT(*) FROM (SELECT SUBSTR(r.version_key, 1, 21) AS minor, r.region AS region,
                 (SELECT n.id FROM sightings s JOIN connections n ON n.id = s.connection_id
                  WHERE s.cluster_id = r.id AND s.forgotten = 0 AND s.connection_id"
        );
        select.among(&view.connection_ids);
        sql!(select, " ORDER BY n.name LIMIT 1) AS seer");
        select.append(&source(Kind::Cluster, view, &ResourceFilter::default()));
        sql!(select, ") AS seen GROUP BY minor, seer, region");
        let count = |row: &sqlx::any::AnyRow| {
            let minor = Version::parse(&row.try_get::<String, _>(0)?).map(Version::line);
            Ok(MinorCount {
                minor,
                connection_id: row.try_get(1)?,
                region: row.try_get(2)?,
                count: row.try_get(3)?,
            })
        };
        select.rows(self).await?.iter().map(count).collect()
    }

    pub async fn list(
        &mut self,
        kind: Kind,
        view: &View,
        filter: &ResourceFilter,
        paging: &Paging,
    ) -> Result<Page<Record>> {
        let first = match filter.sort {
            Sort::Name => None,
            Sort::Phase => Some(Key::Integer("r.phase_key")),
            Sort::Version => Some(Key::Text("r.version_key")),
            Sort::Size => Some(Key::Integer("r.size_key")),
            Sort::Region => Some(Key::Text("c.location")),
            Sort::Created => Some(Key::Integer("r.created_key")),
            Sort::Cluster => Some(Key::Text("c.name_key")),
        };
        let listing = Listing {
            columns: "r.body",
            source: source(kind, view, filter),
            keys: first.into_iter().chain([Key::Text("r.name_key"), Key::Text("r.id")]).collect(),
            descending: filter.descending,
            capped: false,
        };
        listing.page(self, paging, |row| parse(row, 0)).await
    }

    /// The number of clusters in each phase that has any, worst first.
    pub async fn count_phases(&mut self, view: &View, filter: &ResourceFilter) -> Result<Vec<PhaseCount>> {
        let mut select = sql!("SELECT r.phase, COUNT(*)");
        select.append(&source(Kind::Cluster, view, filter));
        sql!(select, " GROUP BY r.phase_key, r.phase ORDER BY r.phase_key");
        let rows = select.rows(self).await?;
        rows.iter()
            .map(|row| {
                let phase = row.try_get::<String, _>(0)?.parse().unwrap_or_default();
                Ok(PhaseCount { phase, count: row.try_get(1)? })
            })
            .collect()
    }
}

fn source(kind: Kind, view: &View, filter: &ResourceFilter) -> Sql {
    let mut source =
        sql!(" FROM resources r JOIN resources c ON c.id = r.cluster_id WHERE (r.kind = ?", kind.as_str());
    if let Some(id) = &filter.parent_id {
        sql!(source, " AND r.parent_id = ?", id);
    }
    if !filter.also.is_empty() {
        sql!(source, " OR r.id");
        source.among(&filter.also);
    }
    sql!(
        source,
        ") AND EXISTS (SELECT 1 FROM sightings s WHERE s.cluster_id = r.cluster_id AND s.connection_id"
    );
    source.among(&view.connection_ids);
    let own_page = filter.with_deleted || filter.cluster_id.is_some();
    sql!(source, if own_page { ")" } else { " AND s.forgotten = 0)" });
    if let Some(time) = filter.deleted_at {
        sql!(source, " AND r.deleted_at = ?", time);
    } else if !filter.with_deleted {
        sql!(source, " AND r.deleted_at IS NULL");
    }
    for (column, phases) in [(" AND r.phase", &filter.phases), (" AND c.phase", &filter.cluster_phases)] {
        if !phases.is_empty() {
            sql!(source, column);
            source.among(phases.iter().map(|phase| phase.as_str()));
        }
    }
    if let Some(id) = &filter.cluster_id {
        sql!(source, " AND r.cluster_id = ?", id);
    }
    if let Some(Minor(major, minor)) = filter.minor {
        let [first, last] = [0, u32::MAX].map(|it| Version { major, minor, patch: it, build: it }.sort_key());
        sql!(source, " AND c.version_key BETWEEN ? AND ?", first, last);
    }
    if let Some(stale) = filter.stale {
        sql!(source, if stale { " AND NOT" } else { " AND" });
        sql!(
            source,
            " (c.read_failed = 0 AND EXISTS (
                 SELECT 1 FROM sightings s WHERE s.cluster_id = c.id AND s.missing = 0 AND (1 = 0"
        );
        for Current { connection_id, region, read_after } in &view.fresh {
            sql!(source, " OR s.connection_id = ? AND c.region = ?", connection_id, region);
            if kind != Kind::Cluster {
                sql!(source, " AND c.read_at >= ?", *read_after);
            }
        }
        sql!(source, ")))");
    }
    require_labels(&mut source, &filter.labels, &view.inherited);
    let text = if kind == Kind::Cluster { "r.search" } else { "(r.search || ' ' || c.name_key)" };
    require_words(&mut source, text, &filter.words);
    source
}
