//! The tool for trees, scopes and groups.

use relay_protocol::{
    Explain, Leave, Link, ListGroups, Rename, Response, SetScope, SetStatus, Unlink,
};
use serde_json::Value;

use crate::tools::{
    ToolSet,
    spec::{OFFSET, REQUEST_ID, Spec, operation, param},
};

pub(super) const TOOL: Spec = Spec {
    name: "relay_team",
    set: ToolSet::Team,
    about: "Your place in a team: link under a parent, rename, leave, set or read a scope \
                (whom a session may message), explain one, set your status, or list groups.",
    operations: &[
        operation::<Link>("link"),
        operation::<Unlink>("unlink"),
        operation::<Rename>("rename"),
        operation::<Leave>("leave"),
        operation::<SetScope>("scope"),
        operation::<Explain>("explain"),
        operation::<SetStatus>("status"),
        operation::<ListGroups>("groups").paged("groups").show(cut_members),
    ],
    params: &[
        param("session", "Yourself by default."),
        param("parent", "link"),
        param("handle", "rename"),
        param("preset", "scope"),
        param(
            "allow_in",
            "scope: *, a handle, api-*, group:NAME, parent, siblings, descendants, tree.",
        ),
        param("allow_out", "scope: the same."),
        param("to", "explain"),
        param("state", "status"),
        param("note", "status"),
        OFFSET,
        REQUEST_ID.unlisted(),
    ],
};

/// The members of a group that are named. Its `size` counts them all.
const NAMED_MEMBERS: usize = 50;

fn cut_members(_: &Response, result: &mut Value) {
    for group in result["groups"].as_array_mut().into_iter().flatten() {
        if let Some(sessions) = group["sessions"].as_array_mut() {
            sessions.truncate(NAMED_MEMBERS);
        }
    }
}
