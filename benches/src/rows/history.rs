//! Whether settled history slows anything down.

use std::{path::Path, time::Duration};

use relay_core::{
    Acknowledge, Check, Close, Discover, Timestamp,
    blocking::{Relay, SessionClient},
    host::{Clock, ManualClock, SystemClock},
};
use relay_store_sqlite::{Durability, SqliteOptions, SqliteStore};

use super::Figures;
use crate::{
    Result,
    figure::{Ratio, Spread, Target::AtMost},
    site::Site,
    team::{self, conversation, note, together},
    timing::micros,
};

const OPERATIONS: [&str; 4] = ["send", "check", "discovery", "tick"];

/// Writes a history through the real commands. The sessions that are timed later have the most of
/// it: `sender` wrote every message, and `reader` acknowledged half.
fn fill(path: &Path, at: Timestamp, messages: usize, closed: usize) -> Result {
    let mut limits = team::limits();
    limits.batch = 2_000;
    let store = SqliteOptions::new().durability(Durability::ProcessCrash).open(path)?;
    let team = team::workspace(team::builder(store).limits(limits).clock(ManualClock::new(at)))?;
    let sender = team.open(conversation("sender"))?;
    let reader = team.open(conversation("reader"))?;
    let each = messages / closed / 2;
    for first in (0..closed).step_by(10) {
        let open = |nth| team.open(conversation(&format!("past-{nth}")));
        let past = (first..first + 10).map(open).collect::<relay_core::Result<Vec<_>>>()?;
        let inboxes: Vec<_> = past.iter().chain([&reader; 10]).collect();
        let notes = inboxes.iter().flat_map(|to| (0..each).map(|_| note(to.id())));
        let sent = together(notes.map(|note| sender.as_async().call(note)))?;
        let acknowledgements = inboxes.iter().zip(sent.chunks(each)).flat_map(|(session, sent)| {
            sent.chunks(10).map(|some| {
                let ids = some.iter().map(|sent| &sent.message_id);
                session.as_async().call(Acknowledge::new().message_ids(ids))
            })
        });
        together(acknowledgements)?;
        together(past.iter().map(|session| session.as_async().call(Close::new())))?;
    }
    // Or the first timed commits would wait for all of this to reach the disk.
    drop((team, sender, reader));
    Ok(std::fs::File::open(path)?.sync_all()?)
}

struct Subject {
    relay: Relay,
    clock: ManualClock,
    sender: SessionClient,
    reader: SessionClient,
    samples: [Vec<f64>; 4],
}

impl Subject {
    fn new(site: &Site, (messages, closed): (usize, usize)) -> Result<Self> {
        let path = site.file();
        let clock = ManualClock::new(SystemClock.now());
        fill(&path, clock.now(), messages, closed)?;
        let relay = team::builder(SqliteStore::open(&path)?).limits(team::uncached());
        let relay = Relay::from(relay.clock(clock.clone()).build());
        let team = relay.workspace("shop")?;
        let open = |name| team.open(conversation(name));
        let sender = open("sender")?;
        let reader = open("reader")?;
        Ok(Self { relay, clock, sender, reader, samples: Default::default() })
    }

    /// Sends a message, reads it, looks for peers, and has a tick expire the message.
    fn cycle(&mut self) -> Result {
        let (send, _) = micros(|| self.sender.call(note(self.reader.id()).ttl_seconds(1_u32)))?;
        let (check, checked) = micros(|| self.reader.call(Check::new()))?;
        let (discovery, found) = micros(|| self.sender.call(Discover::new()))?;
        self.clock.advance(Duration::from_secs(2));
        let (tick, _) = micros(|| self.relay.tick())?;
        if (checked.inbox.pending, found.total) != (1, 1) {
            return Err("the history is not settled".into());
        }
        let times = [send, check, discovery, tick];
        for (samples, time) in self.samples.iter_mut().zip(times) {
            samples.push(time);
        }
        Ok(())
    }
}

pub(super) fn history(site: &Site) -> Figures {
    let mut large = Subject::new(site, site.scaled((1_000_000, 10_000), (400, 20)))?;
    let mut small = Subject::new(site, (100, 10))?;
    for _ in 0..site.scaled(200, 3) {
        large.cycle()?;
        small.cycle()?;
    }
    let compare = |nth: usize| {
        let name = format!("history_{}", OPERATIONS[nth]);
        let what = format!("A {}", OPERATIONS[nth]);
        let [large, small] = [&large, &small].map(|subject| Spread::of(&subject.samples[nth]));
        Ratio::new(&name, &what, "µs", large, small)
    };
    let each = [0, 1, 2, 3].map(compare);
    let worst =
        each.iter().max_by(|a, b| a.ratio.total_cmp(&b.ratio)).ok_or("nothing was timed")?;
    let what = "The worst of four blocking calls on SQLite, with 1,000,000 settled messages and \
                10,000 closed sessions, against 100 and 10";
    let worst = Ratio::new("history", what, "µs", worst.ours, worst.against);
    Ok([worst.aiming(AtMost(1.5))].into_iter().chain(each.map(Ratio::aside)).collect())
}
