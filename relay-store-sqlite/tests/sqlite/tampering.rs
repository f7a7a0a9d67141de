//! Rows that someone has edited by hand.

use relay_core::port::*;

use crate::notes::*;

#[test]
fn a_tampered_row_is_returned_once_among_its_neighbours() {
    let edits = [
        "body = x'ff00fe'",
        "body = CAST(x'7bff7d' AS TEXT)",
        "body = 1.5",
        "rank = 'high'",
        "rank = 2.5",
        "rank = x'01'",
        "id = x'62'",
        "id = CAST(x'62ff' AS TEXT)",
    ];
    for edit in edits {
        let (_folder, path) = scratch();
        let store = open(&path);
        for (id, rank) in [("a", 1), ("b", 2), ("c", 3)] {
            commit(&store, note(id, rank, "{}"));
        }
        let outside = rusqlite::Connection::open(&path).unwrap();
        outside.execute(&format!("UPDATE notes SET {edit} WHERE id = 'b'"), []).unwrap();
        for index in [&NOTES.key, &NOTES.indexes[0]] {
            let first = Read::scan(&NOTES, index, vec![], 1);
            for first in [first.clone(), first.descending()] {
                let next =
                    |row: &Row| load(&store, first.clone().after(index.entry_of(row)?)).pop();
                let pages = std::iter::successors(load(&store, first.clone()).pop(), next);
                assert_eq!(pages.take(9).count(), 3, "{edit}: {first:?}");
            }
        }
    }
}

#[test]
fn a_tampered_head_is_returned_and_can_be_replaced() {
    let (_folder, path) = scratch();
    let store = open(&path);
    commit(&store, note("a", 1, "{}"));
    let sql = "UPDATE workspaces SET revision = 'x', due_at = 'soon', body = x'ff'";
    rusqlite::Connection::open(&path).unwrap().execute(sql, []).unwrap();
    let head = block_on(store.begin(&shop(), Access::Read)).unwrap().head().cloned();
    assert_eq!(head, Some(Head { due_at: None, body: "\u{fffd}".into() }));
    let due = || block_on(store.workspaces(&WorkspaceQuery::ByDueTime { after: None, limit: 9 }));
    assert_eq!(due(), Ok(vec![]));
    commit(&store, note("a", 1, "{}"));
    assert_eq!(due(), Ok(vec![(shop(), Some(Timestamp::from_millis(5)))]));
}
