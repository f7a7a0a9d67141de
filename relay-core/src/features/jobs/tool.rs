//! The tool of the backlog.

use relay_protocol::{
    AddJob, ApplyPlan, DecideJob, EditJob, ListJobs, ReadBacklog, ReadJob, Response, StepJob,
    TakeJob, internal::Shape,
};
use serde_json::{Value, json};

use crate::{
    Result, render,
    tools::{
        ToolSet,
        spec::{ATTACHMENTS, OFFSET, Operation, REQUEST_ID, Spec, Values, operation, param, plain},
    },
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_job",
    set: ToolSet::Work,
    about: "The backlog. take claims a ready job and its resources; if none, wait to be told. End it \
            with submit (evidence), fail, release, block (question), split (parts) or snooze (seconds).",
    operations: &[
        operation::<AddJob>("add"),
        operation::<ApplyPlan>("apply").paged("jobs"),
        operation::<EditJob>("edit").adapt(adapt_edit),
        operation::<TakeJob>("take").show(name_the_writer),
        STEP.called("progress"),
        STEP.called("submit"),
        STEP.called("fail"),
        STEP.called("release"),
        STEP.called("block"),
        STEP.called("split"),
        STEP.called("snooze"),
        DECISION.called("accept"),
        DECISION.called("revise"),
        DECISION.called("cancel"),
        DECISION.called("retry"),
        DECISION.called("reopen"),
        operation::<ListJobs>("list").quotes_peers(),
        operation::<ReadJob>("read").ignores(&["attempt", "submission"]).show(latest_history),
        operation::<ReadBacklog>("status").paged("for_a_person").quotes_peers(),
    ],
    params: &[
        REQUEST_ID,
        plain("job_id"),
        plain("attempt"),
        plain("submission"),
        plain("title"),
        plain("key"),
        plain("description"),
        plain("criteria"),
        plain("queue"),
        param("priority", "0 (first) to 4").counting_from_zero(),
        plain("after"),
        plain("resources"),
        plain("review"),
        param("jobs", "apply: JSON list, each as for add"),
        plain("note"),
        plain("evidence"),
        plain("question"),
        param("parts", "Titles").shaped(Shape::List(&Shape::Text)),
        plain("seconds"),
        param("next", "Then take another").shaped(Shape::Flag),
        plain("data").unlisted(),
        plain("clear")
            .shaped(Shape::List(&Shape::Choice(&["after", "resources", "labels", "review"])))
            .unlisted(),
        ATTACHMENTS,
        plain("status").shaped(Shape::Id),
        plain("query"),
        plain("cursor"),
        plain("timeout_seconds").shaped(Shape::Whole(u64::MAX)),
        plain("reviewer").unlisted(),
        plain("labels").unlisted(),
        plain("label").unlisted(),
        plain("not_before").unlisted(),
        plain("options").unlisted(),
        plain("until").unlisted(),
        plain("usage").unlisted(),
        plain("dry_run").unlisted(),
        plain("limit").unlisted(),
        OFFSET.unlisted(),
    ],
};

const STEP: Operation =
    operation::<StepJob>("").named_in("step").adapt(adapt_step).show(name_the_writer);
const DECISION: Operation = operation::<DecideJob>("").named_in("decision");

fn adapt_step(values: &mut Values) -> Result<()> {
    values.entry("job_id").or_insert("".into());
    values.entry("attempt").or_insert(0.into());
    if let Some(Value::Array(parts)) = values.get_mut("parts") {
        parts.iter_mut().for_each(|title| *title = json!({"title": title}));
    }
    if values.remove("next") == Some(true.into()) {
        values.insert("next".to_owned(), json!({}));
    }
    Ok(())
}

/// An empty list may only be a strict schema's blank, so one is emptied by naming it in `clear`.
fn adapt_edit(values: &mut Values) -> Result<()> {
    values.retain(|_, value| *value != json!([]) && *value != false);
    if let Some(Value::Array(names)) = values.remove("clear") {
        for name in names.iter().filter_map(Value::as_str) {
            values.insert(name.to_owned(), if name == "review" { json!(false) } else { json!([]) });
        }
    }
    Ok(())
}

fn name_the_writer(response: &Response, result: &mut Value) {
    let job = match response {
        Response::TakeJob(taken) => taken.job.as_ref(),
        Response::StepJob(reply) => reply.next.as_ref().and_then(|taken| taken.job.as_ref()),
        Response::ReadJob(reply) => Some(&reply.job),
        _ => None,
    };
    if let Some(job) = job {
        result["caution"] = render::job_caution(job).into();
    }
}

/// The latest notes and attempts are what a model can use. A host can read them all.
fn latest_history(response: &Response, result: &mut Value) {
    for list in ["/notes", "/job/attempts"] {
        if let Some(Value::Array(list)) = result.pointer_mut(list) {
            list.drain(..list.len().saturating_sub(3));
        }
    }
    name_the_writer(response, result);
}
