//! Whether a wait for mail, or for answers, is over.

use relay_protocol::{
    Message, MessageId, Phase, Poll, ReceiptState, SessionId, Standing, WaitReason, Waited, make,
};

use super::{
    lookup, questions, reading, receipts,
    records::{MessageRecord, ReceiptRecord},
};
use crate::{
    Result,
    features::{sessions, sessions::records::SessionRecord},
    frame::{Actor, Input, OrSkip, PAGE, Rule, Tx},
    limits::AWAITED_QUESTIONS,
    port::Access,
    text::{json_bytes, one_line},
    view::Record,
};

/// Why there is no more point in waiting for a question's answer, if there is none.
async fn outcome(tx: &mut Tx<'_>, question: &MessageRecord) -> Result<Option<WaitReason>> {
    let receipts = lookup::receipts_of(tx, question).await?;
    let mut open = 0;
    let mut were_there = 0;
    let mut are_there = 0;
    for receipt in receipts.iter().filter(|receipt| !questions::is_answered(receipt)) {
        let recipient: SessionRecord = tx.need(&receipt.session).await?;
        open += u32::from(
            question.standing == Standing::Current && !recipient.is_closed() && !receipt.refused,
        );
        were_there += u32::from(!receipt.absent);
        are_there += u32::from(sessions::is_present(tx, &recipient));
    }
    Ok(match open {
        0 if receipts.iter().any(questions::is_answered) => Some(WaitReason::Answered),
        0 => Some(WaitReason::Unanswerable),
        _ if were_there > 0 && are_there == 0 => Some(WaitReason::RecipientsGone),
        _ => None,
    })
}

/// Whether anything is queued for a session that does not answer one of these questions.
async fn has_other_mail(tx: &mut Tx<'_>, own: &SessionId, awaited: &[&MessageId]) -> Result<bool> {
    let queued = (own, ReceiptRecord::rank(ReceiptState::Queued));
    let queued = ReceiptRecord::by(ReceiptRecord::PENDING, queued, tx.limits.scan);
    for receipt in tx.scan(queued).await?.records {
        let message = tx.get_shared::<MessageRecord>(receipt.seq).await.or_skip()?;
        let question = message.as_ref().and_then(|message| message.reply_to.as_ref());
        if question.is_none_or(|question| !awaited.contains(&question)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The final answers to a question, from among the next messages of its thread.
async fn add_answers(
    tx: &mut Tx<'_>,
    question: &MessageRecord,
    answers: &mut Vec<Message>,
) -> Result<()> {
    let first = question.thread.as_ref().and_then(MessageRecord::seq_of).unwrap_or(question.seq);
    let thread = MessageRecord::by(MessageRecord::BY_THREAD, first, PAGE).after(question.seq);
    for reply in tx.scan(thread).await?.records {
        if reply.reply_to.as_ref() != Some(&question.id) || reply.phase == Some(Phase::Progress) {
            continue;
        }
        let mut answer =
            reading::message_view(tx, reply, Vec::from_iter(question.sender().cloned())).await?;
        if json_bytes(answers) + json_bytes(&answer) > tx.limits.inbox_bytes {
            let line = one_line(&answer.text, 120);
            reading::cut(&mut answer, line);
        }
        answers.push(answer);
    }
    Ok(())
}

impl Rule for Poll {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("event_id", &self.question_id)?;
        input.list("event_ids", &self.question_ids, AWAITED_QUESTIONS)?;
        input.ids("event_ids", &self.question_ids)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Waited> {
        let awaited: Vec<_> = self.question_id.iter().chain(&self.question_ids).collect();
        let mut reasons = Vec::new();
        let mut settled = Vec::new();
        let mut answers = Vec::new();
        for &id in &awaited {
            let question = questions::find_own_question(tx, actor, id).await?;
            if self.answers {
                add_answers(tx, &question, &mut answers).await?;
            }
            if let Some(reason) = outcome(tx, &question).await? {
                reasons.push(reason);
                settled.extend(self.question_ids.contains(id).then(|| id.clone()));
            }
        }
        // `Answered` is the least. It is said of the first if any was, and of all only if each was.
        let mut reason = match reasons.iter().copied() {
            reasons if !self.all => reasons.min(),
            reasons if reasons.len() == awaited.len() => reasons.max(),
            _ => None,
        };
        if reason.is_none() {
            let own = actor.own_id()?;
            let has_mail = receipts::has_queued(tx, own).await?
                && (!self.all || has_other_mail(tx, own, &awaited).await?);
            reason = has_mail.then_some(WaitReason::Message);
        }
        let timed_out = reason.is_none();
        Ok(make!(Waited {
            timed_out,
            reason: reason.unwrap_or(WaitReason::Timeout),
            settled,
            answers
        }))
    }
}
