//! What a name says of the value that it is given.

use super::is_one_of;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A person chose it, so it may be any word.
    Password,
    /// It was issued, so it is not a word.
    Key,
    /// Much else is called so too, and only a long and random value counts.
    Perhaps,
    /// A scheme comes before the secret.
    Authorization,
}

/// The words of `DB_PASSWORD`, `x-api-key` or `clientSecret`.
fn words(name: &[u8]) -> Vec<&[u8]> {
    let parts = name.split(|byte| !byte.is_ascii_alphanumeric());
    let goes_on = |a: &u8, b: &u8| !(a.is_ascii_lowercase() && b.is_ascii_uppercase());
    parts.flat_map(|part| part.chunk_by(goes_on)).collect()
}

fn ends_with(word: &[u8], endings: &str) -> bool {
    endings.split(' ').any(|ending| {
        let start = word.len().saturating_sub(ending.len());
        word[start..].eq_ignore_ascii_case(ending.as_bytes())
    })
}

pub(super) fn is_in_capitals(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

pub(super) fn kind(name: &[u8]) -> Option<Kind> {
    /// Names with these are of flags, messages and codes.
    const ABOUT: &str = "allow ask bad can change check confirm empty enable enter err error forgot \
        has hide incorrect invalid is label max min missing msg need needs no reason require \
        required requires reset show use wrong";
    const KEYS: &str = "access account admin api app application auth client consumer encryption \
        license master private secret session signing subscription";
    const TOKENS: &str = "access api auth bearer bot oauth private refresh secret session";
    /// Such tokens and keys open nothing.
    const HARMLESS: &str = "cache cancel cancellation continuation cursor foreign idempotency next \
        page pagination partition primary pub public publishable resume sort sync";
    if !ends_with(
        name,
        "word wd pass phrase secret key token auth ation base sig ture ial ials pat pw",
    ) {
        return None;
    }
    let words = words(name);
    let (&last, earlier) = words.split_last()?;
    let has = |wanted| earlier.iter().any(|word| is_one_of(word, wanted));
    let follows = |wanted| earlier.last().is_some_and(|word| is_one_of(word, wanted));
    let is = |wanted| is_one_of(last, wanted);
    let kind = match () {
        () if has(HARMLESS) || ends_with(last, "pagetoken nexttoken publickey pubkey") => {
            return None;
        }
        () if ends_with(last, "password passwd passphrase") => Kind::Password,
        () if is("pass pwd pw")
            && (is("pwd")
                || follows("admin auth db ftp mail mysql proxy redis root smtp user")) =>
        {
            Kind::Password
        }
        () if is("authorization") => Kind::Authorization,
        () if ends_with(
            last,
            "secret apikey secretkey accesskey privatekey accesstoken authtoken apitoken refreshtoken",
        ) =>
        {
            Kind::Key
        }
        () if is("key") && follows(KEYS) || is("token") && follows(TOKENS) => Kind::Key,
        () if is("base") && follows("key") && has("secret") => Kind::Key,
        () if is("key pat pass") && is_in_capitals(name) && !earlier.is_empty() => Kind::Perhaps,
        () if ends_with(last, "token") || is("auth credential credentials") => Kind::Perhaps,
        () => return None,
    };
    Some(if has(ABOUT) { Kind::Perhaps } else { kind })
}
