//! What becomes of mail in time: it expires, and it is pruned.

use relay_protocol::{MessageKind, ReceiptState, Standing, Timestamp};

use super::{
    ending, lookup,
    machine::Duty,
    questions,
    records::{MessageRecord, Meter, ReceiptRecord},
};
use crate::{
    Result,
    features::{attachments, pairs::records::Arrival, sessions, sessions::records::SessionRecord},
    frame::{History, Pass, Rewind, Timed, Tx},
    limits::seconds,
};

impl Timed for MessageRecord {
    async fn on_due(self, tx: &mut Tx<'_>) -> Result<()> {
        if questions::is_question(&self) {
            return questions::expire_question(tx, self).await;
        }
        ending::end(tx, self, Standing::Expired).await
    }

    fn rewind(&mut self, rewind: Rewind) {
        self.expires_at.iter_mut().for_each(|at| rewind.apply(at));
    }
}

impl History for MessageRecord {
    const CHRONOLOGICAL: bool = true;

    fn changed_at(&self) -> Timestamp {
        self.sent_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        let current = self.standing == Standing::Current;
        if current && self.kind == MessageKind::Decision {
            return Ok(());
        }
        pass.rows += self.to.len();
        for receipt in lookup::receipts_of(tx, &self).await? {
            // An acknowledged question has left the inbox, but may still get its answer.
            let owed = current
                && receipt.duty == Duty::Reply
                && receipt.state < ReceiptState::Answered
                && !receipt.refused;
            if receipt.pending || receipt.at >= pass.cutoff {
                return Ok(());
            }
            if owed {
                let debtor = tx.need_shared::<SessionRecord>(&receipt.session).await?;
                if !debtor.is_closed() && !sessions::is_abandoned(tx, pass, &debtor) {
                    return Ok(());
                }
            }
        }
        self.to.iter().for_each(|to| pass.delete::<ReceiptRecord>(tx, (to, self.seq)));
        if let Some((sender, original)) = self.sender().zip(self.original.as_ref()) {
            pass.delete::<Arrival>(tx, (sender, original.as_str(), self.seq));
        }
        if self.task.is_none() {
            attachments::prune(tx, pass, &self.attachments);
        }
        pass.remove(tx, &self);
        tx.head.stored.messages = tx.head.stored.messages.saturating_sub(1);
        tx.head.pruned_message = tx.head.pruned_message.max(self.seq);
        Ok(())
    }
}

impl History for Meter {
    fn changed_at(&self) -> Timestamp {
        self.used_at
    }

    async fn prune(self, tx: &mut Tx<'_>, pass: &mut Pass) -> Result<()> {
        // Pruning must not lift a guard that is still counting.
        let window = seconds(tx.limits.alternation_seconds.max(86_400));
        if self.used_at + window < tx.now && self.paused_until.is_none_or(|until| until <= tx.now) {
            pass.remove(tx, &self);
        }
        Ok(())
    }
}
