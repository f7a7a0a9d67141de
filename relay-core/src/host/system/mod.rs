//! The operating system's time, chance and processes.

mod processes;

use std::time::{Duration, SystemTime, UNIX_EPOCH};

pub use processes::SystemProbe;
use relay_protocol::Timestamp;

use crate::host::{
    clock::{Clock, Sleep},
    random::Random,
};

/// The operating system's clock. Its first sleep starts one timer thread for the process.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemClock;

impl Clock for SystemClock {
    #[expect(clippy::disallowed_methods, reason = "this is the default that is injected")]
    fn now(&self) -> Timestamp {
        Timestamp::default() + SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
    }

    fn sleep(&self, span: Duration) -> Sleep {
        // The timer adds the span to an `Instant`, which panics on overflow.
        const CENTURY: Duration = Duration::from_secs(100 * 365 * 86_400);
        Box::pin(futures_timer::Delay::new(span.min(CENTURY)))
    }
}

/// The operating system's secure generator.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemRandom;

impl Random for SystemRandom {
    #[expect(clippy::disallowed_methods, reason = "this is the default that is injected")]
    #[expect(clippy::expect_used, reason = "going on would mint secrets that can be guessed")]
    fn fill(&self, bytes: &mut [u8]) {
        getrandom::fill(bytes).expect("the operating system has no randomness to give");
    }
}
