//! `relay team stop`. The relay only asks a host to stop a session, so this waits to hear what it did.

use std::time::{Duration, Instant};

use relay_core::{
    EffectKind, EffectOutcome, Error, ErrorCode, EventKind, ReadEvents, ReadSession, SessionId,
    Stop,
};
use serde_json::json;

use crate::{caller::BlockingCaller, context::Context, failure::Outcome};

const PATIENCE: Duration = Duration::from_secs(3);

pub(super) fn run(context: &Context, caller: &BlockingCaller, name: String) -> Outcome {
    let session = caller.call(ReadSession::new(name.as_str()))?;
    let cursor = caller.call(ReadEvents::new().limit(1))?.last_seq;
    context.decide(Stop::new(name))?;
    let handle = &session.handle;
    let outcome =
        if session.relay.is_none() { outcome(caller, &session.id, cursor)? } else { None };
    let said = match outcome {
        Some(EffectOutcome::Done) => format!("{handle} was interrupted."),
        Some(EffectOutcome::Failed) => {
            let message =
                format!("{handle} was not stopped: its host could not, or did not launch it");
            return Err(Error::new(ErrorCode::NotLive, message).into());
        }
        _ if session.relay.is_some() => format!("The relay of {handle} has been asked to stop it."),
        _ => format!(
            "{handle} has not been stopped: no host has acted on the request yet. `relay serve` stops \
             only what it launched; stop any other agent in its own client."
        ),
    };
    let stopped = outcome == Some(EffectOutcome::Done);
    context.output.data(&json!({"stopped": stopped}), |output| output.line(said))
}

fn outcome(
    caller: &BlockingCaller,
    session: &SessionId,
    mut cursor: u64,
) -> Outcome<Option<EffectOutcome>> {
    let started = Instant::now();
    while let Some(left) = PATIENCE.checked_sub(started.elapsed()) {
        let page = caller.wait_for_events(ReadEvents::new().after(cursor), left)?;
        for event in page.events {
            if let EventKind::EffectEnded { kind: EffectKind::Stop, session_id, outcome, .. } =
                event.kind
                && session_id == *session
            {
                return Ok(outcome);
            }
        }
        cursor = page.next_cursor;
    }
    Ok(None)
}
