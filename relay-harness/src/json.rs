//! Forgiving reads of JSON whose shape nobody has promised.

use std::path::{Path, PathBuf};

use chrono::{DateTime, Datelike, SecondsFormat};
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::Time;
use crate::lines::without_bom;

/// Parses one object, mending text that is not quite Unicode.
pub(crate) fn object(bytes: &[u8]) -> Result<Value, String> {
    let bytes = without_bom(bytes);
    let parsed = serde_json::from_slice(bytes)
        .or_else(|_| serde_json::from_str(&mend_surrogates(&String::from_utf8_lossy(bytes))));
    match parsed {
        Ok(value @ Value::Object(_)) => Ok(value),
        Ok(_) => Err("not a JSON object".into()),
        Err(error) if error.is_eof() => Err("the JSON is cut short".into()),
        Err(error) => Err(format!("invalid JSON at column {}", error.column())),
    }
}

/// The records of a line on which two writers met, or on which one went on after a crash, and
/// whether they are all that it holds.
pub(crate) fn run_together(line: &[u8]) -> (Vec<Value>, bool) {
    /// How many places after a torn record are tried as the start of the next.
    const TRIES: usize = 32;
    let leading = |text: &str| {
        let mut stream = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        let mut records = Vec::new();
        let mut end = 0;
        while let Some(Ok(record @ Value::Object(_))) = stream.next() {
            records.push(record);
            end = stream.byte_offset();
        }
        (records, text.len() - text[end..].trim_start().len())
    };
    let text = mend_surrogates(&String::from_utf8_lossy(line));
    let (mut records, end) = leading(&text);
    let torn = &text[end..];
    // What starts inside the torn record does not reach the end of the line, or is no record.
    let is_record =
        |it: &Value| ["sessionId", "uuid", "payload"].iter().any(|key| it.get(key).is_some());
    let after_tear = torn.match_indices("{\"").take(TRIES).find_map(|(start, _)| {
        let (records, end) = leading(&torn[start..]);
        let may_be_inside = torn[..start].trim_end().ends_with([':', '[', ',']);
        let is_own = !may_be_inside || records.iter().all(is_record);
        (start + end == torn.len() && is_own).then_some(records)
    });
    records.extend(after_tear.into_iter().flatten());
    (records, torn.is_empty())
}

/// JavaScript cuts strings through the middle of an emoji, and then escapes the half that is left.
fn mend_surrogates(text: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut mended = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = rest.find('\\') {
        let (plain, escape) = rest.split_at(at);
        mended.push_str(plain);
        let (length, keep) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, true),
            (Some(0xD800..=0xDFFF), _) => (6, false),
            _ if escape.starts_with("\\\\") => (2, true),
            _ => (1, true),
        };
        mended.push_str(if keep { &escape[..length] } else { "\u{FFFD}" });
        rest = &escape[length..];
    }
    mended + rest
}

/// Reads of a field that answer `None` whenever it is missing or of another type.
pub(crate) trait Field {
    fn text(&self) -> Option<String>;
    /// An integer, even one written as a string.
    fn integer(&self) -> Option<i64>;
    /// An ISO 8601 time. One with no offset is `None`, as its zone would be a guess.
    fn time(&self) -> Option<Time>;
    fn epoch_millis(&self) -> Option<Time>;
    fn items(&self) -> &[Value];
}

impl Field for Value {
    fn text(&self) -> Option<String> {
        self.as_str().filter(|text| !text.is_empty()).map(str::to_owned)
    }

    fn integer(&self) -> Option<i64> {
        self.as_i64().or_else(|| self.as_str()?.trim().parse().ok())
    }

    fn time(&self) -> Option<Time> {
        four_digit_year(self.as_str()?.parse().ok()?)
    }

    fn epoch_millis(&self) -> Option<Time> {
        #[expect(clippy::cast_possible_truncation, reason = "it saturates, to a time out of range")]
        let millis = self.integer().or_else(|| Some(self.as_f64()? as i64))?;
        four_digit_year(DateTime::from_timestamp_millis(millis)?)
    }

    fn items(&self) -> &[Value] {
        self.as_array().map_or(&[], Vec::as_slice)
    }
}

/// Other years have no RFC 3339 form.
fn four_digit_year(time: Time) -> Option<Time> {
    (0..=9999).contains(&time.year()).then_some(time)
}

/// The first of some fields that is there and not null.
pub(crate) fn first<'a>(record: &'a Value, keys: &[&str]) -> &'a Value {
    keys.iter().map(|key| &record[*key]).find(|value| !value.is_null()).unwrap_or(&Value::Null)
}

pub(crate) fn iso(time: Time) -> String {
    time.to_rfc3339_opts(SecondsFormat::Millis, true)
}

pub(crate) fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| record.to_string() + "\n").collect()
}

/// Serde refuses a path that is not Unicode, which would let one odd name hide a whole report.
pub(crate) fn path<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    path.to_string_lossy().serialize(serializer)
}

pub(crate) fn optional_path<S: Serializer>(
    path: &Option<PathBuf>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    path.as_deref().map(Path::to_string_lossy).serialize(serializer)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_an_emoji_is_replaced_and_everything_else_is_kept() {
        let record = object(br#"{"a":"\ud83d|\ud83d\ude00|\\ud83d|\ude00|\n"}"#).unwrap();
        assert_eq!(record["a"], "\u{FFFD}|😀|\\ud83d|\u{FFFD}|\n");
        assert_eq!(object(b"{\"a\":\"caf\xE9\"}").unwrap()["a"], "caf\u{FFFD}");
    }

    #[test]
    fn a_time_needs_an_offset() {
        let time = |text: &str| Value::from(text).time().map(iso);
        assert_eq!(time("2026-10-01T12:00:00.5+02:00").unwrap(), "2026-10-01T10:00:00.500Z");
        assert_eq!(time("2026-10-01 10:00:00Z").unwrap(), "2026-10-01T10:00:00.000Z");
        assert_eq!(time("2026-10-01T10:00:00"), None);
    }
}
