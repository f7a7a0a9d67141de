//! One line on a terminal that says how far long work has come.

use std::{
    env,
    io::{self, IsTerminal, Read, Write},
    time::{Duration, Instant},
};

const REDRAW: Duration = Duration::from_millis(100);
const ERASE_LINE: &str = "\r\x1b[K";

/// Shown on standard error only if that is a terminal, and erased when it is dropped.
pub(super) struct Progress {
    wanted: bool,
    drawn_at: Option<Instant>,
}

impl Progress {
    pub(super) fn new() -> Self {
        let dumb = env::var_os("TERM").is_some_and(|term| term == "dumb");
        Self { wanted: io::stderr().is_terminal() && !dumb, drawn_at: None }
    }

    pub(super) fn hidden() -> Self {
        Self { wanted: false, drawn_at: None }
    }

    pub(super) fn show(&mut self, text: impl FnOnce() -> String) {
        if self.wanted && self.drawn_at.is_none_or(|at| at.elapsed() >= REDRAW) {
            let _not_worth_failing_for = write!(io::stderr(), "{ERASE_LINE}{}", text());
            self.drawn_at = Some(Instant::now());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.drawn_at.is_some() {
            let _not_worth_failing_for = write!(io::stderr(), "{ERASE_LINE}");
        }
    }
}

/// A stream that shows how much has passed through it.
pub(super) struct Metered<S> {
    stream: S,
    verb: &'static str,
    bytes: u64,
    total: Option<u64>,
    progress: Progress,
}

impl<S> Metered<S> {
    pub(super) fn new(
        stream: S,
        verb: &'static str,
        total: Option<u64>,
        progress: Progress,
    ) -> Self {
        Self { stream, verb, bytes: 0, total, progress }
    }

    fn count(&mut self, moved: io::Result<usize>) -> io::Result<usize> {
        let moved = moved?;
        self.bytes += moved as u64;
        self.progress.show(|| {
            let share = self.total.and_then(|total| (100 * self.bytes).checked_div(total));
            let share = share.map(|share| format!(" ({share}%)")).unwrap_or_default();
            format!("{} {:.1} MB{share}", self.verb, self.bytes as f64 / 1e6)
        });
        Ok(moved)
    }
}

impl<S: Read> Read for Metered<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.stream.read(buffer);
        self.count(read)
    }
}

impl<S: Write> Write for Metered<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = self.stream.write(bytes);
        self.count(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}
