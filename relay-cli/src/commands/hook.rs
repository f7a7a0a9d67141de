//! `relay hook`. Whatever goes wrong, it ends soon and with 0: clients take 2 to mean "block".

use std::{
    cell::Cell,
    env,
    io::{self, Write},
    panic,
    path::PathBuf,
    process::exit,
    thread,
    time::{Duration, Instant},
};

use clap::Args;
use relay_core::{
    EffectOutcome, ErrorCode, Handover, Happening, Heartbeat, Identify, Open, Process, ReadSession,
    Report, Result,
    hooks::{Dialect, HookEvent, Moment},
    render,
};
use relay_server::Caller;

use crate::{
    agent::{
        self,
        journal::{Activity, Journal},
        process,
        waker::{GLANCE, Waker},
    },
    checkout::Checkout,
    context::{Context, Globals},
    failure::{Failure, Outcome},
    link::Link,
    output::Output,
};

/// The longest that a hook holds up its client.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);
/// The longest that a waiting hook lives. The next turn starts another.
pub(crate) const WAIT_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// With this, Claude Code starts a turn and shows the model the hook's standard error.
const WAKE: u8 = 2;

#[derive(Debug, Args)]
pub(crate) struct Hook {
    /// The client that runs it
    #[arg(value_parser = super::dialects(), ignore_case = true)]
    client: Dialect,
    /// Wait for mail, then wake Claude Code. For a handler with asyncRewake
    #[arg(long)]
    wait: bool,
}

impl Hook {
    pub(crate) fn run(self, globals: Globals) -> Outcome {
        let complain =
            |what: &dyn std::fmt::Display| Output::new(false).remark(format!("relay: {what}"));
        let wait = self.wait;
        let limit = if self.wait { WAIT_LIFETIME } else { PATIENCE };
        let _better_late_than_failed = thread::Builder::new().spawn(move || {
            thread::sleep(limit);
            // Taken so that the exit cannot cut the hook's output short.
            let _output = io::stdout().lock();
            if !wait {
                complain(&format_args!("gave up after {limit:?}; any mail stays in the inbox"));
            }
            exit(0)
        });
        match panic::catch_unwind(|| self.serve(globals)) {
            Ok(Err(Failure::Quiet(WAKE))) => return Err(Failure::Quiet(WAKE)),
            Ok(Err(failure)) => complain(&failure),
            Ok(Ok(())) | Err(_) => {}
        }
        Ok(())
    }

    fn serve(&self, globals: Globals) -> Outcome {
        let event = HookEvent::read(self.client, io::stdin().lock());
        // A client may count a write that was not read to its end as a failed hook.
        let event = event.inspect_err(|_| drop(io::copy(&mut io::stdin(), &mut io::sink())))?;
        if event.moment.is_none() {
            return Ok(());
        }
        let client = self.client_process();
        let journal = client.clone().and_then(|client| Journal::of(self.client, client));
        let connect = || connect(globals, &event, client.clone(), journal.as_ref());
        let journal = journal.as_ref().filter(|_| event.subagent.is_none());
        if self.wait {
            // A hook that waits would keep `claude -p` from returning.
            let unattended =
                client.as_ref().is_some_and(|it| process::has_argument(it, &["-p", "--print"]));
            if self.client != Dialect::Claude {
                return Err(Failure::invalid("--wait is only for claude"));
            }
            if unattended || event.subagent.is_some() {
                return Ok(());
            }
            if let Some(journal) = &journal {
                await_other_hook(&event, journal);
            }
            return connect()?.map_or(Ok(()), |link| wait(&link, &event, journal));
        }

        if let Some(journal) = &journal {
            journal.begin(&event);
        }
        let answered = connect().and_then(|link| {
            let Some(link) = link else { return Ok(false) };
            let output = link.run(event.respond(|request| link.caller().call(request)))?;
            // Printed before the store is closed, which can take a while.
            if let Some(output) = &output {
                writeln!(io::stdout().lock(), "{output}")?;
            }
            Ok(output.is_some())
        });
        if event.moment == Some(Moment::Stop)
            && !matches!(answered, Ok(true))
            && let Some(journal) = &journal
        {
            journal.rest(&event.native_id);
        }
        answered.map(drop)
    }

    fn client_process(&self) -> Option<Process> {
        let named = (self.client == Dialect::Claude).then(process::named_by_claude);
        named.flatten().or_else(process::client)
    }
}

/// `None` for a conversation that has closed its session, where a call would open another.
fn connect(
    globals: Globals,
    event: &HookEvent,
    client: Option<Process>,
    journal: Option<&Journal>,
) -> Outcome<Option<Link>> {
    let mut context = Context::new(globals)?;
    context.lock_timeout = Some(PATIENCE / 2);
    // An agent may change folder, and its tool server stays in the one that the client started in.
    let start = match event.dialect {
        Dialect::Claude => env::var_os("CLAUDE_PROJECT_DIR"),
        Dialect::Gemini => env::var_os("GEMINI_PROJECT_DIR"),
        _ => None,
    };
    let folders =
        start.map(PathBuf::from).into_iter().chain(event.folder.iter().map(PathBuf::from));
    context.folder = folders.into_iter().find(|folder| folder.is_dir()).unwrap_or(context.folder);

    let mut conversation =
        agent::describe(event.conversation(), &Checkout::around(&context.folder));
    conversation.process = client;
    let agents = context.agents()?;
    let link = Link::new(agents.attach(conversation.clone())?)?;
    // The refusal of a subagent's call needs no session.
    let Some(journal) = journal.filter(|_| event.moment != Some(Moment::BeforeTool)) else {
        return Ok(Some(link));
    };
    let seats = journal.read();
    if let Some(cleared) = seats.cleared(&event.native_id) {
        match link.run(inherit(&agents, cleared, conversation)) {
            // The next hook tries again.
            Err(error) if error.is_retryable() => return Err(error.into()),
            _ => journal.forget_cleared(&event.native_id),
        }
    }
    if seats.has_closed(&event.native_id) {
        return match link.call(Identify::new()) {
            Err(error) if is_over(&error) => Ok(None),
            identity => Ok(identity?.session_id.map(|_| link)),
        };
    }
    Ok(Some(link))
}

/// Hands the session of a conversation that was cleared to the one that took its place.
async fn inherit(agents: &Caller, cleared: &str, heir: Open) -> Result<()> {
    let cleared = agents.attach(Open::new(&heir.harness, cleared))?;
    let Some(id) = cleared.call(Identify::new()).await?.session_id else { return Ok(()) };
    let generation = cleared.call(ReadSession::new(&id)).await?.generation;
    agents.call(heir.handover(Handover::new(id, generation))).await.map(drop)
}

fn is_over(error: &relay_core::Error) -> bool {
    matches!(error.code(), ErrorCode::Closed | ErrorCode::StaleGeneration)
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

fn wait(link: &Link, event: &HookEvent, journal: Option<&Journal>) -> Outcome {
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
    let mut waker = Waker::new(link.caller().clone());
    // A waker needs a session, and this may be the conversation's first call.
    match link.call(Heartbeat::new()).and_then(|_| link.run(waker.next(activity))) {
        Ok(Some(wake)) => {
            let _then_it_counts_as_unknown = link.call(wake.report(EffectOutcome::Done));
            let _only_news = link.call(Report::new(Happening::TurnStarted));
            link.run(waker.release(true));
            Output::new(false).remark(render::wake(&wake));
            Err(Failure::Quiet(WAKE))
        }
        Ok(None) => {
            link.run(waker.release(false));
            Ok(())
        }
        Err(error) if error.code() == ErrorCode::Conflict || is_over(&error) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
