//! Telling apart the names that people choose, as a reader would.

use unicode_normalization::UnicodeNormalization;

/// Unicode's default ignorable code points, and the blank of Braille.
fn is_invisible(character: char) -> bool {
    matches!(
        character,
        '\u{ad}'
            | '\u{34f}'
            | '\u{61c}'
            | '\u{115f}'..='\u{1160}'
            | '\u{17b4}'..='\u{17b5}'
            | '\u{180b}'..='\u{180f}'
            | '\u{200b}'..='\u{200f}'
            | '\u{202a}'..='\u{202e}'
            | '\u{2060}'..='\u{206f}'
            | '\u{2800}'
            | '\u{3164}'
            | '\u{fe00}'..='\u{fe0f}'
            | '\u{feff}'
            | '\u{ffa0}'
            | '\u{fff0}'..='\u{fff8}'
            | '\u{1bca0}'..='\u{1bca3}'
            | '\u{1d173}'..='\u{1d17a}'
            | '\u{e0000}'..='\u{e0fff}'
    )
}

/// What shows of a name, without its letter case. Two names with the same look are one name.
pub(crate) fn look_of(name: &str) -> String {
    let visible: String = name.chars().filter(|&it| !is_invisible(it)).nfkc().collect();
    crate::text::one_line(&visible.to_lowercase(), usize::MAX)
}
