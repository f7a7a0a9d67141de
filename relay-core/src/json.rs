//! JSON as JavaScript writes it.

use std::borrow::Cow;

/// The length of an escape such as `\ud83d`.
const ESCAPE_BYTES: usize = 6;

/// Replaces each escaped half of a surrogate pair that lacks its other half with `\ufffd`.
///
/// JavaScript writes such a half for a string that was cut inside an emoji, and `serde_json`
/// refuses it. Every other byte keeps its place, so a parser's errors point where they should.
pub fn mend_surrogates(json: &[u8]) -> Cow<'_, [u8]> {
    let mut mended = Cow::Borrowed(json);
    let mut at = 0;
    while at < json.len() {
        if json[at] != b'\\' {
            at += 1;
            continue;
        }
        match (escaped_unit(json, at), escaped_unit(json, at + ESCAPE_BYTES)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 2 * ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => {
                mended.to_mut()[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd");
                at += ESCAPE_BYTES;
            }
            _ => at += 2,
        }
    }
    mended
}

fn escaped_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// Parses JSON whose strings may hold half a surrogate pair.
pub(crate) fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Option<T> {
    serde_json::from_slice(&mend_surrogates(json.as_bytes())).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_half_without_its_other_half_is_replaced() {
        let json = r#""\ud83d|\ud83d\ude00|\\ud83d|\uDE00|\ud83d\ud83d\ude00|\n\ud83d""#;
        let expected = "\u{FFFD}|😀|\\ud83d|\u{FFFD}|\u{FFFD}😀|\n\u{FFFD}";
        assert_eq!(super::parse::<String>(json).unwrap(), expected);
    }
}
