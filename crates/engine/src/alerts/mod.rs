//! Alerts. One server compares what is wrong with what each webhook has been told, and puts the difference in the
//! outbox in the transaction that records it as told.

mod concerns;
mod hook;
mod ledger;
mod outbox;
mod slack;

use futures_util::future::join_all;
pub use hook::Hook;
use ledger::Ledger;
use quarterdeck_core::api::Webhook;

use crate::supervisor::ALERTS;
use crate::{Engine, Result};

impl Engine {
    /// Never returns.
    pub(crate) async fn keep_alerting(&self) {
        let hooks = &self.policy.webhooks;
        if hooks.is_empty() {
            return std::future::pending().await;
        }
        let watching = async {
            let mut ledgers: Vec<Ledger> = hooks.iter().map(|_| Ledger::default()).collect();
            loop {
                if let Err(error) = self.take_round(&mut ledgers).await {
                    tracing::error!(%error, "cannot look for alerts");
                }
                tokio::time::sleep(self.timing.alert_round).await;
            }
        };
        tokio::join!(
            watching,
            join_all(hooks.iter().map(|hook| self.keep_delivering(hook)).collect::<Vec<_>>())
        );
    }

    async fn take_round(&self, ledgers: &mut [Ledger]) -> Result<()> {
        if !self.leads(ALERTS).await? {
            ledgers.fill_with(Ledger::default);
            return Ok(());
        }
        let survey = self.survey().await?;
        for (hook, ledger) in self.policy.webhooks.iter().zip(ledgers) {
            let alarms = self.alarms_for(hook, &survey).await?;
            self.tell(hook, ledger, &alarms).await?;
        }
        Ok(())
    }

    pub async fn webhooks(&self) -> Result<Vec<Webhook>> {
        let mut all = Vec::new();
        for hook in &self.policy.webhooks {
            all.push(hook.show(self.store.read().await?.count_undelivered(&hook.name).await?));
        }
        Ok(all)
    }
}
