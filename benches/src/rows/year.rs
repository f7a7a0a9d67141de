//! Whether a relay under a retention is, after a year, as it was after a month.

use std::{path::Path, time::Duration};

use relay_core::{
    Answer, Ask, Check, Configure, CreateSchedule, Discover, Happening, Leave, Post, Report,
    Subscribe, Timestamp,
    blocking::{Relay, SessionClient, Workspace},
    host::{Clock, ManualClock, SeededRandom, SystemClock},
};
use relay_store_sqlite::{Durability, SqliteOptions, SqliteStore};

use super::Figures;
use crate::{
    Result,
    figure::{Ratio, Spread, Target::AtMost},
    site::Site,
    team::{self, conversation, note, request_id},
    timing::micros,
};

const AGENTS: usize = 20;
const DAY: u32 = 86_400;
const OPERATIONS: [&str; 3] = ["send", "check", "discovery"];

struct Team {
    workspace: Workspace,
    clock: ManualClock,
    agents: Vec<SessionClient>,
    conversations: usize,
}

impl Team {
    fn open(store: &SqliteStore, now: Timestamp, limits: relay_core::Limits) -> Result<Self> {
        let clock = ManualClock::new(now);
        let random = SeededRandom::new(now.millis().unsigned_abs());
        let builder = team::builder(store.clone()).limits(limits).clock(clock.clone());
        let workspace = Relay::from(builder.random(random).build()).workspace("shop")?;
        let agent = |nth| workspace.open(conversation(&format!("agent-{nth}")));
        let agents = (0..AGENTS).map(agent).collect::<relay_core::Result<_>>()?;
        Ok(Self { workspace, clock, agents, conversations: 0 })
    }

    fn set_routines(&self) -> Result {
        self.workspace.call(Configure::new().retention_seconds(7 * DAY))?;
        for agent in &self.agents {
            agent.call(CreateSchedule::new("Look at CI").every_minutes(240))?;
        }
        self.agents[0].call(Subscribe::new().sessions(["all"]))?;
        Ok(())
    }

    /// A conversation asks an agent something. Some leave things running, and some never leave.
    fn converse(&mut self) -> Result {
        self.conversations += 1;
        let nth = self.conversations;
        let agent = &self.agents[nth % AGENTS];
        let visitor = self.workspace.open(conversation(&format!("visitor-{nth}")))?;
        visitor.call(Report::new(Happening::TurnStarted))?;
        let asked = visitor.call(Ask::new(agent.id(), team::TEXT).request_id(request_id()))?;
        while agent.call(Check::new())?.inbox.has_more {}
        agent.call(Answer::new(asked.message_id, team::TEXT))?;
        visitor.call(Check::new())?;
        visitor.call(Report::new(Happening::TurnEnded))?;
        match nth % 100 {
            0 => drop(visitor.call(Subscribe::new().sessions(["all"]))?),
            1..=5 => drop(visitor.call(CreateSchedule::new("Look at CI").every_minutes(60))?),
            6..=10 => drop(agent.call(Post::note(team::TEXT))?),
            _ => {}
        }
        if !nth.is_multiple_of(10) {
            visitor.call(Leave::new().ended(true))?;
        }
        Ok(())
    }

    fn live(&mut self, days: u32, a_day: u32) -> Result {
        for _ in 0..days * a_day {
            self.converse()?;
            self.clock.advance(Duration::from_secs((DAY / a_day).into()));
        }
        Ok(())
    }

    fn time_calls(&self, samples: &mut [Vec<f64>; 3]) -> Result {
        let [sender, reader] = [&self.agents[1], &self.agents[2]];
        samples[0].push(micros(|| sender.call(note(reader.id())))?.0);
        samples[1].push(micros(|| reader.call(Check::new()))?.0);
        samples[2].push(micros(|| sender.call(Discover::new()))?.0);
        Ok(())
    }
}

/// A copy of the store as it is, page for page, and its size in megabytes.
fn copy(site: &Site, path: &Path, now: Timestamp) -> Result<(Team, f64)> {
    let copy = site.file();
    rusqlite::Connection::open(path)?.backup(rusqlite::MAIN_DB, &copy, None::<fn(_)>)?;
    let megabytes = copy.metadata()?.len() as f64 / 1e6;
    Ok((Team::open(&SqliteStore::open(copy)?, now, team::uncached())?, megabytes))
}

pub(super) fn year(site: &Site) -> Figures {
    let (month, year, a_day) = site.scaled((30, 365, 200), (1, 2, 10));
    let path = site.file();
    let store = SqliteOptions::new().durability(Durability::ProcessCrash).open(&path)?;
    let mut team = Team::open(&store, SystemClock.now(), team::limits())?;
    team.set_routines()?;
    team.live(month, a_day)?;
    let (young, young_size) = copy(site, &path, team.clock.now())?;
    team.live(year - month, a_day)?;
    let (old, old_size) = copy(site, &path, team.clock.now())?;
    if let Some(problem) = team.workspace.doctor()?.problems.first() {
        return Err(format!("{} {}", problem.record, problem.fault).into());
    }

    let mut samples = [Default::default(), Default::default()];
    for _ in 0..site.scaled(300, 3) {
        old.time_calls(&mut samples[0])?;
        young.time_calls(&mut samples[1])?;
    }
    let [old_size, young_size] = [old_size, young_size].map(|size| Spread::of(&[size]));
    let mut each = vec![Ratio::new("year_size", "The file", "MB", old_size, young_size)];
    for (nth, name) in OPERATIONS.into_iter().enumerate() {
        let [old, young] = samples.each_ref().map(|samples| Spread::of(&samples[nth]));
        each.push(Ratio::new(&format!("year_{name}"), &format!("A {name}"), "µs", old, young));
    }
    let worst =
        each.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)).ok_or("nothing was timed")?;
    let what = "The worst of the file's size and three calls on SQLite, at day 365 against day 30: \
                20 agents and 200 conversations a day, with schedules, subscriptions and a 7-day retention";
    let worst = Ratio::new("year", what, &worst.unit, worst.ours, worst.against);
    Ok([worst.aiming(AtMost(1.2))].into_iter().chain(each.into_iter().map(Ratio::aside)).collect())
}
