//! Going through many sessions.

use relay_protocol::Timestamp;

use crate::{Result, records::SessionRecord, rules::frame::Tx, text::one_line, view::Record};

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
