//! Private keys in PEM, whole or cut short, and however their lines are indented or quoted.

use std::ops::Range;

use super::{Cursor, WINDOW, contains, run};

/// The most lines such as `Proc-Type:` that a key has.
const HEADERS: usize = 8;

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(&byte)
}

/// The length of `-----BEGIN RSA PRIVATE KEY-----`, or of such an end.
fn edge(text: &[u8], opening: &str) -> Option<usize> {
    let label = text.strip_prefix(opening.as_bytes())?;
    let length =
        run(&label[..label.len().min(64)], |byte| byte.is_ascii_alphanumeric() || byte == b' ');
    let is_edge =
        contains(&label[..length], "PRIVATE KEY") && label[length..].starts_with(b"-----");
    is_edge.then_some(opening.len() + length + 5)
}

/// The length of what lies between two lines of a key, and whether it ends a line. A diff, a
/// comment or a log may have put something before each.
fn gap(text: &[u8]) -> (usize, bool) {
    let mut at = 0;
    let mut ends_line = false;
    loop {
        let rest = &text[at..];
        let backslashes = run(rest, |byte| byte == b'\\');
        at += match rest[backslashes..] {
            [b'n' | b'r', ..] if backslashes > 0 => backslashes + 1,
            [b'\n' | b'\r', ..] => backslashes + 1,
            _ if backslashes > 0 || rest.starts_with(b"-----") => return (at, ends_line),
            [b' ' | b'\t', ..] => {
                at += 1;
                continue;
            }
            [b'-' | b'#' | b'>' | b'*' | b'!' | b'+' | b'/', ..] if ends_line => {
                at += 1;
                continue;
            }
            _ => return (at, ends_line),
        };
        ends_line = true;
    }
}

/// The length of a line such as `Proc-Type: 4,ENCRYPTED`.
fn header(text: &[u8]) -> Option<usize> {
    let is_header = ["Proc-Type: ", "DEK-Info: ", "Version: ", "Comment: "];
    is_header.iter().find(|name| text.starts_with(name.as_bytes()))?;
    let text = &text[..text.len().min(WINDOW)];
    Some(run(text, |byte| (b' '..=b'~').contains(&byte) && !b"\"\\".contains(&byte)))
}

/// The key that starts here, up to its end or to the last of its lines.
pub(super) fn private_key(place: &Cursor<'_>) -> Option<Range<usize>> {
    let text = place.text;
    let mut end = place.at + edge(&text[place.at..], "-----BEGIN ")?;
    let mut at = end;
    let mut longest = 0;
    let mut headers = 0;
    loop {
        let (skipped, _) = gap(&text[at..]);
        at += skipped;
        // A removed line of a diff has one hyphen more.
        let hyphen = usize::from(text[at..].starts_with(b"------"));
        if let Some(length) = edge(&text[at + hyphen..], "-----END ") {
            end = at + hyphen + length;
            break;
        }
        if headers < HEADERS
            && let Some(length) = header(&text[at..])
        {
            headers += 1;
            at += length;
            continue;
        }
        let length = run(&text[at..], is_base64);
        // Only the last line is short, and then the end follows it.
        let after = &text[at + length..];
        let is_last = || after[gap(after).0..].starts_with(b"-----");
        if length == 0 || length < 16 && !after.is_empty() && !is_last() {
            break;
        }
        longest = longest.max(length);
        at += length;
        end = at;
    }
    (longest >= 16).then_some(place.at..end)
}
