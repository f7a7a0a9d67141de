//! One store for each format version, kept in `fixtures/` as its release wrote it.

mod calls;
mod dump;
mod story;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

pub use calls::{Call, Calls};
use relay_core::{
    Enrol, Limits, Process,
    blocking::Relay,
    host::{Liveness, ManualClock, SeededRandom},
    port::Store,
};
use relay_store_memory::MemoryStore;
use relay_store_postgres::PostgresOptions;
use relay_store_sqlite::SqliteStore;
use relay_test_postgres::FreshSchema;
use serde_json::Value;
pub use story::TORN;

use crate::{Outcome, in_this_crate};

const SQLITE: &str = "sqlite.db";
const POSTGRES: &str = "postgres.sql";
const CALLS: &str = "calls.json";

/// The text of each workspace's export, by name.
pub type Exports = BTreeMap<String, String>;

/// The same workspaces as a SQLite file, a PostgreSQL dump and exports.
#[derive(Debug)]
pub struct Fixture {
    /// The format version that wrote it.
    pub format: u64,
    folder: PathBuf,
}

impl Fixture {
    /// One for each version up to this program's, whether or not it has been made.
    pub fn all() -> Outcome<Vec<Self>> {
        Ok((1..=present_format()?).map(Self::of).collect())
    }

    fn of(format: u64) -> Self {
        Self { format, folder: in_this_crate(&format!("fixtures/format-{format}")) }
    }

    /// The exports.
    pub fn exports(&self) -> Outcome<Exports> {
        let missing =
            |_| format!("format {} has no fixture. Run: scripts/compat fixtures", self.format);
        let mut exports = Exports::new();
        for file in fs::read_dir(&self.folder).map_err(missing)? {
            let file = file?;
            if let Some(name) = file.file_name().to_string_lossy().strip_suffix(".jsonl") {
                exports.insert(name.to_owned(), fs::read_to_string(file.path())?);
            }
        }
        Ok(exports)
    }

    /// What callers from before may go on to ask.
    pub fn calls(&self) -> Outcome<Calls> {
        Ok(serde_json::from_str(&fs::read_to_string(self.folder.join(CALLS))?)?)
    }

    /// A store into which the exports have been imported.
    pub fn import(&self) -> Outcome<MemoryStore> {
        import(&self.exports()?, &ManualClock::new(self.calls()?.at))
    }

    /// Copies the SQLite file into a folder, and gives the copy's path.
    pub fn copy_sqlite(&self, folder: &Path) -> Outcome<PathBuf> {
        fs::copy(self.folder.join(SQLITE), folder.join(SQLITE))?;
        Ok(folder.join(SQLITE))
    }

    /// Loads the dump into a schema.
    pub fn restore_postgres(&self, schema: &FreshSchema) -> Outcome {
        dump::restore(&fs::read_to_string(self.folder.join(POSTGRES))?, schema);
        Ok(())
    }
}

/// A relay that takes nothing from this machine.
pub fn relay_on(store: impl Store, clock: &ManualClock, seed: u64) -> Relay {
    let builder =
        relay_core::Relay::builder(store).clock(clock.clone()).limits(Limits::supervised());
    builder
        .random(SeededRandom::new(seed))
        .process_probe(|_: &Process| Liveness::Unknown)
        .build()
        .into()
}

/// Exports every workspace.
pub fn export(relay: &Relay) -> Outcome<Exports> {
    let mut exports = Exports::new();
    for name in relay_core::blocking::block_on(relay.as_async().workspaces(None, 100))? {
        let mut text = Vec::new();
        relay.workspace(&name)?.export(&mut text)?;
        exports.insert(name.to_string(), String::from_utf8(text)?);
    }
    Ok(exports)
}

fn import(exports: &Exports, clock: &ManualClock) -> Outcome<MemoryStore> {
    let store = MemoryStore::new();
    let relay = relay_on(store.clone(), clock, 100);
    for (name, text) in exports {
        relay.workspace(name)?.import(text.as_bytes())?;
    }
    Ok(store)
}

/// The format version that this program writes.
pub fn present_format() -> Outcome<u64> {
    let team = Relay::new(MemoryStore::new()).workspace("shop")?;
    team.call(Enrol::new("someone"))?;
    let mut text = Vec::new();
    team.export(&mut text)?;
    let header = serde_json::Deserializer::from_slice(&text).into_iter::<Value>().next();
    Ok(header.ok_or("an empty export")??["relay_export"]
        .as_u64()
        .ok_or("an export with no version")?)
}

/// Saves the fixture of the present format. It needs a PostgreSQL server and `pg_dump`.
pub fn make(replace: bool) -> Outcome {
    let Fixture { format, folder } = Fixture::of(present_format()?);
    if folder.exists() && !replace {
        let advice =
            "If no release has written that format, run: scripts/compat fixtures --replace";
        return Err(
            format!("format {format} has its fixture, which must not change. {advice}").into()
        );
    }
    let scratch = tempfile::tempdir()?;
    let file = scratch.path().join(SQLITE);
    let on_file = |sql: &str| Ok(rusqlite::Connection::open(&file)?.execute_batch(sql)?);
    let (exports, mut calls) = story::play(SqliteStore::open(&file)?, on_file)?;
    on_file("PRAGMA wal_checkpoint(TRUNCATE)")?;

    let schema = relay_test_postgres::fresh_schema().ok_or("fixtures need PostgreSQL")?;
    let on_server = |sql: &str| {
        schema.sql(sql);
        Ok(())
    };
    // So that it takes locks as SQLite does, and so decides each call as often, and draws the same ids.
    let locking = PostgresOptions::new().transaction_pooling(true);
    if story::play(locking.open(schema.url())?, on_server)?.0 != exports {
        return Err("the story came out differently on SQLite and on PostgreSQL".into());
    }
    let dump = dump::take(&schema)?;
    let clock = ManualClock::new(calls.at);
    calls.record(&relay_on(import(&exports, &clock)?, &clock, 101))?;

    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir_all(&folder)?;
    fs::copy(&file, folder.join(SQLITE))?;
    fs::write(folder.join(POSTGRES), dump)?;
    fs::write(folder.join(CALLS), calls.to_json()?)?;
    for (name, text) in exports {
        fs::write(folder.join(format!("{name}.jsonl")), text)?;
    }
    println!("saved the fixture of format {format}");
    Ok(())
}
