//! Workspaces and schemas as they come, go and grow.

use super::{
    subject::{Outcome, Subject, ensure, new_revision, pair_bodies, race, same, wait, whole},
    tables::{GROWN, GROWN_USER, ORDER, SCHEMA, TABLE, USER, pair, puts, user},
};
use crate::port::{
    Changes, Head, Read, Revision, Row, Schema, StoreError, Timestamp, Value, WorkspaceQuery,
};

pub(super) fn purge(it: &Subject) -> Outcome {
    let neighbour = it.ready()?.at("main2")?;
    let revision = neighbour.write(pair("1"))?;
    it.write(pair("2"))?;
    set_timer(it, Some(5))?;
    it.purge()?;
    same("the head", it.head()?, None)?;
    same("the workspaces", list(it, Order::ById, 9)?, vec![("main2".into(), None)])?;
    same("the timers", list(it, Order::ByDueTime, 9)?, Vec::new())?;
    it.write(Vec::new())?;
    same("the rows of a workspace that was created again", it.bodies()?, Vec::new())?;
    same(
        "its neighbour",
        (neighbour.revision()?, neighbour.bodies()?),
        (revision, pair_bodies("1")),
    )
}

pub(super) fn absent_revision(it: &Subject) -> Outcome {
    let other = it.ready()?.prepared_again()?;
    let mut past = vec![it.revision()?];
    for is_present in [true, false, true] {
        if is_present {
            past.push(it.write(pair("1"))?);
        }
        let purged = it.purge()?;
        same("the revision after a purge", other.revision()?, purged)?;
        it.at("elsewhere")?.write(Vec::new())?;
        it.at("elsewhere")?.purge()?;
        ensure(!past.contains(&other.revision()?), "a revision from before a purge came back")?;
        past.push(purged);
    }
    Ok(())
}

pub(super) fn listing(it: &Subject) -> Outcome {
    same("the workspaces of a new store", list(it.ready()?, Order::ById, 9)?, Vec::new())?;
    let mut expected = Vec::new();
    for (name, at) in ["b", "a_b", "B", "a.b", "a-b", "ab", "a", "9", "10"].into_iter().zip(0..) {
        let due_at = (at % 2 == 0).then_some(at);
        set_timer(&it.at(name)?, due_at)?;
        expected.push((name.to_owned(), due_at));
    }
    expected.sort();
    for page in [1, 4, usize::MAX] {
        same("the workspaces", &list(it, Order::ById, page)?, &expected)?;
    }
    Ok(())
}

pub(super) fn due_timers(it: &Subject) -> Outcome {
    it.ready()?;
    let first =
        [("a", Some(900)), ("b", Some(1000)), ("C", Some(1000)), ("d", None), ("e", Some(1))];
    let then = [("a", Some(1 << 41)), ("b", Some(1000)), ("d", Some(0)), ("e", None)];
    for (name, due_at) in first.into_iter().chain(then) {
        set_timer(&it.at(name)?, due_at)?;
    }
    let expected = [("d", 0), ("C", 1000), ("b", 1000), ("a", 1 << 41)];
    let expected = expected.map(|(name, at)| (name.to_owned(), Some(at))).to_vec();
    for page in [1, 2, usize::MAX] {
        same("the timers", &list(it, Order::ByDueTime, page)?, &expected)?;
    }
    Ok(())
}

pub(super) fn reopening(it: &Subject) -> Outcome {
    let (purged, revision) = {
        let first = it.prepared_again()?;
        first.write(pair("1"))?;
        (first.at("gone")?.purge()?, set_timer(&first, Some(7))?)
    };
    let second = it.prepared_again()?;
    second.ready()?;
    same("the workspace", (second.revision()?, second.bodies()?), (revision, pair_bodies("1")))?;
    same("the timers", list(&second, Order::ByDueTime, 9)?, vec![("main".into(), Some(7))])?;
    same("the revision of absence", second.at("gone")?.revision()?, purged)
}

pub(super) fn second_open(it: &Subject) -> Outcome {
    let second = it.ready()?.prepared_again()?;
    for (writer, reader, body) in [(it, &second, "1"), (&second, it, "2")] {
        let revision = writer.write(pair(body))?;
        same(
            "what the other one sees",
            (reader.revision()?, reader.bodies()?),
            (revision, pair_bodies(body)),
        )?;
    }
    Ok(())
}

pub(super) fn new_index(it: &Subject) -> Outcome {
    /// More than an adapter that fills an index in pages would put in one.
    const ROWS: usize = 1_200;
    let workspaces = [it.ready()?.at("main")?, it.at("neighbour")?];
    let keys: Vec<_> = (0..ROWS).map(|nth| format!("{nth:04}")).collect();
    for workspace in &workspaces {
        workspace.write(puts(&USER, keys.iter().map(|key| user(key, key))))?;
    }
    wait(it.store.prepare(&GROWN))?;
    let by = |at: usize| Read::scan(&GROWN_USER, &GROWN_USER.indexes[at], Vec::new(), ROWS + 1);
    for workspace in &workspaces {
        let found: Vec<_> = workspace.read(by(1))?.iter().map(|row| row.body.to_string()).collect();
        same("old rows in a new index of an old column", &found, &keys)?;
        same(
            "old rows in an index of a new column, where they are null",
            workspace.read(by(0))?,
            Vec::new(),
        )?;
    }
    Ok(())
}

pub(super) fn schema_growth(it: &Subject) -> Outcome {
    race(6, |_| it.prepared_again().map(drop))?;
    let revision = it.ready()?.write(pair("1"))?;
    let before = it.read(whole(&ORDER))?;
    race(6, |_| Ok(wait(it.another().store.prepare(&GROWN))?))?;
    wait(it.store.prepare(&GROWN))?;
    same("what was there", (it.revision()?, it.read(whole(&ORDER))?), (revision, before))?;

    let grown = |key, limit| Row { cells: vec![Value::from(key), limit], ..user(key, "1") };
    let old = grown("a", Value::Null);
    let new = grown("b", Value::Int(4));
    let in_new_table = Row { cells: vec![Value::Int(1)], body: "1".into() };
    it.write([puts(&GROWN_USER, [new.clone()]), puts(&TABLE, [in_new_table.clone()])].concat())?;
    let by = |at: usize| Read::scan(&GROWN_USER, &GROWN_USER.indexes[at], Vec::new(), 9);
    let reads = [whole(&GROWN_USER), by(0), by(1), whole(&TABLE)];
    let both = vec![old, new.clone()];
    let expected = vec![both.clone(), vec![new], both, vec![in_new_table]];
    same("the grown tables", &it.load(&reads)?, &expected)?;

    let older = it.prepared_again()?;
    same("the grown tables after an older `prepare`", &it.load(&reads)?, &expected)?;
    older.purge()?;
    it.write(Vec::new())?;
    same("the grown tables after an older program's purge", it.load(&reads)?.concat(), Vec::new())
}

pub(super) fn newer_format(it: &Subject) -> Outcome {
    let revision = it.ready()?.write(pair("1"))?;
    let newer = Schema::new(3, SCHEMA.tables);
    wait(it.store.prepare(&newer))?;
    for (store, older) in
        [(it.another().store, SCHEMA), (it.store.clone(), Schema::new(2, GROWN.tables))]
    {
        let refusal = StoreError::newer_format(3, older.format);
        same("`prepare` for an older format", wait(store.prepare(&older)), Err(refusal))?;
    }
    let current = it.another();
    wait(current.store.prepare(&newer))?;
    same("the workspace", (current.revision()?, current.bodies()?), (revision, pair_bodies("1")))
}

fn set_timer(it: &Subject, due_at: Option<i64>) -> Outcome<Revision> {
    let head = Head { due_at: due_at.map(Timestamp::from_millis), body: "{}".into() };
    it.commit(Changes::Update { revision: new_revision(), head, writes: Vec::new() })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    ById,
    ByDueTime,
}

/// Pages through the workspaces.
fn list(it: &Subject, order: Order, limit: usize) -> Outcome<Vec<(String, Option<i64>)>> {
    let mut all = Vec::new();
    let mut last = None;
    loop {
        let query = match last {
            _ if order == Order::ById => {
                WorkspaceQuery::ById { after: last.map(|(id, _)| id), limit }
            }
            Some((id, Some(at))) => WorkspaceQuery::ByDueTime { after: Some((at, id)), limit },
            _ => WorkspaceQuery::ByDueTime { after: None, limit },
        };
        let page = wait(it.store.workspaces(&query))?;
        ensure(page.len() <= limit, "a page of workspaces went past its limit")?;
        all.extend(page.iter().map(|(id, at)| (id.to_string(), at.map(Timestamp::millis))));
        ensure(all.len() < 100, "the pages of workspaces never end")?;
        if page.len() < limit {
            return Ok(all);
        }
        last = page.last().cloned();
    }
}
