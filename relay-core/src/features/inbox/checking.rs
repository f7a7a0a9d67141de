//! Checking for mail.

use relay_protocol::{Check, Checked, Inbox, ReceiptState, SessionId, make};

use super::{
    history,
    pager::{Pager, Reading},
};
use crate::{
    Result,
    features::{
        discovery::selections,
        mail::{receipts, records::ReceiptRecord},
        sessions,
        sessions::{
            Change,
            records::{Fence, SessionRecord},
        },
    },
    frame::{Actor, Input, Rule, Tx},
    limits::FOCUS_CHARS,
    port::Access,
};

async fn pending_page(tx: &mut Tx<'_>, reader: &SessionId, reading: Reading) -> Result<Inbox> {
    let mut pager = Pager::new(tx, reader, reading).await?;
    let is_wanted = |receipt: &ReceiptRecord| {
        reading != Reading::New || receipt.state < ReceiptState::Retrieved
    };
    let wanted = pager.pending(tx, tx.limits.inbox_messages, is_wanted).await?;
    let count = wanted.len();
    for receipt in wanted {
        if !pager.add(tx, receipt.seq, Some(receipt)).await? {
            break;
        }
    }
    let mut inbox = pager.finish();
    if reading == Reading::New {
        inbox.has_more = inbox.messages.len() + inbox.damaged.len() < count;
    }
    Ok(inbox)
}

/// The inbox that goes with another call's result. A dead generation's retry gets none.
pub(crate) async fn attached_inbox(
    tx: &mut Tx<'_>,
    fence: &Fence,
    reading: Reading,
) -> Result<Option<Inbox>> {
    let current = |session: &SessionRecord| session.fence() == *fence && !session.is_closed();
    if tx.get(&fence.session).await?.filter(current).is_none() {
        return Ok(None);
    }
    pending_page(tx, &fence.session, reading).await.map(Some)
}

impl Rule for Check {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.optional("task", &mut self.focus, FOCUS_CHARS)?;
        input.ids("native_session_id", &self.native_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Checked> {
        let mut session = actor.session(tx).await?;
        if let Some(id) =
            self.native_id.as_ref().filter(|&id| session.native_id.as_ref() != Some(id))
        {
            sessions::bind_late(tx, &mut session, id).await?;
        }
        if let Some(focus) = self.focus.as_ref().filter(|&focus| *focus != session.focus) {
            session.focus.clone_from(focus);
            sessions::store(tx, &mut session, Change::Updated).await?;
        }
        let reading = if self.peek { Reading::Peek } else { Reading::Whole };
        let inbox = match self.after {
            Some(cursor) => history::incoming(tx, actor, cursor, reading).await?,
            None if self.if_new && !receipts::has_queued(tx, &session.id).await? => {
                Pager::new(tx, &session.id, reading).await?.finish()
            }
            None => pending_page(tx, &session.id, reading).await?,
        };
        let selections = selections::of(tx, &session).await?;
        let session_id = session.id;
        let focus = session.focus;
        Ok(make!(Checked { session_id, focus, selections, inbox, redacted: tx.redacted }))
    }
}
