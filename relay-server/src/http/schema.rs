//! The JSON API's schema, generated from the types that it serves.

use std::sync::LazyLock;

use axum::{http::header::CONTENT_TYPE, response::IntoResponse};
use relay_core::{Error, Event, Request};
use schemars::SchemaGenerator;
use serde_json::{Map, Value, json};

use crate::wire::{CallBody, ToolBody, ToolList};

/// What `/schema.json` gives: a JSON Schema (2020-12) for the body of `call`.
///
/// Its `commands` key gives each command's `arguments` and `reply`. `$defs` holds every type,
/// `Error` and `Event` among them.
pub fn schema() -> Value {
    let mut generator = SchemaGenerator::default();
    let mut commands = Map::new();
    let mut cases = Vec::new();
    for (name, arguments, reply) in Request::schemas(&mut generator) {
        let arguments_or_none = json!({"anyOf": [arguments, {"type": "null"}]});
        cases.push(
            json!({"properties": {"command": {"const": name}, "arguments": arguments_or_none}}),
        );
        commands.insert(name.to_owned(), json!({"arguments": arguments, "reply": reply}));
    }
    generator.subschema_for::<(Error, Event, ToolBody, ToolList)>();
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": concat!("Relay ", env!("CARGO_PKG_VERSION")),
        "allOf": [generator.subschema_for::<CallBody>()],
        "oneOf": cases,
        "commands": commands,
        "$defs": definitions(generator),
    })
}

/// Every type that the generator has met. The examples in their docs are in Rust, and are left out.
pub(super) fn definitions(mut generator: SchemaGenerator) -> Map<String, Value> {
    let mut definitions = generator.take_definitions(true);
    for description in definitions.values_mut().filter_map(|schema| schema.get_mut("description")) {
        if let Some((prose, _)) = description.as_str().and_then(|text| text.split_once("```")) {
            *description = prose.trim_end().into();
        }
    }
    definitions
}

pub(super) async fn publish() -> impl IntoResponse {
    static TEXT: LazyLock<String> = LazyLock::new(|| schema().to_string());
    ([(CONTENT_TYPE, "application/schema+json")], TEXT.as_str())
}
