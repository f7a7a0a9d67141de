//! Arguments as models really send them, brought to their declared types.

use relay_protocol::{
    Error, Request, Timestamp,
    internal::{Field, Shape},
};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::spec::{Mode, Operation, Param, Spec};
use crate::{Result, text, text::similar};

/// The arguments of one call that have not been used yet.
pub(super) struct Given {
    values: Map<String, Value>,
    /// What the arguments are for, as an error names it: the tool, or its operation.
    purpose: String,
}

pub(super) fn unknown<'a>(what: &str, name: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let known: Vec<_> = known.collect();
    let mut suggestions = similar(name, known.iter().copied());
    if suggestions.is_empty() && name.len() > 1 {
        suggestions
            .extend(known.iter().find(|known| known.contains(name)).map(ToString::to_string));
    }
    let advice = match (suggestions.first(), known.as_slice()) {
        (Some(nearest), _) => format!("did you mean {nearest}?"),
        (None, []) => "there are none".to_owned(),
        (None, known) => format!("use one of: {}", known.join(", ")),
    };
    Error::invalid(what, format_args!("{} is unknown; {advice}", echo(name)))
        .with(|details| details.suggestions = suggestions)
}

/// What replies call things, each with the arguments that take such a thing.
const ALSO_CALLED: &[(&str, &[&str])] = &[
    (
        "id",
        &[
            "job_id",
            "task_id",
            "question_id",
            "attachment_id",
            "event_id",
            "thread_id",
            "schedule_id",
            "subscription_id",
            "target_session_id",
            "session",
        ],
    ),
    ("key", &["job_id"]),
    ("event_id", &["question_id", "thread_id"]),
    ("session_id", &["target_session_id", "session"]),
    ("handle", &["target_session_id", "session"]),
    ("member_id", &["target_member_id"]),
    ("next_cursor", &["cursor", "after"]),
    ("next_offset", &["offset"]),
];

pub(super) fn object(arguments: Value) -> Result<Map<String, Value>> {
    match unwrap_json(arguments, '{') {
        Value::Object(given) => Ok(given),
        blank if is_absent(&blank) => Ok(Map::new()),
        _ => Err(Error::invalid("arguments", "takes a JSON object")),
    }
}

/// Gives an argument that has a reply's name for it the name that its operation has.
fn rename(spec: &Spec, given: &mut Map<String, Value>) {
    let asked =
        given.get("operation").and_then(Value::as_str).unwrap_or_default().trim().to_owned();
    let operations = spec.operations.iter().filter(|it| it.name.eq_ignore_ascii_case(&asked));
    let takes = |name: &str| {
        let is_its_field =
            operations.clone().flat_map(|it| it.fields).any(|field| field.wire == name);
        spec.params
            .iter()
            .any(|param| param.name == name && (is_its_field || spec.field(param).is_none()))
    };
    for (called, names) in ALSO_CALLED {
        if given.get(*called).is_some_and(|value| !is_absent(value))
            && !takes(called)
            && let Some(name) = names.iter().find(|name| takes(name))
            && given.get(*name).is_none_or(is_absent)
            && let Some(value) = given.remove(*called)
        {
            given.insert((*name).to_owned(), value);
        }
    }
}

/// Whether a value stands for an argument that is left out, as from a model that must give them all.
fn is_blank(param: &Param, shape: Shape, value: &Value) -> bool {
    match (shape, value) {
        (Shape::Json, _) => value.is_null() || value == "",
        (Shape::Whole(_), _) if *value == 0 => !param.counts_from_zero,
        (Shape::Object(_), Value::Object(fields)) => fields.values().all(is_absent),
        _ => is_absent(value),
    }
}

impl Given {
    pub(super) fn normalise(spec: &Spec, mode: Mode, arguments: Value) -> Result<Self> {
        let mut given = object(arguments)?;
        rename(spec, &mut given);
        let params = spec.params(mode);
        let mut values = Map::new();
        for (name, value) in given {
            let Some(param) = params.clone().find(|param| param.name == name) else {
                let shown = params.filter(|param| param.is_shown(mode));
                return Err(unknown("argument", &name, shown.map(|param| param.name)));
            };
            let shape = spec.shape(param);
            if param.is_read(mode) && !is_blank(param, shape, &value) {
                let wrong =
                    || Error::invalid(param.name, format_args!("takes {}", wanted(spec, param)));
                values.insert(name, convert(shape, value).ok_or_else(wrong)?);
            }
        }
        match params.into_iter().find(|p| spec.requires(p, mode) && !values.contains_key(p.name)) {
            Some(missing) => Err(Error::invalid(
                missing.name,
                format_args!("is required, and takes {}", wanted(spec, missing)),
            )),
            None => Ok(Self { values, purpose: spec.name.to_owned() }),
        }
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let typed = self.values.remove(name).map(serde_json::from_value).transpose();
        typed.map_err(|_| Error::invalid(name, "is out of range"))
    }

    /// The operation that the arguments ask for.
    pub(super) fn operation(&mut self, spec: &'static Spec) -> Result<&'static Operation> {
        let name: String = self.take("operation")?.unwrap_or_default();
        let named = spec.operations.iter().filter(|it| it.name.eq_ignore_ascii_case(&name));
        let is_given = |field: &Field| !field.is_required || self.values.contains_key(field.wire);
        let complete = named.clone().find(|operation| operation.fields.iter().all(is_given));
        let Some(operation) = complete.or(named.clone().next()) else {
            let names = spec.operation_names().join(", ");
            return Err(Error::invalid("operation", format_args!("takes one of: {names}")));
        };
        if !operation.name.is_empty() {
            self.purpose = format!("operation \"{}\"", operation.name);
        }
        Ok(operation)
    }

    /// Takes from the arguments all that the operation's command has a field for.
    pub(super) fn command(&mut self, operation: &Operation) -> Result<Request> {
        self.values.retain(|name, _| !operation.ignores.contains(&name.as_str()));
        (operation.adapt)(&mut self.values)?;
        let mut fields = Map::new();
        for field in operation.fields {
            let name = field.wire;
            let value = if operation.named_in == Some(name) {
                Some(operation.name.into())
            } else {
                self.values.remove(name)
            };
            match (value, field.shape) {
                (Some(value), Shape::Whole(most)) if value.as_u64() > Some(most) => {
                    return Err(Error::invalid(name, "is out of range"));
                }
                // The schema may have spared a model the list of choices.
                (Some(value), shape @ Shape::Choice(_)) => {
                    let wrong = || Error::invalid(name, format_args!("takes {}", expected(shape)));
                    fields.insert(name.to_owned(), convert(shape, value).ok_or_else(wrong)?);
                }
                (Some(value), _) => drop(fields.insert(name.to_owned(), value)),
                (None, _) if field.is_required || operation.needs.contains(&name) => {
                    return Err(Error::invalid(
                        name,
                        format_args!("is required for {}", self.purpose),
                    ));
                }
                (None, _) => {}
            }
        }
        (operation.decode)(fields.into())
            .map_err(|error| Error::invalid("arguments", format_args!("are wrong: {error}")))
    }

    /// Refuses what the operation did not use, or its sender would believe that it had an effect.
    pub(super) fn finish(mut self) -> Result<()> {
        self.values.remove("request_id");
        let says_nothing = |value: &Value| {
            *value == false
                || *value == 0
                || is_absent(value)
                || value.as_array().is_some_and(Vec::is_empty)
        };
        match self.values.iter().find(|(_, value)| !says_nothing(value)) {
            Some((name, _)) => {
                Err(Error::invalid(name, format_args!("does not apply to {}", self.purpose)))
            }
            None => Ok(()),
        }
    }
}

fn is_absent(value: &Value) -> bool {
    value.is_null()
        || value.as_object().is_some_and(Map::is_empty)
        || value.as_str().is_some_and(|text| text.trim().is_empty())
}

/// The JSON inside a string that starts with `opening`, or else the value as it is.
fn unwrap_json(value: Value, opening: char) -> Value {
    let inner = value.as_str().filter(|text| text.trim_start().starts_with(opening));
    inner.and_then(crate::json::parse).unwrap_or(value)
}

pub(super) fn convert(shape: Shape, value: Value) -> Option<Value> {
    let word = match &value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    Some(match shape {
        Shape::Json => unwrap_json(unwrap_json(value, '{'), '['),
        Shape::Attachment => {
            let value = unwrap_json(value, '{');
            let has_both = ["name", "text"].iter().all(|key| value[key].is_string());
            (has_both && value.as_object()?.len() == 2).then_some(value)?
        }
        Shape::Text if value.is_string() => value,
        Shape::Text | Shape::Id => word?.into(),
        Shape::Time => json!(word?.parse::<Timestamp>().ok()?),
        Shape::Choice(names) => {
            let word = word?;
            (*names.iter().find(|name| name.eq_ignore_ascii_case(&word))?).into()
        }
        Shape::Whole(_) => word.as_deref()?.trim_end_matches(".0").parse::<u64>().ok()?.into(),
        Shape::Number => word?.parse::<f64>().ok().filter(|n| n.is_finite() && *n >= 0.0)?.into(),
        Shape::Flag => match word?.to_ascii_lowercase().as_str() {
            "true" | "1" => true.into(),
            "false" | "0" => false.into(),
            _ => return None,
        },
        Shape::Object(keys) => {
            let Value::Object(mut given) = unwrap_json(value, '{') else { return None };
            let entry =
                |&key: &&str| Some((key.to_owned(), convert(Shape::Id, given.remove(key)?)?));
            let object = keys.iter().map(entry).collect::<Option<Map<_, _>>>()?;
            given.is_empty().then_some(object)?.into()
        }
        Shape::List(&item) => {
            let items = match (unwrap_json(value, '['), item) {
                (Value::Array(items), _) => items,
                // No id or choice holds a comma, though text may.
                (Value::String(text), Shape::Id | Shape::Choice(_)) => {
                    text.split(',').map(Value::from).collect()
                }
                (one, _) => vec![one],
            };
            let given = items.into_iter().filter(|value| !is_absent(value));
            given.map(|value| convert(item, value)).collect::<Option<_>>()?
        }
    })
}

fn expected(shape: Shape) -> String {
    match shape {
        Shape::Text => "text".to_owned(),
        Shape::Json => "any JSON".to_owned(),
        Shape::Attachment => expected(Shape::Object(&["name", "text"])),
        Shape::Id => "an id, as text".to_owned(),
        Shape::Time => "RFC 3339 with a zone, such as 2027-03-01T09:00:00+01:00".to_owned(),
        Shape::Choice(names) => format!("one of: {}", names.join(", ")),
        Shape::Whole(_) => "a whole number, 0 or more".to_owned(),
        Shape::Number => "a number, 0 or more".to_owned(),
        Shape::Flag => "true or false".to_owned(),
        Shape::Object(keys) => format!("an object with the text keys {}", keys.join(", ")),
        Shape::List(&item) => format!("a list, each item {}", expected(item)),
    }
}

fn wanted(spec: &Spec, param: &Param) -> String {
    match param.name {
        "operation" => format!("one of: {}", spec.operation_names().join(", ")),
        _ => expected(spec.shape(param)),
    }
}

/// A name that a model sent, fit to be echoed in an error.
pub(super) fn echo(name: &str) -> String {
    if crate::secrets::appears_in(name) {
        return "[redacted]".to_owned();
    }
    text::quote(text::first_chars(name, 64))
}
