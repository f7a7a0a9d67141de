//! The tables, and the part of `docs/performance.md` that holds them.

use std::{fs, io::ErrorKind, path::Path};

use crate::{
    Result,
    figure::{Figure, Ratio, Spread, rounded},
};

const START: &str = "<!-- measured -->\n";
const END: &str = "<!-- /measured -->";

/// Every figure, and whether it meets its target. It is Markdown, which is readable in a terminal too.
pub(crate) fn report(figures: &[Figure]) -> String {
    let line = |ratio: &Ratio| {
        let verdict = ratio.target.map(|target| match target.margin(ratio.ratio) {
            1.0.. => format!("{target}, met"),
            _ => format!("{target}, MISSED"),
        });
        let [name, figure, ours, against, what] = ratio_line(ratio);
        [name, figure, verdict.unwrap_or_default(), ours, against, what]
    };
    let lines = Vec::from_iter(ratios(figures).map(line));
    around(figures, table(["Name", "Ratio", "Target", "Ours", "Against", "What"], &lines))
}

/// The manual leaves out the ratios that only vary another.
fn for_the_manual(figures: &[Figure]) -> String {
    let main = ratios(figures).filter(|ratio| ratio.target.is_some());
    let lines = Vec::from_iter(main.map(ratio_line));
    around(figures, table(["Name", "Ratio", "Ours", "Against", "What"], &lines))
}

fn ratios(figures: &[Figure]) -> impl Iterator<Item = &Ratio> {
    figures.iter().filter_map(|figure| match figure {
        Figure::Ratio(ratio) => Some(ratio),
        _ => None,
    })
}

/// Puts the machine before a table of ratios, and the amounts after it.
fn around(figures: &[Figure], ratios: Option<String>) -> String {
    let mut amounts = Vec::new();
    let mut parts = Vec::new();
    for figure in figures {
        match figure {
            Figure::Ratio(_) => {}
            Figure::Amount { name, what, value, unit } => {
                let amount = format!("{} {unit}", rounded(*value));
                amounts.push([format!("`{name}`"), amount, what.clone()]);
            }
            Figure::Machine { description, .. } => {
                parts.push(format!("Measured on {description}.\n"));
            }
        }
    }
    parts.extend(ratios);
    parts.extend(table(["Name", "Figure", "What"], &amounts));
    parts.join("\n")
}

fn ratio_line(Ratio { name, ratio, what, unit, ours, against, .. }: &Ratio) -> [String; 5] {
    let spread = |Spread { p25, median, p75 }: &Spread| {
        format!("{} {unit} ±{:.0}%", rounded(*median), (p75 - p25) / median * 50.0)
    };
    [format!("`{name}`"), rounded(*ratio), spread(ours), spread(against), what.clone()]
}

pub(crate) fn table<const N: usize>(titles: [&str; N], lines: &[[String; N]]) -> Option<String> {
    let titles = titles.map(str::to_owned);
    let width = |at: usize| {
        let cells = lines.iter().chain([&titles]).map(|line| line[at].chars().count());
        // The last column is prose, and is left ragged.
        if at + 1 < N { cells.max().unwrap_or(0) } else { 4 }
    };
    let rule = std::array::from_fn(|at| "-".repeat(width(at)));
    let draw = |line: &[String; N]| {
        let cells: Vec<_> = (0..N).map(|at| format!("{:1$}", line[at], width(at))).collect();
        format!("| {} |\n", cells.join(" | "))
    };
    (!lines.is_empty()).then(|| [&titles, &rule].into_iter().chain(lines).map(draw).collect())
}

/// Puts `fresh` in place of the stored figures with the same names, and draws the page from them.
pub(crate) fn update(docs: &Path, fresh: Vec<Figure>) -> Result {
    let [page, data] =
        ["md", "jsonl"].map(|extension| docs.join("performance").with_extension(extension));
    let stored = match fs::read_to_string(&data) {
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        stored => stored?,
    };
    let stored = stored.lines().map(serde_json::from_str);
    let mut figures = stored.collect::<serde_json::Result<Vec<Figure>>>()?;
    for figure in fresh {
        match figures.iter_mut().find(|old| old.name() == figure.name()) {
            Some(old) => *old = figure,
            None => figures.push(figure),
        }
    }
    let lines = figures.iter().map(|figure| Ok(serde_json::to_string(figure)? + "\n"));
    fs::write(data, lines.collect::<Result<String>>()?)?;

    let text = fs::read_to_string(&page).map_err(|error| format!("{}: {error}", page.display()))?;
    let around =
        text.split_once(START).and_then(|(top, rest)| Some((top, rest.split_once(END)?.1)));
    let (top, bottom) = around.ok_or_else(|| format!("{} has lost its {END}", page.display()))?;
    Ok(fs::write(&page, format!("{top}{START}{}{END}{bottom}", for_the_manual(&figures)))?)
}
