//! One worker: its loop over jobs, and its agent's rests.

use std::{ffi::OsString, path::PathBuf, sync::Arc, time::Duration};

use futures_lite::FutureExt;
use relay_core::{
    EffectKind, EffectOutcome, ErrorCode, JobStatus, LeaseEffects, Open, PollJobs, ReadJob,
    worker::Assignment,
};
use tokio::{task::JoinSet, time::Instant};

use crate::{
    Agent, Error, Happening, Result,
    agents::Desk,
    attempt,
    git::{repository::Repository, worktree::Worktree},
    idle::Idle,
    lock::Lock,
    log::Log,
    process::Place,
    shop::{Shop, Voice},
};

/// How often a worker whose agent rests looks whether the others have finished.
const LOOK: Duration = Duration::from_secs(2);

pub(crate) struct Station {
    pub shop: Arc<Shop>,
    pub agent: Agent,
    pub repository: Repository,
    pub scratch: Worktree,
    pub voice: Voice,
    pub conversation: Open,
    /// With which `relay` acts as this worker.
    pub variables: Vec<(OsString, OsString)>,
    pub _name_lock: Lock,
}

impl Station {
    /// For a turn that starts now, and has no job.
    pub(crate) fn desk<'a>(&'a self, voice: &'a Voice, log: &'a Log, place: &'a Place) -> Desk<'a> {
        let Self { shop, agent, variables, .. } = self;
        let settings = &shop.settings;
        let deadline = Instant::now() + settings.time_limit;
        Desk { settings, agent, variables, voice, log, place, job: None, deadline }
    }

    /// For what the worker does outside any job.
    pub(crate) fn own_log(&self) -> PathBuf {
        self.shop.settings.folder.join("logs").join(format!("{}.log", self.voice.name))
    }

    pub(crate) async fn work(self) -> Result<()> {
        let worker = &self.voice.worker;
        // In a set, it ends with this even if this is dropped.
        let _renewal = JoinSet::from_iter([worker.renewal()]);
        let worked = self.take_jobs().await;
        let worked = worked.and(worker.close().await.map_err(Into::into));

        self.voice.say(Happening::Ended(worked.as_ref().err().map(Error::to_string)));
        worked
    }

    async fn take_jobs(&self) -> Result<()> {
        let mut idle = Idle::new(self);
        while let Some(mut job) = idle.until_a_job().boxed().await? {
            if !job.accepted && !self.shop.rest_left(&self.agent.name).is_zero() {
                job.release().await?;
                continue;
            }
            self.refuse_old_stops().await?;
            let voice = Voice { job: Some(job.name().to_owned()), ..self.voice.clone() };
            let attempted = attempt::run(self, &voice, &mut job).boxed().await;
            settle(&voice, &job, attempted).await?;
        }
        Ok(())
    }

    /// A stop that came when no turn ran is not meant for the work that begins now.
    pub(crate) async fn refuse_old_stops(&self) -> Result<()> {
        let worker = &self.voice.worker;
        for stop in worker.call(LeaseEffects::new().kinds([EffectKind::Stop])).await?.effects {
            worker.call(stop.report(EffectOutcome::Failed).detail("no turn was running")).await?;
        }
        Ok(())
    }

    /// Says whether there may still be work.
    pub(crate) async fn wait_out_rest(&self) -> Result<bool> {
        let settings = &self.shop.settings;
        let left = || self.shop.rest_left(&self.agent.name);
        if !left().is_zero() {
            let minutes = left().as_secs().div_ceil(60);
            self.voice.say(Happening::Idle(format!("at its usage limit, for {minutes} min")));
        }
        while !left().is_zero() {
            let poll = PollJobs::new().queue(settings.queue_name());
            let is_over = !settings.follow && self.voice.worker.call(poll).await?.is_over;
            if is_over || !self.voice.sleep(left().min(LOOK)).await {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Fails the attempt for an error that is its own, and returns any other.
async fn settle(voice: &Voice, job: &Assignment, attempted: Result<()>) -> Result<()> {
    let why = match attempted {
        Ok(()) => return Ok(()),
        Err(Error::Job(why)) => why,
        Err(Error::Relay(refusal)) => match refusal.code() {
            ErrorCode::Conflict | ErrorCode::Invalid | ErrorCode::Limit | ErrorCode::Forbidden => {
                refusal.message().to_owned()
            }
            _ => return Err(refusal.into()),
        },
        Err(other) => return Err(other),
    };
    let was_its_own = job.is_in_hand() && job.interruption().is_none();
    job.abandon(&why).await?;
    if !was_its_own {
        voice.say(Happening::PutDown(why));
        return Ok(());
    }
    voice.say(Happening::Failed(why));
    // It is read only to say what comes next, which is not worth ending the worker for.
    let Ok(read) = voice.worker.call(ReadJob::new(&job.id)).await else { return Ok(()) };
    let until = match (read.job.status, read.job.not_before) {
        (JobStatus::Waiting, Some(time)) => format!("until {time}"),
        (JobStatus::Ready, _) => "for another worker, or a short while".to_owned(),
        _ => return Ok(()),
    };
    voice.say(Happening::Waits(format!("{until}, and is then tried again")));
    Ok(())
}
