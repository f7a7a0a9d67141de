//! Firing timers. Every command first settles those that are due, so no result depends on ticking.

use relay_protocol::{Error, ErrorCode, EventKind};

use super::rewind;
use crate::{
    Result,
    port::Value,
    records::{Cells, PassCursor, SessionPass, SetAside, Timer, TimerRecord, WorkspacePhase},
    rules::{
        base::{coordination, invitations, liveness, materialisation, messages, revocation},
        features::{
            attention::{background, schedules, watchers},
            claims,
            jobs::{dependents, holding, orphans},
            lapses, leases,
            pairs::{contact, unpairing},
            retention,
            teams::{approvals, audit, launches, trees},
            wakes,
        },
        frame::{Tx, timers},
    },
    view::Record,
};

/// The most timers that one commit settles.
const PER_COMMIT: usize = 64;

/// Runs due timers, in order. Returns whether commands may follow in the same commit.
pub(crate) async fn settle_due(tx: &mut Tx<'_>) -> Result<bool> {
    if tx.head.take_clock_step(tx.now) {
        tracing::warn!("the clock was fast and has gone back; stored times are being set right");
        timers::set(tx, Timer::at_once(), Timer::Rewind(Cells::default()));
    }
    for _ in 0..PER_COMMIT {
        if tx.purged || tx.is_full() {
            return Ok(false);
        }
        if !tx.has_timer_due() {
            return Ok(true);
        }
        let mut first = tx.scan(TimerRecord::under((), 1)).await?;
        tx.timers_stale = true;
        let Some(key) =
            first.next.take().filter(|key| timers::due_at(key).is_some_and(|at| at <= tx.now))
        else {
            timers::refresh(tx).await?;
            continue;
        };
        let due_at = timers::due_at(&key).filter(|&at| at != Timer::at_once());
        tx.timer_lags.extend(due_at.map(|at| tx.now.since(at)));
        let name = key.last().map(Value::to_string).unwrap_or_default();
        tx.view.delete(TimerRecord::TABLE, key);
        let savepoint = tx.savepoint();
        let fired = async {
            for record in first.whole()? {
                Box::pin(fire(tx, record.timer)).await?;
            }

            materialisation::conclude(tx, &savepoint).await
        };
        if let Err(error) = fired.await {
            tx.view.check()?;
            tx.roll_back(&savepoint);
            set_aside(tx, name, &error).await?;
            materialisation::conclude(tx, &savepoint).await?;
        }
    }
    Ok(false)
}

/// Does the housekeeping that waits for a commit which has something else to write.
pub(crate) async fn tidy(tx: &mut Tx<'_>) -> Result<()> {
    let is_writing = tx.view.savepoint() > 0 && !tx.purged;
    let is_durable = tx.head.phase == WorkspacePhase::Durable;
    if !is_writing || !is_durable || tx.has_timer_due() || !lapses::may_be_due(tx) {
        return Ok(());
    }
    let savepoint = tx.savepoint();
    let lapsed = async {
        Box::pin(lapses::step(tx)).await?;
        materialisation::conclude(tx, &savepoint).await
    };
    let lapsed = lapsed.await;
    tx.skip_if_damaged(&savepoint, lapsed)
}

async fn fire(tx: &mut Tx<'_>, timer: Timer) -> Result<()> {
    match timer {
        Timer::Abandonment => materialisation::check_abandonment(tx).await,
        Timer::Retention(place) => retention::enforce(tx, place).await,
        Timer::Invitation(id) => invitations::expire(tx, &id).await,
        Timer::Claim(session, resource) => claims::expire(tx, session, resource),
        Timer::Message(id) => messages::expire(tx, &id).await,
        Timer::Deadline(id) => coordination::reach_deadline(tx, &id).await,
        Timer::Effect(id) => leases::expire(tx, &id).await,
        Timer::Waker(session) => wakes::lapse(tx, &session).await,
        Timer::Wake(session) => wakes::retry(tx, &session).await,
        Timer::Join(session) => launches::give_up(tx, &session, "never joined", None).await,
        Timer::Approval(id) => approvals::expire(tx, &id).await,
        Timer::Contact(relay) => contact::check(tx, &relay).await,
        Timer::Sessions(pass, after) => continue_pass(tx, pass, after).await,

        Timer::Rewind(after) => rewind::go_on(tx, &after).await,
        Timer::Liveness => liveness::probe(tx).await,
        Timer::Job(id) => holding::reach_time(tx, &id).await,
        Timer::Dependents(id, after) => dependents::go_on(tx, &id, after).await,
        Timer::Orphans(after) => orphans::cancel(tx, after).await,
        Timer::Audit => audit::trim(tx).await,
        Timer::Watcher(session) => watchers::tick(tx, &session).await,
        Timer::Schedule(id) => schedules::reach_slot(tx, &id).await,
        Timer::Output(session, task) => background::drop_output(tx, &session, &task),
    }
}

async fn continue_pass(tx: &mut Tx<'_>, pass: SessionPass, after: PassCursor) -> Result<()> {
    let after = Some(after);
    match pass {
        SessionPass::Revocation(member) => revocation::close_sessions(tx, &member, after).await,
        SessionPass::Unpairing(pair) => unpairing::close_stand_ins(tx, &pair, after).await,
        SessionPass::MachineRename { from, to } => {
            trees::rename_machine(tx, &from, &to, after).await
        }
    }
}

async fn set_aside(tx: &mut Tx<'_>, name: String, error: &Error) -> Result<()> {
    debug_assert_eq!(error.code(), ErrorCode::Corrupt, "timer {name} refused: {error}");
    tracing::warn!(timer = name, %error, "a timer was set aside");
    tx.timers_stale = true;
    tx.emit(EventKind::TimerSetAside { timer: name.clone() });
    tx.replace(SetAside { name, at: tx.now, cause: error.to_string() }).await
}
