//! A host's own statements, committed with a command.

use std::sync::Arc;

use relay_core::{Error, Request, Response, Result, port::HostError};
use relay_store_postgres::sqlx;
use relay_store_sqlite::rusqlite::{self, types::Value as Cell};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::handle::{Caller, Engine};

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

impl Statement {
    fn values(&self, reply: &Value) -> Result<Vec<Parameter>, HostError> {
        let value = |parameter: &Parameter| {
            let Parameter::FromReply { from_reply: path } = parameter else {
                return Ok(parameter.clone());
            };
            let step =
                |value: &Value, name| value.get(crate::Style::JavaScript.wire_name(name)).cloned();
            let found = path.split('.').try_fold(reply.clone(), |value, name| step(&value, name));
            let plain = found.and_then(|found| serde_json::from_value(found).ok());
            plain
                .ok_or_else(|| HostError::from(format!("the reply has no plain value at {path:?}")))
        };
        self.parameters.iter().map(value).collect()
    }

    fn run_on_sqlite(
        &self,
        connection: &rusqlite::Connection,
        reply: &Value,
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
        reply: &Value,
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
    let alongside = match caller.engine.dialect {
        Some(Dialect::Sqlite) if !all.is_empty() => {
            relay_store_sqlite::alongside(move |connection, reply: &Response| {
                all.iter()
                    .try_for_each(|statement| statement.run_on_sqlite(connection, &json!(reply)))
            })
        }
        Some(Dialect::Postgres) if !all.is_empty() => {
            relay_store_postgres::alongside(move |connection, reply: Response| {
                let all = all.clone();
                Box::pin(async move {
                    for statement in all.iter() {
                        statement.run_on_postgres(connection, &json!(reply)).await?;
                    }
                    Ok(())
                })
            })
        }
        _ => return caller.client.call(request).await,
    };
    caller.client.call_with(request, alongside).await
}
