//! Cutting a listing to what a model should read at once.

use relay_protocol::Response;
use serde_json::Value;

use crate::text::json_bytes;

/// What a result needs beside its list.
const ENVELOPE_BYTES: usize = 500;
/// The members of a group that are named. Its `size` counts them all.
const GROUP_SESSIONS: usize = 50;

/// Leaves one page of a result's list, from `offset` on, and says where the next page starts.
pub(super) fn cut(response: &Response, result: &mut Value, offset: usize, budget: usize) {
    let (name, to_skip) = match response {
        // The command itself has started at the offset.
        Response::Discover(_) => ("sessions", 0),
        Response::ListClaims(_) => ("claims", offset),
        Response::ListGroups(_) => ("groups", offset),
        Response::ListSchedules(_) => ("schedules", offset),
        Response::ListSubscriptions(_) => ("subscriptions", offset),
        Response::ListTasks(_) => ("tasks", offset),
        Response::ListUserQuestions(_) => ("questions", offset),
        _ => return,
    };
    let Some(items) = result[name].as_array_mut() else { return };
    items.drain(..to_skip.min(items.len()));
    if matches!(response, Response::ListGroups(_)) {
        let members = items.iter_mut().filter_map(|group| group["sessions"].as_array_mut());
        members.for_each(|sessions| sessions.truncate(GROUP_SESSIONS));
    }

    let mut bytes = ENVELOPE_BYTES;
    let fits = |item: &&Value| {
        bytes += json_bytes(item) + 1;
        bytes <= budget
    };
    let shown = items.iter().take_while(fits).count().max(1);
    if shown < items.len() {
        items.truncate(shown);
        result["next_offset"] = (offset + shown).into();
        if matches!(response, Response::ListTasks(_)) {
            // Going on from its cursor would pass over the rest of this page.
            result["next_cursor"] = Value::Null;
            result["has_more"] = true.into();
        }
    }
}
