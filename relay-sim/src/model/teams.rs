//! Trees, handles, groups, a session's own scope, spawning, and the approval that spawning may need.

use relay_core::{
    ApprovalState::{self, Approved, Denied, Pending},
    Archive,
    ErrorCode::{self, Closed, Conflict, Forbidden, Limit, NotFound},
    Link, MessageKind, Preset, Rename, Secret, SessionState as State, SettleApproval, Spawn,
    Timestamp, Unlink, UpdateSession, WorkState,
};
use serde_json::json;

use super::{
    Model, Name, Now, Outcome, authority::Actor, mail::Message, presence::Seen, sessions::Session,
};

/// A session's place in a team.
#[derive(Clone, Default, Hash)]
pub(super) struct Place {
    pub parent: Option<Name>,
    /// Unless it has the one that the relay made up.
    handle: Option<Name>,
    pub group: Group,
    scope: Option<Preset>,
    pub creator: Option<Name>,
    pub says_working: bool,
    /// Its request to spawn, and whether one has ever been allowed.
    pub approval: Option<ApprovalState>,
    may_spawn: bool,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) enum Group {
    #[default]
    None,
    Named(Name),
    /// One that a spawn made.
    Unnamed,
    /// It has been closed, and its group may have gone meanwhile.
    Unknown,
}

/// A spawned session that has not joined.
#[derive(Clone, Hash)]
pub(super) struct Launch {
    pub session: Name,
    pub gives_up_at: Timestamp,
    leased: bool,
}

impl Session {
    pub(super) fn is_working(&self) -> bool {
        self.state == State::Starting || self.state == State::Open && self.place.says_working
    }
}

impl Model {
    fn place(&self, name: &Name) -> Option<&Place> {
        self.sessions.all.get(name).map(|session| &session.place)
    }

    fn is_above(&self, upper: &Name, lower: &Name) -> bool {
        let parent = self.place(lower).and_then(|place| place.parent.as_ref());
        parent.is_some_and(|parent| parent == upper || self.is_above(upper, parent))
    }

    pub(super) fn may_reach(&self, from: &Name, to: &Name) -> bool {
        let admits = |own: &Name, other: &Name| {
            self.place(own).is_some_and(|place| match place.scope {
                None | Some(Preset::Open) => true,
                Some(Preset::None) => false,
                Some(Preset::Tree) if self.is_above(own, other) => true,
                Some(_) => place.parent.as_ref() == Some(other),
            })
        };
        self.is_above(from, to) || admits(from, to) && admits(to, from)
    }

    pub(super) fn audit(&mut self, refusal: ErrorCode) -> ErrorCode {
        self.audited = true;
        refusal
    }

    pub(super) fn must_reach(&mut self, from: &Name, to: &Name) -> Result<(), ErrorCode> {
        self.sessions.get(to)?;
        if from == to || self.may_reach(from, to) { Ok(()) } else { Err(self.audit(NotFound)) }
    }

    pub(super) fn set_scope(&mut self, own: &Name, preset: Option<Preset>) -> Outcome {
        self.sessions.get(own)?.place.scope = preset;
        Ok(json!({}))
    }

    pub(super) fn link(&mut self, own: &Name, link: &Link, now: &Now<'_>) -> Outcome {
        let parent = self.names.of(&link.parent);
        self.must_reach(own, &parent)?;
        let current = self.sessions.get(own)?.place.parent.clone();
        if current.as_ref() != Some(&parent) {
            if self.sessions.get(&parent)?.state == State::Closed {
                return Err(Closed);
            }
            if current.is_some() || parent == *own || self.is_above(own, &parent) {
                return Err(Conflict);
            }
        }
        self.sessions.get(own)?.place.parent = Some(parent);
        self.placed(own, now)
    }

    pub(super) fn unlink(&mut self, unlink: &Unlink, now: &Now<'_>) -> Outcome {
        let name = self.names.of(unlink.session.as_ref().ok_or(Forbidden)?);
        self.sessions.get(&name)?.place.parent = None;
        self.placed(&name, now)
    }

    pub(super) fn rename(&mut self, own: &Name, rename: &Rename, now: &Now<'_>) -> Outcome {
        let handle = Some(Name::from(rename.handle.as_str()));
        let place = &self.sessions.get(own)?.place;
        if place.handle != handle {
            if place.parent.is_some() {
                return Err(self.audit(Forbidden));
            }
            if self.sessions.all.values().any(|other| other.place.handle == handle) {
                return Err(Conflict);
            }
        }
        self.sessions.get(own)?.place.handle = handle;
        let mut placed = self.placed(own, now)?;
        placed["session"]["handle"] = json!(rename.handle);
        Ok(placed)
    }

    /// The workload updates nothing of a session but its group.
    pub(super) fn regroup(&mut self, update: &UpdateSession) -> Outcome {
        let name = self.names.of(&update.session);
        self.sessions.must_take_mail(&name)?;
        let wanted = match update.group.as_deref() {
            None | Some("none") => Group::None,
            Some(group) => Group::Named(group.into()),
        };
        self.durable |= wanted != Group::None;
        Ok(match std::mem::replace(&mut self.sessions.get(&name)?.place.group, wanted.clone()) {
            Group::Unknown => json!({}),
            current if current == wanted => json!({"changed": []}),
            _ => json!({"changed": ["group"]}),
        })
    }

    pub(super) fn set_status(&mut self, own: &Name, state: WorkState, now: &Now<'_>) -> Outcome {
        self.sessions.get(own)?.place.says_working = state == WorkState::Working;
        self.placed(own, now)
    }

    pub(super) fn allow_spawning(&mut self) -> Outcome {
        self.spawning = true;
        self.durable = true;
        Ok(json!({"spawning": true}))
    }

    pub(super) fn spawn(&mut self, own: &Name, spawn: &Spawn, now: &Now<'_>) -> Outcome {
        let bars_it = |(name, session): (&Name, &Session)| {
            session.place.creator.is_some() && (name == own || self.is_above(name, own))
        };
        if !self.spawning || self.sessions.all.iter().any(bars_it) {
            return Err(self.audit(Forbidden));
        }
        let is_at_work = |session: &&Session| {
            session.is_working() && session.place.creator.as_ref() == Some(own)
        };
        if self.sessions.all.values().filter(is_at_work).count() >= now.limits.working_spawns {
            return Err(Limit);
        }
        let place = &mut self.sessions.get(own)?.place;
        if now.limits.approvals && !place.may_spawn {
            let is_new = place.approval.is_none();
            if *place.approval.get_or_insert(Pending) == Denied {
                return Err(Forbidden);
            }
            let refusal =
                json!({"code": ErrorCode::ApprovalRequired, "approval_id": approval(own)});
            return Ok(json!({"refusal": refusal, "keeps_its_changes": is_new}));
        }
        if place.group == Group::None {
            place.group = Group::Unnamed;
        }
        let group = place.group.clone();
        let member = self.sessions.get(own)?.member.clone();
        let name = self.start(&member, now.name('w'), now);
        self.charge(own, &name, now)?;
        let session = self.sessions.get(&name)?;
        session.place.group = group;
        session.state = State::Starting;
        session.place.parent = Some(own.clone());
        session.place.creator = Some(own.clone());
        let gives_up_at =
            now.after(now.limits.join_seconds.min(now.limits.unleased_effect_seconds));
        self.launches.push(Launch { session: name.clone(), gives_up_at, leased: false });
        let prompt = Message::new(now.name('m'), MessageKind::Prompt, Some(own), Some(&spawn.text));
        self.deliver(prompt, vec![name.clone()])?;
        Ok(json!({"session_id": name, "event_id": now.name('m')}))
    }

    pub(super) fn decide_approval(&mut self, decide: &SettleApproval, now: &Now<'_>) -> Outcome {
        let named = self.names.of(&decide.approval_id);
        let name =
            self.sessions.all.keys().find(|name| approval(name) == named).ok_or(NotFound)?.clone();
        let place = &mut self.sessions.get(&name)?.place;
        let verdict = if decide.approve { Approved } else { Denied };
        match place.approval.replace(verdict).ok_or(NotFound)? {
            earlier if earlier == verdict => {}
            Approved => return Err(Conflict),
            _ => {
                place.may_spawn |= decide.approve;
                self.notify(now.name('m'), name);
            }
        }
        Ok(json!({"state": verdict}))
    }

    pub(super) fn lease_launches(&mut self, now: &Now<'_>) -> Outcome {
        let mut effects = Vec::new();
        for launch in self.launches.iter_mut().filter(|launch| !launch.leased) {
            launch.leased = true;
            launch.gives_up_at = launch.gives_up_at.min(now.after(60));
            effects.push(
                json!({"session_id": launch.session, "launch": {"grant": grant(&launch.session)}}),
            );
        }
        Ok(json!({"effects": effects}))
    }

    /// The starting session that a grant opens, if it is still good.
    pub(super) fn granted(&self, secret: &Secret) -> Option<Name> {
        let named = self.names.of(secret.expose());
        self.launches.iter().map(|launch| launch.session.clone()).find(|name| grant(name) == named)
    }

    pub(super) fn join(&mut self, name: &Name, now: &Now<'_>) -> Result<(), ErrorCode> {
        self.launches.retain(|launch| launch.session != *name);
        let session = self.sessions.get(name)?;
        session.state = State::Open;
        session.seen = Seen::during(now);
        session.place.says_working = true;
        Ok(())
    }

    pub(super) fn give_up(&mut self, at: usize, now: &Now<'_>) {
        let name = self.launches[at].session.clone();
        if let Some(creator) = self.place(&name).and_then(|place| place.creator.clone())
            && self.admits(&name, &creator, now)
        {
            self.notify(format!("{name}.never-joined").into(), creator);
        }
        _ = self.end_session(&name);
    }

    pub(super) fn archive(&mut self, actor: &Actor, archive: &Archive) -> Outcome {
        let name = self.names.of(&archive.session);
        let Session { member, state, .. } = self.sessions.get(&name)?;
        let is_itself = actor.fence.as_ref().is_some_and(|fence| fence.session == name);
        let has_a_voice = actor.is_host() || actor.in_person || actor.fence.is_some();
        if is_itself || !has_a_voice && *state != State::Closed || !actor.may_steer(member) {
            return Err(self.audit(Forbidden));
        }
        self.end_session(&name)?;
        Ok(json!({"closed": true, "session_id": name}))
    }
}

fn approval(session: &Name) -> Name {
    format!("$approval.{session}").into()
}

fn grant(session: &Name) -> Name {
    format!("$grant.{session}").into()
}
