//! No call to any tool panics, is taken for damage, or repeats a session key in an error.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use relay_core::tools::{Tool, ToolSet};
use relay_fuzz::Fixture;
use serde_json::{Map, Value, json};

fn value(
    input: &mut Unstructured<'_>,
    schema: &Value,
    known: &[String],
    depth: u8,
) -> Result<Value> {
    Ok(match (input.int_in_range(0..=9)?, schema["enum"].as_array()) {
        (0..=3, Some(choices)) => input.choose(choices)?.clone(),
        (0..=3, None) => json!(input.choose(known)?),
        (4, _) => json!(input.int_in_range(0..=90)?),
        (5, _) => json!(input.arbitrary::<f64>()?),
        (6, _) if depth < 2 => {
            let items =
                (0..input.int_in_range(0..=3)?).map(|_| value(input, schema, known, depth + 1));
            items.collect::<Result<_>>()?
        }
        (7, _) => serde_json::from_str(input.arbitrary()?).unwrap_or_default(),
        _ => json!(input.arbitrary::<&str>()?),
    })
}

fn arguments(
    input: &mut Unstructured<'_>,
    tool: &Tool,
    known: &[String],
) -> Result<Map<String, Value>> {
    let mut arguments = Map::new();
    for (field, schema) in tool.input_schema["properties"].as_object().unwrap() {
        let required = tool.input_schema["required"].as_array();
        if required.is_some_and(|fields| fields.contains(&json!(field))) || input.ratio(1, 4)? {
            arguments.insert(field.clone(), value(input, schema, known, 0)?);
        }
    }
    if input.int_in_range(0..=31)? == 31 {
        arguments.insert(input.arbitrary()?, json!(1));
    }
    // A wait would sleep on a clock that no one moves.
    if tool.name == "relay_wait" {
        arguments.insert("timeout_seconds".to_owned(), json!(0));
    }
    Ok(arguments)
}

fn run(mut input: Unstructured<'_>) -> Result<()> {
    let fixture = Fixture::new();
    let clients =
        fixture.agents.each_ref().map(|agent| agent.with_tools(ToolSet::ALL.iter().copied()));
    let tools = clients[0].tools();
    while !input.is_empty() {
        let tool = input.choose(&tools)?;
        let arguments = arguments(&mut input, tool, &fixture.known)?;
        if let Err(error) =
            input.choose(&clients)?.call_tool(&tool.name, arguments.into()).into_result()
        {
            assert_ne!(error.code(), relay_core::ErrorCode::Corrupt, "{error}");
            assert!(!json!(error).to_string().contains(fixture.key.expose()), "{error}");
        }
        fixture.advance(input.int_in_range(0..=3)?);
    }
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = run(Unstructured::new(data));
});
