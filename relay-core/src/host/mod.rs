//! What the engine takes from its surroundings, each with a real default and a stand-in for tests.

mod clock;
mod guard;
mod observer;
mod probe;
mod probed;
mod random;
pub(crate) mod redactor;
#[cfg(feature = "system")]
mod system;

use std::sync::Arc;

pub use clock::{Clock, ManualClock, Sleep};
pub use guard::{Action, Guard, Party, Proposal};
#[doc(hidden)]
pub use observer::Observer;
pub use probe::{Liveness, ProcessProbe};
pub(crate) use probed::Probed;
pub use random::{Random, SeededRandom};
pub use redactor::{Redactor, StandardRedactor};
use relay_protocol::{Process, WorkspaceId};
#[cfg(feature = "system")]
pub use system::{SystemClock, SystemProbe, SystemRandom};

use crate::{Limits, Policy};

type LimitsOf = dyn Fn(&WorkspaceId) -> Option<Arc<Limits>> + Send + Sync;

/// Everything that is injected.
pub(crate) struct Host {
    pub clock: Arc<dyn Clock>,
    pub random: Arc<dyn Random>,
    pub probe: Arc<dyn ProcessProbe>,
    pub redactor: Arc<dyn Redactor>,
    pub guard: Option<Box<dyn Guard>>,
    pub observer: Option<Box<dyn Observer>>,
    pub limits: Limits,
    pub limits_of: Option<Box<LimitsOf>>,
    pub policy: Policy,
    pub owner_name: String,
}

#[cfg(feature = "system")]
impl Default for Host {
    fn default() -> Self {
        Self { probe: Arc::new(SystemProbe::default()), ..Self::new(SystemClock, SystemRandom) }
    }
}

impl Host {
    pub(crate) fn new(clock: impl Clock, random: impl Random) -> Self {
        Self {
            clock: Arc::new(clock),
            random: Arc::new(random),
            probe: Arc::new(|_: &Process| Liveness::Unknown),
            redactor: Arc::new(StandardRedactor),
            guard: None,
            observer: None,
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
