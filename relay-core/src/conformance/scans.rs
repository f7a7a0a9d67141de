//! The order and the limits of what a scan returns.

use super::{
    model::Model,
    subject::{Outcome, Subject, everything, same, whole},
    tables::{INTS, ORDER, TEXTS, USER, order, puts, user},
};
use crate::port::{Read, Row, Value, Write};

pub(super) fn key_order(it: &Subject) -> Outcome {
    let mut writes = puts(&ORDER, INTS.iter().rev().map(|&int| order("", int, None, Some(!int))));
    let by_text = TEXTS.iter().zip(0..).map(|(text, at)| order("t", at, Some(text), Some(0)));
    writes.extend(puts(&ORDER, by_text));
    writes.extend(puts(&USER, TEXTS.iter().map(|text| user(text, "{}"))));
    let mut model = Model::default();
    model.write(it.ready()?, writes)?;
    model.agrees(it, &everything())
}

pub(super) fn bounds(it: &Subject) -> Outcome {
    let texts = ["", "a", "ab", "b"];
    let ints = [i64::MIN, 1, i64::MAX];
    let mut rows = Vec::new();
    for (group, text) in texts.iter().enumerate() {
        for (at, &int) in ints.iter().enumerate() {
            rows.push(order(text, int, Some(texts[(group + at) % 3]), Some(ints[at % 2])));
        }
    }
    // The last lies between stored values, so a bound need not name a row.
    let mut probes = vec![rows[0].clone(), rows[4].clone(), rows[11].clone()];
    probes.push(order("aa", 0, Some("a"), Some(0)));
    let mut model = Model::default();
    model.write(it.ready()?, puts(&ORDER, rows))?;

    for index in ORDER.indexes.iter().chain([&ORDER.key]) {
        for entry in probes.iter().filter_map(|probe| index.entry_of(probe)) {
            for (fixed, end) in (0..=entry.len()).flat_map(|end| (0..=end).map(move |at| (at, end)))
            {
                let (prefix, bound) = entry[..end].split_at(fixed);
                let scan =
                    |limit| Read::scan(&ORDER, index, prefix.into(), limit).after(bound.into());
                let reads = [1, 2, usize::MAX].map(|limit| [scan(limit), scan(limit).descending()]);
                model.agrees(it, reads.as_flattened())?;
            }
        }
    }

    let many: Vec<_> = (0..3000).map(|at| user(&format!("{at:04}"), "{}")).collect();
    it.write(puts(&USER, many.clone()))?;
    same("a long scan", it.read(whole(&USER))?, many)
}

pub(super) fn indexes(it: &Subject) -> Outcome {
    let put = |index, from, limit| Write::Put(&ORDER, order("g", index, from, limit));
    let reworded = Row { body: "[]".into(), ..order("g", 1, Some("z"), Some(5)) };
    let steps = [
        vec![put(1, Some("x"), Some(1)), put(2, None, Some(2)), put(3, Some("x"), None)],
        vec![put(1, Some("z"), Some(5)), put(2, Some("y"), Some(2))],
        vec![Write::Put(&ORDER, reworded)],
        vec![put(1, None, None), put(3, Some(""), Some(0))],
        vec![Write::Delete(&ORDER, vec!["g".into(), 2.into()]), put(4, Some("y"), Some(2))],
    ];
    let by_from = |from: &str| Read::scan(&ORDER, &ORDER.indexes[0], vec![Value::from(from)], 9);
    let reads = [everything(), ["", "x", "y", "z"].map(by_from).into()].concat();
    let mut model = Model::default();
    it.ready()?;
    for writes in steps {
        model.write(it, writes)?;
        model.agrees(it, &reads)?;
    }
    Ok(())
}
