//! How long a hold lasts, and the ways in which it is lost.

use std::time::Duration;

use relay_protocol::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{features::sessions::signs::Whereabouts, view::is_default};

/// A session's hold on a job or on a resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Hold {
    pub since: Timestamp,
    /// When its holder is next looked for.
    pub check_at: Timestamp,
    /// Its time limit.
    pub ends_at: Timestamp,
    /// How long its holder's machine had slept when that was last seen, in seconds.
    #[serde(default, skip_serializing_if = "is_default")]
    pub slept: Option<u64>,
}

/// Why a hold ended against its holder's will.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Loss {
    Left,
    Died,
    Closed,
    Silent,
    TimedOut,
    /// A person, the host or a job's author ended it.
    TakenBack,
}

/// What is known of a holder.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Holder {
    pub whereabouts: Whereabouts,
    /// How long its machine has slept, if its process can be seen from here.
    pub slept: Option<u64>,
}

/// Two readings of the time asleep differ by this much with no sleep between them.
const ROUNDING_SECONDS: u64 = 1;

impl Hold {
    /// One that outlasts its holder's last sign by `patience`, and lasts for `limit` at most.
    pub(crate) fn new(now: Timestamp, holder: Holder, patience: Duration, limit: Duration) -> Self {
        let ends_at = now + limit;
        Self { since: now, check_at: ends_at.min(now + patience), ends_at, slept: holder.slept }
    }

    /// One that lasts until a set time, whatever its holder does.
    pub(crate) fn until(now: Timestamp, ends_at: Timestamp) -> Self {
        Self { since: now, check_at: ends_at, ends_at, slept: None }
    }

    /// What becomes of it when its holder is looked for.
    pub(crate) fn review(
        mut self,
        now: Timestamp,
        holder: Holder,
        patience: Duration,
    ) -> Result<Self, Loss> {
        let asleep = self.slept.zip(holder.slept).map(|(then, now)| now.saturating_sub(then));
        let asleep = Duration::from_secs(asleep.filter(|&it| it > ROUNDING_SECONDS).unwrap_or(0));
        let silence = match holder.whereabouts {
            Whereabouts::There => Duration::ZERO,
            Whereabouts::Unheard(silence) => silence.saturating_sub(asleep),
            Whereabouts::Left => return Err(Loss::Left),
            Whereabouts::Died => return Err(Loss::Died),
            Whereabouts::Closed => return Err(Loss::Closed),
        };
        self.since = now.min(self.since + asleep);
        self.ends_at = self.ends_at + asleep;
        if self.slept.is_some() && holder.slept.is_some() {
            self.slept = holder.slept;
        }
        if self.ends_at <= now {
            return Err(Loss::TimedOut);
        }
        if silence >= patience {
            return Err(Loss::Silent);
        }
        self.check_at = self.ends_at.min(now + (patience - silence));
        Ok(self)
    }

    /// The soonest that it can run out, for a holder that was last seen then.
    pub(crate) fn soonest_end(&self, last_seen: Timestamp, patience: Duration) -> Timestamp {
        self.ends_at.min(self.check_at.max(last_seen + patience))
    }
}

impl Loss {
    /// In words for the holder.
    pub(crate) fn cause(self) -> &'static str {
        match self {
            Self::Left => "you left",
            Self::Died => "your process seemed to have ended",
            Self::Closed => "your session was closed",
            Self::Silent => "nothing was heard from you for too long",
            Self::TimedOut => "its time was up",
            Self::TakenBack => "it was taken back",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOUR: Duration = Duration::from_secs(3_600);

    fn at(hours: u32) -> Timestamp {
        Timestamp::from_millis(0) + HOUR * hours
    }

    /// When a hold of six hours, with an hour's patience, is next looked at.
    fn review(hour: u32, whereabouts: Whereabouts, hours_asleep: u64) -> Result<Timestamp, Loss> {
        let holder = |hours: u64| Holder { whereabouts, slept: Some(hours * 3_600) };
        let hold = Hold::new(at(0), holder(0), HOUR, HOUR * 6);
        hold.review(at(hour), holder(hours_asleep), HOUR).map(|hold| hold.check_at)
    }

    #[test]
    fn every_whereabouts_before_and_at_the_time_limit() {
        for (whereabouts, before, at_the_limit) in [
            (Whereabouts::There, Ok(at(4)), Loss::TimedOut),
            (Whereabouts::Unheard(HOUR / 2), Ok(at(3) + HOUR / 2), Loss::TimedOut),
            (Whereabouts::Unheard(HOUR), Err(Loss::Silent), Loss::TimedOut),
            (Whereabouts::Left, Err(Loss::Left), Loss::Left),
            (Whereabouts::Died, Err(Loss::Died), Loss::Died),
            (Whereabouts::Closed, Err(Loss::Closed), Loss::Closed),
        ] {
            assert_eq!(review(3, whereabouts, 0), before, "{whereabouts:?}");
            assert_eq!(review(6, whereabouts, 0), Err(at_the_limit), "{whereabouts:?}");
        }
    }

    #[test]
    fn time_asleep_is_neither_silence_nor_work() {
        assert_eq!(review(49, Whereabouts::Unheard(HOUR * 48), 48), Ok(at(50)));
        assert_eq!(review(54, Whereabouts::There, 48), Err(Loss::TimedOut));
    }
}
