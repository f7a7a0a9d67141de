//! `relay hook claude --wait`, which runs in the background until it has mail to wake the client for.

use std::{
    cell::Cell,
    env,
    future::pending,
    thread,
    time::{Duration, Instant},
};

use futures_lite::FutureExt;
use relay_core::{
    EffectOutcome, ErrorCode, Happening, Heartbeat, Process, Report,
    hooks::{HookEvent, Moment},
    host::{Clock, SystemClock},
    render,
};
use relay_harness::{
    Harness, Home,
    activity::{Monitor, Query, Turn},
};

use super::{PATIENCE, WAKE, connection::Connection, is_guest_arriving};
use crate::{
    agent::{
        journal::{Activity, Journal},
        process,
        waker::{GLANCE, RETRY, Successor, Waker},
    },
    caller::BlockingCaller,
    failure::{Failure, Outcome},
    guard::is_over,
    output::Output,
    terminal::Format,
};

/// How often Claude Code's own record of its state is read during a turn.
const LOOK: Duration = Duration::from_secs(1);

pub(super) fn run(mut event: HookEvent, connection: Connection<'_>) -> Outcome {
    let client = connection.client.clone();
    let journal = connection.journal;
    if is_unattended(client.as_ref()) || event.subagent.is_some() || is_guest_arriving(&event) {
        return Ok(());
    }
    if let Some(journal) = journal {
        await_other_hook(&event, journal);
    }
    let mut attempt = || match connection.clone().open(&mut event)? {
        Some(session) => wait(&session.caller, &event, journal, client.as_ref()),
        None => Ok(()),
    };
    // No other hook will come while the conversation is idle, so this one outlasts a server's absence.
    loop {
        match attempt() {
            Err(Failure::Relay(error)) if error.is_retryable() => thread::sleep(RETRY),
            outcome => return outcome,
        }
        if journal.is_some_and(Journal::client_is_dead) {
            return Ok(());
        }
    }
}

/// With no screen, Claude Code waits for this hook before it goes on or returns.
fn is_unattended(client: Option<&Process>) -> bool {
    env::var_os("CLAUDE_CODE_SESSION_ATTENDED").is_some_and(|attended| attended == "0")
        || client.is_some_and(|client| process::has_argument(client, &["-p", "--print"]))
}

/// The event's other hook runs beside a waiting one. Until it has written, a turn that is starting
/// would pass for idle, and a cleared conversation for a new one.
fn await_other_hook(event: &HookEvent, journal: &Journal) {
    let has_written = || {
        let seats = journal.read();
        match seats.activity(&event.native_id) {
            activity if event.moment == Some(Moment::Prompt) => activity == Some(Activity::Working),
            activity => {
                !event.cleared || activity.is_some() && seats.cleared(&event.native_id).is_none()
            }
        }
    };
    let started = Instant::now();
    while !has_written() && started.elapsed() < PATIENCE {
        thread::sleep(GLANCE);
    }
}

fn wait(
    caller: &BlockingCaller,
    event: &HookEvent,
    journal: Option<&Journal>,
    client: Option<&Process>,
) -> Outcome {
    let started = Instant::now();
    let known = Cell::new(false);
    let activity = || {
        let Some(journal) = journal else { return Activity::Idle };
        let activity = journal.read().activity(&event.native_id);
        known.set(known.get() || activity.is_some());
        match activity {
            _ if journal.client_is_dead() => Activity::Ended,
            // The event's other hook runs beside this one, and may not have written yet.
            None | Some(Activity::Ended) if started.elapsed() < PATIENCE => Activity::Working,
            None if known.get() => Activity::Ended,
            activity => activity.unwrap_or(Activity::Idle),
        }
    };
    let following = async {
        if let Some((journal, client)) = journal.zip(client) {
            follow_screen(caller, &event.native_id, journal, client).await;
        }
        pending().await
    };
    let mut waker = Waker::new(caller.as_async().clone());
    // A waker needs a session, and this may be the conversation's first call.
    match caller.call(Heartbeat::new()).and_then(|_| caller.run(waker.next(activity).or(following)))
    {
        Ok(Some(wake)) => {
            let _then_it_counts_as_unknown = caller.call(wake.report(EffectOutcome::Done));
            let _only_news = caller.call(Report::new(Happening::TurnStarted));
            caller.run(waker.release(Successor::Expected));
            Output::new(Format::Text).remark(render::wake(&wake));
            Err(Failure::Quiet(WAKE))
        }
        Ok(None) => {
            caller.run(waker.release(Successor::None));
            Ok(())
        }
        Err(error) if error.code() == ErrorCode::Conflict || is_over(&error) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Reports what fires no hook: a turn that Escape has ended, and a permission that has been given.
async fn follow_screen(
    caller: &BlockingCaller,
    native_id: &str,
    journal: &Journal,
    client: &Process,
) -> Option<()> {
    let mut monitor = Monitor::new([Home::from_env(Harness::CLAUDE_CODE).ok()?]).ok()?;
    let query = Query::under([client.pid]).ok()?;
    let mut last = None;
    loop {
        SystemClock.sleep(LOOK).await;
        let mut now = None;
        if journal.read().is_in_turn(native_id) {
            let sessions = monitor.report(&query).sessions;
            now = sessions
                .iter()
                .find(|session| session.pid == Some(client.pid))
                .map(|session| session.turn);
        }
        match (std::mem::replace(&mut last, now), now) {
            // Twice, since it may not yet have noted a turn that has just begun.
            (Some(Turn::Idle), Some(Turn::Idle)) => {
                let _only_news = caller.as_async().call(Report::new(Happening::TurnEnded)).await;
                journal.rest(native_id);
            }
            (Some(Turn::NeedsInput), Some(Turn::Working)) => {
                let _only_news = caller.as_async().call(Report::new(Happening::Progress)).await;
            }
            _ => {}
        }
    }
}
