//! Subscriptions, the reports that feed them, and a harness that takes a turn for each notice.

use proptest::prelude::*;
use relay_core::{Check, Happening, QuietHours, Report, Subscribe};
use serde::{Deserialize, Serialize};

use super::{Agent, mail};

/// The turns after which an agent stops serving, well past what a plan's own ops could cause.
pub(crate) const RESTLESS_TURNS: usize = 60;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum WatchOp {
    /// Watches a peer, or everyone. Quiet hours start five minutes into the run and last 35.
    Subscribe { peer: Option<u8>, digest: bool, quiet: bool },
    /// Reports an error, which is never held back, or else a subagent's end, which may be.
    Report { error: bool },
    /// Takes a turn that a person asked for.
    Work,
    /// Takes a turn whenever mail comes, until none has for ten minutes.
    Serve,
}

impl WatchOp {
    pub(super) fn strategy() -> impl Strategy<Value = Self> {
        (0..12u8, 0..4u8, any::<bool>()).prop_map(|(kind, nth, digest)| match kind {
            0..=3 => Self::Report { error: kind == 0 },
            4 | 5 => Self::Work,
            6..=9 => Self::Serve,
            _ => Self::Subscribe { peer: (nth < 2).then_some(nth), digest, quiet: nth > 0 },
        })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        match *self {
            Self::Subscribe { peer, digest, quiet } => {
                let whom = peer.map_or("all".into(), |nth| agent.peer(nth));
                let mut subscribe = Subscribe::new().sessions([whom]);
                subscribe.digest_minutes = digest.then_some(7);
                subscribe.quiet_hours = quiet.then(|| QuietHours::new("09:05", "09:40", "UTC"));
                subscribe.request_id = agent.request_id();
                agent.send(subscribe).await;
            }
            Self::Report { error } => {
                let happening = if error { Happening::Error } else { Happening::SubagentFinished };
                let name = format!("<news {}>", agent.label());
                agent.send(Report::new(happening).text(&name).request_id(name)).await;
            }
            Self::Work => take_turn(agent, Happening::UserPrompt).await,
            Self::Serve => {
                for _ in 0..RESTLESS_TURNS {
                    if !mail::wait(agent).await {
                        break;
                    }
                    take_turn(agent, Happening::TurnStarted).await;
                }
            }
        }
    }
}

async fn take_turn(agent: &Agent<'_>, start: Happening) {
    agent.send(Report::new(start)).await;
    agent.send(Check::new()).await;
    agent.send(Report::new(Happening::TurnEnded)).await;
}
