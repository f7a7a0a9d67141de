//! Spans of time and moments, as people type and read them.

use std::time::Duration;

use relay_core::{
    Timestamp,
    host::{Clock, SystemClock},
};

/// Seconds. A bare number is refused, and so is `M`, since a wrong guess at a unit cannot be undone.
pub(crate) fn seconds(text: &str) -> Result<u32, &'static str> {
    const EXPECTED: &str = "takes a number with w, d, h, m or s, such as 30d";
    if text.contains('M') {
        return Err(EXPECTED);
    }
    let span = humantime::parse_duration(text.trim()).map_err(|_| EXPECTED)?;
    u32::try_from(span.as_secs()).map_err(|_| EXPECTED)
}

pub(crate) fn span(text: &str) -> Result<Duration, &'static str> {
    seconds(text).map(|seconds| Duration::from_secs(seconds.into()))
}

/// A time, or how long from now.
pub(crate) fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let from_now = || span(text).map(|span| SystemClock.now() + span).ok();
    text.parse()
        .ok()
        .or_else(from_now)
        .ok_or("takes a span such as 2h, or a time such as 2027-03-01T09:00:00+01:00")
}

/// Such as `2h 5m`.
pub(crate) fn spoken(seconds: u64) -> String {
    let rounded = if seconds < 3_600 { seconds } else { seconds / 60 * 60 };
    humantime::format_duration(Duration::from_secs(rounded)).to_string()
}
