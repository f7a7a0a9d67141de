//! One prompt, and all that the agent says until it has answered.

use std::{collections::VecDeque, time::Duration};

use relay_core::{
    Spend, Timestamp,
    host::{Clock, SystemClock},
};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{
    Fault,
    leave::{self, ToolCall, Verdict},
    wire::{Message, RpcError, Wire},
};
use crate::{
    Happening,
    agents::{Desk, Ending},
    log::{Tail, one_line, redacted},
};

const QUOTA_EXCEEDED: i64 = -32003;
/// How long a turn that is cancelled has to end, and so to say what it has spent.
const CANCEL_LIMIT: Duration = Duration::from_secs(5);
const LONGEST_LIMIT: Duration = Duration::from_secs(7 * 86_400);
/// How many tool calls are remembered, since a request for leave may name only one's id.
const CALLS: usize = 32;
const LINE_BYTES: usize = 16 << 10;

struct Turn<'a> {
    wire: &'a mut Wire,
    desk: &'a Desk<'a>,
    request: u64,
    cost: &'a mut f64,
    spent: Spend,
    calls: VecDeque<ToolCall>,
    /// What the agent has said since its last tool call.
    speech: Tail,
    /// The part of that which is not yet a whole line in the log.
    unlogged: String,
    /// Whether the agent has hit an error, which Codex says only on the side.
    has_failed: bool,
    /// The request for leave that has no answer yet.
    asking: Option<Value>,
    /// Whether its last request for leave was refused.
    was_refused: bool,
    is_cancelled: bool,
}

pub(super) struct Taken {
    pub ended: Result<Ending, Fault>,
    pub spent: Spend,
    /// What the agent said after its last tool call.
    pub words: String,
}

/// Runs a turn. `cost` is the conversation's so far, and is kept up to date.
pub(super) async fn run(
    wire: &mut Wire,
    desk: &Desk<'_>,
    session: &str,
    prompt: &str,
    cost: &mut f64,
) -> Taken {
    desk.log.remark(&format!("The prompt:\n{prompt}"));
    let prompt = json!({"sessionId": session, "prompt": [{"type": "text", "text": prompt}]});
    let mut turn = Turn {
        request: wire.request("session/prompt", prompt),
        wire,
        desk,
        cost,
        spent: Spend::default(),
        calls: VecDeque::new(),
        speech: Tail::default(),
        unlogged: String::new(),
        has_failed: false,
        asking: None,
        was_refused: false,
        is_cancelled: false,
    };
    let ended = tokio::select! {
        ended = turn.listen() => ended,
        ending = desk.halted() => Err(Cut::Short(ending)),
    };
    let ended = match ended {
        Ok(ending) => Ok(ending),
        Err(Cut::Fault(fault)) => Err(fault),
        Err(Cut::Short(ending)) => {
            turn.cancel(session).await;
            Ok(ending)
        }
    };
    turn.end_line();
    Taken { ended, spent: turn.spent, words: turn.speech.text() }
}

/// Why a turn has no answer.
enum Cut {
    Fault(Fault),
    Short(Ending),
}

impl Turn<'_> {
    async fn listen(&mut self) -> Result<Ending, Cut> {
        let limit = self.desk.settings.silence_limit;
        loop {
            let heard = timeout(limit, self.wire.next())
                .await
                .map_err(|_| Cut::Fault(Fault::Silent(limit)))?;
            let message = heard.map_err(|cause| Cut::Fault(Fault::Broke(cause)))?;
            if message.is_reply_to(self.request) {
                return self.conclude(message);
            }
            match (message.method.as_deref(), message.id) {
                (Some("session/update"), _) => self.note(&message.params["update"]),
                (Some("session/request_permission"), Some(id)) => {
                    self.answer(id, &message.params).await?;
                }
                (Some(_), Some(id)) => self.wire.decline(id),
                _ => {}
            }
        }
    }

    async fn cancel(&mut self, session: &str) {
        self.is_cancelled = true;
        self.wire.notify("session/cancel", json!({"sessionId": session}));
        if let Some(id) = self.asking.take() {
            self.wire.reply(id, json!({"outcome": {"outcome": "cancelled"}}));
            leave::withdraw(self.desk).await;
        }
        let _its_process_is_ended_next = timeout(CANCEL_LIMIT, self.listen()).await;
    }

    fn conclude(&mut self, reply: Message) -> Result<Ending, Cut> {
        if let Some(refusal) = reply.error {
            return Err(Cut::Fault(Fault::Refused(refusal)));
        }
        let usage = &reply.result["usage"];
        let sum = |keys: &[&str]| {
            let counts = keys.iter().filter_map(|&key| usage[key].as_u64());
            counts.map(|count| count.min(1 << 36)).sum()
        };
        let read = sum(&["inputTokens", "cachedReadTokens", "cachedWriteTokens"]);
        self.spent += Spend::new(read, sum(&["outputTokens"]), 0.0);
        Ok(match reply.result["stopReason"].as_str() {
            _ if self.has_failed => {
                ending_of(&RpcError { message: self.speech.last_line(), ..RpcError::default() })
            }
            Some("refusal") => {
                Ending::Failed(format!("the agent refused: {}", self.speech.last_line()))
            }
            _ if self.was_refused => Ending::Refused,
            _ => Ending::Over,
        })
    }

    fn note(&mut self, update: &Value) {
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => {
                let text = update["content"]["text"].as_str().unwrap_or_default();
                self.speech.push(text);
                self.unlogged.push_str(text);
                if text.ends_with('\n') || self.unlogged.len() > LINE_BYTES {
                    self.end_line();
                }
            }
            "tool_call" | "tool_call_update" => {
                let call = self.remember(update);
                let action = one_line(&redacted(&call.title), 200);
                if update["title"].is_string() {
                    self.desk.voice.say(Happening::Did(action.clone()));
                }
                if let Some(status @ ("completed" | "failed")) = update["status"].as_str() {
                    self.end_line();
                    self.desk.log.print(&format!("[{status}] {action}\n"));
                }
                self.speech = Tail::default();
            }
            "usage_update" => {
                if let Some(cost) =
                    update["cost"]["amount"].as_f64().filter(|cost| (0.0..1e6).contains(cost))
                {
                    // An agent that was started again may count from nothing.
                    let more = if cost < *self.cost { cost } else { cost - *self.cost };
                    self.spent += Spend::new(0, 0, more);
                    *self.cost = cost;
                }
            }
            "session_info_update" => {
                self.has_failed |=
                    update["_meta"]["codex"]["threadStatus"]["type"] == "systemError";
            }
            _ => {}
        }
    }

    fn end_line(&mut self) {
        let said = std::mem::take(&mut self.unlogged);
        if !said.trim().is_empty() {
            self.desk.log.print(&format!("{}\n", said.trim_end()));
        }
    }

    /// Adds an update to what is known of its tool call.
    fn remember(&mut self, update: &Value) -> ToolCall {
        let known = self.calls.iter().position(|call| update["toolCallId"] == call.id);
        let mut call = known.and_then(|at| self.calls.remove(at)).unwrap_or_default();
        call.update(update);
        self.calls.truncate(CALLS - 1);
        self.calls.push_front(call.clone());
        call
    }

    async fn answer(&mut self, id: Value, request: &Value) -> Result<(), Cut> {
        let call = self.remember(&request["toolCall"]);
        self.asking = Some(id.clone());
        let verdict = if self.is_cancelled {
            Verdict::Refused
        } else {
            leave::decide(self.desk, &call).await
        };
        self.was_refused = verdict == Verdict::Refused;
        // Never "always": that would be kept in the agent's own settings, for other jobs too.
        let (kind, word) = match verdict {
            Verdict::Allowed => ("allow_once", "allowed"),
            Verdict::Refused => ("reject_once", "refused"),
            Verdict::Unanswered(question) => {
                return Err(Cut::Short(Ending::NeedsLeave(question)));
            }
        };
        self.asking = None;
        self.desk.log.print(&format!("[{word}] {}\n", one_line(&redacted(&call.title), 200)));
        let mut options = request["options"].as_array().into_iter().flatten();
        let outcome = match options.find(|option| option["kind"] == kind) {
            Some(option) => json!({"outcome": "selected", "optionId": option["optionId"]}),
            None => json!({"outcome": "cancelled"}),
        };
        self.wire.reply(id, json!({"outcome": outcome}));
        Ok(())
    }
}

/// What an agent's error means. Only some agents have a code for a usage limit.
pub(super) fn ending_of(refusal: &RpcError) -> Ending {
    const PHRASES: &[&str] = &["rate limit", "usage limit", "quota", "too many requests"];
    let words = refusal.words();
    let lowered = words.to_lowercase();
    let is_a_limit = matches!(refusal.code, QUOTA_EXCEEDED | 429)
        || refusal.data["errorKind"] == "rate_limit"
        || lowered.split(|c: char| !c.is_alphanumeric()).any(|word| word == "429")
        || PHRASES.iter().any(|phrase| lowered.contains(phrase));
    if !is_a_limit {
        return Ending::Failed(format!("the agent hit an error: {words}"));
    }
    let resets_at = refusal.data["resetsAt"].as_str().and_then(|at| at.parse::<Timestamp>().ok());
    let lasts = resets_at.map(|at| at.since(SystemClock.now()).min(LONGEST_LIMIT));
    Ending::Limit(words, lasts.filter(|lasts| !lasts.is_zero()))
}
