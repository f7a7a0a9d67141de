//! Intents: what each session says that it is doing.

use relay_protocol::{ClearIntent, EventKind, Intent, IntentChanged, IntentState, SetIntent, make};

use super::{records::SessionRecord, writer, writer::Change};
use crate::{
    Result,
    frame::{Actor, Input, Rule, Tx},
    limits::{INTENT_CHARS, INTENT_RESOURCES},
};

impl Rule for SetIntent {
    fn admit(&mut self, input: &mut Input<'_>) -> Result<()> {
        input.text("summary", &mut self.summary, INTENT_CHARS)?;
        input.labels("resources", &mut self.resources, INTENT_RESOURCES)
    }

    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<IntentChanged> {
        let mut session = actor.session(tx).await?;
        let intent_at = |updated_at| {
            let summary = self.summary.clone();
            let resources = self.resources.clone();
            make!(Intent { summary, mode: self.mode, resources, state: self.state, updated_at })
        };
        if session.intent.as_ref().is_none_or(|intent| *intent != intent_at(intent.updated_at)) {
            session.intent = Some(intent_at(tx.now));
            tx.emit(EventKind::IntentChanged { session_id: session.id.clone(), state: self.state });
            writer::store(tx, &mut session, Change::Quiet).await?;
        }
        Ok(make!(IntentChanged { intent: session.intent, redacted: tx.redacted }))
    }
}

impl Rule for ClearIntent {
    async fn apply(&self, tx: &mut Tx<'_>, actor: &Actor) -> Result<IntentChanged> {
        let mut session = actor.session(tx).await?;
        if finish(tx, &mut session) {
            writer::store(tx, &mut session, Change::Quiet).await?;
        }
        Ok(make!(IntentChanged { intent: session.intent, redacted: false }))
    }
}

/// Marks a session's intent done, and says whether that changed it.
pub(super) fn finish(tx: &mut Tx<'_>, session: &mut SessionRecord) -> bool {
    let state = IntentState::Done;
    let Some(intent) = session.intent.as_mut().filter(|intent| intent.state != state) else {
        return false;
    };
    intent.state = state;
    intent.updated_at = tx.now;
    tx.emit(EventKind::IntentChanged { session_id: session.id.clone(), state });
    true
}
