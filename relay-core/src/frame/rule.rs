//! What a command implements.

use relay_protocol::Command;

use super::{actor::Actor, authority::Authority, input::Input, tx::Tx};
use crate::{Result, port::Access};

/// How a command treats the caller's session.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SessionCheck {
    /// It must be current and not closed, and the call is activity.
    Active,
    /// The same, but the call neither opens it nor brings it back.
    Passive,
    /// It must not have a successor, but may be closed or gone.
    Closing,
    /// It plays no part: the call is the member's.
    Member,
}

/// The one implementation of a command.
pub(crate) trait Rule: Command + Authority {
    /// What it usually needs. One that starts by reading runs again if it turns out to write.
    const ACCESS: Access = Access::Write;
    const SESSION_CHECK: SessionCheck = SessionCheck::Active;
    /// Whether its reply names no message or event. While nothing can be written, it may then be
    /// answered as if the timers that are due had run.
    const SHOWS_ONLY_STATE: bool = false;

    /// Checks and cleans the arguments, before any store is touched.
    fn admit(&mut self, _input: &mut Input<'_>) -> Result<()> {
        Ok(())
    }

    /// Decides the command for a caller that has its [`Authority::RIGHT`].
    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Self::Reply>;

    /// The command without what may differ in a retry, if it has any such part.
    fn essence(&self) -> Option<Self> {
        None
    }

    /// Whether a retry gets this reply again. If not, it is decided anew.
    fn is_final(_reply: &Self::Reply) -> bool {
        true
    }

    /// The reply with its secrets blanked, if it has any, since they are never stored.
    fn concealed(_reply: &Self::Reply) -> Option<Self::Reply> {
        None
    }

    /// Answers a retry from the stored reply. One that was concealed, or may have gone stale, needs more.
    async fn replay(
        &self,
        _tx: &mut Tx<'_>,
        _actor: &Actor,
        reply: Self::Reply,
    ) -> Result<Self::Reply> {
        Ok(reply)
    }
}
