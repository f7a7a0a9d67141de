//! Reading an export, and refusing by its number the first line that is not as it was written.

use std::{
    collections::BTreeMap,
    fmt::Display,
    io::{BufRead, BufReader, Read},
};

use relay_protocol::{Error, ErrorCode};
use serde::de::DeserializeOwned;
use serde_json::{error::Category, value::RawValue};

use super::{
    Transfer, line,
    line::{ExportLine, Header},
};
use crate::{
    Result,
    format::Format,
    port::{Key, Row, StoreError, Table, Value},
    text::{first_chars, quote},
    view,
    view::HeadState,
};

/// Far more than any record takes, and little enough to hold.
const LINE_BYTES: u64 = 16 << 20;

pub(super) struct Reader<R> {
    from: BufReader<R>,
    format: &'static Format,
    /// The format that the file's records are in.
    version: u32,
    line: Vec<u8>,
    number: u64,
    last: Option<(&'static str, Key)>,
    pub transfer: Transfer,
}

impl<R: Read> Reader<R> {
    /// Reads the header.
    pub(super) fn open(from: R, format: &'static Format) -> Result<(Self, HeadState)> {
        #[derive(serde::Deserialize)]
        struct Version {
            relay_export: std::num::NonZeroU32,
        }

        let from = BufReader::new(from);
        let line = Vec::new();
        let transfer = Transfer::default();
        let mut reader = Self { from, format, version: 0, line, number: 0, last: None, transfer };
        if !reader.advance()? {
            return Err(Error::new(ErrorCode::Invalid, "the file is empty; give it an export"));
        }
        // The version is read alone first, since a newer header may have any other shape.
        let Ok(Version { relay_export }) = serde_json::from_slice(&reader.line) else {
            return Err(reader.refuse(not_a_header(&reader.line)));
        };
        reader.version = relay_export.get();
        if reader.version > format.version() {
            let found = reader.version;
            let known = format.version();
            return Err(StoreError::Incompatible(format!(
                "the export is in format {found}, newer than this program's format {known}; \
                 upgrade this program"
            ))
            .into());
        }
        let header: Header = reader.parse()?;
        let state = format
            .head_state(header.state.get(), reader.version)
            .map_err(|cause| reader.refuse(format!("has a damaged ledger: {}", reason(&cause))))?;
        reader.verify(&line::summed_in_header(reader.version, &header.state), header.sum)?;
        Ok((reader, state))
    }

    pub(super) fn is_of_older_format(&self) -> bool {
        self.version < self.format.version()
    }

    /// What the next line is in this format, or `None` once the trailer has vouched for all lines.
    pub(super) fn rows(&mut self) -> Result<Option<Vec<(&'static Table, Row)>>> {
        if !self.advance()? {
            return Err(self.refuse("is the last, but is not the trailer: the file is cut short"));
        }
        match self.parse()? {
            ExportLine { table: None, end: Some(counts), .. } => self.end(&counts).map(|()| None),
            ExportLine {
                table: Some(table),
                record: Some(record),
                damaged: None,
                sum,
                end: None,
            } => {
                let rows = self.record(self.table(&table)?, &record)?;
                self.verify(&record, sum)?;
                Ok(Some(rows))
            }
            ExportLine {
                table: Some(table), record: None, damaged: Some(row), end: None, ..
            } => {
                let table = self.table(&table)?;
                let mut cells = row.cells.in_table(table).unwrap_or_default();
                cells.resize(table.columns.len(), Value::Null);
                let row = Row { cells, body: row.body.replace('\0', "\u{fffd}").into() };
                self.transfer.damaged += 1;
                self.admit(table, Some(&row))?;
                Ok(Some(Vec::from_iter(self.format.kind(table.name).map(|_| (table, row)))))
            }
            _ => Err(self.refuse("is neither a table's record nor the trailer")),
        }
    }

    fn record(
        &mut self,
        table: &'static Table,
        json: &RawValue,
    ) -> Result<Vec<(&'static Table, Row)>> {
        let format = self.format;
        let Some(records) = format.upgrade(table.name, json.get(), self.version, format.version())
        else {
            let row = self.row(table.name, json.get())?;
            self.admit(table, Some(&row.1))?;
            return Ok(vec![row]);
        };
        let mut rows = Vec::new();
        for record in &records {
            rows.push(self.row(&record.table, &record.body.to_string())?);
        }
        let in_place = records.iter().position(|record| record.moved_to.is_none());
        self.admit(table, in_place.map(|at| &rows[at].1))?;
        Ok(rows)
    }

    fn row(&self, table: &str, body: &str) -> Result<(&'static Table, Row)> {
        let kind = self.format.kind(table).ok_or_else(|| self.unknown(table))?;
        let cells = (kind.cells)(body).map_err(|cause| {
            self.refuse(format!("is not a record of {table}: {}", reason(&cause)))
        })?;
        Ok((kind.table, Row { cells, body: body.into() }))
    }

    fn must_fit(&self, table: &Table, cells: &[Value]) -> Result<()> {
        if !view::fit(table, cells) {
            return Err(self.refuse("has a key that no store can hold"));
        }
        Ok(())
    }

    /// Counts a line in, with its row unless an upgrade has moved that. Keys must rise, which finds a
    /// repeated one without remembering any.
    fn admit(&mut self, table: &'static Table, row: Option<&Row>) -> Result<()> {
        row.iter().try_for_each(|row| self.must_fit(table, &row.cells))?;
        let key = row.map(|row| table.key_of(row).to_vec()).unwrap_or_default();
        let follows = match &self.last {
            Some((name, last)) if *name == table.name => row.is_none() || key > *last,
            _ => !self.transfer.records.contains_key(table.name),
        };
        if !follows {
            return Err(self.refuse("repeats a record, or is out of order"));
        }
        self.last = Some((table.name, key));
        *self.transfer.records.entry(table.name.to_owned()).or_default() += 1;
        Ok(())
    }

    fn end(&mut self, counts: &BTreeMap<String, u64>) -> Result<()> {
        let read = &self.transfer.records;
        for table in counts.keys().chain(read.keys()) {
            let [promised, found] = [counts, read].map(|of| of.get(table).copied().unwrap_or(0));
            if promised != found {
                let table = quote(first_chars(table, 64));
                return Err(self.refuse(format!(
                    "counts {promised} records of {table}, but the file has {found}"
                )));
            }
        }
        if self.advance()? {
            return Err(self.refuse("comes after the trailer; a file holds one workspace"));
        }
        Ok(())
    }

    /// Moves to the next line that is not blank, if there is one.
    fn advance(&mut self) -> Result<bool> {
        loop {
            self.line.clear();
            let read = self.from.by_ref().take(LINE_BYTES).read_until(b'\n', &mut self.line);
            let read = read.map_err(|cause| {
                let message = format!("line {} could not be read: {cause}", self.number + 1);
                Error::new(ErrorCode::Unavailable, message)
            })?;
            if read == 0 {
                return Ok(false);
            }
            self.number += 1;
            if read as u64 == LINE_BYTES {
                return Err(self.refuse(format!("is longer than {} MiB", LINE_BYTES >> 20)));
            }
            if self.number == 1 && self.line.starts_with("\u{feff}".as_bytes()) {
                self.line.drain(..3);
            }
            if !self.line.trim_ascii().is_empty() {
                return Ok(true);
            }
        }
    }

    fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let text = str::from_utf8(&self.line).map_err(|_| self.refuse("is not UTF-8"))?;
        crate::json::Extent::of(&self.line).check().map_err(|problem| self.refuse(problem))?;
        serde_json::from_str(text.trim_ascii_end()).map_err(|cause| match cause.classify() {
            Category::Eof => self.refuse("is cut short"),
            _ => {
                self.refuse(format!("is damaged at column {}: {}", cause.column(), reason(&cause)))
            }
        })
    }

    fn table(&self, name: &str) -> Result<&'static Table> {
        self.format.table(name).ok_or_else(|| self.unknown(name))
    }

    fn unknown(&self, table: &str) -> Error {
        let table = quote(first_chars(table, 64));
        self.refuse(format!("names the table {table}, which this program does not know"))
    }

    fn verify(&self, json: &RawValue, sum: Option<String>) -> Result<()> {
        if sum.is_some() && sum != line::sum(json) {
            let problem =
                "has changed since the export; if that was on purpose, remove its \"sum\"";
            return Err(self.refuse(problem));
        }
        Ok(())
    }

    fn refuse(&self, problem: impl Display) -> Error {
        let message = format!("line {} {problem}; nothing was imported", self.number);
        Error::new(ErrorCode::Invalid, message)
    }
}

fn not_a_header(line: &[u8]) -> &'static str {
    match line {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
            "is UTF-16; save the file as UTF-8"
        }
        [0x1f, 0x8b, ..] | [0x28, 0xb5, 0x2f, 0xfd, ..] => "is compressed; unpack the file first",
        _ if line.starts_with(b"SQLite format") => "starts a database; export from it first",
        _ if line.trim_ascii_end().contains(&b'\r') => {
            "ends in CR alone; save the file with LF or CRLF"
        }
        _ if line.starts_with(br#"{"relay_export""#) => {
            "is a damaged header: it takes whole JSON, with a plain integer for relay_export"
        }
        _ => "is not the header of an export, which is one line that starts {\"relay_export\"",
    }
}

/// What serde says, without its place in a text that the reader never saw, and without the value.
fn reason(cause: &serde_json::Error) -> String {
    let text = cause.to_string();
    let text = text.rsplit_once(" at line ").map_or(&*text, |(reason, _)| reason);
    match text.rsplit_once(", expected ") {
        Some((_, expected)) => format!("expected {}", first_chars(expected, 200)),
        None => first_chars(text, 200).to_owned(),
    }
}
