//! Putting each record after its parent, which is not always where it was written.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use super::tree::Record;

/// The records in the order of the file, except that one whose parent comes later follows that.
pub(super) fn parents_first(records: Vec<Record>) -> impl Iterator<Item = Record> {
    let mut first_with = HashMap::new();
    for (at, record) in records.iter().enumerate() {
        first_with.entry(record.uuid.as_deref()).or_insert(at);
    }
    first_with.remove(&None);
    let mut children = vec![Vec::new(); records.len()];
    let mut ready = BinaryHeap::new();
    for (at, record) in records.iter().enumerate() {
        match first_with.get(&record.parent.as_deref()) {
            Some(&parent) if parent != at => children[parent].push(Reverse(at)),
            _ => ready.push(Reverse(at)),
        }
    }

    let mut records: Vec<_> = records.into_iter().map(Some).collect();
    // What is left when none is ready hangs from a circle.
    let mut rest = 0..records.len();
    std::iter::from_fn(move || {
        loop {
            let at = ready.pop().map(|Reverse(at)| at).or_else(|| rest.next())?;
            if let Some(record) = records[at].take() {
                ready.extend(std::mem::take(&mut children[at]));
                return Some(record);
            }
        }
    })
}
