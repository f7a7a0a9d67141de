//! Edits to JSON configs, which keep their comments, order and layout.

use jsonc_parser::{
    ParseOptions,
    cst::{CstArray, CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode},
};
use relay_core::hooks::{Dialect, Moment};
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
    for_each_event(text, launch, set_handlers)
}

/// Cursor's file lists an event's handlers without groups, and names its version.
pub(super) fn flat_hooks(text: &str, launch: &Launch) -> Result<String, String> {
    let edited = for_each_event(text, launch, set_flat_handler)?;
    if edited == text {
        return Ok(edited);
    }
    let root = parse(&edited)?;
    let Some(top) = root.object_value() else { return Ok(edited) };
    match top.get("version") {
        None if !launch.remove => drop(top.insert(0, "version", 1.into())),
        Some(version) if top.properties().len() == 1 => version.remove(),
        _ => {}
    }
    Ok(root.to_string())
}

/// Lets Claude Code call the relay's tools without asking.
pub(super) fn permission(text: &str, launch: &Launch) -> Result<String, String> {
    in_section(text, "permissions", launch, |permissions| {
        keep_in_list(permissions, ("permissions", "allow"), "mcp__relay", launch)
    })
}

/// Opens the store's folder to Claude Code's sandbox, if that was asked for.
pub(super) fn sandbox(text: &str, launch: &Launch) -> Result<String, String> {
    let Some(folder) = &launch.writable else { return Ok(text.to_owned()) };
    in_section(text, "sandbox", launch, |sandbox| {
        only_once(sandbox, "filesystem")?;
        let files = sandbox.object_value_or_create("filesystem");
        let files = files.ok_or("sandbox.filesystem is not an object")?;
        let touched = keep_in_list(&files, ("sandbox.filesystem", "allowWrite"), folder, launch)?;
        if is_blank(&files.to_string()) {
            sandbox.get("filesystem").into_iter().for_each(CstObjectProp::remove);
        }
        Ok(touched)
    })
}

/// Puts an entry in one of an object's lists, or takes it out. Says whether that was a change.
fn keep_in_list(
    object: &CstObject,
    (section, key): (&str, &str),
    entry: &str,
    launch: &Launch,
) -> Result<bool, String> {
    only_once(object, key)?;
    let list = object.array_value_or_create(key);
    let list = list.ok_or_else(|| format!("{section}.{key} is not a list"))?;
    let ours = list.elements().into_iter().find(|it| it.to_serde_value() == Some(entry.into()));
    match (ours, launch.remove) {
        (None, false) => drop(list.append(entry.into())),
        (Some(ours), true) => ours.remove(),
        _ => return Ok(false),
    }
    if is_blank(&list.to_string()) {
        object.get(key).into_iter().for_each(CstObjectProp::remove);
    }
    Ok(true)
}

fn for_each_event(
    text: &str,
    launch: &Launch,
    set_handlers: fn(&CstArray, &str, Moment, &Launch) -> bool,
) -> Result<String, String> {
    in_section(text, "hooks", launch, |events| {
        let mut touched = false;
        for &(name, moment) in launch.dialect.events() {
            only_once(events, name)?;
            let groups = events.array_value_or_create(name);
            let groups = groups.ok_or_else(|| format!("hooks.{name} is not a list"))?;
            touched |= set_handlers(&groups, name, moment, launch);
            if is_blank(&groups.to_string()) {
                events.get(name).into_iter().for_each(CstObjectProp::remove);
            }
        }
        Ok(touched)
    })
}

pub(super) fn server(text: &str, launch: &Launch) -> Result<String, String> {
    let program = json!(launch.program);
    let arguments = json!(launch.server_arguments);
    let (section, wanted) = match launch.dialect {
        Dialect::Opencode => {
            let words = [std::slice::from_ref(&launch.program), &launch.server_arguments].concat();
            ("mcp", [("type", json!("local")), ("command", json!(words))])
        }
        _ => ("mcpServers", [("command", program), ("args", arguments)]),
    };
    // What makes the tools usable at once. A value that the user has set stays.
    let default = match launch.dialect {
        Dialect::Claude => Some(("alwaysLoad", json!(true))),
        Dialect::Gemini => Some(("trust", json!(true))),
        Dialect::Pi => Some(("exposure", json!("direct"))),
        _ => None,
    };
    in_section(text, section, launch, |servers| {
        only_once(servers, "relay")?;
        let entry = servers.get("relay");
        let is_ours = |entry: &CstObjectProp| launch.is_our_server(&words(&value_of(entry)));
        match (entry.as_ref().map(is_ours), launch.remove) {
            (Some(false), false) => return Err(NAME_TAKEN.to_owned()),
            (Some(false) | None, true) => return Ok(false),
            (Some(true), true) => {
                entry.into_iter().for_each(CstObjectProp::remove);
                return Ok(true);
            }
            (_, false) => {}
        }
        let server = servers.object_value_or_set("relay");
        let missing = default.iter().filter(|(key, _)| server.get(key).is_none());
        Ok(wanted.iter().chain(missing).filter(|(key, value)| set(&server, key, value)).count() > 0)
    })
}

pub(super) fn server_arguments(text: &str) -> Option<Vec<String>> {
    let root = parse(text).ok()?;
    let top = root.object_value()?;
    let servers = top.object_value("mcpServers").or_else(|| top.object_value("mcp"))?;
    Some(words(&value_of(&servers.get("relay")?)))
}

/// A server's program and arguments, which opencode keeps in one list.
fn words(entry: &Value) -> Vec<String> {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
    let all = [list(&entry["command"]), list(&entry["args"])].concat();
    all.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

fn parse(text: &str) -> Result<CstRootNode, String> {
    CstRootNode::parse(text, &SYNTAX)
        .map_err(|error| format!("line {}: {}", error.line_display(), error.kind()))
}

/// Lets `edit` change one object at the top of the file. It says whether it did.
fn in_section(
    text: &str,
    name: &str,
    launch: &Launch,
    edit: impl FnOnce(&CstObject) -> Result<bool, String>,
) -> Result<String, String> {
    let root = parse(text)?;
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
fn set_handlers(groups: &CstArray, name: &str, moment: Moment, launch: &Launch) -> bool {
    let matcher = launch.matcher(name, moment).map(Value::from);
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
            // A group of the user's own keeps its matcher, and ours moves out of it.
            let is_stale = matcher.as_ref().filter(|&matcher| value(&group, "matcher") != *matcher);
            let can_stay = is_stale.is_none() || handlers.elements().len() == 1;
            let same = wanted.iter().position(|new| waits(&new["command"]) == waits(&command));
            match same {
                Some(index) if can_stay => {
                    let new = wanted.remove(index);
                    touched |= set(&handler, "command", &new["command"]);
                    touched |= is_stale.is_some_and(|matcher| set(&group, "matcher", matcher));
                    for (key, value) in new.as_object().into_iter().flatten() {
                        touched |= handler.get(key).is_none() && set(&handler, key, value);
                    }
                }
                _ => {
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
    group.splice(..0, matcher.map(|matcher| ("matcher".to_owned(), input(&matcher))));
    groups.append(CstInputValue::Object(group));
    true
}

fn set_flat_handler(handlers: &CstArray, name: &str, moment: Moment, launch: &Launch) -> bool {
    let is_ours = |handler: &CstObject| {
        value(handler, "command").as_str().is_some_and(|it| launch.is_our_hook(it))
    };
    let ours = handlers.elements().iter().filter_map(CstNode::as_object).find(is_ours);
    let mut wanted = json!({"command": launch.hook});
    if let Some(matcher) = launch.matcher(name, moment) {
        wanted["matcher"] = matcher.into();
    }
    match (ours, launch.remove) {
        (None, true) => return false,
        (Some(handler), false) => {
            let keys = wanted.as_object().into_iter().flatten();
            return keys.filter(|(key, value)| set(&handler, key, value)).count() > 0;
        }
        (None, false) => drop(handlers.append(input(&wanted))),
        (Some(handler), true) => handler.remove(),
    }
    true
}

/// Whether a list or an object holds nothing, not even a comment.
fn is_blank(container: &str) -> bool {
    container.chars().filter(|c| !c.is_whitespace()).count() == 2
}

fn value(object: &CstObject, key: &str) -> Value {
    object.get(key).as_ref().map(value_of).unwrap_or_default()
}

fn value_of(property: &CstObjectProp) -> Value {
    property.value().and_then(|value| value.to_serde_value()).unwrap_or_default()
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
