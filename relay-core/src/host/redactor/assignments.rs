//! Secrets that the words before them give away: `password = "..."`, `--token ...`, `Bearer ...`.

use std::ops::Range;

use super::{
    Cursor, Secret, contains, is_one_of, is_word,
    names::{self, Kind},
    position, run, run_back, urls,
    values::{self, has_letter_and_digit, is_random},
};

fn is_space(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn is_quote(byte: u8) -> bool {
    b"\"'`".contains(&byte)
}

fn trim_back(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> &[u8] {
    &bytes[..bytes.len() - run_back(bytes, belongs)]
}

/// What comes before a value.
struct Name<'a> {
    text: &'a [u8],
    kind: Kind,
    /// What is before it on its line.
    lead: &'a [u8],
    /// The quote that closes it, if it is a key of JSON.
    json_quote: Option<&'static str>,
    /// Whether a `=` with no spaces joins it to the value, as in a shell or a URL.
    is_tight: bool,
}

impl<'a> Name<'a> {
    /// The name that `before` ends with, past any quote or bracket that closes it.
    fn ending(before: &'a [u8]) -> Option<Self> {
        let closed = trim_back(before, is_space);
        let bare = trim_back(closed, |byte| is_quote(byte) || b"\\]".contains(&byte));
        let (lead, text) = bare.split_at(trim_back(bare, is_word).len());
        let json_quote =
            ["\\\"", "\""].into_iter().find(|it| &closed[bare.len()..] == it.as_bytes());
        let is_in_query = matches!(lead.last(), Some(b'?' | b'&'));
        let kind = match names::kind(text) {
            None if is_in_query && is_one_of(text, "key sig signature x-amz-signature") => {
                Kind::Perhaps
            }
            None if contains(text, "sess") && contains(lead, "cookie:") => Kind::Perhaps,
            kind => kind?,
        };
        // The end of `AWS::IAM::AccessKey` or of `arn:aws:secret` says what a thing is called.
        let is_in_path = lead.ends_with(b"::") || lead.ends_with(b":") && contains(lead, "arn:");
        (!is_in_path).then_some(Self { text, kind, lead, json_quote, is_tight: false })
    }

    /// The name in `name: NAME` before `value`, as Kubernetes and much JSON and XML have it.
    fn before_value(place: &Cursor<'a>) -> Option<Self> {
        let is_between = |byte: u8| is_quote(byte) || b" \t\r\n\\,".contains(&byte);
        let before = &place.text[place.at.saturating_sub(super::WINDOW)..place.at];
        let field = trim_back(before, is_quote);
        let earlier = field.strip_suffix(b"value").or(field.strip_suffix(b"Value"))?;
        let name = Self::ending(trim_back(earlier, is_between))?;
        let label = trim_back(name.lead, |byte| is_between(byte) || b":=".contains(&byte));
        let json_quote = before.ends_with(b"\"").then_some("\"");
        let label = &label[trim_back(label, is_word).len()..];
        is_one_of(label, "name key").then_some(Self { json_quote, ..name })
    }

    /// The name in `NAME: Type`.
    fn typed(before: &'a [u8]) -> Option<Self> {
        let name = trim_back(before, |byte| is_word(byte) || b"&' ".contains(&byte));
        Self::ending(name.strip_suffix(b":")?)
    }

    /// Whether it is written as only settings are: in a shell, a flag, a URL or a file of its own.
    fn is_setting(&self) -> bool {
        self.is_tight
            && (names::is_in_capitals(self.text)
                || self.text.starts_with(b"-")
                || matches!(self.lead, [] | [b'+'] | [.., b'?' | b'&' | b';' | b'.'])
                    && !contains(self.lead, "self.")
                    && !contains(self.lead, "this."))
    }
}

/// The secret that the `:` or `=` here gives to a name.
pub(super) fn find(place: &Cursor<'_>) -> Option<Secret> {
    let before = place.before();
    let rest = place.window(place.at);
    let sign = match rest {
        [b':', b':', ..] | [b'=', b'=', ..] => return None,
        _ if matches!(before.last(), Some(b':' | b'=' | b'!' | b'<' | b'>')) => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => 2,
        _ => 1,
    };
    if rest[0] == b':'
        && let Some(password) = urls::password(place)
    {
        return Some(password.into());
    }
    let start = place.at + sign + run(&rest[sign..], is_space);
    let Some(mut name) = Name::ending(before).or_else(|| Name::before_value(place)) else {
        if rest[0] != b'=' {
            return None;
        }
        let name = Name::typed(before)?;
        return in_quotes(place, &name, start).map(Secret::from);
    };
    // In `shown ? 'password' : 'text'` it is no name.
    if rest[0] == b':'
        && before.ends_with(b" ")
        && trim_back(name.lead, |it| is_quote(it) || is_space(it)).ends_with(b"?")
    {
        return None;
    }
    name.is_tight = rest[0] == b'=' && start == place.at + 1 && before.ends_with(name.text);
    let found = value(place, &name, start)?;
    // In `user, password = "a", "b"` the first value is another name's.
    let is_one_of_several = name.lead.ends_with(b", ")
        && rest.starts_with(b"= ")
        && matches!(place.window(found.span.end), [_, b',', b' ', b'"' | b'\'', ..]);
    (!is_one_of_several).then_some(found)
}

fn value(place: &Cursor<'_>, name: &Name<'_>, start: usize) -> Option<Secret> {
    if name.kind == Kind::Authorization {
        return authorization(place, start).map(Secret::from);
    }
    let rest = place.window(start);
    let wrappers = ["", "b", "r", "Some(", "String::from(", "SecretStr("];
    let wraps = |it: &&str| rest.strip_prefix(it.as_bytes()).and_then(opening_quote).is_some();
    if let Some(wrapper) = wrappers.into_iter().find(wraps) {
        return in_quotes(place, name, start + wrapper.len()).map(Secret::from);
    }
    let span = bare(place, name, start)?;
    let is_number =
        place.text[span.clone()].iter().all(|it| it.is_ascii_digit() || b"+-.eE".contains(it));
    let quote = if is_number { name.json_quote.unwrap_or_default() } else { "" };
    Some(Secret { span, quote })
}

/// The secret after a word of `length` letters and a space: a bearer token, or a flag's value.
pub(super) fn after_word(place: &Cursor<'_>, length: usize) -> Option<Secret> {
    let end = place.at + length;
    if place.text[place.at..end].eq_ignore_ascii_case(b"bearer") {
        return credential(place, end + 1).map(Secret::from);
    }
    if place.text[..place.at].last() != Some(&b'-') {
        return None;
    }
    let start = place.at - run_back(place.before(), is_word);
    let flag = &place.text[start..end];
    if flag == b"-u" || flag == b"--user" {
        return urls::in_login(place, end + 1).map(Secret::from);
    }
    // Help and prose also have words after a flag.
    if !flag.starts_with(b"--") {
        return None;
    }
    let name = Name::ending(flag)?;
    let found = value(place, &name, end + 1)?;
    has_letter_and_digit(&place.text[found.span.clone()]).then_some(found)
}

/// The secret in `<password>...</password>`, at the first `>`.
pub(super) fn in_element(place: &Cursor<'_>) -> Option<Secret> {
    let name = Name::ending(place.before()).filter(|name| name.lead.ends_with(b"<"))?;
    let rest = place.window(place.at + 1);
    let content = &rest[..run(rest, |byte| byte.is_ascii_graphic() && !b"<\"\\".contains(&byte))];
    let is_closed = position(&rest[content.len()..], name.text) == Some(2);
    (is_closed && is_literal_secret(&name, content))
        .then(|| (place.at + 1..place.at + 1 + content.len()).into())
}

fn authorization(place: &Cursor<'_>, start: usize) -> Option<Range<usize>> {
    let rest = place.window(start);
    let quote = opening_quote(rest).map_or(0, str::len);
    let scheme = run(&rest[quote..], |byte| byte.is_ascii_alphabetic() || byte == b'-');
    let has_scheme = rest.get(quote + scheme) == Some(&b' ');
    let found = credential(place, start + quote + if has_scheme { scheme + 1 } else { 0 })?;
    let text = &place.text[found.clone()];
    let is_basic = rest[quote..quote + scheme].eq_ignore_ascii_case(b"basic");
    let is_parameter = trim_back(text, |byte| byte == b'=').contains(&b'=');
    (!is_parameter && (is_basic || has_scheme || is_random(text))).then_some(found)
}

fn credential(place: &Cursor<'_>, start: usize) -> Option<Range<usize>> {
    let extent = |text: &[u8]| {
        let length = run(text, |byte| is_word(byte) || b".~+/=|".contains(&byte));
        trim_back(&text[..length], |byte| byte == b'.').len()
    };
    let window = place.window(start);
    let token = &window[..extent(window)];
    let is_real = token.len() >= 8 && has_letter_and_digit(token)
        || token.len() >= 12 && token.ends_with(b"=") && !token.contains(&b'_')
        || token.len() >= 20 && values::is_token_tail(token);
    is_real.then(|| start..start + extent(&place.text[start..]))
}

fn opening_quote(text: &[u8]) -> Option<&'static str> {
    ["\\\"", "\"", "'", "`"].into_iter().find(|quote| text.starts_with(quote.as_bytes()))
}

/// How much of `text` comes before the quote that closes it, if that is on this line.
fn quoted_length(text: &[u8], quote: &str, in_string: bool) -> Option<usize> {
    let mut at = 0;
    while !text.get(at..)?.starts_with(quote.as_bytes()) {
        at += match text[at..] {
            [] | [b'\n', ..] => return None,
            // The string around it ends, or a line within that string.
            [b'"', ..] | [b'\\', b'n', ..] if in_string && quote != "\"" => return None,
            [b'\\', b'\\', b'\\', b'"', ..] if quote == "\\\"" => 4,
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
    Some(at)
}

fn in_quotes(place: &Cursor<'_>, name: &Name<'_>, start: usize) -> Option<Range<usize>> {
    let quote = opening_quote(place.window(start))?;
    let start = start + quote.len();
    let window = place.window(start);
    let first = &window[..run(window, |byte| is_word(byte) || b"+/=.".contains(&byte))];
    // Only a random value is followed past the window.
    let text = if first.len() == super::WINDOW && is_random(first) {
        &place.text[start..]
    } else {
        window
    };
    let content = &text[..quoted_length(text, quote, place.in_string)?];
    // In `print("password: ", end="")` this quote closes a string, and opens none.
    let is_open = match quote.as_bytes() {
        b"\"" => place.in_string,
        [own] => place.before().iter().filter(|byte| *byte == own).count() % 2 == 1,
        _ => false,
    };
    let is_plain_secret =
        content.len() == first.len() && is_random(content) || text.len() > window.len();
    (is_literal_secret(name, content) && (!is_open || is_plain_secret))
        .then_some(start..start + content.len())
}

/// Whether the value that is spelled out for a name is a secret.
fn is_literal_secret(name: &Name<'_>, value: &[u8]) -> bool {
    let is_sentence = value.contains(&b' ')
        && (!value[0].is_ascii_lowercase()
            || value.last().is_some_and(|last| b" .:?!".contains(last)));
    let is_address = contains(value, "://")
        || value.starts_with(b"-----")
        || matches!(value, [b'/', b'a'..=b'z', ..] | [b'.' | b'~', b'/', ..]) && !is_random(value);
    if values::is_template(value) || values::is_stand_in(value) || is_sentence || is_address {
        return false;
    }
    match name.kind {
        Kind::Password => value.is_ascii() || has_letter_and_digit(value),
        Kind::Key => {
            is_random(value)
                || value.len() >= 8
                    && !value.contains(&b' ')
                    && (has_letter_and_digit(value) || name.is_setting() && !value.contains(&b'_'))
        }
        _ => value.len() >= 16 && is_random(value) && !value.contains(&b'('),
    }
}

/// How long the value without quotes is that `text` starts with.
fn bare_length(text: &[u8], name: &Name<'_>) -> usize {
    let starts_next = |at: usize| {
        let after = &text[at + 1..];
        let word = run(&after[..after.len().min(40)], |byte| is_word(byte) || byte == b' ');
        word > 0
            && after.get(word) == Some(&b'=')
            && !matches!(after.get(word + 1), None | Some(b'=' | b'\n'))
    };
    let is_in_query = matches!(name.lead.last(), Some(b'?' | b'&'));
    let ends = |&at: &usize| match text[at] {
        b'&' | b'#' if is_in_query => true,
        b';' if name.lead.ends_with(b";") => true,
        b',' | b'}' | b']' if name.json_quote.is_some() => true,
        b'&' | b';' | b',' => starts_next(at),
        b'<' => text.get(at + 1) == Some(&b'/'),
        byte => !byte.is_ascii_graphic() || is_quote(byte) || byte == b'\\',
    };
    let mut value = &text[..(0..text.len()).find(ends).unwrap_or(text.len())];
    // What ends the sentence or the list around it is no part of it.
    let is_opened = b"([{<".map(|opening| value.contains(&opening));
    while let [rest @ .., last] = value {
        let bracket = b")]}>".iter().position(|it| it == last);
        if !b".,;:".contains(last) && bracket.is_none_or(|nth| is_opened[nth]) {
            break;
        }
        value = rest;
    }
    value.len()
}

fn bare(place: &Cursor<'_>, name: &Name<'_>, start: usize) -> Option<Range<usize>> {
    const OPERATORS: &[u8] = b",;)]}|=?(<>+&{";
    let window = place.window(start);
    let (value, rest) = window.split_at(bare_length(window, name));
    let next = rest.get(run(rest, is_space)).copied().unwrap_or(b'\n');
    let is_word_of_code = value.iter().all(|&byte| is_word(byte))
        && (value.contains(&b'_')
            || OPERATORS.contains(&next)
            || contains(value, "pass")
            || contains(value, "key"));
    let is_number = value.len() >= 4 && value.iter().all(u8::is_ascii_digit);
    let is_secret = match name.kind {
        _ if values::is_expression(value) || value.starts_with(b"0x") && value.len() < 20 => false,
        // A string's prefix, or a call that was cut at its first quote.
        _ if rest.first().is_some_and(|&byte| is_quote(byte))
            && (value.len() < 3 || value.ends_with(b"(")) =>
        {
            false
        }
        Kind::Password if name.json_quote.is_some() && is_number => true,
        _ if name.json_quote.is_some() && !is_random(value) => false,
        _ if is_random(value) || name.is_setting() && !contains(value, "_") => true,
        Kind::Password if name.is_tight && rest.starts_with(b" ") && !is_word_of_code => true,
        _ => value.len() >= 6 && has_letter_and_digit(value) && !is_word_of_code,
    };
    (is_secret && is_literal_secret(name, value))
        .then(|| start..start + bare_length(&place.text[start..], name))
}
