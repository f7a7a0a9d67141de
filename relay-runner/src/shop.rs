//! What the workers of one runner share.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use relay_core::worker::Worker;
use tokio::time::Instant;

use crate::{Event, Happening, Settings, git::repository::Repository};

const LONGEST_REST: Duration = Duration::from_secs(3_600);

pub(crate) type Listener = Arc<dyn Fn(Event) + Send + Sync>;

pub(crate) struct Shop {
    /// With the path of each agent's program.
    pub settings: Settings,
    pub repository: Repository,
    rests: Mutex<BTreeMap<String, Rest>>,
}

/// An agent's usage limit, which all of its workers have met.
#[derive(Clone, Copy)]
struct Rest {
    until: Instant,
    in_a_row: u32,
}

impl Shop {
    pub(crate) fn new(settings: Settings, repository: Repository) -> Self {
        Self { settings, repository, rests: Mutex::default() }
    }

    /// Rests an agent, for as long as it has `asked` if it has, and says for how long.
    pub(crate) fn rest(&self, agent: &str, asked: Option<Duration>) -> Duration {
        let now = Instant::now();
        let mut rests = self.rests.lock();
        let rest = rests.entry(agent.to_owned()).or_insert(Rest { until: now, in_a_row: 0 });
        if rest.until <= now {
            let grown = self.settings.rest.saturating_mul(1 << rest.in_a_row.min(16));
            rest.until = now + asked.unwrap_or(grown.min(LONGEST_REST.max(self.settings.rest)));
            rest.in_a_row += 1;
        }
        rest.until - now
    }

    /// The agent has had a whole turn.
    pub(crate) fn note_turn(&self, agent: &str) {
        self.rests.lock().retain(|name, rest| name != agent || rest.until > Instant::now());
    }

    /// How much longer an agent rests.
    pub(crate) fn rest_left(&self, agent: &str) -> Duration {
        self.rests.lock().get(agent).map_or(Duration::ZERO, |rest| rest.until - Instant::now())
    }
}

/// How one worker tells the host what it does.
#[derive(Clone)]
pub(crate) struct Voice {
    pub name: String,
    pub job: Option<String>,
    pub listener: Listener,
    pub worker: Worker,
}

impl Voice {
    pub(crate) fn say(&self, happening: Happening) {
        (self.listener)(Event { worker: self.name.clone(), job: self.job.clone(), happening });
    }

    /// Sleeps, unless the worker is told to stop. Says whether it slept to the end.
    pub(crate) async fn sleep(&self, span: Duration) -> bool {
        tokio::time::timeout(span, self.worker.stopping()).await.is_err()
    }
}
