//! Workers that take a job and see it through, or die, stall, meet a usage limit or fail it.

use std::time::Duration;

use proptest::{prelude::*, sample::select};
use relay_core::{Job, JobStep, KeepAlive, TakeJob};
use serde::{Deserialize, Serialize};

use super::{
    Agent, SessionOp, Via,
    jobs::{Manner, step, take},
};

/// One job's worth of a worker's life.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Shift {
    /// With `None` the second agent always fails, and the others are sound.
    pub conduct: Option<Conduct>,
    /// Whether it starts afresh, and waits up to ten minutes for a job.
    pub waits: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Conduct {
    IsSound,
    /// It hands in work that still has to land.
    Merges,
    Fails,
    /// Its process ends with the job in hand, and a new one starts some minutes later.
    Dies,
    /// It hands its work in when its time is up.
    Stalls,
    MeetsUsageLimit,
    Asks,
    Splits,
    /// It works on another machine, which is out of reach until it has been taken for dead.
    IsCutOff,
}

impl Shift {
    /// The seconds that an attempt may take, in a plan with shifts.
    pub(crate) const TIME_LIMIT: u32 = 2_400;

    pub(super) fn strategy(waits: bool) -> impl Strategy<Value = Self> {
        use Conduct::*;
        let conduct = select(
            &[IsSound, Merges, Fails, Fails, Dies, Dies, Stalls, MeetsUsageLimit, Asks, Splits][..],
        );
        prop::option::weighted(0.5, conduct).prop_map(move |conduct| Self { conduct, waits })
    }

    pub(super) async fn perform(&self, agent: &Agent<'_>) {
        let habit = if agent.index == 1 { Conduct::Fails } else { Conduct::IsSound };
        let conduct = self.conduct.unwrap_or(habit);
        if conduct == Conduct::IsCutOff {
            return work_out_of_reach(agent).await;
        }
        let mut wanted = TakeJob::new().idle(!self.waits);
        if self.waits {
            SessionOp::OPEN.perform(agent).await;
            wanted.wait_seconds = Some(600);
        }
        if let Some(job) = take(agent, wanted).await {
            work(agent, &job, conduct).await;
        }
    }
}

async fn work(agent: &Agent<'_>, job: &Job, conduct: Conduct) {
    let last_step = match conduct {
        Conduct::Fails => JobStep::Fail,
        Conduct::MeetsUsageLimit => JobStep::Snooze,
        Conduct::Asks => JobStep::Block,
        Conduct::Splits => JobStep::Split,
        Conduct::Dies => {
            SessionOp::Die.perform(agent).await;
            return agent.sleep(200).await;
        }
        _ if job.accepted => JobStep::Land,
        _ => JobStep::Submit,
    };
    match conduct {
        Conduct::Stalls => {
            agent.node.sleep(Duration::from_secs((Shift::TIME_LIMIT + 60).into())).await;
        }
        Conduct::IsSound => agent.sleep(20).await,
        _ => {}
    }
    let manner = if conduct == Conduct::Merges { Manner::ToLand } else { Manner::Plain };
    step(agent, job, last_step, manner).await;
}

/// It has a conversation of its own, whose session names no process.
async fn work_out_of_reach(agent: &Agent<'_>) {
    let via = std::mem::replace(&mut agent.own().via, Via::Conversation(9));
    let job = take(agent, TakeJob::new()).await;
    let keep_alive = KeepAlive::new(format!("lease{}", agent.label()));
    agent.send(keep_alive.clone()).await;
    agent.sleep(200).await;
    agent.send(keep_alive).await;
    if let Some(job) = job {
        work(agent, &job, Conduct::IsSound).await;
    }
    agent.own().via = via;
}
