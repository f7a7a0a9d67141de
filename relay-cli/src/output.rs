//! Everything that is printed for a person passes through here, so that no text from a peer can
//! steer the terminal.

use std::{
    env,
    fmt::Display,
    io::{self, IsTerminal, Write},
};

use anstyle::{AnsiColor, Style};
use relay_core::{
    Timestamp,
    host::{Clock, SystemClock},
};
use serde::Serialize;

use crate::{
    failure::{Failure, Outcome},
    table::Table,
    terminal::{Format, Tone, escape_json, printable},
};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Output {
    format: Format,
    colour: bool,
    /// Whether the command has nothing left to do once no one reads what it prints.
    ends_unread: bool,
}

impl Output {
    pub(crate) fn new(format: Format) -> Self {
        let refused = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || env::var_os("TERM").is_some_and(|term| term == "dumb");
        let colour = format == Format::Text && !refused && io::stdout().is_terminal();
        Self { format, colour, ends_unread: false }
    }

    /// For a command that only prints, and may never end by itself.
    pub(crate) fn until_unread(self) -> Self {
        Self { ends_unread: true, ..self }
    }

    /// A reader that has all it wants, as `head` does, must not cut work short or hide how it ends.
    fn write(&self, text: &str) -> Outcome {
        match io::stdout().write_all(text.as_bytes()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe && !self.ends_unread => Ok(()),
            written => Ok(written?),
        }
    }

    pub(crate) fn is_text(&self) -> bool {
        self.format == Format::Text
    }

    /// Prints `data` as one line of JSON under `--json`, and otherwise lets `show` print it.
    pub(crate) fn data(
        &self,
        data: &impl Serialize,
        show: impl FnOnce(&Self) -> Outcome,
    ) -> Outcome {
        if self.format == Format::Text {
            return show(self);
        }
        let json =
            serde_json::to_string(data).map_err(|cause| Failure::Other(cause.to_string()))?;
        self.write(&format!("{}\n", escape_json(&json)))
    }

    /// Prints text that may hold anything, line ends included.
    pub(crate) fn line(&self, text: impl Display) -> Outcome {
        self.spans(&[(Tone::Plain, &text.to_string())])
    }

    /// Prints one line made of pieces, each in its own tone.
    pub(crate) fn spans(&self, spans: &[(Tone, &str)]) -> Outcome {
        let line: String = spans.iter().map(|(tone, text)| self.paint(*tone, text)).collect();
        self.write(&(line + "\n"))
    }

    /// Prints what a peer wrote behind a bar, so that none of its lines can pass for a heading.
    pub(crate) fn quoted(&self, tone: Tone, text: &str) -> Outcome {
        for line in text.lines() {
            self.spans(&[(Tone::Faint, "  │ "), (tone, line)])?;
        }
        Ok(())
    }

    /// Prints a table, or `if_empty` as a remark.
    pub(crate) fn table<const N: usize>(&self, table: &Table<N>, if_empty: &str) -> Outcome {
        if table.is_empty() {
            self.remark(if_empty);
            return Ok(());
        }
        self.write(&table.render(|tone, text| self.paint(tone, text)))
    }

    /// Tells the person something that is not data, on standard error.
    pub(crate) fn remark(&self, text: impl Display) {
        let _not_worth_failing_for = writeln!(io::stderr(), "{}", printable(&text.to_string()));
    }

    /// Names the records that a reply could not include.
    pub(crate) fn damaged(&self, records: &[String]) {
        if !records.is_empty() {
            self.remark(format!("Could not read {}; see `relay doctor`.", records.join(", ")));
        }
    }

    fn paint(&self, tone: Tone, text: &str) -> String {
        let style = match tone {
            _ if !self.colour => Style::new(),
            Tone::Plain => Style::new(),
            Tone::Strong => Style::new().bold(),
            Tone::Faint => Style::new().dimmed(),
            Tone::Good => AnsiColor::Green.on_default(),
            Tone::Warning => AnsiColor::Yellow.on_default(),
        };
        format!("{style}{}{style:#}", printable(text))
    }
}

/// How far a time is from now, such as `3m ago` or `in 2h`.
pub(crate) fn ago(time: Timestamp) -> String {
    distance(time, SystemClock.now())
}

fn distance(time: Timestamp, now: Timestamp) -> String {
    if time == Timestamp::default() {
        return "never".to_owned();
    }
    let span = match now.since(time).max(time.since(now)).as_secs() {
        0 => return "now".to_owned(),
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3_600 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3_600),
        seconds => format!("{}d", seconds / 86_400),
    };
    if time < now { format!("{span} ago") } else { format!("in {span}") }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_time_is_told_in_its_largest_useful_unit() {
        let now = Timestamp::from_millis(1_000_000_000_000);
        assert_eq!(distance(now - Duration::from_secs(59), now), "59s ago");
        assert_eq!(distance(now + Duration::from_secs(7_300), now), "in 2h");
        assert_eq!(distance(Timestamp::default(), now), "never");
    }
}
