//! The search, on histories written by hand whose verdicts are known.

use std::time::Duration;

use relay_core::{AcquireClaim, Error, ListClaims, Open};

use super::{ErrorCode::*, *};
use crate::history::{Action, Call, Happening, History};

/// A history under construction, on two engines.
#[derive(Default)]
struct Script {
    history: History,
    now: Timestamp,
}

impl Script {
    fn begin(&mut self, engine: usize, caller: Caller, request: impl Into<Request>) -> usize {
        let action = Action::Command(request.into());
        let began = self.history.moment();
        let call = Call { actor: 0, engine, life: 0, caller, action, began, ending: None };
        let what = self.history.add_call(call);
        self.history.record(self.now, engine, what);
        self.history.note_reading(engine, self.now);
        self.history.record(self.now, engine, Happening::Storage("begins"));
        self.history.calls.len() - 1
    }

    fn end(&mut self, call: usize, outcome: Outcome) {
        let what = self.history.end_call(call, outcome.map_err(|code| Error::new(code, "")));
        self.history.record(self.now, 0, what);
    }

    fn claim(&mut self, engine: usize, who: &str) -> usize {
        let claim = AcquireClaim::new("file:a").lease_seconds(60);
        self.begin(engine, Caller::Conversation(who.into()), claim)
    }

    fn list(&mut self, engine: usize, holders: &[&str]) {
        let call = self.begin(engine, Caller::Host, ListClaims::new());
        self.end(
            call,
            Ok(json!({"claims": holders.iter().map(|id| held_by(id)).collect::<Vec<_>>()})),
        );
    }

    fn is_linearisable(&self) -> bool {
        let searched = linearise(&self.history, &Limits::default());
        assert!(!matches!(searched, Ok(Searched::GaveUp)));
        searched.is_ok()
    }
}

fn held_by(id: &str) -> Value {
    json!({"session_id": id, "resource": "file:a", "fence": 1, "expires_at": "1970-01-01T00:01:00Z"})
}

fn won(id: &str) -> Outcome {
    Ok(json!({"renewed": false, "claim": held_by(id)}))
}

fn holds(write: impl FnOnce(&mut Script)) -> bool {
    let mut script = Script::default();
    write(&mut script);
    script.is_linearisable()
}

#[test]
fn overlapping_calls_may_take_effect_in_either_order_but_one_must_win() {
    let race = |first: Outcome, second: Outcome| {
        holds(|script| {
            let calls = [script.claim(0, "ana"), script.claim(1, "ben")];
            script.end(calls[0], first);
            script.end(calls[1], second);
        })
    };
    assert!(race(won("a"), Err(Conflict)));
    assert!(race(Err(Conflict), won("b")));
    assert!(!race(won("a"), won("b")));
    assert!(!race(Err(Conflict), Err(Conflict)));
}

#[test]
fn a_call_cannot_lose_to_one_that_began_after_it_returned() {
    assert!(!holds(|script| {
        let early = script.claim(0, "ana");
        script.end(early, Err(Conflict));
        let late = script.claim(1, "ben");
        script.end(late, won("b"));
    }));
}

#[test]
fn a_stale_read_is_rejected() {
    let reads = |holders: &[&str]| {
        holds(|script| {
            let claim = script.claim(0, "ana");
            script.end(claim, won("a"));
            script.list(1, holders);
        })
    };
    assert!(reads(&["a"]) && !reads(&[]) && !reads(&["someone else"]));
}

#[test]
fn an_unknown_outcome_may_land_until_its_own_engine_answers_again() {
    let lands_after_a_look_by = |engine| {
        holds(|script| {
            let claim = script.claim(0, "ana");
            script.end(claim, Err(OutcomeUnknown));
            script.list(engine, &[]);
            script.list(1, &["a"]);
        })
    };
    assert!(lands_after_a_look_by(1) && !lands_after_a_look_by(0));
}

#[test]
fn unavailable_means_that_nothing_changed() {
    let lands_despite = |code| {
        holds(|script| {
            let claim = script.claim(0, "ana");
            script.end(claim, Err(code));
            script.list(0, &["a"]);
        })
    };
    assert!(lands_despite(OutcomeUnknown) && !lands_despite(Unavailable));
}

#[test]
fn a_timer_fires_by_its_time_and_not_before_some_clock_has_reached_it() {
    let after = |seconds, other_clock, holders: &[&str]| {
        holds(|script| {
            let claim = script.claim(0, "ana");
            script.end(claim, won("a"));
            script.history.note_reading(1, script.now + Duration::from_secs(other_clock));
            script.now = script.now + Duration::from_secs(seconds);
            script.list(0, holders);
        })
    };
    assert!(after(59, 0, &["a"]) && !after(59, 0, &[]));
    assert!(after(60, 0, &[]) && !after(60, 0, &["a"]));
    assert!(after(59, 60, &[]) && after(59, 60, &["a"]));
}

#[test]
fn two_sessions_cannot_have_one_id() {
    let opened = |ids: [&str; 2]| {
        holds(|script| {
            for (conversation, id) in ["ana", "ben"].into_iter().zip(ids) {
                let open = script.begin(0, Caller::Agents, Open::new("sim", conversation));
                script.end(open, Ok(json!({"session_id": id, "generation": 0, "resumed": false})));
            }
        })
    };
    assert!(opened(["a", "b"]) && !opened(["a", "a"]));
}

#[test]
fn resources_overlap_by_whole_segments() {
    assert!(overlap("file:src/**", "file:src/a/b") && overlap("file:src", "file:src/**"));
    assert!(!overlap("file:src/**", "file:src2/a") && !overlap("db:src", "db:src/a"));
    assert!(overlap("file:src", "file:src/a") && !overlap("file:src", "file:src2"));
    assert!(!overlap("file:**", "db:a"));
}
