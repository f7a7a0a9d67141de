//! Everything that a run leaves to chance, as plain data that can be saved and shrunk.

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    strategy::ValueTree,
    test_runner::{Config, RngAlgorithm, TestRng, TestRunner},
};
use relay_core::host::{Random, SeededRandom};
use serde::{Deserialize, Serialize};

/// The surroundings of one run. The same actors under the same conditions do the same, step by step.
///
/// The default is one engine on an optimistic store, with no fault and no needless switch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Conditions {
    /// Seeds the ids, revisions and secrets that the engines draw.
    pub seed: u64,
    /// How many engines share the store, from 1 to 8. Actors are dealt to them in turn.
    pub engines: u8,
    /// How the store keeps writers apart.
    pub store_kind: StoreKind,
    /// Who goes next at each step: 0 is whoever has waited least, 1 the one before, and so on
    /// around. Past its end every choice is 0.
    pub schedule: Vec<u8>,
    /// Each fault, with the step from which it lies in wait.
    pub faults: Vec<(u32, Fault)>,
    /// What [`seeded`](Self::seeded) was given, for a failure to name.
    #[serde(skip)]
    pub(crate) drawn_from: Option<u64>,
}

/// How a store keeps writers apart.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum StoreKind {
    /// No locks: a load or a commit conflicts once the revision has moved. Like the memory store.
    #[default]
    Optimistic,
    /// Writers queue for a lock and readers see a snapshot. Like SQLite.
    Locking,
    /// Optimistic until a race is lost, and then locking. Commits announce whom they concern. Like
    /// PostgreSQL.
    Hybrid,
}

/// Something that goes wrong. One that needs a certain storage call waits for the next such call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// A storage call fails, and has done nothing.
    FailCall,
    /// A commit never arrives, and its engine is told that the outcome is unknown.
    LoseCommit,
    /// A commit lands, and this many steps later its engine is told that the outcome is unknown.
    LoseReply(u8),
    /// An engine is told that a commit's outcome is unknown while the commit has this many steps
    /// still to go.
    LateCommit(u8),
    /// An engine's actors are dropped as it sends a commit, which arrives this many steps later.
    Abandon(u8),
    /// A late commit, after which its engine's calls fail for too long to settle the doubt.
    Partition,
    /// The store misses the next change, and notices it only at its next poll.
    LoseWakeup,
    /// A storage call takes this many seconds, holding whatever lock it has.
    Stall(u16),
    /// An actor of the engine that moved last, counted around them, is dropped and starts again.
    Cancel(u8),
    /// The engine that moved last is dropped with all of its actors, and they start again.
    Crash,
    /// The clock of the engine that moved last is this many seconds wrong from now on.
    Skew(i16),
}

impl Fault {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::FailCall => "fault: a call fails",
            Self::LoseCommit => "fault: a commit is lost",
            Self::LoseReply(_) => "fault: a commit's reply is lost",
            Self::LateCommit(_) => "fault: a commit is late",
            Self::Abandon(_) => "fault: a commit is abandoned",
            Self::Partition => "fault: a partition",
            Self::LoseWakeup => "fault: a wake-up is lost",
            Self::Stall(_) => "fault: a call stalls",
            Self::Cancel(_) => "fault: a caller is dropped",
            Self::Crash => "fault: an engine crashes",
            Self::Skew(_) => "fault: a clock skews",
        }
    }

    fn strategy() -> impl Strategy<Value = Self> {
        (0..19u8, 0..24u8, 1..900u16, -900..900i16).prop_map(
            |(kind, steps, stall, skew)| match kind {
                0 => Self::FailCall,
                1 => Self::LoseCommit,
                2..=4 => Self::LoseReply(steps),
                5..=7 => Self::LateCommit(steps / 2),
                8..=10 => Self::Abandon(steps),
                11 => Self::Partition,
                12 => Self::LoseWakeup,
                13 => Self::Stall(stall),
                14 | 15 => Self::Cancel(steps % 4),
                16 => Self::Crash,
                _ => Self::Skew(skew),
            },
        )
    }
}

impl Conditions {
    pub(crate) const MAX_ENGINES: u8 = 8;

    /// This many engines on this kind of store, with no fault.
    pub fn calm(engines: u8, store_kind: StoreKind) -> Self {
        Self { engines, store_kind, ..Self::default() }
    }

    /// What [`strategy`](Self::strategy) gives for this seed.
    pub fn seeded(seed: u64) -> Self {
        Self { drawn_from: Some(seed), ..tree(&Self::strategy(), seed).current() }
    }

    /// The same faults, all due within the first `steps`. Give it about as many as a run of yours
    /// [takes](crate::Run::steps), or most faults will come too late to strike.
    #[must_use]
    pub fn faults_within(mut self, steps: u32) -> Self {
        for (step, _) in &mut self.faults {
            *step %= steps.max(1);
        }
        self
    }

    /// One to three engines, any kind of store, up to 16 faults, and a schedule that is anywhere
    /// from calm to frantic. It shrinks towards fewer faults and fewer switches.
    pub fn strategy() -> impl Strategy<Value = Self> {
        // Rare switches leave an engine paused for long, and frequent ones find narrow windows.
        let schedule = (select(&[1u8, 4, 12, 32, 32][..]), vec(any::<u8>(), 0..1_200));
        let schedule = schedule.prop_map(|(density, draws)| {
            let choice = |draw: u8| if draw / 8 >= 32 - density { draw % 8 } else { 0 };
            draws.into_iter().map(choice).collect()
        });
        // The nearer of two steps, so that short runs meet faults too.
        let step = (0..500u32, 0..500u32).prop_map(|(a, b)| a.min(b));
        let faults = vec((step, Fault::strategy()), 0..=16);
        let engines = select(&[1u8, 2, 2, 3, 3, 3][..]);
        // Locks leave fewer orders to try.
        let store_kind =
            select(&[StoreKind::Optimistic, StoreKind::Hybrid, StoreKind::Locking][..]);
        (faults, schedule, engines, store_kind, any::<u64>().no_shrink()).prop_map(
            |(faults, schedule, engines, store_kind, seed)| Self {
                drawn_from: None,
                seed,
                engines,
                store_kind,
                schedule,
                faults,
            },
        )
    }

    pub(crate) fn engine_count(&self) -> usize {
        self.engines.clamp(1, Self::MAX_ENGINES).into()
    }
}

/// The value that a strategy has for a seed, ready to shrink.
#[expect(clippy::expect_used, reason = "only a filter can refuse, and these strategies have none")]
pub(crate) fn tree<S: Strategy>(strategy: &S, seed: u64) -> S::Tree {
    let mut bytes = [0; 16];
    SeededRandom::new(seed).fill(&mut bytes);
    let config = Config { failure_persistence: None, ..Config::default() };
    let random = TestRng::from_seed(RngAlgorithm::XorShift, &bytes);
    strategy.new_tree(&mut TestRunner::new_with_rng(config, random)).expect("a value")
}
