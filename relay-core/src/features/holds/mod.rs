//! Holds. A job's take and a claim each last while their holder is there, and neither is lost untold.

pub(crate) mod machine;

use std::time::Duration;

use relay_protocol::SessionId;

use self::machine::{Hold, Holder, Loss};
use crate::{
    Result,
    features::{
        mail::{topics, topics::Topic},
        sessions,
        sessions::records::SessionRecord,
    },
    frame::{Feature, OrSkip, Rewind, Tx, unless_damaged},
    host::Liveness,
};

pub(super) static FEATURE: Feature = Feature::EMPTY;

pub(crate) fn holder(tx: &Tx<'_>, session: &SessionRecord) -> Holder {
    let is_here = sessions::liveness(tx, session.process.as_ref()) == Liveness::Alive;
    let slept = is_here.then(|| tx.host.probe.time_asleep().as_secs());
    Holder { whereabouts: sessions::whereabouts(tx, session), slept }
}

/// Looks for the holder of a hold whose time has come. One that cannot be read shows no sign.
pub(crate) async fn review(
    tx: &mut Tx<'_>,
    hold: Hold,
    id: &SessionId,
    patience: Duration,
) -> Result<Result<Hold, Loss>> {
    Ok(match tx.get_shared::<SessionRecord>(id).await.or_skip()? {
        Some(session) => hold.review(tx.now, holder(tx, &session), patience),
        None => Err(Loss::Silent),
    })
}

/// Tells a session that it has lost `what`, which is a job's id or a resource.
///
/// No rate limit holds this back, and a holder that cannot be read does not keep its hold by that.
pub(crate) async fn tell_of_loss(
    tx: &mut Tx<'_>,
    holder: &SessionId,
    topic: &Topic<'_>,
    what: &str,
    words: &str,
) -> Result<()> {
    unless_damaged!(tx, Box::pin(topics::add_line(tx, holder, topic, what, words)));
    Ok(())
}

/// A session holds `what` again, so the news of its loss would only mislead it.
pub(crate) async fn regained(tx: &mut Tx<'_>, holder: &SessionId, what: &str) -> Result<()> {
    for topic in [Topic::Losses, Topic::Expiries] {
        topics::drop_line(tx, holder, &topic, what).await?;
    }
    Ok(())
}

pub(crate) fn rewind(hold: &mut Hold, rewind: Rewind) {
    hold.since = hold.since.min(rewind.now);
    rewind.apply(&mut hold.check_at);
    rewind.apply(&mut hold.ends_at);
}
