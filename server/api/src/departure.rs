//! What ends when a person loses a role, in the transaction that takes it away, and what cannot be ended from here.

use std::collections::BTreeSet;

use quarterdeck_core::access::{Access, Role};
use quarterdeck_core::api::{Departure, Handout, MAX_LIMIT, Person};
use quarterdeck_engine::Engine;
use quarterdeck_store::{Entry, Paging, Writer};

use crate::problem::Result;

/// `writer` has `person` as they now are, or no longer has them. The entry is audited with what came of it.
pub(crate) async fn follow_through(
    engine: &Engine,
    writer: &mut Writer,
    before: &Access,
    person: Person,
    entry: Entry,
) -> Result<Departure> {
    if person.access.covers(before) && !person.access.is_nothing() {
        writer.audit(entry).await?;
        return Ok(Departure::none(person));
    }
    writer.revoke_made_by(&person.id).await?;
    let access = person.access.clone();
    let is_lost = |connection: &str| {
        let is_taken = |role: &Role| before.holds(*role, connection) && !access.holds(*role, connection);
        access.is_nothing() || Role::ALL.iter().any(is_taken)
    };
    shut_out(engine, writer, person, is_lost, entry).await
}

/// Ends their sessions, and with those their streams, and the changes that they may no longer make.
pub(crate) async fn shut_out(
    engine: &Engine,
    writer: &mut Writer,
    person: Person,
    is_lost: impl Fn(&str) -> bool,
    mut entry: Entry,
) -> Result<Departure> {
    writer.end_sessions(&person.id).await?;
    let changes_ended = engine.enforce(writer).await?;
    let mut kubeconfigs = writer.handouts(&person.id, &Paging::first(MAX_LIMIT)).await?.items;
    kubeconfigs.retain(|handout| is_lost(&handout.connection));
    let place = |handout: &Handout| format!("{} ({})", handout.cluster_name, handout.connection);
    let clusters = Vec::from_iter(kubeconfigs.iter().map(place).collect::<BTreeSet<_>>());
    if !clusters.is_empty() {
        entry.summary +=
            &format!(". They took kubeconfigs, which may still work, for {}", clusters.join(", "));
    }
    let screens = writer.screens_made_by(&person.id).await?.into_iter();
    let screens: Vec<String> = screens.filter(|it| it.by_link).map(|it| it.name).collect();
    if !screens.is_empty() {
        entry.summary +=
            &format!(". They made links, which still work, for the screens {}", screens.join(", "));
    }
    writer.audit(entry).await?;
    Ok(Departure { person, changes_ended, kubeconfigs, screens })
}
