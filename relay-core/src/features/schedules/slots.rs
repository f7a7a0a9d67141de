//! The grid of a schedule.

use std::time::Duration;

use relay_protocol::Timestamp;

/// How many slots have come by `now`, from the one at `due` on, and when the next one is.
///
/// A series keeps to its grid however late it is looked at.
pub(crate) fn passed(
    due: Timestamp,
    every: Option<Duration>,
    now: Timestamp,
) -> (u64, Option<Timestamp>) {
    let Some(every) = every.filter(|every| !every.is_zero()) else { return (1, None) };
    let count =
        u32::try_from(now.since(due).as_millis() / every.as_millis() + 1).unwrap_or(u32::MAX);
    // At the end of time there is no next slot.
    (count.into(), Some(due + every.saturating_mul(count)).filter(|&next| next > now))
}

/// The slot about `by` before the one at `due`, though still after `now`, and how many lie between.
pub(crate) fn earlier(
    due: Timestamp,
    every: Duration,
    now: Timestamp,
    by: Duration,
) -> (u64, Timestamp) {
    let period = every.as_millis().max(1);
    let wanted = by.as_millis().div_ceil(period);
    let ahead = due.since(now).as_millis().saturating_sub(1) / period;
    let count = u32::try_from(wanted.min(ahead)).unwrap_or(u32::MAX);
    (count.into(), due - every.saturating_mul(count))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_slot_is_counted_once_however_late_the_look() {
        let at = |seconds: i64| Timestamp::from_millis(seconds * 1_000);
        let every = Some(Duration::from_secs(300));
        assert_eq!(passed(at(100), every, at(100)), (1, Some(at(400))));
        assert_eq!(passed(at(100), every, at(399)), (1, Some(at(400))));
        assert_eq!(passed(at(100), every, at(400)), (2, Some(at(700))));
        assert_eq!(passed(at(100), every, at(3_250)), (11, Some(at(3_400))));
        assert_eq!(passed(at(100), None, at(3_250)), (1, None));
    }

    #[test]
    fn at_the_end_of_time_there_is_no_next_slot() {
        let last = Timestamp::from_millis(i64::MAX);
        assert_eq!(passed(last, Some(Duration::from_secs(300)), last), (1, None));
    }

    #[test]
    fn a_series_is_brought_forward_by_whole_slots_and_never_to_the_past() {
        let at = |seconds: i64| Timestamp::from_millis(seconds * 1_000);
        let every = Duration::from_secs(300);
        let forward = |by| earlier(at(1_000), every, at(100), Duration::from_secs(by));
        assert_eq!(forward(1), (1, at(700)));
        assert_eq!(forward(86_400), (2, at(400)));
    }
}
