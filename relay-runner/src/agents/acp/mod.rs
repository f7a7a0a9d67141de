//! An agent that speaks the Agent Client Protocol: starting it, and beginning or resuming its conversation.

mod leave;
mod options;
mod turn;
mod wire;

use std::{collections::BTreeMap, ffi::OsString, time::Duration};

use relay_core::Spend;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;

use self::wire::{Break, RpcError, Wire};
use super::{Desk, Ending};
use crate::{
    Error, Result,
    log::{one_line, redacted},
    process::{Launch, Process},
};

const VERSION: u64 = 1;
const SIGN_IN_NEEDED: i64 = -32000;
/// How long an agent has for each step of starting, unless it may be silent for less.
const START_LIMIT: Duration = Duration::from_secs(120);

/// A conversation, which outlives its agent's process if the agent can resume it.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Conversation {
    #[serde(skip)]
    peer: Option<Peer>,
    session: Option<String>,
    /// What the conversation has cost so far, by the agent's last word.
    cost: f64,
    /// What the agent said at the end of its latest turn.
    #[serde(skip)]
    pub last_words: String,
    /// Whether that turn got as far as its prompt.
    #[serde(skip)]
    pub was_prompted: bool,
}

/// A running agent.
struct Peer {
    process: Process,
    wire: Wire,
    /// Whether it has said that no one is signed in.
    is_signed_out: bool,
    /// The last value that it was asked to take for each option.
    options: BTreeMap<String, String>,
}

enum Fault {
    Refused(RpcError),
    Broke(Break),
    Silent(Duration),
}

impl Conversation {
    /// The prompt is `follow_up` if the agent's process has had one before, and otherwise `whole`.
    pub(crate) async fn turn(
        &mut self,
        desk: &Desk<'_>,
        whole: &str,
        follow_up: &str,
    ) -> Result<(Ending, Spend)> {
        self.was_prompted = false;
        let is_new = self.peer.is_none();
        let peer = match &mut self.peer {
            Some(peer) => peer,
            none => none.insert(Peer::start(desk)?),
        };
        let earlier = self.session.clone();
        let chosen = options::chosen(desk).await?;
        let prepare = async {
            let session = match earlier.clone() {
                Some(session) if !is_new => session,
                _ => peer.begin(desk, earlier.as_deref()).await?,
            };
            peer.follow(desk, &session, chosen).await?;
            Ok(session)
        };
        let prepared = tokio::select! {
            prepared = prepare => prepared,
            ending = desk.halted() => return Ok((ending, Spend::default())),
        };
        let session = match prepared {
            Ok(session) => self.session.insert(session),
            Err(fault) => return self.fail(desk, fault, Spend::default()).await,
        };
        if earlier.as_ref() != Some(session) {
            self.cost = 0.0;
        }
        // A process that died may not have stored the prompt that it was given.
        let prompt = if is_new { whole } else { follow_up };
        self.was_prompted = true;
        let turn = turn::run(&mut peer.wire, desk, session, prompt, &mut self.cost).await;
        self.last_words = turn.words;
        match turn.ended {
            Ok(ending) => Ok((ending, turn.spent)),
            Err(fault) => self.fail(desk, fault, turn.spent).await,
        }
    }

    async fn fail(
        &mut self,
        desk: &Desk<'_>,
        fault: Fault,
        spent: Spend,
    ) -> Result<(Ending, Spend)> {
        let Some(peer) = self.peer.take() else { return Ok((Ending::Interrupted, spent)) };
        Ok((peer.end_with(desk, fault).await?, spent))
    }

    pub(crate) async fn end(&mut self) {
        if let Some(mut peer) = self.peer.take() {
            peer.process.end().await;
        }
    }
}

impl Peer {
    fn start(desk: &Desk<'_>) -> Result<Self> {
        let launch = Launch::new(&desk.settings.relay, desk.place, &desk.agent.command);
        let launch = launch.for_worker(&desk.settings.relay, desk.variables);
        let (process, input, output) = launch.start_talking(desk.log)?;
        let wire = Wire::new(input, output, desk.log.clone());
        Ok(Self { process, wire, is_signed_out: false, options: BTreeMap::new() })
    }

    /// Resumes a conversation if the agent can, or else begins one. Returns its id.
    async fn begin(&mut self, desk: &Desk<'_>, earlier: Option<&str>) -> Result<String, Fault> {
        let client = json!({"name": "relay", "version": env!("CARGO_PKG_VERSION")});
        let hello =
            json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client});
        let agent = self.ask(desk, "initialize", hello).await?;
        if agent["protocolVersion"] != VERSION {
            return Err(Fault::said(format!("it does not speak version {VERSION} of ACP")));
        }

        let setting = setting_of(desk);
        let mut session = None;
        if let Some(earlier) = earlier
            && agent["agentCapabilities"]["sessionCapabilities"]["resume"].is_object()
        {
            let mut resume = setting.clone();
            resume["sessionId"] = json!(earlier);
            match self.ask(desk, "session/resume", resume).await {
                Ok(_) => session = Some(earlier.to_owned()),
                Err(Fault::Refused(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        if session.is_none() {
            session = self.ask(desk, "session/new", setting).await?["sessionId"]
                .as_str()
                .map(str::to_owned);
        }
        let session =
            session.ok_or_else(|| Fault::said("it gave its conversation no id".to_owned()))?;
        if self.is_signed_out {
            return Err(Fault::Refused(RpcError { code: SIGN_IN_NEEDED, ..RpcError::default() }));
        }

        for (option, value) in &desk.agent.options {
            if let Some(refusal) = self.choose(desk, &session, option, value).await? {
                return Err(Fault::said(refusal));
            }
        }
        Ok(session)
    }

    /// Makes a request outside a turn.
    async fn ask(&mut self, desk: &Desk<'_>, method: &str, params: Value) -> Result<Value, Fault> {
        let limit = START_LIMIT.min(desk.settings.silence_limit);
        let request = self.wire.request(method, params);
        let reply = async {
            loop {
                let message = self.wire.next().await.map_err(Fault::Broke)?;
                if message.is_reply_to(request) {
                    return message.error.map_or(Ok(message.result), |it| Err(Fault::Refused(it)));
                }
                match (message.method.as_deref(), message.id) {
                    (Some("auth/status_update"), None) => {
                        self.is_signed_out = message.params["state"] == "unauthenticated";
                    }
                    (Some(_), Some(id)) => self.wire.decline(id),
                    _ => {}
                }
            }
        };
        timeout(limit, reply).await.unwrap_or(Err(Fault::Silent(limit)))
    }

    /// Ends the agent's process, and says what the fault means for the job.
    async fn end_with(mut self, desk: &Desk<'_>, fault: Fault) -> Result<Ending> {
        if matches!(fault, Fault::Broke(Break::Closed)) {
            // It is on its way out, and its own exit code says more than that of being ended.
            let _it_is_ended_below = timeout(Duration::from_secs(5), self.process.wait()).await;
        }
        let code = self.process.end().await;
        let name = &desk.agent.name;
        Ok(match fault {
            Fault::Refused(refusal) if refusal.code == SIGN_IN_NEEDED => {
                let advice = "run it once by itself, and sign in there";
                return Err(Error::Invalid(format!("{name} is not signed in; {advice}")));
            }
            Fault::Refused(refusal) => turn::ending_of(&refusal),
            Fault::Broke(Break::Closed) => {
                let words = format!("{name} exited with {code}: {}", self.process.tail.last_line());
                Ending::Died(words.trim_end_matches([':', ' ']).to_owned())
            }
            Fault::Broke(Break::TooLong) => {
                Ending::Failed(format!("{name} wrote a line of over 16 MiB"))
            }
            Fault::Silent(limit) => Ending::Failed(format!("{name} did not answer for {limit:?}")),
        })
    }
}

impl Fault {
    fn said(message: String) -> Self {
        Self::Refused(RpcError { message, ..RpcError::default() })
    }
}

impl RpcError {
    fn words(&self) -> String {
        let details = ["details", "message"].into_iter().find_map(|key| self.data[key].as_str());
        one_line(&redacted(&format!("{} {}", self.message, details.unwrap_or_default())), 500)
    }
}

/// Where a conversation works, and with which tools.
fn setting_of(desk: &Desk<'_>) -> Value {
    let variable = |(name, value): &(OsString, OsString)| json!({"name": name.to_string_lossy(), "value": value.to_string_lossy()});
    let tools = json!({
        "name": "relay",
        "command": desk.settings.relay.to_string_lossy(),
        "args": ["mcp", "--tools", "small"],
        "env": Vec::from_iter(desk.variables.iter().map(variable)),
    });
    json!({"cwd": desk.place.folder.to_string_lossy(), "mcpServers": [tools]})
}

/// Refuses an agent that cannot begin a conversation, as when it is not signed in.
pub(crate) async fn must_start(desk: &Desk<'_>) -> Result<()> {
    let mut peer = Peer::start(desk)?;
    let Err(fault) = peer.begin(desk, None).await else {
        peer.process.end().await;
        return Ok(());
    };
    match peer.end_with(desk, fault).await? {
        Ending::Died(why) | Ending::Failed(why) => Err(Error::Invalid(format!(
            "{} cannot begin a conversation: {why} (see {})",
            desk.agent.name,
            desk.log.path.display()
        ))),
        _ => Ok(()),
    }
}
