//! Notes, requests, decisions and handoffs.

use relay_protocol::{
    CloseReason, Error, Handoff, MessageId, MessageKind, Post, Sent, Standing, Target,
};

use super::{
    admission::{Addressees, Audience},
    decisions, delivery, drafts, ending, lookup, questions,
};
use crate::{
    Result,
    rules::{
        base::{attachments, closing},
        frame::{Actor, Input, Rule, Tx},
        seams,
    },
};

pub(crate) async fn expire(tx: &mut Tx<'_>, id: &MessageId) -> Result<()> {
    // It may have been pruned since.
    let Some(message) = lookup::by_id(tx, id).await? else { return Ok(()) };
    if questions::is_question(&message) {
        return questions::expire_question(tx, message).await;
    }
    ending::end(tx, message, Standing::Expired).await
}

fn admit_envelope(
    input: &mut Input<'_>,
    to: &[Target],
    subject: &mut Option<String>,
    artifacts: &mut [String],
    ttl_seconds: Option<u32>,
) -> Result<()> {
    let limits = input.limits;
    input.list("to", to, limits.recipients)?;
    to.iter().try_for_each(|target| input.target(target))?;
    input.optional("subject", subject, limits.label_chars)?;
    input.labels("artifacts", artifacts, limits.artifacts)?;
    input.range("ttl_seconds", ttl_seconds, 1..=limits.max_ttl_seconds)
}

impl Rule for Post {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        use MessageKind::{Decision, Note, Question, Request};
        match self.kind {
            Question | Request if self.to.is_empty() => {
                return Err(Error::invalid("to", format_args!("is needed for a {}", self.kind)));
            }
            Note | Question | Request | Decision => {}
            _ => return Err(Error::invalid("kind", "takes note, question, request or decision")),
        }
        input.text("text", &mut self.text, input.limits.message_chars)?;
        admit_envelope(input, &self.to, &mut self.subject, &mut self.artifacts, self.ttl_seconds)?;
        input.ids("thread_id", &self.thread_id)?;
        decisions::admit(input, self)?;
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let mut message = drafts::draft_from(tx, actor, self.kind, self.text.clone()).await?;
        message.subject = self.subject.clone();
        message.artifacts = self.artifacts.clone();
        drafts::expire_after(&mut message, self.ttl_seconds);
        attachments::enclose(tx, &mut message, self.data.as_ref(), &self.attachments)?;
        let mut replying_to = None;
        if let Some(id) = &self.thread_id {
            let (earlier, _) = Box::pin(lookup::find(tx, actor, id)).await?;
            drafts::join_thread(&mut message, &earlier);
            let to_caller = !earlier.room && earlier.to.contains(actor.own_id()?);
            replying_to = earlier.sender().filter(|_| to_caller).cloned();
        }
        let mut audience = Audience::new(actor, message);
        audience.address(tx, &self.to, Addressees::of(self.live), replying_to.as_ref()).await?;
        let concerned = decisions::link(tx, actor, &mut audience.message, self).await?;
        if !concerned.is_empty() {
            Box::pin(audience.widen(tx, concerned)).await?;
        }
        delivery::deliver(tx, audience).await
    }
}

/// The parts of a handoff as one text.
fn handoff_text(handoff: &Handoff) -> String {
    let parts = [
        ("", handoff.text.as_ref()),
        ("Done: ", Some(&handoff.done)),
        ("Remaining: ", handoff.remaining.as_ref()),
        ("Blockers: ", handoff.blockers.as_ref()),
        ("Verification: ", handoff.verification.as_ref()),
    ];
    let present = parts.into_iter().filter_map(|(label, text)| Some(format!("{label}{}", text?)));
    present.collect::<Vec<_>>().join("\n")
}

impl Rule for Handoff {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        let max = input.limits.message_chars;
        input.text("done", &mut self.done, max)?;
        input.optional("remaining", &mut self.remaining, max)?;
        input.optional("blockers", &mut self.blockers, max)?;
        input.optional("verification", &mut self.verification, max)?;
        input.optional("text", &mut self.text, max)?;
        if handoff_text(self).chars().count() > max {
            let problem = format!("and the other parts of a handoff take {max} characters in all");
            return Err(Error::invalid("done", problem));
        }
        admit_envelope(input, &self.to, &mut self.subject, &mut self.artifacts, self.ttl_seconds)?;
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let text = handoff_text(self);
        let mut message = drafts::draft_from(tx, actor, MessageKind::Handoff, text).await?;
        message.subject = self.subject.clone();
        message.artifacts = self.artifacts.clone();
        drafts::expire_after(&mut message, self.ttl_seconds);
        attachments::enclose(tx, &mut message, self.data.as_ref(), &self.attachments)?;
        let sent = delivery::send(tx, actor, message, &self.to, Addressees::Any).await?;
        if self.release_claims {
            seams::work_handed_off(tx, actor.own_id()?).await?;
        }
        if self.close {
            let session = actor.session(tx).await?;
            closing::must_be_closable(&session)?;
            closing::close(tx, session, CloseReason::Closed).await?;
        }
        Ok(sent)
    }
}
