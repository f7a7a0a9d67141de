//! `relay harness activity`.

use std::time::Duration;

use clap::Args;
use relay_harness::{
    Harness, Home, Locator,
    activity::{Activity, Monitor, Query},
};

use super::{homes, or_dash};
use crate::{failure::Outcome, output::Output, table::Table};

const WATCH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Debug, Args)]
pub(crate) struct ActivityArgs {
    /// Look only in these homes [default: each harness's own]
    #[arg(long = "home", value_name = "HARNESS[=DIR]")]
    homes: Vec<Home>,
    /// Only these sessions
    #[arg(long = "session", value_name = "HARNESS:ID", value_parser = locator, conflicts_with = "pids")]
    sessions: Vec<Locator>,
    /// Only sessions under these processes
    #[arg(long = "pid", value_name = "PID")]
    pids: Vec<u32>,
    /// Keep running, and print each change
    #[arg(long)]
    watch: bool,
}

fn locator(text: &str) -> Result<Locator, String> {
    let (harness, id) = text.split_once(':').ok_or("expected HARNESS:ID, such as codex:0199ab")?;
    Ok(Locator::new(harness.parse::<Harness>().map_err(|error| error.to_string())?, id))
}

pub(super) fn show(args: ActivityArgs, output: &Output) -> Outcome {
    let mut monitor = Monitor::new(homes(args.homes, Harness::has_activity))?;
    let query = match (args.sessions.is_empty(), args.pids.is_empty()) {
        (false, _) => Query::locators(args.sessions)?,
        (_, false) => Query::under(args.pids)?,
        _ => Query::all(),
    };
    if args.watch {
        return watch(monitor, query, &output.until_unread());
    }
    let report = monitor.report(&query);
    output.data(&report, |output| {
        report.unreadable.iter().for_each(|file| output.remark(file));
        let mut table = Table::new(["HARNESS", "SESSION", "PRESENCE", "TURN", "PID", "DETAIL"]);
        report.sessions.iter().for_each(|session| table.row(row(session).map(Into::into)));
        output.table(&table, "No session shows any activity.")
    })
}

fn watch(monitor: Monitor, query: Query, output: &Output) -> Outcome {
    let mut subscription = monitor.subscribe(query);
    loop {
        let changes = subscription.poll();
        changes.unreadable.iter().for_each(|file| output.remark(file));
        for change in changes.transitions {
            output.data(&change, |output| {
                output.line(row(&change.now).join("  ").replace('\n', " "))
            })?;
        }
        std::thread::sleep(WATCH_INTERVAL);
    }
}

fn row(session: &Activity) -> [String; 6] {
    let Activity { locator, presence, turn, pid, evidence, .. } = session;
    let detail =
        evidence.as_ref().and_then(|it| it.waiting_for.as_ref().or(it.native_state.as_ref()));
    let harness = locator.harness.to_string();
    let id = locator.native_id.clone();
    [harness, id, presence.to_string(), turn.to_string(), or_dash(*pid), or_dash(detail)]
}
