//! `relay who`.

use std::collections::HashSet;

use clap::Args;
use relay_core::{Discover, Discovery, Presence, Session, SessionState};

use crate::{
    caller::BlockingCaller,
    context::Context,
    failure::Outcome,
    output::ago,
    table::{Cell, Table},
    terminal::Tone,
};

#[derive(Debug, Args)]
pub(crate) struct Who {
    /// Only sessions with one of these words in their task or checkout
    topic: Vec<String>,
    /// Only this member's sessions
    #[arg(long, value_name = "NAME")]
    person: Option<String>,
    /// Also people, closed sessions, and those silent for a week
    #[arg(long, short)]
    all: bool,
    /// At most this many sessions
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..))]
    limit: u32,
}

impl Who {
    pub(crate) fn run(self, context: &Context) -> Outcome {
        let mut search = Discover::new().include_inactive(self.all).include_closed(self.all);
        search.include_people = self.all;
        search.person = self.person;
        search.topic = Some(self.topic.join(" ")).filter(|words| !words.is_empty());

        let found = find(&context.administrator()?, search, self.limit)?;
        context.output.data(&found, |output| {
            let mut table =
                Table::new(["HANDLE", "PRESENCE", "SEEN", "PERSON", "HARNESS", "CHECKOUT", "TASK"]);
            let mut sessions: Vec<_> = found.sessions.iter().collect();
            sessions.sort_by_key(|session| session.presence == Presence::Offline);
            for session in sessions {
                table.row(row(session));
            }
            output.table(&table, "No sessions. `relay setup` connects a coding agent.")?;
            if found.next_offset.is_some() || found.capped {
                output.remark("There are more; give a topic, or raise --limit.");
            }
            output.damaged(&found.damaged);
            Ok(())
        })
    }
}

/// Up to `limit` matches, from as many pages as that takes. Those that are there come first, and of
/// the rest it takes only the latest, unless the search is for old ones.
pub(super) fn find(caller: &BlockingCaller, search: Discover, limit: u32) -> Outcome<Discovery> {
    const ENDED: usize = 100;
    const LARGEST_PAGE: u32 = 1_000;
    let mut found = caller.call(search.clone())?;
    while let Some(offset) = found.next_offset.filter(|&offset| offset < limit) {
        let ended = found.sessions.iter().filter(|session| session.presence == Presence::Offline);
        let ended = ended.count();
        if ended >= ENDED && !search.include_inactive {
            break;
        }
        // Each page reads every live session, so the pages grow.
        let mut size = offset.saturating_mul(4).min(limit - offset).min(LARGEST_PAGE);
        if ended > 0 && !search.include_inactive {
            size = size.min(u32::try_from(ENDED - ended).unwrap_or(size));
        }
        let mut page = caller.call(search.clone().offset(offset).limit(size))?;
        // A session that calls between two pages moves to the front and shifts the rest.
        let known: HashSet<_> = found.sessions.iter().map(|session| &session.id).collect();
        page.sessions.retain(|session| !known.contains(&session.id));
        found.sessions.append(&mut page.sessions);
        found.next_offset = page.next_offset;
        found.total = page.total;
        found.capped = page.capped;
    }
    if found.sessions.len() > limit as usize {
        found.sessions.truncate(limit as usize);
        found.next_offset = Some(limit);
    }
    Ok(found)
}

pub(super) fn presence(session: &Session) -> Cell {
    match (session.state, session.presence) {
        (SessionState::Open, Presence::Online | Presence::Idle) if session.needs_input => {
            Cell::toned("waiting", Tone::Warning)
        }
        (SessionState::Open, Presence::Online | Presence::Idle) if session.error.is_some() => {
            Cell::toned("error", Tone::Warning)
        }
        (SessionState::Open, Presence::Online) if session.working => {
            Cell::toned("working", Tone::Good)
        }
        (SessionState::Open, Presence::Online) => Cell::toned(session.presence, Tone::Good),
        (SessionState::Open, Presence::Idle) => Cell::toned(session.presence, Tone::Warning),
        (SessionState::Open, presence) => Cell::toned(presence, Tone::Faint),
        (state, _) => Cell::toned(state, Tone::Faint),
    }
}

fn row(session: &Session) -> [Cell; 7] {
    let checkout = match &session.branch {
        Some(branch) => format!("{} ({branch})", session.checkout),
        None => session.checkout.clone(),
    };
    [
        Cell::toned(&session.handle, Tone::Strong),
        presence(session),
        ago(session.last_seen).into(),
        (&session.person).into(),
        (&session.harness).into(),
        checkout.into(),
        (&session.recap).into(),
    ]
}
