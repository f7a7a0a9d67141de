//! The executor: on one thread it grants a turn, runs every task until all wait again, and repeats.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    task::{Context, Poll, Wake, Waker},
};

use relay_core::{
    Relay,
    host::{Proposal, SeededRandom},
};

use crate::{
    Fault, Node, Simulation,
    history::{Happening, History},
    invariants::Violation,
    simulation::{Actor, Running, Stage},
    tasks,
    world::{Candidate, EngineHost, SimStore, World},
};

/// Picks one of the turns that could be granted, or abandons the run with `None`.
pub(crate) type Chooser<'c> = &'c mut dyn FnMut(&[Candidate]) -> Option<usize>;

/// Rounds of polling after which tasks that keep waking each other count as spinning.
const ROUNDS: usize = 100_000;

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Relaxed);
    }
}

struct Task<'s, 'a> {
    /// `None` for an errand, which no fault drops.
    actor: Option<&'s Actor<'a>>,
    /// The actor that spawned it, with which it is dropped.
    parent: Option<&'s Actor<'a>>,
    future: Running<'a>,
    woken: Arc<Woken>,
}

struct Executor<'s, 'a> {
    simulation: &'s Simulation<'a>,
    world: World,
    random: SeededRandom,
    chance: SeededRandom,
    engines: Vec<Node>,
    tasks: Vec<Task<'s, 'a>>,
    /// The engine that had the last turn.
    current: usize,
}

/// The history, and why the run stopped short if it did.
pub(crate) fn run(
    simulation: &Simulation<'_>,
    chooser: Chooser<'_>,
) -> (History, Result<(), Violation>) {
    let conditions = &simulation.conditions;
    let world = World::new(simulation.start, conditions.engine_count(), conditions.store_kind);
    let random = SeededRandom::new(conditions.seed);
    let engines = Vec::new();
    let tasks = Vec::new();
    let chance = SeededRandom::new(!conditions.seed);
    let mut executor = Executor { simulation, world, random, chance, engines, tasks, current: 0 };
    executor.engines = (0..conditions.engine_count()).map(|n| executor.boot(n, 0)).collect();

    let stopped = catch_unwind(AssertUnwindSafe(|| executor.stages(chooser)));
    let stopped = stopped.unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("something panicked");
        Err(executor.violation("no_panic", text))
    });
    // Errands hold the world that holds them.
    let detached = std::mem::take(&mut executor.world.state().detached);
    drop(detached);
    drop(tasks::take_spawned());
    let history = std::mem::take(&mut executor.world.state().history);
    (history, stopped)
}

impl<'s, 'a> Executor<'s, 'a> {
    fn boot(&self, engine: usize, life: u32) -> Node {
        let world = self.world.clone();
        let host = EngineHost { world: world.clone(), engine };
        let mut builder = Relay::builder(SimStore { world: world.clone(), engine })
            .clock(host.clone())
            .observer(host.clone())
            .process_probe(host)
            .random(self.random.clone())
            .limits(self.simulation.limits.clone());
        if let Some(guard) = self.simulation.guard.clone() {
            builder = builder.guard(move |proposal: &Proposal<'_>| guard.review(proposal));
        }
        Node {
            world,
            relay: builder.build(),
            engine,
            life,
            actor: None,
            chance: self.chance.clone(),
        }
    }

    fn violation(&self, check: &str, problem: impl Into<String>) -> Violation {
        Violation::new(check, self.world.state().history.moment(), problem)
    }

    fn stages(&mut self, chooser: Chooser<'_>) -> Result<(), Violation> {
        let simulation = self.simulation;
        let actors = |stage| simulation.actors.iter().filter(move |actor| actor.stage == stage);
        for actor in actors(Stage::Before) {
            self.run_alone(actor)?;
        }

        let steps = self.world.state().history.steps;
        self.world.state().history.race_began = steps;
        for actor in actors(Stage::Race) {
            self.start(actor);
        }
        self.finish(chooser, &simulation.conditions.faults)?;
        let mut state = self.world.state();
        state.armed.clear();
        state.outages.fill(0);
        state.skews.fill(0);
        drop(state);

        for actor in actors(Stage::After) {
            self.run_alone(actor)?;
        }
        Ok(())
    }

    fn run_alone(&mut self, actor: &'s Actor<'a>) -> Result<(), Violation> {
        self.start(actor);
        self.finish(&mut |_| Some(0), &[])
    }

    fn engine_of(&self, actor: &Actor<'_>) -> usize {
        actor.engine % self.engines.len()
    }

    fn start(&mut self, actor: &'s Actor<'a>) {
        let future = (actor.start)(self.engines[self.engine_of(actor)].clone());
        self.spawn(Some(actor), future);
    }

    fn spawn(&mut self, actor: Option<&'s Actor<'a>>, future: Running<'a>) {
        self.tasks.push(Task { actor, parent: None, future, woken: Arc::new(Woken(true.into())) });
    }

    fn adopt_spawned(&mut self, parent: Option<&'s Actor<'a>>) {
        for future in tasks::take_spawned() {
            self.tasks.push(Task {
                actor: None,
                parent,
                future,
                woken: Arc::new(Woken(true.into())),
            });
        }
    }

    /// Drops what an actor has spawned, and says whether there was any.
    fn drop_children(&mut self, actor: &Actor<'a>) -> bool {
        let before = self.tasks.len();
        self.tasks.retain(|task| task.parent.is_none_or(|parent| !std::ptr::eq(parent, actor)));
        self.tasks.len() < before
    }

    /// Takes steps until every task has ended.
    fn finish(&mut self, chooser: Chooser<'_>, faults: &[(u32, Fault)]) -> Result<(), Violation> {
        for step in 0..self.simulation.max_steps {
            self.settle()?;
            for &(_, fault) in faults.iter().filter(|(at, _)| u64::from(*at) == step) {
                self.inject(fault);
                self.settle()?;
            }
            let abandoned = std::mem::take(&mut self.world.state().abandoned);
            for engine in abandoned {
                self.restart(engine, self.actors_on(engine));
                self.settle()?;
            }
            if self.tasks.is_empty() {
                return Ok(());
            }
            let candidates = self.world.candidates();
            self.world.state().history.steps += 1;
            if !candidates.is_empty() {
                let Some(&chosen) = chooser(&candidates).and_then(|at| candidates.get(at)) else {
                    return Err(self.violation("abandoned", "another run covers this order"));
                };
                self.current = chosen.engine;
                self.world.grant(chosen);
            } else if !self.world.pass_time() {
                return Err(self.stuck("will never be woken"));
            }
        }
        Err(self.stuck(&format!("had not ended after {} steps", self.simulation.max_steps)))
    }

    fn stuck(&self, how: &str) -> Violation {
        let actors = self.tasks.iter().filter_map(|task| task.actor);
        let names: Vec<_> = actors.map(|actor| actor.name.as_str()).collect();
        self.violation("progress", format!("{} {how}", names.join(" and ")))
    }

    /// Polls the tasks that were woken, in order, until none is.
    fn settle(&mut self) -> Result<(), Violation> {
        for _ in 0..ROUNDS {
            let mut at = 0;
            let mut idle = true;
            while let Some(task) = self.tasks.get_mut(at) {
                at += 1;
                if !task.woken.0.swap(false, Relaxed) {
                    continue;
                }
                idle = false;
                let waker = Waker::from(task.woken.clone());
                let parent = task.actor.or(task.parent);
                self.world.state().acting = parent.and_then(|actor| actor.observed_as.clone());
                let polled = task.future.as_mut().poll(&mut Context::from_waker(&waker));
                self.adopt_spawned(parent);
                if let Poll::Ready(result) = polled {
                    at -= 1;
                    let actor = self.tasks.remove(at).actor;
                    if actor.is_some_and(|actor| self.drop_children(actor)) {
                        at = 0;
                    }
                    let name = actor.map_or("", |actor| &actor.name);
                    result.map_err(|e| self.violation("actor_succeeds", format!("{name}: {e}")))?;
                }
                let detached = std::mem::take(&mut self.world.state().detached);
                for work in detached {
                    self.spawn(
                        None,
                        Box::pin(async {
                            work.await;
                            Ok(())
                        }),
                    );
                }
            }
            if idle {
                return Ok(());
            }
        }
        Err(self.stuck("spun without ever waiting"))
    }

    /// Their places among the tasks.
    fn actors_on(&self, engine: usize) -> Vec<usize> {
        let here = |at: &usize| self.tasks[*at].actor.is_some_and(|a| self.engine_of(a) == engine);
        (0..self.tasks.len()).filter(here).collect()
    }

    fn inject(&mut self, fault: Fault) {
        let engine = self.current;
        let mut victims = self.actors_on(engine);
        match fault {
            Fault::Crash => self.engines[engine] = self.boot(engine, self.engines[engine].life + 1),
            Fault::Cancel(_) if victims.is_empty() => return,
            Fault::Cancel(nth) => victims = vec![victims[usize::from(nth) % victims.len()]],
            Fault::Skew(seconds) => {
                self.world.state().skews[engine] = seconds;
                victims.clear();
            }
            _ => return self.world.state().armed.push(fault),
        }
        self.world.state().record(engine, Happening::Fault(fault));
        self.restart(engine, victims);
    }

    fn restart(&mut self, engine: usize, victims: Vec<usize>) {
        let dropped = victims.into_iter().rev().filter_map(|at| self.tasks.remove(at).actor);
        for actor in dropped.collect::<Vec<_>>().into_iter().rev() {
            self.drop_children(actor);
            self.engines[engine].note(format!("{} is dropped, and starts again", actor.name));
            self.start(actor);
        }
    }
}
