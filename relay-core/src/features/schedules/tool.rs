//! The tool for schedules.

use relay_protocol::{CancelSchedule, CreateSchedule, ListSchedules};

use crate::tools::{
    ToolSet,
    spec::{OFFSET, REQUEST_ID, Spec, operation, param, plain},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_schedule",
    set: ToolSet::Attention,
    about: "Put a prompt in an inbox later, once or at an interval, only at your user's request.",
    operations: &[
        operation::<CreateSchedule>("create"),
        operation::<CancelSchedule>("cancel"),
        operation::<ListSchedules>("list").paged("schedules"),
    ],
    params: &[
        REQUEST_ID,
        plain("text"),
        param("at", "RFC 3339 with a zone."),
        param("every_minutes", "5 to 10080."),
        plain("title"),
        param("session", "Yourself by default."),
        plain("schedule_id"),
        OFFSET,
    ],
};
