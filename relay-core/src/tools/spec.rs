//! How a tool is declared. One declaration gives both its schema and its normalisation.

use relay_protocol::{Open, Poll, Request};
use serde_json::{Map, Value, json};

use super::{Arguments, Tool, hook::HookCall};
use crate::Result;

pub(super) struct Spec {
    pub name: &'static str,
    pub about: &'static str,
    pub params: &'static [Param],
    /// Turns normalised arguments into what is to be done.
    pub plan: fn(&mut Arguments) -> Result<Plan>,
}

pub(super) enum Plan {
    Run(Request),
    /// A listing, of which the model is shown one page from this offset.
    List(Request, usize),
    Open(Open),
    Hook(HookCall),
    Wait(Poll, Option<f64>),
}

pub(super) fn run(command: impl Into<Request>) -> Result<Plan> {
    Ok(Plan::Run(command.into()))
}

pub(super) fn list(command: impl Into<Request>, arguments: &mut Arguments) -> Result<Plan> {
    Ok(Plan::List(command.into(), arguments.take("offset")?.unwrap_or(0)))
}

#[derive(Clone, Copy)]
pub(super) struct Param {
    pub name: &'static str,
    pub kind: Kind,
    about: &'static str,
    required: bool,
    /// The host already knows it when the client is bound, so the model is not asked.
    keyed_only: bool,
    /// Models send it out of habit, and it is dropped unread.
    hidden: bool,
    /// Programs send it, and it is not worth a model's tokens in this tool's schema.
    unlisted: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    /// Kept exactly as it came.
    Text,
    /// Text without its surrounding spaces.
    Id,
    Choice(&'static [&'static str]),
    Whole,
    Number,
    Flag,
    List(&'static Kind),
    /// An object with exactly these keys, each of them text.
    Object(&'static [&'static str]),
    /// Any JSON, kept exactly as it came.
    Json,
    /// An object with a `name` and a `text`.
    Attachment,
}

pub(super) const fn param(name: &'static str, kind: Kind, about: &'static str) -> Param {
    Param { name, kind, about, required: false, keyed_only: false, hidden: false, unlisted: false }
}

pub(super) const fn operation(names: &'static [&'static str]) -> Param {
    param("operation", Kind::Choice(names), "").required()
}

pub(super) const IDS: Kind = Kind::List(&Kind::Id);
pub(super) const TEXTS: Kind = Kind::List(&Kind::Text);
pub(super) const REQUEST_ID: Param =
    param("request_id", Kind::Id, "New each time; the same to retry.");
pub(super) const OFFSET: Param = param("offset", Kind::Whole, "");
pub(super) const DATA: Param = param("data", Kind::Json, "");
pub(super) const ATTACHMENTS: Param =
    param("attachments", Kind::List(&Kind::Attachment), "[{name, text}]");
const SESSION_KEY: Param = param("session_key", Kind::Id, "From relay_open.").required();

impl Param {
    pub(super) const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub(super) const fn keyed_only(self) -> Self {
        Self { keyed_only: true, ..self }
    }

    pub(super) const fn hidden(self) -> Self {
        Self { hidden: true, ..self }
    }

    pub(super) const fn unlisted(self) -> Self {
        Self { unlisted: true, ..self }
    }

    pub(super) fn is_shown(&self, mode: Mode) -> bool {
        !self.unlisted && self.is_read(mode)
    }

    pub(super) fn is_read(&self, mode: Mode) -> bool {
        !self.hidden && (mode == Mode::Keyed || !self.keyed_only)
    }

    pub(super) fn is_required(&self, mode: Mode) -> bool {
        self.required && self.is_shown(mode)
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

impl Kind {
    fn schema(self) -> Value {
        match self {
            Self::Text | Self::Id => json!({"type": "string"}),
            Self::Choice(names) => json!({"type": "string", "enum": names}),
            Self::Whole => json!({"type": "integer"}),
            Self::Number => json!({"type": "number"}),
            Self::Flag => json!({"type": "boolean"}),
            Self::Json | Self::Attachment => json!({"type": "object"}),
            Self::List(item) => json!({"type": "array", "items": item.schema()}),
            Self::Object(keys) => {
                let properties: Map<_, _> =
                    keys.iter().map(|&key| (key.to_owned(), Self::Id.schema())).collect();
                json!({"type": "object", "properties": properties, "required": keys})
            }
        }
    }
}

impl Spec {
    pub(super) fn params(&self, mode: Mode) -> impl Iterator<Item = &Param> + Clone {
        let takes_key = mode == Mode::Keyed && !matches!(self.name, "relay_open" | "relay_hook");
        takes_key.then_some(&SESSION_KEY).into_iter().chain(self.params)
    }

    pub(super) fn describe(&self, mode: Mode) -> Tool {
        let mut properties = Map::new();
        let mut required = Vec::new();
        for param in self.params(mode).filter(|param| param.is_shown(mode)) {
            let mut schema = param.kind.schema();
            if !param.about.is_empty() {
                schema["description"] = param.about.into();
            }
            properties.insert(param.name.to_owned(), schema);
            if param.is_required(mode) {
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
