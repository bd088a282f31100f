//! Saying that a fault is known, so that walls stop raising the alarm for it.

use std::time::Duration;

use quarterdeck_core::access::Role;
use quarterdeck_core::api::{
    Acknowledgement, MAX_ACKNOWLEDGED_MINUTES, MAX_WALL_NOTE, NewAcknowledgement, Trouble,
};
use quarterdeck_store::{Acknowledged, Entry, now};

use crate::notes::written;
use crate::{Caller, Engine, Error, Result};

impl Engine {
    /// Replaces any earlier acknowledgement of the fault.
    pub async fn acknowledge(&self, caller: &Caller, id: &str, new: NewAcknowledgement) -> Result<()> {
        require_support(caller)?;
        let note = written("/note", Some(&new.note), MAX_WALL_NOTE)?;
        let note = note.ok_or_else(|| Error::invalid("/note", "Say what is being done about it."))?;
        if new.minutes.is_some_and(|minutes| !(1..=MAX_ACKNOWLEDGED_MINUTES).contains(&minutes)) {
            return Err(Error::invalid("/minutes", format!("Must be from 1 to {MAX_ACKNOWLEDGED_MINUTES}.")));
        }
        let survey = self.survey().await?;
        let (trouble, connection_id) = survey.trouble(&caller.actor.access, id)?;
        if new.signature.is_some_and(|seen| seen != trouble.signature) {
            return Err(Error::Unavailable(
                "The fault has changed since you opened it. Open it again.".to_owned(),
            ));
        }

        let until = new.minutes.map(|minutes| now() + Duration::from_secs(60) * minutes);
        let span = until.map_or("it changes".to_owned(), |until| until.to_string());
        let entry = entry(
            caller,
            "fault.acknowledge",
            &trouble,
            connection_id,
            &format!("Known until {span}: {note}"),
        );
        let known = Acknowledged {
            acknowledgement: Acknowledgement { note, by: caller.actor.name.clone(), until },
            at: now(),
            condition: trouble.pin.condition,
            signature: trouble.signature,
        };
        let spent = survey.spent_acknowledgements();
        let mut writer = self.store.write().await?;
        for id in spent {
            writer.put_acknowledgement(id, None).await?;
        }
        writer.put_acknowledgement(id, Some(&known)).await?;
        writer.audit(entry).await?;
        Ok(writer.commit().await?)
    }

    pub async fn withdraw_acknowledgement(&self, caller: &Caller, id: &str) -> Result<()> {
        require_support(caller)?;
        let (trouble, connection_id) = self.survey().await?.trouble(&caller.actor.access, id)?;
        trouble.pin.acknowledgement.as_ref().ok_or(Error::NotFound("acknowledgement"))?;
        let mut writer = self.store.write().await?;
        writer.put_acknowledgement(id, None).await?;
        writer
            .audit(entry(caller, "fault.withdraw", &trouble, connection_id, "No longer acknowledged"))
            .await?;
        Ok(writer.commit().await?)
    }
}

fn require_support(caller: &Caller) -> Result<()> {
    if caller.actor.access.role < Role::Support {
        return Err(Error::Forbidden("It takes the support role to acknowledge faults.".to_owned()));
    }
    Ok(())
}

fn entry(
    caller: &Caller,
    action: &str,
    trouble: &Trouble,
    connection_id: Option<String>,
    summary: &str,
) -> Entry {
    let target = format!("{} ({})", trouble.pin.name, trouble.pin.place);
    Entry { connection_id, ..caller.entry(action, &target, summary) }
}
