//! Interfaces for every type, with either a method or an entry in a table for each command.

use crate::{
    NOTICE,
    model::{Command, Field, Kind, Model, Paging, Shape, Type},
};

#[derive(Clone, Copy, PartialEq)]
enum Reader {
    /// The Node binding, whose users read these types and may pass a `bigint`.
    Binding,
    /// The room page, which has the JSON as it came.
    Page,
}

fn annotation(kind: &Kind, is_wide: bool) -> String {
    match kind {
        Kind::Text | Kind::Time => "string".into(),
        Kind::Flag => "boolean".into(),
        Kind::Integer if is_wide => "(number | bigint)".into(),
        Kind::Count | Kind::Integer | Kind::Number => "number".into(),
        Kind::Json => "unknown".into(),
        Kind::Word(word) => format!("{word:?}"),
        Kind::Named(name) => name.clone(),
        Kind::List(item) => format!("{}[]", annotation(item, is_wide)),
        Kind::Map(value) => format!("Record<string, {}>", annotation(value, is_wide)),
    }
}

fn comment(reader: Reader, indent: &str, text: &str) -> String {
    if reader == Reader::Page || text.is_empty() {
        return String::new();
    }
    format!("{indent}/** {} */\n", text.replace("*/", "*\\/"))
}

fn declare(reader: Reader, found: &Type) -> String {
    // Everything else of 64 bits that the relay returns is a count, which stays far below 2^53.
    let is_wide = reader == Reader::Binding && (found.is_command || found.name == "Process");
    let property = |field: &Field| {
        let optional = if field.is_required { "" } else { "?" };
        let null = if field.is_nullable { " | null" } else { "" };
        let line = format!("{}{optional}: {}{null};", field.name, annotation(&field.kind, is_wide));
        match reader {
            Reader::Binding => format!("{}  {line}\n", comment(reader, "  ", &field.about)),
            Reader::Page => format!("{line} "),
        }
    };
    let name = &found.name;
    let declaration = match &found.shape {
        Shape::Struct(fields) if fields.is_empty() => {
            format!("type {name} = Record<string, never>;")
        }
        Shape::Struct(fields) => {
            let gap = if reader == Reader::Binding { "\n" } else { " " };
            format!("interface {name} {{{gap}{}}}", fields.iter().map(property).collect::<String>())
        }
        Shape::Alias(kind) => format!("type {name} = {};", annotation(kind, is_wide)),
        Shape::OneOf(kinds) => {
            let kinds: Vec<_> = kinds.iter().map(|kind| annotation(kind, is_wide)).collect();
            format!("type {name} = {};", kinds.join(" | "))
        }
    };
    format!("{}export {declaration}\n", comment(reader, "", &found.about))
}

fn declare_all(reader: Reader, model: &Model) -> String {
    let types: String = model.types.iter().map(|found| declare(reader, found)).collect();
    format!("// {NOTICE}\n\n{types}")
}

pub(crate) fn binding(model: &Model) -> String {
    let mut text = declare_all(Reader::Binding, model);
    text += "\n/** What any call may be given beside its arguments. */\nexport interface CallOptions {\n  \
             /** Calls it off. A command then takes effect whole or not at all. */\n  \
             signal?: AbortSignal;\n}\n\n/** A page's list, its field that says where the next starts, and the argument that takes that. */\n\
             export type Paging = [items: string, next: string, argument: string];\n\n/** Every command, as a method. */\n\
             export abstract class Commands {\n  protected abstract call<Reply>(command: string, \
             args: object, options?: CallOptions): Promise<Reply>;\n  protected abstract page<Reply>(command: string, \
             args: object, paging: Paging, options?: CallOptions): Promise<Reply>;\n";
    for command in model.commands().filter(|command| command.wire != "open") {
        let default =
            if command.fields.iter().any(|field| field.is_required) { "" } else { " = {}" };
        text += &comment(Reader::Binding, "  ", &command.arguments.about);
        let Command { name, wire, reply, .. } = &command;
        let (reply, call) = match model.paging(&command) {
            Some(Paging { list, item, next, argument }) => (
                format!("{reply} & AsyncIterable<{item}>"),
                format!(
                    "page({wire:?}, args, {:?}, options)",
                    [list.name.as_str(), next, argument]
                ),
            ),
            None => (reply.clone(), format!("call({wire:?}, args, options)")),
        };
        text += &format!(
            "  {name}(args: {}{default}, options?: CallOptions): Promise<{reply}> {{\n    return this.{call};\n  }}\n",
            command.arguments.name
        );
    }
    text + "}\n"
}

pub(crate) fn wire(model: &Model) -> String {
    let mut text = declare_all(Reader::Page, model) + "\nexport interface Commands {\n";
    for command in model.commands() {
        let arguments = &command.arguments.name;
        text += &format!(
            "  {}: {{ arguments: {arguments}; reply: {} }};\n",
            command.wire, command.reply
        );
    }
    text + "}\n"
}
