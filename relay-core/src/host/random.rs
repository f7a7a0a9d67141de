//! Chance.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

/// The engine's only source of chance, for ids, revisions and secrets.
pub trait Random: Send + Sync + 'static {
    /// Fills `bytes`. Outside tests they must be unguessable.
    fn fill(&self, bytes: &mut [u8]);
}

/// The same bytes for the same seed, for tests only: its secrets can be guessed.
///
/// Clones share one stream. Engines on one store must share it too, or have different seeds,
/// since they would otherwise draw the same ids and revisions.
#[derive(Clone, Debug)]
pub struct SeededRandom(Arc<AtomicU64>);

impl SeededRandom {
    /// The stream of this seed.
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(AtomicU64::new(mix(seed))))
    }
}

impl Random for SeededRandom {
    fn fill(&self, bytes: &mut [u8]) {
        for chunk in bytes.chunks_mut(8) {
            let word = mix(self.0.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed));
            chunk.copy_from_slice(&word.to_le_bytes()[..chunk.len()]);
        }
    }
}

/// The output function of SplitMix64.
fn mix(word: u64) -> u64 {
    let word = (word ^ (word >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let word = (word ^ (word >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    word ^ (word >> 31)
}
