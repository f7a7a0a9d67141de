//! The library's traces, kept until the next reply carries them to the language's own logger.

use std::{collections::VecDeque, io, sync::Once};

use parking_lot::Mutex;
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

/// Past this many, the oldest go.
const KEPT: usize = 1_000;

static LINES: Mutex<VecDeque<(&'static str, String)>> = Mutex::new(VecDeque::new());

struct Lines(Level);

impl MakeWriter<'_> for Lines {
    type Writer = Self;

    fn make_writer(&self) -> Self {
        Self(self.0)
    }

    fn make_writer_for(&self, event: &Metadata<'_>) -> Self {
        Self(*event.level())
    }
}

impl io::Write for Lines {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut lines = LINES.lock();
        if lines.len() == KEPT {
            lines.pop_front();
        }
        lines.push_back((self.0.as_str(), String::from_utf8_lossy(line).trim().to_owned()));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn start() {
    static STARTED: Once = Once::new();
    STARTED.call_once(|| {
        let format = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
        let _a_host_in_rust_has_its_own =
            format.with_max_level(Level::INFO).with_writer(Lines(Level::INFO)).try_init();
    });
}

/// Each line's level and text.
pub(crate) fn take() -> VecDeque<(&'static str, String)> {
    std::mem::take(&mut LINES.lock())
}
