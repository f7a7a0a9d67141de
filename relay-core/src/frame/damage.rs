//! Going on without a record that cannot be read.
//!
//! The view notes each such record as it meets it, and a listing's reply names them. So a rule only
//! says where it can do without one. Any other error is passed on.

use relay_protocol::ErrorCode;

use crate::Result;

pub(crate) trait OrSkip<T> {
    /// For a read: nothing, or no, in place of what a damaged record would have said.
    fn or_skip(self) -> Result<T>;
}

impl<T: Default> OrSkip<T> for Result<T> {
    fn or_skip(self) -> Self {
        match self {
            Err(error) if error.code() == ErrorCode::Corrupt => Ok(T::default()),
            outcome => outcome,
        }
    }
}

/// Runs a step that may write, and takes it back if it meets a damaged record. Gives what the step
/// gave, or `None`.
macro_rules! unless_damaged {
    ($tx:ident, $step:expr) => {{
        let before = $tx.savepoint();
        let outcome = $step.await.map(Some);
        let outcome = $crate::frame::OrSkip::or_skip(outcome)?;
        if outcome.is_none() {
            $tx.roll_back(&before);
        }
        outcome
    }};
}

pub(crate) use unless_damaged;
