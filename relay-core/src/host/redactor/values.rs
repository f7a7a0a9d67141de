//! Telling a secret from a word, a name or a piece of code, by its characters alone.

use super::{contains, is_one_of, is_word, run};

fn has(value: &[u8], wanted: fn(&u8) -> bool) -> bool {
    value.iter().any(wanted)
}

pub(super) fn has_letter_and_digit(value: &[u8]) -> bool {
    has(value, u8::is_ascii_digit) && has(value, u8::is_ascii_alphabetic)
}

/// Whether letters and digits alternate as they do by chance. In a name, a capital starts a word
/// and digits come in one or two places.
fn alternates(part: &[u8]) -> bool {
    let changes = part.windows(2).filter(|pair| match (pair[0], pair[1]) {
        (b'a'..=b'z', b'A'..=b'Z') => true,
        (before, after) => before.is_ascii_digit() != after.is_ascii_digit(),
    });
    let changes = changes.count();
    let in_words = part.split(|byte| !byte.is_ascii_lowercase()).filter(|word| word.len() >= 3);
    let in_words: usize = in_words.map(|word| word.len() + 1).sum();
    let is_camel_case = has(part, u8::is_ascii_uppercase) && in_words * 10 >= part.len() * 7;
    changes >= 3
        && !is_camel_case
        && (changes * 4 >= part.len() || changes >= 5 && part.len() >= 16)
}

/// Whether a machine drew it: most of its letters and digits are in parts that alternate.
pub(super) fn is_random(value: &[u8]) -> bool {
    let mut parts = value.split(|byte| !byte.is_ascii_alphanumeric());
    let is_name = value.iter().all(|&byte| is_word(byte) || b".:/".contains(&byte));
    let whole: Vec<_> = value.iter().copied().filter(u8::is_ascii_alphanumeric).collect();
    let is_mixed = || {
        has(value, u8::is_ascii_uppercase)
            && has(value, u8::is_ascii_lowercase)
            && has(value, u8::is_ascii_digit)
    };
    value.len() >= 8
        && !value.contains(&b' ')
        && (parts.any(|part| part.len() >= 8 && alternates(part))
            || alternates(&whole)
                && (!is_name
                    || is_mixed()
                    || whole.len() >= 32 && whole.iter().all(u8::is_ascii_hexdigit)))
}

/// Whether what follows a token's prefix is more than a name, or a row of `x`.
pub(super) fn is_token_tail(tail: &[u8]) -> bool {
    let is_filler = |part: &[u8]| part.iter().all(|byte| b"xX".contains(byte));
    let mut parts = tail.split(|byte| !byte.is_ascii_alphanumeric());
    let is_drawn = |part: &[u8]| {
        let is_number = part.len() >= 8 && part.iter().all(u8::is_ascii_digit);
        !is_filler(part)
            && (part.len() >= 16 || is_number || part.len() >= 10 && has_letter_and_digit(part))
    };
    let is_chain_of_words =
        tail.iter().all(|byte| byte.is_ascii_alphabetic() || b"._".contains(byte))
            && tail.contains(&b'.');
    !is_chain_of_words && (parts.any(is_drawn) || is_random(tail))
}

/// Whether it stands for a value that is filled in later, or that has been taken out.
pub(super) fn is_template(value: &[u8]) -> bool {
    let is_variable = |name: &[u8]| {
        let length = run(name, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
        length > 0 && length + 1 >= name.len() && !is_random(&name[..length])
    };
    match value {
        [] | [b'$', b'{' | b'(', ..] | [b'#', b'{', ..] | [b'{', b'{', ..] | [b'%', b'(', ..] => {
            true
        }
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'[', .., b']'] | [b'(', .., b')'] => {
            !is_random(value)
        }
        [b'$' | b'%' | b'@' | b':', name @ ..] if is_variable(name) => true,
        _ => {
            ["${", "{{", "{}", "%s", "[redacted]", "xxx", "***", "...", "…"]
                .iter()
                .any(|mark| contains(value, mark))
                && !is_random(value)
                || !has(value, u8::is_ascii_alphanumeric)
        }
    }
}

/// Whether it says what belongs in its place, as the values in manuals and tests do.
pub(super) fn is_stand_in(value: &[u8]) -> bool {
    const WORDS: &str = "any auto bar baz bool boolean bytes default disabled empty enabled false \
        foo hidden int invalid login masked nil no none not null number object off on optional \
        plain prompt pw pwd required str string text true undefined unknown user username value yes";
    const PARTS: [&str; 13] = [
        "pass",
        "secret",
        "token",
        "example",
        "your",
        "placeholder",
        "changeme",
        "dummy",
        "test",
        "redacted",
        "apikey",
        "api_key",
        "api-key",
    ];
    let word = value.trim_ascii_end();
    let describes = PARTS.iter().any(|part| contains(value, part)) && !has_letter_and_digit(value);
    let is_constant = value.contains(&b'_') && !has(value, u8::is_ascii_lowercase);
    !is_random(value) && (word.len() < 3 || is_constant || is_one_of(word, WORDS) || describes)
        || is_version(value)
}

/// Whether it is a package's version or a range of them, as lock files give to names like `password`.
fn is_version(value: &[u8]) -> bool {
    let value = value.strip_prefix(b"workspace:").unwrap_or(value);
    let value = &value[run(value, |byte| b"^~<>=v".contains(&byte))..];
    let numbers = &value[..run(value, |byte| !b"-+ ".contains(&byte))];
    let is_number = |part: &[u8]| {
        matches!(part, b"x" | b"*")
            || (1..=4).contains(&part.len()) && part.iter().all(u8::is_ascii_digit)
    };
    let parts = || numbers.split(|&byte| byte == b'.');
    parts().count() == 3 && parts().all(is_number) && !is_random(&value[numbers.len()..])
}

/// Whether it is a call, an element, a field or a path.
pub(super) fn is_expression(value: &[u8]) -> bool {
    let value = &value[run(value, |byte| b"&*!-+~".contains(&byte))..];
    let (name, rest) =
        value.split_at(run(value, |byte| byte.is_ascii_alphanumeric() || b"_$".contains(&byte)));
    let mut parts = value.split(|byte| !byte.is_ascii_alphanumeric());
    let goes_on = matches!(
        rest,
        [b'(' | b'[' | b'<' | b'{' | b'.' | b'/' | b'|', ..]
            | [b':', b':', ..]
            | [b'-', b'>', ..]
            | [b'?' | b'!', b'.' | b'(' | b'[', ..]
    );
    let is_code =
        value.iter().all(|&byte| is_word(byte) || b"$()[]<>{}.,:;/|?!&*+=".contains(&byte));
    goes_on
        && is_code
        && !is_random(name)
        && !parts.any(|part| part.len() >= 12 && alternates(part))
}
