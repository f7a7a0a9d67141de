//! Reads the new lines of a growing file, and notices when its old bytes change.
//!
//! ```
//! use relay_harness::follower::{Event, Follower};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("log");
//! std::fs::write(&path, "one\ntwo\nunfinis")?;
//! let (mut follower, mut lines) = (Follower::new(&path), Vec::new());
//! follower.poll(|event| match event {
//!     Event::Line { bytes, .. } => lines.push(bytes.to_vec()),
//!     Event::Restarted(_) => lines.clear(),
//!     _ => {}
//! })?;
//! assert_eq!(lines, [b"one", b"two"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A follower keeps the file's identity, its position, a hash of the 64 KiB before that, and a hash
//! of each 4 MiB block. A poll that finds the size and modification time unchanged reads nothing.
//! Any other verifies the 64 KiB and one block, in turn, then reads at most 16 MiB of new bytes.
//!
//! A replacement, a shortening or a change in the last 64 KiB is noticed at the next poll that sees
//! the file change. Any other rewrite in a file of N blocks is noticed within N such polls.

use std::collections::VecDeque;
use std::fmt;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use crate::Unreadable;
use crate::file::Stamp;
pub use crate::lines::LINE_LIMIT;
use crate::lines::{Line, Splitter};

const CHUNK_BYTES: usize = 64 << 10;

/// What a poll found, in file order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event<'a> {
    /// Forget every earlier line: the file is being read again from its start.
    Restarted(Restart),
    /// A finished line. Blank ones are passed over.
    #[non_exhaustive]
    Line {
        /// Counted from 1, blank lines included.
        number: u64,
        /// Without the line ending or a byte-order mark.
        bytes: &'a [u8],
    },
    /// A finished line that is past the limit.
    #[non_exhaustive]
    TooLong {
        /// Counted from 1, blank lines included.
        number: u64,
        /// In bytes.
        length: u64,
    },
}

/// Why a follower started over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Restart {
    /// Another file has taken the name.
    Replaced,
    /// The file is shorter than what had been read.
    Shortened,
    /// Bytes that had been read are now different.
    Rewritten,
}

/// How far a poll got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// False when the poll stopped at its bound, and the next will have more.
    pub at_end: bool,
    /// New and re-read bytes together.
    pub bytes_read: u64,
}

#[derive(Clone, Copy, Debug)]
struct Sizes {
    line: usize,
    tail: usize,
    block: u64,
    poll: u64,
}

/// Follows one file by name.
///
/// A poll that finds the size and modification time as they were reads nothing. Any other verifies
/// the last 64 KiB read and one 4 MiB block, then reads up to 16 MiB of new bytes. So a change to
/// old bytes in a file of N blocks is noticed within N polls that see the file change.
pub struct Follower {
    path: PathBuf,
    sizes: Sizes,
    seen: Option<Stamp>,
    reading: Reading,
}

impl Follower {
    /// Starts at the beginning of the file, which need not exist yet.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        let sizes = Sizes { line: LINE_LIMIT, tail: 64 << 10, block: 4 << 20, poll: 16 << 20 };
        Self::with_sizes(path.into(), sizes)
    }

    /// As [`Follower::new`], with another limit than [`LINE_LIMIT`] on the bytes held for a line.
    #[doc(hidden)]
    pub fn with_line_limit(path: impl Into<PathBuf>, bytes: usize) -> Self {
        let Self { path, sizes, .. } = Self::new(path);
        Self::with_sizes(path, Sizes { line: bytes, ..sizes })
    }

    fn with_sizes(path: PathBuf, sizes: Sizes) -> Self {
        Self { path, sizes, seen: None, reading: Reading::new(sizes) }
    }

    /// The name that is followed.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Hands over what is new. After an error, a later poll carries on with nothing lost.
    pub fn poll(&mut self, mut each: impl FnMut(Event<'_>)) -> Result<Progress, Unreadable> {
        self.advance(&mut each).map_err(|cause| Unreadable::new(&self.path, cause))
    }

    fn advance(&mut self, each: &mut dyn FnMut(Event<'_>)) -> io::Result<Progress> {
        let named = Stamp::at(&self.path)?;
        if self.seen == Some(named) && self.reading.position == named.size {
            return Ok(Progress { at_end: true, bytes_read: 0 });
        }
        let file = File::open(&self.path)?;
        // The name may have moved on to another file since it was looked up.
        let stamp = Stamp::of(&file.metadata()?);
        let mut open_file = OpenFile { file, chunk: vec![0; CHUNK_BYTES], bytes_read: 0 };
        let mut tail = Vec::with_capacity(self.sizes.tail + CHUNK_BYTES);

        let restart = if self.seen.is_some_and(|seen| seen.identity != stamp.identity) {
            Some(Restart::Replaced)
        } else if stamp.size < self.reading.position {
            Some(Restart::Shortened)
        } else {
            (!self.reading.verify(&mut open_file, &mut tail)?).then_some(Restart::Rewritten)
        };
        if let Some(cause) = restart {
            self.reading = Reading::new(self.sizes);
            tail.clear();
            each(Event::Restarted(cause));
        }
        self.seen = Some(stamp);

        let start = self.reading.position;
        let outcome = open_file.read(start, (stamp.size - start).min(self.sizes.poll), |bytes| {
            self.reading.absorb(bytes, each);
            tail.extend_from_slice(bytes);
            tail.drain(..tail.len().saturating_sub(self.sizes.tail));
        });
        self.reading.tail_hash = xxh3_64(&tail);
        outcome?;
        Ok(Progress {
            at_end: self.reading.position == stamp.size,
            bytes_read: open_file.bytes_read,
        })
    }
}

impl fmt::Debug for Follower {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Follower")
            .field("path", &self.path)
            .field("position", &self.reading.position)
            .finish_non_exhaustive()
    }
}

/// The open file, for the length of one poll.
struct OpenFile {
    file: File,
    chunk: Vec<u8>,
    bytes_read: u64,
}

impl OpenFile {
    /// Stops early, without an error, if the file has just been shortened.
    fn read(&mut self, start: u64, length: u64, mut each: impl FnMut(&[u8])) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(start))?;
        let mut range = (&self.file).take(length);
        loop {
            match range.read(&mut self.chunk) {
                Ok(0) => return Ok(()),
                Ok(count) => {
                    self.bytes_read += count as u64;
                    each(&self.chunk[..count]);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}

/// Everything known about the bytes before `position`.
struct Reading {
    sizes: Sizes,
    position: u64,
    splitter: Splitter,
    tail_hash: u64,
    full_blocks: Vec<u64>,
    last_block: Box<Xxh3Default>,
    /// Blocks in the order that they will be verified. A cursor would chase the end of a file that
    /// grows a block with each poll, and never return to its start.
    turns: VecDeque<usize>,
}

impl Reading {
    fn new(sizes: Sizes) -> Self {
        Self {
            sizes,
            position: 0,
            splitter: Splitter::new(sizes.line),
            tail_hash: xxh3_64(&[]),
            full_blocks: Vec::new(),
            last_block: Box::default(),
            turns: VecDeque::new(),
        }
    }

    /// Whether the tail and the next block are as they were. Leaves the tail's bytes in `tail`.
    fn verify(&mut self, open_file: &mut OpenFile, tail: &mut Vec<u8>) -> io::Result<bool> {
        let Some(&block) = self.turns.front() else { return Ok(true) };
        let length = self.position.min(self.sizes.tail as u64);
        open_file.read(self.position - length, length, |bytes| tail.extend_from_slice(bytes))?;
        if xxh3_64(tail) != self.tail_hash {
            return Ok(false);
        }
        let start = block as u64 * self.sizes.block;
        let length = (self.position - start).min(self.sizes.block);
        let mut found = Xxh3Default::new();
        open_file.read(start, length, |bytes| found.update(bytes))?;
        self.turns.rotate_left(1);
        let expected = self.full_blocks.get(block).copied();
        Ok(found.digest() == expected.unwrap_or_else(|| self.last_block.digest()))
    }

    fn absorb(&mut self, bytes: &[u8], each: &mut dyn FnMut(Event<'_>)) {
        let mut rest = bytes;
        while !rest.is_empty() {
            let room = self.sizes.block - self.position % self.sizes.block;
            if room == self.sizes.block {
                self.turns.push_back(self.full_blocks.len());
            }
            let part;
            (part, rest) = rest.split_at(rest.len().min(room.try_into().unwrap_or(usize::MAX)));
            self.last_block.update(part);
            self.position += part.len() as u64;
            if part.len() as u64 == room {
                self.full_blocks.push(self.last_block.digest());
                self.last_block.reset();
            }
        }

        let mut rest = bytes;
        while !rest.is_empty() {
            let (taken, line) = self.splitter.take(rest);
            rest = &rest[taken..];
            match line {
                Some(Line::Text { number, bytes }) => each(Event::Line { number, bytes }),
                Some(Line::TooLong { number, length }) => each(Event::TooLong { number, length }),
                None => {}
            }
        }
    }
}

#[cfg(test)]
mod properties;
