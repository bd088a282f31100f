//! Every name, id and address that a cluster, fleet or node has had. They are resolved when searching, because a
//! node is often stored after the task that made it.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

use quarterdeck_core::resource::Kind;

use super::terms::words;
use crate::sql::sql;
use crate::{Reader, Record, Result, Store, Writer};

/// A name that more resources have had, such as `workers`, is only a word. Of an address, the latest holders count.
const MOST_HOLDERS: usize = 30;
/// An index entry has a size limit, and a provider's names need not.
const LONGEST_NAME: usize = 300;

fn key(words: &[String]) -> String {
    words.join(" ").chars().take(LONGEST_NAME).collect()
}

impl Reader {
    /// What the search, or one of its words, names or once named, among what these connections see.
    pub async fn named(&mut self, search: &str, connection_ids: Option<&[String]>) -> Result<Vec<Record>> {
        let named = self.named_by_word(&super::words::wanted(search), connection_ids).await?;
        let mut records: Vec<Record> = named.into_values().flatten().collect();
        records.sort_by_key(|it| (it.deleted_at.is_some(), it.kind, it.summary.name.clone(), it.id.clone()));
        records.dedup_by_key(|record| record.id.clone());
        Ok(records)
    }

    /// A name with spaces in it counts for each of its words, if it is the whole search.
    pub(super) async fn named_by_word(
        &mut self,
        words: &[String],
        connection_ids: Option<&[String]>,
    ) -> Result<HashMap<String, Vec<Record>>> {
        let whole = if words.len() > 1 { self.holders(&key(words), connection_ids).await? } else { vec![] };
        let mut named = HashMap::new();
        for word in words {
            let own = self.holders(&key(std::slice::from_ref(word)), connection_ids).await?;
            named.insert(word.clone(), [own, whole.clone()].concat());
        }
        Ok(named)
    }

    async fn holders(&mut self, name: &str, connection_ids: Option<&[String]>) -> Result<Vec<Record>> {
        let mut select = sql!(
            "SELECT r.body FROM names n JOIN resources r ON r.id = n.resource_id WHERE n.name = ?",
            name
        );
        if let Some(ids) = connection_ids {
            sql!(select, " AND EXISTS (SELECT 1 FROM sightings s WHERE s.cluster_id = r.cluster_id");
            sql!(select, " AND s.connection_id");
            select.among(ids);
            sql!(select, ")");
        }
        let is_address = name.parse::<IpAddr>().is_ok();
        if is_address {
            sql!(select, " ORDER BY r.deleted_at DESC NULLS FIRST, r.id");
        }
        // A machine may be both a node and a kubelet, so the two are counted apart.
        sql!(select, " LIMIT ?", 2 * MOST_HOLDERS as i64 + 1);
        let all: Vec<Record> = select.bodies(self).await?;
        let (kubelets, others): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.kind == Kind::Kubelet);
        if !is_address && kubelets.len().max(others.len()) > MOST_HOLDERS {
            return Ok(vec![]);
        }
        Ok([others, kubelets].into_iter().flat_map(|some| some.into_iter().take(MOST_HOLDERS)).collect())
    }
}

impl Writer {
    pub(crate) async fn remember_names(&mut self, record: &Record) -> Result<()> {
        if !matches!(record.kind, Kind::Cluster | Kind::Fleet | Kind::Node | Kind::Kubelet) {
            return Ok(());
        }
        let address =
            record.summary.address.iter().filter(|_| matches!(record.kind, Kind::Node | Kind::Kubelet));
        let names = [&record.id, &record.provider_id, &record.summary.name].into_iter().chain(address);
        let names: BTreeSet<String> = names.map(|name| key(&words(name))).collect();
        let mut insert = sql!("INSERT INTO names (name, resource_id)");
        insert.values(names.iter().map(|name| [name.into(), (&record.id).into()]));
        sql!(insert, " ON CONFLICT DO NOTHING");
        insert.run(self).await.map(drop)
    }
}

impl Store {
    /// Takes the names of resources that were stored before names were kept: all of them, or none.
    pub(crate) async fn index_old_names(&self) -> Result<()> {
        let is_due = sql!(
            "SELECT COUNT(*) FROM write_turn WHERE NOT EXISTS (SELECT 1 FROM names)
             AND EXISTS (SELECT 1 FROM resources WHERE kind = 'cluster')"
        );
        if is_due.number(&mut self.read().await?).await? == 0 {
            return Ok(());
        }
        let (mut writer, mut after) = (self.write().await?, String::new());
        loop {
            let next = sql!("SELECT body FROM resources WHERE id > ? ORDER BY id LIMIT 500", &after);
            let records: Vec<Record> = next.bodies(&mut writer).await?;
            let Some(last) = records.last() else { return writer.commit().await };
            after.clone_from(&last.id);
            for record in &records {
                writer.remember_names(record).await?;
            }
        }
    }
}
