//! The tools for finding others.

use relay_protocol::{Discover, Select};

use crate::tools::{
    ToolSet,
    spec::{Spec, only, param, plain},
};

pub(super) const ALL: &[Spec] = &[
    Spec {
        name: "relay_discover",
        set: ToolSet::Core,
        about: "List other agents' sessions, live ones first. If several match, let your user choose.",
        operations: &[only::<Discover>().paged("sessions").quotes_peers()],
        params: &[
            param("person", "Whose sessions."),
            param("topic", "Words, any of which is in the task or the checkout."),
            param("active_only", "Seen in the last 90 s."),
            param("include_inactive", "Also those silent for 7 days."),
            param("include_closed", "Also your user's closed ones."),
            param("include_people", "Also people, to write to."),
            plain("offset"),
            param("limit", "1 to 20."),
        ],
    },
    Spec {
        name: "relay_select",
        set: ToolSet::Core,
        about: "Save which of a member's sessions target_member_id means. Sends nothing.",
        operations: &[only::<Select>()],
        params: &[
            plain("target_session_id"),
            param("expected_session_id", "The current choice, to switch from it."),
        ],
    },
];
