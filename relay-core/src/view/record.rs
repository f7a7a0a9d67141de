//! Records: how typed values become rows, and how they are asked for.

use std::{
    any::Any,
    marker::PhantomData,
    sync::{Arc, OnceLock},
};

use relay_protocol::{Error, ErrorCode, Timestamp};
use serde::{Serialize, de::DeserializeOwned};

use super::findings::Findings;
use crate::{
    port::{Index, Key, Read, Row, Table, Value},
    text,
};

/// A kind of stored value.
pub(crate) trait Record:
    Clone + Serialize + DeserializeOwned + Send + Sync + 'static
{
    const TABLE: &'static Table;
    /// Whether one function alone stores this kind, so that no rule may put it directly.
    const HAS_OWN_WRITER: bool = false;
    /// When one is due, if this kind can be. Its timer follows from that.
    const DUE_AT: Option<DueAt<Self>> = None;
    /// The sessions that it names.
    const SESSIONS: &'static [Tie] = &[];

    /// One value for each of the table's columns.
    fn cells(&self) -> Key;

    /// What else holds of it in a sound workspace, for `relay doctor`.
    fn check(&self, _it: &mut Findings<'_>) {}

    fn primary_key(&self) -> Key {
        let mut key = self.cells();
        key.truncate(Self::TABLE.key.columns.len());
        key
    }

    /// The read of the record with this key.
    fn at(key: impl IntoKey) -> Read {
        Read::get(Self::TABLE, key.key())
    }

    /// Up to `limit` records whose key starts with `prefix`.
    fn under(prefix: impl IntoKey, limit: usize) -> Scan<Self> {
        Self::by(&Self::TABLE.key, prefix, limit)
    }

    /// Up to `limit` records whose entry in `index` starts with `prefix`.
    fn by(index: &'static Index, prefix: impl IntoKey, limit: usize) -> Scan<Self> {
        Scan(Read::scan(Self::TABLE, index, prefix.key(), limit.max(1)), PhantomData)
    }
}

pub(crate) type DueAt<T> = fn(&T) -> Option<Timestamp>;

/// How a record names a session: as the first column of one of its indexes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Tie {
    /// The session must be there, and is not removed while the index lists the record.
    Needs(&'static Index),
    /// The same, but that the column may also hold other names.
    Mentions(&'static Index),
    /// The session is the record's whole key, and the record is removed with it.
    PartOf,
}

impl Tie {
    /// The index whose entries keep a session from being removed.
    pub(crate) fn index(&self) -> Option<&'static Index> {
        match self {
            Self::Needs(index) | Self::Mentions(index) => Some(index),
            Self::PartOf => None,
        }
    }

    /// The key of the session that a row with these cells cannot do without.
    pub(crate) fn needed(&self, cells: &[Value]) -> Option<Key> {
        let column = match self {
            Self::Needs(index) => *index.columns.first()?,
            Self::Mentions(_) => return None,
            Self::PartOf => 0,
        };
        cells.get(column).filter(|cell| **cell != Value::Null).map(|cell| vec![cell.clone()])
    }
}

/// Something that a column can hold.
pub(crate) trait Cell {
    fn cell(self) -> Value;
}

macro_rules! text_cells {
    ($($kind:ty),*) => {$(
        impl Cell for &$kind {
            fn cell(self) -> Value {
                Value::Text(self.into())
            }
        }
    )*};
}

text_cells!(
    str,
    relay_protocol::ApprovalId,
    relay_protocol::GroupId,
    relay_protocol::ScheduleId,
    relay_protocol::UserQuestionId,
    relay_protocol::EffectId,
    relay_protocol::Handle,
    relay_protocol::InvitationId,
    relay_protocol::MemberId,
    relay_protocol::RequestId,
    relay_protocol::SessionId,
    relay_protocol::SessionRef,
    relay_protocol::TaskId
);

impl Cell for &String {
    fn cell(self) -> Value {
        self.as_str().cell()
    }
}

impl Cell for i64 {
    fn cell(self) -> Value {
        Value::Int(self)
    }
}

impl Cell for u64 {
    fn cell(self) -> Value {
        Value::Int(i64::try_from(self).unwrap_or(i64::MAX))
    }
}

impl Cell for bool {
    fn cell(self) -> Value {
        Value::Int(self.into())
    }
}

impl Cell for Timestamp {
    fn cell(self) -> Value {
        Value::Int(self.millis())
    }
}

impl<C: Cell> Cell for Option<C> {
    fn cell(self) -> Value {
        self.map_or(Value::Null, C::cell)
    }
}

/// One cell, or a tuple of them.
pub(crate) trait IntoKey {
    fn key(self) -> Key;
}

impl IntoKey for Key {
    fn key(self) -> Key {
        self
    }
}

impl<C: Cell> IntoKey for C {
    fn key(self) -> Key {
        vec![self.cell()]
    }
}

macro_rules! tuple_keys {
    ($(($($part:ident $at:tt),*))*) => {$(
        impl<$($part: Cell),*> IntoKey for ($($part,)*) {
            fn key(self) -> Key {
                vec![$(self.$at.cell()),*]
            }
        }
    )*};
}

tuple_keys! {
    ()
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

/// A bounded scan for records of one kind.
#[derive(Clone)]
pub(crate) struct Scan<T>(Read, PhantomData<T>);

impl<T> Scan<T> {
    pub(crate) fn after(self, bound: impl IntoKey) -> Self {
        Self(self.0.after(bound.key()), PhantomData)
    }

    pub(crate) fn descending(self) -> Self {
        Self(self.0.descending(), PhantomData)
    }
}

impl<T> From<Scan<T>> for Read {
    fn from(scan: Scan<T>) -> Self {
        scan.0
    }
}

/// What a scan found.
pub(crate) struct Page<T> {
    pub records: Vec<T>,
    /// The names of rows that could not be read. They never hide their neighbours.
    pub damaged: Vec<String>,
    /// Where to go on from, if the page is full.
    pub next: Option<Key>,
}

impl<T: Record> Page<T> {
    pub(super) fn new(read: &Read, entries: &[Arc<CachedRow>]) -> Self {
        let last = if entries.len() >= read.limit { entries.last() } else { None };
        let next = last.map(|last| last.cursor(read));
        let mut page = Self { records: Vec::with_capacity(entries.len()), damaged: vec![], next };
        for entry in entries {
            match entry.decode() {
                Ok(record) => page.records.push(record),
                Err(_) => page.damaged.push(entry.name(T::TABLE)),
            }
        }
        page
    }

    /// [`Self::next`], where a scan goes by one number.
    pub(crate) fn next_number(&self) -> Option<u64> {
        match self.next.as_deref() {
            Some(&[Value::Int(number)]) => Some(number.unsigned_abs()),
            _ => None,
        }
    }

    /// The records, for a check that would be unsound if it skipped a damaged one.
    pub(crate) fn whole(self) -> Result<Vec<T>, Error> {
        self.damaged.first().map_or(Ok(self.records), |name| Err(damaged(name)))
    }
}

pub(crate) fn name(table: &Table, key: &[Value]) -> String {
    let key: Vec<_> = key.iter().map(Value::to_string).collect();
    format!("{}/{}", table.name, text::first_chars(&key.join("/"), 200).escape_debug())
}

pub(crate) fn damaged(name: &str) -> Error {
    Error::new(ErrorCode::Corrupt, format!("the record {name} is damaged; see `relay doctor`"))
}

/// One row in memory, decoded at most once and encoded at most once.
pub(super) struct CachedRow {
    /// A staged entry's body is empty, and is in `encoded` once it has been needed.
    row: Row,
    encoded: OnceLock<Arc<str>>,
    value: OnceLock<Option<Arc<dyn Erased>>>,
}

trait Erased: Any + Send + Sync {
    fn write_json(&self, buffer: &mut Vec<u8>) -> serde_json::Result<()>;
}

impl<T: Record> Erased for T {
    fn write_json(&self, buffer: &mut Vec<u8>) -> serde_json::Result<()> {
        serde_json::to_writer(buffer, self)
    }
}

impl CachedRow {
    pub(super) fn stored(row: Row) -> Self {
        Self { encoded: row.body.clone().into(), row, value: OnceLock::new() }
    }

    pub(super) fn staged<T: Record>(record: T) -> Self {
        let row = Row { cells: record.cells(), body: Arc::default() };
        let value = OnceLock::from(Some(Arc::new(record) as Arc<dyn Erased>));
        Self { row, encoded: OnceLock::new(), value }
    }

    pub(super) fn key(&self, table: &Table) -> &[Value] {
        table.key_of(&self.row)
    }

    pub(super) fn is_within(&self, read: &Read) -> bool {
        let mut fixed = read.index.columns.iter().zip(&read.prefix);
        fixed.all(|(&at, value)| self.row.cells.get(at) == Some(value))
            && read.index.entry_of(&self.row).is_some_and(|entry| read.admits(&entry))
    }

    /// The bound from which `read` would go on after this row.
    pub(super) fn cursor(&self, read: &Read) -> Key {
        let columns = read.index.columns.iter().skip(read.prefix.len());
        columns.filter_map(|&at| self.row.cells.get(at).cloned()).collect()
    }

    fn name(&self, table: &Table) -> String {
        name(table, self.key(table))
    }

    pub(super) fn decode<T: Record>(&self) -> Result<T, Error> {
        self.share().map(Arc::unwrap_or_clone)
    }

    pub(super) fn share<T: Record>(&self) -> Result<Arc<T>, Error> {
        let value = self.value.get_or_init(|| {
            let record: T = serde_json::from_str(&self.row.body).ok()?;
            // A body that disagrees with its key would be written back as a different row.
            record.cells().starts_with(self.key(T::TABLE)).then(|| Arc::new(record) as _)
        });
        let record =
            value.clone().and_then(|value| Arc::<dyn Any + Send + Sync>::downcast(value).ok());
        record.ok_or_else(|| damaged(&self.name(T::TABLE)))
    }

    pub(super) fn body(&self) -> Result<&Arc<str>, Error> {
        if let (None, Some(Some(value))) = (self.encoded.get(), self.value.get()) {
            let mut buffer = Vec::with_capacity(1_000);
            value.write_json(&mut buffer).map_err(|error| damaged(&error.to_string()))?;
            let body = str::from_utf8(&buffer).map_err(|error| damaged(&error.to_string()))?;
            return Ok(self.encoded.get_or_init(|| body.into()));
        }
        Ok(self.encoded.get().unwrap_or(&self.row.body))
    }

    pub(super) fn encode(&self) -> Result<Row, Error> {
        Ok(Row { cells: self.row.cells.clone(), body: self.body()?.clone() })
    }
}

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
