//! The lease by which a process that cannot be looked at shows that it runs.

use std::time::Duration;

use relay_protocol::{AwayReason, Done, KeepAlive, SessionState};

use super::{
    activity, parts::ProcessLease, presence, records::SessionRecord, writer, writer::Change,
};
use crate::{
    Result,
    features::seams,
    frame::{Actor, Input, Rule, SessionCheck, Tx},
    host::Liveness,
    limits::seconds,
};

const DEFAULT_SECONDS: u32 = 60;
/// Time enough for a holder to reach a relay that is back, since it renews every third of a lease.
const GRACE: Duration = Duration::from_secs(30);

impl Rule for KeepAlive {
    const SESSION_CHECK: SessionCheck = SessionCheck::Passive;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("lease", &self.lease)?;
        input.range("lease_seconds", self.lease_seconds, 1..=3_600)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Done> {
        if actor.session_id().is_none() {
            return Ok(Done::default());
        }
        let mut session = actor.session(tx).await?;
        let was_cut_off =
            session.lease.as_ref().is_some_and(|old| old.id == self.lease && old.until.is_none());
        let is_back = was_cut_off && session.departure == Some(AwayReason::ProcessEnded);
        if session.state != SessionState::Open && !is_back {
            return Ok(Done::default());
        }
        let until = Some(tx.now + seconds(self.lease_seconds.unwrap_or(DEFAULT_SECONDS)));
        session.lease = Some(ProcessLease {
            id: self.lease.clone(),
            until,
            is_extended: false,
            seconds: self.lease_seconds,
        });
        if is_back {
            activity::arrive(tx, &mut session).await?;
        } else {
            writer::store(tx, &mut session, Change::Quiet).await?;
        }
        if was_cut_off {
            Box::pin(seams::session_was_only_cut_off(tx, &session)).await?;
        }
        Ok(Done::default())
    }
}

/// Takes a session for dead if its lease has run out, unless something else speaks for it.
pub(crate) async fn lapse(tx: &mut Tx<'_>, session: &mut SessionRecord) -> Result<()> {
    let runs = presence::liveness(tx, session.process.as_ref()) == Liveness::Alive;
    let Some(lease) = &mut session.lease else { return Ok(()) };
    let Some(until) = lease.until.filter(|&until| until <= tx.now) else { return Ok(()) };
    // A process that was killed made its last call before its next renewal was due.
    let half = seconds(lease.seconds.unwrap_or(DEFAULT_SECONDS)) / 2;
    let has_called_since = session.last_seen + GRACE.min(half) > until;
    if runs || has_called_since {
        session.lease = None;
    } else if !lease.is_extended && tx.now.since(tx.reachable_since) < GRACE {
        lease.until = Some(tx.reachable_since + GRACE);
        lease.is_extended = true;
    } else {
        lease.until = None;
        activity::go_away(tx, session, AwayReason::ProcessEnded).await?;
    }
    writer::store(tx, session, Change::Quiet).await
}
