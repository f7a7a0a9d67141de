//! A session of a paired relay, acting here.

use relay_protocol::PairLevel;

use super::{access, records::PairRecord};
use crate::{
    Result,
    features::sessions::records::SessionRecord,
    frame::{Actor, Input, Rule, Tx},
};

/// A session of the other relay, acting here through its stand-in.
pub(super) struct Visitor<'a> {
    pub pair: &'a PairRecord,
    pub session: SessionRecord,
    pub actor: Actor,
}

impl Visitor<'_> {
    pub(super) fn must_have(&self, needed: PairLevel) -> Result<()> {
        if self.pair.level < needed {
            return Err(access::level_too_low("that relay", self.pair.level, needed));
        }
        Ok(())
    }

    /// Runs a command just as if a local session had sent it.
    pub(super) async fn run<C: Rule>(&self, tx: &mut Tx<'_>, mut command: C) -> Result<C::Reply> {
        command.admit(&mut Input::new(tx.host, tx.limits))?;
        self.apply(tx, command).await
    }

    /// Like [`run`](Self::run), for a command whose arguments have been admitted.
    pub(super) async fn apply<C: Rule>(&self, tx: &mut Tx<'_>, command: C) -> Result<C::Reply> {
        C::RIGHT.check(&self.actor)?;
        Box::pin(command.apply(tx, &self.actor)).await
    }
}
