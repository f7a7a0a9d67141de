//! What recent commits have changed, so that another engine can keep the rest of its cache.
//!
//! It is kept in the head, and only while several engines write. It may name more than has changed,
//! which costs a read, and never less. Being stored, its hash must never change.

use serde::{Deserialize, Serialize};

use super::stable_hash;
use crate::port::{Index, Read, Revision, Table, Value, Write};

/// The most commits, and the most spots among them, that a head keeps.
const COMMITS: usize = 12;
const SPOTS: usize = 128;

/// A short hash of a table, or of the rows of one index that start with one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Spot(u16);

impl Spot {
    fn of(parts: [&[u8]; 3]) -> Self {
        let [a, b, c, d, e, f, g, h] = stable_hash(parts.into_iter().flatten()).to_le_bytes();
        Self(u16::from_le_bytes([a ^ c ^ e ^ g, b ^ d ^ f ^ h]))
    }

    pub(super) fn of_table(table: &str) -> Self {
        Self::of([table.as_bytes(), &[], &[]])
    }

    fn in_index(table: &str, index: &str, first: Option<&Value>) -> Self {
        let [table_name, index] = [table, index].map(str::as_bytes);
        match first {
            Some(Value::Int(number)) => Self::of([table_name, index, &number.to_le_bytes()]),
            Some(Value::Text(text)) => Self::of([table_name, index, text.as_bytes()]),
            Some(Value::Null) | None => Self::of_table(table),
        }
    }

    pub(super) fn of_row(table: &str, key: &[Value]) -> Self {
        Self::in_index(table, "key", key.first())
    }

    /// Where any row that comes to be within `read` is.
    pub(super) fn of_read(read: &Read) -> Self {
        Self::in_index(read.table.name, read.index.name, read.prefix.first())
    }
}

/// Where some writes fell, in order.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Footprint(Vec<Spot>);

impl Footprint {
    fn of(writes: &[Write]) -> Self {
        let mut spots = Vec::new();
        for write in writes {
            let (table, key, cells): (&Table, &[Value], &[Value]) = match write {
                Write::Put(table, row) => (table, table.key_of(row), &row.cells),
                Write::Delete(table, key) => (table, key, &[]),
            };
            let place = |index: &Index| {
                let first = index.columns.first().and_then(|&at| cells.get(at));
                Spot::in_index(table.name, index.name, first)
            };
            spots.extend([Spot::of_table(table.name), Spot::of_row(table.name, key)]);
            spots.extend(table.indexes.iter().map(place));
        }
        Self::sorted(spots)
    }

    fn sorted(mut spots: Vec<Spot>) -> Self {
        spots.sort_unstable();
        spots.dedup();
        Self(spots)
    }

    pub(super) fn covers(&self, spot: Spot) -> bool {
        self.0.binary_search(&spot).is_ok()
    }
}

/// The latest commits of a workspace, with none left out between them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Footprints {
    /// Oldest first, each with the revision that it was made from, and with no spot of a later one.
    commits: Vec<(i64, Footprint)>,
    /// The revision that the last one made. A commit that does not record itself leaves it behind.
    end: i64,
}

impl Footprints {
    pub(crate) fn record(&mut self, base: Revision, revision: Revision, writes: &[Write]) {
        if self.end != base.0 || writes.len() > SPOTS {
            self.commits.clear();
        }
        self.end = revision.0;
        if writes.len() > SPOTS {
            return;
        }
        let latest = Footprint::of(writes);
        for (_, earlier) in &mut self.commits {
            earlier.0.retain(|&spot| !latest.covers(spot));
        }
        self.commits.push((base.0, latest));
        let spots =
            |commits: &[(i64, Footprint)]| commits.iter().map(|(_, it)| it.0.len()).sum::<usize>();
        while self.commits.len() > COMMITS || spots(&self.commits) > SPOTS {
            self.commits.remove(0);
        }
    }

    /// Whether the next commits are likely to write to this table, as any may if none is known.
    pub(crate) fn is_busy(&self, table: &Table) -> bool {
        let spot = Spot::of_table(table.name);
        self.commits.is_empty() || self.commits.iter().any(|(_, it)| it.covers(spot))
    }

    /// All that has been written from one revision to another, if that is known.
    pub(crate) fn between(&self, from: Revision, to: Revision) -> Option<Footprint> {
        let first = self.commits.iter().position(|(base, _)| *base == from.0)?;
        let spots = self.commits[first..].iter().flat_map(|(_, it)| &it.0);
        (self.end == to.0).then(|| Footprint::sorted(spots.copied().collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::port::Column;

    static NOTES: Table = Table::new("notes", &[Column::int("id")], 1, &[]);

    fn record(footprints: &mut Footprints, base: i64, ids: impl IntoIterator<Item = i64>) {
        let writes =
            Vec::from_iter(ids.into_iter().map(|id| Write::Delete(&NOTES, vec![id.into()])));
        footprints.record(Revision(base), Revision(base + 1), &writes);
    }

    fn changed(footprints: &Footprints, from: i64, to: i64) -> Option<Vec<i64>> {
        let footprint = footprints.between(Revision(from), Revision(to))?;
        Some((0..5).filter(|&id| footprint.covers(Spot::of_row("notes", &[id.into()]))).collect())
    }

    #[test]
    fn what_has_changed_is_known_only_across_commits_that_all_recorded_themselves() {
        let mut footprints = Footprints::default();
        record(&mut footprints, 1, [1, 2]);
        record(&mut footprints, 2, [2, 3]);
        assert_eq!(changed(&footprints, 1, 3), Some(vec![1, 2, 3]));
        assert_eq!(changed(&footprints, 2, 3), Some(vec![2, 3]));
        assert_eq!([changed(&footprints, 0, 3), changed(&footprints, 1, 4)], [None, None]);

        record(&mut footprints, 4, [4]);
        assert_eq!([changed(&footprints, 2, 5), changed(&footprints, 4, 5)], [None, Some(vec![4])]);
    }

    #[test]
    fn a_head_keeps_only_so_many_commits_and_spots() {
        let mut footprints = Footprints::default();
        (0..20).for_each(|base| record(&mut footprints, base, [1]));
        assert_eq!(
            [changed(&footprints, 7, 20), changed(&footprints, 8, 20)],
            [None, Some(vec![1])]
        );
        for count in [128, 129] {
            record(&mut footprints, 20, 0..count);
            assert_eq!(footprints.commits, []);
        }
    }

    #[test]
    fn the_hash_is_the_one_that_heads_were_stored_with() {
        assert_eq!(Spot::of_row("notes", &["a".into()]), Spot(46_995));
    }
}
