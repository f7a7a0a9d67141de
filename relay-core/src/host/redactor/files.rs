//! Secrets in a file, which may be in any encoding and must otherwise stay as it is.

use super::Redactor;
use crate::escapes;

/// A file as text. Each byte of one that is not UTF-8 stands as the character with its number, which
/// keeps ASCII, where secrets are, and can be undone.
fn as_text(bytes: &[u8]) -> String {
    match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.iter().copied().map(char::from).collect(),
    }
}

/// Without the colour codes, or the zeros of UTF-16, that could split a secret and hide it.
fn as_shown(mut text: String) -> String {
    escapes::strip(&mut text, &['\t', '\n', '\r', '\u{c}']);
    text
}

/// The number of the first line that seems to hold a secret.
pub(crate) fn line_of_secret(redactor: &dyn Redactor, bytes: &[u8]) -> Option<usize> {
    let line_in = |text: &str| {
        let clean = redactor.redact(text)?;
        let same = text.bytes().zip(clean.bytes()).take_while(|(old, new)| old == new);
        Some(1 + same.filter(|&(byte, _)| byte == b'\n').count())
    };
    let text = as_text(bytes);
    let shown = as_shown(text.clone());
    match line_in(&shown) {
        // An escape sequence can itself hold one, as a link does.
        None if shown != text => line_in(&text),
        found => found,
    }
}

/// The file without its secrets. It loses its control characters only if they hide one.
pub(crate) fn redacted(redactor: &dyn Redactor, bytes: &[u8]) -> Vec<u8> {
    let text = as_text(bytes);
    let text = redactor.redact(&text).unwrap_or(text);
    let text = redactor.redact(&as_shown(text.clone())).unwrap_or(text);
    match str::from_utf8(bytes) {
        Ok(_) => text.into_bytes(),
        Err(_) => text.chars().map(|it| u8::try_from(it).unwrap_or(b'?')).collect(),
    }
}
