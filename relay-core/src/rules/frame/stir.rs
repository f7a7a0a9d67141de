//! Whom a commit concerns, so that it wakes no one else.

use relay_protocol::{Event, EventKind, SessionId};

use crate::{Result, rules::Tx, view::Record};

/// Whose waits some events may have ended.
#[derive(Debug, Default)]
pub(crate) struct Stir {
    pub sessions: Vec<SessionId>,
    /// A session has gone, which matters to anyone waiting for its answer.
    pub departure: bool,
    pub everyone: bool,
}

impl Stir {
    pub(in crate::rules) fn note(&mut self, event: &EventKind) {
        use EventKind::*;
        match event {
            MessageSent { to, .. } => self.sessions.extend_from_slice(to),
            MessageEnded { from, .. } => self.sessions.extend(from.clone()),
            SessionAway { .. } => self.departure = true,
            SessionClosed { session_id, .. } => {
                self.departure = true;
                self.sessions.push(session_id.clone());
            }
            EffectRaised { session_id, .. }
            | SessionHandedOver { session_id, .. }
            | SessionReplaced { session_id, .. } => {
                self.sessions.push(session_id.clone());
            }
            Materialised { .. } => self.everyone = true,
            _ => {}
        }
    }

    /// Whom other engines' commits have concerned since event `seen`.
    pub(crate) async fn since(tx: &mut Tx<'_>, seen: u64) -> Result<Self> {
        let mut stir = Self::default();
        if tx.ledger.last_event > seen {
            let page = tx.scan(Event::under((), 256).after(seen)).await?;
            page.records.iter().for_each(|event| stir.note(&event.kind));
            stir.everyone |= page.records.len() as u64 != tx.ledger.last_event - seen;
        }
        // Without a log, or with one that went back, there is no telling.
        stir.everyone |= tx.ledger.last_event == 0 || tx.ledger.last_event < seen;
        Ok(stir)
    }
}
