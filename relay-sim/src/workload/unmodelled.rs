//! Typed calls of the commands that the model does not know, for the invariants to judge.

use relay_core::Request;
use serde_json::json;

use super::{Agent, pick};
use crate::history::Caller;

pub(super) async fn perform(agent: &Agent<'_>, nth: u8, draw: u8) {
    let seen = |prefix: &str| agent.knowledge().ids.pick(prefix, draw).cloned();
    let seen = |prefix: &str| seen(prefix).unwrap_or_else(|| "none".to_owned());
    let peer = agent.peer(draw);
    let own = agent.own().session.clone().unwrap_or_else(|| "nobody".into());
    let none = json!({});
    let calls = [
        ("brief", &none),
        ("browse_inbox", &none),
        ("browse_jobs", &none),
        ("browse_messages", &none),
        ("browse_sessions", &none),
        ("cancel_invitation", &json!({"invitation_id": "none"})),
        ("check_edits", &json!({"resources": ["src/a"]})),
        ("discover", &none),
        ("explain", &json!({"session": own, "to": peer})),
        ("handoff", &json!({"done": "Half"})),
        ("inspect", &json!({"session": peer})),
        ("keep_alive", &json!({"lease": "one"})),
        ("list_approvals", &none),
        ("list_groups", &none),
        ("list_messages", &none),
        ("list_schedules", &none),
        ("list_subscriptions", &none),
        ("list_tasks", &none),
        ("list_user_questions", &none),
        ("renew_tokens", &none),
        ("pause", &none),
        ("poll_jobs", &none),
        ("prompt", &json!({"session": peer, "text": "Go on"})),
        ("read_attachment", &json!({"attachment_id": seen("att_")})),
        ("read_audit", &none),
        ("read_catalog", &none),
        ("read_output", &json!({"session": peer, "task_id": "none"})),
        ("read_thread", &json!({"thread_id": seen("msg_")})),
        ("release_waker", &json!({"lease": "none"})),
        ("report_edits", &json!({"checkout_id": "main", "resources": ["src/a"]})),
        ("resume", &json!({"pause_id": seen("pau")})),
        ("search_messages", &none),
        ("stop", &json!({"session": peer})),
        ("transfer_subscriptions", &json!({"from": own, "to": peer})),
        ("unsubscribe", &json!({"subscription_id": seen("sub_")})),
    ];
    let Some((command, arguments)) = pick(calls, nth) else { return };
    let request = json!({"command": command, "arguments": arguments});
    let Ok(request) = serde_json::from_value::<Request>(request) else { return };
    let caller = if draw.is_multiple_of(2) { agent.caller() } else { Caller::Person };
    if let Ok(response) = agent.call(caller, request).await {
        agent.knowledge().ids.collect_ids("", &json!(response));
    }
}
