//! The guard on what one session sends to another in an hour.

use std::{collections::BTreeMap, time::Duration};

use relay_core::{ErrorCode, Timestamp};

use super::{Model, Name, Now};

const HOUR: Duration = Duration::from_secs(3_600);

/// For each sender and recipient, the times from which their messages count.
#[derive(Clone, Default, Hash)]
pub(super) struct Guards(BTreeMap<(Name, Name), Vec<Timestamp>>);

fn minute(time: Timestamp) -> i64 {
    time.millis() / 60_000
}

impl Model {
    pub(super) fn charge(
        &mut self,
        from: &Name,
        to: &Name,
        now: &Now<'_>,
    ) -> Result<(), ErrorCode> {
        if self.admits(from, to, now) { Ok(()) } else { Err(self.audit(ErrorCode::RateLimited)) }
    }

    /// Counts one message, unless the guard is spent.
    pub(super) fn admits(&mut self, from: &Name, to: &Name, now: &Now<'_>) -> bool {
        let most = now.limits.recipient_per_hour as usize;
        if most == 0 {
            return true;
        }
        let mut counted =
            self.guards.0.get(&(from.clone(), to.clone())).cloned().unwrap_or_default();
        counted.retain(|&at| at + HOUR > now.time);
        if counted.len() >= most {
            return false;
        }
        // The messages of one minute leave together, with the last. A slow clock adds to the newest.
        let time = counted.last().map_or(now.time, |&last| last.max(now.time));
        for at in counted.iter_mut().filter(|at| minute(**at) == minute(time)) {
            *at = time;
        }
        counted.push(time);
        self.guards.0.insert((from.clone(), to.clone()), counted);
        true
    }
}
