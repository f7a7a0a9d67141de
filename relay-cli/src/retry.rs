//! Sending something exactly once, whatever becomes of the reply.

use std::{thread, time::Duration};

use clap::Args;
use relay_core::{Command, Error, ErrorCode, host::SystemRandom};

use crate::{caller::BlockingCaller, context::Context, failure::Outcome};

const ATTEMPTS: u32 = 3;
const PAUSE: Duration = Duration::from_millis(200);

#[derive(Debug, Args)]
pub(crate) struct Retry {
    /// Makes it safe to run again: the same id and text are stored once
    #[arg(long, value_name = "ID")]
    request_id: Option<String>,
    #[arg(skip)]
    made_up: std::cell::OnceCell<String>,
}

impl Retry {
    /// Makes the call under one request id. If its outcome stays unknown, names that id.
    pub(crate) fn call<C: Command>(
        self,
        context: &Context,
        command: impl Fn(&str) -> C,
    ) -> Outcome<C::Reply> {
        self.call_as(&context.caller()?, 0, command)
    }

    /// Makes the `nth` of a command's calls.
    pub(crate) fn call_as<C: Command>(
        &self,
        caller: &BlockingCaller,
        nth: usize,
        command: impl Fn(&str) -> C,
    ) -> Outcome<C::Reply> {
        self.run(nth, |id| caller.call(command(id)))
    }

    pub(crate) fn run<T>(&self, nth: usize, call: impl Fn(&str) -> Result<T, Error>) -> Outcome<T> {
        let given = self.request_id.as_ref().unwrap_or_else(|| self.made_up.get_or_init(random_id));
        let id = if nth == 0 { given.clone() } else { format!("{given}-{nth}") };
        Ok(persist(given, || call(&id))?)
    }
}

pub(crate) fn persist<T>(id: &str, mut call: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
    let mut attempt = 0;
    loop {
        attempt += 1;
        let error = match call() {
            Err(error) if error.code() == ErrorCode::OutcomeUnknown => error,
            // This attempt changed nothing, but an earlier one may have.
            Err(error) if error.is_retryable() && attempt > 1 => error,
            settled => return settled,
        };
        if attempt == ATTEMPTS {
            let message = format!(
                "it may have been stored; run it again with --request-id {id} (the cause: {})",
                error.message()
            );
            return Err(Error::new(ErrorCode::OutcomeUnknown, message));
        }
        thread::sleep(PAUSE * attempt);
    }
}

/// A name that nothing else will have.
pub(crate) fn random_id() -> String {
    relay_core::retry::fresh_name(&SystemRandom)
}

#[cfg(test)]
mod tests {
    use ErrorCode::*;

    use super::*;

    fn after(failures: &[ErrorCode]) -> Result<(), Error> {
        let mut failures = failures.iter();
        persist("r1", || failures.next().map_or(Ok(()), |&code| Err(Error::new(code, "down"))))
    }

    #[test]
    fn a_doubt_is_retried_and_never_reported_as_a_plain_failure() {
        assert_eq!(after(&[OutcomeUnknown, Unavailable]), Ok(()));
        assert_eq!(after(&[Unavailable]).unwrap_err().code(), Unavailable);
        for last in [Unavailable, RateLimited] {
            let error = after(&[OutcomeUnknown, Unavailable, last]).unwrap_err();
            assert_eq!(error.code(), OutcomeUnknown);
            assert!(error.message().contains("--request-id r1"));
        }
    }
}
