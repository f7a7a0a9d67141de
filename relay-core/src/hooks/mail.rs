//! What is put before the model, and when.

use relay_protocol::{Brief, ErrorCode, Heartbeat, NextTurn, Poll, ReadMessage, Response};

use super::{Calls, Dialect, HookEvent, HookMemory, Moment};
use crate::{Result, render};

impl HookEvent {
    /// Whether the client is sure to give its model what this run prints.
    fn reaches_model(&self) -> bool {
        match (self.moment, self.dialect) {
            // After a clear or a resume, Gemini CLI drops it.
            (Some(Moment::Start), Dialect::Gemini) => !self.replaces,
            // Its subagents' tools fire this hook too, and nothing tells them from its own.
            (Some(Moment::AfterTool), Dialect::Gemini) => false,
            // Cursor does not wait for the one, and takes no context from the other.
            (Some(Moment::Start | Moment::Prompt), Dialect::Cursor) => false,
            (moment, _) => {
                matches!(
                    moment,
                    Some(Moment::Start | Moment::Prompt | Moment::AfterTool | Moment::Stop)
                )
            }
        }
    }

    /// Codex acts on its queue some seconds late, or after a turn, and the mail may be read by then.
    pub(super) async fn is_spent_wake(
        &self,
        memory: &HookMemory,
        relay: &impl Calls,
    ) -> Result<bool> {
        if self.dialect != Dialect::Codex || !self.is_wake || memory.is_unkept || memory.has_unseen
        {
            return Ok(false);
        }
        Ok(matches!(relay.call(Poll::new()).await?, Response::Poll(waited) if waited.timed_out))
    }

    /// A tool that has run, or a turn that has come to its end, shows that the model had its mail.
    pub(super) async fn confirm_shown(
        &self,
        memory: &mut HookMemory,
        relay: &impl Calls,
    ) -> Result<()> {
        match self.moment {
            Some(Moment::AfterTool | Moment::Stop) => {
                memory.has_unseen = false;
                for id in std::mem::take(&mut memory.shown) {
                    match relay.call(ReadMessage::new(id)).await {
                        Err(error) if error.code() == ErrorCode::NotFound => {}
                        outcome => drop(outcome?),
                    }
                }
            }
            Some(Moment::Prompt) if self.ended_tasks.is_empty() => {
                // The last turn was cut short with no hook, perhaps before the model had its prompt.
                if memory.is_in_turn {
                    memory.end_turn();
                }
                memory.is_in_turn = true;
                memory.is_woken = self.prompted_by_relay && self.dialect == Dialect::Claude;
            }
            Some(Moment::Failure | Moment::Interrupt | Moment::End) => memory.end_turn(),
            _ => {}
        }
        Ok(())
    }

    pub(super) async fn briefing(
        &self,
        memory: &mut HookMemory,
        relay: &impl Calls,
    ) -> Result<Option<String>> {
        if self.moment == Some(Moment::Start) && !memory.is_unkept {
            memory.owe_briefing();
            // A model that starts afresh has forgotten its warnings too.
            memory.warned_of.clear();
        }
        // At a stop it would cost a turn.
        if !memory.owes_briefing || !self.reaches_model() || self.moment == Some(Moment::Stop) {
            return Ok(None);
        }
        let briefing = match relay.call(Brief::new()).await {
            Ok(Response::Brief(briefing)) => briefing.text,
            Err(error) if error.is_retryable() => return Err(error),
            // It must not hold up the mail, as it would for good if a record were damaged.
            _ => None,
        };
        memory.owes_briefing = false;
        Ok(briefing)
    }

    /// New mail and reminders, in what the client's cap leaves after `used` bytes.
    pub(super) async fn deliver(
        &self,
        used: usize,
        memory: &mut HookMemory,
        relay: &impl Calls,
    ) -> Result<Option<String>> {
        // Mail that comes during a continuation stays queued, and so still calls for a wake. Claude
        // Code calls a woken turn a continuation from its start.
        let is_continued = self.moment == Some(Moment::Stop) && self.continuing && !memory.is_woken;
        if !self.reaches_model() || is_continued {
            // Others should see it from its start all the same.
            if self.moment == Some(Moment::Start) && !self.cleared {
                relay.call(Heartbeat::new()).await?;
            }
            return Ok(None);
        }
        let room = self.dialect.max_bytes().saturating_sub(crate::text::count(used));
        let mid_turn = matches!(self.moment, Some(Moment::AfterTool | Moment::Stop));
        let next = NextTurn::new()
            .mid_turn(mid_turn)
            .max_bytes(room.max(1_000))
            .stopping(self.moment == Some(Moment::Stop));
        let Response::NextTurn(inbox) = relay.call(next).await? else { return Ok(None) };
        if inbox.messages.is_empty() {
            return Ok(None);
        }
        let whole = inbox.messages.iter().filter(|it| !it.truncated && it.data.is_none());
        memory.shown.extend(whole.map(|message| message.id.clone()));
        memory.has_unseen = true;
        memory.is_woken &= self.moment != Some(Moment::Stop);
        Ok(render::inbox(&inbox))
    }
}
