//! The stored rows, read and damaged behind the engine's back.

use std::cell::Cell;

use relay_core::{blocking::block_on, port::*};

use crate::world::World;

thread_local! {
    /// Whether the test on this thread has broken the invariants on purpose.
    static TAMPERED: Cell<bool> = const { Cell::new(false) };
}

impl World {
    /// Runs a test. Whatever it leaves must then be sound, and survive a move to another store.
    pub(crate) fn run(self, test: fn(Self)) {
        TAMPERED.set(false);
        test(self.restarted());
        if !TAMPERED.get() && self.exists() {
            assert_eq!(self.team.doctor().unwrap().problems, []);
            let copy = Self::memory();
            let export = self.exported();
            copy.team.import(export.as_bytes()).unwrap();
            assert_eq!(copy.exported(), export);
        }
    }

    pub(crate) fn exported(&self) -> String {
        let mut export = Vec::new();
        self.team.export(&mut export).unwrap();
        String::from_utf8(export).unwrap()
    }

    pub(crate) fn tables(&self) -> &'static [&'static Table] {
        let (spied, store) = self.faulty();
        block_on(spied.relay.as_async().prepare()).unwrap();
        store.script().schema.unwrap().tables
    }

    pub(crate) fn table(&self, name: &str) -> &'static Table {
        self.tables().iter().find(|table| table.name == name).unwrap()
    }

    fn transaction(&self, access: Access) -> Box<dyn Transaction> {
        block_on(self.store.begin(self.team.as_async().id(), access)).unwrap()
    }

    pub(crate) fn rows(&self, table: &str) -> Vec<Row> {
        let table = self.table(table);
        let all = Read::scan(table, &table.key, Vec::new(), 1_000_000);
        block_on(self.transaction(Access::Snapshot).load(&[all])).unwrap().concat()
    }

    /// The head and every row, as text.
    pub(crate) fn dump(&self) -> String {
        let rows: Vec<_> = self.tables().iter().flat_map(|table| self.rows(table.name)).collect();
        format!("{:?} {rows:?}", self.transaction(Access::Read).head())
    }

    pub(crate) fn row_count(&self) -> usize {
        self.tables().iter().map(|table| self.rows(table.name).len()).sum()
    }

    /// Commits `writes`, and the head's body as `edit` leaves it.
    pub(crate) fn tamper(&self, writes: Vec<Write>, edit: impl FnOnce(&str) -> String) {
        TAMPERED.set(true);
        let transaction = self.transaction(Access::Write);
        let mut head = transaction.head().unwrap().clone();
        head.body = edit(&head.body).into();
        let revision = Revision(transaction.revision().0.wrapping_add(1));
        block_on(transaction.commit(Changes::Update { revision, head, writes })).unwrap();
    }

    /// Rewrites the body of the first row that holds `marker`.
    pub(crate) fn edit_row(&self, table: &str, marker: &str, edit: impl FnOnce(&str) -> String) {
        let mut row = self.rows(table).into_iter().find(|row| row.body.contains(marker)).unwrap();
        row.body = edit(&row.body).into();
        self.tamper(vec![Write::Put(self.table(table), row)], str::to_owned);
    }

    pub(crate) fn damage(&self, table: &str, marker: &str) {
        self.edit_row(table, marker, |_| r#"{"torn":true}"#.to_owned());
    }
}
