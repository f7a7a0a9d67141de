//! Splits bytes into lines, in bounded memory, however they arrive.

/// The longest line that is read unless the caller says otherwise: 32 MiB.
pub const LINE_LIMIT: usize = 32 << 20;

/// What is kept allocated between lines.
const RESTING_CAPACITY: usize = 64 << 10;

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub(crate) enum Line<'a> {
    /// Without its line ending or a byte-order mark, and never blank.
    Text {
        number: u64,
        bytes: &'a [u8],
    },
    TooLong {
        number: u64,
        length: u64,
    },
}

pub(crate) struct Splitter {
    limit: usize,
    held: Vec<u8>,
    /// Of the unfinished line, whether or not it is held.
    length: u64,
    finished: u64,
}

impl Splitter {
    pub(crate) fn new(limit: usize) -> Self {
        Self { limit, held: Vec::new(), length: 0, finished: 0 }
    }

    pub(crate) fn finished(&self) -> u64 {
        self.finished
    }

    /// Takes bytes up to and including the first newline; returns how many, and the line they end.
    pub(crate) fn take(&mut self, bytes: &[u8]) -> (usize, Option<Line<'_>>) {
        match memchr::memchr(b'\n', bytes) {
            Some(end) => {
                self.hold(&bytes[..end]);
                (end + 1, self.end_line())
            }
            None => {
                self.hold(bytes);
                (bytes.len(), None)
            }
        }
    }

    /// The last line of a file that does not end with a newline.
    pub(crate) fn finish(&mut self) -> Option<Line<'_>> {
        if self.length == 0 { None } else { self.end_line() }
    }

    fn hold(&mut self, bytes: &[u8]) {
        if self.length == 0 {
            self.held.clear();
            self.held.shrink_to(RESTING_CAPACITY);
        }
        self.length += bytes.len() as u64;
        if self.length > self.limit as u64 {
            self.held = Vec::new();
            return;
        }
        let needed = self.held.len() + bytes.len();
        if needed > self.held.capacity() {
            // Plain doubling could allocate twice the limit.
            self.held.reserve_exact(needed.next_power_of_two().min(self.limit) - self.held.len());
        }
        self.held.extend_from_slice(bytes);
    }

    fn end_line(&mut self) -> Option<Line<'_>> {
        self.finished += 1;
        let number = self.finished;
        let length = std::mem::take(&mut self.length);
        if length > self.limit as u64 {
            return Some(Line::TooLong { number, length });
        }
        // Files that were joined together have a mark on later lines too.
        let bytes = without_bom(&self.held);
        let bytes = bytes.strip_suffix(b"\r").unwrap_or(bytes);
        (!bytes.trim_ascii().is_empty()).then_some(Line::Text { number, bytes })
    }
}
