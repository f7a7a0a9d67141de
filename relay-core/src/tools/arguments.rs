//! Arguments as models really send them, brought to their declared types.

use relay_protocol::{Data, Error, MemberId, NewAttachment, SessionRef, Target};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{
    echo,
    spec::{Kind, Mode, Spec},
};
use crate::{Result, text::similar};

/// The arguments of one call that have not been used yet.
pub(super) struct Arguments {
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

impl Arguments {
    pub(super) fn normalise(spec: &Spec, mode: Mode, arguments: Value) -> Result<Self> {
        let given = match unwrap_json(arguments, '{') {
            Value::Object(given) => given,
            blank if is_absent(&blank) => Map::new(),
            _ => return Err(Error::invalid("arguments", "takes a JSON object")),
        };
        let params = spec.params(mode);
        let mut values = Map::new();
        for (name, value) in given {
            let Some(param) = params.clone().find(|param| param.name == name) else {
                let shown = params.filter(|param| param.is_shown(mode));
                return Err(unknown("argument", &name, shown.map(|param| param.name)));
            };
            let is_given =
                if let Kind::Json = param.kind { !value.is_null() } else { !is_absent(&value) };
            if param.is_read(mode) && is_given {
                let wrong =
                    || Error::invalid(param.name, format_args!("takes {}", expected(param.kind)));
                values.insert(name, convert(param.kind, value).ok_or_else(wrong)?);
            }
        }
        match params.into_iter().find(|p| p.is_required(mode) && !values.contains_key(p.name)) {
            Some(missing) => Err(Error::invalid(
                missing.name,
                format_args!("is required, and takes {}", expected(missing.kind)),
            )),
            None => Ok(Self { values, purpose: spec.name.to_owned() }),
        }
    }

    pub(super) fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let typed = self.values.remove(name).map(serde_json::from_value).transpose();
        typed.map_err(|_| Error::invalid(name, "is out of range"))
    }

    pub(super) fn need<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        let value = self.take(name)?;
        value.ok_or_else(|| Error::invalid(name, format_args!("is required for {}", self.purpose)))
    }

    /// Fills a command's field from the argument of this name, if it was given.
    pub(super) fn fill<T: DeserializeOwned>(&mut self, name: &str, field: &mut T) -> Result<()> {
        if let Some(value) = self.take(name)? {
            *field = value;
        }
        Ok(())
    }

    /// Fills the `data` and the `attachments` of a command.
    pub(super) fn enclose(
        &mut self,
        data: &mut Option<Data>,
        attachments: &mut Vec<NewAttachment>,
    ) -> Result<()> {
        self.fill("data", data)?;
        self.fill("attachments", attachments)
    }

    pub(super) fn operation(&mut self) -> Result<String> {
        let operation: String = self.need("operation")?;
        self.purpose = format!("operation \"{operation}\"");
        Ok(operation)
    }

    /// Exactly one of `target_session_id` and `target_member_id`.
    pub(super) fn target(&mut self) -> Result<Target> {
        match (
            self.take::<SessionRef>("target_session_id")?,
            self.take::<MemberId>("target_member_id")?,
        ) {
            (Some(session), None) => Ok(session.into()),
            (None, Some(member)) => Ok(member.into()),
            _ => Err(Error::invalid(
                "target_session_id",
                "or target_member_id is required, and not both",
            )),
        }
    }

    /// Drops arguments that models repeat from an earlier call, and that could mean nothing new.
    pub(super) fn ignore(&mut self, names: &[&str]) {
        self.values.retain(|name, _| !names.contains(&name.as_str()));
    }

    /// Refuses what the operation did not use, or its sender would believe that it had an effect.
    pub(super) fn finish(mut self) -> Result<()> {
        self.ignore(&["request_id"]);
        let says_nothing = |value: &Value| {
            *value == false
                || *value == 0
                || *value == Value::Object(Map::new())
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

fn convert(kind: Kind, value: Value) -> Option<Value> {
    let word = match &value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    };
    Some(match kind {
        Kind::Json => value,
        Kind::Attachment => {
            let value = unwrap_json(value, '{');
            let has_both = ["name", "text"].iter().all(|key| value[key].is_string());
            (has_both && value.as_object()?.len() == 2).then_some(value)?
        }
        Kind::Text if value.is_string() => value,
        Kind::Text | Kind::Id => word?.into(),
        Kind::Choice(names) => {
            let word = word?;
            (*names.iter().find(|name| name.eq_ignore_ascii_case(&word))?).into()
        }
        Kind::Whole => word.as_deref()?.trim_end_matches(".0").parse::<u64>().ok()?.into(),
        Kind::Number => word?.parse::<f64>().ok().filter(|n| n.is_finite() && *n >= 0.0)?.into(),
        Kind::Flag => match word?.to_ascii_lowercase().as_str() {
            "true" | "1" => true.into(),
            "false" | "0" => false.into(),
            _ => return None,
        },
        Kind::Object(keys) => {
            let Value::Object(mut given) = unwrap_json(value, '{') else { return None };
            let entry =
                |&key: &&str| Some((key.to_owned(), convert(Kind::Id, given.remove(key)?)?));
            let object = keys.iter().map(entry).collect::<Option<Map<_, _>>>()?;
            given.is_empty().then_some(object)?.into()
        }
        Kind::List(&item) => {
            let items = match (unwrap_json(value, '['), item) {
                (Value::Array(items), _) => items,
                // No id or choice holds a comma, though text may.
                (Value::String(text), Kind::Id | Kind::Choice(_)) => {
                    text.split(',').map(Value::from).collect()
                }
                (one, _) => vec![one],
            };
            let given = items.into_iter().filter(|value| !is_absent(value));
            given.map(|value| convert(item, value)).collect::<Option<_>>()?
        }
    })
}

fn expected(kind: Kind) -> String {
    match kind {
        Kind::Text => "text".to_owned(),
        Kind::Json => "any JSON".to_owned(),
        Kind::Attachment => expected(Kind::Object(&["name", "text"])),
        Kind::Id => "an id, as text".to_owned(),
        Kind::Choice(names) => format!("one of: {}", names.join(", ")),
        Kind::Whole => "a whole number, 0 or more".to_owned(),
        Kind::Number => "a number, 0 or more".to_owned(),
        Kind::Flag => "true or false".to_owned(),
        Kind::Object(keys) => format!("an object with the text keys {}", keys.join(", ")),
        Kind::List(&item) => format!("a list, each item {}", expected(item)),
    }
}
