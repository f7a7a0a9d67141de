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
    /// How many of `records` are more than bookkeeping.
    #[serde(skip)]
    pub(crate) omitted: BTreeMap<Omission, u64>,
}

/// What a record holds that is not in the messages, though someone may have written it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Omission {
    Rewound,
    UnsentPrompt,
    EncryptedSummary,
    ScreenOnly,
    Attached,
    Unknown,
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

    /// Counts a record that is more than bookkeeping.
    pub(crate) fn omit(&mut self, what: Omission, kind: Option<&str>, inner: Option<&str>) {
        self.count(kind, inner, 1);
        self.reclassify(what);
    }

    /// The same for one that has been counted already.
    pub(crate) fn reclassify(&mut self, what: Omission) {
        *self.omitted.entry(what).or_default() += 1;
    }

    /// The records that hold nothing which a person, a model or a tool wrote, or only a copy of it.
    pub(crate) fn bookkeeping(&self) -> u64 {
        self.records.values().sum::<u64>().saturating_sub(self.omitted.values().sum())
    }

    pub(crate) fn damaged(&mut self, line: u64, cause: String) {
        self.damaged_lines += 1;
        if self.damage.len() < LISTED_LINES {
            self.damage.push(DamagedLine { line, cause });
        }
    }
}
