//! The password in `scheme://user:password@host`, and in `curl -u user:password`.

use std::ops::Range;

use super::{Cursor, contains, is_word, run, run_back, values};

fn is_in_password(byte: u8) -> bool {
    byte.is_ascii_graphic() && !b"\"'`\\<>".contains(&byte)
}

fn is_password(text: &[u8]) -> bool {
    !values::is_template(text) && !values::is_stand_in(text)
}

/// The password after the `:` here, if that follows the user name of a URL.
pub(super) fn password(place: &Cursor<'_>) -> Option<Range<usize>> {
    // The user name may be a token that has just been found, so this looks back past the floor.
    let before = &place.text[place.at.saturating_sub(super::WINDOW)..place.at];
    let user = run_back(before, |byte| is_word(byte) || b".%+~@${}".contains(&byte));
    before[..before.len() - user].strip_suffix(b"://")?;

    let start = place.at + 1;
    let rest = place.window(start);
    let rest = &rest[..run(rest, is_in_password)];
    let first_at = rest.iter().position(|&byte| byte == b'@')?;
    // It may hold an `@`, up to where the host's path begins.
    let authority = first_at + run(&rest[first_at..], |byte| !b"/?#,".contains(&byte));
    let password = &rest[..rest[..authority].iter().rposition(|&byte| byte == b'@')?];
    let port = run(password, |byte| byte.is_ascii_digit());
    let is_port_and_path = matches!(password.get(port), Some(b'/' | b'?' | b'#' | b','))
        && (port > 1 || !values::is_random(password))
        || contains(password, "://");
    (is_password(password) && !is_port_and_path).then_some(start..start + password.len())
}

/// The password in the `user:password` at `start`, on a line that runs curl.
pub(super) fn in_login(place: &Cursor<'_>, start: usize) -> Option<Range<usize>> {
    let start = start + usize::from(matches!(place.window(start), [b'"' | b'\'', ..]));
    let login = place.window(start);
    let user = run(login, |byte| is_word(byte) || b".@".contains(&byte));
    let is_login = user > 0 && contains(place.before(), "curl ");
    if !is_login {
        return None;
    }
    let rest = login[user..].strip_prefix(b":")?;
    let password = &rest[..run(rest, is_in_password)];
    let start = start + user + 1;
    is_password(password).then_some(start..start + password.len())
}
