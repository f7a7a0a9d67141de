//! The README's program, run as printed. It has a process to itself, since it writes to the current folder.

use relay_core::{ReadBacklog, blocking::Relay};
use relay_store_sqlite::SqliteStore;

mod program {
    include!("readme/program.rs");

    pub(crate) fn run() -> Result<(), Box<dyn std::error::Error>> {
        main()
    }
}

#[test]
fn the_readmes_program_does_a_job() -> Result<(), Box<dyn std::error::Error>> {
    assert!(include_str!("../../README.md").contains(include_str!("readme/program.rs")));
    let folder = tempfile::tempdir()?;
    std::env::set_current_dir(&folder)?;
    program::run()?;
    let team = Relay::new(SqliteStore::open("relay.db")?).workspace("shop")?;
    assert_eq!(team.call(ReadBacklog::new())?.counts.done, 1);
    Ok(())
}
