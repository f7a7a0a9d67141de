//! Plans: whole runs of the built-in workload, which can be drawn, saved, shrunk and replayed.

use std::{cell::RefCell, fmt, str::FromStr, time::Duration};

use proptest::{
    collection::vec,
    prelude::*,
    strategy::{Union, ValueTree},
};
use relay_core::{Error, Limits};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Conditions, Failure, Node, Run, Simulation,
    conditions::tree,
    history::{Action, Depth},
    model,
    model::Searched,
    pairs::Pairing,
    simulation::Stage,
    workload::{Agent, Knowledge, Op, Opening, Shift, Start, TeamOp, Theme},
};

const MAX_AGENTS: usize = 8;
const MAX_OPS: usize = 64;

/// Scripted agents, and the conditions that they meet. Its text form is JSON.
///
/// Beyond the invariants, its run is checked against a sequential model of the rules.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub(crate) conditions: Conditions,
    /// Whether caps are small enough to be met, and the cache too small to keep anything.
    #[serde(default)]
    pub(crate) cramped: bool,
    /// Whether agents call without waiting for a turn, so that calls pile up and share commits.
    #[serde(default)]
    pub(crate) eager: bool,
    /// Whether requests go without ids, so that the engine alone stands between each and a double.
    #[serde(default)]
    pub(crate) careless: bool,
    /// Whether calls need a person's approval where the `supervised` preset says so.
    #[serde(default)]
    pub(crate) approvals: bool,
    /// Whether a session may send another only two messages an hour.
    #[serde(default)]
    pub(crate) guarded: bool,
    pub(crate) agents: Vec<Script>,
    /// Two paired relays, which are run in place of the agents.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) pairing: Option<Pairing>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Script {
    /// Counted around the engines.
    pub engine: u8,
    /// What it does alone, before the race.
    pub before: Vec<Op>,
    pub ops: Vec<Op>,
}

thread_local! {
    static STRATEGY: BoxedStrategy<Plan> = Plan::strategy().boxed();
}

impl Plan {
    /// What [`strategy`](Self::strategy) gives for this seed.
    pub fn seeded(seed: u64) -> Self {
        STRATEGY.with(|strategy| tree(strategy, seed).current())
    }

    /// Two to four agents with up to 16 ops each, on one theme, or now and then two paired
    /// relays, under any conditions.
    pub fn strategy() -> impl Strategy<Value = Self> {
        let openings = Theme::WEIGHTS.iter().flat_map(|&(theme, weight)| {
            [Start::Plain, Start::Primed]
                .map(|start| (weight, (Just(theme), Script::team(theme, start))))
        });
        let themes = Union::new_weighted(openings.collect());
        let switches = [0.25, 0.5, 0.5, 0.5].map(prop::bool::weighted);
        let pairing = prop::option::weighted(0.02, Pairing::strategy());
        (themes, Conditions::strategy(), switches, pairing).prop_map(
            |((theme, agents), conditions, switches, pairing)| {
                let agents = if pairing.is_some() { Vec::new() } else { agents };
                let [cramped, eager, careless, approvals] = switches;
                // Elsewhere no one would approve, and the theme would go untested.
                let approvals = approvals && matches!(theme, Theme::Spawns | Theme::Unstructured);
                let guarded = theme == Theme::Groups;
                Self { conditions, cramped, eager, careless, approvals, guarded, agents, pairing }
            },
        )
    }

    /// Runs it, and checks the invariants, linearisability and progress.
    pub fn run(&self) -> Result<Run, Failure> {
        if let Some(pairing) = &self.pairing {
            return pairing.run(&self.conditions, &self.pairing_limits());
        }
        let knowledge = Knowledge::new(self);
        let mut simulation = self.simulation(&knowledge);
        if !self.agents.is_empty() {
            simulation = then_wait_a_day(simulation, &knowledge);
        }
        self.judge(simulation.run()?)
    }

    fn ops(&self) -> impl Iterator<Item = &Op> + Clone {
        self.agents.iter().flat_map(|script| script.before.iter().chain(&script.ops))
    }

    /// When cramped, a rate guard holds entries back, and the cache keeps nothing.
    fn pairing_limits(&self) -> Limits {
        let mut limits = Limits::default();
        if self.cramped {
            limits.recipient_per_minute = 2;
            limits.cache_bytes = 0;
        }
        limits
    }

    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.approvals = self.approvals;
        limits.working_spawns = 2;
        limits.recipient_per_hour = if self.guarded { 2 } else { 0 };
        if self.ops().any(|op| *op == Op::Team(TeamOp::Spawn)) {
            // An offline worker gives up its creator's slot, at a time that the model cannot tell.
            let a_year = 365 * 86_400;
            limits.offline_seconds = a_year;
            limits.offline_without_process_seconds = a_year;
        }
        if self.ops().any(|op| matches!(op, Op::Shift(_))) {
            // Each probe is a commit, and a worker that stalls is probed until its time is up.
            limits.attempt_seconds = Shift::TIME_LIMIT;
            limits.liveness_seconds = 150;
        }
        if self.cramped {
            limits.pending_messages = 3;
            limits.inbox_messages = 2;
            limits.active_tasks = 1;
            limits.jobs = 4;
            limits.jobs_per_session = 1;
            limits.job_attempts = 1;
            limits.batch = 2;
            limits.attempts = 3;
            limits.cache_bytes = 0;
        }
        limits
    }

    pub(crate) fn simulation<'a>(&'a self, knowledge: &'a RefCell<Knowledge>) -> Simulation<'a> {
        let mut simulation =
            Simulation::new(self.conditions.clone()).limits(self.limits()).max_steps(50_000);
        for (index, script) in self.agents.iter().enumerate() {
            let name = format!("agent {index}");
            let engine = script.engine.into();
            for (stage, ops) in [(Stage::Before, &script.before), (Stage::Race, &script.ops)] {
                simulation = simulation.add(&name, stage, engine, async move |node| {
                    Agent::new(index, node, knowledge)?.follow(ops).await;
                    Ok(())
                });
            }
            simulation = simulation.add(&name, Stage::After, engine, async move |node| {
                Ok(Agent::new(index, node, knowledge)?.audit().await?)
            });
        }
        simulation
    }

    /// Holds a run that kept the invariants to the model.
    pub(crate) fn judge(&self, mut report: Run) -> Result<Run, Failure> {
        let searched =
            Op::are_modelled(self.ops()).then(|| model::linearise(&report.history, &self.limits()));
        if let Some(Ok(Searched::Linearisable)) = searched {
            let decided = report.history.calls.iter().filter(|call| call.verdict().is_some());
            for call in decided {
                match &call.action {
                    Action::Command(request) => {
                        report.coverage.mark_command(request.name(), model::depth(request));
                    }
                    _ => report.coverage.mark_command("poll", Depth::Modelled),
                }
            }
        }
        report.coverage.mark(match searched {
            Some(Ok(Searched::Linearisable)) => "model: linearisable",
            Some(Ok(Searched::GaveUp)) => "model: the search gave up",
            Some(Err(violation)) => return Err(Failure { violation, report }),
            None => "model: not asked",
        });
        Ok(report)
    }

    fn check_size(&self) -> Result<(), String> {
        let engines = self.conditions.engines;
        let max = Conditions::MAX_ENGINES;
        if engines > max {
            return Err(format!("has {engines} engines, and takes at most {max}"));
        }
        let too_long = |script: &Script| script.before.len() + script.ops.len() > MAX_OPS;
        if self.pairing.as_ref().is_some_and(Pairing::is_too_long)
            || self.agents.len() > MAX_AGENTS
            || self.agents.iter().any(too_long)
        {
            return Err(format!("takes at most {MAX_AGENTS} agents of {MAX_OPS} ops each"));
        }
        Ok(())
    }
}

/// Ticking alone must bring every timer to pass, and the model says what that leaves.
fn then_wait_a_day<'a>(
    simulation: Simulation<'a>,
    knowledge: &'a RefCell<Knowledge>,
) -> Simulation<'a> {
    simulation.add("the clock", Stage::After, 0, async move |node: Node| {
        // Not a whole number of days, which would end in the same quiet hours.
        node.sleep(Duration::from_secs(30 * 3_600)).await;
        if node.relay().tick().await?.is_some_and(|next| next <= node.now()) {
            return Err("a tick left a timer overdue".into());
        }
        Ok(Agent::new(0, node, knowledge)?.audit().await?)
    })
}

impl Script {
    fn team(theme: Theme, start: Start) -> BoxedStrategy<Vec<Self>> {
        let Opening { everyone, first, agents } = theme.opening(start);
        // Mostly an engine each, and otherwise the first agent's.
        let script = (vec(theme.ops(start), 4..=16), prop::bool::weighted(0.75));
        let to_scripts = move |scripts: Vec<(Vec<Op>, bool)>| {
            let script = |(nth, (ops, apart))| {
                let mut before = everyone.clone();
                before.extend(first.iter().filter(|_| nth == 0).cloned());
                Self { engine: if apart { nth } else { 0 }, before, ops }
            };
            (0..).zip(scripts).map(script).collect()
        };
        vec(script, agents).prop_map(to_scripts).boxed()
    }
}

impl fmt::Display for Plan {
    /// JSON with one op to a line.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Every field is named, so that a new one cannot be left out of a saved plan.
        let Self { conditions, cramped, eager, careless, approvals, guarded, agents, pairing } =
            self;
        let script = |Script { engine, before, ops }: &Script| {
            let ops: Vec<_> = ops.iter().map(|op| format!("\n      {}", json!(op))).collect();
            let before = json!(before);
            let ops = ops.join(",");
            format!("\n    {{\"engine\": {engine}, \"before\": {before}, \"ops\": [{ops}\n    ]}}")
        };
        let agents: Vec<_> = agents.iter().map(script).collect();
        writeln!(f, "{{\n  \"conditions\": {},", json!(conditions))?;
        write!(f, "  \"cramped\": {cramped}, \"eager\": {eager}, \"careless\": {careless}, ")?;
        writeln!(f, "\"approvals\": {approvals}, \"guarded\": {guarded},")?;
        if let Some(pairing) = pairing {
            writeln!(f, "  \"pairing\": {},", json!(pairing))?;
        }
        write!(f, "  \"agents\": [{}\n  ]\n}}", agents.join(","))
    }
}

impl FromStr for Plan {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let plan: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|error| Error::invalid("plan", format_args!("cannot be read: {error}")))?;
        plan.check_size().map_err(|problem| Error::invalid("plan", problem))?;
        Ok(plan)
    }
}
