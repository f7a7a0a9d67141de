//! A call and the host's own rows take effect together or not at all.

use std::sync::Arc;

use futures_lite::future::{poll_once, zip};
use relay_core::{port::Alongside, *};
use relay_store_postgres::{PostgresStore, sqlx};
use relay_store_sqlite::{SqliteStore, rusqlite::Connection};

use crate::{faulty::*, shorthand::*, waiting::LONG, world::*};

/// A database that holds a relay and a table of the host's, whose keys are unique.
struct Shared {
    world: World,
    table: String,
    place: Place,
}

enum Place {
    Sqlite(tempfile::TempDir),
    Postgres(relay_test_postgres::FreshSchema),
}

macro_rules! on_both {
    ($($name:ident,)*) => {$(
        mod $name {
            #[test]
            fn sqlite() {
                super::$name(&super::Shared::sqlite());
            }

            #[test]
            fn postgres() {
                super::Shared::postgres().iter().for_each(super::$name);
            }
        }
    )*};
}

on_both![
    a_failure_of_the_hosts_work_undoes_the_call_and_wakes_no_one,
    a_refused_call_writes_none_of_the_hosts_rows,
    a_retry_writes_them_once,
    a_commit_that_fails_or_loses_its_reply_leaves_both_or_neither,
    other_calls_in_the_queue_are_spared_its_failure,
    a_call_that_writes_nothing_still_commits_them,
    work_that_ends_the_transaction_stores_no_call,
];

impl Shared {
    fn over(store: impl port::Store, table: String, place: Place) -> Self {
        let mut world = World::memory();
        world.store = Arc::new(store);
        let world = world.restarted();
        world.relay.prepare().unwrap();
        let shared = Self { world, table, place };
        shared.query(&format!("CREATE TABLE {} (name text PRIMARY KEY)", shared.table));
        shared
    }

    fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let store = SqliteStore::open(folder.path().join("app.db")).unwrap();
        Self::over(store, "app_rows".to_owned(), Place::Sqlite(folder))
    }

    fn postgres() -> Option<Self> {
        let schema = relay_test_postgres::fresh_schema()?;
        let store = PostgresStore::open(schema.url()).unwrap();
        let table = format!("\"{}\".app_rows", store.schema());
        Some(Self::over(store, table, Place::Postgres(schema)))
    }

    fn query(&self, sql: &str) -> Vec<String> {
        match &self.place {
            Place::Postgres(schema) => relay_test_postgres::sql(schema.url(), sql),
            Place::Sqlite(folder) => {
                let connection = Connection::open(folder.path().join("app.db")).unwrap();
                let mut statement = connection.prepare(sql).unwrap();
                statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
            }
        }
    }

    fn rows(&self) -> Vec<String> {
        self.query(&format!("SELECT name FROM {} ORDER BY name", self.table))
    }

    fn running<R: Send + 'static>(&self, sql: String) -> Alongside<R> {
        match self.place {
            Place::Sqlite(_) => relay_store_sqlite::alongside(move |connection, _| {
                Ok(connection.execute_batch(&sql)?)
            }),
            Place::Postgres(_) => relay_store_postgres::alongside(move |connection, _| {
                let script = sqlx::raw_sql(sqlx::AssertSqlSafe(sql.clone()));
                Box::pin(
                    async move { Ok(sqlx::Executor::execute(connection, script).await.map(drop)?) },
                )
            }),
        }
    }

    fn inserting<R: Send + 'static>(&self, names: &[&str]) -> Alongside<R> {
        self.running(
            names
                .iter()
                .map(|name| format!("INSERT INTO {} VALUES ('{name}');", self.table))
                .collect(),
        )
    }
}

fn note(text: &str) -> Post {
    Post::note(text).to(["b"])
}

fn a_failure_of_the_hosts_work_undoes_the_call_and_wakes_no_one(shared: &Shared) {
    let (world, store) = shared.world.faulty();
    let [a, b] = world.agents(["a", "b"]);
    let mut wait = Box::pin(b.as_async().wait(LONG));
    store.drive(&mut wait, |script| script.watches > 0);
    assert_eq!(
        code(a.call_with(note("Undone"), shared.inserting(&["1", "1"]))),
        ErrorCode::HostFailed
    );
    assert!(
        finish(poll_once(&mut wait)).is_none() && peek(&b).is_empty() && shared.rows().is_empty()
    );

    a.call_with(note("Kept"), shared.inserting(&["2"])).unwrap();
    assert!(!finish(wait).unwrap().timed_out);
    assert_eq!((texts_of(&peek(&b)), shared.rows()), (vec!["Kept"], vec!["2".to_owned()]));
    assert_eq!(world.team.doctor().unwrap().problems, []);
}

fn a_refused_call_writes_none_of_the_hosts_rows(shared: &Shared) {
    assert_eq!(
        code(shared.world.agent("a").call_with(note("To no one"), shared.inserting(&["1"]))),
        ErrorCode::NotFound
    );
    assert!(shared.rows().is_empty());
}

fn a_retry_writes_them_once(shared: &Shared) {
    let [a, _b] = shared.world.agents(["a", "b"]);
    let send =
        |name| a.call_with(note("Once").request_id("n1"), shared.inserting(&[name])).unwrap();
    assert_eq!(send("1"), send("2"));
    assert_eq!(shared.rows(), ["1"]);
}

fn a_commit_that_fails_or_loses_its_reply_leaves_both_or_neither(shared: &Shared) {
    let (world, store) = shared.world.faulty();
    let [a, b] = world.agents(["a", "b"]);
    for (name, fault) in [
        ("1", Fault::Conflict),
        ("2", Fault::ReplyLost),
        ("3", Fault::NotApplied),
        ("4", Fault::Delayed),
    ] {
        store.plan([fault]);
        assert_eq!(a.call_with(note(name), shared.inserting(&[name])).is_ok(), name != "3");
    }
    assert_eq!(texts_of(&peek(&b)), ["1", "2", "4"]);
    assert_eq!(shared.rows(), ["1", "2", "4"]);
}

fn other_calls_in_the_queue_are_spared_its_failure(shared: &Shared) {
    let (world, store) = shared.world.faulty();
    let [a, b] = world.agents(["a", "b"]);
    let a = a.as_async();
    store.plan([Fault::StallsBefore]);
    let failing = a.call_with(note("Undone"), shared.inserting(&["1", "1"]));
    let mut all =
        Box::pin(zip(zip(a.call(note("1")), a.call(note("2"))), zip(failing, a.call(note("3")))));
    store.drive(&mut all, |script| script.stalled);
    store.release();
    assert!(finish(all).1.0.is_err());
    assert_eq!(texts_of(&peek(&b)), ["1", "2", "3"]);
}

fn a_call_that_writes_nothing_still_commits_them(shared: &Shared) {
    let world = &shared.world;
    world.team.as_host().call_with(Discover::new(), shared.inserting(&["1"])).unwrap();
    assert!(!world.exists());
    world.agent("a").call_with(Discover::new(), shared.inserting(&["2"])).unwrap();
    assert_eq!(shared.rows(), ["1", "2"]);
}

fn work_that_ends_the_transaction_stores_no_call(shared: &Shared) {
    let [a, b] = shared.world.agents(["a", "b"]);
    for sql in ["COMMIT", "ROLLBACK", "COMMIT; BEGIN"] {
        assert_eq!(
            code(a.call_with(note("Undone"), shared.running(sql.to_owned()))),
            ErrorCode::Invalid,
            "{sql}"
        );
    }
    assert_eq!(peek(&b), []);
    let elsewhere = World::memory().agent("a");
    assert_eq!(
        code(elsewhere.call_with(Post::note("Undone"), shared.inserting(&["1"]))),
        ErrorCode::Invalid
    );
}
