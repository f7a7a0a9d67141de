//! Counting what happened in a sliding window of time.

use std::time::Duration;

use relay_protocol::Timestamp;
use serde::{Deserialize, Serialize};

/// Counts in at most 61 buckets, each `(its latest time in milliseconds, its count)`.
///
/// A bucket leaves the window with its latest member, so the count errs only upward, and by no
/// more than a sixtieth of the span.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Window(Vec<(i64, u32)>);

impl Window {
    /// Counts one more at `now`, unless `max` are in the window: then says how long until one fits.
    /// A `max` of 0 means no limit.
    pub(crate) fn admit(
        &mut self,
        now: Timestamp,
        span: Duration,
        max: u32,
    ) -> Result<(), Duration> {
        self.admit_many(now, span, max, 1)
    }

    /// Like [`admit`](Self::admit) for several at once, which may together pass `max`.
    pub(crate) fn admit_many(
        &mut self,
        now: Timestamp,
        span: Duration,
        max: u32,
        more: u32,
    ) -> Result<(), Duration> {
        if max == 0 {
            return Ok(());
        }
        let leaves_in = |at: i64| (Timestamp::from_millis(at) + span).since(now);
        self.0.retain(|&(at, _)| !leaves_in(at).is_zero());
        let mut newer = 0_u32;
        for &(at, count) in self.0.iter().rev() {
            newer = newer.saturating_add(count);
            if newer >= max {
                return Err(leaves_in(at));
            }
        }
        let grain = (Timestamp::default() + span / 60).millis().max(1);
        match self.0.last_mut() {
            // A clock that is behind adds to the newest bucket, which keeps them in order.
            Some((at, count)) if *at / grain >= now.millis() / grain => {
                *at = now.millis().max(*at);
                *count = count.saturating_add(more);
            }
            _ => self.0.push((now.millis(), more)),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_span_ever_holds_more_than_the_limit_and_the_advice_is_exact() {
        let span = Duration::from_secs(60);
        let mut window = Window::default();
        let mut passed = vec![];
        for millis in (0..600_000).step_by(170) {
            let now = Timestamp::from_millis(millis);
            match window.admit(now, span, 30) {
                Ok(()) => passed.push(millis),
                Err(wait) => {
                    assert!(window.clone().admit(now + wait, span, 30).is_ok());
                    assert!(
                        window
                            .clone()
                            .admit(now + wait - Duration::from_millis(1), span, 30)
                            .is_err()
                    );
                }
            }
            assert!(window.0.len() <= 61);
        }
        assert!(passed.windows(31).all(|run| run[30] - run[0] >= 60_000));
        assert!(passed.len() >= 290);
    }

    #[test]
    fn a_busy_window_has_a_bucket_for_each_sixtieth_of_its_span() {
        let mut window = Window::default();
        for millis in (0..60_000).step_by(100) {
            window.admit(Timestamp::from_millis(millis), Duration::from_secs(60), 1_000).unwrap();
        }
        assert_eq!(Vec::from_iter(window.0.iter().map(|bucket| bucket.1)), [10; 60]);
    }
}
