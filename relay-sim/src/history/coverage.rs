//! Counts of the rare states that runs reached, without which a clean run proves little.

use std::{collections::BTreeMap, fmt};

use relay_core::{
    ClaimEnd, CloseReason, EffectOutcome, ErrorCode, EventKind, JobStatus, Request, ScheduleChange,
    Standing, TaskStatus,
};

use super::{Action, Call, Caller, Commit, Happening, History, Moment, Text};

/// How often each rare state was reached.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Coverage(Marks);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Marks {
    states: BTreeMap<&'static str, u64>,
    commands: BTreeMap<&'static str, Depth>,
}

/// How closely a command has been looked at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    /// It was called under the invariants.
    Reached,
    /// The model also said who may call it.
    Rank,
    /// The model said what it replies.
    Modelled,
}

impl Coverage {
    /// Each state that was reached, in the order of their names, and how often.
    pub fn iter(&self) -> impl Iterator<Item = (&'static str, u64)> {
        self.0.states.iter().map(|(&state, &count)| (state, count))
    }

    /// Adds another run's counts.
    pub fn add(&mut self, other: &Self) {
        for (state, count) in other.iter() {
            *self.0.states.entry(state).or_default() += count;
        }
        for (command, &depth) in &other.0.commands {
            self.mark_command(command, depth);
        }
    }

    pub(crate) fn mark_command(&mut self, command: &'static str, depth: Depth) {
        let known = self.0.commands.entry(command).or_insert(depth);
        *known = depth.max(*known);
    }

    /// The commands that the model did not follow, in three lists with a heading each.
    #[doc(hidden)]
    pub fn gaps(&self) -> [(&'static str, Vec<&'static str>); 3] {
        let at = |depth: Option<Depth>| {
            let is_at = |name: &&str| self.0.commands.get(name).copied() == depth;
            let mut names: Vec<_> = Request::NAMES.iter().copied().filter(is_at).collect();
            names.sort_unstable();
            names
        };
        [
            ("modelled only for who may call them", at(Some(Depth::Rank))),
            ("never modelled", at(Some(Depth::Reached))),
            ("never reached", at(None)),
        ]
    }

    pub(crate) fn mark(&mut self, state: &'static str) {
        *self.0.states.entry(state).or_default() += 1;
    }

    pub(crate) fn of(history: &History) -> Self {
        let mut coverage = Self::default();
        for entry in &history.entries {
            match entry.what {
                Happening::Fault(fault) => coverage.mark(fault.name()),
                Happening::Storage("conflicts at commit") => {
                    coverage.mark("engine: a commit conflicts");
                }
                Happening::Storage("conflicts at a load") => {
                    coverage.mark("engine: a load conflicts");
                }
                Happening::Commit(index) => {
                    coverage.commit(history, &history.commits[index], entry.engine);
                }
                _ => {}
            }
        }
        for step in history.entries.chunk_by(|a, b| (a.step, a.engine) == (b.step, b.engine)) {
            let answered = step.iter().filter(|entry| match entry.what {
                Happening::Return(call) => history.calls[call].verdict().is_some(),
                _ => false,
            });
            if answered.count() > 1 {
                coverage.mark("engine: a batch of several calls");
            }
        }
        for state in history.calls.iter().filter_map(call_state) {
            coverage.mark(state);
        }
        let decided = history.calls.iter().filter(|call| call.verdict().is_some());
        let valid = decided.filter(|call| call.error() != Some(ErrorCode::Invalid));
        for request in valid.filter_map(Call::request) {
            coverage.mark_command(request.name(), Depth::Reached);
        }
        coverage
    }

    fn commit(&mut self, history: &History, commit: &Commit, engine: usize) {
        let open: Vec<_> = open_calls(history, engine, commit.moment).collect();
        let writes = !commit.changes.is_empty();
        let states = [
            ("engine: a commit of several request ids", commit.inserted("requests").count() > 1),
            ("engine: a commit decided from the cache alone", commit.from_cache && writes),
            ("engine: a barrier", !writes && !commit.purges()),
            ("engine: a read that had to write", is_upgrade(commit, &open)),
            ("workspace: purged", commit.purges()),
            (
                "job: a worker is rested",
                commit.stored("job_workers").any(|it| !it["rests_until"].is_null()),
            ),
            ("job: stuck", commit.stored("jobs").any(|it| !it["stuck_by"].is_null())),
            (
                "task: blocked by its deadline",
                commit.inserted("task_steps").any(|step| step["entry"]["by"].is_null()),
            ),
        ];
        for (state, _) in states.into_iter().filter(|(_, reached)| *reached) {
            self.mark(state);
        }
        let events = commit.events.iter().filter_map(|event| event_state(&event.kind));
        for state in events.chain(attempt_states(commit)) {
            self.mark(state);
        }
    }
}

fn open_calls(history: &History, engine: usize, moment: Moment) -> impl Iterator<Item = &Call> {
    history.calls.iter().filter(move |call| {
        let ends_later = call.ending.as_ref().is_some_and(|ending| ending.moment > moment);
        call.engine == engine && call.began < moment && ends_later
    })
}

/// Whether a receipt moved while only commands that start by reading were under way.
fn is_upgrade(commit: &Commit, open: &[&Call]) -> bool {
    let reads =
        |call: &&Call| matches!(call.request(), Some(Request::Check(_) | Request::NextTurn(_)));
    !open.is_empty() && open.iter().all(reads) && commit.updated("receipts").next().is_some()
}

/// How a commit ended the attempts that were under way, or took up those that had ended.
fn attempt_states(commit: &Commit) -> impl Iterator<Item = &'static str> {
    commit.updated("jobs").filter_map(|(before, after)| {
        let was = before.list("attempts").last()?;
        let is = after.list("attempts").iter().find(|it| it["number"] == was["number"])?;
        Some(match (was.text("end"), is.text("end")) {
            ("", "blocked") => "job: blocked",
            ("", "split") => "job: split",
            ("", "snoozed") => "job: snoozed",
            ("", "died") => "job: its worker died",
            ("", "silent") => "job: its worker fell silent",
            ("", "timed_out") => "job: out of time",
            ("", "taken_back") => "job: taken back",
            ("submitted", "") => "job: sent back",
            ("left" | "died" | "silent" | "timed_out", end) if end != was["end"] => "job: regained",
            _ => return None,
        })
    })
}

fn event_state(event: &EventKind) -> Option<&'static str> {
    use EventKind::*;
    Some(match event {
        Materialised { reason } if reason == "second_session" => "workspace: promoted by a session",
        Materialised { .. } => "workspace: promoted by an object",
        SessionHandedOver { .. } => "session: handed over",
        SessionReplaced { .. } => "session: replaced",
        SessionReturned { .. } => "session: came back",
        SessionClosed { reason: CloseReason::Displaced, .. } => "session: displaced",
        SessionJoined { .. } => "spawn: joined",
        SessionClosed { reason: CloseReason::NeverJoined, .. } => "spawn: never joined",
        ApprovalChanged { state: relay_core::ApprovalState::Approved, .. } => "spawn: approved",
        ScheduleChanged { change: ScheduleChange::Fired, slots: 2.., .. } => {
            "schedule: several slots in one prompt"
        }
        NoticeExtended { .. } => "watch: a queued notice grew",
        MemberRevoked { .. } => "member: revoked",
        JobChanged { status: JobStatus::Taken, attempt: 2.., .. } => "job: taken again",
        JobChanged { status: JobStatus::Done, .. } => "job: done",
        JobChanged { status: JobStatus::Failed, .. } => "job: failed",
        ClaimEnded { reason: ClaimEnd::Expired, .. } => "claim: expired",
        MessageEnded { standing: Standing::Expired, .. } => "message: expired",
        MessageEnded { standing: Standing::Withdrawn, .. } => "message: withdrawn",
        TaskChanged { status: TaskStatus::Complete, .. } => "task: complete",
        EffectEnded { outcome: Some(EffectOutcome::Unknown), .. } => "effect: outcome unknown",
        EffectEnded { outcome: Some(EffectOutcome::Failed), .. } => "effect: failed",
        _ => return None,
    })
}

fn call_state(call: &Call) -> Option<&'static str> {
    Some(match (&call.action, call.error()) {
        _ if call.ending.is_none() => "call: dropped in flight",
        (_, Some(ErrorCode::OutcomeUnknown)) => "call: outcome unknown",
        (_, Some(ErrorCode::StaleGeneration)) => "call: fenced",
        (_, Some(ErrorCode::Limit)) => "call: met a cap",
        (_, Some(ErrorCode::RateLimited)) => "call: met a rate guard",
        (_, Some(ErrorCode::Unauthenticated)) if matches!(call.caller, Caller::Token(..)) => {
            "member: a token or key refused"
        }
        (Action::Command(Request::Redeem(_)), None)
            if call.reply()?["member"]["unconfirmed"] == true =>
        {
            "member: joined unconfirmed"
        }
        (Action::Command(Request::ReadSession(_)), None) if call.reply()?["state"] == "open" => {
            match call.reply()?["presence"].as_str()? {
                "online" => "presence: online",
                "idle" => "presence: idle",
                _ => "presence: offline by silence",
            }
        }
        (Action::Command(request), Some(ErrorCode::Conflict)) => match request {
            Request::Open(open) if open.handover.is_some() => "session: a handover lost",
            Request::AcquireClaim(_) => "claim: refused",
            Request::Link(_) => "tree: a link refused",
            Request::StepTask(_) => "task: a stale step",
            Request::StepJob(_) => "job: a stale step",
            Request::DecideJob(decide)
                if decide.submission.is_some() && call.says("handed in again") =>
            {
                "job: a stale verdict"
            }
            _ => return None,
        },
        (Action::Command(Request::TakeJob(_)), None) if call.reply()?["passed_over"].is_u64() => {
            "job: passed over"
        }
        (_, Some(ErrorCode::Invalid)) if call.says("makes a cycle") => "job: a cycle refused",
        (Action::Command(Request::ReassignTask(_)), None) => "task: reassigned",
        (Action::Wait, None) if call.reply()?["reason"] == "message" => {
            "call: a wait ended by mail"
        }
        _ => return None,
    })
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (state, count) in self.iter() {
            writeln!(f, "{count:>10}  {state}")?;
        }
        Ok(())
    }
}
