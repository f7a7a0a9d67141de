//! Shortening text without cutting a character.

/// At most the first `chars` characters.
pub(crate) fn first_chars(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// At most the first `bytes` bytes.
pub(crate) fn first_bytes(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}

/// The text on one line, with its whitespace collapsed, cut to `chars` characters.
pub(crate) fn one_line(text: &str, chars: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    first_chars(&line, chars).trim_end().to_owned()
}

/// Text in quotes and escaped, so that it cannot pass for the sentence around it.
pub(crate) fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// Up to three of `candidates` that `given` may have been meant as, closest first.
pub(crate) fn similar<'a>(given: &str, candidates: impl Iterator<Item = &'a str>) -> Vec<String> {
    let given = first_chars(given, 64).to_lowercase();
    let score = |name: &'a str| (strsim::jaro_winkler(&given, &name.to_lowercase()), name);
    let mut scored: Vec<_> = candidates.map(score).filter(|(score, _)| *score > 0.75).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    scored.into_iter().take(3).map(|(_, name)| name.to_owned()).collect()
}

/// A count as the wire carries it.
pub(crate) fn count(number: usize) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}

/// The length of a value's JSON.
pub(crate) fn json_bytes(value: &impl serde::Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}
