use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Skipped, Transcript};
use crate::lines::{LINE_LIMIT, Line, Splitter};
use crate::{Unreadable, file, json};

const ZSTD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";

/// The JSON objects of a file, plain or compressed, with an account of the lines that held none.
pub(crate) struct Records<'a> {
    name: PathBuf,
    reader: Box<dyn BufRead + 'a>,
    splitter: Splitter,
    bytes: u64,
    ended: bool,
    /// Those that were put back, or that shared a line with the last.
    waiting: VecDeque<(u64, Value)>,
    pub(crate) skipped: Skipped,
}

impl<'a> Records<'a> {
    pub(crate) fn open(path: &Path) -> Result<Self, Unreadable> {
        Self::new(path, file::open(path).map_err(|cause| Unreadable::new(path, cause))?)
    }

    pub(super) fn new(name: &Path, reader: impl Read + 'a) -> Result<Self, Unreadable> {
        Ok(Self {
            name: name.to_owned(),
            reader: decode(reader).map_err(|cause| Unreadable::new(name, cause))?,
            splitter: Splitter::new(LINE_LIMIT),
            bytes: 0,
            ended: false,
            waiting: VecDeque::new(),
            skipped: Skipped::default(),
        })
    }

    pub(super) fn unreadable(&self, cause: impl std::fmt::Display) -> Unreadable {
        Unreadable::new(&self.name, cause)
    }

    pub(super) fn lines(&self) -> u64 {
        self.splitter.finished()
    }

    pub(super) fn put_back(&mut self, line: u64, record: Value) {
        self.waiting.push_front((line, record));
    }

    /// The next record, and its line.
    pub(crate) fn next(&mut self) -> Result<Option<(u64, Value)>, Unreadable> {
        while self.waiting.is_empty() && !self.ended {
            let bytes = match self.reader.fill_buf() {
                Ok(bytes) => bytes,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    let cause = "the compressed data is cut short".into();
                    self.skipped.damaged(self.splitter.finished() + 1, cause);
                    self.ended = true;
                    break;
                }
                Err(error) => return Err(Unreadable::new(&self.name, error)),
            };
            self.ended = bytes.is_empty();
            let (taken, line) =
                if self.ended { (0, self.splitter.finish()) } else { self.splitter.take(bytes) };
            self.reader.consume(taken);
            self.bytes += taken as u64;
            if self.bytes > Transcript::BYTE_LIMIT {
                return Err(Unreadable::new(&self.name, "it holds more than the limit of 4 GiB"));
            }
            match line {
                Some(Line::Text { number, bytes }) => match json::object(bytes) {
                    Ok(record) => return Ok(Some((number, record))),
                    Err(cause) => {
                        let (records, is_whole) = json::run_together(bytes);
                        self.waiting.extend(records.into_iter().map(|record| (number, record)));
                        if !is_whole {
                            self.skipped.damaged(number, cause);
                        }
                    }
                },
                Some(Line::TooLong { number, length }) => {
                    let cause = format!("{length} bytes is more than the limit of {LINE_LIMIT}");
                    self.skipped.damaged(number, cause);
                }
                None => {}
            }
        }
        Ok(self.waiting.pop_front())
    }
}

/// Goes by the first bytes, since a file's name can be wrong and a stream has none.
fn decode<'a>(mut reader: impl Read + 'a) -> io::Result<Box<dyn BufRead + 'a>> {
    let mut start = Vec::new();
    reader.by_ref().take(4).read_to_end(&mut start)?;
    let is_compressed = match start[..] {
        [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..] | [b'{', 0, ..] | [0, b'{', ..] => {
            return Err(io::Error::other("it is in UTF-16; save it as UTF-8"));
        }
        [0x1F, 0x8B, ..] => return Err(io::Error::other("it is in gzip; unpack it first")),
        _ => start == ZSTD_MAGIC,
    };
    let whole = io::Cursor::new(start).chain(reader);
    Ok(if is_compressed {
        Box::new(BufReader::new(zstd::Decoder::new(whole)?))
    } else {
        Box::new(BufReader::with_capacity(64 << 10, whole))
    })
}
