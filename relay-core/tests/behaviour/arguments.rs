//! Arguments past their limits are refused before anything is looked up.

use relay_core::*;
use serde_json::{Value, json};

use crate::{authority::sample_calls, shorthand::*, world::*};

on_every_store![
    a_number_or_a_cursor_out_of_range_is_named,
    a_resource_is_measured_in_its_normal_spelling,
    a_chosen_session_id_takes_only_plain_characters,
];

/// The JSON pointer of each text in a value.
fn texts_in(value: &Value, at: &str) -> Vec<String> {
    let under = |key: String, value| texts_in(value, &format!("{at}/{key}"));
    match value {
        Value::String(_) => vec![at.to_owned()],
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(n, item)| under(n.to_string(), item)).collect()
        }
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, field)| under(key.clone(), field)).collect()
        }
        _ => Vec::new(),
    }
}

#[test]
fn every_text_of_every_command_has_a_limit() {
    let world = World::memory();
    let agent = world.agent("a");
    let mut tried = 0;
    let mut let_in = Vec::new();
    for (command, arguments) in sample_calls() {
        for text in texts_in(&arguments, "") {
            let mut request = json!({"command": command, "arguments": arguments});
            *request["arguments"].pointer_mut(&text).unwrap() = "x".repeat(100_000).into();
            // One of a few fixed words is refused as it is read.
            let Ok(request) = serde_json::from_value::<Request>(request) else { continue };
            let refusal = agent.call(request).err().map(|error| error.code());
            tried += 1;
            // A code is only ever hashed.
            if refusal != Some(ErrorCode::Invalid) && text != "/code" {
                let_in.push(format!("{command}{text}: {refusal:?}"));
            }
        }
    }
    assert!(tried > 80 && let_in.is_empty(), "of {tried}: {let_in:#?}");
}

fn a_number_or_a_cursor_out_of_range_is_named(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    assert_eq!(field(a.call(NextTurn::new().max_bytes(999))), "max_bytes");
    let cursor = a.call(BrowseSessions::new().older(true).limit(1)).unwrap().next_cursor.unwrap();
    for tail in ["\0".to_owned(), "x".repeat(500)] {
        let browse = BrowseSessions::new().older(true).cursor(format!("{cursor}{tail}"));
        assert_eq!(field(a.call(browse)), "cursor");
    }
}

fn a_resource_is_measured_in_its_normal_spelling(world: World) {
    let a = world.agent("a");
    let claim = |bytes: usize| a.call(AcquireClaim::new("x".repeat(bytes - "file:".len())));
    claim(1_024).unwrap();
    assert_eq!(field(claim(1_025)), "resource");
}

fn a_chosen_session_id_takes_only_plain_characters(world: World) {
    for id in ["rack/api", "two words", "mem_ana", &"x".repeat(129)] {
        assert_eq!(field(world.team.open(conversation("a").session_id(id))), "session_id");
    }
}
