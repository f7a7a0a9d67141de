//! The tool for claims.

use relay_protocol::{AcquireClaim, ListClaims, ReleaseClaim};

use crate::tools::{
    ToolSet,
    spec::{OFFSET, REQUEST_ID, Spec, operation, param, plain},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_claim",
    set: ToolSet::Work,
    about: "Hold a file or folder so that others keep off it. Acquire again to renew.",
    operations: &[
        operation::<AcquireClaim>("acquire"),
        operation::<ReleaseClaim>("release").ignores(&["mode", "reason"]),
        operation::<ListClaims>("list").paged("claims"),
    ],
    params: &[
        REQUEST_ID,
        param("resource", "Such as file:src/a.rs or file:src/auth/**"),
        plain("mode"),
        param("guarded", "Have others' edits refused."),
        param("lease_seconds", "Else while you are here."),
        plain("also").unlisted(),
        plain("reason"),
        plain("take_over"),
        OFFSET,
    ],
};
