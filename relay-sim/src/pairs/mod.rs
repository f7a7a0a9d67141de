//! Two paired relays, their agents, and a network between them that cannot be trusted.
//!
//! Each relay is a workspace of its own. Two diallers compete, as two servers on one store would.

mod checks;
mod network;

use std::{cell::Cell, time::Duration};

use network::{Network, NetworkFault};
use proptest::{collection::vec, prelude::*};
use relay_core::*;
use serde::{Deserialize, Serialize};

use crate::{ActorResult, Conditions, Failure, Node, Run, Simulation, simulation::Stage};

/// The first dials the second, and each calls the other by these names.
const RELAYS: [&str; 2] = ["laptop", "rack"];
/// Each relay has agents with these handles. Three, so that a chain can go on to a stranger.
const HANDLES: [&str; 3] = ["a", "b", "c"];
const MAX_STEPS: usize = 64;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Pairing {
    /// What each relay's agents do, one thing after another.
    pub steps: [Vec<Step>; 2],
    /// What befalls each exchange in turn. Past its end, nothing does.
    pub mishaps: Vec<NetworkFault>,
}

/// The numbers are agents, counted around the handles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Step {
    /// From an agent here to one over there.
    Note(u8, u8),
    Ask(u8, u8),
    /// Every agent answers what it was asked, and passes its latest note on to the next one there.
    Forward,
    /// From one agent here to another.
    Tell(u8, u8),
    /// The owner writes to an agent, which starts its chain afresh.
    Speak(u8),
    Sleep(u8),
}

impl Pairing {
    pub(crate) fn strategy() -> impl Strategy<Value = Self> {
        let step = (0..12u8, 0..3u8, 0..3u8, 1..90u8).prop_map(|(kind, a, b, span)| match kind {
            0..=2 => Step::Note(a, b),
            3 => Step::Ask(a, b),
            4..=7 => Step::Forward,
            8 => Step::Tell(a, b),
            9 => Step::Speak(a),
            _ => Step::Sleep(span),
        });
        ([vec(step.clone(), 2..10), vec(step, 2..10)], vec(NetworkFault::strategy(), 0..16))
            .prop_map(|(steps, mishaps)| Self { steps, mishaps })
    }

    pub(crate) fn is_too_long(&self) -> bool {
        self.steps.iter().map(Vec::len).chain([self.mishaps.len()]).any(|len| len > MAX_STEPS)
    }

    pub(crate) fn run(&self, conditions: &Conditions, limits: &Limits) -> Result<Run, Failure> {
        let network = &Network::new(&self.mishaps);
        let done = &[Cell::new(0), Cell::new(0)];
        let is_idle = || (0..2).all(|side| done[side].get() == self.steps[side].len());
        let mut simulation = Simulation::new(conditions.clone())
            .limits(limits.clone())
            .max_steps(100_000)
            .before("the owners", async |node| set_up(&node, network).await)
            .add("the rack's server", Stage::Race, 1, async |node| {
                network.until_closed(network.serve(&node)).await
            })
            .add("the judge", Stage::Race, 0, async |node| {
                while !is_idle() || !is_drained(&node).await.unwrap_or(false) {
                    node.sleep(Duration::from_secs(10)).await;
                }
                network.close();
                Ok(())
            });
        for engine in [0, 2] {
            simulation = simulation.add("a dialler", Stage::Race, engine, async |node| {
                let laptop = workspace(&node, 0)?;
                let connection = network.connect(&node);
                network.until_closed(async { Ok(laptop.dial(RELAYS[1], &connection).await?) }).await
            });
        }
        for (side, done) in done.iter().enumerate() {
            simulation = simulation.add(RELAYS[side], Stage::Race, side, async move |node| {
                while let Some(&step) = self.steps[side].get(done.get()) {
                    // Refusals are part of the test, and the checks go by what was stored.
                    let _refused = perform(&node, side, step).await;
                    done.set(done.get() + 1);
                }
                Ok(())
            });
        }
        let mut report =
            simulation.after("the last word", async |node| settle(&node).await).run()?;
        match checks::check(&report.history, limits, &mut report.coverage) {
            Ok(()) => Ok(report),
            Err(violation) => Err(Failure { violation, report }),
        }
    }
}

fn workspace(node: &Node, side: usize) -> Result<Workspace> {
    node.relay().workspace(RELAYS[side])
}

fn handle(agent: u8) -> &'static str {
    HANDLES[usize::from(agent) % HANDLES.len()]
}

async fn set_up(node: &Node, network: &Network) -> ActorResult {
    for side in 0..2 {
        let own = workspace(node, side)?;
        let other = RELAYS[1 - side];
        let paired = own.call(SetPair::new(other, PairLevel::Prompt).key(side == 1)).await?;
        if let Some(key) = paired.key {
            network.set_key(key);
        }
        for handle in HANDLES {
            own.open(Open::new("sim", handle).handle(handle)).await?;
            own.call(UnlockPair::new(other, handle)).await?;
        }
    }
    settle(node).await
}

async fn perform(node: &Node, side: usize, step: Step) -> Result<()> {
    let own = workspace(node, side)?;
    let agent = |agent: u8| own.attach(Open::new("sim", handle(agent)));
    let there = |agent: u8| format!("{}/{}", RELAYS[1 - side], handle(agent));
    let note = |to: String| Post::note("Pass it on").to([to]);
    match step {
        Step::Note(from, to) => agent(from)?.call(note(there(to))).await.map(drop),
        Step::Ask(from, to) => agent(from)?.call(Ask::new(there(to), "Well?")).await.map(drop),
        Step::Tell(from, to) => agent(from)?.call(note(handle(to).into())).await.map(drop),
        Step::Speak(to) => {
            own.person(MemberId::owner()).call(note(handle(to).into())).await.map(drop)
        }
        Step::Sleep(seconds) => {
            node.sleep(Duration::from_secs(seconds.into())).await;
            Ok(())
        }
        Step::Forward => {
            node.sleep(Duration::from_secs(1)).await;
            for (number, _) in (0..).zip(HANDLES) {
                let me = agent(number)?;
                let mail = me.call(Check::new()).await?.inbox.messages;
                for question in mail.iter().filter(|message| message.kind == MessageKind::Question)
                {
                    me.call(Answer::new(&question.id, "Yes.")).await?;
                }
                if let Some(latest) = mail.iter().rfind(|message| message.kind == MessageKind::Note)
                {
                    let sender = (0..).zip(HANDLES).find(|(_, it)| latest.from.ends_with(it));
                    me.call(note(there(sender.map_or(0, |(at, _)| at + 1)))).await?;
                }
            }
            Ok(())
        }
    }
}

async fn is_drained(node: &Node) -> Result<bool> {
    for side in 0..2 {
        if workspace(node, side)?.call(ListPairs::new()).await?.pairs.iter().any(|p| p.queued > 0) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Exchanges with no network in between until all is said, since a commit that was given up for
/// lost may have landed after the judge last looked.
async fn settle(node: &Node) -> ActorResult {
    let mut batch = None;
    for turn in 0..200 {
        let mut exchange = Exchange::new().relay(RELAYS[1 - turn % 2]);
        exchange.batch = batch;
        let ours = workspace(node, turn % 2)?.call(exchange).await?;
        if turn >= 2 && is_drained(node).await? {
            return Ok(());
        }
        if ours.held {
            node.sleep(Duration::from_secs(60)).await;
        }
        batch = Some(ours.batch);
    }
    Err("the two relays never drained their outboxes".into())
}
