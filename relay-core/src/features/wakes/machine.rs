//! How many turns a session may be given.

use std::time::Duration;

use relay_protocol::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Limits, limits::seconds};

const HOUR: Duration = Duration::from_secs(3_600);

/// The recent wakes of one session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Budget {
    /// Oldest first, and no more than an hour allows.
    recent: Vec<Timestamp>,
    /// Whether the owner has heard about this spell of slowing.
    told: bool,
}

impl Budget {
    /// When the next wake may go, if that is not now.
    pub(crate) fn held_until(&self, now: Timestamp, limits: &Limits) -> Option<Timestamp> {
        let in_the_hour = self.recent.iter().filter(|&&at| now.since(at) < HOUR).count();
        let next = *self.recent.last()? + seconds(limits.slow_wake_seconds);
        // Once slowed it stays slowed, or a ring would burst again as the hour slid past.
        (next > now && (self.told || in_the_hour >= limits.wakes_per_hour)).then_some(next)
    }

    pub(crate) fn spend(&mut self, now: Timestamp, limits: &Limits) {
        self.rest(now);
        self.recent.push(now);
        self.recent.drain(..self.recent.len().saturating_sub(limits.wakes_per_hour.max(1)));
    }

    /// Ends a spell of slowing once a whole hour has passed with no wake.
    pub(crate) fn rest(&mut self, now: Timestamp) {
        // One that is as far ahead was counted by a clock that was fast.
        if self.recent.last().is_some_and(|&last| now.since(last).max(last.since(now)) >= HOUR) {
            *self = Self::default();
        }
    }

    /// Whether the owner is yet to be told, which is so once in each spell.
    pub(crate) fn tell_once(&mut self) -> bool {
        !std::mem::replace(&mut self.told, true)
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_session_that_always_wants_waking_settles_at_one_wake_in_ten_minutes() {
        let limits = Limits::default();
        let mut budget = Budget::default();
        let mut times = vec![];
        let mut told = 0;
        for second in 0..3 * 3_600 {
            let now = Timestamp::default() + seconds(second);
            if budget.held_until(now, &limits).is_some() {
                told += u32::from(budget.tell_once());
            } else {
                budget.spend(now, &limits);
                times.push(second);
            }
        }
        assert_eq!(times[..20], (0..20).collect::<Vec<_>>());
        assert!(times[19..].windows(2).all(|pair| pair[1] - pair[0] == 600));
        assert_eq!(told, 1);

        budget.rest(Timestamp::default() + seconds(4 * 3_600));
        assert_eq!(budget, Budget::default());
    }

    #[test]
    fn a_wake_leaves_the_budget_after_an_hour_exactly() {
        let limits = Limits { wakes_per_hour: 2, ..Limits::default() };
        let at = |second| Timestamp::default() + seconds(second);
        let mut budget = Budget::default();
        budget.spend(at(0), &limits);
        budget.spend(at(3_500), &limits);
        assert_eq!(budget.held_until(at(3_599), &limits), Some(at(4_100)));
        assert_eq!(budget.held_until(at(3_600), &limits), None);
    }
}
