//! No surrounding text hides a secret from the redactor, and it finds nothing in its own result.
//!
//! The secret is put where the input says `SECRET`, or else at its end.
#![no_main]

use relay_core::host::{Redactor, StandardRedactor};

const DIGITS: &str = "5f3a9c1e7b2d4086a1c3e5f7092b4d6f8e0a2c4b6d8f1032547698badcfe0123";

libfuzzer_sys::fuzz_target!(|input: &str| {
    let (before, after) = input.split_once("SECRET").unwrap_or((input, ""));
    let plain = format!("{before}{after}");
    if let Some(clean) = StandardRedactor.redact(&plain) {
        assert_eq!(StandardRedactor.redact(&clean), None, "{clean:?}");
    }
    if plain.contains(&DIGITS[..32]) {
        return;
    }
    for secret in [format!("rly_key_{DIGITS}"), format!(" ghp_{} ", &DIGITS[..36])] {
        let text = format!("{before}{secret}{after}");
        let clean = StandardRedactor.redact(&text).unwrap_or(text);
        assert!(!clean.contains(&DIGITS[..32]), "{clean:?}");
    }
});
