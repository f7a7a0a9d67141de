//! Calls as their callers saw them.

use std::fmt;

use relay_core::{Error, ErrorCode, Request, Secret, SessionId};
use serde_json::Value;

use super::{Happening, History, Moment};

#[derive(Clone)]
pub(crate) struct Call {
    pub actor: usize,
    pub engine: usize,
    /// How many times its engine had been restarted.
    pub life: u32,
    pub caller: Caller,
    pub action: Action,
    pub began: Moment,
    /// `None` if its caller was dropped.
    pub ending: Option<Ending>,
}

#[derive(Clone)]
pub(crate) struct Ending {
    pub moment: Moment,
    /// The reply as it is on the wire.
    pub result: Result<Value, Error>,
}

/// Through what a call was made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Caller {
    Host,
    /// A member's agents, with no session.
    Agents,
    /// The owner in person.
    Person,
    /// Whichever session this native conversation has.
    Conversation(String),
    /// The client, or the key, that the call `opened_by` returned.
    Session {
        id: SessionId,
        generation: u64,
        opened_by: usize,
        keyed: bool,
    },
    /// Whoever holds this token.
    Token(Secret, Source),
}

/// The session that a token's holder calls from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Source {
    None,
    Conversation(String),
    /// The key that this call returned.
    Key(usize),
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "nearly every action is a command")]
pub(crate) enum Action {
    Command(Request),
    /// A wait for mail.
    Wait,
    Tool(&'static str, Value),
}

impl Call {
    pub(crate) fn request(&self) -> Option<&Request> {
        match &self.action {
            Action::Command(request) => Some(request),
            _ => None,
        }
    }

    /// Whether it is a take that waits until there is a job.
    pub(crate) fn waits_for_job(&self) -> bool {
        matches!(self.request(), Some(Request::TakeJob(take)) if take.wait_seconds.is_some())
    }

    pub(crate) fn reply(&self) -> Option<&Value> {
        self.ending.as_ref()?.result.as_ref().ok()
    }

    pub(crate) fn error(&self) -> Option<ErrorCode> {
        self.ending.as_ref()?.result.as_ref().err().map(Error::code)
    }

    /// Whether it was refused in these words.
    pub(crate) fn says(&self, words: &str) -> bool {
        let refusal = self.ending.as_ref().and_then(|ending| ending.result.as_ref().err());
        refusal.is_some_and(|error| error.message().contains(words))
    }

    /// Its ending, if the rules decided it, as opposed to a fault.
    pub(crate) fn verdict(&self) -> Option<&Ending> {
        use ErrorCode::{OutcomeUnknown, Unavailable};
        self.ending.as_ref().filter(|_| !matches!(self.error(), Some(OutcomeUnknown | Unavailable)))
    }

    /// Its arguments as they are on the wire.
    pub(crate) fn arguments(&self) -> Value {
        match &self.action {
            Action::Command(request) => serde_json::json!(request)["arguments"].take(),
            Action::Tool(_, arguments) => arguments.clone(),
            Action::Wait => Value::Null,
        }
    }

    pub(crate) fn name(&self) -> &'static str {
        match &self.action {
            Action::Command(request) => request.name(),
            Action::Tool(name, _) => name,
            Action::Wait => "wait",
        }
    }
}

impl History {
    pub(crate) fn add_call(&mut self, call: Call) -> Happening {
        self.calls.push(call);
        Happening::Call(self.calls.len() - 1)
    }

    pub(crate) fn end_call(&mut self, call: usize, result: Result<Value, Error>) -> Happening {
        self.calls[call].ending = Some(Ending { moment: self.moment(), result });
        Happening::Return(call)
    }
}

impl fmt::Display for Caller {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("the host"),
            Self::Agents => f.write_str("a member's agents"),
            Self::Person => f.write_str("the owner in person"),
            Self::Conversation(native_id) => write!(f, "conversation {native_id}"),
            Self::Token(token, source) => {
                // Its kind and a few characters tell it from the others of a run.
                write!(f, "token {:.15}", token.expose().trim_start_matches("rly_"))?;
                match source {
                    Source::None => Ok(()),
                    Source::Conversation(native_id) => write!(f, " in conversation {native_id}"),
                    Source::Key(opened_by) => write!(f, " with the key of #{opened_by}"),
                }
            }
            Self::Session { id, generation, keyed, .. } => {
                write!(f, "{id} generation {generation}{}", if *keyed { " by key" } else { "" })
            }
        }
    }
}
