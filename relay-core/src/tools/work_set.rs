//! The work tools: notes, decisions, handoffs, intents, claims and jobs.

use relay_protocol::*;

use super::{
    Arguments,
    spec::{
        ATTACHMENTS, DATA, IDS,
        Kind::{Choice, Flag, Id, Text, Whole},
        OFFSET, Plan, REQUEST_ID, Spec, TEXTS, list, operation, param, run,
    },
};
use crate::Result;

pub(super) const TOOLS: &[Spec] = &[
    Spec {
        name: "relay_send",
        about: "Send a note (nothing owed), a request (a reply owed), a decision or a handoff; \
                withdraw your open question; or look back through messages.",
        params: &[
            operation(&[
                "note",
                "request",
                "decision",
                "handoff",
                "withdraw",
                "list",
                "search",
                "thread",
                "read_attachment",
            ]),
            REQUEST_ID,
            param("text", Text, ""),
            param("subject", Text, ""),
            param("to", IDS, "Up to 16 sessions. Leave out for the room."),
            param("artifacts", TEXTS, "Paths, commits or URLs."),
            ATTACHMENTS,
            DATA.unlisted(),
            param("ttl_seconds", Whole, ""),
            param("supersedes", IDS, "decision: those that it replaces."),
            param("withdraws", IDS, "decision: those that it takes back."),
            param("done", Text, "handoff: what is finished."),
            param("remaining", Text, "handoff"),
            param("blockers", Text, "handoff"),
            param("verification", Text, "handoff: how it was checked."),
            param("release_claims", Flag, "handoff"),
            param("close", Flag, "handoff: also close your session."),
            param("event_id", Id, "withdraw: the question."),
            param("query", Text, ""),
            param("from", Id, ""),
            param("thread_id", Id, ""),
            param("kind", Choice(MessageKind::NAMES), ""),
            param("cursor", Whole, ""),
            param("limit", Whole, ""),
            param("attachment_id", Id, ""),
            param("offset", Whole, ""),
        ],
        plan: send,
    },
    Spec {
        name: "relay_intent",
        about: "Tell others what you are about to do. It is awareness, not permission.",
        params: &[
            operation(&["set", "clear"]),
            REQUEST_ID.hidden(),
            param("summary", Text, "Up to 280 characters."),
            param("mode", Choice(IntentMode::NAMES), ""),
            param("resources", TEXTS, "What you expect to touch."),
            param("state", Choice(IntentState::NAMES), ""),
        ],
        plan: intent,
    },
    Spec {
        name: "relay_claim",
        about: "Hold a file or folder so that others keep off it. Acquire again to renew.",
        params: &[
            operation(&["acquire", "release", "list"]),
            REQUEST_ID,
            param("resource", Id, "Such as file:src/a.rs or file:src/auth/**"),
            param("mode", Choice(ClaimMode::NAMES), ""),
            param("guarded", Flag, "Have others' edits refused."),
            param("lease_seconds", Whole, "1800 by default."),
            param("reason", Text, ""),
            param("take_over", Flag, ""),
            OFFSET,
        ],
        plan: claim,
    },
    super::jobs::TOOL,
];

fn recipients(arguments: &mut Arguments) -> Result<Vec<Target>> {
    let names: Vec<String> = arguments.take("to")?.unwrap_or_default();
    let target = |name: String| {
        if name.starts_with("mem_") { MemberId::from(name).into() } else { name.into() }
    };
    Ok(names.into_iter().map(target).collect())
}

fn send(arguments: &mut Arguments) -> Result<Plan> {
    match arguments.operation()?.as_str() {
        "withdraw" => run(Withdraw::new(arguments.need::<MessageId>("event_id")?)),
        "list" => {
            let mut list = ListMessages::new();
            arguments.fill("kind", &mut list.kind)?;
            arguments.fill("cursor", &mut list.cursor)?;
            arguments.fill("limit", &mut list.limit)?;
            run(list)
        }
        "search" => search(arguments),
        "thread" => {
            let mut read = ReadThread::new(arguments.need::<MessageId>("thread_id")?);
            arguments.fill("cursor", &mut read.cursor)?;
            run(read)
        }
        "read_attachment" => {
            let mut read = ReadAttachment::new(arguments.need::<AttachmentId>("attachment_id")?);
            arguments.fill("offset", &mut read.offset)?;
            run(read)
        }
        "handoff" => hand_off(arguments),
        kind => {
            let mut post =
                Post::new(kind.parse::<MessageKind>()?, arguments.need::<String>("text")?);
            post.to = recipients(arguments)?;
            arguments.fill("subject", &mut post.subject)?;
            arguments.fill("artifacts", &mut post.artifacts)?;
            arguments.fill("ttl_seconds", &mut post.ttl_seconds)?;
            arguments.fill("supersedes", &mut post.supersedes)?;
            arguments.fill("withdraws", &mut post.withdraws)?;
            arguments.fill("thread_id", &mut post.thread_id)?;
            arguments.enclose(&mut post.data, &mut post.attachments)?;
            arguments.fill("request_id", &mut post.request_id)?;
            run(post)
        }
    }
}

fn search(arguments: &mut Arguments) -> Result<Plan> {
    let mut search = SearchMessages::new();
    arguments.fill("query", &mut search.query)?;
    arguments.fill("from", &mut search.from)?;
    arguments.fill("thread_id", &mut search.thread_id)?;
    arguments.fill("kind", &mut search.kind)?;
    arguments.fill("cursor", &mut search.cursor)?;
    arguments.fill("limit", &mut search.limit)?;
    run(search)
}

fn hand_off(arguments: &mut Arguments) -> Result<Plan> {
    let mut handoff = Handoff::new(arguments.need::<String>("done")?);
    handoff.to = recipients(arguments)?;
    arguments.fill("remaining", &mut handoff.remaining)?;
    arguments.fill("blockers", &mut handoff.blockers)?;
    arguments.fill("verification", &mut handoff.verification)?;
    arguments.fill("text", &mut handoff.text)?;
    arguments.fill("subject", &mut handoff.subject)?;
    arguments.fill("artifacts", &mut handoff.artifacts)?;
    arguments.fill("ttl_seconds", &mut handoff.ttl_seconds)?;
    arguments.fill("release_claims", &mut handoff.release_claims)?;
    arguments.fill("close", &mut handoff.close)?;
    arguments.enclose(&mut handoff.data, &mut handoff.attachments)?;
    arguments.fill("request_id", &mut handoff.request_id)?;
    run(handoff)
}

fn intent(arguments: &mut Arguments) -> Result<Plan> {
    if arguments.operation()? == "clear" {
        return run(ClearIntent::new());
    }
    let mut intent = SetIntent::new(arguments.need::<String>("summary")?);
    arguments.fill("mode", &mut intent.mode)?;
    arguments.fill("resources", &mut intent.resources)?;
    arguments.fill("state", &mut intent.state)?;
    run(intent)
}

fn claim(arguments: &mut Arguments) -> Result<Plan> {
    match arguments.operation()?.as_str() {
        "acquire" => {
            let mut claim = AcquireClaim::new(arguments.need::<String>("resource")?);
            arguments.fill("mode", &mut claim.mode)?;
            arguments.fill("guarded", &mut claim.guarded)?;
            arguments.fill("lease_seconds", &mut claim.lease_seconds)?;
            arguments.fill("reason", &mut claim.reason)?;
            arguments.fill("take_over", &mut claim.take_over)?;
            arguments.fill("request_id", &mut claim.request_id)?;
            run(claim)
        }
        "release" => {
            arguments.ignore(&["mode", "reason"]);
            run(ReleaseClaim::new(arguments.need::<String>("resource")?))
        }
        _ => {
            let mut claims = ListClaims::new();
            arguments.fill("resource", &mut claims.resource)?;
            list(claims, arguments)
        }
    }
}
