//! A host's own statements, committed with a command.

use std::sync::Arc;

use relay_core::{Error, Request, Response, Result, port::HostError};
use relay_store_postgres::sqlx;
use relay_store_sqlite::rusqlite::{self, types::Value as Cell};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Style,
    handle::{Caller, Engine},
    schema::{Schema, is_opaque, referred},
};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Statement {
    sql: String,
    #[serde(default)]
    parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
enum Parameter {
    Null,
    Flag(bool),
    Whole(i64),
    Number(f64),
    Text(String),
    /// A field of the command's reply, such as `job.id`.
    FromReply {
        from_reply: String,
    },
}

pub(crate) fn read(engine: &Engine, statement: Value) -> Result<Statement> {
    if engine.dialect.is_none() {
        return Err(Error::invalid("sql", "needs a SQLite or PostgreSQL store"));
    }
    let wrong = |_| {
        Error::invalid("parameters", "takes text, numbers, booleans, null and fields of the reply")
    };
    serde_json::from_value(statement).map_err(wrong)
}

/// A command's reply as JSON.
struct Replied {
    command: &'static str,
    json: Value,
}

impl Replied {
    fn at(&self, path: &str) -> Option<Value> {
        let Schema { commands, types, .. } = Schema::get();
        let (.., reply) = commands.iter().find(|(command, ..)| *command == self.command)?;
        // There is none within a caller's own JSON, whose keys are never renamed.
        let mut shape = Some(&types[reply]);
        let mut value = self.json.clone();
        for name in path.split('.') {
            let Some(fields) = shape else {
                value = value.get(name)?.clone();
                continue;
            };
            let name = Style::JavaScript.wire_name(name);
            let field = &fields["properties"][&name];
            value = value.as_object()?.get(&name).cloned().or_else(|| left_out(field))?;
            let inner = referred(field).or(referred(&field["anyOf"][0]));
            shape = Some(inner.map_or(&Value::Null, |inner| &types[inner]));
            if field.is_object() && is_opaque(field) {
                shape = None;
            }
        }
        Some(value)
    }
}

/// The value of a field that a reply leaves out, if the schema has such a field.
fn left_out(field: &Value) -> Option<Value> {
    Some(match field.as_object()?.get("type").and_then(Value::as_str) {
        Some("integer" | "number") => json!(0),
        Some("boolean") => json!(false),
        _ if referred(field).is_some() => json!({}),
        _ => Value::Null,
    })
}

impl Statement {
    fn values(&self, reply: &Replied) -> Result<Vec<Parameter>, HostError> {
        let value = |parameter: &Parameter| {
            let Parameter::FromReply { from_reply: path } = parameter else {
                return Ok(parameter.clone());
            };
            let plain = reply.at(path).and_then(|found| serde_json::from_value(found).ok());
            plain
                .ok_or_else(|| HostError::from(format!("the reply has no plain value at {path:?}")))
        };
        self.parameters.iter().map(value).collect()
    }

    fn run_on_sqlite(
        &self,
        connection: &rusqlite::Connection,
        reply: &Replied,
    ) -> Result<(), HostError> {
        let cell = |value| match value {
            Parameter::Flag(flag) => Cell::from(flag),
            Parameter::Whole(number) => number.into(),
            Parameter::Number(number) => number.into(),
            Parameter::Text(text) => text.into(),
            Parameter::Null | Parameter::FromReply { .. } => Cell::Null,
        };
        connection.execute(
            &self.sql,
            rusqlite::params_from_iter(self.values(reply)?.into_iter().map(cell)),
        )?;
        Ok(())
    }

    async fn run_on_postgres(
        &self,
        connection: &mut sqlx::PgConnection,
        reply: &Replied,
    ) -> Result<(), HostError> {
        // Not kept prepared, since its parameters may have other types the next time.
        let mut query = sqlx::query(sqlx::AssertSqlSafe(self.sql.clone())).persistent(false);
        for value in self.values(reply)? {
            query = match value {
                Parameter::Flag(flag) => query.bind(flag),
                Parameter::Whole(number) => query.bind(number),
                Parameter::Number(number) => query.bind(number),
                Parameter::Text(text) => query.bind(text),
                Parameter::Null | Parameter::FromReply { .. } => query.bind(None::<String>),
            };
        }
        query.execute(connection).await?;
        Ok(())
    }
}

pub(crate) async fn call(caller: &Caller, request: Request) -> Result<Response> {
    let all = Arc::clone(&caller.sql);
    let command = request.name();
    let alongside = match caller.engine.dialect {
        Some(Dialect::Sqlite) if !all.is_empty() => {
            relay_store_sqlite::alongside(move |connection, reply: &Response| {
                let reply = Replied { command, json: json!(reply) };
                all.iter().try_for_each(|statement| statement.run_on_sqlite(connection, &reply))
            })
        }
        Some(Dialect::Postgres) if !all.is_empty() => {
            relay_store_postgres::alongside(move |connection, reply: Response| {
                let all = all.clone();
                Box::pin(async move {
                    let reply = Replied { command, json: json!(reply) };
                    for statement in all.iter() {
                        statement.run_on_postgres(connection, &reply).await?;
                    }
                    Ok(())
                })
            })
        }
        _ => return caller.client.call(request).await,
    };
    caller.client.call_with(request, alongside).await
}
