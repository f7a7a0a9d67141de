//! Reading mail: the inbox, the edge of a turn, and history.

mod checking;
mod history;
mod pager;
mod turns;

pub(crate) use checking::attached_inbox;
pub(crate) use pager::Reading;
use relay_protocol::{Check, internal::Shape};

use crate::{
    frame::Feature,
    tools::{
        ToolSet,
        spec::{Spec, only, param},
    },
};

pub(super) static FEATURE: Feature = Feature { tools: &[TOOL], ..Feature::EMPTY };

const TOOL: Spec = Spec {
    name: "relay_check",
    set: ToolSet::Core,
    about: "Read your inbox, at natural breaks. Questions and answers stay until you reply or ack.",
    operations: &[only::<Check>()],
    params: &[
        param("task", "Replaces what others see you working on."),
        param("after", "Read the history after this cursor, from 0.").counting_from_zero(),
        param("native_session_id", "Binds a session opened without one.")
            .shaped(Shape::Id)
            .keyed_only(),
    ],
};
