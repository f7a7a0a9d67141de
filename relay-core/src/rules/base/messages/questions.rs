//! Questions: asking, answering, withdrawing, and waiting for the answer.

use relay_protocol::{
    Answer, Ask, Error, ErrorCode, MessageDetail, MessageId, MessageKind, Phase, Poll, Presence,
    ReadMessage, ReceiptState, Sent, Standing, WaitReason, Waited, Withdraw, make,
};

use super::{
    admission::{self, Addressees, Audience, Prepaid},
    delivery, drafts, ending, lookup, notices,
};
use crate::{
    Result,
    machines::receipt::Duty,
    port::Access,
    records::{MemberRecord, MessageRecord, ReceiptRecord, SessionRecord},
    rules::{
        base::{receipts, selections, sessions},
        frame::{Actor, Input, Rule, Tx, forbidden},
        seams,
    },
    text::{one_line, quote},
};

pub(super) fn is_question(message: &MessageRecord) -> bool {
    message.duty() == Duty::Reply
}

fn is_answered(receipt: &ReceiptRecord) -> bool {
    receipt.state == ReceiptState::Answered
}

async fn find_question(
    tx: &mut Tx<'_>,
    actor: &Actor,
    field: &str,
    id: &MessageId,
) -> Result<MessageRecord> {
    let (message, _) = lookup::find(tx, actor, id).await?;
    if !is_question(&message) {
        let problem =
            format!("takes a question or a request, and {id} is of kind {}", message.kind);
        return Err(Error::invalid(field, problem));
    }
    Ok(message)
}

async fn find_own_question(
    tx: &mut Tx<'_>,
    actor: &Actor,
    id: &MessageId,
) -> Result<MessageRecord> {
    let question = find_question(tx, actor, "event_id", id).await?;
    if question.sender() != Some(actor.own_id()?) {
        return Err(forbidden(format!("{id} is not a question that you asked")));
    }
    Ok(question)
}

impl Rule for Ask {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.target(&self.to)?;
        input.text("question", &mut self.question, input.limits.message_chars)?;
        input.range("ttl_seconds", self.ttl_seconds, 1..=input.limits.max_ttl_seconds)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let text = self.question.clone();
        let mut question = drafts::draft_from(tx, actor, MessageKind::Question, text).await?;
        drafts::expire_after(&mut question, self.ttl_seconds);
        let to = std::slice::from_ref(&self.to);
        delivery::send(tx, actor, question, to, Addressees::of(self.live)).await
    }
}

impl Rule for Answer {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("question_id", &self.question_id)?;
        input.text("answer", &mut self.answer, input.limits.message_chars)?;
        input.labels("artifacts", &mut self.artifacts, input.limits.artifacts)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let id = &self.question_id;
        let question = find_question(tx, actor, "question_id", id).await?;
        let receipt = tx.get::<ReceiptRecord>((actor.own_id()?, question.seq)).await?;
        let (Some(mut receipt), Some(asker)) = (receipt, question.sender()) else {
            return Err(forbidden(format!("only a recipient of {id} can answer it")));
        };
        let answered = is_answered(&receipt) && !receipt.answer_refused;
        if answered || question.standing != Standing::Current {
            let why = if answered { "answered by you" } else { question.standing.as_str() };
            let message = format!("{id} is already {why}; send a note if there is more to say");
            return Err(Error::new(ErrorCode::Conflict, message));
        }
        let mut answer =
            drafts::draft_from(tx, actor, MessageKind::Answer, self.answer.clone()).await?;
        answer.reply_to = Some(id.clone());
        answer.phase = Some(self.phase);
        answer.artifacts.clone_from(&self.artifacts);
        drafts::join_thread(&mut answer, &question);

        // An answer to a closed session is kept for a later handover, which a revoked one cannot have.
        let asker: SessionRecord = tx.need(asker).await?;
        if asker.is_closed() && tx.need::<MemberRecord>(&asker.member).await?.revoked {
            selections::must_take_mail(tx, &asker).await?;
        }
        if receipt.replied {
            admission::must_have_room(tx, actor, &asker).await?;
        }
        let mut audience = Audience::new(actor, answer);
        audience.add(tx, asker).await?;
        let sent = delivery::deliver(tx, audience).await?;
        if let (Phase::Final, Some(asker)) = (self.phase, question.sender()) {
            seams::question_answered(tx, actor, asker, &sent.message_id).await?;
        }
        receipt.replied = true;
        receipt.answer_refused &= self.phase == Phase::Progress;
        tx.put(receipt.clone());
        let state = match self.phase {
            Phase::Progress => ReceiptState::Acknowledged,
            _ => ReceiptState::Answered,
        };
        receipts::advance(tx, receipt, state).await?;
        Ok(sent)
    }
}

impl Rule for Withdraw {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("event_id", &self.message_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<MessageDetail> {
        let id = &self.message_id;
        let question = find_own_question(tx, actor, id).await?;
        if lookup::receipts_of(tx, &question).await?.iter().all(is_answered) {
            return Err(Error::new(ErrorCode::Conflict, format!("{id} has already been answered")));
        }
        ending::end(tx, question, Standing::Withdrawn).await?;
        ReadMessage::new(id).apply(tx, actor).await
    }
}

/// Ends a question whose time is up, and tells the asker, unless everyone has answered.
pub(super) async fn expire_question(tx: &mut Tx<'_>, question: MessageRecord) -> Result<()> {
    let unanswered =
        lookup::receipts_of(tx, &question).await?.iter().filter(|r| !is_answered(r)).count();
    let Some(asker) = question.sender().cloned().filter(|_| unanswered > 0) else { return Ok(()) };
    let text = format!(
        "Your {} {} ({}) expired unanswered by {unanswered} of its {} recipients.",
        question.kind,
        question.id,
        quote(&one_line(&question.text, 80)),
        question.to.len()
    );
    ending::end(tx, question, Standing::Expired).await?;
    notices::notify(tx, &asker, text, Prepaid::Expiry).await.map(drop)
}

/// Why there is no more point in waiting for a question's answer, if there is none.
async fn outcome(tx: &mut Tx<'_>, question: &MessageRecord) -> Result<Option<WaitReason>> {
    let receipts = lookup::receipts_of(tx, question).await?;
    let mut open = 0;
    let mut were_there = 0;
    let mut are_there = 0;
    for receipt in receipts.iter().filter(|receipt| !is_answered(receipt)) {
        let recipient: SessionRecord = tx.need(&receipt.session).await?;
        open += u32::from(
            question.standing == Standing::Current && !recipient.is_closed() && !receipt.refused,
        );
        were_there += u32::from(!receipt.absent);
        let presence = sessions::signs(tx, &recipient).presence(tx.limits);
        are_there += u32::from(presence != Presence::Offline);
    }
    Ok(match open {
        0 if receipts.iter().any(is_answered) => Some(WaitReason::Answered),
        0 => Some(WaitReason::Unanswerable),
        _ if were_there > 0 && are_there == 0 => Some(WaitReason::RecipientsGone),
        _ => None,
    })
}

impl Rule for Poll {
    const ACCESS: Access = Access::Read;

    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.ids("event_id", &self.question_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Waited> {
        let mut reason = None;
        if let Some(id) = &self.question_id {
            let question = find_own_question(tx, actor, id).await?;
            reason = outcome(tx, &question).await?;
        }
        if reason.is_none() && receipts::has_queued(tx, actor.own_id()?).await? {
            reason = Some(WaitReason::Message);
        }
        Ok(make!(Waited {
            timed_out: reason.is_none(),
            reason: reason.unwrap_or(WaitReason::Timeout)
        }))
    }
}
