//! Finds the ids of requests in bytes that no JSON parser would finish.
//!
//! A client waits for the reply to each id, and JavaScript's writes the id last. So the search goes
//! on past any fault, to any depth and length, and holds none of the bytes but the ids.

use serde_json::value::RawValue;

/// The longest id, or name of a field, that is read.
const TOKEN_BYTES: usize = 1_024;
/// The most messages of one batch that are read.
const BATCH_MESSAGES: usize = 1_000;

/// What the outermost fields of one message say of it.
#[derive(Default)]
pub(super) struct Envelope {
    /// Exactly as the client wrote it.
    pub id: Option<Box<RawValue>>,
    has_method: bool,
    has_outcome: bool,
}

impl Envelope {
    pub(super) fn is_response(&self) -> bool {
        self.has_outcome && !self.has_method
    }

    pub(super) fn is_notification(&self) -> bool {
        self.has_method && self.id.is_none()
    }
}

/// Takes one line or body, in pieces of any size.
#[derive(Default)]
pub(super) struct Scanner {
    found: Vec<Envelope>,
    current: Option<Envelope>,
    is_batch: bool,
    depth: usize,
    within: Within,
    /// The name or value of an outermost field, as far as it has come.
    token: Vec<u8>,
    is_at_id: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Within {
    #[default]
    Structure,
    Text,
    Escape,
}

impl Scanner {
    pub(super) fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match (self.within, byte) {
                (Within::Structure, b'"') | (Within::Escape, _) => self.hold(byte, Within::Text),
                (Within::Structure, _) => self.take_structure(byte),
                (Within::Text, b'"') => self.hold(byte, Within::Structure),
                (Within::Text, b'\\') => self.hold(byte, Within::Escape),
                (Within::Text, _) => self.hold(byte, Within::Text),
            }
        }
    }

    /// Whether the bytes are an array of messages.
    pub(super) fn is_batch(&self) -> bool {
        self.is_batch
    }

    pub(super) fn finish(mut self) -> Vec<Envelope> {
        self.end_message();
        self.found
    }

    fn is_outermost(&self) -> bool {
        self.current.is_some() && self.depth == 1 + usize::from(self.is_batch)
    }

    fn hold(&mut self, byte: u8, next: Within) {
        self.within = next;
        if self.is_outermost() && self.token.len() <= TOKEN_BYTES {
            self.token.push(byte);
        }
    }

    fn take_structure(&mut self, byte: u8) {
        match byte {
            b'{' | b'[' => {
                self.is_batch |= byte == b'[' && self.depth == 0 && self.found.is_empty();
                if byte == b'{' && self.depth == usize::from(self.is_batch) {
                    self.current = Some(Envelope::default());
                }
                self.depth += 1;
            }
            b'}' | b']' => {
                if self.is_outermost() {
                    self.end_message();
                }
                self.depth = self.depth.saturating_sub(1);
            }
            b':' if self.is_outermost() => self.end_name(),
            b',' if self.is_outermost() => self.end_value(),
            _ if byte.is_ascii_whitespace() => {}
            _ => self.hold(byte, Within::Structure),
        }
    }

    fn end_name(&mut self) {
        let name: String = serde_json::from_slice(&self.token).unwrap_or_default();
        self.token.clear();
        self.is_at_id = name == "id";
        if let Some(envelope) = &mut self.current {
            envelope.has_method |= name == "method";
            envelope.has_outcome |= name == "result" || name == "error";
        }
    }

    fn end_value(&mut self) {
        if std::mem::take(&mut self.is_at_id)
            && self.token.len() <= TOKEN_BYTES
            && let Some(envelope) = &mut self.current
        {
            envelope.id = serde_json::from_slice(&self.token).ok();
        }
        self.token.clear();
    }

    fn end_message(&mut self) {
        self.end_value();
        if let Some(envelope) = self.current.take()
            && self.found.len() < BATCH_MESSAGES
        {
            self.found.push(envelope);
        }
    }
}
