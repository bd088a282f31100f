//! Filtered, sorted and paged lists of resources.

use quarterdeck_core::api::{Page, PhaseCount, Sort};
use quarterdeck_core::label::Selector;
use quarterdeck_core::resource::{Kind, Phase};
use quarterdeck_core::time::Time;
use quarterdeck_core::version::{Minor, Version};
use sqlx::Row;

use crate::labels::require_labels;
use crate::paging::{Counting, Key, Listing};
use crate::search::patterns;
use crate::sql::{Sql, parse, sql};
use crate::{Inherited, Paging, Reader, Record, Result};

/// Text that begins with a column of the resource's cluster. A cluster is its own, and needs no join.
macro_rules! of_cluster {
    ($kind:expr, $text:literal) => {
        if $kind == Kind::Cluster { concat!("r.", $text) } else { concat!("c.", $text) }
    };
}

/// What one caller may see, and how much of it is current.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// By name.
    pub connection_ids: Vec<String>,
    /// For a caller who may see everything: the connections that are left out all the same.
    pub left_out: Option<Vec<String>>,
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
    /// Spares the count: the page's total is then its length.
    pub uncounted: bool,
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
            "SELECT SUBSTR(r.version_key, 1, 21), r.region, (SELECT MIN(CASE s.connection_id WHEN '' THEN NULL"
        );
        for (rank, id) in (0_i64..).zip(&view.connection_ids) {
            sql!(select, " WHEN ? THEN ?", id, rank);
        }
        sql!(select, " END) FROM sightings s");
        sql!(select, self.indexed(" INDEXED BY sightings_cluster"));
        sql!(select, " WHERE s.cluster_id = r.id AND s.forgotten = 0), COUNT(*)");
        select.append(&self.source(Kind::Cluster, view, &ResourceFilter::default()));
        sql!(select, " GROUP BY 1, 2, 3");
        let mut counts = Vec::new();
        for row in select.rows(self).await? {
            let seer =
                row.try_get::<Option<i64>, _>(2)?.and_then(|rank| view.connection_ids.get(rank as usize));
            let Some(connection_id) = seer.cloned() else { continue };
            let minor = Version::parse(&row.try_get::<String, _>(0)?).map(Version::line);
            counts.push(MinorCount { minor, connection_id, region: row.try_get(1)?, count: row.try_get(3)? });
        }
        Ok(counts)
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
            Sort::Region => Some(Key::Text(of_cluster!(kind, "location"))),
            Sort::Created => Some(Key::Integer("r.created_key")),
            Sort::Cluster => Some(Key::Text(of_cluster!(kind, "name_key"))),
        };
        // Asked for a body outright, PostgreSQL reads every row that it sorts.
        let body =
            if self.is_sqlite() { "r.body" } else { "(SELECT b.body FROM resources b WHERE b.id = r.id)" };
        let listing = Listing {
            columns: body,
            source: self.source(kind, view, filter),
            keys: first.into_iter().chain([Key::Text("r.name_key"), Key::Text("r.id")]).collect(),
            descending: filter.descending,
            counting: if filter.uncounted { Counting::Page } else { Counting::All },
        };
        listing.page(self, paging, |row| parse(row, 0)).await
    }

    /// The number of current clusters in each phase that has any, worst first, and the number of stale ones.
    pub async fn count_phases(&mut self, view: &View) -> Result<(Vec<PhaseCount>, i64)> {
        let mut select = sql!("SELECT r.phase, COUNT(*), COUNT(CASE WHEN ");
        select.append(&self.is_current(Kind::Cluster, view));
        sql!(select, " THEN 1 END)");
        select.append(&self.source(Kind::Cluster, view, &ResourceFilter::default()));
        sql!(select, " GROUP BY r.phase_key, r.phase ORDER BY r.phase_key");
        let (mut phases, mut stale) = (Vec::new(), 0);
        for row in select.rows(self).await? {
            let (all, count): (i64, i64) = (row.try_get(1)?, row.try_get(2)?);
            let phase = row.try_get::<String, _>(0)?.parse().unwrap_or_default();
            phases.extend((count > 0).then_some(PhaseCount { phase, count }));
            stale += all - count;
        }
        Ok((phases, stale))
    }

    /// From `FROM` to the end of the `WHERE` clause. The resource is `r`; its cluster, where that is needed, is `c`.
    fn source(&mut self, kind: Kind, view: &View, filter: &ResourceFilter) -> Sql {
        let is_wide = filter.cluster_id.is_none() && filter.also.is_empty();
        let mut source = sql!(" FROM resources r");
        sql!(source, self.indexed(if is_wide { " INDEXED BY resources_list" } else { "" }));
        if kind != Kind::Cluster && filter.asks_about_cluster() {
            sql!(source, " JOIN resources c ON c.id = r.cluster_id");
        }
        sql!(source, " WHERE (r.kind = ?", kind.as_str());
        if let Some(id) = &filter.parent_id {
            sql!(source, " AND r.parent_id = ?", id);
        }
        if !filter.also.is_empty() {
            sql!(source, " OR r.id");
            source.among(&filter.also);
        }
        sql!(source, ")");
        if let Some(time) = filter.deleted_at {
            sql!(source, " AND r.deleted_at = ?", time);
        } else if !filter.with_deleted {
            sql!(source, " AND r.deleted_at IS NULL");
        }
        for (column, phases) in
            [("r.phase", &filter.phases), (of_cluster!(kind, "phase"), &filter.cluster_phases)]
        {
            if !phases.is_empty() {
                sql!(source, " AND ");
                sql!(source, column);
                source.among(phases.iter().map(|phase| phase.as_str()));
            }
        }
        if let Some(id) = &filter.cluster_id {
            sql!(source, " AND r.cluster_id = ?", id);
        }
        if let Some(Minor(major, minor)) = filter.minor {
            let [first, last] =
                [0, u32::MAX].map(|it| Version { major, minor, patch: it, build: it }.sort_key());
            sql!(source, " AND ");
            sql!(source, of_cluster!(kind, "version_key BETWEEN ? AND ?"), first, last);
        }
        require_resource_words(&mut source, kind, filter);
        if let Some(stale) = filter.stale {
            sql!(source, if stale { " AND NOT " } else { " AND " });
            source.append(&self.is_current(kind, view));
        }
        require_labels(&mut source, &filter.labels, &view.inherited);
        sql!(source, " AND ");
        source.append(&self.is_in_sight(kind, view, filter));
        source
    }

    fn is_in_sight(&mut self, kind: Kind, view: &View, filter: &ResourceFilter) -> Sql {
        let with_forgotten = filter.with_deleted || filter.cluster_id.is_some();
        let mut seen = |cluster: &'static str| {
            let mut exists = sql!("EXISTS (SELECT 1 FROM sightings s");
            sql!(exists, self.indexed(" INDEXED BY sightings_cluster"));
            sql!(exists, " WHERE s.cluster_id = ");
            sql!(exists, cluster);
            // Joining nothing to it makes this one look into the index, and not one for each connection.
            sql!(exists, " AND s.connection_id || ''");
            exists.among(&view.connection_ids);
            sql!(exists, if with_forgotten { ")" } else { " AND s.forgotten = 0)" });
            exists
        };
        // Every cluster has a sighting, so it is quicker to find the few that are out of sight. A shelf may have none.
        let is_quicker = [Kind::Cluster, Kind::Fleet].contains(&kind) && filter.cluster_id.is_none();
        let Some(left_out) = view.left_out.as_ref().filter(|_| is_quicker) else {
            return seen("r.cluster_id");
        };
        let mut condition = sql!(
            "r.cluster_id NOT IN (SELECT h.cluster_id FROM (SELECT cluster_id FROM sightings WHERE forgotten = 1
             UNION ALL SELECT cluster_id FROM sightings WHERE connection_id"
        );
        condition.among(left_out);
        sql!(condition, ") AS h WHERE NOT ");
        condition.append(&seen("h.cluster_id"));
        sql!(condition, ")");
        condition
    }

    fn is_current(&mut self, kind: Kind, view: &View) -> Sql {
        let mut condition = sql!("(");
        sql!(condition, of_cluster!(kind, "read_failed = 0 AND EXISTS (SELECT 1 FROM sightings s"));
        sql!(condition, self.indexed(" INDEXED BY sightings_cluster"));
        sql!(condition, " WHERE s.cluster_id = r.cluster_id AND s.missing = 0 AND (1 = 0");
        for Current { connection_id, region, read_after } in &view.fresh {
            sql!(condition, " OR s.connection_id || '' = ? AND ", connection_id);
            sql!(condition, of_cluster!(kind, "region = ?"), region);
            if kind != Kind::Cluster {
                sql!(condition, " AND c.read_at >= ?", *read_after);
            }
        }
        sql!(condition, ")))");
        condition
    }
}

impl ResourceFilter {
    fn asks_about_cluster(&self) -> bool {
        !self.cluster_phases.is_empty()
            || self.minor.is_some()
            || self.stale.is_some()
            || [Sort::Region, Sort::Cluster].contains(&self.sort)
    }
}

/// What is inside a cluster is found by the cluster's name too.
fn require_resource_words(source: &mut Sql, kind: Kind, filter: &ResourceFilter) {
    for pattern in patterns(&filter.words) {
        sql!(source, " AND (r.search LIKE ? ESCAPE '!'", &pattern);
        if kind != Kind::Cluster {
            sql!(
                source,
                " OR r.cluster_id IN (SELECT id FROM resources WHERE kind IN ('cluster', 'shelf') AND name_key LIKE ? ESCAPE '!')",
                pattern
            );
        }
        sql!(source, ")");
    }
}
