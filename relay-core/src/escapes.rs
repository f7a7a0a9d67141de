//! Removing what a terminal would act on, and not show.

use anstyle_parse::{DefaultCharAccumulator, Parser, Perform};

const ESCAPE: char = '\u{1b}';
/// The one character that stands for `ESC [`.
const CONTROL_SEQUENCE: char = '\u{9b}';

/// Whether the byte that was last parsed lies outside of any sequence.
struct Shown(bool);

impl Perform for Shown {
    fn print(&mut self, _: char) {
        self.0 = true;
    }
}

/// Removes escape sequences whole, and every control character but those in `kept`.
pub(crate) fn strip(text: &mut String, kept: &[char]) {
    // Looking at bytes is many times quicker, and most text is plain.
    if text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~' | b'\n')) {
        return;
    }
    if !text.contains([ESCAPE, CONTROL_SEQUENCE]) {
        return text.retain(|c| !c.is_control() || kept.contains(&c));
    }
    let mut parser = Parser::<DefaultCharAccumulator>::new();
    let mut previous = ' ';
    text.retain(|c| {
        // A sequence that was cut short must not take the text after it.
        if c == '\n' || previous == ESCAPE && !c.is_ascii() {
            parser = Parser::default();
        }
        previous = c;
        let mut shown = Shown(false);
        match u8::try_from(c) {
            _ if c == CONTROL_SEQUENCE => {
                parser.advance(&mut shown, 0x1b);
                parser.advance(&mut shown, b'[');
            }
            Ok(byte) if byte.is_ascii() => parser.advance(&mut shown, byte),
            // To the parser any other character is as good as a letter.
            _ => parser.advance(&mut shown, b'x'),
        }
        if c.is_control() { kept.contains(&c) } else { shown.0 }
    });
}

#[cfg(test)]
mod tests {
    fn stripped(text: &str) -> String {
        let mut text = text.to_owned();
        super::strip(&mut text, &['\t', '\n', '\r']);
        text
    }

    #[test]
    fn every_kind_of_sequence_goes_whole() {
        for sequence in [
            "\x1b[0m",
            "\x1b[38;2;1;2;3m",
            "\x1b[38:5:208m",
            "\x1b[?25l",
            "\x1b[2 q",
            "\x1b(B",
            "\x1b7",
            "\u{9b}31m",
            "\x1b]0;タイトル\x07",
            "\x1b]8;;https://example.test\x1b\\",
            "\x1bPq#0;2\x1b\\",
            "\x1b_Gf=100;AAAA\x1b\\",
            "\0\x07\x08\x7f\u{85}",
        ] {
            assert_eq!(
                stripped(&format!("é\t{sequence}語 [32m\r\n")),
                "é\t語 [32m\r\n",
                "{sequence:?}"
            );
        }
    }

    #[test]
    fn a_sequence_that_never_ends_takes_no_other_line() {
        for cut in ["\x1b", "\x1b[3", "\x1b]0;title", "\x1bP"] {
            assert_eq!(stripped(&format!("one{cut}\ntwo")), "one\ntwo", "{cut:?}");
        }
        assert_eq!(stripped("\x1b語"), "語");
    }
}
