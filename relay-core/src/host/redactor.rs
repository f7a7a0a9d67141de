//! Keeping secrets out of shared text.

use std::ops::Range;

/// Removes secrets from text before it is stored.
pub trait Redactor: Send + Sync + 'static {
    /// The text without its secrets, or `None` if it has none. Control characters are already gone.
    ///
    /// It must give the same result for the same text, or a retry would look like a new request.
    fn redact(&self, text: &str) -> Option<String>;
}

impl<F: Fn(&str) -> Option<String> + Send + Sync + 'static> Redactor for F {
    fn redact(&self, text: &str) -> Option<String> {
        self(text)
    }
}

/// Replaces with `[redacted]` the relay's own secrets, well-known API keys, bearer tokens, PEM
/// private keys, passwords in URLs, and values given to names such as `password` or `api_key`.
///
/// It is a net for accidents, and cannot recognise a secret that looks like an ordinary word.
//
// Scanning by hand spares every short-lived hook process the cost of compiling a regex.
#[derive(Clone, Copy, Debug, Default)]
pub struct StandardRedactor;

const MARK: &str = "[redacted]";
const SHORTEST_KEY: usize = 20;

impl Redactor for StandardRedactor {
    fn redact(&self, text: &str) -> Option<String> {
        let mut clean = String::new();
        let mut copied = 0;
        let mut at = 0;
        while at < text.len() {
            let word = run(&text.as_bytes()[at..], is_word);
            if word == 0 {
                at += 1;
            } else if let Some(secret) = find(&text[at..], word) {
                // Before a URL's password comes its user name, which is often a token.
                let between = text.get(at + word..at + secret.start).unwrap_or_default();
                clean.push_str(&text[copied..at + secret.start - between.len()]);
                clean.push_str(self.redact(between).as_deref().unwrap_or(between));
                clean.push_str(MARK);
                at += secret.end;
                copied = at;
            } else {
                at += word;
            }
        }
        (copied > 0).then(|| clean + &text[copied..])
    }
}

/// Looks for a secret that is introduced by the first `word` bytes of `text`.
fn find(text: &str, word: usize) -> Option<Range<usize>> {
    let (name, rest) = text.split_at(word);
    if is_prose(name, rest) {
        return None;
    }
    let after_name = |found: Range<usize>| word + found.start..word + found.end;
    private_key(text)
        .or_else(|| known_key(text, name))
        .or_else(|| bearer(name, rest).map(after_name))
        .or_else(|| url_password(rest).map(after_name))
        .or_else(|| assignment(name, rest).map(after_name))
}

/// Whether this is a short word with another after it, as most are, which can start no secret.
fn is_prose(word: &str, rest: &str) -> bool {
    matches!(rest.as_bytes(), [b' ', next, ..] if next.is_ascii_alphanumeric())
        && word.len() < SHORTEST_KEY
        && !word.starts_with('-')
        && !word.eq_ignore_ascii_case("bearer")
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-'
}

fn run(bytes: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    bytes.iter().take_while(|&&byte| belongs(byte)).count()
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// Whether text has the mix of characters that generated keys have and names do not.
fn looks_generated(text: &str) -> bool {
    let capitals = text.bytes().filter(u8::is_ascii_uppercase).count();
    has_digit(text) || capitals > text.len() / 4 || !text.contains(['-', '_'])
}

fn known_key(text: &str, word: &str) -> Option<Range<usize>> {
    /// Each prefix, with the fewest characters that follow it in a real key.
    #[rustfmt::skip]
    const SHAPES: &[(&str, usize)] = &[
        ("sk-", 20), ("sk_live_", 16), ("sk_test_", 16), ("rk_live_", 16), ("whsec_", 24),
        ("ghp_", 30), ("gho_", 30), ("ghu_", 30), ("ghs_", 30), ("ghr_", 30), ("github_pat_", 30),
        ("glpat-", 20), ("xoxb-", 16), ("xoxp-", 16), ("xoxa-", 16), ("xapp-", 16), ("AIza", 30),
        ("npm_", 36), ("pypi-", 50), ("hf_", 30), ("gsk_", 40), ("xai-", 40),
    ];
    if word.len() < SHORTEST_KEY {
        return jwt(text);
    }
    // Ours are found even when glued to other text, since they open this very store.
    if let Some(start) = word.find("rly_").filter(|start| word.len() - start >= 40) {
        return Some(start..word.len());
    }
    let shaped = |&(prefix, least): &(&str, usize)| {
        word.strip_prefix(prefix).is_some_and(|tail| tail.len() >= least && looks_generated(tail))
    };
    let aws = word.len() == 20
        && (word.starts_with("AKIA") || word.starts_with("ASIA"))
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit());
    if aws || SHAPES.iter().any(shaped) { Some(0..word.len()) } else { jwt(text) }
}

fn jwt(text: &str) -> Option<Range<usize>> {
    text.strip_prefix("eyJ")?;
    let mut end = 0;
    for part in 0..3 {
        let length = run(&text.as_bytes()[end..], is_word);
        end += length;
        if length < 8 || (part < 2 && !text[end..].starts_with('.')) {
            return None;
        }
        end += usize::from(part < 2);
    }
    Some(0..end)
}

fn private_key(text: &str) -> Option<Range<usize>> {
    let label = text.strip_prefix("-----BEGIN ")?;
    let label =
        &label[..run(label.as_bytes(), |byte| byte.is_ascii_alphanumeric() || byte == b' ')];
    let body = "-----BEGIN ".len() + label.len();
    let rest = text[body..].strip_prefix("-----").filter(|_| label.contains("PRIVATE KEY"))?;
    let footer = format!("-----END {label}-----");
    let length = rest.find(&footer).map_or_else(
        // A key that was cut short is still a secret.
        || {
            run(rest.as_bytes(), |byte| {
                byte.is_ascii_alphanumeric() || b"+/=\\\r\n".contains(&byte)
            })
        },
        |at| at + footer.len(),
    );
    (length >= 16).then(|| 0..text.len() - rest.len() + length)
}

fn bearer(name: &str, rest: &str) -> Option<Range<usize>> {
    let token = rest.strip_prefix(' ').filter(|_| name.eq_ignore_ascii_case("bearer"))?;
    let token = &token[..run(token.as_bytes(), |byte| is_word(byte) || b".~+/=".contains(&byte))];
    let token = token.trim_end_matches('.');
    let real = token.len() >= 8 && has_digit(token) || token.len() >= 20 && looks_generated(token);
    real.then(|| 1..1 + token.len())
}

fn url_password(rest: &str) -> Option<Range<usize>> {
    let authority = rest.strip_prefix("://")?;
    let length = run(authority.as_bytes(), |byte| !b"/ \t\r\n\"'".contains(&byte));
    let (user, password) = authority[..length].rsplit_once('@')?.0.split_once(':')?;
    let start = "://".len() + user.len() + 1;
    (!is_placeholder(password)).then(|| start..start + password.len())
}

fn is_placeholder(value: &str) -> bool {
    let variable = value.strip_prefix('$').is_some_and(|name| {
        name.starts_with(['{', '(']) || name.bytes().all(|b| b.is_ascii_uppercase() || b == b'_')
    });
    let bracketed = [('<', '>'), ('{', '}'), ('[', ']')]
        .into_iter()
        .any(|(open, close)| value.starts_with(open) && value.ends_with(close));
    variable || bracketed || value.bytes().all(|byte| b"*.".contains(&byte))
}

/// Finds the value in `name = value`, `name: value` or `"name": "value"`.
fn assignment(name: &str, rest: &str) -> Option<Range<usize>> {
    #[rustfmt::skip]
    const SECRET_NAMES: &[&str] = &[
        "password", "passwd", "passphrase", "secret", "apikey", "secretkey", "accesskey",
        "privatekey", "sessionkey", "accesstoken", "authtoken", "apitoken", "refreshtoken",
    ];
    let operator = rest.trim_start_matches(['\\', '"', '\'']).trim_start_matches([' ', '\t']);
    if operator.starts_with("==") || operator.starts_with("::") {
        return None;
    }
    let tail = [":=", "=>", "=", ":"].into_iter().find_map(|sign| operator.strip_prefix(sign))?;
    let name: String = name.to_ascii_lowercase().replace(['_', '-'], "");
    // Parsers have tokens too, so that name alone is not enough.
    let certain = SECRET_NAMES.iter().any(|secret| name.ends_with(secret));
    if !certain && !name.ends_with("token") {
        return None;
    }
    let value = tail.trim_start_matches([' ', '\t']);
    let tight = rest.starts_with('=') && value.len() == tail.len();
    let found = quoted(value).or_else(|| after_type(value)).or_else(|| bare(value, tight))?;
    let secret = &value[found.clone()];
    let convincing = certain || secret.len() >= 16 && has_digit(secret);
    let offset = rest.len() - value.len();
    (convincing && !is_placeholder(secret)).then(|| offset + found.start..offset + found.end)
}

fn quoted(value: &str) -> Option<Range<usize>> {
    let quote = ["\\\"", "\"", "'", "`"].into_iter().find(|quote| value.starts_with(quote))?;
    let line = value[quote.len()..].lines().next()?;
    let unescaped = |&(at, _): &(usize, &str)| !line[..at].ends_with('\\');
    let (length, _) = line.match_indices(quote).find(unescaped)?;
    Some(quote.len()..quote.len() + length)
}

/// Finds the value in `Type = "value"`.
fn after_type(value: &str) -> Option<Range<usize>> {
    let kind = run(value.as_bytes(), |byte| is_word(byte) || b"&' ".contains(&byte));
    let literal = value[kind..].strip_prefix("= ")?;
    let found = quoted(literal)?;
    let offset = value.len() - literal.len();
    Some(offset + found.start..offset + found.end)
}

/// Finds an unquoted value, unless it reads as code. `tight` is for `name=value` with no spaces.
fn bare(value: &str, tight: bool) -> Option<Range<usize>> {
    let length = run(value.as_bytes(), |byte| !b" \t\r\n,;&)}\"'`".contains(&byte));
    let word = value[..length].trim_end_matches('.');
    let in_code = value[length..].starts_with([',', ';', ')', '}']);
    let path = word.contains('.') && word.bytes().all(|byte| is_word(byte) || byte == b'.');
    let expression = word.contains(['(', '[', '<', '{']) || word.contains("::");
    let type_name = in_code && !tight && word.starts_with(|c: char| c.is_ascii_uppercase());
    let keyword = ["none", "null", "nil", "true", "false"].contains(&&*word.to_ascii_lowercase());
    let generated = has_digit(word) && word.len() >= 6;
    let secret = if path { generated && !in_code } else { generated || tight && !in_code };
    (secret && !expression && !type_name && !keyword).then_some(0..word.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_token_given_as_the_user_of_a_url_is_redacted_too() {
        let url = format!("https://ghp_{}:x-oauth-basic@example.com/a", "a1".repeat(18));
        let clean = StandardRedactor.redact(&url);
        assert_eq!(clean.as_deref(), Some("https://[redacted]:[redacted]@example.com/a"));
    }

    #[test]
    fn secrets_are_replaced_and_their_surroundings_kept() {
        let tail = "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8";
        let cases = [
            (format!("key:xrly_key_{tail}."), "key:x[redacted]."),
            (format!("use sk-ant-api03-{tail} now"), "use [redacted] now"),
            (format!("(ghp_{tail})"), "([redacted])"),
            (format!("é{}é", ["AKIA", "ABCDEFGH23456789"].concat()), "é[redacted]é"),
            (format!("Authorization: Bearer {tail}."), "Authorization: Bearer [redacted]."),
            (format!("eyJ{tail}.eyJ{tail}.{tail} ok"), "[redacted] ok"),
            (format!("GITHUB_TOKEN={tail}"), "GITHUB_TOKEN=[redacted]"),
            (
                format!(
                    "a\n-----BEGIN EC PRIVATE KEY-----\n{tail}\n-----END EC PRIVATE KEY-----\nb"
                ),
                "a\n[redacted]\nb",
            ),
            (format!("-----BEGIN PRIVATE KEY-----\n{tail} (cut)"), "[redacted] (cut)"),
            ("postgres://app:s3@cret@db/x".into(), "postgres://app:[redacted]@db/x"),
            ("password=swordfish next".into(), "password=[redacted] next"),
            ("--db-password=swordfish".into(), "--db-password=[redacted]"),
            ("password: hunter2".into(), "password: [redacted]"),
            ("api_key = 'a b'".into(), "api_key = '[redacted]'"),
            (
                r#"{"clientSecret": "a\"b", "n": 1}"#.into(),
                r#"{"clientSecret": "[redacted]", "n": 1}"#,
            ),
            (r#"{\"password\":\"abc\"}"#.into(), r#"{\"password\":\"[redacted]\"}"#),
            (r#"const PASSWORD: &str = "abc";"#.into(), r#"const PASSWORD: &str = "[redacted]";"#),
        ];
        for (text, expected) in cases {
            assert_eq!(StandardRedactor.redact(&text).as_deref(), Some(expected), "{text}");
            assert_eq!(StandardRedactor.redact(expected), None, "{expected}");
        }
    }

    #[test]
    fn ordinary_code_and_prose_pass_unchanged() {
        for text in [
            "password: String",
            "struct Login { password: Argon2Hash, api_key: Option<String>, secret: [u8; 32] }",
            "let password = read_password()?;",
            "let password = input;",
            "connect(user=user, password=password)",
            "connect(password=config.db2.password)",
            "if password == \"\" { secret::load() }",
            "password=\"\" api_key=$API_KEY secret=${SECRET} password='<your password>'",
            "password=None",
            "token = \"identifier\"; max_token=100",
            "The password: ask the owner. Use a Bearer token, or bearer authentication.",
            "task-runner-with-a-very-long-name sk-learn-compatible-estimator-api",
            "It starts with -----BEGIN PRIVATE KEY----- and then base64.",
            "https://example.com:8080/a@b git@host:repo commit 3f786850e387550fdab836ed7e6dc881de23001b",
        ] {
            assert_eq!(StandardRedactor.redact(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn our_own_secrets_never_survive_whatever_surrounds_them(
            before in "(password|token|Bearer|eyJ|://|-----BEGIN |[=:\"'\\\\ é@.\n]|[a-z0-9]){0,12}",
            after in "(password|PRIVATE KEY-----|[=:\"'\\\\ é@.\n]|[a-z0-9]){0,12}",
        ) {
            let secret = "0123456789abcdef".repeat(4);
            let clean = StandardRedactor.redact(&format!("{before}rly_key_{secret}{after}"));
            prop_assert!(!clean.unwrap().contains(&secret));
        }
    }
}
