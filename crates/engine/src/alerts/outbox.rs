//! Delivers what is in the outbox, at least once.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use quarterdeck_core::api::{Alert, AlertKind, Delivery, DeliveryState};
use quarterdeck_store::{Writer, new_id, now};

use super::Hook;
use crate::supervisor::ALERTS;
use crate::view::Concern;
use crate::{Caller, Engine, Error, Result};

const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const TRIED_FOR: Duration = DAY.saturating_mul(3);
const KEPT_FOR: Duration = DAY.saturating_mul(14);

pub(super) async fn post(writer: &mut Writer, hook: &Hook, alert: Alert) -> Result<()> {
    let delivery =
        Delivery { webhook: hook.name.clone(), alert, state: DeliveryState::Waiting, tries: 0, error: None };
    writer.forget_deliveries(now() - KEPT_FOR).await?;
    Ok(writer.put_delivery(&delivery, Some(now())).await?)
}

impl Engine {
    /// Never returns. A failure is followed by a rest, so a receiver that is down gets one try at a time.
    pub(super) async fn keep_delivering(&self, hook: &Hook) {
        loop {
            match self.deliver_next(hook).await {
                Ok(true) => continue,
                Ok(false) => {}
                Err(error) => tracing::error!(webhook = hook.name, %error, "cannot read the outbox"),
            }
            tokio::time::sleep(self.timing.alert_round / 5).await;
        }
    }

    /// Returns whether one was delivered.
    async fn deliver_next(&self, hook: &Hook) -> Result<bool> {
        let next = self.store.read().await?.next_delivery(&hook.name, now()).await?;
        let Some(mut delivery) = next else { return Ok(false) };
        if !self.leads(ALERTS).await? {
            return Ok(false);
        }
        delivery.error = hook.send(&delivery.alert).await.err();
        delivery.state = match &delivery.error {
            None => DeliveryState::Delivered,
            Some(error) => {
                tracing::warn!(
                    webhook = hook.name,
                    alert = delivery.alert.id,
                    error,
                    "an alert was not delivered"
                );
                if now().since(delivery.alert.at) > TRIED_FOR {
                    DeliveryState::Dropped
                } else {
                    DeliveryState::Waiting
                }
            }
        };
        let round = self.timing.alert_round;
        let mut rests = ExponentialBuilder::new()
            .with_min_delay(round)
            .with_max_delay(round * 60)
            .without_max_times()
            .build();
        let rest = rests.nth(delivery.tries as usize).filter(|_| delivery.state == DeliveryState::Waiting);
        delivery.tries += 1;

        let mut writer = self.store.write().await?;
        writer.put_delivery(&delivery, rest.map(|rest| now() + rest)).await?;
        writer.commit().await?;
        Ok(delivery.state == DeliveryState::Delivered)
    }

    /// Tries once, now, so that whoever asked sees what came of it.
    pub async fn test_webhook(&self, caller: &Caller, name: &str) -> Result<Delivery> {
        let hook =
            self.policy.webhooks.iter().find(|hook| hook.name == name).ok_or(Error::NotFound("webhook"))?;
        let mut writer = self.store.write().await?;
        writer.audit(caller.entry("webhook.test", name, "Sent a test")).await?;
        writer.commit().await?;

        let detail = format!("{} asked for it. Nothing is wrong.", caller.actor.name);
        let alert = self.alert(&Concern::new(
            AlertKind::Test,
            &new_id("x"),
            "A test from Quarterdeck",
            &detail,
            "/alerts".into(),
        ));
        let error = hook.send(&alert).await.err();
        let state = if error.is_none() { DeliveryState::Delivered } else { DeliveryState::Dropped };
        let delivery = Delivery { webhook: hook.name.clone(), alert, state, tries: 1, error };
        let mut writer = self.store.write().await?;
        writer.put_delivery(&delivery, None).await?;
        writer.commit().await?;
        Ok(delivery)
    }
}
