//! The SQLite store, on real files.
#![allow(clippy::unwrap_used, clippy::panic)]

mod backups;
mod files;
mod hosts;
mod locking;
mod notes;
mod read_only;
mod shared_file;
mod tampering;
mod watching;

#[test]
fn it_passes_the_adapter_suite() {
    relay_core::conformance::run(|| {
        let folder = tempfile::tempdir().unwrap();
        move || relay_store_sqlite::SqliteStore::open(folder.path().join("relay.db")).unwrap()
    })
    .unwrap();
}
