//! What a run finds, in the form in which it is printed as JSON.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Figure {
    Ratio(Ratio),
    Amount { name: String, what: String, value: f64, unit: String },
    Machine { name: String, description: String },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Ratio {
    pub name: String,
    /// Of the two medians.
    pub ratio: f64,
    pub target: Option<Target>,
    pub what: String,
    pub unit: String,
    pub ours: Spread,
    pub against: Spread,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Target {
    AtLeast(f64),
    AtMost(f64),
}

/// A median between its quartiles.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Spread {
    pub p25: f64,
    pub median: f64,
    pub p75: f64,
}

impl Figure {
    pub(crate) fn amount(name: &str, what: &str, value: f64, unit: &str) -> Self {
        Self::Amount { name: name.into(), what: what.into(), value, unit: unit.into() }
    }

    pub(crate) fn name(&self) -> &str {
        let (Self::Ratio(Ratio { name, .. })
        | Self::Amount { name, .. }
        | Self::Machine { name, .. }) = self;
        name
    }
}

impl Ratio {
    pub(crate) fn new(name: &str, what: &str, unit: &str, ours: Spread, against: Spread) -> Self {
        let name = name.into();
        let what = what.into();
        let unit = unit.into();
        Self { name, ratio: ours.median / against.median, target: None, what, unit, ours, against }
    }

    pub(crate) fn aiming(self, target: Target) -> Figure {
        Figure::Ratio(Self { target: Some(target), ..self })
    }

    /// A figure that stands beside a targeted one, with no target of its own.
    pub(crate) fn aside(self) -> Figure {
        Figure::Ratio(self)
    }
}

impl Target {
    /// How many times better than the target a ratio is. Under 1 is a miss.
    pub(crate) fn margin(self, ratio: f64) -> f64 {
        match self {
            Self::AtLeast(least) => ratio / least,
            Self::AtMost(most) => most / ratio,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::AtLeast(least) => write!(f, "≥ {least}"),
            Self::AtMost(most) => write!(f, "≤ {most}"),
        }
    }
}

impl Spread {
    pub(crate) fn of(samples: &[f64]) -> Self {
        let [p25, median, p75] = [25, 50, 75].map(|rank| percentile(samples, rank));
        Self { p25, median, p75 }
    }
}

/// By nearest rank, so it is always one of the samples.
pub(crate) fn percentile(samples: &[f64], rank: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let place = (sorted.len() * rank).div_ceil(100).saturating_sub(1);
    sorted.get(place).copied().unwrap_or(f64::NAN)
}

/// At least three significant digits, with thousands set apart.
pub(crate) fn rounded(value: f64) -> String {
    match value {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        _ => {
            let mut digits = format!("{value:.0}");
            for at in (1..digits.len()).rev().skip(2).step_by(3) {
                digits.insert(at, ',');
            }
            digits
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn percentiles_go_by_nearest_rank() {
        let samples: Vec<_> = (1..=200).rev().map(f64::from).collect();
        assert_eq!([50, 99].map(|rank| percentile(&samples, rank)), [100.0, 198.0]);
        assert_eq!(percentile(&[7.0], 25), 7.0);
    }

    #[test]
    fn numbers_keep_three_digits_and_group_their_thousands() {
        let shown = [0.704, 23.46, 512.4, 4_096.0, 1_234_567.0].map(rounded);
        assert_eq!(shown, ["0.70", "23.5", "512", "4,096", "1,234,567"]);
    }

    #[test]
    fn a_margin_under_one_is_a_miss_in_either_direction() {
        assert!(Target::AtLeast(3.0).margin(2.9) < 1.0 && Target::AtLeast(3.0).margin(3.1) > 1.0);
        assert!(Target::AtMost(1.5).margin(1.6) < 1.0 && Target::AtMost(1.5).margin(1.4) > 1.0);
    }
}
