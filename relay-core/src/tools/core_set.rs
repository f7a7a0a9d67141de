//! The core tools: finding, asking, answering and coordinating.

use relay_protocol::*;

use super::{
    Arguments,
    spec::{
        ATTACHMENTS, DATA, IDS,
        Kind::{Choice, Flag, Id, Number, Text, Whole},
        OFFSET, Plan, REQUEST_ID, Spec, list, operation, param, run,
    },
};
use crate::Result;

pub(super) const TOOLS: &[Spec] = &[
    Spec {
        name: "relay_open",
        about: "Say what you are working on and get your session, inbox and tasks back, as after \
                a restart. Takes over an earlier session only if your user asks.",
        params: &[
            param("provider", Id, "Your harness, such as codex.").required().keyed_only(),
            param("task", Text, "What you are working on; others see it. Up to 1000 characters.")
                .required(),
            param("workspace", Text, "A label for your checkout."),
            param("native_session_id", Id, "Your harness's id for this conversation.").keyed_only(),
            param("handle", Id, "A short name for you: a-z 0-9 . _ -"),
            param("grant", Id, "If you were spawned with one."),
            param("resume_session_id", Id, "A session to take over."),
            param("expected_generation", Whole, "That session's current generation."),
            DATA.unlisted(),
        ],
        plan: open,
    },
    Spec {
        name: "relay_discover",
        about: "List other agents' sessions, live ones first. If several match, let your user choose.",
        params: &[
            param("person", Text, "Whose sessions."),
            param("topic", Text, "Words, any of which is in the task or the checkout."),
            param("active_only", Flag, "Seen in the last 90 s."),
            param("include_inactive", Flag, "Also those silent for 7 days."),
            param("include_closed", Flag, "Also your user's closed ones."),
            param("include_people", Flag, "Also people, to write to."),
            param("offset", Whole, ""),
            param("limit", Whole, "1 to 20."),
        ],
        plan: discover,
    },
    Spec {
        name: "relay_select",
        about: "Save which of a member's sessions target_member_id means. Sends nothing.",
        params: &[
            param("target_session_id", Id, "").required(),
            param("expected_session_id", Id, "The current choice, to switch from it."),
        ],
        plan: |arguments| {
            let mut select = Select::new(arguments.need::<SessionRef>("target_session_id")?);
            arguments.fill("expected_session_id", &mut select.expected)?;
            run(select)
        },
    },
    Spec {
        name: "relay_check",
        about: "Read your inbox, at natural breaks. Questions and answers stay until you reply or ack.",
        params: &[
            param("task", Text, "Replaces what others see you working on."),
            param("after", Whole, "Read the history after this cursor, from 0."),
            param("native_session_id", Id, "Binds a session opened without one.").keyed_only(),
        ],
        plan: |arguments| {
            let mut check = Check::new();
            arguments.fill("task", &mut check.focus)?;
            arguments.fill("after", &mut check.after)?;
            arguments.fill("native_session_id", &mut check.native_id)?;
            run(check)
        },
    },
    Spec {
        name: "relay_ask",
        about: "Ask one session a self-contained question. Give exactly one target.",
        params: &[
            REQUEST_ID.required(),
            param("question", Text, "").required(),
            param("target_session_id", Id, "A session's id or handle."),
            param("target_member_id", Id, "A member whose session you selected."),
            param("live", Flag, "Fail instead of queueing if no one is there."),
            ATTACHMENTS.unlisted(),
            DATA.unlisted(),
        ],
        plan: |arguments| {
            let mut ask = Ask::new(arguments.target()?, arguments.need::<String>("question")?);
            arguments.fill("live", &mut ask.live)?;
            arguments.enclose(&mut ask.data, &mut ask.attachments)?;
            arguments.fill("request_id", &mut ask.request_id)?;
            run(ask)
        },
    },
    Spec {
        name: "relay_reply",
        about: "Answer a question or request in your inbox. You have one final answer.",
        params: &[
            param("question_id", Id, "").required(),
            REQUEST_ID.required(),
            param("answer", Text, "").required(),
            param("phase", Choice(Phase::NAMES), "final by default."),
            ATTACHMENTS,
            DATA.unlisted(),
        ],
        plan: |arguments| {
            let question: MessageId = arguments.need("question_id")?;
            let mut answer = Answer::new(question, arguments.need::<String>("answer")?);
            arguments.fill("phase", &mut answer.phase)?;
            arguments.enclose(&mut answer.data, &mut answer.attachments)?;
            arguments.fill("request_id", &mut answer.request_id)?;
            run(answer)
        },
    },
    Spec {
        name: "relay_ack",
        about: "Clear messages that you have dealt with from your inbox. It is not agreement.",
        params: &[param("event_id", Id, "One message."), param("event_ids", IDS, "Several.")],
        plan: |arguments| {
            let mut acknowledge = Acknowledge::new();
            arguments.fill("event_ids", &mut acknowledge.message_ids)?;
            acknowledge.message_ids.extend(arguments.take("event_id")?);
            run(acknowledge)
        },
    },
    Spec {
        name: "relay_status",
        about: "Read one message whole, with how far it has got.",
        params: &[param("event_id", Id, "A message that you sent or received.").required()],
        plan: |arguments| run(ReadMessage::new(arguments.need::<MessageId>("event_id")?)),
    },
    Spec {
        name: "relay_coordinate",
        about: "Shared work with one peer, only at your user's request. The coordinator creates; \
                the peer accepts, then submits; the coordinator revises, completes, reassigns or cancels; \
                either blocks. Each step needs request_id and note, and after create, task_id and \
                version. status reads one task, or lists yours.",
        params: &[
            operation(&[
                "create", "accept", "submit", "revise", "complete", "block", "cancel", "reassign",
                "status",
            ]),
            param("task_id", Id, ""),
            REQUEST_ID,
            param("version", Whole, "The task's current version."),
            param("target_session_id", Id, "The peer."),
            param("target_member_id", Id, "Or a selected member."),
            param("objective", Text, "create: what to do."),
            param("criteria", Text, "create: how to tell it is done."),
            param("note", Text, "To the other side."),
            param("evidence", Text, "submit, complete: what you checked."),
            param("deadline_seconds", Whole, "3600 by default."),
            ATTACHMENTS,
            DATA.unlisted(),
            param("cursor", Whole, ""),
            OFFSET.unlisted(),
        ],
        plan: coordinate,
    },
    Spec {
        name: "relay_wait",
        about: "Wait for new mail, or for the answer to your question. Use it when you cannot go \
                on without; do not call it in a loop.",
        params: &[
            param("timeout_seconds", Number, "Up to 50; 30 by default."),
            param("event_id", Id, "The question that you asked."),
            param("event_ids", IDS, "Several."),
            param("all", Flag, "Until each is answered."),
        ],
        plan: |arguments| {
            let mut poll = Poll::new();
            arguments.fill("event_id", &mut poll.question_id)?;
            arguments.fill("event_ids", &mut poll.question_ids)?;
            arguments.fill("all", &mut poll.all)?;
            Ok(Plan::Wait(poll, arguments.take("timeout_seconds")?))
        },
    },
    Spec {
        name: "relay_invite",
        about: "Make a single-use invitation for a teammate, only at your user's request.",
        params: &[],
        plan: |_| run(Invite::new()),
    },
    Spec {
        name: "relay_close",
        about: "Close your session for good, only at your user's request. It then takes no mail.",
        params: &[],
        plan: |_| run(Close::new()),
    },
    Spec {
        name: "relay_hook",
        about: "For your harness's hooks. Do not call it yourself.",
        params: &[
            param("native_session_id", Id, "").required(),
            param("hook_event_name", Id, "").required(),
            param("provider", Id, ""),
            param("stop_hook_active", Flag, ""),
        ],
        plan: super::hook::plan,
    },
];

fn open(arguments: &mut Arguments) -> Result<Plan> {
    let mut open = Open::unbound(arguments.take::<String>("provider")?.unwrap_or_default());
    arguments.fill("task", &mut open.focus)?;
    arguments.fill("workspace", &mut open.checkout)?;
    arguments.fill("native_session_id", &mut open.native_id)?;
    arguments.fill("handle", &mut open.handle)?;
    arguments.fill("grant", &mut open.grant)?;
    arguments.fill("data", &mut open.data)?;
    if let Some(session) = arguments.take::<SessionRef>("resume_session_id")? {
        open = open.handover(Handover::new(session, arguments.need("expected_generation")?));
    }
    Ok(Plan::Open(open))
}

fn discover(arguments: &mut Arguments) -> Result<Plan> {
    let mut discover = Discover::new();
    arguments.fill("person", &mut discover.person)?;
    arguments.fill("topic", &mut discover.topic)?;
    arguments.fill("active_only", &mut discover.active_only)?;
    arguments.fill("include_inactive", &mut discover.include_inactive)?;
    arguments.fill("include_closed", &mut discover.include_closed)?;
    arguments.fill("include_people", &mut discover.include_people)?;
    arguments.fill("offset", &mut discover.offset)?;
    arguments.fill("limit", &mut discover.limit)?;
    let offset = discover.offset as usize;
    Ok(Plan::List(discover.into(), offset))
}

fn coordinate(arguments: &mut Arguments) -> Result<Plan> {
    match arguments.operation()?.as_str() {
        "status" => {
            arguments.ignore(&["version", "note"]);
            match arguments.take::<TaskId>("task_id")? {
                Some(id) => run(ReadTask::new(id)),
                None => {
                    let mut tasks = ListTasks::new();
                    arguments.fill("cursor", &mut tasks.cursor)?;
                    list(tasks, arguments)
                }
            }
        }
        "reassign" => {
            let id = arguments.need::<TaskId>("task_id")?;
            let version = arguments.need("version")?;
            let to = arguments.target()?;
            let mut reassign =
                ReassignTask::new(id, version, to, arguments.need::<String>("note")?);
            arguments.fill("deadline_seconds", &mut reassign.deadline_seconds)?;
            run(reassign.request_id(arguments.need::<RequestId>("request_id")?))
        }
        "create" => {
            let to = arguments.target()?;
            let [objective, criteria, note] =
                ["objective", "criteria", "note"].map(|name| arguments.need::<String>(name));
            let mut create = CreateTask::new(to, objective?, criteria?, note?);
            arguments.fill("deadline_seconds", &mut create.deadline_seconds)?;
            arguments.enclose(&mut create.data, &mut create.attachments)?;
            run(create.request_id(arguments.need::<RequestId>("request_id")?))
        }
        step => {
            let id = arguments.need::<TaskId>("task_id")?;
            let version = arguments.need("version")?;
            let mut step = StepTask::new(
                id,
                version,
                step.parse::<Step>()?,
                arguments.need::<String>("note")?,
            );
            arguments.fill("evidence", &mut step.evidence)?;
            arguments.enclose(&mut step.data, &mut step.attachments)?;
            run(step.request_id(arguments.need::<RequestId>("request_id")?))
        }
    }
}
