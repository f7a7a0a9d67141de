//! Keeping secrets out of shared text.
//!
//! One pass finds where a secret may start, and a module for each kind says whether one does.
//! Scanning by hand spares every short-lived hook process the cost of compiling some hundred
//! regular expressions, which is what the secret scanners' crates do.

mod assignments;
pub(crate) mod files;
mod names;
mod pem;
#[cfg(test)]
mod tests;
mod tokens;
mod urls;
mod values;

use std::ops::Range;

/// Removes secrets from text before it is stored.
pub trait Redactor: Send + Sync + 'static {
    /// The text without its secrets, or `None` if it has none. Escape sequences and control
    /// characters are already gone, except from the strings of `data` and from an attachment.
    ///
    /// It must give the same result for the same text, or a retry would look like a new request.
    /// It should find nothing in its own result, or a claim could not be renewed by its shown name.
    fn redact(&self, text: &str) -> Option<String>;
}

impl<F: Fn(&str) -> Option<String> + Send + Sync + 'static> Redactor for F {
    fn redact(&self, text: &str) -> Option<String> {
        self(text)
    }
}

/// Replaces with `[redacted]` the relay's own secrets, tokens in providers' formats, credentials in
/// headers and URLs, PEM private keys, and values given to names such as `password` or `api_key`.
///
/// JSON stays JSON. It is a net for accidents, and cannot recognise a secret that looks like an
/// ordinary word.
#[derive(Clone, Copy, Debug, Default)]
pub struct StandardRedactor;

const MARK: &str = "[redacted]";

/// How far around a place anything is looked at before it is judged, which keeps the pass linear.
const WINDOW: usize = 512;

/// How often a text is gone over for single secrets. One that goes can leave its neighbour looking
/// like one, and only a text built for that needs more passes than this.
const PASSES: usize = 4;

struct Secret {
    /// It starts and ends beside an ASCII character, and never within an escape.
    span: Range<usize>,
    /// The quote that the mark needs around it, where a number stood in JSON.
    quote: &'static str,
}

impl From<Range<usize>> for Secret {
    fn from(span: Range<usize>) -> Self {
        Self { span, quote: "" }
    }
}

/// A place in the text, and what the pass knows of its surroundings.
struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
    /// Where the last line end, escape or secret ended. No name begins before it.
    floor: usize,
    /// Whether a `"` on this line has yet to be closed, as inside a string of JSON.
    in_string: bool,
    /// No token starts before this, since the run that it is in has been judged whole.
    judged: usize,
}

impl<'a> Cursor<'a> {
    fn before(&self) -> &'a [u8] {
        &self.text[self.floor.max(self.at.saturating_sub(WINDOW))..self.at]
    }

    fn window(&self, from: usize) -> &'a [u8] {
        self.text.get(from..self.text.len().min(from + WINDOW)).unwrap_or_default()
    }

    fn skip(&mut self, bytes: usize) {
        self.at += bytes;
        self.floor = self.at;
    }

    /// Moves from a space past the short, plain words after it, which is what most text is.
    fn skip_prose(&mut self) {
        static IS_PLAIN: [bool; 256] = {
            let mut table = [false; 256];
            let mut byte = 0_u8;
            while byte < u8::MAX {
                table[byte as usize] = byte.is_ascii_alphanumeric()
                    || matches!(byte, b'\'' | b'(' | b')' | b',' | b'.' | b'/' | b'_' | 128..);
                byte += 1;
            }
            table
        };
        loop {
            self.at += 1;
            let rest = &self.text[self.at..];
            let length = run(rest, |byte| IS_PLAIN[usize::from(byte)]);
            let may_be_bearer = matches!(rest[..length], [.., b'r' | b'R', _, b'r' | b'R']);
            if length >= tokens::SHORTEST || rest.get(length) != Some(&b' ') || may_be_bearer {
                return;
            }
            self.at += length;
        }
    }

    /// Moves past an escape, so that `\n` is not taken for the start of the word after it.
    fn skip_backslash(&mut self) {
        match self.window(self.at + 1) {
            [b'u', digits @ ..] if run(digits, |byte| byte.is_ascii_hexdigit()) >= 4 => {
                self.skip(6);
            }
            [b'"' | b'\\' | b'/', ..] => self.at += 2,
            [b'n' | b'r' | b't', ..] => self.skip(2),
            [b'b' | b'f', ..] if self.in_string => self.skip(2),
            _ => self.at += 1,
        }
    }

    /// Moves past `%3D` or what is left of a colour code, either of which may come before a token.
    fn skip_code(&mut self) {
        let rest = self.window(self.at);
        let parameters = run(&rest[1..], |byte| byte.is_ascii_digit() || byte == b';');
        match rest {
            [b'%', b'0'..=b'7', low, ..] if low.is_ascii_hexdigit() => self.skip(3),
            [b'[', ..] if parameters > 0 && rest.get(1 + parameters) == Some(&b'm') => {
                self.skip(parameters + 2);
            }
            _ => self.at += 1,
        }
    }

    /// The secret that the word here is or introduces, or else moves past the word.
    fn word(&mut self) -> Option<Secret> {
        let rest = &self.text[self.at..];
        let length = run(rest, |byte| byte.is_ascii_alphanumeric());
        let found = match rest.get(length) {
            // Most words are short and have a space after them.
            Some(b' ') if length < tokens::SHORTEST => assignments::after_word(self, length),
            _ if self.at < self.judged => None,
            _ => tokens::find(self, length).map(Secret::from),
        };
        if found.is_none() {
            self.at += length;
        }
        found
    }

    /// Moves on to the next secret, and past it.
    fn next_secret(&mut self) -> Option<Secret> {
        loop {
            let found = match *self.text.get(self.at)? {
                b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => self.word(),
                b' ' => {
                    self.skip_prose();
                    None
                }
                b'\\' => {
                    self.skip_backslash();
                    None
                }
                b'%' | b'[' => {
                    self.skip_code();
                    None
                }
                other => self.punctuation(other),
            };
            if let Some(secret) = found {
                // The quote that opens a value has not been counted.
                let skipped = self.text.get(self.at..secret.span.start).unwrap_or_default();
                for pair in skipped.windows(2).filter(|pair| pair[1] == b'"') {
                    self.in_string ^= pair[0] != b'\\';
                }
                self.at = secret.span.end;
                self.floor = self.at;
                return Some(secret);
            }
        }
    }

    fn punctuation(&mut self, byte: u8) -> Option<Secret> {
        let found = match byte {
            b':' | b'=' => assignments::find(self),
            b'>' => assignments::in_element(self),
            b'-' => pem::private_key(self).map(Secret::from),
            _ => None,
        };
        match (byte, &found) {
            (_, Some(_)) => {}
            (b'\n', _) => {
                self.in_string = false;
                self.skip(1);
            }
            _ => {
                self.in_string ^= byte == b'"';
                self.at += 1;
            }
        }
        found
    }
}

impl Redactor for StandardRedactor {
    fn redact(&self, text: &str) -> Option<String> {
        let mut clean = pass(text)?;
        for _ in 0..PASSES {
            let Some(cleaner) = pass(&clean) else { return Some(clean) };
            clean = cleaner;
        }
        // To follow such a chain would take a pass for each link. Its lines go, or else all of it.
        let lines = clean.split('\n').map(|line| if line.contains(MARK) { MARK } else { line });
        let clean = lines.collect::<Vec<_>>().join("\n");
        Some(if pass(&clean).is_none() { clean } else { MARK.to_owned() })
    }
}

fn pass(text: &str) -> Option<String> {
    // Ours go first and wherever they stand, since they open this very store.
    let without_own = replace(text, tokens::own(text).map(Secret::from));
    let text = without_own.as_deref().unwrap_or(text);
    let mut place = Cursor { text: text.as_bytes(), at: 0, floor: 0, in_string: false, judged: 0 };
    replace(text, std::iter::from_fn(|| place.next_secret())).or(without_own)
}

fn replace(text: &str, secrets: impl Iterator<Item = Secret>) -> Option<String> {
    let mut clean = String::new();
    let mut copied = 0;
    for Secret { span, quote } in secrets {
        clean.extend([
            &text[copied..text.floor_char_boundary(span.start).max(copied)],
            quote,
            MARK,
            quote,
        ]);
        copied = text.ceil_char_boundary(span.end);
    }
    (copied > 0).then(|| clean + &text[copied..])
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| belongs(byte)).count()
}

fn run_back(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().rev().take_while(|&&byte| belongs(byte)).count()
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn position(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window.eq_ignore_ascii_case(wanted))
}

fn contains(bytes: &[u8], wanted: &str) -> bool {
    position(bytes, wanted.as_bytes()).is_some()
}

/// Whether `word` is one of these, which have spaces between them, in any letter case.
fn is_one_of(word: &[u8], words: &str) -> bool {
    words.split(' ').any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}
