//! Patterns: JSON that a reply must contain, in which `$name` stands for an id not yet seen.

use std::rc::Rc;

use serde_json::{Value, json};

/// The model's name for something: a variable, or an id that a host chose.
pub(super) type Name = Rc<str>;

/// A pattern that fits whatever fits one of these.
pub(super) fn one_of(patterns: impl IntoIterator<Item = Value>) -> Value {
    json!({"$one_of": Vec::from_iter(patterns)})
}

/// A pattern for a list whose items fit these.
pub(super) fn in_any_order(patterns: impl IntoIterator<Item = Value>) -> Value {
    json!({"$in_any_order": Vec::from_iter(patterns)})
}

/// The id that each variable has turned out to be. No two have the same.
#[derive(Clone, Default, Hash)]
pub(super) struct Names(Rc<Vec<(Name, Name)>>);

impl Names {
    /// The model's name for an id that a caller gives.
    pub(super) fn of(&self, id: impl AsRef<str>) -> Name {
        let known = self.0.iter().find(|(_, bound)| **bound == *id.as_ref());
        known.map_or_else(|| id.as_ref().into(), |(name, _)| name.clone())
    }

    /// The id that a name stands for, if it has been seen.
    pub(super) fn id_of(&self, name: &Name) -> Option<Name> {
        let known = self.0.iter().find(|(known, _)| known == name).map(|(_, id)| id);
        known.or(Some(name).filter(|name| !name.starts_with('$'))).cloned()
    }

    /// Whether `reply` fits. It may have more fields, and may leave out an empty list.
    pub(super) fn unify(&mut self, pattern: &Value, reply: &Value) -> bool {
        if let Some(patterns) = pattern["$one_of"].as_array() {
            return patterns.iter().any(|pattern| self.try_unify(pattern, reply));
        }
        if let Some(patterns) = pattern["$in_any_order"].as_array() {
            let items = reply.as_array().map_or(&[][..], Vec::as_slice);
            let is_listed = |pattern| items.iter().any(|item| self.try_unify(pattern, item));
            return patterns.len() == items.len() && patterns.iter().all(is_listed);
        }
        match (pattern, reply) {
            (Value::Object(fields), Value::Object(_)) => {
                fields.iter().all(|(field, pattern)| self.unify(pattern, &reply[field]))
            }
            (Value::Array(patterns), Value::Array(items)) => {
                patterns.len() == items.len()
                    && patterns.iter().zip(items).all(|(pattern, item)| self.unify(pattern, item))
            }
            (Value::Array(patterns), Value::Null) => patterns.is_empty(),
            (Value::String(name), Value::String(id)) if name.starts_with('$') => {
                self.bind(name, id)
            }
            _ => pattern == reply,
        }
    }

    /// Learns nothing from a reply that does not fit.
    fn try_unify(&mut self, pattern: &Value, reply: &Value) -> bool {
        let mut tried = self.clone();
        let fits = tried.unify(pattern, reply);
        if fits {
            *self = tried;
        }
        fits
    }

    fn bind(&mut self, name: &str, id: &str) -> bool {
        if let Some((known, bound)) = self.0.iter().find(|(a, b)| **a == *name || **b == *id) {
            return **known == *name && **bound == *id;
        }
        let pairs = Rc::make_mut(&mut self.0);
        // Sorted, so that the order in which ids were learnt does not tell two states apart.
        let at = pairs.partition_point(|(known, _)| **known < *name);
        pairs.insert(at, (name.into(), id.into()));
        true
    }
}
