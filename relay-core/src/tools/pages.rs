//! Cutting a listing to what a model should read at once.

use relay_protocol::Inbox;
use serde_json::{Value, json};

use crate::{render, text::json_bytes};

/// What a result needs beside its list.
const ENVELOPE_BYTES: usize = 500;
/// Leaves one page of a result's list, and says where the next page starts. The command has passed
/// over `skipped` items, and `offset` more are to be.
pub(super) fn cut(
    result: &mut Value,
    list: &str,
    (skipped, offset): (usize, usize),
    budget: usize,
) {
    let Some(items) = result[list].as_array_mut() else { return };
    items.drain(..offset.min(items.len()));
    let mut bytes = ENVELOPE_BYTES;
    let fits = |item: &&Value| {
        bytes += json_bytes(item) + 1;
        bytes <= budget
    };
    let shown = items.iter().take_while(fits).count().max(1);
    if shown < items.len() {
        items.truncate(shown);
        result["next_offset"] = (skipped + offset + shown).into();
        // Going on from its cursor would pass over the rest of this page.
        if let Some(cursor) = result.get_mut("next_cursor") {
            *cursor = Value::Null;
        }
    }
}

pub(super) fn present_inbox(inbox: Option<Inbox>) -> Value {
    let inbox = inbox.unwrap_or_default();
    let mut object = json!(inbox);
    if !inbox.messages.is_empty() {
        object["caution"] = render::caution(&inbox.messages).into();
    }
    object
}
