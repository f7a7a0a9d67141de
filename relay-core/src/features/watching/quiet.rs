//! Quiet hours: a daily window of local time, across changes of the clocks.
//!
//! The window is in force while the wall clock is inside it, except that a window which has ended
//! does not come back when the clocks go back over its end.
//!
//! In Europe/Berlin:
//!
//! | Night | Window | In force (UTC) |
//! |---|---|---|
//! | 29 March 2026, 02:00 becomes 03:00 | 23:00 to 02:30 | 22:00 to 01:00 |
//! | 25 October 2026, 03:00 becomes 02:00 | 23:00 to 02:30 | 21:00 to 00:30 |
//! | The same night | 02:30 to 06:00 | 00:30 to 01:00, and 01:30 to 05:00 |

use std::time::Duration;

use chrono::{DateTime, NaiveDateTime, NaiveTime, TimeDelta, Utc};
use jiff::tz::{TimeZone, TimeZoneDatabase};
use relay_protocol::{QuietHours, Timestamp};

pub(crate) struct Quiet {
    from: NaiveTime,
    to: NaiveTime,
    zone: TimeZone,
}

impl Quiet {
    pub(crate) fn parse(hours: &QuietHours) -> Result<Self, &'static str> {
        let time = |text: &str| {
            NaiveTime::parse_from_str(text.trim(), "%H:%M")
                .map_err(|_| "takes times such as 23:00 and 07:30")
        };
        let from = time(&hours.from)?;
        let to = time(&hours.to)?;
        // Not the system's, by which two machines could decide differently.
        let zone = TimeZoneDatabase::bundled()
            .get(hours.tz.trim())
            .map_err(|_| "takes as tz an IANA zone, such as Europe/Berlin or UTC")?;
        if from == to {
            return Err("takes two different times, such as 23:00 and 07:30");
        }
        Ok(Self { from, to, zone })
    }

    /// The first time from `at` on when the window is not in force.
    pub(crate) fn release(&self, mut at: Timestamp) -> Timestamp {
        // Each round passes one change of the clocks, and no day has more than two.
        for _ in 0..4 {
            let Some(end) = self.end(at) else { break };
            let offset = self.offset(at);
            let end = Timestamp::from((end - offset).and_utc());
            at = if self.offset(end) == offset { end } else { self.change_between(at, end) };
        }
        at
    }

    /// The local time at which the window ends, if it is in force.
    fn end(&self, at: Timestamp) -> Option<NaiveDateTime> {
        let wall = DateTime::<Utc>::from(at).naive_utc() + self.offset(at);
        let started = wall.time() >= self.from;
        let before_end = wall.time() < self.to;
        let inside =
            if self.from < self.to { started && before_end } else { started || before_end };
        let day = if before_end { wall.date() } else { wall.date().succ_opt()? };
        let end = day.and_time(self.to);
        // If the clocks have just gone back, it may have been that time already.
        let earlier_offset = self.offset(at - Duration::from_secs(86_400));
        let first_end = Timestamp::from((end - earlier_offset).and_utc());
        let has_ended = first_end <= at && self.offset(first_end) == earlier_offset;
        (inside && !has_ended).then_some(end)
    }

    fn offset(&self, at: Timestamp) -> TimeDelta {
        let at = jiff::Timestamp::from_millisecond(at.millis()).unwrap_or(jiff::Timestamp::MAX);
        TimeDelta::seconds(self.zone.to_offset(at).seconds().into())
    }

    /// The instant in `(before, after]` at which the clocks change.
    fn change_between(&self, mut before: Timestamp, mut after: Timestamp) -> Timestamp {
        while after.since(before) > Duration::from_millis(1) {
            let middle = before + after.since(before) / 2;
            if self.offset(middle) == self.offset(before) {
                before = middle;
            } else {
                after = middle;
            }
        }
        after
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const MINUTE: Duration = Duration::from_secs(60);

    fn quiet(from: &str, to: &str, zone: &str) -> Quiet {
        Quiet::parse(&QuietHours::new(from, to, zone)).unwrap()
    }

    fn minutes(start: &str, count: u32) -> impl DoubleEndedIterator<Item = Timestamp> {
        let start: Timestamp = start.parse().unwrap();
        (0..count).map(move |minute| start + MINUTE * minute)
    }

    #[test]
    fn the_nights_on_which_berlin_changes_its_clocks() {
        let edges = |noon: &str, from, to| {
            let quiet = quiet(from, to, "Europe/Berlin");
            let in_force = |at| quiet.release(at) != at;
            let edges = minutes(noon, 24 * 60).filter(|&at| in_force(at) != in_force(at - MINUTE));
            edges.map(|at| at.to_string()[11..16].to_owned()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(edges("2026-03-28T12:00:00Z", "23:00", "02:30"), "22:00 01:00");
        assert_eq!(edges("2026-10-24T12:00:00Z", "23:00", "02:30"), "21:00 00:30");
        assert_eq!(edges("2026-10-24T12:00:00Z", "02:30", "06:00"), "00:30 01:00 01:30 05:00");
    }

    #[test]
    fn a_night_that_loses_an_hour_ends_by_the_new_time() {
        let evening = "2026-03-28T22:30:00Z".parse().unwrap();
        let end = |to| quiet("23:00", to, "Europe/Berlin").release(evening).to_string();
        assert_eq!(end("07:00"), "2026-03-29T05:00:00Z");
        // The clocks jump over this one.
        assert_eq!(end("02:30"), "2026-03-29T01:00:00Z");
    }

    /// Watches a wall clock minute by minute, and remembers the latest time that it has shown.
    fn oracle(quiet: &Quiet, times: &[Timestamp]) -> Vec<bool> {
        let zone: chrono_tz::Tz = quiet.zone.iana_name().unwrap().parse().unwrap();
        let mut latest = NaiveDateTime::MIN;
        let in_force = |&at: &Timestamp| {
            let wall = DateTime::<Utc>::from(at).with_timezone(&zone).naive_local();
            latest = latest.max(wall);
            [wall.date().pred_opt().unwrap(), wall.date()].into_iter().any(|day| {
                let last_day = if quiet.from < quiet.to { day } else { day.succ_opt().unwrap() };
                day.and_time(quiet.from) <= wall && latest < last_day.and_time(quiet.to)
            })
        };
        times.iter().map(in_force).collect()
    }

    /// Each starts a day or so before a change. Lord Howe's is of half an hour, and Santiago's and
    /// Havana's are at midnight.
    const CHANGES: &[(&str, &str)] = &[
        ("Europe/Berlin", "2026-03-28"),
        ("Europe/Berlin", "2026-10-24"),
        ("America/New_York", "2026-10-31"),
        ("Australia/Lord_Howe", "2026-04-03"),
        ("Australia/Lord_Howe", "2026-10-02"),
        ("America/Santiago", "2026-04-04"),
        ("America/Santiago", "2026-09-05"),
        ("America/Havana", "2026-03-07"),
        ("America/Havana", "2025-11-01"),
    ];

    /// Mostly within four hours after 23:00, where the clocks change.
    fn time_of_day() -> impl Strategy<Value = String> {
        let minute =
            prop_oneof![3 => (0..16_u32).prop_map(|n| (1_380 + n * 15) % 1_440), 1 => 0..1_440_u32];
        minute.prop_map(|minute| format!("{:02}:{:02}", minute / 60, minute % 60))
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 150, rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn release_agrees_with_watching_the_clock((zone, day) in prop::sample::select(CHANGES), from in time_of_day(), to in time_of_day()) {
            prop_assume!(from != to);
            let quiet = quiet(&from, &to, zone);
            let times = Vec::from_iter(minutes(&format!("{day}T00:00:00Z"), 60 * 60));
            prop_assert_ne!(quiet.offset(times[0]), quiet.offset(times[times.len() - 1]));
            let mut next_free = None;
            for (&at, in_force) in times.iter().zip(oracle(&quiet, &times)).rev() {
                next_free = if in_force { next_free } else { Some(at) };
                if let Some(expected) = next_free {
                    prop_assert_eq!(quiet.release(at), expected, "from {}", at);
                }
            }
        }
    }
}
