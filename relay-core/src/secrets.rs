//! Minting secrets, and the digests that are stored in their place.

use std::sync::Arc;

use relay_protocol::Secret;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

use crate::{host::Host, port::Value, view::Cell};

/// A SHA-256 hash in hex. Secrets have 256 random bits, so it needs no salt or stretching.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(Arc<str>);

impl Digest {
    pub(crate) fn of(secret: &Secret) -> Self {
        Self(hex(&Sha256::digest(secret.expose())).into())
    }

    pub(crate) fn as_str(&self) -> &str {
        &self.0
    }

    /// A short hash that shows accidental change.
    pub(crate) fn checksum(bytes: &[u8]) -> String {
        hex(&Sha256::digest(bytes)[..4])
    }

    /// Half of the hash, which is plenty to tell one request from another.
    pub(crate) fn fingerprint(bytes: &[u8]) -> Self {
        Self(hex(&Sha256::digest(bytes)[..16]).into())
    }
}

impl Cell for &Digest {
    fn cell(self) -> Value {
        Value::Text(self.0.clone())
    }
}

/// A new secret, which starts `rly_<kind>_` so that people and the redactor can recognise it.
pub(crate) fn mint(host: &Host, kind: &str) -> (Secret, Digest) {
    let secret = Secret::from(format!("rly_{kind}_{}", hex(&host.random_bytes::<32>())));
    let digest = Digest::of(&secret);
    (secret, digest)
}

fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let mut text = String::with_capacity(bytes.len() * 2);
    text.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
    text
}

/// Whether text holds one of our secrets, or enough of one to matter.
pub(crate) fn appears_in(text: &str) -> bool {
    text.split("rly_")
        .skip(1)
        .filter_map(|rest| rest.split_once('_'))
        .any(|(_, digits)| digits.bytes().take_while(u8::is_ascii_hexdigit).count() >= 32)
}
