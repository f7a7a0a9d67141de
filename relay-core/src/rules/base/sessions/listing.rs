//! Going through many sessions. Those that may be there are all read, and of those that have
//! ended only as many as are asked for.

use std::{cmp::Reverse, time::Duration};

use relay_protocol::{SessionId, Timestamp};

use super::presence;
use crate::{
    Result,
    limits::seconds,
    port::Value,
    records::{PassCursor, SessionPass, SessionRecord, Shelf, Timer},
    rules::frame::{PAGE, Tx, timers},
    text::one_line,
    view::{IntoKey, Record},
};

/// Sessions, most recently heard from first.
#[derive(Default)]
pub(crate) struct Found {
    pub sessions: Vec<SessionRecord>,
    pub damaged: Vec<String>,
    /// Whether there may be more.
    pub capped: bool,
}

impl Found {
    pub(crate) fn merge(&mut self, other: Self) {
        self.sessions.extend(other.sessions);
        self.sessions.sort_by_key(|session| Reverse(session.heard_at()));
        self.damaged.extend(other.damaged);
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
    loop {
        let left = max.saturating_sub(found.sessions.len() + found.damaged.len());
        if left == 0 {
            return Ok(Found { capped: true, ..found });
        }
        let scan = SessionRecord::by(SessionRecord::BY_ACTIVITY, shelf.name(), size.min(left));
        let page = tx.scan(scan.descending().after(after)).await?;
        let may_have_more = page.records.last().is_none_or(is_recent);
        found.sessions.extend(page.records.into_iter().filter(is_recent));
        found.damaged.extend(page.damaged);
        let Some(next) = page.next.filter(|_| may_have_more) else { return Ok(found) };
        after = next;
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

/// The next few sessions of a pass over those that are not closed.
///
/// If there may be more, it sets a timer that is due at any time. Every command settles due timers
/// first, so none sees a pass half done, though no commit holds more than a few of its steps.
pub(crate) async fn next_of_pass(
    tx: &mut Tx<'_>,
    pass: SessionPass,
    after: Option<PassCursor>,
) -> Result<Vec<SessionRecord>> {
    let after = after.map(|last| (&last.shelf, last.heard_at, &last.session).key());
    let all = SessionRecord::by(SessionRecord::BY_ACTIVITY, (), PASS_STEP);
    let mut page = tx.scan(all.after(after.unwrap_or_default())).await?;
    if let Some([Value::Text(shelf), Value::Int(heard_at), Value::Text(id)]) = page.next.as_deref()
        && shelf.starts_with(Shelf::NOT_CLOSED)
    {
        let last = PassCursor {
            shelf: shelf.to_string(),
            heard_at: Timestamp::from_millis(*heard_at),
            session: SessionId::from(&**id),
        };
        timers::set(tx, Timer::at_once(), Timer::Sessions(pass, last));
    }
    page.records.retain(|session| !session.is_closed());
    Ok(page.records)
}

pub(crate) fn recap(tx: &Tx<'_>, session: &SessionRecord) -> String {
    one_line(&session.focus, tx.limits.recap_chars)
}
