//! JSON from outside: as JavaScript writes it and Windows saves it, and of any size.

use std::borrow::Cow;

/// The length of an escape such as `\ud83d`.
const ESCAPE_BYTES: usize = 6;

/// In memory a value takes some tens of bytes, and an object some hundreds, however short their text.
const MOST_VALUES: usize = 100_000;
const MOST_OBJECTS: usize = 16_000;

/// How much there is in some JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// How deeply it nests.
    pub depth: u32,
    values: usize,
    objects: usize,
}

impl Extent {
    /// Measures JSON without parsing it.
    pub fn of(json: &[u8]) -> Self {
        let mut extent = Self::default();
        let mut depth = 0_u32;
        let mut in_text = false;
        let mut bytes = json.iter();
        while let Some(&byte) = bytes.next() {
            match (in_text, byte) {
                (true, b'\\') => drop(bytes.next()),
                (_, b'"') => in_text = !in_text,
                (false, b',') => extent.values += 1,
                (false, b'[' | b'{') => {
                    depth = depth.saturating_add(1);
                    extent.depth = extent.depth.max(depth);
                    extent.values += 1;
                    extent.objects += usize::from(byte == b'{');
                }
                (false, b']' | b'}') => depth = depth.saturating_sub(1),
                _ => {}
            }
        }
        extent
    }

    /// Refuses, in words that follow its name, what would take far more memory than its own size.
    pub fn check(self) -> Result<(), String> {
        if self.values > MOST_VALUES || self.objects > MOST_OBJECTS {
            return Err(format!(
                "takes at most {MOST_VALUES} values, of which {MOST_OBJECTS} are objects; attach \
                 large data as a file"
            ));
        }
        Ok(())
    }
}

/// JSON from a caller, made ready to parse, or why it must not be.
pub fn readable(json: &[u8]) -> Result<Cow<'_, [u8]>, String> {
    Extent::of(json).check()?;
    Ok(mend_surrogates(json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json)))
}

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
    serde_json::from_slice(&readable(json.as_bytes()).ok()?).ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn brackets_and_commas_in_text_do_not_count() {
        let extent = super::Extent::of(br#"{"a": "[[\"{,[\\", "b": [[], [1]]}"#);
        assert_eq!(extent, super::Extent { depth: 3, values: 6, objects: 1 });
    }

    #[test]
    fn only_a_half_without_its_other_half_is_replaced() {
        let json = r#""\ud83d|\ud83d\ude00|\\ud83d|\uDE00|\ud83d\ud83d\ude00|\n\ud83d""#;
        let expected = "\u{FFFD}|😀|\\ud83d|\u{FFFD}|\u{FFFD}😀|\n\u{FFFD}";
        assert_eq!(super::parse::<String>(json).unwrap(), expected);
    }
}
