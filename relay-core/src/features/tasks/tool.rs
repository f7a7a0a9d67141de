//! The tool for tasks.

use relay_protocol::{
    CreateTask, ListTasks, ReadTask, ReassignTask, Response, StepTask, internal::Shape,
};
use serde_json::{Value, json};

use crate::{
    features::mail,
    tools::{
        ToolSet,
        spec::{ATTACHMENTS, OFFSET, Operation, REQUEST_ID, Spec, operation, param, plain},
    },
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_coordinate",
    set: ToolSet::Core,
    about: "Shared work with one peer, only at your user's request. The coordinator creates; \
                the peer accepts, then submits; the coordinator revises, completes, reassigns or cancels; \
                either blocks. Each step needs request_id and note, and after create, task_id and \
                version. status reads one task, or lists yours.",
    operations: &[
        operation::<CreateTask>("create").adapt(mail::target).needs(&["request_id"]).show(remind),
        STEP.called("accept"),
        STEP.called("submit"),
        STEP.called("revise"),
        STEP.called("complete"),
        STEP.called("block"),
        STEP.called("cancel"),
        operation::<ReassignTask>("reassign")
            .adapt(mail::target)
            .needs(&["request_id"])
            .show(remind),
        operation::<ReadTask>("status").ignores(&["version", "note"]).show(remind),
        operation::<ListTasks>("status").ignores(&["version", "note"]).paged("tasks").show(remind),
    ],
    params: &[
        plain("task_id"),
        REQUEST_ID,
        param("version", "The task's current version."),
        param("target_session_id", "The peer.").shaped(Shape::Id),
        param("target_member_id", "Or a selected member.").shaped(Shape::Id),
        param("objective", "create: what to do."),
        param("criteria", "create: how to tell it is done."),
        param("note", "To the other side."),
        param("evidence", "submit, complete: what you checked."),
        param("deadline_seconds", "3600 by default."),
        ATTACHMENTS,
        plain("data").unlisted(),
        plain("cursor"),
        OFFSET.unlisted(),
    ],
};

const STEP: Operation =
    operation::<StepTask>("").named_in("step").needs(&["request_id"]).show(remind);

fn remind(response: &Response, result: &mut Value) {
    if let Response::ReadTask(read) = response {
        // The latest steps are what a model can use; a host can read them all.
        result["history"] = json!(read.history[read.history.len().saturating_sub(5)..]);
    }
    result["reminder"] =
        "Evidence is only a participant's word. Check it before you complete a task.".into();
}
