//! Whether a change may go to its provider now. It is asked when the change is applied, approved and resumed, when
//! a guard is set or a role is lost, and last in the transaction that claims each step.

use quarterdeck_core::api::GuardKind;
use quarterdeck_core::task::TaskState;
use quarterdeck_store::{Reader, Standing, Writer, now};

use super::work::{Delivery, Job};
use crate::view::permit;
use crate::{Engine, Error, Result};

pub(crate) const NOT_PERMITTED: &str = "not_permitted";
pub(crate) const UNCONFIRMED: &str =
    "Whoever asked for it must sign in again, or be confirmed by the identity provider.";
const READ_ONLY: &str = "Its connection is now read-only.";

pub(super) enum Bar {
    NotPermitted,
    ReadOnly,
    Locked(String),
    /// By a mark that its plan did not show.
    Marked(String),
    Frozen(String),
    Unapproved,
    /// The identity provider has yet to say again that whoever asked has the role.
    Unconfirmed,
    /// It has been unconfirmed for longer than a change may wait.
    Lapsed,
}

impl Engine {
    pub(super) async fn bar(&self, reader: &mut Reader, job: &Job) -> Result<Option<Bar>> {
        let intent = &job.work.intent;
        let link = self.link(&job.connection_id);
        let link = link.as_deref();
        if link.is_some_and(|link| link.settings().read_only) {
            return Ok(Some(Bar::ReadOnly));
        }
        // One whose connection is not configured waits in the queue: that may only have been renamed.
        let is_permitted = |it: &Standing| link.is_none_or(|link| permit(&it.actor.access, link).is_ok());
        let Some(asker) = reader.standing(&intent.actor_id, now()).await?.filter(is_permitted) else {
            return Ok(Some(Bar::NotPermitted));
        };
        let otherwise = match asker.lapsed_at {
            Some(_) if self.has_lapsed_for_long(&asker) => Some(Bar::Lapsed),
            at => at.map(|_| Bar::Unconfirmed),
        };
        let guards = self.guards_on(reader, job.detail.task.cluster.as_deref(), &job.connection_id).await?;
        if let Some(guard) = guards.forbidding(&intent.action) {
            let bar = if guard.record.kind == GuardKind::Lock { Bar::Locked } else { Bar::Frozen };
            return Ok(Some(bar(guard.for_the_record())));
        }
        // What was reviewed and approved is the whole change.
        if job.work.step > 0 {
            return Ok(otherwise);
        }
        if let Some(mark) = guards.marks().find(|mark| !intent.marks.contains(&mark.record.id)) {
            return Ok(Some(Bar::Marked(mark.for_the_record())));
        }
        let approvers = guards.approvers(&intent.action);
        let is_cleared = approvers.is_empty() || self.is_approved(reader, job, &approvers).await?;
        Ok(if is_cleared { otherwise } else { Some(Bar::Unapproved) })
    }

    pub(crate) fn has_lapsed_for_long(&self, asker: &Standing) -> bool {
        asker.lapsed_at.is_some_and(|at| now().since(at) > self.timing.queue_limit)
    }

    /// For a person's request: a bar refuses it, but for a lack of approval, for which the change then waits.
    pub(super) async fn admit(&self, reader: &mut Reader, job: &mut Job) -> Result<()> {
        match self.bar(reader, job).await? {
            None | Some(Bar::Unconfirmed) => Ok(()),
            Some(Bar::Lapsed) => Err(Error::Unavailable(UNCONFIRMED.to_owned())),
            Some(Bar::Unapproved) => {
                job.ask_approval();
                Ok(())
            }
            Some(Bar::NotPermitted) => {
                Err(Error::Forbidden("Whoever asked for it no longer has the role.".to_owned()))
            }
            Some(Bar::ReadOnly) => Err(Error::Forbidden(READ_ONLY.to_owned())),
            Some(Bar::Locked(why) | Bar::Frozen(why)) => Err(Error::Guarded(why)),
            Some(Bar::Marked(why)) => {
                Err(Error::Unavailable(format!("{why} The plan did not say so. Make it again.")))
            }
        }
    }

    /// Holds every waiting change, and every rollout, to the roles and guards as `writer` has them. Returns how many changes that ends.
    pub async fn enforce(&self, writer: &mut Writer) -> Result<u32> {
        let mut ended = 0;
        let open =
            Job::all(writer, None, &[TaskState::Queued, TaskState::Running, TaskState::Paused]).await?;
        for seen in open.iter().filter(|job| job.work.delivery == Delivery::Unsent) {
            // The end of the one before it may have paused it.
            let Some(before) = Job::find(writer, seen.id()).await? else { continue };
            let Some(bar) = self.bar(writer, &before).await? else { continue };
            let mut job = before.clone();
            job.heed(bar);
            if job != before {
                ended += u32::from(!job.state().is_open());
                job.save_after(&before, writer).await?;
            }
        }
        self.settle_running(writer).await?;
        Ok(ended)
    }
}

impl Job {
    pub(super) fn unsent(&self) -> &'static str {
        if self.work.step == 0 { "Nothing was sent." } else { "The rest was not sent." }
    }

    pub(super) fn heed(&mut self, bar: Bar) {
        let unsent = self.unsent();
        match bar {
            Bar::NotPermitted => {
                self.fail(
                    NOT_PERMITTED,
                    format!("Whoever asked for it may no longer make changes here. {unsent}"),
                );
            }
            Bar::ReadOnly => self.fail(NOT_PERMITTED, format!("{READ_ONLY} {unsent}")),
            Bar::Locked(why) => self.fail("guarded", format!("{why} {unsent}")),
            Bar::Marked(why) => self.fail("conflict", format!("{why} The plan did not say so. {unsent}")),
            // Its rollout stops, and holds it until that is resumed.
            Bar::Frozen(_) | Bar::Lapsed if self.work.step > 0 && self.detail.rollout.is_some() => {}
            Bar::Frozen(why) if self.work.step > 0 => self.fail("guarded", format!("{why} {unsent}")),
            Bar::Lapsed if self.work.step > 0 => self.fail(NOT_PERMITTED, format!("{UNCONFIRMED} {unsent}")),
            Bar::Frozen(_) | Bar::Unapproved | Bar::Unconfirmed | Bar::Lapsed
                if self.state() == TaskState::Paused => {}
            // The end of a freeze sets nothing off.
            Bar::Frozen(why) => self.pause(format!("{why} Confirm it again afterwards.")),
            Bar::Lapsed => self.pause(format!("{UNCONFIRMED} Confirm it again afterwards.")),
            Bar::Unapproved => self.ask_approval(),
            Bar::Unconfirmed => self.detail.task.note = Some(format!("Waiting. {UNCONFIRMED}")),
        }
    }
}
