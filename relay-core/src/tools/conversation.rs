//! The tools that are more than one command.

use std::time::Duration;

use relay_protocol::{Error, ErrorCode, Open};
use serde_json::{Value, json};

use super::pages::present_inbox;
use crate::{Client, Result, run::SessionSource};

pub(super) async fn open(client: &Client, asked: Open) -> Result<Value> {
    let inherited = asked.grant.is_none();
    let mut open = match client.conversation.as_deref() {
        // The host knows which conversation this is, and the model may only describe it.
        Some(known) => {
            let mut open = known.clone();
            open.focus = asked.focus;
            open.handle = asked.handle;
            open.handover = asked.handover;
            open.checkout = asked.checkout.or(open.checkout);
            open.grant = asked.grant.or(open.grant);
            open.data = asked.data.or(open.data);
            open.session_id = None;
            open.request_id = None;
            open.keyed = false;
            open
        }
        None => asked.keyed(true),
    };
    open.insert_only = true;
    let attempt = |open: Open| async move {
        client
            .run(client.admit(open.into())?.with_inbox(crate::features::inbox::Reading::Attached))
            .await
    };
    let outcome = match attempt(open.clone()).await {
        // The host's grant may be one that another conversation used, and the model cannot drop it.
        Err(error)
            if error.code() == ErrorCode::Unauthenticated
                && inherited
                && open.grant.take().is_some() =>
        {
            attempt(open).await?
        }
        outcome => outcome?,
    };
    let mut result = json!(outcome.response);
    result["inbox"] = present_inbox(outcome.inbox);
    match (&mut *client.source(), outcome.fence) {
        (SessionSource::Fenced(held), Some(fence)) => *held = fence,
        (SessionSource::Conversation { closed, .. }, _) => *closed = None,
        _ => return Ok(result),
    }
    result.as_object_mut().and_then(|keys| keys.remove("session_key"));
    Ok(result)
}

pub(super) fn wait_time(client: &Client, seconds: Option<f64>) -> Result<Duration> {
    let max = client.relay().limits().tool_wait_seconds;
    let seconds = seconds.unwrap_or(max.min(30).into());
    if seconds > max.into() {
        return Err(Error::invalid("timeout_seconds", format_args!("takes 0 to {max}")));
    }
    Ok(Duration::from_secs_f64(seconds))
}
