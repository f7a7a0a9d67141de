//! The JSON API as OpenAPI, generated from the types that it serves.

use std::sync::LazyLock;

use axum::{http::header::CONTENT_TYPE, response::IntoResponse};
use relay_core::{Enrolled, Error, Event, Open, Redeem, Request};
use schemars::{SchemaGenerator, generate::SchemaSettings};
use serde_json::{Map, Value, json};

use super::schema::definitions;
use crate::wire::{MAX_WAIT_SECONDS, ToolBody, ToolList};

/// What `/openapi.json` gives: OpenAPI 3.1, with one operation for each command.
pub fn openapi() -> Value {
    let mut settings = SchemaSettings::draft2020_12();
    settings.definitions_path = "/components/schemas".into();
    let mut generator = settings.into_generator();
    let mut paths = other_paths(&mut generator);
    let conversation = generator.subschema_for::<Open>();
    for (name, arguments, reply) in Request::schemas(&mut generator) {
        let mut body = json!({
            "type": "object",
            "additionalProperties": false,
            "properties": {"arguments": arguments, "conversation": conversation},
        });
        let described = arguments.get("$ref").and_then(|path| path.as_str()?.rsplit('/').next());
        let described =
            described.and_then(|name| generator.definitions().get(name)).unwrap_or(&Value::Null);
        if described.get("required").is_some() {
            body["required"] = json!(["arguments"]);
        }
        if relay_core::Client::WAITS.contains(&name) {
            body["properties"]["wait_seconds"] =
                json!({"type": "number", "minimum": 0, "maximum": MAX_WAIT_SECONDS});
        }
        let summary = described["description"].as_str().and_then(|text| text.split("\n\n").next());
        let post = operation(name, summary.unwrap_or(name), Some(body), json_of(json!(reply)));
        paths.insert(format!("/workspaces/{{workspace}}/call/{name}"), in_a_session("post", post));
    }
    generator.subschema_for::<Event>();
    let refusal = json_of(json!(generator.subschema_for::<Error>()));
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Relay", "version": env!("CARGO_PKG_VERSION")},
        // Relative to this document, wherever the router is mounted.
        "servers": [{"url": "."}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "parameters": parameters(),
            "responses": {"Refusal": {"description": "Go by its code; the status is for proxies.", "content": refusal}},
            "schemas": definitions(generator),
        },
    })
}

fn parameters() -> Value {
    json!({
        "workspace": {
            "name": "workspace", "in": "path", "required": true, "schema": {"type": "string", "minLength": 1},
        },
        "session_key": {
            "name": "Relay-Session-Key", "in": "header", "schema": {"type": "string"},
            "description": "Names the calling session, in place of `conversation`.",
        },
    })
}

fn other_paths(generator: &mut SchemaGenerator) -> Map<String, Value> {
    let tool_result = json!({"anyOf": [generator.subschema_for::<ToolList>(), {"type": "object"}]});
    let tool_body = json!(generator.subschema_for::<ToolBody>());
    let tools = operation(
        "tools",
        "Runs a tool, or with no name lists them.",
        Some(tool_body),
        json_of(tool_result),
    );

    let enrolled = json_of(json!(generator.subschema_for::<Enrolled>()));
    let mut join = operation(
        "join",
        "Redeems an invitation.",
        Some(json!(generator.subschema_for::<Redeem>())),
        enrolled,
    );
    join["security"] = json!([]);

    let stream = json!({"text/event-stream": {"schema": {"type": "string"}}});
    let mut events =
        operation("events", "Follows the log. Each unnamed frame is an Event.", None, stream);
    events["parameters"] =
        json!([{"name": "after", "in": "query", "schema": {"type": "integer", "minimum": 0}}]);

    let status = json!({"type": "object", "required": ["status"], "properties": {"status": {"const": "ok"}}});
    let mut health =
        operation("health", "Succeeds while writes can get through.", None, json_of(status));
    health["security"] = json!([]);
    Map::from_iter([
        ("/workspaces/{workspace}/tools".to_owned(), in_a_session("post", tools)),
        (
            "/workspaces/{workspace}/join".to_owned(),
            json!({"parameters": [parameter("workspace")], "post": join}),
        ),
        ("/workspaces/{workspace}/events".to_owned(), in_a_session("get", events)),
        ("/health".to_owned(), json!({"get": health})),
    ])
}

fn operation(id: &str, summary: &str, body: Option<Value>, reply: Value) -> Value {
    let refusal = json!({"$ref": "#/components/responses/Refusal"});
    let responses = json!({"200": {"description": "Its reply.", "content": reply}, "4XX": refusal, "5XX": refusal});
    let mut operation = json!({"operationId": id, "summary": summary, "responses": responses});
    if let Some(body) = body {
        operation["requestBody"] = json!({"required": true, "content": json_of(body)});
    }
    operation
}

fn in_a_session(method: &str, operation: Value) -> Value {
    json!({"parameters": [parameter("workspace"), parameter("session_key")], method: operation})
}

fn parameter(name: &str) -> Value {
    json!({"$ref": format!("#/components/parameters/{name}")})
}

fn json_of(schema: Value) -> Value {
    json!({"application/json": {"schema": schema}})
}

pub(super) async fn publish() -> impl IntoResponse {
    static TEXT: LazyLock<String> = LazyLock::new(|| openapi().to_string());
    ([(CONTENT_TYPE, "application/json")], TEXT.as_str())
}
