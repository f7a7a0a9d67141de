//! Replies that hold what is new, and no more.

use relay_protocol::{Inbox, Job, Message, Response, Sent, Taken, WaitReason};
use serde_json::{Map, Value, json};

use crate::render;

/// These keys of an object, but for those that say nothing.
fn pick(object: &Value, keys: &str) -> Value {
    let says_something =
        |value: &Value| !(value.is_null() || value == "" || *value == false || *value == json!([]));
    let entry = |key: &str| {
        Some((key.to_owned(), object.get(key).filter(|it| says_something(it))?.clone()))
    };
    keys.split(' ').filter_map(entry).collect::<Map<_, _>>().into()
}

/// A listing, with these keys of each item.
fn listing(whole: &Value, list: &str, keys: &str) -> Value {
    let mut short = pick(whole, "caution next_cursor next_offset damaged");
    short[list] =
        whole[list].as_array().into_iter().flatten().map(|item| pick(item, keys)).collect();
    short
}

fn job(job: &Job, keys: &str) -> Value {
    let mut short = pick(&json!(job), keys);
    short["job_id"] = job.name().into();
    short
}

fn taken(taken: &Taken) -> Value {
    let Some(given) = &taken.job else { return json!({"no_job": taken.reason}) };
    let mut short =
        job(given, "title description criteria resources data attachments answers note");
    if !taken.earlier.is_empty() {
        let keys = "title evidence data attachments truncated";
        short["earlier"] =
            taken.earlier.iter().map(|earlier| pick(&json!(earlier), keys)).collect();
    }
    short["caution"] = render::job_caution(given).into();
    short
}

/// What a model needs of a reply, of which `whole` is what the whole tool would show.
pub(super) fn short(response: &Response, whole: Value) -> Value {
    match response {
        Response::TakeJob(reply) => taken(reply),
        Response::AddJob(reply)
        | Response::EditJob(reply)
        | Response::StepJob(reply)
        | Response::DecideJob(reply) => {
            let mut short = pick(&whole, "replayed redacted");
            short["job_id"] = reply.job.name().into();
            short["status"] = json!(reply.job.status);
            if let Some(next) = &reply.next {
                short["next"] = taken(next);
            }
            short
        }
        Response::ListJobs(_) => listing(&whole, "jobs", "id key title status stuck_behind"),
        Response::Discover(_) => listing(&whole, "sessions", "handle person presence recap branch"),
        Response::ListClaims(_) => listing(&whole, "claims", "resource handle guarded reason"),
        Response::SearchMessages(_) => listing(&whole, "messages", "id from sent_at excerpt"),
        Response::AcquireClaim(_) => pick(&whole["claim"], "resource guarded"),
        Response::AskUser(_) => json!({"asked": "The answer will come as mail."}),
        Response::Post(_) | Response::Answer(_) => pick(&whole, "event_id skipped redacted"),
        Response::Check(_) | Response::Poll(_) | Response::Acknowledge(_) => json!({}),
        _ => whole,
    }
}

pub(super) fn answer(answer: &Message) -> Value {
    let mut short = pick(&json!(answer), "attachments data");
    short["answer"] = answer.text.as_str().into();
    short["caution"] = render::caution(std::slice::from_ref(answer)).into();
    short
}

pub(super) fn no_answer(sent: &Sent, reason: WaitReason, is_unheard: bool) -> Value {
    let standing = match reason {
        WaitReason::Answered => "The answer is in your mail.",
        WaitReason::Unanswerable => "No answer can come.",
        _ if is_unheard || reason == WaitReason::RecipientsGone => {
            "It is away. Any answer will come as mail."
        }
        _ => "No answer yet. It will come as mail.",
    };
    json!({"event_id": sent.message_id, "asked": standing})
}

/// Adds the mail that the model has not read, if there is any.
pub(super) fn with_mail(mut reply: Value, inbox: Option<Inbox>) -> Value {
    let Some(inbox) = inbox.filter(|inbox| !inbox.messages.is_empty() || !inbox.damaged.is_empty())
    else {
        return reply;
    };
    let mut mail = pick(&json!(inbox), "has_more damaged");
    mail["messages"] = inbox.messages.iter().map(render::message).collect();
    mail["caution"] = render::caution(&inbox.messages).into();
    reply["inbox"] = mail;
    reply
}
