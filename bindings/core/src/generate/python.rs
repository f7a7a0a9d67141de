//! Dataclasses for what the relay returns, and a method for each command.

use crate::{
    NOTICE,
    model::{Command, Field, Kind, Model, Paging, Shape},
};

/// `module` goes before the name of a generated type, and `list` is the name for a list.
fn annotation(kind: &Kind, module: &str, list: &str) -> String {
    match kind {
        Kind::Text => "str".into(),
        Kind::Time => "datetime".into(),
        Kind::Flag => "bool".into(),
        Kind::Count | Kind::Integer => "int".into(),
        Kind::Number => "float".into(),
        Kind::Json => "Any".into(),
        Kind::Word(word) => format!("Literal[{word:?}]"),
        Kind::Named(name) => format!("{module}{name}"),
        Kind::List(item) => format!("{list}[{}]", annotation(item, module, list)),
        Kind::Map(value) => format!("dict[str, {}]", annotation(value, module, list)),
    }
}

fn own(kind: &Kind) -> String {
    annotation(kind, "", "list")
}

fn docstring(indent: &str, text: &str) -> String {
    let text = text.replace('\\', "\\\\").replace('"', "'");
    if text.is_empty() { String::new() } else { format!("{indent}\"\"\"{text}\"\"\"\n") }
}

fn attribute(field: &Field) -> String {
    let (or_none, default) = match field.kind {
        _ if field.is_required => ("", ""),
        Kind::Json => ("", " = None"),
        _ if field.is_nullable => (" | None", " = None"),
        Kind::Flag => ("", " = False"),
        Kind::Count | Kind::Integer => ("", " = 0"),
        Kind::List(_) => ("", " = _field(default_factory=list)"),
        _ => (" | None", " = None"),
    };
    format!(
        "    {}: {}{or_none}{default}\n{}",
        field.name,
        own(&field.kind),
        docstring("    ", &field.about)
    )
}

pub(crate) fn types(model: &Model) -> String {
    let mut classes = String::new();
    let mut aliases = String::new();
    for found in model.types.iter().filter(|found| !found.is_command) {
        let name = &found.name;
        let value = match &found.shape {
            Shape::Struct(fields) => {
                let paging = model
                    .commands()
                    .filter(|it| it.reply == *name)
                    .find_map(|it| model.paging(&it));
                let base = paging.as_ref().map(|it| {
                    let Paging { list, item, next, argument } = it;
                    format!(
                        "(_Page[{item:?}], items={:?}, next_field={next:?}, argument={argument:?})",
                        list.name
                    )
                });
                let base = base.unwrap_or_default();
                classes +=
                    &format!("\n\n@dataclass(frozen=True, kw_only=True)\nclass {name}{base}:\n");
                classes +=
                    &docstring("    ", if found.about.is_empty() { name } else { &found.about });
                classes.extend(fields.iter().map(attribute));
                continue;
            }
            Shape::Alias(kind) => own(kind),
            Shape::OneOf(kinds) if matches!(kinds[0], Kind::Word(_)) => {
                let words: Vec<_> = kinds.iter().map(own).collect();
                words.concat().replace("]Literal[", ", ")
            }
            Shape::OneOf(kinds) => kinds.iter().map(own).collect::<Vec<_>>().join(" | "),
        };
        aliases += &format!("{name} = {value}\n{}", docstring("", &found.about));
    }
    format!(
        "# {NOTICE}\n# ruff: noqa: E501\n\"\"\"What the relay returns, and the parts of its commands.\"\"\"\n\n\
         from __future__ import annotations\n\nfrom dataclasses import dataclass\n\
         from dataclasses import field as _field\nfrom datetime import datetime\n\
         from typing import Any, Literal\n\nfrom ._pages import Page as _Page\n{classes}\n\n{aliases}"
    )
}

/// An argument's type, with what else Python has for such a thing.
fn argument(field: &Field) -> String {
    let mut plain = annotation(&field.kind, "types.", "Sequence");
    // A command within a command is given as its arguments.
    for (_, command, _) in &relay_embed_core::Schema::get().commands {
        if plain.trim_end_matches(']').ends_with(&format!("types.{command}")) {
            plain = plain.replace(&format!("types.{command}"), "Mapping[str, Any]");
        }
    }
    match field.name.as_str() {
        name if name.ends_with("seconds") || name.ends_with("minutes") => plain + " | timedelta",
        "request_id" | "native_session_id" => plain + " | UUID",
        "resource" | "cwd" => plain + " | PathLike[str]",
        "resources" | "also" | "artifacts" | "attachments" => {
            plain.replace(']', " | PathLike[str]]")
        }
        _ => plain,
    }
}

fn method(command: &Command<'_>, (def, name): (&str, &str), reply: &str, body: &str) -> String {
    let mut parameters = vec!["self".to_owned()];
    let mut about = command.arguments.about.clone();
    for (at, field) in command.fields.iter().enumerate() {
        let kind = argument(field);
        let is_first_optional =
            !field.is_required && (at == 0 || command.fields[at - 1].is_required);
        parameters.extend(is_first_optional.then(|| "*".to_owned()));
        let default = if field.is_required { "" } else { " | None = None" };
        parameters.push(format!("{}: {kind}{default}", field.name));
        about += &format!(
            "{}\n        {}: {}",
            if at == 0 { "\n" } else { "" },
            field.name,
            field.about
        );
    }
    let about = docstring("        ", &about);
    format!(
        "\n    {def} {name}({}) -> {reply}:\n{about}        return {body}\n",
        parameters.join(", ")
    )
}

/// `Async` and `await` for the asyncio class, and nothing for the blocking one.
fn class(model: &Model, prefix: &str, wait: &str) -> String {
    let def = if wait.is_empty() { "def" } else { "async def" };
    let mut text = format!(
        "\n\nclass {prefix}Commands(ABC):\n    \"\"\"Every command, as a method.\"\"\"\n\n    \
         @abstractmethod\n    {def} _call(self, command: str, reply: type[Reply], arguments: Arguments) -> Reply: ...\n\n    \
         @abstractmethod\n    {def} _open(self, arguments: Arguments) -> {prefix}SessionClient: ...\n\n    \
         @abstractmethod\n    def _attach(self, arguments: Arguments) -> {prefix}Client: ...\n"
    );
    for command in model.commands() {
        if command.wire == "open" {
            let session = format!("{prefix}SessionClient");
            text +=
                &method(&command, (def, "open"), &session, &format!("{wait}self._open(locals())"));
            let attach = method(
                &command,
                ("def", "attach"),
                &format!("{prefix}Client"),
                "self._attach(locals())",
            );
            let about =
                "A client for whichever session a native conversation has, opened at first use.";
            text += &attach.replacen(&command.arguments.about.replace('"', "'"), about, 1);
            continue;
        }
        let reply = format!("types.{}", command.reply);
        let body = format!("{wait}self._call({:?}, {reply}, locals())", command.wire);
        text += &method(&command, (def, &command.name), &reply, &body);
    }
    text
}

pub(crate) fn commands(model: &Model) -> String {
    format!(
        "# {NOTICE}\n# ruff: noqa: E501\nfrom __future__ import annotations\n\n\
         from abc import ABC, abstractmethod\nfrom collections.abc import Mapping, Sequence\n\
         from datetime import timedelta\nfrom os import PathLike\nfrom typing import TYPE_CHECKING, Any\n\
         from uuid import UUID\n\nfrom . import types\nfrom ._wire import Arguments, Reply\n\n\
         if TYPE_CHECKING:\n    from ._asyncio import AsyncClient, AsyncSessionClient\n    \
         from ._blocking import Client, SessionClient\n{}{}",
        class(model, "", ""),
        class(model, "Async", "await ")
    )
}
