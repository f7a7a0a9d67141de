//! Which conversation a tool call comes from.

use std::{collections::BTreeMap, env};

use parking_lot::Mutex;
use relay_core::{Error, ErrorCode, Leave, Open, Process, Result, hooks::Dialect};
use relay_server::{Caller, mcp::Incoming};

use crate::{
    agent::{self, journal::Journal, process},
    checkout::Checkout,
    retry::random_id,
};

const CLAUDE_ID: &str = "CLAUDE_CODE_SESSION_ID";
/// The harness of a client that says nothing about itself.
const UNKNOWN: &str = "mcp";

pub(super) struct Conversations {
    agents: Caller,
    checkout: Checkout,
    given_harness: Option<String>,
    native_id: Option<String>,
    /// The conversation of a client that names none.
    own_id: String,
    pub client: Option<Process>,
    /// Those that have called, by harness and native id.
    used: Mutex<BTreeMap<(String, String), Used>>,
}

struct Used {
    caller: Caller,
    is_subagent: bool,
}

impl Conversations {
    pub(super) fn new(
        agents: Caller,
        checkout: Checkout,
        given_harness: Option<String>,
        native_id: Option<String>,
    ) -> Result<Self> {
        let own_id = random_id();
        let client = process::client();
        let used = Mutex::default();
        let this = Self { agents, checkout, given_harness, native_id, own_id, client, used };
        // A bad flag should stop the server, not fail each call.
        this.caller(&Incoming::default())?;
        Ok(this)
    }

    /// The caller of a request, and its conversation.
    pub(super) fn caller(&self, request: &Incoming) -> Result<(Caller, Open)> {
        // Its runner keeps that session alive, and has it leave.
        if let Some(worker) = agent::shell::worker() {
            return Ok((self.agents.attach(worker.clone())?, worker));
        }
        let harness = self.harness(request);
        let announced = self.announced(&harness, request)?;
        let native_id = announced.unwrap_or_else(|| self.native_id(&harness, request));
        if request.tool.as_deref() == Some("relay_close")
            && let Some(journal) = harness.parse().ok().and_then(|dialect| self.journal(dialect))
        {
            journal.close(&native_id);
        }
        let key = (harness, native_id);
        let mut conversation = Open::new(&key.0, &key.1);
        if let Some(used) = self.used.lock().get(&key) {
            return Ok((used.caller.clone(), conversation));
        }
        // Codex names a subagent's thread, and the conversation that it works for.
        let is_thread = request.meta_text("threadId") == Some(&key.1);
        let parent = request.meta_text("sessionId").filter(|&root| is_thread && root != key.1);
        conversation.parent_native_id = parent.map(str::to_owned);
        let caller = self.attach(conversation.clone())?;
        if request.tool.is_some() {
            let is_subagent = parent.is_some();
            self.used.lock().insert(key, Used { caller: caller.clone(), is_subagent });
        }
        Ok((caller, conversation))
    }

    /// The chat of Cursor's whose hook has announced this call. To guess between two would give one
    /// the other's mail.
    fn announced(&self, harness: &str, request: &Incoming) -> Result<Option<String>> {
        let is_cursor = harness == Dialect::Cursor.harness() && self.native_id.is_none();
        let (true, Some(tool), Some(journal)) =
            (is_cursor, &request.tool, self.journal(Dialect::Cursor))
        else {
            return Ok(None);
        };
        let mut callers = journal.callers_of(tool, &request.arguments);
        if callers.len() > 1 {
            let message = "another chat has just made the same call; make yours again";
            return Err(Error::new(ErrorCode::Unavailable, message));
        }
        Ok(callers.pop())
    }

    pub(super) fn attach(&self, conversation: Open) -> Result<Caller> {
        let mut conversation = agent::describe(conversation, &self.checkout);
        // This process ends with its client, and without it the agent cannot answer.
        conversation.process = process::own();
        self.agents.attach(conversation)
    }

    fn harness(&self, request: &Incoming) -> String {
        let named = self.given_harness.as_ref().or(request.client_name.as_ref());
        // A child that inherited Claude Code's variables has another client than the one they name.
        let inherited =
            || env::var_os("CLAUDE_PID").is_some() && process::named_by_claude() != self.client;
        let dialect =
            named.and_then(|name| name.parse().ok()).or_else(|| match self.given_harness {
                Some(_) => None,
                None if request.meta_text("threadId").is_some() => Some(Dialect::Codex),
                None if claude_id().is_some() && !inherited() => Some(Dialect::Claude),
                None => None,
            });
        let name = dialect.map(Dialect::harness).or(named.map(String::as_str));
        name.filter(|name| !name.trim().is_empty()).unwrap_or(UNKNOWN).to_owned()
    }

    fn native_id(&self, harness: &str, request: &Incoming) -> String {
        let from_client = || match harness.parse().ok()? {
            Dialect::Codex => {
                let thread = request.meta_text("threadId")?;
                let seats = self.journal(Dialect::Codex).map(|journal| journal.read());
                Some(seats.unwrap_or_default().own_name(thread))
            }
            dialect => {
                // Claude Code sets it once, so it is stale after a clear.
                let first = if dialect == Dialect::Claude { claude_id() } else { None };
                let seats = self.journal(dialect).map(|journal| journal.read()).unwrap_or_default();
                seats.current(first.as_deref()).map(str::to_owned).or(first)
            }
        };
        self.native_id.clone().or_else(from_client).unwrap_or_else(|| self.own_id.clone())
    }

    pub(super) fn journal(&self, dialect: Dialect) -> Option<Journal> {
        Journal::of(dialect, self.client.clone()?)
    }

    /// The conversations that have called, each as the client has it now: after a clear, that is
    /// the one which was handed its session.
    pub(super) fn present(&self) -> Vec<Caller> {
        let used = self.used.lock();
        let mut callers: BTreeMap<_, _> =
            used.iter().map(|(key, used)| (key.clone(), used.caller.clone())).collect();
        for (harness, _) in used.keys() {
            let current = self.native_id(harness, &Incoming::default());
            if current != self.own_id
                && let Ok(caller) = self.attach(Open::new(harness, &current))
            {
                callers.entry((harness.clone(), current)).or_insert(caller);
            }
        }
        callers.into_values().collect()
    }

    /// The Codex threads that have called and that a person can write to.
    pub(super) fn codex_threads(&self) -> Vec<String> {
        let used = self.used.lock();
        let threads = used.iter().filter(|((harness, id), used)| {
            harness == Dialect::Codex.harness() && *id != self.own_id && !used.is_subagent
        });
        threads.map(|((_, id), _)| id.clone()).collect()
    }

    /// Makes every session that called through this server away, unless another process has its
    /// conversation by now. Its mail stays.
    pub(super) async fn leave(&self) {
        let used = std::mem::take(&mut *self.used.lock());
        for ((harness, native_id), Used { caller, .. }) in used {
            let journal = harness.parse().ok().and_then(|dialect| self.journal(dialect));
            if !journal.is_some_and(|journal| journal.is_held_elsewhere(&native_id)) {
                let _it_may_be_closed = caller.call(Leave::new().ended(true)).await;
            }
        }
    }
}

fn claude_id() -> Option<String> {
    env::var(CLAUDE_ID).ok().filter(|id| !id.is_empty())
}
