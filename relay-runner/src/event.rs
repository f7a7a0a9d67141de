//! What a runner tells its host as it goes.

use std::path::PathBuf;

use relay_core::Spend;
use serde::Serialize;

/// Something that one worker has done. Its texts may come from an agent, and may hold anything.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// The worker's name, which is its session's handle.
    pub worker: String,
    /// The key, or else the id, of the job that it is about.
    pub job: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub happening: Happening,
}

/// What happened.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "event", content = "detail", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Happening {
    /// The worker has no job, for this reason.
    Idle(String),
    /// It took a job.
    Took {
        /// The job's title.
        title: String,
        /// The attempt's number.
        attempt: u64,
        /// Where the attempt's log is.
        log: PathBuf,
    },
    /// Its latest action, such as a tool that its agent runs. There may be very many.
    Did(String),
    /// It has spent this much more.
    Spent(Spend),
    /// The work went back to the agent, for this reason.
    SentBack(String),
    /// It waits, for a person or for its next attempt.
    Waits(String),
    /// Something else that the person should know, such as a setting that its agent refused.
    Remarks(String),
    /// The job is done, and the target has its work at this commit.
    Landed(String),
    /// The attempt failed, for this reason.
    Failed(String),
    /// The attempt ended in another way, such as a question, a split or a usage limit.
    PutDown(String),
    /// The worker has ended, with this error if it met one.
    Ended(Option<String>),
}
