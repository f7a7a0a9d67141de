//! The mail that a harness shows at the edge of a turn.

use relay_protocol::{Inbox, Message, NextTurn, ReceiptState};

use super::pager::{Pager, Reading};
use crate::{
    Result,
    features::{
        mail,
        mail::{receipts, records::ReceiptRecord},
        seams, settings, wakes,
    },
    frame::{Actor, Input, Rule, Tx},
    limits::seconds,
    port::Access,
    render,
    text::first_chars,
    view::is_from_a_fast_clock,
};

impl Rule for NextTurn {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.range("max_bytes", self.max_bytes, 1_000..=1_000_000)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Inbox> {
        if self.stopping {
            Box::pin(seams::turn_stopping(tx, actor.own_id()?)).await?;
        }
        let limits = tx.limits;
        let mut pager = Pager::new(tx, actor.own_id()?, Reading::Whole).await?;
        if pager.inbox.pending > 0 && settings::current(tx).await?.pause.is_some() {
            return Ok(pager.finish());
        }
        let budget = self.max_bytes.map_or(limits.inbox_bytes, |bytes| bytes as usize);
        let mut left = budget.saturating_sub(render::FRAME_BYTES);
        let now = tx.now;
        let due = |receipt: &ReceiptRecord| {
            let last_shown = receipt.reminded_at.unwrap_or(receipt.at).max(receipt.at);
            let overdue = now.since(last_shown) >= seconds(limits.reminder_seconds)
                || receipt.reminded_at.is_some_and(|at| is_from_a_fast_clock(at, now));
            receipt.state == ReceiptState::Queued
                || receipt.duty.is_owed() && (overdue || !self.mid_turn)
        };
        for mut receipt in pager.pending(tx, limits.turn_messages, due).await? {
            let is_new = receipt.state == ReceiptState::Queued;
            let Some(mut message) = pager.load(tx, receipt.seq, Some(&receipt)).await? else {
                continue;
            };
            let first = pager.inbox.messages.is_empty();
            let bytes = shorten(
                &mut message,
                if is_new { limits.turn_chars } else { 120 },
                first.then_some(left),
            );
            if bytes > left && !first || pager.inbox.messages.len() >= limits.turn_messages {
                break;
            }
            left = left.saturating_sub(bytes);
            let is_whole = !message.truncated && message.data.is_none();
            pager.inbox.messages.push(message);
            if is_new && is_whole && self.retrieve {
                receipts::advance(tx, receipt, ReceiptState::Retrieved).await?;
            } else if is_new {
                receipts::advance(tx, receipt, ReceiptState::Offered).await?;
            } else {
                receipt.reminded_at = Some(tx.now);
                tx.put(receipt);
            }
        }
        if !pager.inbox.messages.is_empty() {
            wakes::spend_request(tx).await?;
        }
        Ok(pager.finish())
    }
}

/// Cuts a message to `chars`, and further until it renders within `bytes`. Returns its size.
fn shorten(message: &mut Message, mut chars: usize, bytes: Option<usize>) -> usize {
    loop {
        let start = first_chars(&message.text, chars);
        if start.len() < message.text.len() || chars == 0 {
            let start = start.to_owned();
            mail::cut(message, start);
        }
        let size = render::message(message).len() + 1;
        if chars == 0 || bytes.is_none_or(|bytes| size <= bytes) {
            return size;
        }
        chars /= 2;
        // Escaped, a subject or a list of rivals can be too long on its own.
        if let Some(subject) = &mut message.subject {
            subject.truncate(first_chars(subject, chars).len());
        }
        message.conflicts_with.truncate(chars.max(1));
        message.attachments.truncate(chars / 100);
    }
}
