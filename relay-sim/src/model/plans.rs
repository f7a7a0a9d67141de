//! What authors say of jobs: adding one, applying a plan, splitting and editing.

use std::collections::BTreeSet;

use relay_core::{
    AddJob, ApplyPlan, EditJob,
    ErrorCode::{self, Conflict, Forbidden, Invalid, Limit},
    JobId,
    JobStatus::{Cancelled, Done, Landing, Ready, Submitted, Taken, Waiting},
    PlanChange, SessionState, Timestamp,
};
use serde_json::json;

use super::{
    Model, Name, Now, Outcome,
    jobs::{Job, Tie},
};

pub(super) const DEFAULT_QUEUE: &str = "default";

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Terms {
    pub title: Name,
    pub queue: Name,
    pub priority: u32,
    pub after: Vec<usize>,
    pub parts: Vec<usize>,
    pub resources: Vec<Name>,
    pub review: bool,
    pub reviewer: Option<Name>,
    pub not_before: Option<Timestamp>,
}

impl Terms {
    pub(super) fn earlier(&self) -> impl Iterator<Item = usize> {
        self.after.iter().chain(&self.parts).copied()
    }
}

fn names(texts: &[String]) -> Vec<Name> {
    texts.iter().map(|text| text.as_str().into()).collect()
}

impl Model {
    fn find_jobs(&self, ids: &[JobId]) -> Result<Vec<usize>, ErrorCode> {
        let mut found = Vec::new();
        for id in ids {
            let at = self.find_job(id)?;
            if !found.contains(&at) {
                found.push(at);
            }
        }
        Ok(found)
    }

    fn terms(&self, wanted: &AddJob) -> Result<Terms, ErrorCode> {
        Ok(Terms {
            title: wanted.title.as_str().into(),
            queue: wanted.queue.as_deref().unwrap_or(DEFAULT_QUEUE).into(),
            priority: wanted.priority.unwrap_or(2),
            after: self.find_jobs(&wanted.after)?,
            resources: names(&wanted.resources),
            review: wanted.review,
            ..Terms::default()
        })
    }

    /// Lists a job of which nothing has been said yet.
    fn new_job(
        &mut self,
        wanted: &AddJob,
        author: Option<&Name>,
        now: &Now<'_>,
    ) -> Result<usize, ErrorCode> {
        if let Some(author) = author {
            self.sessions.get(author)?.has_history = true;
        }
        self.has_unknown_notices = true;
        let at = self.jobs.len();
        let name = format!("{}.{at}", now.name('j')).into();
        self.jobs.push(Job::new(name, wanted.key.as_deref().map(Name::from), author.cloned()));
        Ok(at)
    }

    fn must_be_within_the_cap(&self, now: &Now<'_>) -> Result<(), ErrorCode> {
        if self.unfinished_jobs() <= now.limits.jobs as usize { Ok(()) } else { Err(Limit) }
    }

    /// Whether a job comes after itself, by way of jobs that all `count`.
    fn has_cycle(&self, counts: impl Fn(&Job) -> bool) -> bool {
        let mut left: BTreeSet<_> =
            (0..self.jobs.len()).filter(|&at| counts(&self.jobs[at])).collect();
        while let Some(&first) =
            left.iter().find(|&&at| !self.jobs[at].terms.earlier().any(|it| left.contains(&it)))
        {
            left.remove(&first);
        }
        !left.is_empty()
    }

    /// A cycle through a job that is done holds nothing up, and need not be refused.
    fn must_have_no_cycle(&self, now: &Now<'_>) -> Result<(), ErrorCode> {
        let is_refused =
            self.has_cycle(|job| job.status != Done) || self.has_cycle(|_| true) && now.either();
        if is_refused { Err(Invalid) } else { Ok(()) }
    }

    fn must_be_in_charge(&self, at: usize, own: Option<&Name>) -> Result<(), ErrorCode> {
        if own.is_none() || own == self.jobs[at].author.as_ref() { Ok(()) } else { Err(Forbidden) }
    }

    pub(super) fn add_job(&mut self, own: Option<&Name>, add: &AddJob, now: &Now<'_>) -> Outcome {
        let at = self.new_job(add, own, now)?;
        self.jobs[at].terms = self.terms(add)?;
        self.must_be_within_the_cap(now)?;
        self.put_job_back(at, now);
        Ok(self.job_reply(at, now))
    }

    pub(super) fn add_parts(
        &mut self,
        whole: usize,
        parts: &[AddJob],
        now: &Now<'_>,
    ) -> Result<(), ErrorCode> {
        let Job { author, terms: inherited, .. } = self.jobs[whole].clone();
        for part in parts {
            let at = self.new_job(part, author.as_ref(), now)?;
            let Terms { queue, priority, review, reviewer, .. } = inherited.clone();
            self.jobs[at].terms = Terms { queue, priority, review, reviewer, ..self.terms(part)? };
            self.jobs[whole].terms.parts.push(at);
            self.put_job_back(at, now);
        }
        self.must_have_no_cycle(now)?;
        self.must_be_within_the_cap(now)
    }

    pub(super) fn apply_plan(
        &mut self,
        own: Option<&Name>,
        plan: &ApplyPlan,
        now: &Now<'_>,
    ) -> Outcome {
        let before = self.clone();
        let mut places = Vec::new();
        for wanted in &plan.jobs {
            let key = wanted.key.clone().unwrap_or_default();
            places.push(self.find_job(&key.into()).or_else(|_| self.new_job(wanted, own, now))?);
        }
        let mut planned = Vec::new();
        let mut touched = Vec::new();
        for (at, wanted) in places.into_iter().zip(&plan.jobs) {
            let old = self.jobs[at].terms.clone();
            let mut change = PlanChange::Finished;
            if !self.jobs[at].status.is_finished() {
                self.jobs[at].terms = Terms { parts: old.parts.clone(), ..self.terms(wanted)? };
                change = PlanChange::Unchanged;
            }
            if at >= before.jobs.len() {
                change = PlanChange::Added;
                touched.push((at, self.jobs[at].terms.clone()));
            } else if self.jobs[at].terms != old {
                self.must_be_in_charge(at, own)?;
                change = PlanChange::Changed;
                touched.push((at, old));
            }
            let exists = !plan.dry_run || change != PlanChange::Added;
            planned.push(json!({"id": exists.then_some(&self.jobs[at].name), "change": change}));
        }
        self.must_have_no_cycle(now)?;

        // The workload changes one job's resources at most. No order is promised, so it may meet the
        // claims that the rest of the plan is about to free.
        touched.sort_by_key(|(at, old)| self.jobs[*at].terms.resources != old.resources);
        let is_too_many =
            self.jobs.len() > before.jobs.len() && self.must_be_within_the_cap(now).is_err();
        if now.either() {
            touched.reverse();
        } else if is_too_many {
            return Err(Limit);
        }
        for (at, old) in touched {
            self.follow_edit(at, own, &old, now)?;
        }
        if is_too_many {
            return Err(Limit);
        }
        if plan.dry_run {
            *self = before;
        }
        Ok(json!({"jobs": planned}))
    }

    pub(super) fn edit_job(
        &mut self,
        own: Option<&Name>,
        edit: &EditJob,
        now: &Now<'_>,
    ) -> Outcome {
        let at = self.find_job(&edit.job_id)?;
        self.must_be_in_charge(at, own)?;
        let old = self.jobs[at].clone();
        if old.status.is_finished() {
            return Err(Conflict);
        }
        let mut job = old.clone();
        let terms = &mut job.terms;
        terms.title = edit.title.as_deref().map_or(terms.title.clone(), Name::from);
        terms.queue = edit.queue.as_deref().map_or(terms.queue.clone(), Name::from);
        terms.priority = edit.priority.unwrap_or(terms.priority);
        terms.resources = edit.resources.as_deref().map_or(terms.resources.clone(), names);
        if let Some(reviewer) = &edit.reviewer {
            let reviewer = self.names.of(reviewer);
            self.sessions.get(&reviewer)?;
            terms.reviewer = Some(reviewer);
            terms.review = true;
        }
        if let Some(after) = &edit.after {
            terms.after = self.find_jobs(after)?;
            terms.parts.retain(|&part| self.jobs[part].status != Cancelled);
        }
        if edit.not_before.is_some() {
            terms.not_before = edit.not_before;
            job.snoozed_until = None;
            job.backs_off_until = None;
        }
        if job.terms != old.terms || job.waits_until() != old.waits_until() {
            self.jobs[at] = job;
            self.must_have_no_cycle(now)?;
            self.follow_edit(at, own, &old.terms, now)?;
        }
        Ok(self.job_reply(at, now))
    }

    /// A job's claims follow its resources, and its taker loses it if it now has to wait for another.
    fn follow_edit(
        &mut self,
        at: usize,
        by: Option<&Name>,
        old: &Terms,
        now: &Now<'_>,
    ) -> Result<(), ErrorCode> {
        let job = self.jobs[at].clone();
        let is_taken_back = job.status == Taken && self.waits_for_jobs(at);
        if job.terms.resources != old.resources {
            self.claims.retain(|claim| {
                claim.job != Some(at) || job.terms.resources.contains(&claim.resource)
            });
            let is_held = !is_taken_back && (job.status != Landing || now.either());
            if let Some(taker) = job.taker().filter(|_| is_held) {
                if !self.is_free_for(at, taker) {
                    return Err(Conflict);
                }
                self.claim_for_job(at, taker);
            }
        }
        if is_taken_back {
            self.jobs[at].set_tie(Tie::Finished);
        }
        if is_taken_back || matches!(job.status, Waiting | Ready | Landing) {
            self.put_job_back(at, now);
        }
        if job.status == Submitted && job.terms.reviewer != old.reviewer {
            self.tell_reviewer(at, by)?;
        }
        Ok(())
    }

    /// Whether a session has had mail matters to a handover, even where its inbox is not known.
    pub(super) fn tell_reviewer(&mut self, at: usize, by: Option<&Name>) -> Result<(), ErrorCode> {
        if let Some(reviewer) = self.jobs[at].terms.reviewer.as_ref().filter(|&it| Some(it) != by) {
            let session = self.sessions.get(reviewer)?;
            session.has_history |= session.state != SessionState::Closed;
        }
        Ok(())
    }
}
