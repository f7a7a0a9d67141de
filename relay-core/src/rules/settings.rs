//! A workspace's settings.

use relay_protocol::{Configure, EventKind, Role, Settings};

use super::{Actor, Rule, Tx};
use crate::{Result, port::Access, records::SettingsRecord};

pub(super) async fn current(tx: &mut Tx<'_>) -> Result<Settings> {
    Ok(tx.get::<SettingsRecord>(SettingsRecord::KEY).await?.unwrap_or_default().0)
}

impl Rule for Configure {
    const ACCESS: Access = Access::Read;

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Settings> {
        if *self != Self::default() {
            actor.must_administer(Role::Owner, "change settings")?;
        }
        let before = current(tx).await?;
        let mut settings = before.clone();
        settings.ignore_case = self.ignore_case.unwrap_or(settings.ignore_case);
        if settings != before {
            tx.put(SettingsRecord(settings.clone()));
            tx.emit(EventKind::Configured);
        }
        Ok(settings)
    }
}
