//! Shrinking a plan, or the conditions of a run, to something short that fails in the same way.

use proptest::strategy::ValueTree;

use crate::{Conditions, Failure, Plan, Run, Simulation, conditions::tree};

/// The most runs that proptest's own shrinking gets, before trimming takes over.
const SIMPLIFICATIONS: usize = 1_500;

/// The steps of a plan's run to which a fault may be brought forward.
const EARLY_STEPS: u32 = 64;

/// The steps that shrinking one of a sweep's failures may take in all. They are counted and not
/// timed, so that a seed shrinks to the same run on every machine.
const STEPS: u64 = 50_000;

/// A failure under the fewest faults and switches that still break the same check.
pub(crate) fn shrunk<'a>(failure: Failure, build: impl Fn() -> Simulation<'a>) -> Failure {
    if failure.check() == "repeatable" {
        return failure;
    }
    let mut conditions = failure.conditions().clone();
    // Those past its end are never used.
    conditions.schedule.truncate(usize::try_from(failure.run().steps()).unwrap_or(usize::MAX));
    let mut trials = Trials { build, failure, steps: 0 };
    loop {
        let before = conditions.clone();
        conditions.thin(|it| &mut it.faults, &mut |simpler| trials.fails(simpler));
        conditions = trials.with_a_fault_moved(&conditions).unwrap_or(conditions);
        conditions.attempt(|it| it.engines = 1, &mut |simpler| trials.fails(simpler));
        conditions.trim(|it| it, &mut |simpler| trials.fails(simpler));
        if conditions == before {
            return trials.failure;
        }
    }
}

/// Runs of one simulation under simpler and simpler conditions.
struct Trials<B> {
    build: B,
    /// The latest that failed as the first did.
    failure: Failure,
    steps: u64,
}

impl<'a, B: Fn() -> Simulation<'a>> Trials<B> {
    fn run(&mut self, conditions: &Conditions) -> Option<Result<Run, Failure>> {
        if self.steps >= STEPS {
            return None;
        }
        let outcome = (self.build)().under(conditions.clone()).run();
        self.steps += outcome.as_ref().unwrap_or_else(|failure| failure.run()).steps().max(1);
        Some(outcome)
    }

    fn fails(&mut self, conditions: &Conditions) -> bool {
        match self.run(conditions) {
            Some(Err(again)) if again.check() == self.failure.check() => {
                self.failure = again;
                true
            }
            _ => false,
        }
    }

    /// Often the other faults and the switches only bring one fault to the commit where it does harm.
    /// So this keeps the first few, and tries each of the rest as the only other one, around each commit.
    fn with_a_fault_moved(&mut self, conditions: &Conditions) -> Option<Conditions> {
        let mut faults = conditions.faults.clone();
        faults.sort_by_key(|&(step, _)| step);
        // With as many faults as before, only the loss of the switches is a gain.
        let calm = (0..faults.len()).map(|kept| (kept, Vec::new()));
        let switched =
            (0..faults.len().saturating_sub(1)).map(|kept| (kept, conditions.schedule.clone()));
        let mut starts: Vec<_> = calm.chain(switched).collect();
        starts
            .retain(|(kept, schedule)| kept + 1 < faults.len() || *schedule != conditions.schedule);
        starts.sort();
        starts.dedup();
        for (kept, schedule) in starts {
            let start =
                Conditions { faults: faults[..kept].to_vec(), schedule, ..conditions.clone() };
            let run = self.run(&start)?.unwrap_or_else(|failure| failure.report);
            let steps = run.history.steps_around_commits();
            for &(_, fault) in faults[kept..].iter().rev() {
                for &step in &steps {
                    let mut moved = start.clone();
                    moved.faults.push((step, fault));
                    if self.fails(&moved) {
                        return Some(moved);
                    }
                }
            }
        }
        None
    }
}

/// What can be made simpler, a change at a time, for as long as it `fails`.
trait Shrink: Clone + PartialEq {
    fn attempt(&mut self, change: impl FnOnce(&mut Self), fails: &mut impl FnMut(&Self) -> bool) {
        let mut changed = self.clone();
        change(&mut changed);
        if changed != *self && fails(&changed) {
            *self = changed;
        }
    }

    /// Removes stretches of a list, long ones first and from its end.
    fn thin<T>(
        &mut self,
        list: impl Fn(&mut Self) -> &mut Vec<T>,
        fails: &mut impl FnMut(&Self) -> bool,
    ) {
        let mut stretch = list(self).len();
        while stretch > 0 {
            let mut end = list(self).len();
            while end > 0 {
                let start = end.saturating_sub(stretch);
                self.attempt(|it| drop(list(it).drain(start..end)), fails);
                end = start;
            }
            stretch /= 2;
        }
    }

    /// Takes out faults, and then switches.
    fn trim(
        &mut self,
        conditions: impl Fn(&mut Self) -> &mut Conditions,
        fails: &mut impl FnMut(&Self) -> bool,
    ) {
        self.thin(|it| &mut conditions(it).faults, fails);
        self.thin(|it| &mut conditions(it).schedule, fails);
        for at in 0..conditions(self).schedule.len() {
            self.attempt(|it| conditions(it).schedule[at] = 0, fails);
        }
        for at in 0..conditions(self).faults.len() {
            self.attempt(|it| conditions(it).faults[at].0 /= 2, fails);
        }
    }
}

impl Shrink for Conditions {}

impl Shrink for Plan {}

impl Plan {
    /// The plan of a seed, made as short as it can be while `fails` holds for it.
    ///
    /// ```
    /// use relay_sim::Plan;
    ///
    /// let commits = |plan: &Plan| plan.run().is_ok_and(|report| !report.commits().is_empty());
    /// let (long, short) = (Plan::seeded(3), Plan::shrunk(3, commits));
    /// assert!(commits(&short) && short.to_string().len() < long.to_string().len());
    /// ```
    pub fn shrunk(seed: u64, mut fails: impl FnMut(&Self) -> bool) -> Self {
        let mut tree = tree(&Self::strategy(), seed);
        let mut best = tree.current();
        let mut moved = tree.simplify();
        for _ in 0..SIMPLIFICATIONS {
            if !moved {
                break;
            }
            let simpler = tree.current();
            moved = if simpler == best || fails(&simpler) {
                best = simpler;
                tree.simplify()
            } else {
                tree.complicate()
            };
        }
        best.trimmed(fails)
    }

    /// Takes things out until nothing more can go. proptest makes only one pass, and keeps each list
    /// to the least length that it could have drawn.
    pub(crate) fn trimmed(mut self, mut fails: impl FnMut(&Self) -> bool) -> Self {
        loop {
            let before = self.clone();
            for nth in 0..self.agents.len() {
                self.thin(|plan| &mut plan.agents[nth].ops, &mut fails);
                self.thin(|plan| &mut plan.agents[nth].before, &mut fails);
            }
            self.thin(|plan| &mut plan.agents, &mut fails);
            if self.pairing.is_some() {
                for side in 0..2 {
                    self.thin(
                        |plan| &mut plan.pairing.get_or_insert_default().steps[side],
                        &mut fails,
                    );
                }
                self.thin(|plan| &mut plan.pairing.get_or_insert_default().mishaps, &mut fails);
            }
            self.trim(|plan| &mut plan.conditions, &mut fails);
            self.attempt(|plan| plan.cramped = false, &mut fails);
            self.attempt(|plan| plan.eager = false, &mut fails);
            self.attempt(|plan| plan.careless = false, &mut fails);
            self.attempt(|plan| plan.approvals = false, &mut fails);
            self.attempt(|plan| plan.guarded = false, &mut fails);
            if self == before {
                let Some(moved) = self.with_one_early_fault(&mut fails) else { return self };
                self = moved;
            }
        }
    }

    /// Often most of a plan only fills the time until a fault is due. So this tries each fault alone,
    /// at the start.
    fn with_one_early_fault(&self, fails: &mut impl FnMut(&Self) -> bool) -> Option<Self> {
        let is_alone = self.conditions.faults.len() == 1;
        for &(due, fault) in &self.conditions.faults {
            let steps = if is_alone { due.min(EARLY_STEPS) } else { EARLY_STEPS };
            for step in 0..steps {
                let mut moved = self.clone();
                moved.conditions.faults = vec![(step, fault)];
                moved.conditions.schedule.clear();
                if fails(&moved) {
                    return Some(moved);
                }
            }
        }
        None
    }
}
