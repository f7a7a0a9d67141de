//! Whatever a stored record or the head has been changed to, every call ends without a panic.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use relay_core::port::{Access, Changes, Revision, Store, Write, block_on};
use relay_fuzz::Fixture;
use serde_json::{Value, json};

/// Replaces some value inside `body`, so that the record often still parses.
fn tamper(input: &mut Unstructured<'_>, body: &mut Value, known: &[String]) -> Result<()> {
    let children: Vec<&mut Value> = match body {
        Value::Object(fields) => fields.values_mut().collect(),
        Value::Array(items) => items.iter_mut().collect(),
        _ => Vec::new(),
    };
    if !children.is_empty() && input.int_in_range(0..=15)? < 15 {
        let at = input.choose_index(children.len())?;
        return tamper(input, children.into_iter().nth(at).unwrap(), known);
    }
    *body = match input.int_in_range(0..=6)? {
        0 => json!(input.choose(known)?),
        1 => json!(input.choose(&[0, 1, 2, u32::MAX.into(), i64::MAX as u64, u64::MAX])?),
        2 => json!(input.choose(&["1970-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])?),
        3 => json!(input.arbitrary::<bool>()?),
        4 => json!(input.arbitrary::<&str>()?),
        _ => serde_json::from_str(input.arbitrary()?).unwrap_or_default(),
    };
    Ok(())
}

fn damage(input: &mut Unstructured<'_>, body: &str, known: &[String]) -> Result<String> {
    if input.int_in_range(0..=7)? == 7 {
        return input.arbitrary();
    }
    let mut body = serde_json::from_str(body).unwrap_or_default();
    tamper(input, &mut body, known)?;
    Ok(body.to_string())
}

fn run(mut input: Unstructured<'_>) -> Result<()> {
    let fixture = Fixture::new();
    let rows = fixture.rows();
    for revision in 1..=input.int_in_range(1..=3)? {
        let workspace = Fixture::WORKSPACE.parse().unwrap();
        let transaction = block_on(fixture.store.begin(&workspace, Access::Write)).unwrap();
        let (mut head, mut writes) = (transaction.head().unwrap().clone(), Vec::new());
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

libfuzzer_sys::fuzz_target!(|data: &[u8]| _ = run(Unstructured::new(data)));
