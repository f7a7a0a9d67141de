//! Linearisability: finding one order of the calls, true to real time, that the model agrees with.
//!
//! This is Wing and Gong's search, remembering the states from which it has failed.

use std::{
    collections::BTreeSet,
    hash::{DefaultHasher, Hash, Hasher},
    sync::LazyLock,
};

use relay_core::{Error, ErrorCode, Heartbeat, Limits, Poll, Request, Timestamp};
use serde_json::{Value, json};

use super::{Model, Now, Outcome, choices::Choices, follows, sessions::SessionCheck};
use crate::{
    history::{Action, Call, History, HistoryEntry, Moment},
    invariants::Violation,
};

/// The most states that one search visits.
const BUDGET: u32 = 20_000;

static DONE: LazyLock<Result<Value, Error>> = LazyLock::new(|| Ok(json!({})));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Searched {
    Linearisable,
    GaveUp,
}

/// One effect to be placed.
struct Effect<'a> {
    index: usize,
    call: &'a Call,
    request: Request,
    session_check: SessionCheck,
    /// `None` if no one learnt the result, in which case it may also never have happened.
    result: Option<&'a Result<Value, Error>>,
    /// It takes effect between the call's beginning and this.
    by: Moment,
    /// Each time that its engine's clock showed meanwhile, latest first.
    times: Vec<Timestamp>,
    /// The latest time that any clock had shown by then.
    horizon: Timestamp,
    /// When it last reached its engine, at the latest.
    sent: Moment,
    /// The fewest and the most of the deaths that it can have seen.
    deaths: (usize, usize),
    is_troubled: bool,
    serial: Option<Serial<'a>>,
}

/// The kind and the number in the id of a new job or message, which tell the order of their making.
type Serial<'a> = (&'a str, u64);

/// What a call made, by its own reply or by that of a retry.
fn serial<'a>(history: &'a History, index: usize, request: &Request) -> Option<Serial<'a>> {
    let pointer = match request {
        Request::AddJob(_) => "/job/id",
        Request::Ask(_) | Request::Answer(_) | Request::Post(_) => "/event_id",
        _ => return None,
    };
    let is_same = |call: &&Call| matches!(&call.action, Action::Command(other) if other == request);
    let reply = history.calls[index..].iter().filter(is_same).find_map(Call::reply)?;
    let mut parts = reply.pointer(pointer)?.as_str()?.split('_');
    Some((parts.next()?, parts.next()?.parse().ok()?))
}

pub(crate) fn linearise(history: &History, limits: &Limits) -> Result<Searched, Violation> {
    let mut effects = effects(history);
    // Calls usually take effect in the order in which they return.
    effects.sort_by_key(|effect| (effect.result.is_none(), effect.by));
    let failed = BTreeSet::new();
    let mut search =
        Search { history, limits, effects: &effects, failed, left: BUDGET, stuck: None };
    if search.extend(&Model::default(), &vec![false; effects.len()]) {
        return Ok(Searched::Linearisable);
    }
    match search.stuck {
        Some((moment, problem)) if search.left > 0 => {
            Err(Violation::new("linearisable", moment, problem))
        }
        _ => Ok(Searched::GaveUp),
    }
}

fn effects(history: &History) -> Vec<Effect<'_>> {
    let mut effects = Vec::new();
    for (index, call) in history.calls.iter().enumerate() {
        let result = call.verdict().map(|ending| &ending.result);
        let mut add = |request: Request, session_check, result| {
            effects.push(Effect::new(history, index, request, session_check, result));
        };
        match &call.action {
            // `unavailable` promises that nothing changed, and the model holds it to that.
            _ if call.error() == Some(ErrorCode::Unavailable) => {}
            // A take that waits may show that its session is there, before a later look gets a job.
            Action::Command(request) if call.waits_for_job() => {
                add(Heartbeat::new().into(), SessionCheck::Active, None);
                add(request.clone(), SessionCheck::Passive, result);
            }
            Action::Command(request) if follows(request) => {
                add(request.clone(), SessionCheck::of(request), result);
            }
            // A wait counts as activity when it starts, and is answered by a later look.
            Action::Wait => {
                let started = call.reply().map(|_| &*DONE);
                add(Heartbeat::new().into(), SessionCheck::Active, started);
                if result.is_some() {
                    add(Poll::new().into(), SessionCheck::Passive, result);
                }
            }
            _ => {}
        }
    }
    effects
}

/// An engine settles what became of a call before it decides a later one. An invalid call may never
/// have reached it.
fn settles(later: &Call, earlier: &Call, sent: Moment) -> bool {
    (later.engine, later.life) == (earlier.engine, earlier.life)
        && later.began >= sent
        && later.error() != Some(ErrorCode::Invalid)
}

impl<'a> Effect<'a> {
    fn new(
        history: &'a History,
        index: usize,
        request: Request,
        session_check: SessionCheck,
        result: Option<&'a Result<Value, Error>>,
    ) -> Self {
        let call = &history.calls[index];
        let mut sent = call.began;
        if call.waits_for_job() && matches!(request, Request::TakeJob(_)) {
            // It goes on looking until it is dropped, which is before its agent's next call.
            let next = history.calls[index + 1..].iter().find(|later| later.actor == call.actor);
            sent = next.map_or(Moment::MAX, |next| next.began);
        }
        let settles = |later: &&Call| settles(later, call, sent);
        let verdicts = history.calls[index..].iter().filter(settles).filter_map(Call::verdict);
        let own = call.verdict().map(|ending| ending.moment);
        let by = own.or(verdicts.map(|ending| ending.moment).min()).unwrap_or(Moment::MAX);

        let decided_by = history.crash(call.engine, call.began..by).unwrap_or(by);
        let readings = history.readings.iter().take_while(|reading| reading.moment <= decided_by);
        let horizon = readings.clone().map(|reading| reading.time).max().unwrap_or_default();
        let own = readings.filter(|r| r.engine == call.engine && r.moment > call.began);
        let mut times: Vec<_> = own.map(|reading| reading.time).collect();
        times.dedup();
        times.reverse();
        let dead_by = |moment| history.deaths.partition_point(|death| death.moment < moment);
        let deaths = (dead_by(call.began), dead_by(decided_by));
        Self {
            index,
            call,
            serial: serial(history, index, &request),
            request,
            session_check,
            result,
            by,
            times,
            horizon,
            sent,
            deaths,
            is_troubled: history.has_trouble(call.engine, call.began..decided_by),
        }
    }
}

struct Search<'a> {
    history: &'a History,
    limits: &'a Limits,
    effects: &'a [Effect<'a>],
    failed: BTreeSet<u64>,
    left: u32,
    /// The latest return that some order reached and could not explain, and why not.
    stuck: Option<(Moment, String)>,
}

fn fingerprint(state: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    state.hash(&mut hasher);
    hasher.finish()
}

/// Every state that the relay can have reached by itself before an effect.
fn caught_up(model: &Model, effect: &Effect<'_>, now: &Now<'_>) -> Vec<Model> {
    let mut probed = Vec::new();
    model.clone().probed(now, &mut probed);
    let mut timed = Vec::new();
    for state in probed {
        state.settled(now, &mut timed);
    }
    let mut states = Vec::new();
    for state in timed {
        let later = |now: &Now<'_>| {
            let mut state = state.clone();
            state.let_time_pass(now);
            state
        };
        for state in now.every_way(later) {
            state.probed(now, &mut states);
        }
    }
    // Only a handover asks whether a session has had mail.
    if matches!(&effect.request, Request::Open(open) if open.handover.is_some()) {
        states = states.into_iter().flat_map(Model::with_watchers_told).collect();
    }
    without_repeats(states)
}

/// A read that is answered while writes fail leaves `model` as it was. It opens no session, and the
/// timers that led to the `states` in which it may be answered have run only in memory.
fn read_with_no_write(
    model: &Model,
    states: &[Model],
    effect: &Effect<'_>,
    reply: &Value,
    now: &Now<'_>,
) -> Vec<Model> {
    let Effect { call, request, session_check, .. } = effect;
    let is_sign_of_life = matches!(request, Request::Heartbeat(_) | Request::Report(_));
    if is_sign_of_life || *session_check == SessionCheck::Closing {
        return Vec::new();
    }
    let read = |before: &Model, now: &Now<'_>| {
        let mut after = before.clone();
        let pattern = after.call(&call.caller, request, SessionCheck::Passive, now).ok()?;
        let is_a_read = fingerprint(&after) == fingerprint(before);
        let is_explained = is_a_read && after.names.unify(&pattern, reply);
        is_explained.then(|| Model { names: after.names, ..model.clone() })
    };
    let brings_back =
        |before: &&Model| *session_check == SessionCheck::Active && before.is_away(&call.caller);
    let states = states.iter().filter(|before| !brings_back(before));
    states.flat_map(|before| now.every_way(|now| read(before, now))).flatten().collect()
}

fn without_repeats(mut states: Vec<Model>) -> Vec<Model> {
    if states.len() > 1 {
        let mut seen = BTreeSet::new();
        states.retain(|state| seen.insert(fingerprint(state)));
    }
    states
}

impl Search<'_> {
    /// Whether the effects that are not yet `placed` can follow from `model`.
    fn extend(&mut self, model: &Model, placed: &[bool]) -> bool {
        let open = self.effects.iter().enumerate().filter(|(at, _)| !placed[*at]);
        let Some((_, first)) = open.clone().find(|(_, effect)| effect.result.is_some()) else {
            return true;
        };
        let known = !self.failed.is_empty() && self.failed.contains(&fingerprint((model, placed)));
        if known || self.left == 0 {
            return false;
        }
        self.left -= 1;
        // Calls that return in one step were usually decided together, in the order in which they began.
        let step = |moment| {
            self.history.entries.get(moment).map_or(u64::MAX, |entry: &HistoryEntry| entry.step)
        };
        let mut next: Vec<_> = open.filter(|(_, effect)| effect.call.began < first.by).collect();
        next.sort_by_cached_key(|(_, effect)| {
            let is_early = self.is_out_of_turn(effect, placed);
            (is_early, effect.result.is_none(), step(effect.by), effect.index)
        });
        for (at, effect) in next {
            // Whatever had to happen before this call began, and has not, never will.
            let is_past = |(n, other): (usize, &Effect<'_>)| {
                let is_settled = other.result.is_none()
                    && effect.result.is_some()
                    && settles(effect.call, other.call, other.sent);
                placed[n] || n == at || other.by < effect.call.began || is_settled
            };
            let placed: Vec<_> = self.effects.iter().enumerate().map(is_past).collect();
            let (successors, expected) = self.successors(model, effect);
            if successors.is_empty() && std::ptr::eq(effect, first) {
                self.note_stuck(effect, expected);
            }
            if successors.iter().any(|next| self.extend(next, &placed)) {
                return true;
            }
        }
        self.failed.insert(fingerprint((model, placed)));
        false
    }

    /// Whether something with a lower number has yet to be made. It only says what to try last: a
    /// wrong order of two jobs may show much later, when all that lies between must be undone.
    fn is_out_of_turn(&self, effect: &Effect<'_>, placed: &[bool]) -> bool {
        let Some((kind, number)) = effect.serial else { return false };
        let serials = self.effects.iter().map(|other| other.serial).zip(placed);
        let is_made = |serial| serials.clone().any(|other| other == (Some(serial), &true));
        let mut all = serials.clone().filter_map(|(serial, _)| serial);
        all.any(|other| other.0 == kind && other.1 < number && !is_made(other))
    }

    /// The states that an effect can lead to while giving the result that was seen, and the last
    /// other result that the model gave.
    fn successors(&self, model: &Model, effect: &Effect<'_>) -> (Vec<Model>, Option<Outcome>) {
        let mut successors = Vec::new();
        let mut expected = None;
        let all_deaths = effect.deaths.0..=effect.deaths.1;
        let circumstances =
            effect.times.iter().flat_map(|&time| all_deaths.clone().map(move |dead| (time, dead)));
        let earliest = effect.times.iter().copied().min().unwrap_or_default();
        let latest = effect.times.iter().copied().max().unwrap_or_default();
        for (time, dead) in circumstances {
            let deaths = &self.history.deaths[..dead];
            let now = Now {
                call: effect.index,
                time,
                span: earliest..=latest,
                horizon: effect.horizon,
                choices: &Choices::default(),
                is_troubled: effect.is_troubled,
                deaths,
                limits: self.limits,
            };
            let states = caught_up(model, effect, &now);
            let outcomes = states.iter().flat_map(|before| {
                now.every_way(|now| {
                    let mut after = before.clone();
                    let outcome =
                        after.call(&effect.call.caller, &effect.request, effect.session_check, now);
                    (before, after, outcome)
                })
            });
            if let Some(Ok(reply)) = effect.result.filter(|_| effect.is_troubled) {
                successors.extend(read_with_no_write(model, &states, effect, reply, &now));
            }
            for (before, mut after, outcome) in outcomes {
                if outcome.as_ref().is_ok_and(|pattern| pattern["keeps_its_changes"] == false) {
                    after.clone_from(before);
                }
                match (&outcome, effect.result) {
                    (Ok(pattern), Some(Err(error)))
                        if after.names.unify(&pattern["refusal"], &json!(error)) =>
                    {
                        successors.push(after);
                    }
                    (Ok(_), None) if fingerprint(&after) != fingerprint(before) => {
                        successors.push(after);
                    }
                    (Ok(pattern), Some(Ok(reply))) if after.names.unify(pattern, reply) => {
                        successors.push(after);
                    }
                    (Err(code), Some(Err(error))) if *code == error.code() => {
                        successors.push(before.clone());
                    }
                    _ => expected = Some(outcome),
                }
            }
        }
        (without_repeats(successors), expected)
    }

    /// Keeps the reason why an effect cannot be placed, if no order has got further.
    fn note_stuck(&mut self, effect: &Effect<'_>, expected: Option<Outcome>) {
        let is_furthest = self.stuck.as_ref().is_none_or(|(moment, _)| effect.by > *moment);
        if is_furthest {
            let expected = match expected {
                Some(Ok(pattern)) => pattern.to_string(),
                Some(Err(code)) => code.to_string(),
                None => "its engine to have read the clock".to_owned(),
            };
            let index = effect.index;
            let name = effect.call.name();
            let problem = format!(
                "no order of the calls explains the result of #{index} ({name}); \
                 the model expected {expected}"
            );
            self.stuck = Some((effect.by, problem));
        }
    }
}
