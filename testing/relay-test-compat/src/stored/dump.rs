//! Dumps of one PostgreSQL schema that any client can load under any name.

use std::process::Command;

use relay_test_postgres::FreshSchema;

use crate::{Outcome, output_of};

const SCHEMA: &str = "relay_fixture";

pub(super) fn take(schema: &FreshSchema) -> Outcome<String> {
    let mut pg_dump = Command::new("pg_dump");
    pg_dump.args(["--rows-per-insert=1000", "--no-owner", "--no-privileges", "--encoding=UTF8"]);
    let dump =
        output_of(pg_dump.args(["--schema", schema.name(), "--dbname", schema.server_url()]))?;
    // Comments, settings and psql's own commands differ by machine and by version.
    let is_portable =
        |line: &&str| !["--", "\\", "SET "].iter().any(|start| line.starts_with(start));
    let lines = dump.lines().filter(is_portable).filter(|line| !line.is_empty());
    Ok(lines.map(|line| line.replace(schema.name(), SCHEMA) + "\n").collect())
}

pub(super) fn restore(dump: &str, schema: &FreshSchema) {
    schema.sql(&dump.replace(SCHEMA, schema.name()));
}
