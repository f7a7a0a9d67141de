//! What one transaction at a time can show.

use futures_lite::future::poll_once;

use super::{
    subject::{
        Outcome, Subject, bodies, everything, new_revision, pair_bodies, same, unless_conflict,
        wait,
    },
    tables::{INTS, ORDER, TEXTS, USER, order, pair, puts, user},
};
use crate::port::{Access, Changes, Head, Read, Revision, Row, Timestamp, Transaction, Write};

pub(super) fn round_trip(it: &Subject) -> Outcome {
    same("the revision in a new store", it.ready()?.revision()?, Revision::INITIAL)?;
    same("the head of an absent workspace", it.head()?, None)?;
    same("the rows of an absent workspace", it.bodies()?, Vec::new())?;

    let large = format!("\"{}\"", "長い".repeat(200_000));
    let awkward = r#" { "b":1.0, "a":"\u0000\ud83d\ude00'\\", "b":1e999 } "#;
    for (body, due_at) in [(awkward, Some(0)), (&large, Some(i64::MAX)), ("{}", None)] {
        let head = Head { due_at: due_at.map(Timestamp::from_millis), body: body.into() };
        let revision = new_revision();
        let writes = puts(&USER, [user("a", body)]);
        it.commit(Changes::Update { revision, head: head.clone(), writes })?;
        for access in [Access::Read, Access::Snapshot, Access::Write] {
            let mut transaction = it.begin(access)?;
            same("the revision", transaction.revision(), revision)?;
            same("the head", transaction.head(), Some(&head))?;
            let found = wait(transaction.load(&[Read::get(&USER, vec!["a".into()])]))?;
            same("a row", found, vec![vec![user("a", body)]])?;
        }
    }

    // Text that does not compress, as near to the limit of an index entry as may be.
    let long: String = (0..62).map(|_| format!("{:016x}", new_revision().0)).collect();
    let cells = TEXTS.iter().copied().chain([long.as_str()]).zip(INTS.iter().cycle());
    let rows: Vec<_> = cells.map(|(text, &int)| order(text, int, Some(text), Some(int))).collect();
    it.write(puts(&ORDER, rows.clone()))?;
    let reads: Vec<_> =
        rows.iter().map(|row| Read::get(&ORDER, ORDER.key_of(row).into())).collect();
    same("rows by key", it.load(&reads)?, rows.into_iter().map(|row| vec![row]).collect())?;
    same("a load of nothing", it.load(&[])?, Vec::new())?;

    let delete = |key: &str| Write::Delete(&USER, vec![key.into()]);
    it.write(vec![delete("a"), delete("never there")])?;
    same("a deleted row", it.read(Read::get(&USER, vec!["a".into()]))?, Vec::new())?;
    let revision = it.write(Vec::new())?;
    same("the revision after a commit of no rows", it.revision()?, revision)
}

pub(super) fn dropped_transaction(it: &Subject) -> Outcome {
    let absent = it.ready()?.revision()?;
    let other = it.prepared_again()?;
    drop(it.begin(Access::Write)?);
    same("a workspace that was only begun", (other.revision()?, other.head()?), (absent, None))?;
    let revision = other.write(pair("1"))?;

    // More rounds than a pool has connections, to find one that is never given back.
    let reads = everything();
    for access in [Access::Write, Access::Read, Access::Snapshot].repeat(25) {
        drop(wait(poll_once(it.store.begin(&it.main, access))));
        let mut transaction = it.begin(access)?;
        drop(wait(poll_once(transaction.load(&reads))));
    }
    let held = other.begin(Access::Write)?;
    drop(wait(poll_once(it.store.begin(&it.main, Access::Write))));
    drop(held);
    same("the revision", it.revision()?, revision)?;
    other.write(pair("2"))?;
    same("the rows", it.bodies()?, pair_bodies("2"))?;
    it.write(pair("3")).map(drop)
}

pub(super) fn isolation(it: &Subject) -> Outcome {
    it.ready()?;
    let longest = "w".repeat(128);
    let names = ["a", "A", "ab", "a_", "a.b", "1", "01", &longest];
    let mut revisions = Vec::new();
    for name in names {
        same("the rows of an untouched workspace", it.at(name)?.bodies()?, Vec::new())?;
        revisions.push(it.at(name)?.write(pair(&format!("{name:?}")))?);
    }
    let key = vec!["a".into(), 1.into()];
    it.write(vec![Write::Delete(&ORDER, key), Write::Delete(&USER, vec!["a".into()])])?;
    for (name, revision) in names.into_iter().zip(revisions) {
        let found = (it.at(name)?.revision()?, it.at(name)?.bodies()?);
        same(&format!("workspace {name}"), found, (revision, pair_bodies(&format!("{name:?}"))))?;
    }
    Ok(())
}

pub(super) fn consistent_loads(it: &Subject) -> Outcome {
    across_commits(it, Access::Read, |transaction| {
        unless_conflict(wait(transaction.load(&everything())))
    })
}

pub(super) fn snapshot(it: &Subject) -> Outcome {
    across_commits(it, Access::Snapshot, |transaction| {
        Ok(Some(wait(transaction.load(&everything()))?))
    })
}

type Load = fn(&mut dyn Transaction) -> Outcome<Option<Vec<Vec<Row>>>>;

/// Keeps a transaction open from before each of a creation, an update and a purge.
fn across_commits(it: &Subject, access: Access, load: Load) -> Outcome {
    let mut open = Vec::new();
    let writer = it.ready()?.prepared_again()?;
    let mut rows = Vec::new();
    for next in [Some("1"), Some("2"), None] {
        open.push((it.begin(access)?, rows));
        rows = next.map(pair_bodies).unwrap_or_default();
        next.map_or_else(|| writer.purge(), |body| writer.write(pair(body)))?;
        for (transaction, then) in &mut open {
            if let Some(found) = load(transaction.as_mut())? {
                same("a load after another's commit", &bodies(found), then)?;
            }
        }
    }
    // A reader must not queue behind a writer either.
    let _writing = writer.begin(Access::Write)?;
    it.begin(access).map(drop)
}
