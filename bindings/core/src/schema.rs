//! The protocol's JSON Schema, and the few facts that are read from it at run time.

use std::{collections::BTreeSet, sync::LazyLock};

use relay_core::{Event, Request};
use schemars::SchemaGenerator;
use serde_json::{Map, Value};

/// Every command and type.
#[derive(Debug)]
pub struct Schema {
    /// Each command's name, with the names of its arguments' type and of its reply's.
    pub commands: Vec<(&'static str, String, String)>,
    /// The types by name.
    pub types: Map<String, Value>,
    /// The fields that hold a caller's own JSON, whose keys are never renamed.
    pub(crate) opaque: BTreeSet<String>,
    /// The commands and fields that take a `Target`, for which a bare string is a session.
    pub(crate) targets: BTreeSet<(&'static str, String)>,
}

/// The name of the type that a schema refers to.
pub fn referred(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

pub(crate) fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

pub(crate) fn is_opaque(field: &Value) -> bool {
    let is_any = ["type", "$ref", "anyOf"].iter().all(|key| field.get(key).is_none());
    is_any || field.get("additionalProperties").is_some()
}

impl Schema {
    /// The schema of this build.
    pub fn get() -> &'static Self {
        static SCHEMA: LazyLock<Schema> = LazyLock::new(Schema::generate);
        &SCHEMA
    }

    fn generate() -> Self {
        let mut generator = SchemaGenerator::default();
        let name =
            |schema: schemars::Schema| referred(schema.as_value()).unwrap_or_default().to_owned();
        let commands = Request::schemas(&mut generator).into_iter();
        let commands: Vec<_> = commands
            .map(|(command, arguments, reply)| (command, name(arguments), name(reply)))
            .collect();
        generator.subschema_for::<Event>();
        let types = generator.take_definitions(true);

        let all = types.values().flat_map(fields);
        let opaque =
            all.filter(|(_, field)| is_opaque(field)).map(|(key, _)| key.clone()).collect();
        let mut targets = BTreeSet::new();
        for (command, arguments, _) in &commands {
            for (key, field) in fields(&types[arguments]) {
                if referred(field).or(referred(&field["items"])) == Some("Target") {
                    targets.insert((*command, key.clone()));
                }
            }
        }
        Self { commands, types, opaque, targets }
    }
}
