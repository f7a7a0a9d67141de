//! Ending on Ctrl-C by way of an error, so that what was half made is removed.

use std::{
    io::{self, Write},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use signal_hook::{consts::TERM_SIGNALS, flag};

use crate::failure::{Failure, Outcome};

/// The exit code of a command that was interrupted.
const INTERRUPTED: u8 = 130;

pub(super) struct Stop(Arc<AtomicBool>);

/// From now on a first signal only asks the command to stop. A second ends it.
pub(super) fn watch() -> io::Result<Stop> {
    let is_asked = Arc::new(AtomicBool::new(false));
    for &signal in TERM_SIGNALS {
        flag::register_conditional_shutdown(signal, INTERRUPTED.into(), is_asked.clone())?;
        flag::register(signal, is_asked.clone())?;
    }
    Ok(Stop(is_asked))
}

impl Stop {
    pub(super) fn check(&self) -> Outcome {
        if self.0.load(Ordering::Relaxed) { Err(Failure::Quiet(INTERRUPTED)) } else { Ok(()) }
    }
}

/// A writer that fails once the command is to stop.
pub(super) struct Interruptible<'a, W> {
    pub to: W,
    pub stop: &'a Stop,
}

impl<W: Write> Write for Interruptible<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.stop.check().map_err(|_| io::Error::other("interrupted"))?;
        self.to.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.to.flush()
    }
}
