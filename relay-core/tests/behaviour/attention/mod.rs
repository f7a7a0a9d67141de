mod delivery;
mod events;
mod schedules;
mod user_questions;

use relay_core::{Happening::*, blocking::Client, *};

use crate::{
    teams::{approval, approve, supervised},
    world::*,
};

pub(crate) fn report(session: &Client, happening: Happening) {
    session.call(Report::new(happening)).unwrap();
}

fn turn(session: &Client, reply: &str) {
    report(session, UserPrompt);
    session.call(Report::new(TurnEnded).text(reply)).unwrap();
}

fn watch(names: &[&str], events: &[WatchEvent]) -> Subscribe {
    Subscribe::new().sessions(names.iter().copied()).events(events.iter().copied())
}

/// Reads a watcher's mail, and gives each notice as its events without their times.
fn notices(watcher: &Client) -> Vec<Vec<String>> {
    let event = |line: &str| {
        line.strip_prefix("- ").map_or(line, |line| line.split_once(' ').unwrap().1).to_owned()
    };
    let messages = watcher.call(Check::new()).unwrap().inbox.messages;
    messages.iter().map(|notice| notice.text.lines().skip(1).map(event).collect()).collect()
}

fn told(watcher: &Client) -> Vec<String> {
    notices(watcher).concat()
}

const NOTHING: [&str; 0] = [];
