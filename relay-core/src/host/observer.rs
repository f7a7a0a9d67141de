//! Seeing each call as its caller does, which the simulator's timeline needs.

use relay_protocol::{Error, Request, Response};

/// Is shown each try of a call, and each wait. Replies hold secrets, so it is not for logging.
#[doc(hidden)]
pub trait Observer: Send + Sync + 'static {
    /// Returns a number by which to know the call's end.
    fn begins(&self, request: &Request) -> u64;

    /// It is not told of a call that was dropped.
    fn ends(&self, call: u64, result: Result<&Response, &Error>);
}
