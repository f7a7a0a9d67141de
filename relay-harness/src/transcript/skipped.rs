use std::collections::BTreeMap;

use serde::Serialize;

use crate::Unreadable;

const KINDS: usize = 256;
const KIND_CHARS: usize = 80;
const LISTED_LINES: usize = 100;

/// What a load did not turn into messages.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// Sound records, by kind: bookkeeping, unknown types and `rewound` messages. Past 256 kinds
    /// the rest count as `other`.
    pub records: BTreeMap<String, u64>,
    /// How many lines were damaged, torn or too long.
    pub damaged_lines: u64,
    /// The first 100 of those.
    pub damage: Vec<DamagedLine>,
    /// Related files, such as a subagent's, that could not be read.
    pub files: Vec<Unreadable>,
}

/// A line that holds no record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct DamagedLine {
    /// Counted from 1.
    pub line: u64,
    /// What is wrong, in words that never quote the line.
    pub cause: String,
}

impl Skipped {
    /// Counts records of a `type` and, if they have one, an inner type.
    pub(crate) fn count(&mut self, kind: Option<&str>, inner: Option<&str>, records: usize) {
        let inner = inner.into_iter().flat_map(|inner| "/".chars().chain(inner.chars()));
        let mut kind: String =
            kind.unwrap_or("untyped").chars().chain(inner).take(KIND_CHARS).collect();
        if self.records.len() >= KINDS && !self.records.contains_key(&kind) {
            kind = "other".into();
        }
        if records > 0 {
            *self.records.entry(kind).or_default() += records as u64;
        }
    }

    pub(crate) fn damaged(&mut self, line: u64, cause: String) {
        self.damaged_lines += 1;
        if self.damage.len() < LISTED_LINES {
            self.damage.push(DamagedLine { line, cause });
        }
    }
}
