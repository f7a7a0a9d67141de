//! Plans: whole runs of the built-in workload, which can be drawn, saved, shrunk and replayed.

use std::{fmt, str::FromStr, time::Duration};

use proptest::{
    collection::vec,
    prelude::*,
    strategy::{Union, ValueTree},
};
use relay_core::{Error, Limits};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    Conditions, Failure, Node, Report, Simulation,
    conditions::tree,
    model::{self, Searched},
    simulation::Stage,
    workload::{Agent, MailOp, Memory, Op, SessionOp, TeamOp, Theme, Via, WakeOp, WatchOp},
};

const MAX_AGENTS: usize = 8;
const MAX_OPS: usize = 64;

/// Scripted agents, and the conditions that they meet. Its text form is JSON.
///
/// Beyond the invariants, its run is checked against a sequential model of the rules.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Plan {
    pub(crate) conditions: Conditions,
    /// Whether caps are small enough to be met, and the cache too small to keep anything.
    #[serde(default)]
    pub(crate) cramped: bool,
    /// Whether agents call without waiting for a turn, so that calls pile up and share commits.
    #[serde(default)]
    pub(crate) eager: bool,
    /// Whether calls need a person's approval where the `supervised` preset says so.
    #[serde(default)]
    pub(crate) approvals: bool,
    pub(crate) agents: Vec<Script>,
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

    /// Two to four agents with up to a dozen ops each, on one theme, under any conditions.
    pub fn strategy() -> impl Strategy<Value = Self> {
        let themes = Union::new(Theme::ALL.iter().map(|&theme| (Just(theme), Script::team(theme))));
        let switches = [0.25, 0.5, 0.4].map(prop::bool::weighted);
        (themes, Conditions::strategy(), switches).prop_map(
            |((theme, agents), conditions, switches)| {
                let [cramped, eager, approvals] = switches;
                // Elsewhere no one would approve, and the theme would go untested.
                let approvals = approvals && matches!(theme, Theme::Spawns | Theme::Unstructured);
                Self { conditions, cramped, eager, approvals, agents }
            },
        )
    }

    /// Runs it, and checks the invariants, linearisability and progress.
    pub fn run(&self) -> Result<Report, Failure> {
        let memory = Memory::new(self.agents.len(), self.eager);
        self.judge(self.simulation(&memory, true).run()?)
    }

    pub(crate) fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        (limits.approvals, limits.working_spawns) = (self.approvals, 2);
        if self.cramped {
            (limits.pending, limits.inbox_messages, limits.active_tasks) = (3, 2, 1);
            (limits.batch, limits.attempts, limits.cache_bytes) = (2, 3, 0);
        }
        limits
    }

    pub(crate) fn simulation<'a>(
        &'a self,
        memory: &'a std::cell::RefCell<Memory>,
        then_wait_a_day: bool,
    ) -> Simulation<'a> {
        let mut simulation =
            Simulation::new(self.conditions.clone()).limits(self.limits()).max_steps(50_000);
        for (index, script) in self.agents.iter().enumerate() {
            let (name, engine) = (format!("agent {index}"), script.engine.into());
            for (stage, ops) in [(Stage::Before, &script.before), (Stage::Race, &script.ops)] {
                simulation = simulation.add(&name, stage, engine, async move |node| {
                    Agent::new(index, node, memory)?.follow(ops).await;
                    Ok(())
                });
            }
            simulation = simulation.add(&name, Stage::After, engine, async move |node| {
                Ok(Agent::new(index, node, memory)?.audit().await?)
            });
        }
        if !then_wait_a_day || self.agents.is_empty() {
            return simulation;
        }
        // Ticking alone must bring every timer to pass, and the model says what that leaves.
        simulation.after("the clock", async move |node: Node| {
            // Not a whole number of days, which would end in the same quiet hours.
            node.sleep(Duration::from_secs(30 * 3_600)).await;
            if node.relay().tick().await?.is_some_and(|next| next <= node.now()) {
                return Err("a tick left a timer overdue".into());
            }
            Ok(Agent::new(0, node, memory)?.audit().await?)
        })
    }

    /// Holds a run that kept the invariants to the model.
    pub(crate) fn judge(&self, mut report: Report) -> Result<Report, Failure> {
        let ops = self.agents.iter().flat_map(|script| script.before.iter().chain(&script.ops));
        let searched =
            Op::are_modelled(ops).then(|| model::linearise(&report.history, &self.limits()));
        report.coverage.mark(match searched {
            Some(Ok(Searched::Linearisable)) => "model: linearisable",
            Some(Ok(Searched::GaveUp)) => "model: the search gave up",
            Some(Err(breach)) => return Err(Failure { breach, report }),
            None => "model: not asked",
        });
        Ok(report)
    }

    fn check_size(&self) -> Result<(), String> {
        let (engines, max) = (self.conditions.engines, Conditions::MAX_ENGINES);
        if engines > max {
            return Err(format!("has {engines} engines, and takes at most {max}"));
        }
        let too_long = |script: &Script| script.before.len() + script.ops.len() > MAX_OPS;
        if self.agents.len() > MAX_AGENTS || self.agents.iter().any(too_long) {
            return Err(format!("takes at most {MAX_AGENTS} agents of {MAX_OPS} ops each"));
        }
        Ok(())
    }
}

impl Script {
    fn team(theme: Theme) -> BoxedStrategy<Vec<Self>> {
        let open = Op::Session(SessionOp::OPEN);
        let (before, agents) = match theme {
            Theme::Beginnings => (vec![Op::Use(Via::Conversation(0))], 3..=4),
            Theme::Wakes => {
                let ask = Op::Mail(MailOp::Ask { to: Some(0), expires: false });
                (vec![open, Op::Wake(WakeOp::Hold(60)), ask], 2..=3)
            }
            Theme::Tasks | Theme::Trees | Theme::Schedules => (vec![open], 2..=3),
            // They share a conversation, and so its slots, which each opens at its first call.
            Theme::Spawns => {
                (vec![Op::Team(TeamOp::AllowSpawning), Op::Use(Via::Conversation(0))], 2..=3)
            }
            Theme::Watching => {
                let watch = WatchOp::Subscribe { peer: None, digest: false, quiet: true };
                (vec![open, Op::Watch(watch)], 2..=3)
            }
            Theme::Unstructured => (vec![Op::Team(TeamOp::AllowSpawning), open], 2..=4),
            _ => (vec![open], 2..=4),
        };
        let script = (vec(theme.ops(), 1..=12), prop::sample::select(&[0u8, 0, 1, 1, 2][..]));
        let script =
            script.prop_map(move |(ops, engine)| Self { engine, before: before.clone(), ops });
        vec(script, agents).boxed()
    }
}

impl fmt::Display for Plan {
    /// JSON with one op to a line.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let script = |Script { engine, before, ops }: &Script| {
            let ops: Vec<_> = ops.iter().map(|op| format!("\n      {}", json!(op))).collect();
            let (before, ops) = (json!(before), ops.join(","));
            format!("\n    {{\"engine\": {engine}, \"before\": {before}, \"ops\": [{ops}\n    ]}}")
        };
        let agents: Vec<_> = self.agents.iter().map(script).collect();
        writeln!(f, "{{\n  \"conditions\": {},", json!(self.conditions))?;
        let Self { cramped, eager, approvals, .. } = self;
        writeln!(f, "  \"cramped\": {cramped}, \"eager\": {eager}, \"approvals\": {approvals},")?;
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
