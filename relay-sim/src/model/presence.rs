//! Presence. The model knows when a session was last seen only within bounds.

use std::time::Duration;

use relay_core::{Presence, SessionState as State, Timestamp};
use serde_json::{Value, json};

use super::{Now, pattern, sessions::Session};

#[derive(Clone, Copy, Hash)]
pub(super) struct Seen {
    earliest: Timestamp,
    latest: Timestamp,
}

impl Seen {
    pub(super) fn during(now: &Now<'_>) -> Self {
        Self { earliest: *now.span.start(), latest: *now.span.end() }
    }

    pub(super) fn bounds(self) -> (Timestamp, Timestamp) {
        (self.earliest, self.latest)
    }

    /// A call renews the stamp, unless that is only seconds old. A read may leave it as it is, if
    /// the store takes no writes.
    pub(super) fn renew(&mut self, now: &Now<'_>) {
        let grain = 1_000 * i64::from(now.limits.activity_stamp_seconds);
        let at_least = Timestamp::from_millis(now.span.start().millis() - grain);
        if !now.is_troubled {
            self.earliest = self.earliest.max(at_least);
        }
        self.may_renew(now);
    }

    pub(super) fn may_renew(&mut self, now: &Now<'_>) {
        self.latest = self.latest.max(*now.span.end());
    }
}

impl Session {
    /// Whether it is not offline.
    pub(super) fn is_present(&self, now: &Now<'_>) -> bool {
        let limits = now.limits;
        let patience = if self.pid.is_some() {
            limits.offline_seconds
        } else {
            limits.offline_without_process_seconds
        };
        let is_recent = |seen| now.time.since(seen) < Duration::from_secs(patience.into());
        self.state == State::Open
            && !self.is_dead(now)
            && (is_recent(self.seen.earliest) || is_recent(self.seen.latest) && now.either())
    }

    /// Each presence that it may have now.
    pub(super) fn presence(&self, now: &Now<'_>) -> Value {
        let seconds = |count: u32| Duration::from_secs(count.into());
        let limits = now.limits;
        let patience = match (self.state, self.pid) {
            (State::Closed | State::Away, _) => Duration::ZERO,
            (State::Open, Some(_)) => seconds(limits.offline_seconds),
            _ => seconds(limits.offline_without_process_seconds),
        };
        let recently = 3 * seconds(limits.heartbeat_seconds);
        let shortest = now.time.since(self.seen.latest);
        let longest = now.time.since(self.seen.earliest);
        let is_open = self.state == State::Open;
        let may_be_there = shortest < patience;
        let possible = [
            (Presence::Online, is_open && shortest <= recently),
            (Presence::Idle, may_be_there && (!is_open || longest > recently)),
            // The model does not follow when a waker ends.
            (Presence::Idle, self.has_held_waker && longest >= patience),
            (Presence::Offline, longest >= patience),
        ];
        pattern::one_of(possible.into_iter().filter(|(_, is)| *is).map(|(it, _)| json!(it)))
    }
}
