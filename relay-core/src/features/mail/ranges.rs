//! The messages that several indexes list, merged by their `seq`.

use std::collections::BTreeSet;

use crate::{
    Result,
    frame::Tx,
    port::Direction,
    view::{Record, Scan},
};

/// What several indexes list beyond one cursor, as far as all of them have been read.
pub(crate) struct SeqRange {
    cursor: u64,
    direction: Direction,
    seqs: BTreeSet<u64>,
    /// The last `seq` of each scan that filled its page. Beyond the nearest there may be gaps.
    edges: BTreeSet<u64>,
    pub damaged: Vec<String>,
}

impl SeqRange {
    pub(crate) fn new(cursor: u64, direction: Direction) -> Self {
        Self { cursor, direction, seqs: BTreeSet::new(), edges: BTreeSet::new(), damaged: vec![] }
    }

    /// The scan as [`include`](Self::include) will make it.
    pub(crate) fn bound<T>(&self, scan: Scan<T>) -> Scan<T> {
        let scan = if self.direction == Direction::Descending { scan.descending() } else { scan };
        scan.after(self.cursor)
    }

    pub(crate) async fn include<T: Record>(
        &mut self,
        tx: &mut Tx<'_>,
        scan: Scan<T>,
        seq: fn(&T) -> u64,
    ) -> Result<()> {
        let page = tx.scan(self.bound(scan)).await?;
        self.seqs.extend(page.records.iter().map(seq));
        self.edges.extend(page.next_number());
        self.damaged.extend(page.damaged);
        Ok(())
    }

    /// Includes one that no index lists, if it is beyond the cursor.
    pub(crate) fn add(&mut self, seq: u64) {
        if seq != self.cursor && (seq > self.cursor) == (self.direction == Direction::Ascending) {
            self.seqs.insert(seq);
        }
    }

    /// How many have been read, including those beyond the nearest edge.
    pub(crate) fn len(&self) -> usize {
        self.seqs.len()
    }

    /// The messages in order, and the cursor that follows them if there may be more.
    pub(crate) fn ordered(&self) -> (Vec<u64>, Option<u64>) {
        if self.direction == Direction::Ascending {
            let edge = self.edges.first().copied();
            (self.seqs.range(..=edge.unwrap_or(u64::MAX)).copied().collect(), edge)
        } else {
            let edge = self.edges.last().copied();
            (self.seqs.range(edge.unwrap_or(0)..).rev().copied().collect(), edge)
        }
    }
}
