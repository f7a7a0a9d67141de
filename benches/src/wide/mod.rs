//! Every feature through every interface, at a usual size and at ten and a hundred times it.

mod interfaces;
mod world;

use serde::Deserialize;
use serde_json::Value;

use self::interfaces::{Interface, Interfaces};
use crate::{
    Result,
    figure::{percentile, rounded},
    page,
    site::Site,
};

/// One use of a feature, as each interface that has it spells it. `{n}` is a number that is new each time.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Feature {
    name: String,
    calls: Vec<(String, Value)>,
    #[serde(default)]
    tools: Vec<(String, Value)>,
    #[serde(default)]
    commands: Vec<String>,
    #[serde(default)]
    hooks: Vec<Value>,
}

/// The median milliseconds of each feature through each interface, in that order.
fn measure(site: &Site, seed: u64, size: usize) -> Result<Vec<(String, Interface, f64)>> {
    let store = site.file().display().to_string();
    let team = world::build(&store, seed, size)?;
    let mut interfaces = Interfaces::start(site, &store, &team)?;
    let text = include_str!("features.json");
    let count = serde_json::from_str::<Vec<Feature>>(text)?.len();
    let mut number = 0;
    let mut medians = Vec::new();
    for nth in 0..count {
        for interface in Interface::ALL {
            let mut name = String::new();
            let mut times = Vec::new();
            for _ in 0..site.scaled(9, 1) {
                number += 1;
                let numbered = text.replace("{n}", &number.to_string());
                let feature = serde_json::from_str::<Vec<Feature>>(&numbered)?.swap_remove(nth);
                let timed = interfaces.time(interface, &feature);
                name = feature.name;
                times.extend(timed.map_err(|error| format!("{name}, {interface:?}: {error}"))?);
            }
            if !times.is_empty() {
                medians.push((name, interface, percentile(&times, 50)));
            }
        }
    }
    Ok(medians)
}

/// A table, with what grows most at the top.
pub(crate) fn run(site: &Site, seed: u64) -> Result<String> {
    let [usual, tenfold, hundredfold] =
        site.scaled([1, 10, 100], [1, 1, 1]).map(|size| measure(site, seed, size));
    let mut lines = Vec::new();
    for ((first, second), third) in usual?.into_iter().zip(tenfold?).zip(hundredfold?) {
        let growth = third.2 / first.2;
        let [usual, tenfold, hundredfold, shown] =
            [first.2, second.2, third.2, growth].map(rounded);
        lines.push((
            growth,
            [first.0, format!("{:?}", first.1), usual, tenfold, hundredfold, shown],
        ));
    }
    lines.sort_by(|a, b| b.0.total_cmp(&a.0));
    let lines: Vec<_> = lines.into_iter().map(|(_, line)| line).collect();
    let titles = ["Feature", "Through", "ms", "ms at 10×", "ms at 100×", "Growth"];
    Ok(page::table(titles, &lines).unwrap_or_default())
}
