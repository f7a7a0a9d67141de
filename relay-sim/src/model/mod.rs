//! A sequential model of a workspace, written from the manual and sharing no rule.
//!
//! It runs one call at a time and has no store, cache or retry. It cannot know the ids that an
//! engine draws, so it answers with [patterns](pattern) in which they are variables.

mod attention;
mod authority;
mod choices;
mod claims;
mod guards;
mod holds;
mod jobs;
mod mail;
mod members;
mod pattern;
mod plans;
mod presence;
mod search;
mod sessions;
mod tasks;
mod teams;
#[cfg(test)]
mod tests;
mod workers;

use std::{
    collections::BTreeMap,
    hash::{Hash, Hasher},
    ops::RangeInclusive,
    rc::Rc,
    time::Duration,
};

use authority::{Actor, RequestScope};
pub(crate) use claims::overlap;
use pattern::{Name, Names};
use relay_core::{EffectKind, ErrorCode, Limits, Request, RequestId, Timestamp};
pub(crate) use search::{Searched, linearise};
use serde_json::{Value, json};
use sessions::{Fence, SessionCheck};

use crate::history::{Caller, Death, Depth};

#[derive(Clone, Default, Hash)]
struct Model {
    names: Names,
    /// The generation that each open's client is for. Clients outlive a purge.
    clients: BTreeMap<usize, Fence>,
    durable: bool,
    members: members::Members,
    sessions: sessions::Sessions,
    guards: guards::Guards,
    requests: Vec<Rc<AnsweredRequest>>,
    claims: Vec<claims::Claim>,
    messages: Vec<mail::Message>,
    tasks: Vec<tasks::Task>,
    last_fence: u64,
    jobs: Vec<jobs::Job>,
    queues: BTreeMap<Name, jobs::Queue>,
    workers: BTreeMap<Name, workers::Worker>,
    /// From the first job or claim with no lease, inboxes hold notices that the model does not know.
    has_unknown_notices: bool,
    /// And so they do from the first subscription on.
    has_watchers: bool,
    spawning: bool,
    /// Whether the refusal under way is audited, so that the check of its caller's session still counts.
    audited: bool,
    launches: Vec<teams::Launch>,
    schedules: Vec<attention::Schedule>,
    questions: Vec<attention::UserQuestion>,
}

/// The circumstances in which one call takes effect.
struct Now<'a> {
    /// The call's place in the history, after which whatever it makes is named.
    call: usize,
    time: Timestamp,
    /// Whatever its engine's clock showed during the call.
    span: RangeInclusive<Timestamp>,
    /// The latest time that any clock had shown by the end of the call.
    horizon: Timestamp,
    choices: &'a choices::Choices,
    /// Whether a commit of its engine's may have failed meanwhile.
    is_troubled: bool,
    deaths: &'a [Death],
    limits: &'a Limits,
}

impl Now<'_> {
    fn name(&self, kind: char) -> Name {
        format!("${kind}{}", self.call).into()
    }

    fn after(&self, seconds: u32) -> Timestamp {
        self.time + Duration::from_secs(seconds.into())
    }
}

/// The pattern of a reply, or the code of a refusal. A refusal that names something new is a
/// pattern too: `{"refusal": ..., "keeps_its_changes": ...}`.
type Outcome = Result<Value, ErrorCode>;

struct AnsweredRequest {
    call: usize,
    scope: RequestScope,
    request: Request,
    reply: Value,
}

impl Hash for AnsweredRequest {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.call, &self.scope, &self.reply).hash(state);
    }
}

/// What is due, by its place in the model's lists.
#[derive(Clone, Copy)]
enum Timer {
    Claim(usize),
    Message(usize),
    Deadline(usize),
    Launch(usize),
    Slot(usize),
    Invitation(usize),
}

fn request_id(request: &Request) -> Option<&RequestId> {
    match request {
        Request::Enrol(enrol) => enrol.request_id.as_ref(),
        Request::Invite(invite) => invite.request_id.as_ref(),
        Request::Subscribe(subscribe) => subscribe.request_id.as_ref(),
        Request::Report(report) => report.request_id.as_ref(),
        Request::Ask(ask) => ask.request_id.as_ref(),
        Request::Answer(answer) => answer.request_id.as_ref(),
        Request::Post(post) => post.request_id.as_ref(),
        Request::AcquireClaim(claim) => claim.request_id.as_ref(),
        Request::CreateTask(task) => task.request_id.as_ref(),
        Request::StepTask(step) => step.request_id.as_ref(),
        Request::ReassignTask(reassign) => reassign.request_id.as_ref(),
        Request::AddJob(add) => add.request_id.as_ref(),
        Request::ApplyPlan(plan) => plan.request_id.as_ref(),
        Request::EditJob(edit) => edit.request_id.as_ref(),
        Request::TakeJob(take) => take.request_id.as_ref(),
        Request::StepJob(step) => step.request_id.as_ref(),
        Request::DecideJob(decide) => decide.request_id.as_ref(),
        Request::Spawn(spawn) => spawn.request_id.as_ref(),
        Request::CreateSchedule(create) => create.request_id.as_ref(),
        Request::AskUser(ask) => ask.request_id.as_ref(),
        _ => None,
    }
}

/// Whether the model follows this command. The others change nothing that it holds.
fn follows(request: &Request) -> bool {
    match request {
        Request::LeaseEffects(lease) => lease.kinds == [EffectKind::Launch],
        Request::ReportEffect(_) => false,
        _ => true,
    }
}

/// How much the model says of a command, in a history that it has explained.
pub(crate) fn depth(request: &Request) -> Depth {
    match request {
        _ if !follows(request) => Depth::Reached,
        _ if authority::outcome_by_rank_alone(request).is_some() => Depth::Rank,
        _ => Depth::Modelled,
    }
}

impl Model {
    /// Runs a call. After a refusal the model is to be thrown away.
    fn call(
        &mut self,
        caller: &Caller,
        request: &Request,
        session_check: SessionCheck,
        now: &Now<'_>,
    ) -> Outcome {
        let actor = self.identify(caller)?;
        let id = request_id(request);
        let is_first = |first: &&Rc<AnsweredRequest>| {
            first.scope == actor.request_scope() && request_id(&first.request) == id
        };
        if let Some(first) = self.requests.iter().find(is_first).cloned() {
            return match request {
                _ if first.request != *request => Err(ErrorCode::Conflict),
                Request::Enrol(_) => self.members.enrol_again(&first.reply, now),
                Request::Invite(_) => self.members.invite_again(&first.reply, now),
                Request::StepJob(_) | Request::DecideJob(_) => {
                    self.job_reply_again(&first.reply, now)
                }
                _ => Ok(first.reply.clone()),
            };
        }
        let actor = self.check_fence(caller, actor, session_check, now)?;
        actor.must_have_rank_for(request)?;
        let guards = self.guards.clone();
        let reply = match self.decide(request, &actor, now) {
            Err(code) if std::mem::take(&mut self.audited) => {
                self.guards = guards;
                json!({"refusal": {"code": code}, "keeps_its_changes": true})
            }
            decided => decided?,
        };
        let is_refused = reply.get("refusal").is_some();
        if let (SessionCheck::Active, Some(fence)) = (session_check, &actor.fence) {
            let seen = &mut self.sessions.get(&fence.session)?.seen;
            if is_refused { seen.may_renew(now) } else { seen.renew(now) }
        }
        let took_nothing = matches!(request, Request::TakeJob(_)) && reply["job"].is_null();
        if id.is_some() && !is_refused && !took_nothing {
            self.requests.push(Rc::new(AnsweredRequest {
                call: now.call,
                scope: actor.request_scope(),
                request: request.clone(),
                reply: reply.clone(),
            }));
        }
        self.durable |= matches!(request, Request::Enrol(_) | Request::Invite(_));
        self.durable |= self.sessions.live() > 1 || self.has_watchers;
        self.durable |=
            !self.messages.is_empty() || !self.claims.is_empty() || self.has_unknown_notices;
        if !self.durable && self.sessions.live() == 0 {
            let names = self.names.clone();
            let clients = std::mem::take(&mut self.clients);
            *self = Self { names, clients, ..Self::default() };
        }
        Ok(reply)
    }

    fn decide(&mut self, request: &Request, actor: &Actor, now: &Now<'_>) -> Outcome {
        let fence = actor.fence.as_ref();
        let own = || fence.map(|fence| &fence.session).ok_or(ErrorCode::Forbidden);
        let knows_inboxes = !self.has_unknown_notices && !self.has_watchers;
        match request {
            Request::Enrol(enrol) => self.members.enrol(enrol, now),
            Request::Invite(_) => Ok(self.members.invite(actor, now)),
            Request::Redeem(redeem) => self.redeem(redeem, now),
            Request::SetRole(set) => self.set_role(set),
            Request::ConfirmMember(confirm) => self.confirm(&confirm.member_id),
            Request::IssueTokens(issue) => self.issue_tokens(actor, issue, now),
            Request::Revoke(revoke) => self.revoke(actor, &revoke.member_id, now),
            Request::ListMembers(_) => Ok(self.members.list()),
            Request::Identify(_) => Ok(self.identity(actor)),

            Request::Open(open) => self.open(actor, open, now),
            Request::Heartbeat(_) | Request::Report(_) => own().map(|_| json!({})),
            Request::HoldWaker(_) => self.hold_waker(own()?),
            Request::Leave(_) => self.leave(own().ok(), now),
            Request::Close(_) => self.close(fence.ok_or(ErrorCode::Forbidden)?, now),
            Request::Sweep(_) => self.sweep(now),
            Request::ReadSession(read) => self.read_session(read, now),
            Request::SetIntent(intent) => self.set_intent(own()?, Some(&intent.summary)),
            Request::ClearIntent(_) => self.set_intent(own()?, None),
            Request::Select(select) => self.select(own()?, select),
            Request::ReadEvents(_) => {
                let first = json!({"type": "workspace.materialised"});
                Ok(json!({"events": if self.durable { vec![first] } else { vec![] }}))
            }

            Request::AcquireClaim(claim) => self.acquire(own()?, claim, now),
            Request::ReleaseClaim(release) => match &release.holder {
                Some(holder) => self.free(&self.names.of(holder), &release.resource, now),
                None => self.release(own()?, &release.resource),
            },
            Request::ListClaims(_) => self.list_claims(),

            Request::Ask(ask) => self.ask(own()?, ask, now),
            Request::Post(post) => self.post(own()?, post, now),
            Request::Answer(answer) => self.answer(own()?, answer, now),
            Request::Withdraw(withdraw) => self.withdraw(own()?, withdraw),
            Request::Check(_) if !knows_inboxes => Ok(json!({"session_id": own()?})),
            Request::Poll(_) if !knows_inboxes => own().map(|_| json!({})),
            Request::Check(check) => self.check(own()?, check, now),
            Request::NextTurn(_) => self.next_turn(own()?, now),
            Request::Acknowledge(acknowledge) => self.acknowledge(own()?, acknowledge),
            Request::ReadMessage(read) => self.read_message(own().ok(), read),
            Request::Poll(_) => self.poll(own()?),

            Request::CreateTask(task) => self.create_task(own()?, task, now),
            Request::StepTask(step) => self.step_task(own()?, step),
            Request::ReassignTask(reassign) => self.reassign_task(own()?, reassign, now),
            Request::ReadTask(read) => self.read_task(own().ok(), read),

            Request::AddJob(add) => self.add_job(own().ok(), add, now),
            Request::ApplyPlan(plan) => self.apply_plan(own().ok(), plan, now),
            Request::EditJob(edit) => self.edit_job(own().ok(), edit, now),
            Request::TakeJob(take) => self.take_job(own()?, take, now),
            Request::StepJob(step) => self.step_job(own()?, step, now),
            Request::DecideJob(decide) => self.decide_job(own().ok(), decide, now),
            Request::ReadJob(read) => Ok(self.job_reply(self.find_job(&read.job_id)?, now)),
            Request::ListJobs(list) => self.list_jobs(list, now),
            Request::ReadBacklog(_) => self.count_jobs(),
            Request::ConfigureQueue(configure) => self.configure_queue(configure),

            Request::Link(link) => self.link(own()?, link, now),
            Request::Unlink(unlink) => self.unlink(unlink, now),
            Request::SetScope(scope) => self.set_scope(own()?, scope.preset),
            Request::SetStatus(status) => self.set_status(own()?, status.state, now),
            Request::Configure(_) => self.allow_spawning(),
            Request::Spawn(spawn) => self.spawn(own()?, spawn, now),
            Request::SettleApproval(decide) => self.decide_approval(decide, now),
            Request::LeaseEffects(_) => self.lease_launches(now),
            Request::Archive(archive) => self.archive(actor, archive),
            Request::Rename(rename) => self.rename(own()?, rename, now),
            Request::UpdateSession(update) => self.regroup(update),

            Request::Subscribe(subscribe) => self.subscribe(own()?, subscribe, now),

            Request::CreateSchedule(create) => self.create_schedule(own()?, create, now),
            Request::CancelSchedule(cancel) => self.cancel_schedule(own()?, cancel),
            Request::AskUser(_) => self.ask_user(own()?, now),
            Request::AnswerUserQuestion(answer) => self.answer_user_question(answer, now),
            Request::WithdrawUserQuestion(withdraw) => {
                self.withdraw_user_question(own()?, withdraw)
            }
            // No history matches this, so a command that the workload gains cannot go unchecked.
            other => authority::outcome_by_rank_alone(other)
                .unwrap_or_else(|| Ok(json!({"the model lacks": other.name()}))),
        }
    }

    fn timers(&self) -> impl Iterator<Item = (Timestamp, Timer)> {
        let claims = self.claims.iter().enumerate();
        let claims = claims.filter_map(|(at, c)| Some((c.expires_at?, Timer::Claim(at))));
        let messages = self.messages.iter().enumerate();
        let messages = messages.filter_map(|(at, m)| Some((m.expires_at?, Timer::Message(at))));
        let tasks = self.tasks.iter().enumerate();
        let tasks = tasks.filter_map(|(at, task)| Some((task.due()?, Timer::Deadline(at))));
        let launches = self.launches.iter().enumerate();
        let launches = launches.map(|(at, launch)| (launch.gives_up_at, Timer::Launch(at)));
        let slots = self.schedules.iter().enumerate().map(|(at, s)| (s.next_at, Timer::Slot(at)));
        let invitations = self.members.invitations.iter().enumerate();
        let invitations = invitations.map(|(at, it)| (it.expires_at, Timer::Invitation(at)));
        claims.chain(messages).chain(tasks).chain(launches).chain(slots).chain(invitations)
    }

    fn after_timer(mut self, timer: Timer, now: &Now<'_>) -> Self {
        match timer {
            Timer::Claim(at) => self.expire_claim(at, now),
            Timer::Message(at) => self.expire_message(at),
            Timer::Deadline(at) => self.reach_deadline(at),
            Timer::Launch(at) => self.give_up(at, now),
            Timer::Slot(at) => self.reach_slot(at, now.time),
            Timer::Invitation(at) => drop(self.members.invitations.remove(at)),
        }
        self
    }

    /// Every state that timers can lead to: those due by now have fired, and perhaps those due
    /// by the clock that is furthest ahead. Timers that tie go in any order,
    /// and a death may be noticed between any two.
    fn settled(self, now: &Now<'_>, states: &mut Vec<Self>) {
        let Some(first) = self.timers().map(|(due, _)| due).min().filter(|&due| due <= now.horizon)
        else {
            return states.push(self);
        };
        for (_, timer) in self.timers().filter(|(due, _)| *due == first) {
            let mut probed = Vec::new();
            for next in now.every_way(|now| self.clone().after_timer(timer, now)) {
                next.probed(now, &mut probed);
            }
            for next in probed {
                next.settled(now, states);
            }
        }
        if first > now.time {
            states.push(self);
        }
    }
}
