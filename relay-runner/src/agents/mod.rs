//! Giving an agent a turn, whichever way it is spoken to.

pub(crate) mod acp;
mod program;

use std::{ffi::OsString, time::Duration};

use relay_core::{
    EffectKind, EffectOutcome, Happening as Turn, Report, Spend,
    worker::{Assignment, Interruption},
};
use tokio::time::{Instant, sleep, sleep_until};

use crate::{
    Agent, Error, Protocol, Result, Settings,
    brief::Brief,
    git::worktree::Worktree,
    log::{Log, one_line},
    process::Place,
    shop::Voice,
};

/// How long a turn runs before it listens for a stop, so that a short one makes no call for that.
const UNWATCHED: Duration = Duration::from_secs(1);
/// How long one wait for a stop lasts.
const WAIT: Duration = Duration::from_secs(50);
/// How long a turn may go on once its job is no longer the worker's.
const GRACE: Duration = Duration::from_secs(30);

pub(crate) const LEAVE_OPTIONS: [&str; 2] = ["Allow", "Refuse"];

/// All that a turn works with.
pub(crate) struct Desk<'a> {
    pub settings: &'a Settings,
    pub agent: &'a Agent,
    /// With which `relay` acts as the agent's session.
    pub variables: &'a [(OsString, OsString)],
    pub voice: &'a Voice,
    pub log: &'a Log,
    pub place: &'a Place,
    /// There is none in a turn for mail.
    pub job: Option<&'a Assignment>,
    pub deadline: Instant,
}

/// How a turn ended.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    /// The agent says that the job is done, with these words.
    Done(String),
    /// The turn is over. The job itself says whether the agent has ended it.
    Over,
    /// The same, just after it was refused leave, at which some agents end their turn.
    Refused,
    /// At a usage limit, with its words and how long it lasts if that is known.
    Limit(String, Option<Duration>),
    /// The agent's process ended, and its conversation can go on in another.
    Died(String),
    Failed(String),
    /// The person has not answered this question, which has [`LEAVE_OPTIONS`].
    NeedsLeave(String),
    /// Someone asked for the turn to be stopped.
    Stopped,
    /// The job was lost, or the worker is stopping.
    Interrupted,
}

impl Ending {
    /// What the relay is told of it. `words` are the last that the agent said.
    pub(crate) fn report(&self, words: &str) -> Report {
        match self {
            Self::Limit(why, _) | Self::Died(why) | Self::Failed(why) => {
                Report::new(Turn::Error).text(one_line(why, 300))
            }
            _ if words.is_empty() => Report::new(Turn::TurnEnded),
            _ => Report::new(Turn::TurnEnded).text(words),
        }
    }
}

impl Desk<'_> {
    /// Waits until the turn must be cut short.
    async fn halted(&self) -> Ending {
        let limit = self.settings.time_limit;
        tokio::select! {
            () = self.interrupted() => Ending::Interrupted,
            () = sleep_until(self.deadline) => {
                Ending::Failed(format!("the agent was ended at its time limit of {limit:?}"))
            }
            () = self.asked_to_stop() => Ending::Stopped,
        }
    }

    async fn interrupted(&self) {
        let Some(job) = self.job else { return self.voice.worker.stopping().await };
        // An agent that has blocked or split its job is about to end its turn by itself.
        if job.interrupted().await == Interruption::Lost {
            self.voice.sleep(GRACE).await;
        }
    }

    async fn asked_to_stop(&self) {
        let worker = &self.voice.worker;
        loop {
            sleep(UNWATCHED).await;
            if let Ok(Some(stop)) = worker.wait_for_effect(EffectKind::Stop, WAIT).await {
                let _it_stops_either_way = worker.call(stop.report(EffectOutcome::Done)).await;
                return;
            }
        }
    }
}

/// Gives the agent a turn at its job. An agent that is a program has no use for the conversation.
pub(crate) async fn turn(
    desk: &Desk<'_>,
    conversation: &mut acp::Conversation,
    worktree: &Worktree,
    brief: &Brief<'_>,
) -> Result<(Ending, Spend)> {
    match desk.agent.protocol {
        Protocol::Acp => conversation.turn(desk, &brief.whole(), &brief.follow_up()).await,
        Protocol::Program => Ok((program::turn(desk, worktree, brief).await?, Spend::default())),
    }
}

/// Puts the path of an agent's program in its command, since it is run from other folders.
pub(crate) fn find_program(agent: &mut Agent) -> Result<()> {
    let Some(program) = agent.command.first_mut() else {
        return Err(Error::Invalid(format!("the agent {} has no command", agent.name)));
    };
    let found = which::which(&program).ok().and_then(|path| std::path::absolute(path).ok());
    let Some(path) = found else {
        let advice = agent.how_to_install.as_ref().map(|how| format!("; install it with `{how}`"));
        let (program, advice) = (program.display(), advice.unwrap_or_default());
        return Err(Error::Invalid(format!(
            "there is no program {program} that can be run{advice}"
        )));
    };
    *program = path.into();
    Ok(())
}
