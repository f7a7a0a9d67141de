//! The tool of the backlog.

use relay_protocol::{AddJob, DecideJob, ListJobs, ReadJob, StepJob, TakeJob, internal::Shape};

use crate::tools::{
    ToolSet,
    spec::{ATTACHMENTS, Operation, REQUEST_ID, Spec, operation, param, plain},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_job",
    set: ToolSet::Work,
    about: "The backlog. take claims a ready job and its resources; if none, wait to be told. \
            progress, submit (with evidence), fail and release need job_id and attempt.",
    operations: &[
        operation::<AddJob>("add"),
        operation::<TakeJob>("take").quotes_peers(),
        STEP.called("progress"),
        STEP.called("submit"),
        STEP.called("fail"),
        STEP.called("release"),
        DECISION.called("accept"),
        DECISION.called("revise"),
        DECISION.called("cancel"),
        DECISION.called("retry"),
        operation::<ListJobs>("list").quotes_peers(),
        operation::<ReadJob>("read").ignores(&["attempt"]).quotes_peers(),
    ],
    params: &[
        REQUEST_ID,
        plain("job_id"),
        plain("attempt"),
        plain("title"),
        plain("description"),
        plain("criteria"),
        plain("queue"),
        param("priority", "0 (first) to 4"),
        plain("after"),
        plain("resources"),
        plain("review"),
        plain("note"),
        plain("evidence"),
        plain("data"),
        ATTACHMENTS,
        plain("status").shaped(Shape::Id),
        plain("cursor"),
        plain("limit").unlisted(),
    ],
};

const STEP: Operation = operation::<StepJob>("").named_in("step");
const DECISION: Operation = operation::<DecideJob>("").named_in("decision");
