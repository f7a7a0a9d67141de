//! Edits to JSON configs, which keep their comments, order and layout.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use relay_core::hooks::Moment;
use serde_json::{Value, json};

use super::launch::{Launch, NAME_TAKEN};

/// Comments and trailing commas are what some client accepts. The rest is a mistake in all of them.
const SYNTAX: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

pub(super) fn hooks(text: &str, launch: &Launch) -> Result<String, String> {
    in_section(text, "hooks", launch, |events| {
        let mut touched = false;
        for &(name, moment) in launch.dialect.events() {
            only_once(events, name)?;
            let groups = events.array_value_or_create(name);
            let groups = groups.ok_or_else(|| format!("hooks.{name} is not a list"))?;
            touched |= set_handlers(&groups, moment, launch);
            if is_blank(&groups.to_string()) {
                events.get(name).into_iter().for_each(CstObjectProp::remove);
            }
        }
        Ok(touched)
    })
}

pub(super) fn server(text: &str, launch: &Launch) -> Result<String, String> {
    in_section(text, "mcpServers", launch, |servers| {
        only_once(servers, "relay")?;
        let wanted = [("command", json!(launch.program)), ("args", json!(launch.server_arguments))];
        let Some(entry) = servers.get("relay") else {
            if !launch.remove {
                let keys = wanted.iter().map(|(key, value)| ((*key).to_owned(), input(value)));
                servers.append("relay", CstInputValue::Object(keys.collect()));
            }
            return Ok(!launch.remove);
        };
        let ours = |server: &CstObject| launch.is_our_server(value(server, "command").as_str());
        match (entry.object_value().filter(ours), launch.remove) {
            (None, false) => Err(NAME_TAKEN.to_owned()),
            (None, true) => Ok(false),
            (Some(_), true) => {
                entry.remove();
                Ok(true)
            }
            (Some(server), false) => {
                Ok(wanted.iter().filter(|(key, value)| set(&server, key, value)).count() > 0)
            }
        }
    })
}

/// Lets `edit` change one object at the top of the file. It says whether it did.
fn in_section(
    text: &str,
    name: &str,
    launch: &Launch,
    edit: impl FnOnce(&CstObject) -> Result<bool, String>,
) -> Result<String, String> {
    let root = CstRootNode::parse(text, &SYNTAX)
        .map_err(|error| format!("line {}: {}", error.line_display(), error.kind()))?;
    let top = root.object_value_or_create().ok_or("line 1: it is not a JSON object")?;
    only_once(&top, name)?;
    let section =
        top.object_value_or_create(name).ok_or_else(|| format!("{name} is not an object"))?;
    if !edit(&section)? {
        return Ok(text.to_owned());
    }
    if launch.remove && is_blank(&section.to_string()) {
        top.get(name).into_iter().for_each(CstObjectProp::remove);
    }
    Ok(root.to_string())
}

/// Of two equal keys the client would read the last, and an edit would change the first.
fn only_once(object: &CstObject, name: &str) -> Result<(), String> {
    let keys = object.properties().into_iter().filter_map(|key| key.decoded_name());
    if keys.filter(|key| key == name).count() > 1 {
        return Err(format!("{name} is there twice; merge the two"));
    }
    Ok(())
}

/// Gives one event exactly the relay's handlers that it should have, and says whether that took a
/// change. One that is there is changed in place, since Codex trusts a hook only as it stands.
fn set_handlers(groups: &CstArray, moment: Moment, launch: &Launch) -> bool {
    let mut wanted = launch.handlers(moment);
    let mut touched = false;
    let waits = |command: &Value| command.as_str().is_some_and(|line| line.contains(" --wait"));
    for group in groups.elements().iter().filter_map(CstNode::as_object) {
        let Some(handlers) = group.array_value("hooks") else { continue };
        let mut emptied = false;
        for handler in handlers.elements().iter().filter_map(CstNode::as_object) {
            let command = value(&handler, "command");
            if !command.as_str().is_some_and(|command| launch.is_our_hook(command)) {
                continue;
            }
            match wanted.iter().position(|new| waits(&new["command"]) == waits(&command)) {
                Some(index) => {
                    touched |= set(&handler, "command", &wanted.remove(index)["command"]);
                }
                None => {
                    handler.remove();
                    touched = true;
                    emptied = is_blank(&handlers.to_string());
                }
            }
        }
        if emptied {
            group.remove();
        }
    }
    if wanted.is_empty() {
        return touched;
    }
    let mut group = vec![("hooks".to_owned(), input(&wanted.into()))];
    let matcher = match moment {
        Moment::BeforeTool => Some("mcp__relay__.*"),
        Moment::AfterTool => Some("*"),
        Moment::NeedsInput => Some("permission_prompt"),
        _ => None,
    };
    group.splice(..0, matcher.map(|matcher| ("matcher".to_owned(), matcher.into())));
    groups.append(CstInputValue::Object(group));
    true
}

/// Whether a list or an object holds nothing, not even a comment.
fn is_blank(container: &str) -> bool {
    container.chars().filter(|c| !c.is_whitespace()).count() == 2
}

fn value(object: &CstObject, key: &str) -> Value {
    object.get(key).and_then(|key| key.value()?.to_serde_value()).unwrap_or_default()
}

/// Says whether the value was another.
fn set(object: &CstObject, key: &str, new: &Value) -> bool {
    let differs = value(object, key) != *new;
    match object.get(key) {
        Some(old) if differs => old.set_value(input(new)),
        Some(_) => {}
        None => drop(object.append(key, input(new))),
    }
    differs
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(keys) => CstInputValue::Object(
            keys.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
    }
}
