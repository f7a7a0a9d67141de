//! The tables, and the part of `docs/performance.md` that holds them.

use std::{fs, io::ErrorKind, path::Path};

use crate::{
    Result, chart,
    figure::{Figure, Ratio, Spread, rounded},
};

const START: &str = "<!-- measured -->\n";
const END: &str = "<!-- /measured -->";

/// Markdown, which is readable in a terminal too.
pub(crate) fn tables(figures: &[Figure]) -> String {
    let mut ratios = Vec::new();
    let mut amounts = Vec::new();
    let mut parts = Vec::new();
    for figure in figures {
        match figure {
            Figure::Ratio(ratio) => ratios.push(ratio_line(ratio)),
            Figure::Amount { name, what, value, unit } => {
                amounts.push([
                    format!("`{name}`"),
                    format!("{} {unit}", rounded(*value)),
                    what.clone(),
                ]);
            }
            Figure::Machine { description, .. } => {
                parts.push(format!("Measured on {description}.\n"));
            }
        }
    }
    parts.extend(table(["Name", "Ratio", "Target", "Ours", "Against", "What"], &ratios));
    parts.extend(table(["Name", "Figure", "What"], &amounts));
    parts.join("\n")
}

fn ratio_line(Ratio { name, ratio, target, what, unit, ours, against }: &Ratio) -> [String; 6] {
    let spread = |Spread { p25, median, p75 }: &Spread| {
        format!("{} {unit} ±{:.0}%", rounded(*median), (p75 - p25) / median * 50.0)
    };
    let verdict = target.map(|target| match target.margin(*ratio) {
        1.0.. => format!("{target}, met"),
        _ => format!("{target}, **missed**"),
    });
    let name = if target.is_some() { format!("**`{name}`**") } else { format!("`{name}`") };
    [
        name,
        rounded(*ratio),
        verdict.unwrap_or_default(),
        spread(ours),
        spread(against),
        what.clone(),
    ]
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
    let [page, data, picture] =
        ["md", "jsonl", "svg"].map(|extension| docs.join("performance").with_extension(extension));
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
    fs::write(picture, chart::draw(&figures))?;

    let text = fs::read_to_string(&page).map_err(|error| format!("{}: {error}", page.display()))?;
    let around =
        text.split_once(START).and_then(|(top, rest)| Some((top, rest.split_once(END)?.1)));
    let (top, bottom) = around.ok_or_else(|| format!("{} has lost its {END}", page.display()))?;
    Ok(fs::write(&page, format!("{top}{START}{}{END}{bottom}", tables(&figures)))?)
}
