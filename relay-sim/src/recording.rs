//! A history that was recorded outside the simulator, for the same model to judge.

use relay_core::{Error, Limits, Request, Timestamp};
use serde_json::Value;

use crate::{
    history::{Action, Call, Caller, Happening, History},
    model::{self, Searched},
};

/// The calls that real processes made to one workspace, under a clock that stood still.
///
/// Note each call before it is sent, and its result after it has come.
pub struct Recording(History);

impl Recording {
    /// `time` is what every process's clock shows.
    pub fn new(time: Timestamp) -> Self {
        Self(History::new(time))
    }

    /// Notes a call from one of the owner's conversations, or with `None` from the host. A process
    /// that takes a killed one's place needs a number of its own.
    pub fn begin(&mut self, process: usize, conversation: Option<&str>, request: Request) -> usize {
        let history = &mut self.0;
        let time = history.start;
        let what = history.add_call(Call {
            actor: process,
            engine: process,
            life: 0,
            caller: conversation.map_or(Caller::Host, |id| Caller::Conversation(id.to_owned())),
            action: Action::Command(request),
            began: history.moment(),
            ending: None,
        });
        history.record(time, process, what);
        history.note_reading(process, time);
        history.record(time, process, Happening::Storage("begins"));
        history.calls.len() - 1
    }

    /// Notes a call's result, with its reply as it is on the wire.
    pub fn end(&mut self, call: usize, result: Result<Value, Error>) {
        let history = &mut self.0;
        let what = history.end_call(call, result);
        history.record(history.start, history.calls[call].engine, what);
    }

    /// Whether the model explains the calls: `false` if the search gave up, and an error with the
    /// timeline if no order does.
    pub fn is_linearisable(&self, limits: &Limits) -> Result<bool, String> {
        let searched = model::linearise(&self.0, limits);
        let searched = searched.map_err(|violation| self.0.timeline() + &violation.problem)?;
        Ok(searched == Searched::Linearisable)
    }
}

impl std::fmt::Debug for Recording {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.timeline())
    }
}

#[cfg(test)]
mod tests {
    use relay_core::{AcquireClaim, AddJob, ErrorCode, Open, TakeJob, blocking::Relay};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_refusal_needs_a_cause_and_a_killed_call_can_be_one() {
        let claim = || AcquireClaim::new("file:a").into();
        let refused = |recording: &mut Recording| {
            let call = recording.begin(1, Some("ben"), claim());
            recording.end(call, Err(Error::new(ErrorCode::Conflict, "it is held")));
            recording.is_linearisable(&Limits::default())
        };
        assert!(refused(&mut Recording::new(Timestamp::default())).is_err());

        let mut recording = Recording::new(Timestamp::default());
        recording.begin(0, Some("ana"), claim());
        assert_eq!(refused(&mut recording), Ok(true));
    }

    #[test]
    fn many_jobs_whose_replies_come_out_of_order_do_not_exhaust_the_search() {
        let team = Relay::new(relay_store_memory::MemoryStore::new()).workspace("shop").unwrap();
        let mut recording = Recording::new(Timestamp::default());
        for pair in 0..20 {
            let [first, second] = ["a", "b"].map(|name| AddJob::new(format!("{name}{pair}")));
            let calls = [(0, &second), (1, &first)]
                .map(|(process, add)| recording.begin(process, None, add.clone().into()));
            let replies = [first, second].map(|add| json!(team.call(add).unwrap()));
            recording.end(calls[0], Ok(replies[1].clone()));
            recording.end(calls[1], Ok(replies[0].clone()));
        }
        // Only this shows which of the first two came first.
        let call = recording.begin(0, Some("ana"), TakeJob::new().into());
        let taken = team.open(Open::new("test", "ana")).unwrap().call(TakeJob::new()).unwrap();
        recording.end(call, Ok(json!(taken)));
        assert_eq!(recording.is_linearisable(&Limits::default()), Ok(true));
    }
}
