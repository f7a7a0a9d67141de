//! The schema in the few shapes that the protocol uses.

use relay_embed_core::{Schema, Style, pascal_case, referred};
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Text,
    Time,
    Flag,
    /// An integer of 32 bits or less.
    Count,
    /// An integer of 64 bits.
    Integer,
    Number,
    Json,
    Word(String),
    Named(String),
    List(Box<Kind>),
    Map(Box<Kind>),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub name: String,
    pub kind: Kind,
    pub is_required: bool,
    pub is_nullable: bool,
    pub about: String,
}

#[derive(Debug)]
pub(crate) enum Shape {
    Alias(Kind),
    Struct(Vec<Field>),
    OneOf(Vec<Kind>),
}

#[derive(Debug)]
pub(crate) struct Type {
    pub name: String,
    pub about: String,
    pub shape: Shape,
    /// Whether it is a command's arguments.
    pub is_command: bool,
}

pub(crate) struct Command<'a> {
    pub wire: &'static str,
    pub name: String,
    pub arguments: &'a Type,
    pub fields: &'a [Field],
    pub reply: String,
}

/// How a command's reply is one page of a list.
pub(crate) struct Paging<'a> {
    pub list: &'a Field,
    pub item: &'a str,
    /// The reply's field that says where the next page starts, and the argument that takes it.
    pub next: &'a str,
    pub argument: &'static str,
}

pub(crate) struct Model {
    style: Style,
    pub types: Vec<Type>,
}

/// A description on one line, without its Rust example and its links.
fn about(schema: &Value) -> String {
    let text = schema["description"].as_str().unwrap_or_default();
    let prose = text.split("```").next().unwrap_or_default();
    let mut parts = prose.split("](");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_call = part.split(')').next().is_some_and(|target| target.ends_with('('));
        plain.extend(part.splitn(2 + usize::from(is_call), ')').last());
    }
    // Every other part is code, whose brackets are its own.
    let unlinked = |(nth, part): (usize, &str)| {
        if nth % 2 == 0 { part.replace(['[', ']'], "") } else { part.to_owned() }
    };
    let plain = Vec::from_iter(plain.split('`').enumerate().map(unlinked)).join("`");
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The language has an `Error` of its own.
fn type_name(name: &str) -> String {
    if name == "Error" { "ErrorBody".to_owned() } else { name.to_owned() }
}

fn is_nullable(schema: &Value) -> bool {
    let mut choices = schema["anyOf"].as_array().into_iter().flatten();
    choices.any(|choice| choice["type"] == "null")
        || schema["type"].as_array().is_some_and(|types| types.contains(&"null".into()))
}

fn kind(schema: &Value) -> Kind {
    let schema = schema["anyOf"].get(0).unwrap_or(schema);
    if let Some(name) = referred(schema) {
        return Kind::Named(type_name(name));
    }
    if let Some(word) = schema["const"].as_str() {
        return Kind::Word(word.to_owned());
    }
    let format = schema["format"].as_str().unwrap_or_default();
    match schema["type"].get(0).unwrap_or(&schema["type"]).as_str() {
        Some("string") if format == "date-time" => Kind::Time,
        Some("string") => Kind::Text,
        Some("boolean") => Kind::Flag,
        Some("integer") if format.ends_with("64") => Kind::Integer,
        Some("integer") => Kind::Count,
        Some("number") => Kind::Number,
        Some("array") => Kind::List(Box::new(kind(&schema["items"]))),
        Some("object") => Kind::Map(Box::new(kind(&schema["additionalProperties"]))),
        _ => Kind::Json,
    }
}

impl Model {
    pub(crate) fn new(style: Style) -> Self {
        let mut model = Self { style, types: Vec::new() };
        for (name, schema) in &Schema::get().types {
            let shape = match schema["oneOf"].as_array() {
                Some(choices) => Shape::OneOf(model.add_choices(name, schema, choices)),
                None if schema["type"] == "object" => Shape::Struct(model.fields(schema)),
                None => Shape::Alias(kind(schema)),
            };
            let is_command =
                Schema::get().commands.iter().any(|(_, arguments, _)| arguments == name);
            model.types.push(Type {
                name: type_name(name),
                about: about(schema),
                shape,
                is_command,
            });
        }
        model
    }

    /// Gives each choice that has fields a type of its own, which has the shared fields too.
    fn add_choices(&mut self, name: &str, shared: &Value, choices: &[Value]) -> Vec<Kind> {
        let mut kinds = Vec::new();
        if name == "Target" && self.style != Style::Wire {
            kinds.push(Kind::Text);
        }
        for choice in choices {
            if choice["type"] != "object" {
                kinds.push(kind(choice));
                continue;
            }
            let tag =
                choice["properties"]["type"]["const"].as_str().or(choice["required"][0].as_str());
            let name = pascal_case(&tag.unwrap_or_default().replace('.', "_")) + name;
            let shape = Shape::Struct([self.fields(shared), self.fields(choice)].concat());
            kinds.push(Kind::Named(name.clone()));
            self.types.push(Type { name, about: about(choice), shape, is_command: false });
        }
        kinds
    }

    /// The required ones first, in the order in which they were declared.
    fn fields(&self, schema: &Value) -> Vec<Field> {
        let required = schema["required"].as_array().cloned().unwrap_or_default();
        let place = |wire: &str| required.iter().position(|name| name == wire);
        let mut all: Vec<_> = schema["properties"].as_object().into_iter().flatten().collect();
        all.sort_by_key(|(wire, _)| place(wire).unwrap_or(usize::MAX));
        let field = |(wire, schema): (&String, &Value)| Field {
            name: match kind(schema) {
                Kind::Text => self.style.spell(wire),
                _ => self.style.spell_non_text(wire),
            },
            kind: kind(schema),
            is_required: place(wire).is_some(),
            is_nullable: is_nullable(schema),
            about: about(schema),
        };
        all.into_iter().map(field).collect()
    }

    pub(crate) fn paging(&self, command: &Command<'_>) -> Option<Paging<'_>> {
        let reply = self.types.iter().find(|found| found.name == command.reply)?;
        let Shape::Struct(fields) = &reply.shape else { return None };
        let takes = |name: &&str| command.fields.iter().any(|field| field.name == *name);
        let argument = ["cursor", "offset"].into_iter().find(takes)?;
        let next = self.style.spell(&format!("next_{argument}"));
        let next = &fields.iter().find(|field| field.name == next)?.name;
        fields.iter().find_map(|list| {
            let Kind::List(item) = &list.kind else { return None };
            let Kind::Named(item) = &**item else { return None };
            Some(Paging { list, item, next, argument })
        })
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = Command<'_>> {
        Schema::get().commands.iter().filter_map(|(wire, arguments, reply)| {
            let arguments = self.types.iter().find(|found| found.name == *arguments)?;
            let Shape::Struct(fields) = &arguments.shape else { return None };
            let name = self.style.spell(wire);
            Some(Command { wire, name, arguments, fields, reply: reply.clone() })
        })
    }
}
