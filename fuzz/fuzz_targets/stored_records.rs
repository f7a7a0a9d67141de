//! Whatever a stored record or the head has been changed to, every call ends without a panic.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use relay_core::port::{Access, Changes, Revision, Store, Write, block_on};
use relay_fuzz::{Fixture, damage};

fn run(mut input: Unstructured<'_>) -> Result<()> {
    let fixture = Fixture::new();
    let rows = fixture.rows();
    for revision in 1..=input.int_in_range(1..=3)? {
        let workspace = Fixture::WORKSPACE.parse().unwrap();
        let transaction = block_on(fixture.store.begin(&workspace, Access::Write)).unwrap();
        let mut head = transaction.head().unwrap().clone();
        let mut writes = Vec::new();
        let (table, mut row) = input.choose(&rows)?.clone();
        match input.int_in_range(0..=7)? {
            7 => head.body = damage(&mut input, &head.body, &fixture.known)?.into(),
            6 => writes.push(Write::Delete(table, table.key_of(&row).to_vec())),
            _ => {
                row.body = damage(&mut input, &row.body, &fixture.known)?.into();
                writes.push(Write::Put(table, row));
            }
        }
        let changes = Changes::Update { revision: Revision(revision), head, writes };
        block_on(transaction.commit(changes)).unwrap();
    }
    if input.arbitrary()? {
        fixture.advance(3);
    }
    fixture.exercise();
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = run(Unstructured::new(data));
});
