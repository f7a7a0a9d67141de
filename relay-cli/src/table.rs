//! Text in aligned columns.

use std::fmt::Display;

use unicode_width::UnicodeWidthStr;

use crate::terminal::{Tone, printable};

/// The most characters of one cell. `--json` gives whole values.
const CELL_CHARS: usize = 100;

/// One value on one line, so that no text can pass for another row.
#[derive(Clone, Debug)]
pub(crate) struct Cell {
    text: String,
    tone: Tone,
}

impl Cell {
    pub(crate) fn toned(value: impl Display, tone: Tone) -> Self {
        let mut text =
            printable(&value.to_string().split_whitespace().collect::<Vec<_>>().join(" "));
        if let Some((end, _)) = text.char_indices().nth(CELL_CHARS) {
            text.replace_range(end.., "…");
        }
        Self { text, tone }
    }

    pub(crate) fn indented(self, columns: usize) -> Self {
        Self { text: " ".repeat(columns) + &self.text, ..self }
    }
}

impl<T: Display> From<T> for Cell {
    fn from(value: T) -> Self {
        Self::toned(value, Tone::Plain)
    }
}

#[derive(Debug)]
pub(crate) struct Table<const N: usize> {
    /// The headings come first.
    rows: Vec<[Cell; N]>,
}

impl<const N: usize> Table<N> {
    pub(crate) fn new(headings: [&str; N]) -> Self {
        Self { rows: vec![headings.map(|heading| Cell::toned(heading, Tone::Faint))] }
    }

    pub(crate) fn row(&mut self, cells: [Cell; N]) {
        self.rows.push(cells);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }

    pub(crate) fn render(&self, paint: impl Fn(Tone, &str) -> String) -> String {
        let widths: [usize; N] = std::array::from_fn(|column| {
            self.rows.iter().map(|row| row[column].text.width()).max().unwrap_or(0)
        });
        let mut text = String::new();
        for row in &self.rows {
            for (cell, width) in row.iter().zip(widths) {
                text += &paint(cell.tone, &cell.text);
                text += &" ".repeat(width - cell.text.width() + 2);
            }
            text.truncate(text.trim_end_matches(' ').len());
            text.push('\n');
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_by_width_and_a_cell_keeps_to_its_row() {
        let mut table = Table::new(["A", "B"]);
        table.row(["日本".into(), "one\ntwo".into()]);
        assert_eq!(table.render(|_, text| text.to_owned()), "A     B\n日本  one two\n");
    }
}
