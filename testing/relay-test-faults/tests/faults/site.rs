//! Where a test's store lives, and what it holds afterwards.

use std::{sync::Arc, thread, time::Duration};

use relay_core::{
    Check, Event, EventKind, Limits, Open, ReadEvents, ReadMessage,
    blocking::{Relay, SessionClient, Workspace},
    port::Store,
};
use relay_store_postgres::PostgresOptions;
use relay_store_sqlite::SqliteOptions;
use relay_test_postgres::{FreshSchema, fresh_citus_schema, fresh_schema};
use tempfile::TempDir;

use crate::worker::{Confirmed, Worker};

/// Less than any timeout that could free a dead process's lock, so a write that succeeds did not
/// depend on one.
const AT_ONCE: Duration = Duration::from_secs(8);

pub(crate) struct Site {
    pub(crate) location: String,
    home: Home,
}

enum Home {
    Folder(#[expect(dead_code, reason = "dropping it removes the folder")] TempDir),
    Schema(FreshSchema),
    Server,
}

impl Site {
    pub(crate) fn sqlite() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let location = folder.path().join("relay.db").display().to_string();
        Self { location, home: Home::Folder(folder) }
    }

    pub(crate) fn postgres() -> Option<Self> {
        let schema = fresh_schema()?;
        Some(Self { location: schema.url().into(), home: Home::Schema(schema) })
    }

    pub(crate) fn citus() -> Option<Self> {
        let schema = fresh_citus_schema()?;
        Some(Self { location: schema.url().into(), home: Home::Schema(schema) })
    }

    pub(crate) fn on_server(url: String) -> Self {
        Self { location: url, home: Home::Server }
    }

    pub(crate) fn worker(&self, name: &str) -> Worker {
        Worker::start(&self.location, name)
    }

    pub(crate) fn store(&self) -> Arc<dyn Store> {
        let location = &self.location;
        match self.home {
            Home::Folder(_) => {
                Arc::new(SqliteOptions::new().lock_timeout(AT_ONCE).open(location).unwrap())
            }
            _ => Arc::new(PostgresOptions::new().lock_timeout(AT_ONCE).open(location).unwrap()),
        }
    }

    pub(crate) fn team(&self) -> Workspace {
        let mut limits = Limits::default();
        limits.pending_messages = u32::MAX;
        limits.job_attempts = u32::MAX;
        limits.job_offer_seconds = 1;
        limits.liveness_seconds = 1;
        let relay = relay_core::Relay::builder(self.store()).limits(limits).build();
        Relay::from(relay).workspace("shop").unwrap()
    }

    pub(crate) fn session(&self, name: &str) -> SessionClient {
        self.team().open(Open::new("test", name).handle(name)).unwrap()
    }

    /// Edits the store behind the relay's back.
    pub(crate) fn edit(&self, sql: &str) {
        match &self.home {
            Home::Schema(schema) => drop(schema.sql(sql)),
            _ => rusqlite::Connection::open(&self.location).unwrap().execute_batch(sql).unwrap(),
        }
    }

    pub(crate) fn events(&self) -> Vec<Event> {
        let team = self.team();
        let mut events = Vec::new();
        while follow(&team, &mut events) {}
        events
    }

    /// The store holds each confirmed note once, under the id that was confirmed, and no other.
    pub(crate) fn assert_holds_exactly<'w>(&self, workers: impl IntoIterator<Item = &'w Worker>) {
        let confirmed: Confirmed =
            workers.into_iter().flat_map(|it| it.confirmed.clone()).collect();
        let sink = self.session("sink");
        let mut stored = Confirmed::new();
        for event in self.events() {
            if let EventKind::MessageSent { message_id, .. } = event.kind {
                let text =
                    sink.call(ReadMessage::new(&message_id).peek(true)).unwrap().message.text;
                assert_eq!(stored.insert(text.clone(), message_id.to_string()), None, "{text}");
            }
        }
        assert_eq!(stored, confirmed);
        let pending = sink.call(Check::new().peek(true)).unwrap().inbox.pending;
        assert_eq!(usize::try_from(pending), Ok(confirmed.len()));
        if let Home::Folder(_) = self.home {
            let file = rusqlite::Connection::open(&self.location).unwrap();
            let verdict = file.query_row("PRAGMA integrity_check", [], |row| row.get(0));
            assert_eq!(verdict, Ok("ok".to_owned()));
        }
    }
}

/// Reads the next page of the log, which must go on with no gap, and says whether there was one.
pub(crate) fn follow(team: &Workspace, events: &mut Vec<Event>) -> bool {
    let cursor = events.last().map_or(0, |event| event.seq);
    let page = team.call(ReadEvents::new().after(cursor)).unwrap().events;
    assert!(page.iter().zip(cursor + 1..).all(|(event, seq)| event.seq == seq), "{page:?}");
    events.extend_from_slice(&page);
    !page.is_empty()
}

pub(crate) fn notes_in(events: &[Event]) -> usize {
    events.iter().filter(|event| matches!(event.kind, EventKind::MessageSent { .. })).count()
}

pub(crate) fn until(mut holds: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if holds() {
            return;
        }
        thread::sleep(Duration::from_millis(5));
    }
    panic!("waited a minute in vain");
}
