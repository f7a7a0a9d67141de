//! Text that is safe to show on a terminal.

use std::fmt::{Display, Write as _};

/// What `--json` chooses.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    Json,
}

/// What colour says about a piece of text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Tone {
    #[default]
    Plain,
    Strong,
    Faint,
    Good,
    Warning,
}

/// Whether a terminal would act on this character, or reorder its neighbours.
fn steers(c: char) -> bool {
    c.is_control() && !matches!(c, '\n' | '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The text with everything that could steer a terminal spelled out.
pub(crate) fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if steers(c) { safe.extend(c.escape_default()) } else { safe.push(c) }
    }
    safe
}

/// Compact JSON with the same value, and nothing in it that could steer a terminal.
pub(crate) fn escape_json(json: &impl Display) -> String {
    let mut safe = String::new();
    for c in json.to_string().chars() {
        if steers(c) {
            let _infallible = write!(safe, "\\u{:04x}", u32::from(c));
        } else {
            safe.push(c);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_that_steers_a_terminal_is_printed() {
        let text = "a\x1b[2J\u{9b}b\rc\u{202e}d\r\n\té";
        assert_eq!(printable(text), "a\\u{1b}[2J\\u{9b}b\\rc\\u{202e}d\n\té");
        let json = escape_json(&serde_json::Value::from(text));
        assert!(!json.contains(steers));
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
