//! Shrinking a plan that fails to a short one that fails in the same way.

use proptest::strategy::ValueTree;

use crate::{Plan, conditions::tree};

/// The most runs that proptest's own shrinking gets, before trimming takes over.
const SIMPLIFICATIONS: usize = 1_500;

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
            self.thin(|plan| &mut plan.conditions.faults, &mut fails);
            self.thin(|plan| &mut plan.conditions.schedule, &mut fails);
            for at in 0..self.conditions.schedule.len() {
                self.attempt(|plan| plan.conditions.schedule[at] = 0, &mut fails);
            }
            for at in 0..self.conditions.faults.len() {
                self.attempt(|plan| plan.conditions.faults[at].0 /= 2, &mut fails);
            }
            self.attempt(|plan| plan.cramped = false, &mut fails);
            self.attempt(|plan| plan.eager = false, &mut fails);
            self.attempt(|plan| plan.careless = false, &mut fails);
            self.attempt(|plan| plan.approvals = false, &mut fails);
            self.attempt(|plan| plan.guarded = false, &mut fails);
            if self == before {
                return self;
            }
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
                self.attempt(|plan| drop(list(plan).drain(start..end)), fails);
                end = start;
            }
            stretch /= 2;
        }
    }

    fn attempt(&mut self, change: impl FnOnce(&mut Self), fails: &mut impl FnMut(&Self) -> bool) {
        let mut changed = self.clone();
        change(&mut changed);
        if changed != *self && fails(&changed) {
            *self = changed;
        }
    }
}
