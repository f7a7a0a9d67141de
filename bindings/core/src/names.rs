//! A field's name on the wire, and in each language.

use serde_json::Value;

use crate::Schema;

/// How a language spells the protocol's fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// As the JSON API has them.
    Wire,
    /// `snake_case`, with an underscore after a keyword.
    Python,
    /// `camelCase`.
    JavaScript,
}

/// The wire's names for which the bindings use the ones that Rust has.
const PLAINER: [(&str, &str); 3] =
    [("event_id", "message_id"), ("event_ids", "message_ids"), ("task", "focus")];

impl Style {
    /// A command's or a field's name in this style, or a path of fields such as `attachments[0].name`.
    pub fn spell(self, wire: &str) -> String {
        let plain = PLAINER.iter().find(|(old, _)| *old == wire).map_or(wire, |(_, plain)| plain);
        match (self, plain.split_once('_')) {
            (Self::Wire, _) => wire.to_owned(),
            (Self::Python, _) if plain == "from" => "from_".to_owned(),
            (Self::JavaScript, Some((first, rest))) => first.to_owned() + &pascal_case(rest),
            _ => plain.to_owned(),
        }
    }

    /// The same for a field that holds no text. There `task` is a task, and not a focus.
    pub fn spell_non_text(self, wire: &str) -> String {
        if wire == "task" { wire.to_owned() } else { self.spell(wire) }
    }

    pub(crate) fn wire_name(self, name: &str) -> String {
        let mut plain = String::with_capacity(name.len() + 2);
        for letter in name.strip_suffix('_').unwrap_or(name).chars() {
            if self == Self::JavaScript && letter.is_ascii_uppercase() {
                plain.extend(['_', letter.to_ascii_lowercase()]);
            } else {
                plain.push(letter);
            }
        }
        PLAINER.iter().find(|(_, new)| *new == plain).map_or(plain, |(old, _)| (*old).to_owned())
    }

    pub(crate) fn to_wire(self, value: Value) -> Value {
        rename(value, &|name, _| self.wire_name(name))
    }

    pub(crate) fn to_language(self, value: Value) -> Value {
        rename(value, &|name, value| match value {
            Value::String(_) => self.spell(name),
            _ => self.spell_non_text(name),
        })
    }
}

/// `PascalCase` from `snake_case`. Any other punctuation stays.
pub fn pascal_case(name: &str) -> String {
    let mut joined = String::with_capacity(name.len());
    for mut word in name.split('_').map(str::chars) {
        joined.extend(word.next().map(|first| first.to_ascii_uppercase()));
        joined.extend(word);
    }
    joined
}

fn rename(value: Value, spell: &impl Fn(&str, &Value) -> String) -> Value {
    let field = |(key, value): (String, Value)| {
        let name = spell(&key, &value);
        let opaque = &Schema::get().opaque;
        let is_opaque = opaque.contains(&key) || opaque.contains(&name);
        (name, if is_opaque { value } else { rename(value, spell) })
    };
    match value {
        Value::Array(items) => items.into_iter().map(|item| rename(item, spell)).collect(),
        Value::Object(fields) => Value::Object(fields.into_iter().map(field).collect()),
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::{fields, is_opaque};

    #[test]
    fn every_field_of_a_struct_comes_back_to_its_wire_name() {
        let names: Vec<_> =
            Schema::get().types.values().flat_map(fields).map(|(name, _)| name).collect();
        assert!(names.len() > 500);
        for style in [Style::Python, Style::JavaScript] {
            for name in &names {
                assert_eq!(style.wire_name(&style.spell(name)), **name);
            }
        }
    }

    #[test]
    fn a_name_that_is_opaque_in_one_type_is_in_all() {
        let schema = Schema::get();
        assert!(schema.opaque.contains("data"));
        for (name, field) in schema.types.values().flat_map(fields) {
            assert_eq!(schema.opaque.contains(name), is_opaque(field), "{name}");
        }
    }
}
