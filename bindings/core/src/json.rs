//! Arguments on their way in, and replies on their way out.

use relay_core::{Error, Request, Result, json::readable};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{Handle, Schema, Style};

/// The greatest integer that JavaScript's numbers hold exactly.
const SAFE_INTEGER: u64 = (1 << 53) - 1;

/// What an operation came to.
#[derive(Debug)]
pub struct Reply {
    /// `{"ok": …}`, `{"error": …}` or `{"cancelled": true}`. For JavaScript, an integer that is too
    /// large for a number is a string, and `big` lists the path of each. `log` has what has been
    /// traced since the last reply, as pairs of a level and a line.
    pub json: String,
    /// The handle that the operation made, if it makes one.
    pub handle: Option<Handle>,
}

/// A reply whose fields already have the language's names.
pub(crate) struct Success(pub Value, pub Option<Handle>);

impl Success {
    pub(crate) const NOTHING: Self = Self(Value::Null, None);

    pub(crate) fn of(style: Style, value: impl Serialize) -> Self {
        Self(style.to_language(json!(value)), None)
    }

    pub(crate) fn handle(handle: Handle) -> Self {
        Self(Value::Null, Some(handle))
    }
}

impl Reply {
    pub(crate) fn new(style: Style, outcome: Result<Success>) -> Self {
        let (mut envelope, handle) = match outcome {
            Ok(Success(value, handle)) => (Value::from_iter([("ok", value)]), handle),
            Err(error) => (json!({"error": describe(style, &error)}), None),
        };
        let lines = crate::logging::take();
        if !lines.is_empty() {
            envelope["log"] = json!(lines);
        }
        if style == Style::JavaScript {
            envelope["big"] = quote_big_integers(&mut envelope).into();
        }
        Self { json: envelope.to_string(), handle }
    }

    /// What an operation that was called off comes to.
    pub fn cancelled() -> Self {
        Self { json: json!({"cancelled": true}).to_string(), handle: None }
    }
}

/// An error that names the argument at fault as the caller wrote it.
fn describe(style: Style, error: &Error) -> Value {
    let mut described = style.to_language(json!(error));
    if let Some(wire) = &error.details().field {
        let name = style.spell(wire);
        if let Some(problem) = error.message().strip_prefix(wire) {
            described["message"] = format!("{name}{problem}").into();
        }
        described["field"] = name.into();
    }
    described["retryable"] = error.is_retryable().into();
    described
}

fn is_big(number: &serde_json::Number) -> bool {
    number.as_u64().or(number.as_i64().map(i64::unsigned_abs)) > Some(SAFE_INTEGER)
}

/// Turns big integers into strings, and gives the path of each.
fn quote_big_integers(value: &mut Value) -> Vec<Vec<Value>> {
    let mut paths = Vec::new();
    let mut descend = |step: &dyn Fn() -> Value, inner: &mut Value| {
        for mut path in quote_big_integers(inner) {
            path.insert(0, step());
            paths.push(path);
        }
    };
    match value {
        Value::Array(items) => {
            for (at, item) in items.iter_mut().enumerate() {
                descend(&|| at.into(), item);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                descend(&|| key.as_str().into(), field);
            }
        }
        Value::Number(number) if is_big(number) => {
            *value = number.to_string().into();
            paths.push(Vec::new());
        }
        _ => {}
    }
    paths
}

pub(crate) fn parse(arguments: &str) -> Result<Value> {
    let arguments = readable(arguments.as_bytes()).map_err(|it| Error::invalid("arguments", it))?;
    let parsed: Value = serde_json::from_slice(&arguments)
        .map_err(|error| Error::invalid("arguments", format_args!("cannot be read: {error}")))?;
    if !parsed.is_object() {
        return Err(Error::invalid("arguments", "must be an object"));
    }
    Ok(parsed)
}

/// Reads arguments that have their wire names, and names any that is wrong.
pub(crate) fn read<T: DeserializeOwned>(style: Style, arguments: Value) -> Result<T> {
    serde_path_to_error::deserialize(arguments).map_err(|error| {
        // Serde quotes what it refuses, which may be as long as the arguments.
        let cause: String = error.inner().to_string().chars().take(400).collect();
        if let Some(missing) = cause.strip_prefix("missing field `") {
            let within = error.path().iter().map(|step| format!("{step}.")).collect::<String>();
            return Error::invalid(
                &format!("{within}{}", missing.trim_end_matches('`')),
                "is needed",
            );
        }
        let mut parts: Vec<_> = cause.split('`').map(str::to_owned).collect();
        if cause.starts_with("unknown field") {
            for name in parts.iter_mut().skip(1).step_by(2) {
                *name = style.spell(name);
            }
        }
        Error::invalid(&error.path().to_string(), format_args!("is wrong: {}", parts.join("`")))
    })
}

/// Takes one argument out, and reads it.
pub(crate) fn take<T: DeserializeOwned>(arguments: &mut Value, name: &str) -> Result<T> {
    let value = arguments.as_object_mut().and_then(|fields| fields.remove(name));
    T::deserialize(value.unwrap_or_default())
        .map_err(|error| Error::invalid(name, format_args!("is wrong: {error:.400}")))
}

fn spell_out_target(target: &mut Value) {
    match target {
        Value::String(_) => *target = json!({"session": target}),
        Value::Array(targets) => targets.iter_mut().for_each(spell_out_target),
        _ => {}
    }
}

macro_rules! read_request {
    ($($feature:ident {
        $($command:ident $name:literal -> $reply:ident, $rank:ident $($action:literal)?;)*
    })*) => {
        read_request!(@all $($($command $name)*)*);
    };
    (@all $($command:ident $name:literal)*) => {
        pub(crate) fn read_request(style: Style, name: &str, mut arguments: Value) -> Result<Request> {
            for (_, field) in Schema::get().targets.iter().filter(|(command, _)| *command == name) {
                arguments.get_mut(field).into_iter().for_each(spell_out_target);
            }
            match name {
                $($name => read::<relay_core::$command>(style, arguments).map(Request::from),)*
                _ => Err(Error::invalid("command", "is not one that this version has")),
            }
        }
    };
}

relay_protocol::with_features!(read_request);
