//! The tools for mail.

use relay_protocol::{
    Acknowledge, Answer, Ask, Error, Handoff, ListMessages, Poll, Post, ReadAttachment,
    ReadMessage, ReadThread, Response, SearchMessages, Withdraw, internal::Shape,
};
use serde_json::{Value, json};

use crate::{
    Result, render,
    tools::{
        ToolSet,
        spec::{
            ATTACHMENTS, IDS, Operation, REQUEST_ID, Spec, Values, only, operation, param, plain,
        },
    },
};

pub(super) const ALL: &[Spec] = &[
    Spec {
        name: "relay_ask",
        set: ToolSet::Core,
        about: "Ask one session a self-contained question. Give exactly one target.",
        operations: &[only::<Ask>().adapt(target).show(show_receipt)],
        params: &[
            REQUEST_ID.required(),
            plain("question"),
            param("target_session_id", "A session's id or handle.").shaped(Shape::Id),
            param("target_member_id", "A member whose session you selected.").shaped(Shape::Id),
            param("live", "Fail instead of queueing if no one is there."),
            ATTACHMENTS.unlisted(),
            plain("data").unlisted(),
        ],
    },
    Spec {
        name: "relay_reply",
        set: ToolSet::Core,
        about: "Answer a question or request in your inbox. You have one final answer.",
        operations: &[only::<Answer>().show(show_receipt)],
        params: &[
            plain("question_id"),
            REQUEST_ID.required(),
            plain("answer"),
            param("phase", "final by default."),
            ATTACHMENTS,
            plain("data").unlisted(),
        ],
    },
    Spec {
        name: "relay_ack",
        set: ToolSet::Core,
        about: "Clear messages that you have dealt with from your inbox. It is not agreement.",
        operations: &[only::<Acknowledge>().adapt(one_or_several)],
        params: &[
            param("event_id", "One message.").shaped(Shape::Id),
            param("event_ids", "Several."),
        ],
    },
    Spec {
        name: "relay_status",
        set: ToolSet::Core,
        about: "Read one message whole, with how far it has got.",
        operations: &[only::<ReadMessage>().show(show_caution)],
        params: &[param("event_id", "A message that you sent or received.")],
    },
    Spec {
        name: "relay_wait",
        set: ToolSet::Core,
        about: "Wait for new mail, or for the answer to your question. Use it when you cannot go \
                on without; do not call it in a loop.",
        operations: &[only::<Poll>()],
        params: &[
            param("timeout_seconds", "Up to 50; 30 by default.").shaped(Shape::Number),
            param("event_id", "The question that you asked."),
            param("event_ids", "Several."),
            param("all", "Until each is answered."),
        ],
    },
    Spec {
        name: "relay_send",
        set: ToolSet::Work,
        about: "Send a note (nothing owed), a request (a reply owed), a decision or a handoff; \
                withdraw your open question; or look back through messages.",
        operations: &[
            POST.called("note"),
            POST.called("request"),
            POST.called("decision"),
            operation::<Handoff>("handoff").adapt(recipients).show(count_receipts),
            operation::<Withdraw>("withdraw"),
            operation::<ListMessages>("list").quotes_peers(),
            operation::<SearchMessages>("search").quotes_peers(),
            operation::<ReadThread>("thread").quotes_peers(),
            operation::<ReadAttachment>("read_attachment").quotes_peers(),
        ],
        params: &[
            REQUEST_ID,
            plain("text"),
            plain("subject"),
            param("to", "Up to 16 sessions. Leave out for the room.").shaped(IDS),
            param("artifacts", "Paths, commits or URLs."),
            ATTACHMENTS,
            plain("data").unlisted(),
            plain("ttl_seconds"),
            param("supersedes", "decision: those that it replaces."),
            param("withdraws", "decision: those that it takes back."),
            param("done", "handoff: what is finished."),
            param("remaining", "handoff"),
            param("blockers", "handoff"),
            param("verification", "handoff: how it was checked."),
            param("release_claims", "handoff"),
            param("close", "handoff: also close your session."),
            param("event_id", "withdraw: the question."),
            plain("query"),
            plain("from"),
            plain("thread_id"),
            plain("kind"),
            plain("cursor"),
            plain("limit"),
            plain("attachment_id"),
            plain("offset"),
        ],
    },
];

const POST: Operation =
    operation::<Post>("").named_in("kind").adapt(recipients).show(count_receipts);

/// Takes exactly one of `target_session_id` and `target_member_id` for the field `to`.
pub(crate) fn target(values: &mut Values) -> Result<()> {
    let to = match (values.remove("target_session_id"), values.remove("target_member_id")) {
        (Some(session), None) => json!({"session": session}),
        (None, Some(member)) => json!({"member": member}),
        _ => {
            return Err(Error::invalid(
                "target_session_id",
                "or target_member_id is required, and not both",
            ));
        }
    };
    values.insert("to".to_owned(), to);
    Ok(())
}

fn recipients(values: &mut Values) -> Result<()> {
    for name in values.get_mut("to").and_then(Value::as_array_mut).into_iter().flatten() {
        let is_member = name.as_str().is_some_and(|name| name.starts_with("mem_"));
        *name = if is_member { json!({"member": name}) } else { json!({"session": name}) };
    }
    Ok(())
}

fn one_or_several(values: &mut Values) -> Result<()> {
    if let Some(one) = values.remove("event_id")
        && let Value::Array(several) = values.entry("event_ids").or_insert(json!([]))
    {
        several.push(one);
    }
    Ok(())
}

/// More recipients than can be named are the room, and a model has no use for a list of it.
fn count_receipts(_: &Response, result: &mut Value) {
    if let Some(receipts) = result["receipts"].as_array().filter(|all| all.len() > 16) {
        result["recipients"] = receipts.len().into();
        result["receipts"] = json!([]);
    }
}

fn show_receipt(response: &Response, result: &mut Value) {
    let (Response::Ask(sent) | Response::Answer(sent)) = response else { return };
    result.as_object_mut().and_then(|keys| keys.remove("receipts"));
    if let Some(delivery) = sent.deliveries.first() {
        result["receipt"] = json!({"state": delivery.state, "session_id": delivery.session_id});
        result["recipient_recent_activity"] = delivery.recent_activity.into();
        result["reach"] = json!(delivery.reach);
    }
}

fn show_caution(response: &Response, result: &mut Value) {
    if let Response::ReadMessage(read) = response {
        result["caution"] = render::caution(std::slice::from_ref(&read.message)).into();
    }
}
