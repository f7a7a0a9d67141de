//! Relay's vocabulary.
