//! Questions: asking, answering and withdrawing.

use relay_protocol::{
    Answer, Ask, Error, ErrorCode, MessageDetail, MessageId, MessageKind, Phase, ReadMessage,
    ReceiptState, Sent, SessionId, Standing, Withdraw,
};

use super::{
    admission,
    admission::{Addressees, Audience, Exemption},
    delivery, drafts, ending, lookup,
    machine::Duty,
    notices, receipts,
    records::{MessageRecord, ReceiptRecord},
};
use crate::{
    Result,
    features::{
        attachments,
        discovery::selections,
        members::records::MemberRecord,
        sessions,
        sessions::{Change, parts::Turn, records::SessionRecord},
    },
    frame::{Actor, Input, OrSkip, Rule, Tx, forbidden},
    limits::MAX_TTL_SECONDS,
    text::{one_line, quote},
    view::Record,
};

pub(super) fn is_question(message: &MessageRecord) -> bool {
    message.duty() == Duty::Reply
}

/// A session's questions that someone has yet to answer, among its latest messages.
pub(crate) async fn unanswered(tx: &mut Tx<'_>, asker: &SessionId) -> Result<Vec<MessageRecord>> {
    const LATEST: usize = 100;
    let sent = MessageRecord::by(MessageRecord::BY_ORIGIN, asker, LATEST).descending();
    let mut open = Vec::new();
    for message in tx.scan(sent).await?.records {
        if is_question(&message) && message.standing == Standing::Current {
            let receipts = lookup::receipts_of(tx, &message).await.or_skip()?;
            if receipts.iter().any(|receipt| !is_answered(receipt) && !receipt.refused) {
                open.push(message);
            }
        }
    }
    Ok(open)
}

pub(super) fn is_answered(receipt: &ReceiptRecord) -> bool {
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

pub(super) async fn find_own_question(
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
        input.range("ttl_seconds", self.ttl_seconds, 1..=MAX_TTL_SECONDS)?;
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let text = self.question.clone();
        let mut question = drafts::draft_from(tx, actor, MessageKind::Question, text).await?;
        drafts::expire_after(&mut question, self.ttl_seconds);
        attachments::enclose(tx, &mut question, self.data.as_ref(), &self.attachments)?;
        let to = std::slice::from_ref(&self.to);
        delivery::send(tx, actor, question, to, Addressees::of(self.live)).await
    }
}

impl Rule for Answer {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.id("question_id", &self.question_id)?;
        input.text("answer", &mut self.answer, input.limits.message_chars)?;
        input.labels("artifacts", &mut self.artifacts, input.limits.artifacts)?;
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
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
        attachments::enclose(tx, &mut answer, self.data.as_ref(), &self.attachments)?;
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
            note_answer(tx, actor, asker, &sent.message_id).await?;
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
    let (Some(asker), 1..) = (question.sender().cloned(), unanswered) else {
        tx.put(MessageRecord { has_outlived_expiry: true, ..question });
        return Ok(());
    };
    let text = format!(
        "Your {} {} ({}) expired unanswered by {unanswered} of its {} recipients.",
        question.kind,
        question.id,
        quote(&one_line(&question.text, 80)),
        question.to.len()
    );
    ending::end(tx, question, Standing::Expired).await?;
    notices::notify(tx, &asker, text, Exemption::Expiry).await.map(drop)
}

/// Remembers a final answer, so that the end of this turn is no news to an asker who has it.
async fn note_answer(tx: &mut Tx<'_>, actor: &Actor, to: &SessionId, id: &MessageId) -> Result<()> {
    let mut session = actor.session(tx).await?;
    if session.activity.turn == Some(Turn::Busy)
        && session.activity.answers.len() < tx.limits.watched_sessions
    {
        session.activity.answers.push((to.clone(), id.clone()));
        sessions::store(tx, &mut session, Change::Quiet).await?;
    }
    Ok(())
}
