//! The chart: each targeted ratio as a bar from parity, on a logarithmic axis.

use crate::figure::{Figure, rounded};

const LEFT: f64 = 180.0;
const PER_DOUBLING: f64 = 56.0;
const ROW: f64 = 28.0;
const TOP: f64 = 52.0;
const TICKS: [f64; 9] = [0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];

fn x(ratio: f64) -> f64 {
    LEFT + (ratio.clamp(TICKS[0], TICKS[8]) / TICKS[0]).log2() * PER_DOUBLING
}

fn text(x: f64, y: f64, anchor: &str, content: &str) -> String {
    format!("<text x=\"{x:.0}\" y=\"{y:.0}\" text-anchor=\"{anchor}\">{content}</text>\n")
}

fn upright(x: f64, from: f64, to: f64, colour: &str, width: u8) -> String {
    format!("<path d=\"M{x:.0} {from}V{to}\" stroke=\"{colour}\" stroke-width=\"{width}\"/>\n")
}

pub(crate) fn draw(figures: &[Figure]) -> String {
    let targeted = figures.iter().filter_map(|figure| match figure {
        Figure::Ratio(row) => Some((row, row.target?)),
        _ => None,
    });
    let rows: Vec<_> = targeted.collect();
    let bottom = TOP + ROW * rows.len() as f64;
    let mut svg = format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"830\" height=\"{}\" role=\"img\" \
         font-family=\"sans-serif\" font-size=\"13\" fill=\"#1f2328\">\n\
         <title>Measured ratios and their targets</title>\n\
         <rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n",
        bottom + 36.0
    );
    let legend = "Each bar runs from parity to the measured ratio. The black mark is its target.";
    svg += &text(LEFT, 28.0, "start", legend);
    for tick in TICKS {
        svg += &upright(x(tick), TOP, bottom, if tick == 1.0 { "#8c959f" } else { "#e4e8ec" }, 1);
        svg += &text(x(tick), bottom + 20.0, "middle", &format!("{tick}×"));
    }
    for (nth, (row, target)) in rows.into_iter().enumerate() {
        let top = TOP + ROW * nth as f64;
        let met = target.margin(row.ratio) >= 1.0;
        let (colour, verdict) = if met { ("#2f7fc1", "met") } else { ("#d9730d", "missed") };
        svg += &text(LEFT - 12.0, top + 18.0, "end", &row.name);
        svg += &format!(
            "<rect x=\"{:.0}\" y=\"{}\" width=\"{:.0}\" height=\"14\" fill=\"{colour}\"/>\n",
            x(row.ratio.min(1.0)),
            top + 7.0,
            (x(row.ratio) - x(1.0)).abs().max(2.0),
        );
        svg += &upright(x(target.bound()), top + 3.0, top + 25.0, "#1f2328", 2);
        let result = format!("{}×  ({target}, {verdict})", rounded(row.ratio));
        svg += &text(x(TICKS[8]) + 16.0, top + 18.0, "start", &result);
    }
    svg + "</svg>\n"
}
