//! What an [`Announcement`] says: how far the log has got, the next timer, and whom to wake.

use relay_protocol::Timestamp;

use super::lane::Seen;
use crate::{
    frame::{SessionHash, WakeSet},
    port::Announcement,
    view::HeadState,
};

/// A commit that concerns more sessions than this wakes everyone.
const NAMED_SESSIONS: usize = 60;
const NO_TIMER: i64 = i64::MAX;

pub(super) fn encode(head: &HeadState, wake_set: &WakeSet) -> Vec<i64> {
    let everyone = wake_set.everyone || wake_set.sessions.len() > NAMED_SESSIONS;
    let mut summary = vec![
        head.last_event.cast_signed(),
        head.next_timer.map_or(NO_TIMER, Timestamp::millis),
        everyone.into(),
        wake_set.departure.into(),
    ];
    if !everyone {
        summary.extend(wake_set.sessions.iter().map(|session| session.0));
    }
    summary
}

pub(super) fn decode(announcement: &Announcement) -> Option<(Seen, WakeSet)> {
    let (&[last_event, next_timer, everyone, departure], sessions) =
        announcement.summary.split_first_chunk()?;
    let seen = Seen {
        revision: announcement.revision,
        last_event: last_event.cast_unsigned(),
        next_timer: (next_timer != NO_TIMER).then(|| Timestamp::from_millis(next_timer)),
    };
    let sessions = sessions.iter().copied().map(SessionHash).collect();
    Some((seen, WakeSet { sessions, departure: departure != 0, everyone: everyone != 0 }))
}
