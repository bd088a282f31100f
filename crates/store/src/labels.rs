//! Clusters' own labels, and choosing clusters by those and by the ones that they inherit.

use std::collections::HashMap;

use quarterdeck_core::api::Collection;
use quarterdeck_core::label::{Labels, Selector};
use sqlx::Row;

use crate::sql::{Bound, Sql, sql};
use crate::{Reader, Result, Writer};

/// Connections' ids with their labels. Where two see one cluster and differ about a label, the first decides.
pub type Inherited = Vec<(String, Labels)>;

impl Reader {
    /// By cluster id. `None` asks for those of all clusters that are not deleted.
    pub async fn labels(&mut self, cluster_ids: Option<&[&str]>) -> Result<HashMap<String, Labels>> {
        let mut select = sql!("SELECT l.cluster_id, l.name, l.value FROM labels l");
        match cluster_ids {
            Some(ids) => {
                sql!(select, " WHERE l.cluster_id");
                select.among(ids.iter().copied());
            }
            None => sql!(select, " JOIN resources c ON c.id = l.cluster_id WHERE c.deleted_at IS NULL"),
        }
        let mut all = HashMap::<String, Labels>::new();
        for row in select.rows(self).await? {
            all.entry(row.try_get(0)?).or_default().insert(row.try_get(1)?, row.try_get(2)?);
        }
        Ok(all)
    }

    /// Each name and value that these connections' present clusters have as their own, once.
    pub async fn labels_in_use(&mut self, connection_ids: &[String]) -> Result<Vec<(String, String)>> {
        let mut select = sql!(
            "SELECT DISTINCT l.name, l.value FROM labels l JOIN resources c ON c.id = l.cluster_id
             WHERE c.deleted_at IS NULL
             AND EXISTS (SELECT 1 FROM sightings s WHERE s.cluster_id = c.id AND s.connection_id"
        );
        select.among(connection_ids);
        sql!(select, ")");
        select.rows(self).await?.iter().map(|row| Ok((row.try_get(0)?, row.try_get(1)?))).collect()
    }
}

impl Writer {
    /// Replaces all of the cluster's own labels.
    pub async fn put_labels(&mut self, cluster_id: &str, labels: &Labels) -> Result<()> {
        sql!("DELETE FROM labels WHERE cluster_id = ?", cluster_id).run(self).await?;
        if !labels.is_empty() {
            let mut insert = sql!("INSERT INTO labels (cluster_id, name, value)");
            insert.values(labels.iter().map(|(name, value)| [cluster_id, name, value].map(Bound::from)));
            insert.run(self).await?;
        }
        self.announce_for_cluster(cluster_id, Collection::Clusters).await
    }
}

/// Adds the conditions under which the cluster of the resource `r` matches.
pub(crate) fn require_labels(statement: &mut Sql, selector: &Selector, inherited: &Inherited) {
    // PostgreSQL can gather what an EXISTS asks for once, but would run another subquery for each row.
    for (name, values) in &selector.0 {
        let own =
            sql!("EXISTS (SELECT 1 FROM labels l WHERE l.cluster_id = r.cluster_id AND l.name = ?", name);
        sql!(statement, " AND CASE WHEN ");
        statement.append(&own);
        sql!(statement, ") THEN ");
        statement.append(&own);
        sql!(statement, " AND l.value");
        statement.among(values);
        sql!(statement, ")");
        for (id, value) in inherited.iter().filter_map(|(id, labels)| Some((id, labels.get(name)?))) {
            sql!(
                statement,
                " WHEN EXISTS (SELECT 1 FROM sightings s WHERE s.cluster_id = r.cluster_id AND s.connection_id = ?)",
                id
            );
            sql!(statement, if values.contains(value) { " THEN TRUE" } else { " THEN FALSE" });
        }
        sql!(statement, " ELSE FALSE END");
    }
}
