//! A workspace's settings.

use std::time::Duration;

use relay_protocol::{Configure, Error, EventKind, Settings};
use serde::{Deserialize, Serialize};

use crate::{
    Result,
    frame::{Actor, Feature, Input, Rule, Tx, authority, chores, kinds},
    port::{Access, Column, Key, Table},
    view::{Bookmark, Findings, IntoKey, Record},
};

pub(super) static FEATURE: Feature = Feature { records: kinds![SettingsRecord], ..Feature::EMPTY };

pub(crate) const MIN_RETENTION_SECONDS: u32 = 3_600;
const URL_BYTES: usize = 2_000;

pub(crate) async fn current(tx: &mut Tx<'_>) -> Result<Settings> {
    Ok(tx.get::<SettingsRecord>(SettingsRecord::KEY).await?.unwrap_or_default().0)
}

pub(crate) fn store(tx: &mut Tx<'_>, settings: Settings) {
    tx.put(SettingsRecord(settings));
}

/// Once one checkout takes two spellings for one file, no one can safely claim them apart.
pub(crate) async fn ignore_case(tx: &mut Tx<'_>) -> Result<()> {
    let mut settings = current(tx).await?;
    if !settings.ignore_case {
        settings.ignore_case = true;
        store(tx, settings);
    }
    Ok(())
}

impl Rule for Configure {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        if let Some(url) = self.public_url.as_ref().filter(|url| !url.is_empty()) {
            let is_web = url.starts_with("https://") || url.starts_with("http://");
            let is_plain = url.chars().all(|c| c.is_ascii_graphic() && !"#?@".contains(c));
            if !is_web || !is_plain || url.len() > URL_BYTES {
                let problem = format_args!(
                    "takes an http or https URL of up to {URL_BYTES} bytes, with no login, query \
                     or fragment"
                );
                return Err(Error::invalid("public_url", problem));
            }
        }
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
        if let Some(url) = &self.public_url {
            let url = url.trim_end_matches('/');
            settings.public_url = (!url.is_empty()).then(|| url.to_owned());
        }
        if let Some(seconds) = self.retention_seconds {
            settings.retention_seconds = Some(seconds).filter(|&seconds| seconds > 0);
            match settings.retention_seconds {
                Some(_) => {
                    chores::set(tx, tx.now + Pruning::REST, Pruning { resume: None }).await?;
                }
                None => chores::cancel::<Pruning>(tx).await?,
            }
        }
        if settings != before {
            store(tx, settings.clone());
            tx.emit(EventKind::Configured);
        }
        Ok(settings)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SettingsRecord(pub Settings);

impl SettingsRecord {
    pub(crate) const KEY: &str = "workspace";
}

impl Record for SettingsRecord {
    const TABLE: &'static Table = &Table::new("settings", &[Column::text("name")], 1, &[]);

    fn cells(&self) -> Key {
        Self::KEY.key()
    }

    fn check(&self, it: &mut Findings<'_>) {
        if self.0.retention_seconds.is_some() {
            it.needs(chores::at::<Pruning>());
        }
    }
}

/// The next step of a retention's pass.
#[derive(Serialize, Deserialize)]
pub(crate) struct Pruning {
    pub resume: Option<Bookmark>,
}

impl Pruning {
    /// The rest between steps, in which commands have the workspace.
    pub(crate) const REST: Duration = Duration::from_millis(50);
}
