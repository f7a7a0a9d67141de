//! Sessions, generations, intents and selections.

use std::collections::BTreeMap;

use relay_core::{
    ErrorCode,
    ErrorCode::{Closed, Conflict, Forbidden, Invalid, NotFound, StaleGeneration, Unauthenticated},
    Handover, Open, ReadSession, Request, Select, SessionState as State, Target,
};
use serde_json::{Value, json};

use super::{
    Model, Name, Now, Outcome,
    authority::Actor,
    holds::Loss,
    presence::Seen,
    teams::{Group, Place},
};
use crate::history::{Caller, Source};

#[derive(Clone, Default, Hash)]
pub(super) struct Sessions {
    pub all: BTreeMap<Name, Session>,
    /// The generation that each native conversation of each member was last given.
    conversations: BTreeMap<(Name, Name), Fence>,
    /// The keys that still mean something, by the open that issued them.
    keys: BTreeMap<usize, Fence>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Fence {
    pub session: Name,
    generation: u64,
    /// The call that began this generation, which tells it from a namesake before a purge.
    epoch: usize,
}

#[derive(Clone, Hash)]
pub(super) struct Session {
    fence: Fence,
    pub member: Name,
    pub state: State,
    handed_over: bool,
    pub pid: Option<u32>,
    pub seen: Seen,
    pub has_held_waker: bool,
    pub is_watcher: bool,
    /// Its summary, and whether it is done.
    intent: Option<(Name, bool)>,
    selection: Option<Name>,
    pub has_history: bool,
    pub place: Place,
}

/// What a command asks of its caller's session.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SessionCheck {
    Active,
    /// It neither opens the session nor brings it back.
    Passive,
    /// The session may be closed already.
    Closing,
}

impl SessionCheck {
    pub(super) fn of(request: &Request) -> Self {
        match request {
            Request::Leave(_) | Request::HoldWaker(_) | Request::Identify(_) => Self::Passive,
            Request::Close(_) => Self::Closing,
            _ => Self::Active,
        }
    }
}

impl Session {
    pub(super) fn is_dead(&self, now: &Now<'_>) -> bool {
        now.deaths.iter().any(|death| Some(death.pid) == self.pid)
    }

    fn intent(&self) -> Value {
        let state = |done| if done { "done" } else { "active" };
        json!(
            self.intent
                .as_ref()
                .map(|(text, done)| json!({"summary": text, "state": state(*done)}))
        )
    }
}

impl Sessions {
    pub(super) fn live(&self) -> usize {
        self.all.values().filter(|session| session.state != State::Closed).count()
    }

    pub(super) fn get(&mut self, name: &Name) -> Result<&mut Session, ErrorCode> {
        self.all.get_mut(name).ok_or(NotFound)
    }

    pub(super) fn of_member(&self, member: &Name) -> Vec<Name> {
        let theirs = self.all.iter().filter(|(_, session)| session.member == *member);
        theirs.map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn bound(&self, member: &Name, native_id: &str) -> Option<&Fence> {
        self.conversations.get(&(member.clone(), native_id.into()))
    }

    /// A key is of no use to another member.
    pub(super) fn keyed(&self, member: &Name, opened_by: usize) -> Option<&Fence> {
        let fence = self.keys.get(&opened_by)?;
        (self.all.get(&fence.session)?.member == *member).then_some(fence)
    }

    pub(super) fn must_take_mail(&mut self, name: &Name) -> Result<(), ErrorCode> {
        if self.get(name)?.state == State::Closed { Err(Closed) } else { Ok(()) }
    }

    fn current(&mut self, fence: &Fence) -> Result<&mut Session, ErrorCode> {
        match self.all.get_mut(&fence.session) {
            Some(session) if session.fence.generation > fence.generation => Err(StaleGeneration),
            Some(session) if session.fence == *fence && session.state != State::Closed => {
                Ok(session)
            }
            _ => Err(Closed),
        }
    }

    fn next_generation(&mut self, name: &Name, now: &Now<'_>) -> Result<&mut Session, ErrorCode> {
        let session = self.get(name)?;
        session.fence.generation += 1;
        session.fence.epoch = now.call;
        session.state = State::Open;
        session.handed_over = false;
        session.pid = None;
        session.seen = Seen::during(now);
        Ok(session)
    }
}

impl Model {
    pub(super) fn check_fence(
        &mut self,
        caller: &Caller,
        actor: Actor,
        session_check: SessionCheck,
        now: &Now<'_>,
    ) -> Result<Actor, ErrorCode> {
        let Some(fence) = &actor.fence else {
            if let Caller::Conversation(id) | Caller::Token(_, Source::Conversation(id)) = caller
                && session_check != SessionCheck::Passive
            {
                self.open(&actor, &Open::new("", id), now)?;
            }
            return self.identify(caller);
        };
        match self.sessions.current(fence) {
            Ok(session) if session_check == SessionCheck::Active && !session.is_dead(now) => {
                session.state = State::Open;
                self.side_back(&fence.session);
            }
            Err(code) if session_check != SessionCheck::Closing || code != Closed => {
                return Err(code);
            }
            _ => {}
        }
        Ok(actor)
    }

    pub(super) fn is_away(&self, caller: &Caller) -> bool {
        let fence = self.identify(caller).ok().and_then(|actor| actor.fence);
        let session = fence.and_then(|fence| self.sessions.all.get(&fence.session));
        session.is_some_and(|session| session.state == State::Away)
    }

    pub(super) fn open(&mut self, actor: &Actor, open: &Open, now: &Now<'_>) -> Outcome {
        if open.session_id.is_some() && actor.has_token {
            return Err(Forbidden);
        }
        let member = actor.member_or_owner();
        let conversation: Name = open.native_id.as_deref().ok_or(Invalid)?.into();
        let bound = self.sessions.bound(&member, &conversation).cloned();
        let own = bound.filter(|fence| self.sessions.current(fence).is_ok()).map(|f| f.session);
        let chosen = open.session_id.as_ref().map(|id| Name::from(id.as_str()));
        let granted = open.grant.as_ref().and_then(|grant| self.granted(grant));
        let (name, resumed) = match (&open.handover, own, chosen) {
            // The workload joins only from a new conversation.
            (None, None, _) if open.grant.is_some() => {
                let name = granted.ok_or(Unauthenticated)?;
                self.join(&name, now)?;
                (name, false)
            }
            (Some(handover), own, _) => (self.hand_over(&member, handover, own, now)?, true),
            (None, Some(own), Some(chosen)) if own != chosen => return Err(Conflict),
            (None, Some(own), _) => {
                let session = self.sessions.get(&own)?;
                session.pid = if !session.is_dead(now) { session.pid } else { None };
                session.state = State::Open;
                session.seen.renew(now);
                self.note_restart(&own);
                (own, true)
            }
            (None, None, Some(chosen)) if self.sessions.all.contains_key(&chosen) => {
                let holder = self.sessions.get(&chosen)?;
                if holder.state != State::Closed && !holder.is_dead(now) {
                    return Err(Conflict);
                }
                self.lose_jobs(&chosen, Loss::Died, now);
                self.sessions.next_generation(&chosen, now)?;
                (chosen, true)
            }
            (None, None, chosen) => {
                (self.start(&member, chosen.unwrap_or_else(|| now.name('s')), now), false)
            }
        };
        self.side_back(&name);
        let session = self.sessions.get(&name)?;
        session.pid = open.process.as_ref().map(|process| process.pid).or(session.pid);
        let fence = session.fence.clone();
        let intent = session.intent();
        let generation = fence.generation;
        let selections = self.selections(&name);
        if open.keyed || actor.has_token {
            self.sessions.keys.retain(|_, holder| *holder != fence);
            self.sessions.keys.insert(now.call, fence.clone());
        }
        self.sessions.conversations.insert((member, conversation), fence.clone());
        self.clients.insert(now.call, fence);
        Ok(json!({
            "session_id": name, "generation": generation, "resumed": resumed, "intent": intent,
            "selections": selections, "coordination_tasks": self.active_tasks(&name),
        }))
    }

    pub(super) fn start(&mut self, member: &Name, name: Name, now: &Now<'_>) -> Name {
        let session = Session {
            fence: Fence { session: name.clone(), generation: 0, epoch: now.call },
            member: member.clone(),
            state: State::Open,
            handed_over: false,
            pid: None,
            seen: Seen::during(now),
            has_held_waker: false,
            is_watcher: false,
            intent: None,
            selection: None,
            has_history: false,
            place: Place::default(),
        };
        self.sessions.all.insert(name.clone(), session);
        self.durable |= self.sessions.live() > 1;
        name
    }

    fn hand_over(
        &mut self,
        member: &Name,
        handover: &Handover,
        own: Option<Name>,
        now: &Now<'_>,
    ) -> Result<Name, ErrorCode> {
        let name = self.names.of(&handover.session);
        let session = self.sessions.get(&name)?;
        if session.member != *member {
            return Err(NotFound);
        }
        let generation = session.fence.generation;
        let has_won = session.handed_over && generation == handover.generation + 1;
        if has_won && own.as_ref() == Some(&name) {
            return Ok(name);
        }
        if generation != handover.generation || session.state == State::Starting {
            return Err(Conflict);
        }
        if let Some(own) = own.filter(|own| *own != name) {
            if self.sessions.get(&own)?.has_history {
                return Err(Conflict);
            }
            self.end_session(&own)?;
            self.lose_work(&own, Loss::Left, now);
        }
        self.sessions.next_generation(&name, now)?.handed_over = true;
        self.note_restart(&name);
        Ok(name)
    }

    pub(super) fn end_session(&mut self, name: &Name) -> Result<(), ErrorCode> {
        let session = self.sessions.get(name)?;
        session.state = State::Closed;
        session.place.says_working = false;
        session.place.approval = None;
        session.place.group = Group::Unknown;
        self.launches.retain(|launch| launch.session != *name);
        self.end_attention(name);
        self.claims.retain(|claim| claim.holder != *name || claim.job.is_some());
        self.set_intent(name, None).map(drop)
    }

    fn lose_jobs(&mut self, name: &Name, loss: Loss, now: &Now<'_>) {
        for job in self.jobs_of(name) {
            self.lose_job(job, loss, now);
        }
    }

    /// What follows from a session's going.
    pub(super) fn lose_work(&mut self, name: &Name, loss: Loss, now: &Now<'_>) {
        self.side_gone(name);
        self.lose_jobs(name, loss, now);
    }

    /// Makes a session away if its process has ended.
    fn notice_death(&mut self, name: &Name, now: &Now<'_>) -> Result<&mut Session, ErrorCode> {
        let session = self.sessions.get(name)?;
        if session.state == State::Open && session.is_dead(now) {
            session.state = State::Away;
            self.lose_work(name, Loss::Died, now);
        }
        self.sessions.get(name)
    }

    /// Every state that probing can lead to. The death of any session with work in hand, or that may be
    /// watched, may have been noticed by now, and those of several in any order. So may the absence of
    /// one that was given a task while it was away.
    pub(super) fn probed(self, now: &Now<'_>, states: &mut Vec<Self>) {
        for (name, session) in &self.sessions.all {
            if session.state == State::Open
                && session.is_dead(now)
                && (self.has_watchers
                    || !self.jobs_of(name).is_empty()
                    || !self.active_tasks(name).is_empty())
            {
                let mut next = self.clone();
                _ = next.notice_death(name, now);
                next.probed(now, states);
            } else if session.state == State::Away && self.has_unreported_side(name) {
                let mut next = self.clone();
                next.side_gone(name);
                next.probed(now, states);
            }
        }
        states.push(self);
    }

    pub(super) fn close(&mut self, fence: &Fence, now: &Now<'_>) -> Outcome {
        if self.sessions.current(fence).is_ok() {
            self.end_session(&fence.session)?;
            self.lose_work(&fence.session, Loss::Left, now);
        }
        Ok(json!({"closed": true, "session_id": fence.session}))
    }

    pub(super) fn leave(&mut self, own: Option<&Name>, now: &Now<'_>) -> Outcome {
        if let Some(own) = own {
            let session = self.sessions.get(own)?;
            if session.place.creator.is_some() && session.is_working() {
                return Err(Conflict);
            }
            session.place.says_working = false;
            let may_be_woken = session.has_held_waker;
            if std::mem::replace(&mut session.state, State::Away) != State::Away {
                // The other side is told only when the waker ends, which the model does not follow.
                self.has_unknown_notices |= may_be_woken && self.has_unreported_side(own);
                self.lose_work(own, Loss::Left, now);
            }
        }
        Ok(json!({}))
    }

    pub(super) fn sweep(&mut self, now: &Now<'_>) -> Outcome {
        for name in self.sessions.all.keys().cloned().collect::<Vec<_>>() {
            self.notice_death(&name, now)?;
        }
        Ok(json!({}))
    }

    pub(super) fn read_session(&mut self, read: &ReadSession, now: &Now<'_>) -> Outcome {
        let session = self.notice_death(&self.names.of(&read.session), now)?;
        let state = session.state;
        let generation = session.fence.generation;
        let intent = session.intent();
        Ok(json!({
            "state": state, "generation": generation, "intent": intent,
            "parent_id": session.place.parent, "member_id": session.member,
            "presence": session.presence(now),
        }))
    }

    pub(super) fn hold_waker(&mut self, own: &Name) -> Outcome {
        self.sessions.get(own)?.has_held_waker = true;
        Ok(json!({}))
    }

    /// The reply to a change of place, which shows the session and so notices its death.
    pub(super) fn placed(&mut self, name: &Name, now: &Now<'_>) -> Outcome {
        let session = self.notice_death(name, now)?;
        Ok(json!({"session": {"state": session.state, "parent_id": session.place.parent}}))
    }

    /// Sets an intent, or with `None` marks it done.
    pub(super) fn set_intent(&mut self, own: &Name, summary: Option<&str>) -> Outcome {
        let session = self.sessions.get(own)?;
        session.intent = match summary {
            Some(summary) => Some((summary.into(), false)),
            None => session.intent.take().map(|(summary, _)| (summary, true)),
        };
        Ok(json!({"intent": session.intent()}))
    }

    /// The other session that a target names, if it takes mail.
    pub(super) fn addressee(&mut self, own: &Name, target: &Target) -> Result<Name, ErrorCode> {
        let name = match target {
            Target::Session(session) => self.names.of(session),
            _ => self.sessions.get(own)?.selection.clone().ok_or(NotFound)?,
        };
        if name == *own {
            return Err(Invalid);
        }
        self.must_reach(own, &name)?;
        self.sessions.must_take_mail(&name).map(|()| name)
    }

    pub(super) fn select(&mut self, own: &Name, select: &Select) -> Outcome {
        let target = self.addressee(own, &select.target.clone().into())?;
        let expected = select.expected.as_ref().map(|expected| self.names.of(expected));
        let current = self.sessions.get(own)?.selection.replace(target.clone());
        if current != expected && current.as_ref() != Some(&target) {
            return Err(Conflict);
        }
        Ok(json!({"session_id": target}))
    }

    pub(super) fn selections(&self, own: &Name) -> Vec<Value> {
        let target = self.sessions.all.get(own).and_then(|session| session.selection.as_ref());
        let target = target
            .filter(|name| self.may_reach(own, name))
            .and_then(|name| self.sessions.all.get(name));
        Vec::from_iter(target.map(|s| json!({"session_id": s.fence.session, "state": s.state})))
    }
}
