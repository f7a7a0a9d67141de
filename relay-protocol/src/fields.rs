//! What is known of a command's arguments: their names in Rust and on the wire, and their types.

use std::any::TypeId;

use crate::{Command, Data, Error, NewAttachment, QuietHours, Request, Secret, Timestamp};

/// One argument of a command.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Its name in Rust.
    pub name: &'static str,
    /// Its name in JSON.
    pub wire: &'static str,
    /// What it takes.
    pub shape: Shape,
    /// Whether the command cannot be made without it.
    pub is_required: bool,
}

/// A command, as a list of arguments.
pub trait Arguments {
    /// In the order of their declaration.
    const FIELDS: &[Field];

    /// Its request id, if it takes one.
    fn request_id_mut(&mut self) -> Option<&mut Option<crate::RequestId>>;
}

/// What an argument takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Text, kept exactly as it came.
    Text,
    /// Text without its surrounding spaces.
    Id,
    /// One of these words.
    Choice(&'static [&'static str]),
    /// A whole number from 0 to this.
    Whole(u64),
    /// Any number from 0.
    Number,
    /// True or false.
    Flag,
    /// RFC 3339 with a zone.
    Time,
    /// A list of these.
    List(&'static Shape),
    /// An object with exactly these keys, each of them text.
    Object(&'static [&'static str]),
    /// An object with a `name` and a `text`.
    Attachment,
    /// Any JSON, kept exactly as it came.
    Json,
}

/// A type that a command can take.
pub trait Shaped {
    /// How it is written.
    const SHAPE: Shape;
}

macro_rules! shapes {
    ($($($kind:ty),+ => $shape:expr;)*) => {$($(
        impl Shaped for $kind {
            const SHAPE: Shape = $shape;
        }
    )+)*};
}

shapes! {
    String => Shape::Text;
    Secret => Shape::Id;
    u32 => Shape::Whole(u32::MAX as u64);
    u64 => Shape::Whole(u64::MAX);
    bool => Shape::Flag;
    Timestamp => Shape::Time;
    QuietHours => Shape::Object(&["from", "to", "tz"]);
    NewAttachment => Shape::Attachment;
    f64 => Shape::Number;
    Data, i32, crate::AddJob, crate::TakeJob, crate::Spend, Error, crate::Target, crate::Process, crate::Handover, crate::Provider,
        crate::HostSettings => Shape::Json;
}

impl<T: Shaped> Shaped for Option<T> {
    const SHAPE: Shape = T::SHAPE;
}

impl<T: Shaped> Shaped for Vec<T> {
    const SHAPE: Shape = Shape::List(&T::SHAPE);
}

/// What a tool calls an argument that a command nests, and the command's name for that.
const NESTED: &[(&str, &str)] = &[("target_session_id", "to"), ("resume_session_id", "handover")];

impl Error {
    /// Has the message name the argument at fault as a caller of `C` wrote it. A [`Request`] may have
    /// come from JSON, and keeps the wire's names, as [`Details::field`](crate::Details::field) does.
    #[doc(hidden)]
    #[must_use]
    pub fn for_caller_of<C: Command>(self, command: &str) -> Self {
        match self.names_in(command) {
            Some((wire, name)) if TypeId::of::<C>() != TypeId::of::<Request>() => {
                self.with_first_word(wire, name)
            }
            _ => self,
        }
    }

    /// Undoes that, for a typed call that was made on behalf of JSON.
    #[doc(hidden)]
    #[must_use]
    pub fn for_the_wire(self) -> Self {
        let starts_with = |name| self.message().split(' ').next() == Some(name);
        let mut names = Request::NAMES.iter().filter_map(|command| self.names_in(command));
        match names.find(|(_, name)| starts_with(*name)) {
            Some((wire, name)) => self.with_first_word(name, wire),
            None => self,
        }
    }

    /// The names on the wire and in Rust of the argument at fault.
    fn names_in(&self, command: &str) -> Option<(&'static str, &'static str)> {
        let at_fault = self.details().field.as_deref()?;
        let own = Request::fields_of(command).iter().map(|field| (field.wire, field.name));
        own.chain(NESTED.iter().copied()).find(|(wire, _)| *wire == at_fault)
    }

    fn with_first_word(self, old: &str, new: &str) -> Self {
        match self.message().split_once(' ') {
            Some((first, problem)) if first == old => {
                let renamed = Self::new(self.code(), format!("{new} {problem}"));
                renamed.with(|details| details.clone_from(self.details()))
            }
            _ => self,
        }
    }
}
