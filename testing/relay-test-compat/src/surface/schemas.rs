//! The JSON Schemas of the tools and of the JSON API, without their wording.

use std::collections::BTreeSet;

use relay_core::{MemberId, Open, blocking::Relay, tools::ToolSet};
use relay_store_memory::MemoryStore;
use serde_json::Value;

use super::Listing;
use crate::Outcome;

/// Which way a value goes. One more required field breaks a sender, and one fewer a receiver.
#[derive(Clone, Copy)]
enum Flow {
    Sent,
    Received,
}

pub(super) fn tools() -> Outcome<Listing> {
    let team = Relay::new(MemoryStore::new()).workspace("shop")?;
    let bound = team.attach(Open::new("compat", "c1"))?;
    let keyed = team.agents_of(MemberId::owner());
    let mut listing = Listing::default();
    for (mode, client) in [("bound", bound), ("keyed", keyed)] {
        listing.add_all(
            &format!("{mode} default"),
            client.tools().iter().map(|tool| tool.name.clone()),
        );
        for &set in ToolSet::ALL {
            for tool in client.with_tools([set]).tools() {
                listing.add_all(&format!("{mode} {set:?}"), [tool.name.clone()]);
                let at = format!("{mode} {}", tool.name);
                listing.add_all(&at, [format!("destructive {}", tool.destructive)]);
                flatten(&at, &tool.input_schema, Flow::Sent, &mut listing);
            }
        }
    }
    Ok(listing)
}

pub(super) fn json_api(schema: &Value) -> Listing {
    let mut listing = Listing::default();
    let mut sent = BTreeSet::from(["CallBody", "ToolBody"]);
    for (name, command) in entries(&schema["commands"]) {
        flatten(
            &format!("command {name} arguments"),
            &command["arguments"],
            Flow::Sent,
            &mut listing,
        );
        flatten(&format!("command {name} reply"), &command["reply"], Flow::Received, &mut listing);
        reach(&command["arguments"], &schema["$defs"], &mut sent);
    }
    for (name, definition) in entries(&schema["$defs"]) {
        let flow = if sent.contains(name.as_str()) { Flow::Sent } else { Flow::Received };
        flatten(name, definition, flow, &mut listing);
    }
    listing
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

/// The members of an array, or a lone value.
fn each(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn referent(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.strip_prefix("#/$defs/")
}

/// Finds the definitions that a schema uses, however indirectly.
fn reach<'a>(schema: &'a Value, definitions: &'a Value, found: &mut BTreeSet<&'a str>) {
    if let Some(name) = referent(schema).filter(|name| found.insert(name)) {
        reach(&definitions[name], definitions, found);
    }
    let children =
        entries(schema).map(|(_, child)| child).chain(schema.as_array().into_iter().flatten());
    for child in children {
        reach(child, definitions, found);
    }
}

fn flatten(at: &str, schema: &Value, flow: Flow, listing: &mut Listing) {
    listing.add(at);
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match flow {
        Flow::Sent if schema["type"] == "object" => {
            listing.add_exactly(&format!("{at} requires"), required);
        }
        _ => {
            for name in required {
                listing.add_all(&format!("{at}.{name}"), ["required"]);
            }
        }
    }
    for (keyword, value) in entries(schema) {
        match keyword.as_str() {
            "description" | "title" | "examples" | "required" => {}
            "properties" => {
                for (name, it) in entries(value) {
                    flatten(&format!("{at}.{name}"), it, flow, listing);
                }
            }
            "items" | "additionalProperties" if value.is_object() => {
                flatten(&format!("{at}[]"), value, flow, listing);
            }
            "allOf" | "anyOf" | "oneOf" => {
                for case in each(value).iter() {
                    flatten(&case_of(at, case), case, flow, listing);
                }
            }
            "$ref" => listing.add_all(at, referent(schema)),
            "const" | "enum" => listing.add_all(at, each(value)),
            "type" => listing.add_all(at, each(value).iter().filter_map(Value::as_str)),
            _ => listing.add_all(at, [format!("{keyword} {value}")]),
        }
    }
}

/// Names an object among alternatives by its tag, or else its first required field, so that their
/// order does not count.
fn case_of(at: &str, case: &Value) -> String {
    let tag = entries(&case["properties"]).find_map(|(_, field)| field["const"].as_str());
    tag.or(case["required"][0].as_str()).map_or(at.to_owned(), |tag| format!("{at}({tag})"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn breaks(definition: &str, old: Value, new: Value) -> bool {
        let listed = |schema| {
            let commands = json!({"ask": {"arguments": {"$ref": "#/$defs/Ask"}}});
            let mut api =
                json!({"commands": commands, "$defs": {"Ask": {"items": {"$ref": "#/$defs/In"}}}});
            api["$defs"][definition] = schema;
            json_api(&api)
        };
        !listed(old).not_in(&listed(new)).is_empty()
    }

    #[test]
    fn a_sender_may_not_be_asked_for_more_nor_a_receiver_given_less() {
        let object = |required: &[&str]| json!({"type": "object", "properties": {"a": {"type": "string"}}, "required": required});
        assert!(breaks("In", object(&[]), object(&["a"])));
        assert!(breaks("Out", object(&["a"]), object(&[])));
        assert!(!breaks("Out", object(&[]), object(&["a"])));
    }

    #[test]
    fn wording_and_new_choices_break_nothing_but_a_lost_field_or_choice_does() {
        let field = |name: &str, about: &str| json!({"properties": {name: {"description": about}}});
        assert!(!breaks("In", field("title", "Old"), field("title", "New")));
        assert!(breaks("In", field("title", "Old"), field("name", "Old")));
        assert!(!breaks("In", json!({"enum": ["a"]}), json!({"enum": ["b", "a"]})));
        assert!(breaks("In", json!({"enum": ["a", "b"]}), json!({"enum": ["a"]})));
    }
}
