//! What the head remembers of the clock, so that one that was fast for a while can be found out.

use std::time::Duration;

use relay_protocol::Timestamp;
use serde::{Deserialize, Serialize};

use super::is_default;

/// Clocks that differ by less are only skewed, which delays things by as much and no more.
pub(crate) const CLOCK_STEP: Duration = Duration::from_secs(45 * 60);

/// How long a leap is remembered through the idle spells that follow it.
const LEAP_KEPT: Duration = Duration::from_secs(86_400);

pub(crate) fn is_from_a_fast_clock(stamp: Timestamp, now: Timestamp) -> bool {
    stamp.since(now) > CLOCK_STEP
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct ClockMarks {
    /// The latest time at which anything was written.
    at: Timestamp,
    /// The two ends of the latest long gap between writes: an idle spell, or the clock's leap.
    #[serde(default, skip_serializing_if = "is_default")]
    leap: Option<(Timestamp, Timestamp)>,
}

impl ClockMarks {
    pub(crate) fn note_write(&mut self, now: Timestamp) {
        let Self { at, leap } = self;
        let is_gap = now.since(*at) > CLOCK_STEP && *at != Timestamp::default();
        if is_gap && leap.is_none_or(|(_, end)| now.since(end) >= LEAP_KEPT) {
            *leap = Some((*at, now));
        }
        *at = now.max(*at);
    }

    /// The latest time that this clock has reached, or a skewed one that has written.
    pub(crate) fn latest(&self, now: Timestamp) -> Timestamp {
        if is_from_a_fast_clock(self.at, now) { now } else { now.max(self.at) }
    }

    /// Whether the clock has leapt ahead and is now back, which is said once.
    ///
    /// One that is behind where the leap began is more likely slow now than fast then, and what was
    /// written before must not be brought back to it.
    pub(crate) fn take_clock_step(&mut self, now: Timestamp) -> bool {
        let Self { at, leap } = *self;
        let is_back = is_from_a_fast_clock(at, now)
            && leap.is_some_and(|(start, _)| !is_from_a_fast_clock(start, now));
        if is_back {
            *self = Self { at: now, leap: None };
        }
        is_back
    }
}
