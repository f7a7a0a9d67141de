//! Costs that must not grow with the size of a workspace.
//!
//! They run in memory and with no cache, where no sync and no earlier read could hide a growth.

use std::time::Duration;

use relay_core::{
    Acknowledge, Check, CreateSchedule, Link, Preset, SetScope,
    blocking::{Relay, SessionClient},
    host::{Clock, ManualClock, SystemClock},
};
use relay_store_memory::MemoryStore;

use super::Figures;
use crate::{
    Result,
    figure::{Ratio, Spread, Target::AtMost},
    site::Site,
    team::{self, Caller, TEXT, conversation, in_threads, note},
    timing::{micros, times},
};

/// The deepest session of a tree, which writes to its parent under a list at every level.
fn leaf(size: usize, depth: usize) -> Result<[Caller; 1]> {
    let team = team::workspace(team::builder(MemoryStore::new()).limits(team::uncached()))?;
    let open = |nth| team.open(conversation(&format!("node-{nth}")));
    let sessions = (0..size).map(open).collect::<relay_core::Result<Vec<_>>>()?;
    for (nth, session) in sessions.iter().enumerate().skip(1) {
        // The first few are the spine, and the rest hang from it.
        session.call(Link::new(sessions[(nth - 1) % (depth - 1)].id()))?;
    }
    for session in sessions[..depth].iter().rev() {
        session.call(SetScope::new().preset(Preset::Tree))?;
    }
    let session = sessions[depth - 1].clone();
    let to = sessions[depth - 2].id().clone();
    if session.call(note(open(size)?.id())).is_ok() {
        return Err("the scope let a message out of the tree".into());
    }
    Ok([Caller { session, to }])
}

pub(super) fn scope(site: &Site) -> Figures {
    let size = site.scaled(1_000, 40);
    let large = leaf(size, 8)?;
    let small = leaf(10, 8)?;
    let deep = leaf(size, 32)?;
    let [large, small, deep] = times(
        site,
        [
            &mut |until| in_threads(&large, until),
            &mut |until| in_threads(&small, until),
            &mut |until| in_threads(&deep, until),
        ],
    )?;
    let what = "A scoped send at depth 8 in a tree of 1,000 sessions, against one of 10";
    let by_depth = "At depth 32 against depth 8, both among 1,000";
    Ok(vec![
        Ratio::new("scope_size", what, "µs", large, small).aiming(AtMost(1.5)),
        Ratio::new("scope_depth", by_depth, "µs", deep, large).aside(),
    ])
}

/// A workspace in which one schedule comes due every five minutes, and the rest in 300 days.
struct Calendar {
    relay: Relay,
    clock: ManualClock,
    prompted: SessionClient,
}

impl Calendar {
    fn new(schedules: u64) -> Result<Self> {
        let clock = ManualClock::new(SystemClock.now());
        let relay = team::builder(MemoryStore::new()).limits(team::uncached());
        let relay = Relay::from(relay.clock(clock.clone()).build());
        let team = relay.workspace("shop")?;
        let prompted = team.open(conversation("prompted"))?;
        prompted.call(CreateSchedule::new(TEXT).every_minutes(5_u32))?;
        for nth in 1..schedules {
            let at = clock.now() + Duration::from_secs(300 * 86_400 + nth);
            let setter = team.open(conversation(&format!("setter-{}", nth / 20)))?;
            setter.call(CreateSchedule::new(TEXT).at(at))?;
        }
        Ok(Self { relay, clock, prompted })
    }

    fn tick(&self) -> Result<f64> {
        self.clock.advance(Duration::from_secs(5 * 60));
        let (time, _) = micros(|| self.relay.tick())?;
        let [prompt] = &self.prompted.call(Check::new())?.inbox.messages[..] else {
            return Err("a tick did not fire exactly one schedule".into());
        };
        self.prompted.call(Acknowledge::one(&prompt.id))?;
        Ok(time)
    }
}

pub(super) fn schedules(site: &Site) -> Figures {
    let full = Calendar::new(site.scaled(10_000, 30))?;
    let empty = Calendar::new(1)?;
    let pairs = (0..site.scaled(2_000, 3)).map(|_| Ok((full.tick()?, empty.tick()?)));
    let (full, empty): (Vec<_>, Vec<_>) = pairs.collect::<Result<_>>()?;
    let what = "A tick that fires one of 10,000 schedules, against the only one";
    let ratio = Ratio::new("schedule_tick", what, "µs", Spread::of(&full), Spread::of(&empty));
    Ok(vec![ratio.aiming(AtMost(1.5))])
}
