//! The tool for subscriptions.

use relay_protocol::{ListSubscriptions, Subscribe, TransferSubscriptions, Unsubscribe};

use crate::tools::{
    ToolSet,
    spec::{OFFSET, REQUEST_ID, Spec, operation, param, plain},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_watch",
    set: ToolSet::Attention,
    about: "Get notices when other sessions finish, fail, stall or ask, instead of polling. \
                Each notice costs you a turn, so prefer once or a digest.",
    operations: &[
        operation::<Subscribe>("subscribe"),
        operation::<Unsubscribe>("unsubscribe"),
        operation::<ListSubscriptions>("list").paged("subscriptions"),
        operation::<TransferSubscriptions>("transfer"),
    ],
    params: &[
        REQUEST_ID,
        param("sessions", "Up to 50, or [\"all\"]."),
        param("exclude", "With all."),
        plain("events"),
        plain("once"),
        param("match", "Text that an event must hold."),
        param("stalled_minutes", "15 by default."),
        plain("heartbeat_minutes"),
        plain("digest_minutes"),
        param("quiet_hours", "Such as 23:00, 07:00, Europe/Berlin."),
        plain("subscription_id"),
        param("from", "transfer: whose subscriptions to take."),
        param("to", "transfer: or whom to give yours."),
        OFFSET,
    ],
};
