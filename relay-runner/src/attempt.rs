//! One attempt at a job: the agent's turns, and what follows each.

use std::time::Duration;

use relay_core::{
    Happening as Turn, Job, JobNote, JobReply, JobStatus, JobStep, ReadJob, Report, Spend, StepJob,
    render, worker::Assignment,
};
use tokio::time::Instant;

use crate::{
    Error, Happening, Result,
    agents::{self, Desk, Ending, LEAVE_OPTIONS, acp::Conversation},
    brief::{Brief, Feedback},
    git::{target::GitTarget, worktree::Worktree},
    landing::{self, Outcome, Target, unless_interrupted},
    log::{Log, one_line},
    shop::Voice,
    showing,
    station::Station,
};

/// How long a job waits at one agent's usage limit, if another agent could take it.
const SHORT_SNOOZE: Duration = Duration::from_secs(5);
/// How many files one look for guards names.
const GUARD_PAGE: usize = 64;

struct Attempt<'a> {
    station: &'a Station,
    voice: &'a Voice,
    log: &'a Log,
    worktree: &'a Worktree,
    target: GitTarget<'a>,
    /// The subject of each commit of the job's work.
    subject: String,
    /// What earlier attempts have pushed, which no push of this one may drop.
    shared: Option<String>,
}

/// How an attempt ends.
enum End {
    Landing(Outcome),
    /// With this step, and these words for the person.
    Step(Box<StepJob>, String),
    Failed(String),
    /// It is no longer this worker's, for this reason.
    Gone(String),
}

/// What follows a turn.
enum Next {
    Again(Feedback),
    End(End),
}

/// A name for a job's branch and folders, in which nothing of its key can mean anything.
fn name_of(job: &Job) -> String {
    let key = job.key.as_deref().unwrap_or_default().to_ascii_lowercase();
    let words = key.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let start: String = words.flat_map(|word| word.chars().chain(['-'])).take(40).collect();
    let id = job.id.as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    format!("{}-{id}", start.trim_end_matches('-')).trim_start_matches('-').to_owned()
}

pub(crate) async fn run(station: &Station, voice: &Voice, job: &mut Assignment) -> Result<()> {
    let Station { shop, repository, scratch, .. } = station;
    let settings = &shop.settings;
    let name = name_of(job);
    let log =
        &Log::open(&settings.folder.join("logs").join(format!("{name}.{}.log", job.attempt)))?;
    log.remark(&format!("{} takes {}: {}", voice.name, job.name(), job.title));
    voice.say(Happening::Took {
        title: job.title.clone(),
        attempt: job.attempt,
        log: log.path.clone(),
    });

    let claim = Worktree::claim(&repository.git, &settings.folder, &name);
    let Some(worktree) = unless_interrupted(job, claim).await.transpose()? else { return Ok(()) };
    let subject = one_line(&job.title, 200);
    let message = format!("Land {}: {subject}\n\nRelay-Job: {}\n", job.name(), job.id);
    let target = GitTarget { repository, settings, scratch, voice, log, message };
    let mut shared = None;
    if !is_first(job) {
        let fetched = repository.fetch(&worktree.branch()).await;
        shared = fetched.inspect_err(|error| log.remark(&error.to_string()))?;
    }
    let attempt = Attempt { station, voice, log, worktree: &worktree, target, subject, shared };

    let concluded = match attempt.work(job).await {
        Ok(end) => attempt.conclude(job, end).await,
        Err(error) => Err(error),
    };
    if let Some(tip) = concluded.inspect_err(|error| log.remark(&error.to_string()))? {
        let branch = worktree.branch();
        let tidy = async {
            match worktree.remove_if_in(&tip).await? {
                true => repository.share(&branch, "").await,
                false => Err(Error::Job("it has changes that did not land".to_owned())),
            }
        };
        if let Err(error) = tidy.await {
            log.remark(&format!("The branch {branch} is kept: {error}"));
        }
    }
    Ok(())
}

fn is_first(job: &Assignment) -> bool {
    job.attempt == 1 && !job.taken().resumed
}

impl Attempt<'_> {
    async fn work(&self, job: &mut Assignment) -> Result<End> {
        let Station { repository, voice, .. } = self.station;
        let mut feedback = None;
        if let Some(commit) = landing::handed_in(job)
            && repository.git.commit(commit).await?.is_some()
        {
            match landing::resume(&voice.worker, job, &self.target).await? {
                Some(Outcome::Refused(refusal)) => {
                    feedback = Some(showing::refusal(job, refusal).await?);
                }
                Some(outcome) => return Ok(End::Landing(outcome)),
                None => {}
            }
        }

        let tip = self.target.tip().await?;
        let is_new = is_first(job) && !self.worktree.exists();
        if !self.worktree.exists() {
            let start = self.shared.as_deref().unwrap_or(&tip);
            self.worktree.make_on_branch(start).await.map_err(Error::of_job)?;
        }
        if !is_new {
            self.catch_up(Vec::from_iter(self.shared.iter().cloned().chain([tip]))).await?;
        }

        let mut conversation = Conversation::default();
        let end = self.converse(job, &mut conversation, feedback).await;
        conversation.end().await;
        if repository.remote.is_some()
            && !matches!(end, Ok(End::Landing(Outcome::Landed(_) | Outcome::InReview)))
        {
            self.share_so_far(job).await?;
        }
        end
    }

    /// Pushes the job's branch for its next attempt, unless that would drop another's work.
    async fn share_so_far(&self, job: &Assignment) -> Result<()> {
        let so_far = self.worktree.save_so_far(&self.subject).await.map_err(Error::of_job)?;
        // A worker that has slept must not push over the work of one that came after it.
        let now = self.voice.worker.call(ReadJob::new(&job.id)).await?.job;
        let branch = self.worktree.branch();
        let cause = if now.attempt != job.attempt {
            "a later attempt has begun"
        } else if self.left_out_of(&so_far).await?.is_some() {
            "it lacks what another machine pushed"
        } else {
            return self.station.repository.share(&branch, &so_far).await;
        };
        self.log.remark(&format!("The branch {branch} stays on this machine, since {cause}."));
        Ok(())
    }

    /// What another machine has pushed, if a merge that was still open here has kept it out.
    async fn left_out_of(&self, commit: &str) -> Result<Option<&String>> {
        let Some(shared) = &self.shared else { return Ok(None) };
        let is_in = self.station.repository.git.is_ancestor(shared, commit).await?;
        Ok((!is_in).then_some(shared))
    }

    /// Merges what others have done into the job's branch.
    async fn catch_up(&self, commits: Vec<String>) -> Result<()> {
        let message =
            format!("Merge {} into {}", self.station.repository.target, self.worktree.branch());
        self.worktree.save_so_far(&self.subject).await.map_err(Error::of_job)?;
        for commit in commits {
            self.worktree.take_in(&commit, &message).await.map_err(Error::of_job)?;
        }
        Ok(())
    }

    async fn converse(
        &self,
        job: &mut Assignment,
        conversation: &mut Conversation,
        mut feedback: Option<Feedback>,
    ) -> Result<End> {
        let settings = &self.station.shop.settings;
        let deadline = Instant::now() + settings.time_limit;
        let mut retries = settings.retries;
        let mut was_reminded = false;
        loop {
            let again = match self.round(job, conversation, feedback, deadline).await? {
                Next::End(end) => return Ok(end),
                Next::Again(again) => again,
            };
            let is_reminder = again == Feedback::NotEnded;
            if retries == 0 || is_reminder && was_reminded {
                return Ok(End::Failed(again.as_failure()));
            }
            was_reminded = is_reminder;
            retries -= 1;
            self.log.remark(&format!("It goes back to the agent: {}", again.summary()));
            self.voice.say(Happening::SentBack(again.summary()));
            feedback = Some(again);
        }
    }

    /// One turn of the agent, and the landing of its work if it says that it is done.
    async fn round(
        &self,
        job: &mut Assignment,
        conversation: &mut Conversation,
        feedback: Option<Feedback>,
        deadline: Instant,
    ) -> Result<Next> {
        let Self { station, voice, log, worktree, .. } = *self;
        let before = voice.worker.call(ReadJob::new(&job.id)).await?;
        let brief = Brief {
            read: &before,
            earlier: &job.taken().earlier,
            feedback,
            conflicts: worktree.conflicts().await.map_err(Error::of_job)?,
            branch: worktree.branch(),
            settings: &station.shop.settings,
        };
        voice.say(Happening::Did("working".to_owned()));
        voice.worker.call(Report::new(Turn::TurnStarted)).await?;
        let desk = Desk { job: Some(job), deadline, ..station.desk(voice, log, &worktree.place) };
        let (ending, spent) = agents::turn(&desk, conversation, worktree, &brief).await?;
        self.account_for(job, &ending, spent).await?;

        let after = voice.worker.call(ReadJob::new(&job.id)).await?;
        if after.job.status != JobStatus::Taken || after.job.attempt != job.attempt {
            return Ok(Next::End(End::Gone(what_became_of(&after, job.attempt))));
        }
        let claim = claim_of(&after).filter(|&claim| Some(claim) != claim_of(&before));
        let evidence = match (claim.and_then(|note| note.evidence.clone()), ending) {
            (Some(evidence), Ending::Done(_) | Ending::Over | Ending::Refused)
            | (None, Ending::Done(evidence)) => evidence,
            (_, ending) => return Ok(self.follow(job, ending)),
        };
        self.hand_in(job, &evidence).await
    }

    async fn account_for(&self, job: &Assignment, ending: &Ending, spent: Spend) -> Result<()> {
        let Self { station, voice, .. } = *self;
        if spent != Spend::default() {
            job.make(job.step(JobStep::Progress).usage(spent)).await?;
            voice.say(Happening::Spent(spent));
        }
        let report = ending.report("");
        if report.happening == Turn::TurnEnded {
            station.shop.note_turn(&station.agent.name);
        }
        voice.worker.call(report).await?;
        Ok(())
    }

    /// What follows a turn that has not said that the job is done.
    fn follow(&self, job: &Assignment, ending: Ending) -> Next {
        let Station { shop, agent, .. } = self.station;
        let block = |question: String| job.step(JobStep::Block).question(question);
        Next::End(match ending {
            Ending::Done(_) | Ending::Over => return Next::Again(Feedback::NotEnded),
            Ending::Refused => return Next::Again(Feedback::Refused),
            Ending::Died(why) => return Next::Again(Feedback::Died(why)),
            Ending::Failed(why) => End::Failed(why),
            Ending::Interrupted => End::Landing(Outcome::Interrupted),
            Ending::Stopped => {
                let question =
                    format!("Work on job {} was stopped. How should it go on?", job.name());
                End::Step(
                    block(question).into(),
                    "its turn was stopped, and it waits for you".to_owned(),
                )
            }
            Ending::NeedsLeave(question) => {
                let words = format!("it waits for your answer: {question}");
                End::Step(block(question).options(LEAVE_OPTIONS).into(), words)
            }
            Ending::Limit(why, asked) => {
                let rest = shop.rest(&agent.name, asked);
                let soonest = shop.settings.agents.iter().map(|it| shop.rest_left(&it.name)).min();
                let snooze = soonest.unwrap_or(rest).max(SHORT_SNOOZE).min(rest).as_secs() + 1;
                let words =
                    format!("{} is at its usage limit: {}", agent.name, one_line(&why, 300));
                let seconds = u32::try_from(snooze).unwrap_or(u32::MAX);
                End::Step(job.step(JobStep::Snooze).seconds(seconds).note(&words).into(), words)
            }
        })
    }

    async fn hand_in(&self, job: &mut Assignment, evidence: &str) -> Result<Next> {
        let Self { station, voice, worktree, .. } = *self;
        let unresolved = worktree.unresolved().await.map_err(Error::of_job)?;
        if !unresolved.is_empty() {
            return Ok(Next::Again(Feedback::Conflict(unresolved)));
        }
        let mut work = worktree.save(&self.subject).await.map_err(Error::of_job)?;
        if let Some(shared) = self.left_out_of(&work).await? {
            self.catch_up(vec![shared.clone()]).await?;
            work = worktree.save_so_far(&self.subject).await.map_err(Error::of_job)?;
        }
        if worktree.is_merging() {
            let conflicts = worktree.conflicts().await.map_err(Error::of_job)?;
            return Ok(Next::Again(Feedback::Conflict(conflicts)));
        }
        let nested = worktree.nested_repositories().await.map_err(Error::of_job)?;
        if !nested.is_empty() {
            return Ok(Next::Again(Feedback::Nested(nested)));
        }
        if let Some(guard) = self.guard_against(&work).await? {
            return Ok(Next::Again(Feedback::Guarded(guard)));
        }
        station.repository.share(&worktree.branch(), &work).await?;
        match landing::hand_in(&voice.worker, job, &self.target, &work, evidence).await? {
            Outcome::Refused(refusal) => {
                // The agent must be able to see for itself what was refused.
                self.catch_up(vec![self.target.tip().await?]).await?;
                Ok(Next::Again(showing::refusal(job, refusal).await?))
            }
            outcome => Ok(Next::End(End::Landing(outcome))),
        }
    }

    /// Another's guard on a file that the work changes. An agent need not have asked before an edit.
    async fn guard_against(&self, work: &str) -> Result<Option<String>> {
        let worker = &self.voice.worker;
        let settings = &self.station.shop.settings;
        if !worker.call(settings.check_any_edit()).await?.obstacles.iter().any(|it| it.guarded) {
            return Ok(None);
        }
        let tip = self.target.tip().await?;
        let files = self.worktree.changed_files(&tip, work).await.map_err(Error::of_job)?;
        for files in files.chunks(GUARD_PAGE) {
            let edits = settings.check_edits(files);
            if let Some(guard) = worker.call(edits).await?.obstacles.iter().find(|it| it.guarded) {
                return Ok(Some(render::obstacle(guard)));
            }
        }
        Ok(None)
    }

    /// Makes the attempt's last step. Returns the target's commit if the job has landed.
    async fn conclude(&self, job: &Assignment, end: End) -> Result<Option<String>> {
        let words = match end {
            End::Landing(Outcome::Landed(commit)) => {
                self.log.remark(&format!("It has landed in {commit}."));
                self.voice.say(Happening::Landed(commit.clone()));
                return Ok(Some(commit));
            }
            End::Landing(Outcome::InReview) => {
                format!("it passed, and waits for review on {}", self.worktree.branch())
            }
            End::Landing(_) if job.is_in_hand() => {
                job.release().await?;
                "it was handed back".to_owned()
            }
            End::Landing(_) => {
                job.interruption().map_or("it was handed in".to_owned(), |why| why.to_string())
            }
            End::Failed(why) => return Err(Error::Job(why)),
            End::Step(step, words) => job.make(*step).await.map(|_| words)?,
            End::Gone(words) => {
                // If it was only taken for dead, as in a laptop's sleep, this spares the attempt.
                let _it_is_usually_refused = job.release().await;
                words
            }
        };
        self.log.remark(&format!("The attempt has ended: {words}"));
        self.voice.say(Happening::PutDown(words));
        Ok(None)
    }
}

/// The agent's latest word that the job is done.
fn claim_of(read: &JobReply) -> Option<&JobNote> {
    read.notes.iter().rfind(|note| note.kind == JobStep::Submit.as_str() && note.evidence.is_some())
}

fn what_became_of(read: &JobReply, attempt: u64) -> String {
    use relay_core::AttemptEnd::*;

    let job = &read.job;
    let said = |step: JobStep| {
        let note = read.notes.iter().rfind(|it| it.attempt == attempt && it.kind == step.as_str());
        note.and_then(|note| note.text.as_deref()).unwrap_or("it did not say why")
    };

    match job.attempts.iter().find(|it| it.number == attempt).and_then(|it| it.end) {
        _ if job.status == JobStatus::Cancelled => "it was cancelled".to_owned(),
        Some(Blocked) => format!("it waits for your answer: {}", said(JobStep::Block)),
        Some(Split) => format!("it was split into {} jobs", job.parts.len()),
        Some(Failed) => {
            format!("its agent gave up: {}", said(JobStep::Fail))
        }
        Some(Released | Snoozed) => "its agent gave it back".to_owned(),
        _ => "it was lost".to_owned(),
    }
}
