//! A workspace's settings.

use relay_protocol::{Configure, EventKind, Settings};

use crate::{
    Result,
    port::Access,
    records::SettingsRecord,
    rules::{
        frame::{Actor, Input, Rule, Tx, authority},
        seams,
    },
};

pub(crate) const MIN_RETENTION_SECONDS: u32 = 3_600;

pub(crate) async fn current(tx: &mut Tx<'_>) -> Result<Settings> {
    Ok(tx.get::<SettingsRecord>(SettingsRecord::KEY).await?.unwrap_or_default().0)
}

pub(crate) fn store(tx: &mut Tx<'_>, settings: Settings) {
    tx.put(SettingsRecord(settings));
}

impl Rule for Configure {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let retention = self.retention_seconds.filter(|&seconds| seconds > 0);
        input.range("retention_seconds", retention, MIN_RETENTION_SECONDS..=u32::MAX)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Settings> {
        if *self != Self::default() {
            authority::CHANGE_SETTINGS.check(actor)?;
        }
        let before = current(tx).await?;
        let mut settings = before.clone();
        settings.ignore_case = self.ignore_case.unwrap_or(settings.ignore_case);
        settings.request_budget =
            self.request_budget.or(settings.request_budget).filter(|&n| n > 0);
        settings.spawning = self.spawning.unwrap_or(settings.spawning);
        if let Some(seconds) = self.retention_seconds {
            settings.retention_seconds = Some(seconds).filter(|&seconds| seconds > 0);
            seams::retention_changed(tx, settings.retention_seconds);
        }
        if settings != before {
            store(tx, settings.clone());
            tx.emit(EventKind::Configured);
        }
        Ok(settings)
    }
}
