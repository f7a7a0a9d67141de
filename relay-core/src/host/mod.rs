//! What the engine takes from its surroundings, each with a real default and a stand-in for tests.

mod clock;
mod guard;
mod probe;
mod probed;
mod random;
pub(crate) mod redactor;

use std::sync::Arc;

pub use clock::{Clock, ManualClock, Sleep, SystemClock};
pub use guard::{Action, Guard, Party, Proposal};
pub use probe::{Liveness, ProcessProbe, SystemProbe};
pub(crate) use probed::Probed;
pub use random::{Random, SeededRandom, SystemRandom};
pub use redactor::{Redactor, StandardRedactor};

use relay_protocol::WorkspaceId;

use crate::{Limits, Policy};

type LimitsOf = dyn Fn(&WorkspaceId) -> Option<Arc<Limits>> + Send + Sync;

/// Everything that is injected.
pub(crate) struct Host {
    pub clock: Arc<dyn Clock>,
    pub random: Arc<dyn Random>,
    pub probe: Arc<dyn ProcessProbe>,
    pub redactor: Arc<dyn Redactor>,
    pub guard: Option<Box<dyn Guard>>,
    pub limits: Limits,
    pub limits_of: Option<Box<LimitsOf>>,
    pub policy: Policy,
    pub owner_name: String,
}

impl Default for Host {
    fn default() -> Self {
        Self {
            clock: Arc::new(SystemClock),
            random: Arc::new(SystemRandom),
            probe: Arc::new(SystemProbe::default()),
            redactor: Arc::new(StandardRedactor),
            guard: None,
            limits: Limits::default(),
            limits_of: None,
            policy: Policy::default(),
            owner_name: "owner".to_owned(),
        }
    }
}

/// The limits in force in one workspace.
pub(crate) enum LimitsIn<'a> {
    Shared(&'a Limits),
    Own(Arc<Limits>),
}

impl std::ops::Deref for LimitsIn<'_> {
    type Target = Limits;

    fn deref(&self) -> &Limits {
        match self {
            Self::Shared(limits) => limits,
            Self::Own(limits) => limits,
        }
    }
}

impl Host {
    pub(crate) fn limits_in(&self, workspace: &WorkspaceId) -> LimitsIn<'_> {
        let own = self.limits_of.as_ref().and_then(|limits_of| limits_of(workspace));
        own.map_or(LimitsIn::Shared(&self.limits), LimitsIn::Own)
    }
    pub(crate) fn random_bytes<const N: usize>(&self) -> [u8; N] {
        let mut bytes = [0; N];
        self.random.fill(&mut bytes);
        bytes
    }

    pub(crate) fn random_number(&self) -> i64 {
        i64::from_le_bytes(self.random_bytes())
    }

    /// `N` random characters, five bits each, with none that reads like another.
    pub(crate) fn random_word<const N: usize>(&self) -> String {
        const ALPHABET: &[u8; 32] = b"0123456789abcdefghjkmnpqrstvwxyz";
        let letter = |byte: u8| char::from(ALPHABET[usize::from(byte % 32)]);
        self.random_bytes::<N>().into_iter().map(letter).collect()
    }

    pub(crate) fn new_id<Id: From<String>>(&self, prefix: &str) -> Id {
        format!("{prefix}_{}", self.random_word::<12>()).into()
    }
}
