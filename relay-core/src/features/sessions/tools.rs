//! The tools with which a session speaks of itself.

use relay_protocol::{ClearIntent, Close, SetIntent};

use crate::tools::{
    ToolSet,
    spec::{REQUEST_ID, Spec, only, operation, param, plain},
};

pub(super) const ALL: &[Spec] = &[
    Spec {
        name: "relay_close",
        set: ToolSet::Core,
        about: "Close your session for good, only at your user's request. It then takes no mail.",
        operations: &[only::<Close>()],
        params: &[],
    },
    Spec {
        name: "relay_intent",
        set: ToolSet::Work,
        about: "Tell others what you are about to do. It is awareness, not permission.",
        operations: &[operation::<SetIntent>("set"), operation::<ClearIntent>("clear")],
        params: &[
            REQUEST_ID.unlisted(),
            param("summary", "Up to 280 characters."),
            plain("mode"),
            param("resources", "What you expect to touch."),
            plain("state"),
        ],
    },
];
