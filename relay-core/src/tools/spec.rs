//! How a tool is declared: as a list of commands, whose types give its schema and its decoding.

use serde_json::Map;

use relay_protocol::{
    Request, Response,
    internal::{Arguments, Field, Shape},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::sets::{Tool, ToolSet};
use crate::{Result, render};

pub(crate) struct Spec {
    pub name: &'static str,
    pub set: ToolSet,
    pub about: &'static str,
    /// With several, the argument `operation` chooses. Of two that share a name, the first is run
    /// that has all that it requires.
    pub operations: &'static [Operation],
    /// What a model may give. Each goes to the command's field of the same name.
    pub params: &'static [Param],
}

/// Arguments by name, each in its declared shape.
pub(crate) type Values = Map<String, Value>;

/// One thing that a tool does.
#[derive(Clone, Copy)]
pub(crate) struct Operation {
    pub name: &'static str,
    pub fields: &'static [Field],
    pub decode: fn(Value) -> serde_json::Result<Request>,
    /// The field that is given the operation's own name.
    pub named_in: Option<&'static str>,
    /// Arguments that a model must give, though a program need not.
    pub needs: &'static [&'static str],
    /// Arguments that models repeat from an earlier call, and that could mean nothing new.
    pub ignores: &'static [&'static str],
    /// Makes a field out of arguments that have other names.
    pub adapt: fn(&mut Values) -> Result<()>,
    /// The list in its reply, if a model is shown that a page at a time.
    pub paged: Option<&'static str>,
    /// Changes the reply for a model.
    pub show: fn(&Response, &mut Value),
}

pub(crate) const fn operation<C>(name: &'static str) -> Operation
where
    C: Arguments + DeserializeOwned + Into<Request>,
{
    Operation {
        name,
        fields: C::FIELDS,
        decode: |fields| serde_json::from_value::<C>(fields).map(Into::into),
        named_in: None,
        needs: &[],
        ignores: &[],
        adapt: |_| Ok(()),
        paged: None,
        show: |_, _| {},
    }
}

/// The operation of a tool that has no other.
pub(crate) const fn only<C: Arguments + DeserializeOwned + Into<Request>>() -> Operation {
    operation::<C>("")
}

impl Operation {
    pub(crate) const fn named_in(self, field: &'static str) -> Self {
        Self { named_in: Some(field), ..self }
    }

    /// The same under another name.
    pub(crate) const fn called(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    pub(crate) const fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    pub(crate) const fn ignores(self, ignores: &'static [&'static str]) -> Self {
        Self { ignores, ..self }
    }

    pub(crate) const fn adapt(self, adapt: fn(&mut Values) -> Result<()>) -> Self {
        Self { adapt, ..self }
    }

    pub(crate) const fn paged(self, list: &'static str) -> Self {
        Self { paged: Some(list), ..self }
    }

    pub(crate) const fn show(self, show: fn(&Response, &mut Value)) -> Self {
        Self { show, ..self }
    }

    /// Its reply holds what peers wrote.
    pub(crate) const fn quotes_peers(self) -> Self {
        self.show(|_, result| result["caution"] = render::UNTRUSTED.into())
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Param {
    pub name: &'static str,
    about: &'static str,
    /// Only for one that is no field, or that a model gives in another form.
    shape: Option<Shape>,
    required: bool,
    /// Whether 0 says something, where it otherwise stands for an argument that is left out.
    pub counts_from_zero: bool,
    offer: Offer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Offer {
    Always,
    /// The host already knows it when the client is bound, so the model is not asked.
    KeyedOnly,
    /// Programs send it, and it is not worth a model's tokens in this tool's schema.
    Unlisted,
}

pub(crate) const fn param(name: &'static str, about: &'static str) -> Param {
    Param {
        name,
        about,
        shape: None,
        required: false,
        counts_from_zero: false,
        offer: Offer::Always,
    }
}

/// One whose name says it all.
pub(crate) const fn plain(name: &'static str) -> Param {
    param(name, "")
}

pub(crate) const IDS: Shape = Shape::List(&Shape::Id);
pub(crate) const REQUEST_ID: Param =
    param("request_id", "New each time; the same to retry.").shaped(Shape::Id);
pub(crate) const OFFSET: Param = plain("offset").shaped(Shape::Whole(u64::MAX));
pub(crate) const ATTACHMENTS: Param = plain("attachments");
const SESSION_KEY: Param = param("session_key", "From relay_open.").shaped(Shape::Id).required();
const OPERATION: Param = plain("operation").shaped(Shape::Id).required();

impl Param {
    pub(crate) const fn shaped(self, shape: Shape) -> Self {
        Self { shape: Some(shape), ..self }
    }

    pub(crate) const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub(crate) const fn counting_from_zero(self) -> Self {
        Self { counts_from_zero: true, ..self }
    }

    pub(crate) const fn keyed_only(self) -> Self {
        Self { offer: Offer::KeyedOnly, ..self }
    }

    pub(crate) const fn unlisted(self) -> Self {
        Self { offer: Offer::Unlisted, ..self }
    }

    pub(super) fn is_shown(&self, mode: Mode) -> bool {
        self.offer != Offer::Unlisted && self.is_read(mode)
    }

    pub(super) fn is_read(&self, mode: Mode) -> bool {
        mode == Mode::Keyed || self.offer != Offer::KeyedOnly
    }
}

/// How a client's calls name their session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Mode {
    /// The client already is one session.
    Bound,
    /// Each call carries a session key.
    Keyed,
}

fn schema(shape: Shape) -> Value {
    match shape {
        Shape::Text | Shape::Id | Shape::Time => json!({"type": "string"}),
        Shape::Choice(names) => json!({"type": "string", "enum": names}),
        Shape::Whole(_) => json!({"type": "integer"}),
        Shape::Number => json!({"type": "number"}),
        Shape::Flag => json!({"type": "boolean"}),
        // Neither OpenAI's strict mode nor Gemini has an object with free keys.
        Shape::Json | Shape::List(Shape::Json) => json!({"type": "string"}),
        Shape::Attachment => schema(Shape::Object(&["name", "text"])),
        Shape::List(&item) => json!({"type": "array", "items": schema(item)}),
        Shape::Object(keys) => {
            let properties: Map<_, _> =
                keys.iter().map(|&key| (key.to_owned(), schema(Shape::Id))).collect();
            json!({"type": "object", "properties": properties, "required": keys})
        }
    }
}

impl Spec {
    pub(super) fn params(&self, mode: Mode) -> impl Iterator<Item = &Param> + Clone {
        let takes_key = mode == Mode::Keyed && !matches!(self.name, "relay_open" | "relay_hook");
        let key = takes_key.then_some(&SESSION_KEY);
        let operation = (self.operations.len() > 1).then_some(&OPERATION);
        key.into_iter().chain(operation).chain(self.params)
    }

    pub(super) fn operation_names(&self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.operations.iter().map(|operation| operation.name).collect();
        names.dedup();
        names
    }

    /// The first field that takes this argument.
    pub(super) fn field(&self, param: &Param) -> Option<&'static Field> {
        let mut fields = self.operations.iter().flat_map(|operation| operation.fields);
        fields.find(|field| field.wire == param.name)
    }

    pub(super) fn shape(&self, param: &Param) -> Shape {
        param.shape.or(self.field(param).map(|field| field.shape)).unwrap_or(Shape::Json)
    }

    pub(super) fn requires(&self, param: &Param, mode: Mode) -> bool {
        let its_command_does =
            self.operations.len() == 1 && self.field(param).is_some_and(|field| field.is_required);
        (param.required || its_command_does) && param.is_shown(mode)
    }

    pub(super) fn describe(&self, mode: Mode) -> Tool {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for param in self.params(mode).filter(|param| param.is_shown(mode)) {
            let mut shape = self.shape(param);
            let mut about = param.about.to_owned();
            // Strict mode makes a model give every argument, so each that is optional needs a blank.
            if !self.requires(param, mode) {
                if let Shape::Choice(names) = shape {
                    about = format!("{} {about}", names.join("|")).trim_end().to_owned();
                }
                if param.counts_from_zero || matches!(shape, Shape::Choice(_)) {
                    shape = Shape::Text;
                }
            }
            let mut schema = schema(shape);
            if param.name == OPERATION.name && !self.operations.is_empty() {
                schema["enum"] = self.operation_names().into();
            }
            if !about.is_empty() {
                schema["description"] = about.into();
            }
            properties.insert(param.name.to_owned(), schema);
            if self.requires(param, mode) {
                required.push(param.name);
            }
        }
        let mut input_schema = json!({"type": "object", "properties": properties});
        if !required.is_empty() {
            input_schema["required"] = required.into();
        }
        let destructive = matches!(self.name, "relay_close" | "relay_spawn");
        Tool { name: self.name.into(), description: self.about.into(), input_schema, destructive }
    }
}
