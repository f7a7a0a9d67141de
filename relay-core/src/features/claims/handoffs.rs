//! Handing work to another session, and letting go of it.

use relay_protocol::{ClaimEnd, CloseReason, Error, Handoff, MessageKind, Sent};

use super::holding;
use crate::{
    Result,
    features::{attachments, mail, mail::Addressees, sessions::closing},
    frame::{Actor, Input, Rule, Tx},
};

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
        mail::admit_envelope(
            input,
            &self.to,
            &mut self.subject,
            &mut self.artifacts,
            self.ttl_seconds,
        )?;
        input.data(&mut self.data)?;
        input.attachments(&mut self.attachments)?;
        input.request(&self.request_id)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<Sent> {
        let text = handoff_text(self);
        let mut message = mail::draft_from(tx, actor, MessageKind::Handoff, text).await?;
        message.subject = self.subject.clone();
        message.artifacts = self.artifacts.clone();
        mail::expire_after(&mut message, self.ttl_seconds);
        attachments::enclose(tx, &mut message, self.data.as_ref(), &self.attachments)?;
        let sent = mail::send(tx, actor, message, &self.to, Addressees::Any).await?;
        if self.release_claims {
            holding::end_all(tx, actor.own_id()?.as_str(), ClaimEnd::Released).await?;
        }
        if self.close {
            let session = actor.session(tx).await?;
            closing::must_be_closable(&session)?;
            closing::close(tx, session, CloseReason::Closed).await?;
        }
        Ok(sent)
    }
}
