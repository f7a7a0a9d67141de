//! Pruning: removing history that is old and settled, in bounded steps, on request or on a timer.
//!
//! Whether the command removes a record never depends on what an earlier step removed, so a dry run
//! is exact.

mod forgetting;
pub(crate) mod lapses;

use relay_protocol::{Error, Prune, Pruned, make};

use crate::{
    Result, features,
    features::{log::pruning, sessions::records::SessionRecord, settings, settings::Pruning},
    frame::{
        Actor, Chore, ChoreKind, Feature, Input, Pass, Pruner, Rule, SessionCheck, Tx, chores,
    },
    limits::seconds,
    view::Bookmark,
};

pub(super) static FEATURE: Feature =
    Feature { chores: &[ChoreKind::of::<Pruning>()], ..Feature::EMPTY };

impl Rule for Prune {
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, _: &mut Input<'_>) -> Result<()> {
        place_of(self).map(drop)
    }

    async fn apply(&self, tx: &mut Tx<'_>, _: &Actor) -> Result<Pruned> {
        let before = tx.savepoint();
        let pruner = if self.dry_run { Pruner::DryRun } else { Pruner::Command };
        let pass = step(tx, self.older_than_seconds, place_of(self)?, pruner).await?;
        if pass.resume.is_some() {
            return Err(bad_cursor());
        }
        if self.dry_run {
            tx.roll_back(&before);
        }
        let next_cursor = pass.next.map(|place| serde_json::json!(place).to_string());
        Ok(make!(Pruned { removed: pass.removed, next_cursor, damaged: pass.damaged }))
    }
}

fn place_of(prune: &Prune) -> Result<Option<Bookmark>> {
    prune.cursor.as_deref().map(serde_json::from_str).transpose().map_err(|_| bad_cursor())
}

fn bad_cursor() -> Error {
    Error::invalid("cursor", "takes the next_cursor of the step before")
}

async fn step(tx: &mut Tx<'_>, age: u32, resume: Option<Bookmark>, pruner: Pruner) -> Result<Pass> {
    let mut pass = Pass::new(pruner, tx.now - seconds(age), resume);
    pruning::prune_events(tx, &mut pass).await?;
    for sweep in Vec::from_iter(features::kinds().filter_map(|kind| kind.sweep)) {
        sweep(tx, &mut pass).await?;
    }
    // Sessions come after the history that names them, and before what they leave behind.
    if pruner == Pruner::Retention {
        pass.sweep::<SessionRecord>(tx).await?;
    }
    if pruner == Pruner::Retention && tx.head.has_pruned_sessions {
        for sweep in Vec::from_iter(features::kinds().filter_map(|kind| kind.sweep_leftovers)) {
            sweep(tx, &mut pass).await?;
        }
    }
    Ok(pass)
}

impl Chore for Pruning {
    const KIND: &'static str = "retention";

    async fn run(self, tx: &mut Tx<'_>) -> Result<()> {
        let Some(age) = settings::current(tx).await?.retention_seconds else { return Ok(()) };
        let resume = step(tx, age, self.resume, Pruner::Retention).await?.next;
        let between_passes = seconds((age.max(settings::MIN_RETENTION_SECONDS) / 8).min(86_400));
        let delay = if resume.is_some() { Self::REST } else { between_passes };
        chores::set(tx, tx.now + delay, Self { resume }).await
    }
}
