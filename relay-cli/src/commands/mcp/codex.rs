//! Waking idle Codex threads with `codex queue`.

use std::{
    collections::BTreeMap, convert::Infallible, ffi::OsString, process::Stdio, time::Duration,
};

use parking_lot::Mutex;
use relay_core::{Effect, EffectOutcome, ErrorCode, Open, hooks::Dialect, render};
use relay_harness::{
    Harness, Home, Locator,
    activity::{Monitor, Query, Turn},
};
use relay_server::Caller;
use tokio::{
    process::Command,
    task::{AbortHandle, JoinSet},
    time::{sleep, timeout},
};

use super::Conversations;
use crate::{
    agent::{
        journal::{self, Activity, Journal},
        process,
        waker::{GLANCE, RENEWAL, Successor, Waker},
    },
    config::Config,
    output::Output,
    terminal::Format,
};

/// Half the time that there is to report a wake.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(30);

/// Keeps a waker for each of the client's threads. Codex names a thread to its tool server only
/// when the model calls, so the rest are learnt from the hooks.
pub(super) async fn wake(conversations: &Conversations, config: &Config) -> Infallible {
    let journal = conversations.journal(Dialect::Codex);
    let mut tasks = JoinSet::new();
    let mut running = BTreeMap::<String, AbortHandle>::new();
    loop {
        while tasks.try_join_next().is_some() {}
        running.retain(|_, task| !task.is_finished());
        let seats = journal.as_ref().map(Journal::read).unwrap_or_default();
        let mut threads = conversations.codex_threads();
        threads.retain(|thread| seats.activity(thread).is_none());
        threads.extend(seats.conversations().map(str::to_owned));
        // A guest's wake could go to the process that had the thread first.
        threads.retain(|thread| !journal::is_guest(thread));
        for thread in threads {
            if !running.contains_key(&thread)
                && let Ok(session) =
                    conversations.attach(Open::new(Dialect::Codex.harness(), &thread))
            {
                let task =
                    serve(session, thread.clone(), journal.clone(), codex(conversations, config));
                running.insert(thread, tasks.spawn(task));
            }
        }
        sleep(4 * GLANCE).await;
    }
}

/// The command that runs Codex. By default it is the very binary that started this server.
fn codex(conversations: &Conversations, config: &Config) -> Vec<OsString> {
    if !config.wake.codex.is_empty() {
        return config.wake.codex.iter().map(Into::into).collect();
    }
    let client = conversations.client.as_ref().and_then(process::program);
    let client = client.filter(|path| path.file_stem().is_some_and(|name| name == "codex"));
    vec![client.map_or_else(|| "codex".into(), Into::into)]
}

async fn serve(session: Caller, thread: String, journal: Option<Journal>, codex: Vec<OsString>) {
    let rollout = Rollout::of(&thread);
    let activity = || {
        let seats = journal.as_ref().map(Journal::read).unwrap_or_default();
        match seats.activity(&thread) {
            // Codex reports an interrupt, so a turn that is silent is still going on.
            _ if seats.is_in_turn(&thread) => Activity::Working,
            Some(activity) => activity,
            None if rollout.is_working() => Activity::Working,
            None => Activity::Idle,
        }
    };
    let mut waker = Waker::new(session.clone());
    loop {
        match waker.next(&activity).await {
            Ok(Some(wake)) => {
                let (outcome, problem) = queue(&codex, &thread, &wake).await;
                if let Some(problem) = &problem {
                    Output::new(Format::Text)
                        .remark(format!("relay: cannot wake Codex: {problem}"));
                }
                let mut report = wake.report(outcome);
                report.detail = problem;
                let _then_it_counts_as_unknown = session.call(report).await;
            }
            Ok(None) => return waker.release(Successor::None).await,
            // The hook that opens the session has yet to commit.
            Err(error) if error.code() == ErrorCode::Forbidden => sleep(4 * GLANCE).await,
            // Another server has the waker, or the session is closed. Either may change.
            Err(_) => sleep(RENEWAL).await,
        }
    }
}

/// What Codex's own files say of a thread whose hooks do not run. A wake that was queued during
/// its turn would start another, for mail that the model has read by then.
struct Rollout(Option<Mutex<(Monitor, Query)>>);

impl Rollout {
    fn of(thread: &str) -> Self {
        let monitor = Home::from_env(Harness::CODEX).and_then(|home| Monitor::new([home]));
        let query = Query::locators([Locator::new(Harness::CODEX, thread)]);
        Self(monitor.ok().zip(query.ok()).map(Mutex::new))
    }

    fn is_working(&self) -> bool {
        let Some(mut held) = self.0.as_ref().map(Mutex::lock) else { return false };
        let (monitor, query) = &mut *held;
        let sessions = monitor.report(query).sessions;
        sessions.iter().any(|session| matches!(session.turn, Turn::Working | Turn::NeedsInput))
    }
}

async fn queue(codex: &[OsString], thread: &str, wake: &Effect) -> (EffectOutcome, Option<String>) {
    let [program, arguments @ ..] = codex else { return (EffectOutcome::Failed, None) };
    let mut command = Command::new(process::find_program(program));
    command.args(arguments).arg("queue").arg(format!("--thread={thread}"));
    command.arg(format!("--message={}", render::wake(wake)));
    // This process's own input and output carry MCP.
    command.stdin(Stdio::null()).stdout(Stdio::null()).kill_on_drop(true);
    match timeout(QUEUE_TIMEOUT, command.status()).await {
        Ok(Ok(status)) if status.success() => (EffectOutcome::Done, None),
        Ok(Ok(status)) if status.code().is_some() => {
            (EffectOutcome::Failed, Some(status.to_string()))
        }
        Ok(Ok(killed)) => (EffectOutcome::Unknown, Some(killed.to_string())),
        Ok(Err(cause)) => (EffectOutcome::Failed, Some(format!("{}: {cause}", program.display()))),
        Err(_) => (EffectOutcome::Unknown, Some("`codex queue` did not finish".to_owned())),
    }
}
