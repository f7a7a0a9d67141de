//! Going through many sessions. Those that may be there are all read, and of those that have
//! ended only as many as are asked for.

use std::{cmp::Reverse, time::Duration};

use relay_protocol::{SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use super::{
    presence,
    records::{SessionRecord, Shelf},
};
use crate::{
    Result,
    frame::{PAGE, Tx},
    limits::{RECAP_CHARS, seconds},
    port::Value,
    text::one_line,
    view::{IntoKey, Record},
};

/// Sessions, most recently heard from first.
#[derive(Default)]
pub(crate) struct Found {
    pub sessions: Vec<SessionRecord>,
    /// Whether there may be more.
    pub capped: bool,
}

impl Found {
    pub(crate) fn merge(&mut self, other: Self) {
        self.sessions.extend(other.sessions);
        self.sessions.sort_by_key(|session| Reverse(session.heard_at()));

        self.capped |= other.capped;
    }

    pub(crate) fn truncate(&mut self, max: usize) {
        self.capped |= self.sessions.len() > max;
        self.sessions.truncate(max);
    }
}

/// Up to `max` of a shelf's sessions that were last heard from after `since` and before `before`.
pub(crate) async fn on_shelf(
    tx: &mut Tx<'_>,
    shelf: Shelf<'_>,
    (since, before): (Option<Timestamp>, Option<Timestamp>),
    max: usize,
) -> Result<Found> {
    let is_recent = |session: &SessionRecord| since.is_none_or(|since| session.heard_at() > since);
    let mut found = Found::default();
    let mut after = before.map(IntoKey::key).unwrap_or_default();
    let mut size = 32;
    let mut unread = 0;
    loop {
        let left = max.saturating_sub(found.sessions.len() + unread);
        if left == 0 {
            return Ok(Found { capped: true, ..found });
        }
        let scan = SessionRecord::by(SessionRecord::BY_ACTIVITY, shelf.name(), size.min(left));
        let page = tx.scan(scan.descending().after(after)).await?;
        let may_have_more = page.records.last().is_none_or(is_recent);
        found.sessions.extend(page.records.into_iter().filter(is_recent));
        unread += page.damaged.len();
        match page.next {
            Some(next) if may_have_more => after = next,
            _ => return Ok(found),
        }
        size = PAGE.min(size * 4);
    }
}

/// Whoever was last heard from by this time is offline, whatever its process does.
fn offline_since(tx: &Tx<'_>) -> Timestamp {
    // A waker renews within an hour, and keeps its session there however short the limit is.
    tx.now - seconds(tx.limits.offline_seconds.max(2 * 3_600))
}

/// Every agent that may be there. Some have died or fallen silent without a word.
pub(crate) async fn live(tx: &mut Tx<'_>) -> Result<Found> {
    let since = offline_since(tx);
    on_shelf(tx, Shelf::Live, (Some(since), None), usize::MAX).await
}

/// Every agent and person that is there.
pub(crate) async fn present(tx: &mut Tx<'_>) -> Result<Vec<SessionRecord>> {
    let since = offline_since(tx);
    let mut found = live(tx).await?;
    found.merge(on_shelf(tx, Shelf::People, (Some(since), None), usize::MAX).await?);
    found.sessions.retain(|session| presence::is_present(tx, session));
    Ok(found.sessions)
}

/// The latest agents that are neither closed nor [`live`], of those heard from after `since`.
pub(crate) async fn ended(tx: &mut Tx<'_>, since: Option<Timestamp>, max: usize) -> Result<Found> {
    let before = offline_since(tx) + Duration::from_millis(1);
    let mut found = on_shelf(tx, Shelf::Away, (since, None), max).await?;
    found.merge(on_shelf(tx, Shelf::Live, (since, Some(before)), max).await?);
    if since.is_none() {
        found.merge(on_shelf(tx, Shelf::Lapsed, (None, None), max).await?);
    }
    found.truncate(max);
    Ok(found)
}

/// The sessions that one step of a pass goes through.
const PASS_STEP: usize = 64;

/// The next few sessions of a pass over those that are not closed, and where to go on from.
pub(crate) async fn next_of_pass(
    tx: &mut Tx<'_>,
    after: Option<&PassCursor>,
) -> Result<(Vec<SessionRecord>, Option<PassCursor>)> {
    let after = after.map(|last| (&last.shelf, last.heard_at, &last.session).key());
    let all = SessionRecord::by(SessionRecord::BY_ACTIVITY, (), PASS_STEP);
    let mut page = tx.scan(all.after(after.unwrap_or_default())).await?;
    let mut next = None;
    if let Some([Value::Text(shelf), Value::Int(heard_at), Value::Text(id)]) = page.next.as_deref()
        && shelf.starts_with(Shelf::NOT_CLOSED)
    {
        next = Some(PassCursor {
            shelf: shelf.to_string(),
            heard_at: Timestamp::from_millis(*heard_at),
            session: SessionId::from(&**id),
        });
    }
    page.records.retain(|session| !session.is_closed());
    Ok((page.records, next))
}

pub(crate) fn recap(session: &SessionRecord) -> String {
    one_line(&session.focus, RECAP_CHARS)
}

/// The last session that a pass has been through, by shelf and by when they were heard from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct PassCursor {
    pub shelf: String,
    pub heard_at: Timestamp,
    pub session: SessionId,
}
