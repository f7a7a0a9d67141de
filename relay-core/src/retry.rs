//! Making a call once, whatever becomes of its reply. A client of a server does the same.

use std::time::Duration;

use relay_protocol::{Error, ErrorCode, Happening, Request, RequestId};

use crate::{
    Result,
    host::{Clock, Random},
};

/// How long a call is made again while its outcome is unknown.
const PATIENCE: Duration = Duration::from_secs(10);

/// The pauses between tries: none at first, and then longer and longer.
#[derive(Default)]
pub(crate) struct Pauses {
    /// All of them so far. They are counted and not timed, since a clock may jump.
    pub total: Duration,
    next: Duration,
}

impl Pauses {
    const SHORTEST: Duration = Duration::from_millis(50);
    const LONGEST: Duration = Duration::from_secs(3);

    pub(crate) async fn take(&mut self, clock: &dyn Clock, after: &Error) {
        let asked = Duration::from_millis(after.details().retry_after_ms.unwrap_or(0));
        let pause = self.next.max(asked.min(PATIENCE));
        self.next = (self.next * 2).clamp(Self::SHORTEST, Self::LONGEST);
        self.total += pause;
        if !pause.is_zero() {
            clock.sleep(pause).await;
        }
    }
}

/// A name that nothing else will have.
pub fn fresh_name(random: &dyn Random) -> String {
    let mut bytes = [0; 16];
    random.fill(&mut bytes);
    format!("{:032x}", u128::from_le_bytes(bytes))
}

/// Gives a request an id if it takes one and has none, and returns that id.
pub fn give_id(request: &mut Request, random: &dyn Random) -> Option<RequestId> {
    // It comes with every tool that an agent runs, does no harm twice, and usually writes nothing.
    if matches!(request, Request::Report(report) if report.happening == Happening::Progress) {
        return None;
    }
    let missing = request.request_id_mut().filter(|id| id.is_none())?;
    Some(missing.insert(fresh_name(random).into()).clone())
}

/// Makes a call that has this request id until it is known what became of it.
pub async fn until_known<T, F: Future<Output = Result<T>>>(
    id: &RequestId,
    clock: &dyn Clock,
    mut call: impl FnMut() -> F,
) -> Result<T> {
    let mut is_in_doubt = false;
    let mut pauses = Pauses::default();
    loop {
        let error = match call().await {
            Err(error) if error.code() == ErrorCode::OutcomeUnknown => error,
            // This try changed nothing, but an earlier one may have.
            Err(error) if is_in_doubt && error.is_retryable() => error,
            known => return known,
        };
        is_in_doubt = true;
        if pauses.total >= PATIENCE {
            let message = format!(
                "it may have been stored; make it again with the request id {id} (the cause: {})",
                error.message()
            );
            return Err(Error::new(ErrorCode::OutcomeUnknown, message));
        }
        pauses.take(clock, &error).await;
    }
}
