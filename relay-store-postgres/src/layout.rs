//! The tables in the schema: whose they are, and what they lack.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use relay_core::port::{Column, ColumnType, Schema, StoreError, Table};
use sqlx::{Row, postgres::PgRow};

use crate::{
    Shared, citus,
    error::Failure,
    opening::{self, FUNCTION},
    pooled::Pooled,
    sql::{self, Namespace},
};

/// For people. A dump may leave comments out, so our tables are known by the names of their indexes.
const RECORDS: &str = "Relay records";
const BOOKKEEPING: &str = "Relay bookkeeping";
const BY_DUE_TIME: &str = "workspaces.by_due_time";

/// Building an index over a large table takes as long as it takes.
const BUILD_TIMEOUT: Duration = Duration::from_secs(60 * 60);

/// What the schema holds, by the name of each table or index.
#[derive(Default)]
struct Catalogue {
    has_schema: bool,
    has_function: bool,
    encoding: String,
    format: u32,
    /// With their columns.
    parts: BTreeMap<String, BTreeSet<String>>,
    /// The tables that Citus has, if the database has Citus.
    distributed: Option<BTreeSet<String>>,
}

pub(crate) async fn prepare(shared: &Shared, schema: &Schema) -> Result<(), StoreError> {
    let mut attempts = 5;
    loop {
        match try_prepare(shared, schema).await {
            // Altering several tables can deadlock with a commit that writes them in another order.
            Err(failure) if failure.is_interruption() && attempts > 1 => attempts -= 1,
            outcome => return outcome?,
        }
    }
}

async fn try_prepare(shared: &Shared, schema: &Schema) -> Result<Result<(), StoreError>, Failure> {
    let namespace = &shared.namespace;
    let (mut pooled, rows) = shared.pool.start(&list_parts(namespace)).await?;
    match Catalogue::read(&mut pooled, namespace, &rows).await?.additions(shared, schema) {
        Ok(additions) if !additions.is_empty() => {}
        settled => return Ok(settled.map(drop)),
    }

    pooled.in_transaction = true;
    let lock = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL statement_timeout = {}; \
         SET LOCAL lock_timeout = {}; SET LOCAL idle_in_transaction_session_timeout = {}; \
         SELECT pg_advisory_xact_lock({})",
        BUILD_TIMEOUT.as_millis(),
        shared.options.lock_timeout.as_millis(),
        shared.options.stall_timeout.as_millis(),
        namespace.lock_key(None)
    );
    pooled.script(&lock).await?;
    let rows = pooled.script(&list_parts(namespace)).await?;
    let additions =
        match Catalogue::read(&mut pooled, namespace, &rows).await?.additions(shared, schema) {
            Ok(additions) => additions,
            Err(refusal) => return Ok(Err(refusal)),
        };
    // Citus passes a change of a table on to its workers together with the rest of the script.
    let scripts = if shared.options.citus { additions } else { vec![additions.join(";\n")] };
    for script in scripts {
        pooled.script_within(BUILD_TIMEOUT, &script).await?;
    }
    pooled.commit("").await.map(Ok)
}

/// Every table of records, quoted, including those that only a later version knows.
pub(crate) async fn record_tables(
    pooled: &mut Pooled,
    namespace: &Namespace,
) -> Result<Vec<String>, Failure> {
    let sql = format!(
        "SELECT quote_ident(relname) FROM pg_class JOIN pg_constraint ON conrelid = pg_class.oid \
         WHERE relnamespace = '{namespace}'::regnamespace AND contype = 'p' \
         AND starts_with(conname, left(relname || '.key', 47)) ORDER BY relname"
    );
    pooled.script(&sql).await?.iter().map(|row| Ok(row.try_get_unchecked(0)?)).collect()
}

/// Gives at least one row, even if there is no such schema.
fn list_parts(namespace: &Namespace) -> String {
    format!(
        "SELECT current_setting('server_encoding'), n.oid IS NOT NULL, c.relname::text, \
           ARRAY(SELECT attname::text FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0), \
           EXISTS (SELECT FROM pg_proc WHERE pronamespace = n.oid AND proname = '{FUNCTION}') \
         FROM (SELECT) AS always LEFT JOIN pg_namespace n ON n.nspname = '{}' \
         LEFT JOIN pg_class c ON c.relnamespace = n.oid",
        namespace.name()
    )
}

impl Catalogue {
    async fn read(
        pooled: &mut Pooled,
        namespace: &Namespace,
        rows: &[PgRow],
    ) -> Result<Self, Failure> {
        let mut catalogue = Self::default();
        for row in rows {
            catalogue.encoding = row.try_get(0)?;
            catalogue.has_schema = row.try_get(1)?;
            catalogue.has_function = row.try_get(4)?;
            if let Some(name) = row.try_get(2)? {
                let columns = row.try_get::<Vec<String>, _>(3)?.into_iter().collect();
                catalogue.parts.insert(name, columns);
            }
        }
        if catalogue.parts.contains_key("store") && catalogue.parts.contains_key(BY_DUE_TIME) {
            for row in pooled.script(&format!("SELECT format FROM {namespace}.store")).await? {
                catalogue.format = u32::try_from(row.try_get::<i64, _>(0)?).unwrap_or(u32::MAX);
            }
        }
        catalogue.distributed = citus::distributed(pooled, namespace).await?;
        Ok(catalogue)
    }

    /// The statements that would make the store ready, or why none can.
    fn additions(&self, shared: &Shared, schema: &Schema) -> Result<Vec<String>, StoreError> {
        let namespace = &shared.namespace;
        self.check(namespace, schema)?;
        let mut additions = Vec::new();
        if !self.has_schema {
            additions.push(format!("CREATE SCHEMA {namespace}"));
        }
        if !self.parts.contains_key("store") {
            additions.push(create_bookkeeping(namespace));
        }
        if !self.has_function && !shared.options.citus {
            additions.push(opening::create_function(namespace));
        }
        if self.format < schema.format {
            additions.push(format!("UPDATE {namespace}.store SET format = {}", schema.format));
        }
        for table in schema.tables {
            self.add_missing(namespace, table, &mut additions);
        }
        let distributed = self.distributed.as_ref();
        additions.extend(citus::additions(shared.options.citus, distributed, namespace, schema)?);
        if shared.options.citus && !additions.is_empty() {
            // In parallel, Citus cannot change a schema and its tables in one transaction.
            additions.insert(0, "SET LOCAL citus.multi_shard_modify_mode = 'sequential'".into());
        }
        Ok(additions)
    }

    fn check(&self, namespace: &Namespace, schema: &Schema) -> Result<(), StoreError> {
        if self.format > schema.format {
            return Err(StoreError::newer_format(self.format, schema.format));
        }
        if !["UTF8", "SQL_ASCII"].contains(&self.encoding.as_str()) {
            return Err(StoreError::Incompatible(format!(
                "the database's encoding is {}, which cannot hold all text; use one in UTF8",
                self.encoding
            )));
        }
        let is_foreign = |(name, index): &(&str, String)| {
            self.parts.contains_key(*name) && !self.parts.contains_key(index)
        };
        let records = schema.tables.iter().map(|it| (it.name, sql::index_name(it, &it.key)));
        let bookkeeping = ["store", "workspaces"].map(|name| (name, BY_DUE_TIME.to_owned()));
        match records.chain(bookkeeping).find(is_foreign) {
            Some((name, _)) => Err(StoreError::Incompatible(format!(
                "schema {namespace} has a table \"{name}\" that is not relay's; choose another schema"
            ))),
            None => Ok(()),
        }
    }

    fn add_missing(&self, namespace: &Namespace, table: &Table, additions: &mut Vec<String>) {
        let name = format!("{namespace}.\"{}\"", table.name);
        match self.parts.get(table.name) {
            None => additions.push(format!(
                "CREATE TABLE {name} (workspace text COLLATE \"C\", {}, body text NOT NULL, \
                   CONSTRAINT \"{}\" PRIMARY KEY (workspace, {})); \
                 COMMENT ON TABLE {name} IS '{RECORDS}'",
                sql::list(table.columns.iter().map(definition)),
                sql::index_name(table, &table.key),
                sql::column_list(table, table.key.columns.iter().copied())
            )),
            Some(columns) => {
                let missing = table.columns.iter().filter(|column| !columns.contains(column.name));
                let add = |column| format!("ALTER TABLE {name} ADD {}", definition(column));
                additions.extend(missing.map(add));
            }
        }
        for index in table.indexes {
            let index_name = sql::index_name(table, index);
            if !self.parts.contains_key(&index_name) {
                additions.push(format!(
                    "CREATE INDEX \"{index_name}\" ON {name} ({}, {}) WHERE {}",
                    sql::leading_column(table, index),
                    sql::column_list(table, index.columns.iter().copied()),
                    sql::predicate(table, index)
                ));
            }
        }
    }
}

/// Every commit rewrites a head, so its page keeps room for the new version beside the old.
fn create_bookkeeping(namespace: &Namespace) -> String {
    format!(
        "CREATE TABLE {namespace}.store (one boolean PRIMARY KEY DEFAULT true CHECK (one), \
           format bigint NOT NULL, last_purge bigint NOT NULL); \
         INSERT INTO {namespace}.store (format, last_purge) VALUES (0, 0); \
         CREATE TABLE {namespace}.workspaces (workspace text COLLATE \"C\" PRIMARY KEY, \
           revision bigint NOT NULL, due_at bigint, body text NOT NULL) WITH (fillfactor = 50); \
         CREATE INDEX \"{BY_DUE_TIME}\" ON {namespace}.workspaces (due_at, workspace) \
           WHERE due_at IS NOT NULL; \
         COMMENT ON TABLE {namespace}.store IS '{BOOKKEEPING}'; \
         COMMENT ON TABLE {namespace}.workspaces IS '{BOOKKEEPING}'"
    )
}

fn definition(column: &Column) -> String {
    let kind = match column.kind {
        ColumnType::Int => "bigint",
        ColumnType::Text => "text COLLATE \"C\"",
    };
    format!("\"{}\" {kind}", column.name)
}
