//! Saying that a fault is known, so that walls stop raising the alarm for it.

use std::future::ready;
use std::time::Duration;

use quarterdeck_core::access::Role;
use quarterdeck_core::api::{
    Acknowledgement, Collection, MAX_ACKNOWLEDGED_MINUTES, MAX_WALL_NOTE, NewAcknowledgement,
};
use quarterdeck_store::{Entry, Writer, now};

use crate::notes::written;
use crate::view::Finding;
use crate::{Caller, Engine, Error, Result, Survey};

impl Engine {
    /// Replaces any earlier acknowledgement of the fault.
    pub async fn acknowledge(&self, caller: &Caller, id: &str, new: NewAcknowledgement) -> Result<()> {
        caller.require(Role::Support, "acknowledge faults")?;
        let line = new.note.replace(char::is_control, " ");
        let note =
            written("/note", Some(&line), MAX_WALL_NOTE)?.filter(|note| note.contains(char::is_alphanumeric));
        let note = note.ok_or_else(|| Error::invalid("/note", "Say what is being done about it."))?;
        if new.minutes.is_some_and(|minutes| !(1..=MAX_ACKNOWLEDGED_MINUTES).contains(&minutes)) {
            return Err(Error::invalid("/minutes", format!("Must be from 1 to {MAX_ACKNOWLEDGED_MINUTES}.")));
        }
        let survey = self.survey().await?;
        let (found, connection_id) = find(&survey, caller, id).await?;
        if new.signature.is_some_and(|seen| seen != found.trouble.signature) {
            let refusal = "The fault has changed since you opened it. Open it again.";
            return Err(Error::Unavailable(refusal.to_owned()));
        }

        let until = new.minutes.map(|minutes| now() + Duration::from_secs(60) * minutes);
        let summary =
            format!("Known until {}: {note}", until.map_or("it changes".into(), |at| at.to_string()));
        let acknowledgement = Acknowledgement { note, by: caller.actor.name.clone(), until };
        let mut writer = self.store.write().await?;
        for (id, known) in writer.acknowledgements().await? {
            if survey.is_spent(&id, &known) {
                writer.put_acknowledgement(&id, None).await?;
            }
        }
        for (id, known) in found.acknowledged(&acknowledgement) {
            writer.put_acknowledgement(id, Some(&known)).await?;
        }
        announce(&mut writer, &found, connection_id.as_deref()).await?;
        let entry = caller.entry("fault.acknowledge", &found.trouble.pin.name, summary);
        writer.audit(Entry { connection_id, ..entry }).await?;
        Ok(writer.commit().await?)
    }

    pub async fn withdraw_acknowledgement(&self, caller: &Caller, id: &str) -> Result<()> {
        let (found, connection_id) = find(&self.survey().await?, caller, id).await?;
        let known = found.trouble.pin.acknowledgement.as_ref().ok_or(Error::NotFound("acknowledgement"))?;
        let mut writer = self.store.write().await?;
        for (id, _) in found.acknowledged(known) {
            writer.put_acknowledgement(id, None).await?;
        }
        announce(&mut writer, &found, connection_id.as_deref()).await?;
        let entry = caller.entry("fault.withdraw", &found.trouble.pin.name, "No longer acknowledged");
        writer.audit(Entry { connection_id, ..entry }).await?;
        Ok(writer.commit().await?)
    }
}

async fn find(survey: &Survey<'_>, caller: &Caller, id: &str) -> Result<(Finding, Option<String>)> {
    caller.find_as(Role::Support, "acknowledge faults", |access| ready(survey.fault(&access, id))).await
}

/// To those who can see the fault, and no others.
async fn announce(writer: &mut Writer, found: &Finding, connection_id: Option<&str>) -> Result<()> {
    match &found.cluster {
        Some(id) => writer.announce_for_cluster(id, Collection::Clusters).await?,
        None => writer.announce(connection_id.unwrap_or_default(), Collection::Clusters).await?,
    }
    Ok(())
}
