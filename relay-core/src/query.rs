//! Finding words in text, whatever its script, letter case or accents.

use unicode_normalization::UnicodeNormalization;

use crate::text::one_line;

/// How much of a text an excerpt shows, and how much of that comes before the word.
const EXCERPT_CHARS: usize = 200;
const LEAD_CHARS: usize = 60;

/// One character without its case. Going by its capital makes `ß` `ss`, and every sigma the same.
fn fold_one(character: char) -> impl Iterator<Item = char> {
    character.to_uppercase().flat_map(char::to_lowercase).filter_map(without_accent)
}

/// Only the accents of alphabets go. Other scripts' marks are vowels, or make another letter.
fn without_accent(character: char) -> Option<char> {
    match character {
        '\u{300}'..='\u{36f}' => None,
        'ø' => Some('o'),
        'ł' => Some('l'),
        'đ' => Some('d'),
        _ => Some(character),
    }
}

fn fold(text: &str) -> String {
    if text.is_ascii() {
        text.to_ascii_lowercase()
    } else {
        text.nfkd().flat_map(fold_one).nfc().collect()
    }
}

/// Words that must all be in a text. Each may be part of a longer one, since many scripts put no
/// spaces between words.
pub(crate) struct Query(Vec<String>);

impl Query {
    pub(crate) fn new(words: &str) -> Self {
        Self(words.split_whitespace().map(fold).collect())
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        let folded = fold(text);
        self.0.iter().all(|word| folded.contains(word))
    }

    /// A line of `text` around the first word, if each word is in it or in one of the `names`.
    pub(crate) fn excerpt(&self, text: &str, names: &[&str]) -> Option<String> {
        let folded = fold(text);
        let mut first = None;
        for word in &self.0 {
            match folded.find(word) {
                Some(at) => first = Some(first.map_or(at, |first: usize| first.min(at))),
                None if names.iter().any(|name| fold(name).contains(word)) => {}
                None => return None,
            }
        }
        // Folding changes lengths, so the place is found again by folding up to it.
        let mut left = first.unwrap_or(0);
        let before = text.chars().take_while(|&character| {
            let bytes = fold(character.encode_utf8(&mut [0; 4])).len();
            left.checked_sub(bytes).inspect(|&rest| left = rest).is_some()
        });
        let skipped = before.count().saturating_sub(LEAD_CHARS);
        let around: String = text.chars().skip(skipped).take(EXCERPT_CHARS).collect();
        Some(one_line(&around, EXCERPT_CHARS))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_and_spelling_make_no_difference_in_any_script() {
        for (query, text) in [
            ("TENANT null", "Is tenant_id nullable?"),
            ("strasse", "Die Straße"),
            ("ΟΔΟΣ", "η οδος"),
            ("istanbul", "İSTANBUL"),
            ("привет", "ПРИВЕТ, мир"),
            ("café", "cafe\u{301}"),
            ("認証", "ユーザー認証を分割する"),
            ("ｄｂ", "the DB"),
        ] {
            assert!(Query::new(query).excerpt(text, &[]).is_some(), "{query}");
        }
        assert_eq!(Query::new("tenant missing").excerpt("Is tenant_id nullable?", &[]), None);
    }

    #[test]
    fn an_excerpt_shows_the_word_however_far_in_it_is() {
        let text = format!("{} needle {}", "ßİ語 ".repeat(900), "x ".repeat(900));
        let excerpt = Query::new("NEEDLE").excerpt(&text, &[]).unwrap();
        assert!(excerpt.contains("needle") && excerpt.chars().count() <= 200, "{excerpt}");
    }
}
