//! Points in time.

use std::{
    fmt,
    ops::{Add, Sub},
    str::FromStr,
    time::Duration,
};

use chrono::{DateTime, SecondsFormat, Utc};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Error;

/// A point in time, to the millisecond, from 1970 to the end of 9999. RFC 3339 on the wire.
///
/// Arithmetic saturates at those ends, so no input can make it overflow.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Timestamp(#[cfg_attr(feature = "schema", schemars(with = "DateTime<Utc>"))] i64);

impl Timestamp {
    const LAST: i64 = 253_402_300_799_999;

    /// The time this many milliseconds after the Unix epoch.
    pub fn from_millis(millis: i64) -> Self {
        Self(millis.clamp(0, Self::LAST))
    }

    /// Milliseconds since the Unix epoch.
    pub fn millis(self) -> i64 {
        self.0
    }

    /// How long after `earlier` this is, or zero if it is not after it.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(u64::try_from(self.0 - earlier.0).unwrap_or(0))
    }

    fn to_text(self) -> String {
        DateTime::from(self).to_rfc3339_opts(SecondsFormat::AutoSi, true)
    }
}

fn millis(span: Duration) -> i64 {
    i64::try_from(span.as_millis()).unwrap_or(i64::MAX)
}

impl Add<Duration> for Timestamp {
    type Output = Self;

    fn add(self, span: Duration) -> Self {
        Self::from_millis(self.0.saturating_add(millis(span)))
    }
}

impl Sub<Duration> for Timestamp {
    type Output = Self;

    fn sub(self, span: Duration) -> Self {
        Self::from_millis(self.0.saturating_sub(millis(span)))
    }
}

impl From<DateTime<Utc>> for Timestamp {
    fn from(time: DateTime<Utc>) -> Self {
        Self::from_millis(time.timestamp_millis())
    }
}

impl From<Timestamp> for DateTime<Utc> {
    fn from(time: Timestamp) -> Self {
        Self::from_timestamp_millis(time.0).unwrap_or_default()
    }
}

impl FromStr for Timestamp {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        DateTime::parse_from_rfc3339(text).map(|time| time.to_utc().into()).map_err(|_| {
            Error::invalid("time", "takes RFC 3339 with a zone, such as 2027-03-01T09:00:00+01:00")
        })
    }
}

impl fmt::Display for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.to_text())
    }
}

impl fmt::Debug for Timestamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.to_text())
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(|error: Error| de::Error::custom(error.message()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arithmetic_saturates_and_the_ends_survive_the_wire() {
        let now: Timestamp = "2027-03-01T09:00:00.250+01:00".parse().unwrap();
        assert_eq!(now.to_string(), "2027-03-01T08:00:00.250Z");
        assert_eq!((now - Duration::MAX).to_string(), "1970-01-01T00:00:00Z");
        let last = now + Duration::MAX;
        assert_eq!(last.to_string().parse::<Timestamp>().unwrap(), last);
        assert_eq!(now.since(last), Duration::ZERO);
    }

    #[test]
    fn a_time_needs_a_zone() {
        let error = "2027-03-01T09:00:00".parse::<Timestamp>().unwrap_err();
        assert!(error.message().contains("with a zone"));
    }
}
