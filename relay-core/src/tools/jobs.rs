//! The tool of the backlog.

use relay_protocol::*;

use super::{
    Arguments,
    spec::{
        ATTACHMENTS, DATA, IDS,
        Kind::{Flag, Id, Text, Whole},
        Plan, REQUEST_ID, Spec, TEXTS, operation, param, run,
    },
};
use crate::Result;

pub(super) const TOOL: Spec = Spec {
    name: "relay_job",
    about: "The backlog. take claims a ready job and its resources; if none, wait to be told. \
            progress, submit (with evidence), fail and release need job_id and attempt.",
    params: &[
        operation(&[
            "add", "take", "progress", "submit", "fail", "release", "accept", "revise", "cancel",
            "retry", "list", "read",
        ]),
        REQUEST_ID,
        param("job_id", Id, ""),
        param("attempt", Whole, ""),
        param("title", Text, ""),
        param("description", Text, ""),
        param("criteria", Text, ""),
        param("queue", Id, ""),
        param("priority", Whole, "0 (first) to 4"),
        param("after", IDS, ""),
        param("resources", TEXTS, ""),
        param("review", Flag, ""),
        param("note", Text, ""),
        param("evidence", Text, ""),
        DATA,
        ATTACHMENTS,
        param("status", Id, ""),
        param("cursor", Whole, ""),
        param("limit", Whole, "").unlisted(),
    ],
    plan,
};

fn plan(arguments: &mut Arguments) -> Result<Plan> {
    let operation = arguments.operation()?;
    match operation.as_str() {
        "add" => add(arguments),
        "take" => {
            let mut take = TakeJob::new();
            arguments.fill("job_id", &mut take.job_id)?;
            arguments.fill("queue", &mut take.queue)?;
            arguments.fill("request_id", &mut take.request_id)?;
            run(take)
        }
        "read" => {
            arguments.ignore(&["attempt"]);
            run(ReadJob::new(arguments.need::<JobId>("job_id")?))
        }
        "list" => list(arguments),
        "accept" | "revise" | "cancel" | "retry" => {
            arguments.ignore(&["attempt"]);
            let id: JobId = arguments.need("job_id")?;
            let mut decide = DecideJob::new(id, operation.parse::<JobDecision>()?);
            arguments.fill("note", &mut decide.note)?;
            arguments.fill("request_id", &mut decide.request_id)?;
            run(decide)
        }
        step => {
            let id: JobId = arguments.need("job_id")?;
            let mut step = StepJob::new(id, arguments.need("attempt")?, step.parse::<JobStep>()?);
            arguments.fill("note", &mut step.note)?;
            arguments.fill("evidence", &mut step.evidence)?;
            arguments.enclose(&mut step.data, &mut step.attachments)?;
            arguments.fill("request_id", &mut step.request_id)?;
            run(step)
        }
    }
}

fn add(arguments: &mut Arguments) -> Result<Plan> {
    let mut add = AddJob::new(arguments.need::<String>("title")?);
    arguments.fill("description", &mut add.description)?;
    arguments.fill("criteria", &mut add.criteria)?;
    arguments.fill("queue", &mut add.queue)?;
    arguments.fill("priority", &mut add.priority)?;
    arguments.fill("after", &mut add.after)?;
    arguments.fill("resources", &mut add.resources)?;
    arguments.fill("review", &mut add.review)?;
    arguments.enclose(&mut add.data, &mut add.attachments)?;
    arguments.fill("request_id", &mut add.request_id)?;
    run(add)
}

fn list(arguments: &mut Arguments) -> Result<Plan> {
    let mut list = ListJobs::new();
    let unknown =
        |_| Error::invalid("status", format!("takes one of: {}", JobStatus::NAMES.join(", ")));
    let status = arguments.take::<String>("status")?;
    list.status = status.map(|status| status.parse().map_err(unknown)).transpose()?;
    arguments.fill("queue", &mut list.queue)?;
    arguments.fill("cursor", &mut list.cursor)?;
    arguments.fill("limit", &mut list.limit)?;
    run(list)
}
