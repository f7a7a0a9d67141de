//! Notes, requests and decisions.

use relay_protocol::{Error, MessageKind, Post, Sent, Target};

use super::{
    admission::{Addressees, Audience},
    decisions, delivery, drafts, lookup,
};
use crate::{
    Result,
    features::attachments,
    frame::{Actor, Input, Rule, Tx},
    limits::{LABEL_CHARS, MAX_TTL_SECONDS},
};

pub(crate) fn admit_envelope(
    input: &mut Input<'_>,
    to: &[Target],
    subject: &mut Option<String>,
    artifacts: &mut [String],
    ttl_seconds: Option<u32>,
) -> Result<()> {
    let limits = input.limits;
    input.list("to", to, limits.recipients)?;
    to.iter().try_for_each(|target| input.target(target))?;
    input.optional("subject", subject, LABEL_CHARS)?;
    input.labels("artifacts", artifacts, limits.artifacts)?;
    input.range("ttl_seconds", ttl_seconds, 1..=MAX_TTL_SECONDS)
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
            replying_to = if to_caller { earlier.sender().cloned() } else { None };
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
