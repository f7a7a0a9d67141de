//! An attempt's log, which holds no secret and grows only so far.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use parking_lot::Mutex;
use relay_core::host::{Redactor, StandardRedactor};
use tokio::io::{AsyncRead, AsyncReadExt};

use crate::{Error, Result};

/// How much of what agents and checks print is kept. The runner's own lines always are.
const MAX_BYTES: usize = 8 << 20;
const CHUNK_BYTES: usize = 64 << 10;
/// How much of the end of a process's output is remembered.
const TAIL_BYTES: usize = 6_000;
/// The pause between chunks once the log is full, so that a flood takes little of the machine.
const THROTTLE: Duration = Duration::from_millis(5);

#[derive(Clone)]
pub(crate) struct Log {
    pub path: PathBuf,
    /// With the number of bytes that have been printed.
    file: Arc<Mutex<(File, usize)>>,
}

pub(crate) fn redacted(text: &str) -> String {
    StandardRedactor.redact(text).unwrap_or_else(|| text.to_owned())
}

/// The text on one line, cut to a length.
pub(crate) fn one_line(text: &str, chars: usize) -> String {
    let spaced = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    spaced.skip(1).take(chars).collect()
}

impl Log {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let opened = path.parent().map(fs::create_dir_all).transpose();
        let opened = opened.and_then(|_| File::options().append(true).create(true).open(path));
        let file = opened.map_err(|cause| Error::file("write", path, cause))?;
        Ok(Self { path: path.to_owned(), file: Arc::new(Mutex::new((file, 0))) })
    }

    /// A line of the runner's own.
    pub(crate) fn remark(&self, text: &str) {
        let _work_goes_on_without_it = writeln!(self.file.lock().0, "[relay] {}", redacted(text));
    }

    /// What an agent or a check has printed. Returns whether there is room for more.
    pub(crate) fn print(&self, text: &str) -> bool {
        let (file, printed) = &mut *self.file.lock();
        if *printed >= MAX_BYTES {
            return false;
        }
        let mut text = redacted(&text[..text.floor_char_boundary(CHUNK_BYTES * 2)]);
        *printed += text.len();
        if *printed >= MAX_BYTES {
            text += "\n[relay] The log is full. Nothing more that is printed is kept.\n";
        }
        let _work_goes_on_without_it = file.write_all(text.as_bytes());
        true
    }

    /// Copies a stream to the log, in whole lines so that no secret is cut in two.
    pub(crate) async fn copy(&self, mut stream: impl AsyncRead + Unpin, tail: &Tail) {
        let mut pending = Vec::with_capacity(CHUNK_BYTES);
        loop {
            let has_ended = !matches!(stream.read_buf(&mut pending).await, Ok(1..));
            let whole = match pending.iter().rposition(|&byte| byte == b'\n') {
                Some(end) if !has_ended => end + 1,
                None if !has_ended && pending.len() < CHUNK_BYTES => continue,
                _ => pending.len(),
            };
            let text = String::from_utf8_lossy(&pending[..whole]).into_owned();
            pending.drain(..whole);
            tail.push(&text);
            let has_room = self.print(&text);
            if has_ended {
                return;
            }
            match has_room {
                true => tokio::task::yield_now().await,
                false => tokio::time::sleep(THROTTLE).await,
            }
        }
    }
}

pub(crate) fn end_of(text: &str, bytes: usize) -> &str {
    &text[text.ceil_char_boundary(text.len().saturating_sub(bytes))..]
}

/// The end of what something has said.
#[derive(Clone, Default)]
pub(crate) struct Tail(Arc<Mutex<String>>);

impl Tail {
    pub(crate) fn push(&self, text: &str) {
        let tail = &mut *self.0.lock();
        tail.push_str(text);
        if tail.len() > 2 * CHUNK_BYTES {
            *tail = end_of(tail, CHUNK_BYTES).to_owned();
        }
    }

    /// Far more is kept than this gives, so that no secret in it has lost its start.
    pub(crate) fn text(&self) -> String {
        end_of(&redacted(&self.0.lock()), TAIL_BYTES).trim().to_owned()
    }

    pub(crate) fn last_line(&self) -> String {
        one_line(self.text().lines().next_back().unwrap_or_default(), 300)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_whose_start_is_cut_from_the_tail_stays_hidden() {
        let tail = Tail::default();
        tail.push(&format!("ghp_{}", "aB3dE6".repeat(6)));
        tail.push(&" ok".repeat(TAIL_BYTES / 3 - 8));
        assert!(!tail.text().contains("aB3dE6"));
    }
}
