//! A simulation as its author sets it up: actors, invariants, and what comes of running them.

use std::{error::Error, fmt, pin::Pin, rc::Rc, sync::Arc, time::Duration};

use relay_core::{
    Limits, Process, Relay, Timestamp,
    host::{Guard, Random, SeededRandom},
};

use crate::{
    Commit, Conditions, Coverage, Fault,
    executor::{self, Chooser},
    history::{Death, Happening, History},
    invariants::{self, Violation},
    world::{EngineHost, World},
};

/// How an actor ends. An error fails the run.
pub type ActorResult = Result<(), Box<dyn Error>>;

pub(crate) type Running<'a> = Pin<Box<dyn Future<Output = ActorResult> + 'a>>;
type Invariant<'a> = Box<dyn FnMut(&Commit) -> Result<(), String> + 'a>;

type Check<'a> = Box<dyn FnOnce(&Run) -> Result<(), String> + 'a>;

/// When an actor runs. Faults strike, and the schedule applies, only during the race.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Before,
    Race,
    After,
}

pub(crate) struct Actor<'a> {
    pub name: String,
    /// The name under which its calls stand in the timeline, unless it records them itself.
    pub observed_as: Option<Arc<str>>,
    pub stage: Stage,
    /// Counted around the engines.
    pub engine: usize,
    pub start: Box<dyn Fn(Node) -> Running<'a> + 'a>,
}

/// Actors that share one store through real engines, on a virtual clock.
///
/// Actors may borrow from the test, and need not be `Send`. They must wait only on the relay, on
/// [`Node::sleep`] and on each other.
#[must_use]
pub struct Simulation<'a> {
    pub(crate) conditions: Conditions,
    pub(crate) limits: Limits,
    pub(crate) start: Timestamp,
    pub(crate) max_steps: u64,
    pub(crate) actors: Vec<Actor<'a>>,
    pub(crate) guard: Option<Arc<dyn Guard>>,
    invariants: Vec<(String, Invariant<'a>)>,
    checks: Vec<(String, Check<'a>)>,
}

impl<'a> Simulation<'a> {
    /// A simulation with no actors yet, which starts on Monday 4 January 2027 at 09:00 UTC.
    pub fn new(conditions: Conditions) -> Self {
        Self {
            conditions,
            limits: Limits::default(),
            start: Timestamp::from_millis(1_799_053_200_000),
            max_steps: 1_000_000,
            actors: Vec::new(),
            guard: None,
            invariants: Vec::new(),
            checks: Vec::new(),
        }
    }

    /// Replaces its conditions, as with those that a [failure](Failure::conditions) was shrunk to.
    pub fn under(self, conditions: Conditions) -> Self {
        Self { conditions, ..self }
    }

    /// Replaces the default limits of every engine.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Gives every engine this guard.
    pub fn guard(self, guard: impl Guard) -> Self {
        Self { guard: Some(Arc::new(guard)), ..self }
    }

    /// Starts the virtual clock at another time.
    pub fn starting_at(self, start: Timestamp) -> Self {
        Self { start, ..self }
    }

    /// Fails the run for lack of progress after this many steps, instead of a million.
    pub fn max_steps(self, max_steps: u64) -> Self {
        Self { max_steps, ..self }
    }

    /// Adds an actor that races the others, on the next engine in turn.
    ///
    /// A fault may drop it at any `await`. It then starts again from the top, as a process would.
    pub fn actor(self, name: &str, body: impl AsyncFn(Node) -> ActorResult + 'a) -> Self {
        let engine = self.actors.iter().filter(|actor| actor.stage == Stage::Race).count();
        self.add_named(name, Stage::Race, engine, body)
    }

    /// Adds an actor that runs alone before the race, with no faults.
    pub fn before(self, name: &str, body: impl AsyncFn(Node) -> ActorResult + 'a) -> Self {
        self.add_named(name, Stage::Before, 0, body)
    }

    /// Adds an actor that runs alone after the race, once faults have stopped and clocks are right.
    pub fn after(self, name: &str, body: impl AsyncFn(Node) -> ActorResult + 'a) -> Self {
        self.add_named(name, Stage::After, 0, body)
    }

    /// Adds an actor whose start, calls, notes and end stand in the timeline under its name.
    fn add_named(
        self,
        name: &str,
        stage: Stage,
        engine: usize,
        body: impl AsyncFn(Node) -> ActorResult + 'a,
    ) -> Self {
        let actor: Arc<str> = name.into();
        let observed_as = Some(actor.clone());
        let mut simulation = self.add(name, stage, engine, async move |node| {
            let node = Node { actor: Some(actor.clone()), ..node };
            node.note("starts");
            let result = body(node.clone()).await;
            node.note(
                result
                    .as_ref()
                    .map_or_else(|error| format!("fails: {error}"), |()| "ends".to_owned()),
            );
            result
        });
        if let Some(added) = simulation.actors.last_mut() {
            added.observed_as = observed_as;
        }
        simulation
    }

    pub(crate) fn add(
        mut self,
        name: &str,
        stage: Stage,
        engine: usize,
        body: impl AsyncFn(Node) -> ActorResult + 'a,
    ) -> Self {
        let body = Rc::new(body);
        let start = move |node| -> Running<'a> {
            let body = body.clone();
            Box::pin(async move { body(node).await })
        };
        self.actors.push(Actor {
            name: name.to_owned(),
            observed_as: None,
            stage,
            engine,
            start: Box::new(start),
        });
        self
    }

    /// Adds an invariant to the built-in ones. When the run is over it is shown each commit in turn.
    pub fn invariant(
        mut self,
        name: &str,
        check: impl FnMut(&Commit) -> Result<(), String> + 'a,
    ) -> Self {
        self.invariants.push((name.to_owned(), Box::new(check)));
        self
    }

    /// Adds a check that is made once, when the run is over and all else has held. It can look at
    /// the run, and at whatever the actors have left in the test's own variables.
    pub fn check(
        mut self,
        name: &str,
        check: impl FnOnce(&Run) -> Result<(), String> + 'a,
    ) -> Self {
        self.checks.push((name.to_owned(), Box::new(check)));
        self
    }

    /// Runs every actor to its end, then checks the invariants.
    ///
    /// [`sweep`](crate::sweep) also makes sure that a failure's seed brings it back, and shrinks it.
    pub fn run(self) -> Result<Run, Failure> {
        let mut schedule = self.conditions.schedule.clone().into_iter();
        self.run_with(&mut |turns| Some(usize::from(schedule.next().unwrap_or(0)) % turns.len()))
    }

    pub(crate) fn run_with(mut self, chooser: Chooser<'_>) -> Result<Run, Failure> {
        let (mut history, stopped) = executor::run(&self, chooser);
        history.conditions = self.conditions.clone();
        // A broken invariant is the likelier cause of a run that stopped short, so it comes first.
        let violation = invariants::check(&history, &self.limits).err();
        let violation = violation.or_else(|| self.check_own(&history)).or(stopped.err());
        let report = Run { coverage: Coverage::of(&history), history: Box::new(history) };
        let failed = |(name, check): (String, Check<'_>)| {
            check(&report)
                .err()
                .map(|problem| Violation::new(&name, report.history.moment(), problem))
        };
        match violation.or_else(|| self.checks.into_iter().find_map(failed)) {
            Some(violation) => Err(Failure { violation, report }),
            None => Ok(report),
        }
    }

    fn check_own(&mut self, history: &History) -> Option<Violation> {
        history.commits.iter().find_map(|commit| {
            self.invariants.iter_mut().find_map(|(name, check)| {
                check(commit).err().map(|problem| Violation::new(name, commit.moment, problem))
            })
        })
    }
}

impl fmt::Debug for Simulation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation").field("conditions", &self.conditions).finish_non_exhaustive()
    }
}

/// What an actor has of the world: its engine, the clock and the fake processes.
#[derive(Clone)]
pub struct Node {
    pub(crate) world: World,
    pub(crate) relay: Relay,
    pub(crate) engine: usize,
    /// How many times the engine has been restarted.
    pub(crate) life: u32,
    pub(crate) actor: Option<Arc<str>>,
    /// Apart from the engines', so that a draw changes no id.
    pub(crate) chance: SeededRandom,
}

impl Node {
    /// The actor's engine. After a crash it is a new one, so keep no client from before.
    pub fn relay(&self) -> &Relay {
        &self.relay
    }

    /// The time by this engine's clock.
    pub fn now(&self) -> Timestamp {
        self.world.state().clock(self.engine)
    }

    /// Sleeps in virtual time, which passes only while no one has anything to do.
    pub async fn sleep(&self, span: Duration) {
        self.world.sleep(span).await;
    }

    /// A number from 0 up to but not including `below`, which the seed decides. It is 0 if `below` is.
    pub fn random(&self, below: u64) -> u64 {
        let mut bytes = [0; 8];
        self.chance.fill(&mut bytes);
        u64::from_le_bytes(bytes).checked_rem(below).unwrap_or(0)
    }

    /// Puts a line in the timeline, under the actor's name.
    pub fn note(&self, text: impl Into<String>) {
        let text = match &self.actor {
            Some(actor) => format!("{actor}: {}", text.into()),
            None => text.into(),
        };
        self.world.state().record(self.engine, Happening::Note(text));
    }

    /// Starts a fake process, for a session to name. Every engine sees it alive until it is ended.
    pub fn start_process(&self) -> Process {
        let mut state = self.world.state();
        state.processes += 1;
        Process::new(EngineHost::MACHINE, state.processes, 1)
    }

    /// Ends a fake process.
    pub fn end_process(&self, process: &Process) {
        let mut state = self.world.state();
        let pid = process.pid;
        let moment = state.history.moment();
        state.history.deaths.push(Death { moment, pid });
        state.record(self.engine, Happening::Note(format!("process {pid} ends")));
    }
}

impl fmt::Debug for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("engine", &self.engine).finish_non_exhaustive()
    }
}

/// What happened in a run.
pub struct Run {
    pub(crate) history: Box<History>,
    pub(crate) coverage: Coverage,
}

impl Run {
    /// How many turns the scheduler granted.
    pub fn steps(&self) -> u64 {
        self.history.steps
    }

    /// The faults that struck. A short run may be over before any is due.
    pub fn faults(&self) -> Vec<Fault> {
        self.history.faults(0..self.history.moment()).collect()
    }

    /// The commits that landed, in order.
    pub fn commits(&self) -> &[Commit] {
        &self.history.commits
    }

    /// The rare states that it reached.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// Each actor's commands, replies, errors and notes, one to a line, with the faults and the
    /// commits that logged an event. A repeat gives the same bytes.
    pub fn timeline(&self) -> String {
        self.history.timeline()
    }

    /// The timeline, with every storage call and every commit.
    pub fn trace(&self) -> String {
        self.history.trace()
    }
}

impl fmt::Debug for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Run").field("steps", &self.steps()).finish_non_exhaustive()
    }
}

/// A run that broke a promise. `Display` says which; `Debug`, and so `unwrap`, adds the timeline.
pub struct Failure {
    pub(crate) violation: Violation,
    pub(crate) report: Run,
}

impl Failure {
    /// The invariant's name, a check's, or `linearisable`, `repeatable`, `progress`, `actor_succeeds` or `no_panic`.
    pub fn check(&self) -> &str {
        &self.violation.check
    }

    /// The conditions that it met. [`Simulation::under`] replays it from them, and they can be saved
    /// with serde.
    pub fn conditions(&self) -> &Conditions {
        &self.report.history.conditions
    }

    /// What [`Conditions::seeded`] was given, if the conditions were drawn or shrunk from that.
    pub fn seed(&self) -> Option<u64> {
        self.conditions().drawn_from
    }

    /// The run, as far as it got.
    pub fn run(&self) -> &Run {
        &self.report
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Violation { check, moment, problem } = &self.violation;
        let entry = self.report.history.entries.get(*moment);
        let step = entry.map_or(self.report.steps(), |entry| entry.step);
        write!(f, "{check} broke at step {step}: {problem}")?;
        if let Some(seed) = self.seed() {
            write!(f, " (Conditions::seeded({seed}))")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n{}{self}", self.report.timeline())
    }
}

impl Error for Failure {}
