//! Sessions that have gone for good, as far as anyone can tell: what they set going ends.
//!
//! A session that has lapsed is not closed. Its conversation can come back, and finds the mail that
//! was addressed to it.
//!
//! No timer does this. It rides on commits that are made anyway, since a workspace in which nothing
//! happens does not grow.

use relay_protocol::{ReceiptState, SessionId};

use crate::{
    Result,
    features::{
        mail,
        mail::{
            Exemption, receipts,
            records::{MessageRecord, ReceiptRecord},
            topics,
        },
        schedules::records::ScheduleRecord,
        seams, sessions,
        sessions::{
            Change,
            records::{SessionRecord, Shelf},
        },
        watching::records::Watcher,
    },
    frame::{OrSkip, PAGE, Tx, unless_damaged},
    limits::seconds,
    view::Record,
};

/// The most sessions of each shelf that lapse in one step.
const STEP: usize = 16;

/// Whether some session may have been silent for long enough.
pub(crate) fn may_be_due(tx: &Tx<'_>) -> bool {
    // Any later than this, and it was set by a clock that was fast.
    let latest = tx.now + seconds(tx.limits.inactive_seconds);
    tx.head.lapse_at.is_none_or(|at| at <= tx.now || at > latest)
}

/// Lapses a few of those whose time has come, and notes when the next could.
pub(crate) async fn step(tx: &mut Tx<'_>) -> Result<()> {
    let mut oldest_left = tx.now;
    for shelf in [Shelf::Live, Shelf::Away] {
        let oldest = SessionRecord::by(SessionRecord::BY_ACTIVITY, shelf.name(), STEP + 1);
        let oldest = tx.view.scan::<SessionRecord>(oldest).await?.records;
        for (nth, SessionRecord { id, .. }) in oldest.into_iter().enumerate() {
            // Read again, since one's lapse may have changed the next.
            let session: SessionRecord = tx.need(&id).await?;
            if nth == STEP || tx.is_full() || !sessions::is_long_silent(tx, &session) {
                oldest_left = oldest_left.min(session.heard_at());
                break;
            }
            lapse(tx, session).await?;
        }
    }
    tx.head.lapse_at = Some(oldest_left + seconds(tx.limits.inactive_seconds));
    Ok(())
}

async fn lapse(tx: &mut Tx<'_>, mut session: SessionRecord) -> Result<()> {
    let id = session.id.clone();
    let routines = [
        Watcher::at(&id),
        ScheduleRecord::by(ScheduleRecord::BY_TARGET, &id, 1).into(),
        ScheduleRecord::by(ScheduleRecord::BY_SETTER, &id, 1).into(),
    ];
    let had_routines = tx.view.finds_any(&routines).await?;
    // A stand-in may be silent because its relay is out of reach, and that relay decides for it.
    if !session.is_remote() {
        seams::session_lapsing(tx, &session).await?;
    }
    session.lapsed = true;
    sessions::store(tx, &mut session, Change::Quiet).await?;
    if session.is_remote() {
        return Ok(());
    }
    unless_damaged!(tx, clear_inbox(tx, &id, Clearing::News));
    if had_routines {
        let text = "You were silent for so long that your schedules and subscriptions have ended. \
                    Set them again if you still need them.";
        unless_damaged!(tx, mail::notify(tx, &id, text.to_owned(), Exemption::Lapse));
    }
    Ok(())
}

/// What leaves the inbox of a session that is gone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Clearing {
    /// The room's messages, and the relay's own news of the moment.
    News,
    /// All but what was written to it and never read.
    AllButUnread,
}

/// Takes mail out of an inbox. Its receipts stay where they were, which is the honest record.
pub(super) async fn clear_inbox(tx: &mut Tx<'_>, id: &SessionId, what: Clearing) -> Result<()> {
    if receipts::mailbox(tx, id).await?.pending == 0 {
        return Ok(());
    }
    for receipt in tx.scan_all(ReceiptRecord::by(ReceiptRecord::PENDING, id, PAGE)).await?.records {
        let Some(message) = tx.get_shared::<MessageRecord>(receipt.seq).await.or_skip()? else {
            continue;
        };
        let is_the_relays = message.from.is_none() && !message.verdict;
        // A session that comes back must still hear what it has lost.
        let is_owed =
            message.task.is_some() || what == Clearing::News && topics::is_of_a_loss(&message);
        let is_news = message.room || is_the_relays && !is_owed;
        let is_spent = receipt.state >= ReceiptState::Retrieved || message.task.is_some();
        if is_news || what == Clearing::AllButUnread && is_spent {
            receipts::settle(tx, receipt).await?;
        }
    }
    Ok(())
}
