//! The grid of a schedule.

use std::time::Duration;

use relay_protocol::Timestamp;

/// How many slots have come by `now`, from the one at `due` on, and when the next one is.
///
/// A series keeps to its grid however late it is looked at.
pub(crate) fn slots(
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
        assert_eq!(slots(at(100), every, at(100)), (1, Some(at(400))));
        assert_eq!(slots(at(100), every, at(399)), (1, Some(at(400))));
        assert_eq!(slots(at(100), every, at(400)), (2, Some(at(700))));
        assert_eq!(slots(at(100), every, at(3_250)), (11, Some(at(3_400))));
        assert_eq!(slots(at(100), None, at(3_250)), (1, None));
    }
}
