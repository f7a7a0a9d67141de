//! A host's own work in one of the store's transactions. Only the adapter knows what it is.

use std::{any::Any, fmt, sync::Arc};

use relay_protocol::{Error, ErrorCode};

/// Why a host's work failed. A relay's own [`Error`] reaches the caller as it is.
pub type HostError = Box<dyn std::error::Error + Send + Sync>;

/// What a host writes beside a call whose reply is an `R`. Each SQL adapter has a function
/// `alongside` that makes one, for [`Client::call_with`](crate::Client::call_with).
pub struct Alongside<R>(pub(crate) Arc<dyn Fn(R) -> HostWork + Send + Sync>);

impl<R> Alongside<R> {
    /// For an adapter. `bind` gives what its [`Transaction::run`](super::Transaction::run) is to take.
    pub fn new<W: Any + Send>(bind: impl Fn(R) -> W + Send + Sync + 'static) -> Self {
        Self(Arc::new(move |reply| HostWork(Box::new(bind(reply)))))
    }
}

impl<R> Clone for Alongside<R> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<R> fmt::Debug for Alongside<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Alongside").finish_non_exhaustive()
    }
}

/// An [`Alongside`] that has been given its reply.
#[derive(Debug)]
pub struct HostWork(Box<dyn Any + Send>);

impl HostWork {
    /// What the adapter bound, or `invalid` if it was another adapter that did.
    pub fn take<W: Any>(self) -> Result<W, Error> {
        let foreign =
            |_| Error::invalid("alongside", "was made for another kind of store than this relay's");
        self.0.downcast().map(|work| *work).map_err(foreign)
    }

    /// What the caller is told when the host's work fails.
    pub fn failed(cause: HostError) -> Error {
        cause.downcast().map_or_else(
            |cause| {
                let message = format!("the host's own work failed, so nothing was stored: {cause}");
                Error::new(ErrorCode::HostFailed, message).caused_by(cause)
            },
            |own| *own,
        )
    }

    /// What it is told when that work has ended the transaction, which only the relay may do.
    pub fn ended_the_transaction() -> Error {
        Error::invalid(
            "alongside",
            "ended or aborted the transaction; the call itself was not stored",
        )
    }
}
