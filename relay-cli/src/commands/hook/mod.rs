//! `relay hook`. Whatever goes wrong, it ends soon and with 0: clients take 2 to mean "block".

mod connection;
mod files;
mod waiting;

use std::{
    io::{self, IsTerminal, Write},
    panic,
    process::exit,
    thread,
    time::Duration,
};

use clap::Args;
use connection::Connection;
use parking_lot::Mutex;
use relay_core::{
    Process,
    hooks::{Dialect, HookEvent, HookMemory, Moment},
};
use serde_json::Value;

use crate::{
    agent::{
        journal::{self, Journal},
        process,
    },
    context::Globals,
    failure::{Failure, Outcome},
    output::Output,
    terminal::Format,
};

/// The longest that a hook holds up its client.
pub(crate) const PATIENCE: Duration = Duration::from_secs(3);
/// The longest that a waiting hook lives. The next turn starts another.
pub(crate) const WAIT_LIFETIME: Duration = Duration::from_secs(7 * 24 * 60 * 60);
/// With this, Claude Code starts a turn and shows the model the hook's standard error.
const WAKE: u8 = 2;

const NO_ANSWER: &str = "the relay gave no answer in time";
/// What to print if the hook runs out of time before it has printed anything else.
static IF_LATE: Mutex<Option<Value>> = Mutex::new(None);

const GUEST_NOTICE: &str = "From the relay: this conversation is also open in another process, which \
keeps its session, mail, claims and jobs. Here you have a new session.";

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
        if self.wait {
            exit_after(WAIT_LIFETIME, || {});
        } else {
            exit_after(PATIENCE, || {
                say_if_unanswered();
                complain(&format!("gave up after {PATIENCE:?}; any mail stays in the inbox"));
            });
        }
        match panic::catch_unwind(|| self.serve(globals)) {
            Ok(Err(Failure::Quiet(WAKE))) => return Err(Failure::Quiet(WAKE)),
            Ok(Err(failure)) => complain(&failure),
            Ok(Ok(())) => {}
            Err(_) => say_if_unanswered(),
        }
        Ok(())
    }

    fn serve(&self, globals: Globals) -> Outcome {
        let mut event =
            HookEvent::read(self.client, io::stdin().lock()).inspect_err(|_| drain_input())?;
        // A worker has a session already, and a second would only stand in the way of its claims.
        if event.moment.is_none() || crate::agent::shell::worker().is_some() {
            return Ok(());
        }
        *IF_LATE.lock() = event.unchecked(&HookMemory::unkept(), NO_ANSWER);
        let client = self.client_process();
        let journal = client.clone().and_then(|client| Journal::of(self.client, client));
        if let Some(journal) = &journal {
            if self.client == Dialect::Cursor {
                journal.find_parent(&mut event);
            }
            event.native_id = journal.name_for(&event.native_id);
        }
        let connection = Connection { globals, client, journal: journal.as_ref() };
        match (self.wait, self.client) {
            (false, _) => answer(event, connection),
            (true, Dialect::Claude) => waiting::run(event, connection),
            (true, _) => Err(Failure::invalid("--wait is only for claude")),
        }
    }

    fn client_process(&self) -> Option<Process> {
        let named = (self.client == Dialect::Claude).then(process::named_by_claude);
        named.flatten().or_else(process::client)
    }
}

fn answer(mut event: HookEvent, connection: Connection<'_>) -> Outcome {
    let journal = connection.journal;
    if let Some(journal) = journal
        && event.subagent.is_none()
    {
        journal.begin(&event);
    }
    let before = journal.map(|journal| journal.read().memory(&event.native_id)).unwrap_or_default();
    let mut memory = before.clone();
    *IF_LATE.lock() = event.unchecked(&before, NO_ANSWER);
    let answered = if is_guest_arriving(&event) {
        memory.owe_briefing();
        print(&event.output(GUEST_NOTICE.to_owned())).map(|()| true)
    } else {
        connection.open(&mut event).and_then(|session| {
            let Some(session) = session else { return Ok(false) };
            let output = session
                .caller
                .run(event.respond_with(&mut memory, |request| session.call(request)))?;
            if let (None, Some(trouble)) = (&output, session.trouble) {
                return Err(trouble.into());
            }
            // Printed before the store is closed, which can take a while.
            IF_LATE.lock().take();
            output.iter().try_for_each(print)?;
            Ok(output.is_some())
        })
    };
    let is_unsaid = IF_LATE.lock().take().is_some();
    if let (Err(failure), true) = (&answered, is_unsaid) {
        event.unchecked(&before, failure).iter().try_for_each(print)?;
    }
    if let Some(journal) = journal {
        if answered.is_ok() && memory != before {
            journal.remember(&event.native_id, &memory);
        }
        if event.moment == Some(Moment::Stop)
            && event.subagent.is_none()
            && !matches!(answered, Ok(true))
        {
            journal.rest(&event.native_id);
        }
    }
    answered.map(drop)
}

/// A second look at a conversation opens no session until someone writes in it.
fn is_guest_arriving(event: &HookEvent) -> bool {
    event.moment == Some(Moment::Start) && journal::is_guest(&event.native_id)
}

fn print(output: &Value) -> Outcome {
    Ok(writeln!(io::stdout().lock(), "{output}")?)
}

fn say_if_unanswered() {
    let last_words = IF_LATE.lock().take();
    let _it_ends_anyway = last_words.iter().try_for_each(print);
}

/// Ends a hook whose own arguments are wrong, and which can therefore check nothing.
pub(crate) fn give_up(client: Option<Dialect>) {
    if let Some(client) = client
        && !io::stdin().is_terminal()
    {
        exit_after(PATIENCE, || {});
        let event = HookEvent::read(client, io::stdin().lock()).ok();
        let cause = "the hook's command line is wrong; `relay setup` writes it afresh";
        *IF_LATE.lock() = event.and_then(|event| event.unchecked(&HookMemory::unkept(), cause));
        say_if_unanswered();
    }
    drain_input();
}

fn complain(what: &dyn std::fmt::Display) {
    Output::new(Format::Text).remark(format!("relay: {what}"));
}

fn exit_after(limit: Duration, last_words: fn()) {
    let _better_late_than_failed = thread::Builder::new().spawn(move || {
        thread::sleep(limit);
        // Taken so that the exit cannot cut the hook's output short.
        let _output = io::stdout().lock();
        last_words();
        exit(0)
    });
}

/// A client may count a write that was not read to its end as a failed hook.
fn drain_input() {
    if !io::stdin().is_terminal() {
        exit_after(PATIENCE, || {});
        let _nothing_more_to_do = io::copy(&mut io::stdin(), &mut io::sink());
    }
}
