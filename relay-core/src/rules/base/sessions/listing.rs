//! Going through many sessions.

use relay_protocol::{SessionId, Timestamp};

use crate::{
    Result,
    port::Value,
    records::{PassCursor, SessionPass, SessionRecord, Timer},
    rules::frame::{Tx, timers},
    text::one_line,
    view::{IntoKey, Record},
};

/// Every session that is not closed and is `wanted`, for the rare command that must miss none.
pub(crate) async fn all_live(
    tx: &mut Tx<'_>,
    wanted: impl Fn(&SessionRecord) -> bool,
) -> Result<Vec<SessionRecord>> {
    let mut sessions = Vec::new();
    let mut cursor = Some(Vec::new());
    while let Some(after) = cursor {
        let live = SessionRecord::by(SessionRecord::BY_ACTIVITY, SessionRecord::LIVE, 500);
        let page = tx.scan(live.after(after)).await?;
        sessions.extend(page.records.into_iter().filter(&wanted));
        cursor = page.next;
    }
    Ok(sessions)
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
    let after = after.map(|last| (last.heard_at, &last.session).key()).unwrap_or_default();
    let live = SessionRecord::by(SessionRecord::BY_ACTIVITY, SessionRecord::LIVE, PASS_STEP);
    let page = tx.scan(live.after(after)).await?;
    if let Some([Value::Int(heard_at), Value::Text(session)]) = page.next.as_deref() {
        let heard_at = Timestamp::from_millis(*heard_at);
        let last = PassCursor { heard_at, session: SessionId::from(&**session) };
        timers::set(tx, Timer::at_once(), Timer::Sessions(pass, last));
    }
    Ok(page.records)
}

/// The most recently seen sessions of one shelf.
#[derive(Default)]
pub(crate) struct Recent {
    pub sessions: Vec<SessionRecord>,
    pub damaged: Vec<String>,
    /// Whether the cap on scanning was reached first.
    pub capped: bool,
}

/// The sessions on `shelf` that were seen after `since`, most recent first.
pub(crate) async fn recent(
    tx: &mut Tx<'_>,
    shelf: &str,
    since: Option<Timestamp>,
) -> Result<Recent> {
    let mut found = Recent::default();
    let mut after = Vec::new();
    let mut size = 32;
    loop {
        let left = tx.limits.scan.saturating_sub(found.sessions.len() + found.damaged.len());
        if left == 0 {
            return Ok(Recent { capped: true, ..found });
        }
        let scan = SessionRecord::by(SessionRecord::BY_ACTIVITY, shelf, size.min(left));
        let page = tx.scan(scan.descending().after(after)).await?;
        let is_recent =
            |session: &SessionRecord| since.is_none_or(|since| session.heard_at() > since);
        let more = page.records.last().is_none_or(is_recent);
        found.sessions.extend(page.records.into_iter().filter(is_recent));
        found.damaged.extend(page.damaged);
        match page.next {
            Some(next) if more => (after, size) = (next, size * 4),
            _ => return Ok(found),
        }
    }
}

pub(crate) fn recap(tx: &Tx<'_>, session: &SessionRecord) -> String {
    one_line(&session.focus, tx.limits.recap_chars)
}
