//! The small set: the other sets' tools under their own names, with few arguments listed and short replies.
//!
//! It has no operation of its own. Each call is routed to a whole tool, which takes its other arguments too.

mod repeats;
mod replies;

use std::time::Duration;

use relay_protocol::{
    Acknowledge, Error, ErrorCode, Heartbeat, JobStep, Poll, Reach, Request, Response, Sent,
    internal::Shape,
};
pub(crate) use repeats::Repeats;
use serde_json::{Value, json};

use super::{
    ToolSet, arguments, conversation,
    running::{self, ToolCall},
    spec::{IDS, Mode, Spec, Values, param, plain},
};
use crate::{Client, Result, features::inbox::Reading, limits::seconds};

/// Within the minute after which some clients give a call up.
const ASK_SECONDS: u32 = 45;

const fn tool(
    name: &'static str,
    about: &'static str,
    params: &'static [super::spec::Param],
) -> Spec {
    Spec { name, set: ToolSet::Small, about, operations: &[], params }
}

const fn text(name: &'static str) -> super::spec::Param {
    plain(name).shaped(Shape::Text)
}

const JOB_OPERATIONS: &[&str] = &[
    "take", "submit", "fail", "release", "block", "split", "snooze", "add", "list", "read",
    "accept", "revise",
];

pub(super) const ALL: &[Spec] = &[
    tool("relay_check", "Read your inbox, or search all messages.", &[text("query")]),
    tool("relay_discover", "List the other agents.", &[]),
    tool(
        "relay_ask",
        "Ask an agent and wait for its answer. With no `to`, ask your user.",
        &[text("question").required(), text("to")],
    ),
    tool(
        "relay_reply",
        "Answer a question.",
        &[text("question_id").required(), text("answer").required()],
    ),
    tool(
        "relay_send",
        "Tell an agent or, with no `to`, all.",
        &[text("text").required(), text("to")],
    ),
    tool("relay_status", "Read a message or attachment whole.", &[text("id").required()]),
    tool("relay_ack", "Clear messages.", &[plain("event_ids").shaped(IDS).required()]),
    tool(
        "relay_claim",
        "Keep others off a file or folder.",
        &[
            plain("operation").shaped(Shape::Choice(&["acquire", "release", "list"])).required(),
            text("resource"),
            plain("guarded").shaped(Shape::Flag),
        ],
    ),
    tool(
        "relay_job",
        "Take a job, and end it: submit (evidence), fail or release (note), block (question for your \
         user), split (parts) or snooze (seconds).",
        &[
            plain("operation").shaped(Shape::Choice(JOB_OPERATIONS)).required(),
            text("evidence"),
            text("note"),
            text("question"),
            param("parts", "Titles").shaped(IDS),
            plain("seconds").shaped(Shape::Whole(u64::MAX)),
            text("title"),
            text("job_id"),
        ],
    ),
];

/// The whole tool that a call is for, once its arguments have that tool's names.
fn route(name: &'static str, values: &mut Values) -> &'static str {
    let choose = |tool, operation: &str, values: &mut Values| {
        values.entry("operation").or_insert(operation.into());
        tool
    };
    let starts = |values: &Values, name, start| {
        values.get(name).and_then(Value::as_str).is_some_and(|it: &str| it.starts_with(start))
    };
    match name {
        "relay_check" if values.contains_key("query") => choose("relay_send", "search", values),
        "relay_check" if values.contains_key("timeout_seconds") => "relay_wait",
        "relay_ask" => {
            values.retain(|name, value| name != "to" || value != "user");
            if let Some(to) = values.remove("to") {
                values.insert("target_session_id".to_owned(), to);
            }
            let has_target = values.keys().any(|name| name.starts_with("target_"));
            if has_target { name } else { choose("relay_ask_user", "ask", values) }
        }
        "relay_send" => choose(name, "note", values),
        "relay_status" if starts(values, "id", "att_") => {
            choose("relay_send", "read_attachment", values)
        }
        _ => name,
    }
}

pub(super) async fn run(
    client: &Client,
    spec: &'static Spec,
    mode: Mode,
    given: Value,
) -> Result<Value> {
    let mut values = arguments::object(given)?;
    // A strict schema makes a model give every argument.
    values.retain(|_, value| !value.is_null() && value != "");
    let fingerprint = json!([spec.name, values]).to_string();
    let whole = route(spec.name, &mut values);
    let whole = super::whole_tools().find(|it| it.name == whole);
    let whole = whole.ok_or_else(|| Error::invalid("tool", "is not in this build"))?;

    let repeats = &client.relay().repeats;
    let (request_id, is_repeat) =
        repeats.request_id(client, values.get("session_key"), &fingerprint);
    let is_repeat = is_repeat && !values.contains_key("request_id");
    if whole.params.iter().any(|param| param.name == "request_id") {
        values.entry("request_id").or_insert(request_id.into());
    }
    let mut timeout = None;
    if whole.name == "relay_ask" {
        timeout = values.remove("timeout_seconds").map(|it| ask_time(client, it)).transpose()?;
    }
    let key = values.get("session_key").cloned();
    let mut call = ToolCall::read(client, whole, mode, values.into())?;
    if let Request::TakeJob(take) = &mut call.request {
        // A model does one job at a time, and may have forgotten which.
        take.idle = true;
        take.request_id = None;
    }
    if let Request::Ask(_) = call.request {
        let Response::Ask(sent) = call.client.call(call.request).await? else {
            return Ok(json!({}));
        };
        return await_answer(&call.client, &sent, timeout).await;
    }
    let mut done = None;
    // A session that holds a job again was sent back, or given another, and means its step anew.
    if let Request::StepJob(step) = &call.request
        && is_repeat
        && step.step != JobStep::Progress
        && step.next.is_none()
    {
        repeats.forget(client, key.as_ref());
        let anew =
            step.clone().request_id(repeats.request_id(client, key.as_ref(), &fingerprint).0);
        match running::with_inbox(&call.client, anew.into(), Reading::New).await {
            Err(refusal) if refusal.code() == ErrorCode::Conflict => {}
            outcome => done = Some(outcome?),
        }
    }
    let (response, inbox) = match done {
        Some(done) => done,
        None => call.perform(Reading::New).await?,
    };
    // The model is told that this was a repeat, so the same again is meant anew.
    if matches!(&response, Response::StepJob(reply) | Response::DecideJob(reply) if reply.replayed)
    {
        repeats.forget(client, key.as_ref());
    }
    Ok(replies::with_mail(replies::short(&response, call.present(&response)), inbox))
}

/// How long a question is to wait. It is read first, so that a refusal means that none was asked.
fn ask_time(client: &Client, given: Value) -> Result<Duration> {
    let seconds = arguments::convert(Shape::Number, given).and_then(|it| it.as_f64());
    let seconds = seconds.ok_or_else(|| Error::invalid("timeout_seconds", "takes a number"))?;
    conversation::wait_time(client, Some(seconds))
}

/// Gives the answer to a question that has just been asked, if it comes in time.
async fn await_answer(client: &Client, sent: &Sent, timeout: Option<Duration>) -> Result<Value> {
    let is_unheard = sent
        .deliveries
        .iter()
        .all(|delivery| matches!(delivery.reach, Reach::Offline | Reach::Ended));
    let most = client.relay().limits().tool_wait_seconds;
    let patience = if is_unheard { 0 } else { ASK_SECONDS.min(most) };
    let timeout = timeout.unwrap_or(seconds(patience));
    let poll = Poll::new().question_id(&sent.message_id).answers(true);
    let waited = client.wait_for(poll, timeout).await.map_err(Error::for_the_wire)?;
    // One that was cut comes as mail, which says how to read it whole.
    let answer = waited.answers.iter().find(|answer| !answer.truncated);
    let (reply, request) = match answer {
        Some(answer) => (replies::answer(answer), Acknowledge::one(&answer.id).into()),
        None => (replies::no_answer(sent, waited.reason, is_unheard), Heartbeat::new().into()),
    };
    let (_, inbox) = running::with_inbox(client, request, Reading::New).await?;
    Ok(replies::with_mail(reply, inbox))
}
