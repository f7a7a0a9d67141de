//! An agent that speaks the Agent Client Protocol: starting it, and beginning or resuming its conversation.

mod leave;
mod turn;
mod wire;

use std::time::Duration;

use relay_core::Spend;
use serde_json::{Value, json};
use tokio::time::timeout;

use self::wire::{Break, Refusal, Wire};
use super::{Desk, Ending};
use crate::{
    Error, Result,
    brief::Brief,
    log::{Log, one_line, redacted},
    process::{Launch, Place, Process},
    station::Station,
};

const VERSION: u64 = 1;
const SIGN_IN_NEEDED: i64 = -32000;
/// How long an agent has for each step of starting, unless it may be silent for less.
const START_LIMIT: Duration = Duration::from_secs(120);

/// A conversation, which outlives its agent's process if the agent can resume it.
#[derive(Default)]
pub(super) struct Conversation {
    peer: Option<Peer>,
    session: Option<String>,
    /// What the conversation has cost so far, by the agent's last word.
    cost: f64,
}

/// A running agent.
struct Peer {
    process: Process,
    wire: Wire,
    /// Whether it has said that no one is signed in.
    is_signed_out: bool,
}

enum Fault {
    Refused(Refusal),
    Broke(Break),
    Silent(Duration),
}

impl Conversation {
    pub(super) async fn turn(
        &mut self,
        desk: &Desk<'_>,
        brief: &Brief<'_>,
    ) -> Result<(Ending, Spend)> {
        let Desk { station, worktree, log, .. } = *desk;
        let earlier = self.session.clone();
        let is_new = self.peer.is_none();
        let peer = match &mut self.peer {
            Some(peer) => peer,
            none => {
                let peer = none.insert(Peer::start(station, &worktree.place, log)?);
                let begun = tokio::select! {
                    begun = peer.begin(station, &worktree.place, earlier.as_deref()) => begun,
                    ending = desk.halted() => return Ok((ending, Spend::default())),
                };
                match begun {
                    Ok(session) => self.session = Some(session),
                    Err(fault) => return self.fail(station, fault, Spend::default()).await,
                }
                peer
            }
        };
        if self.session != earlier {
            self.cost = 0.0;
        }
        // A process that died may not have stored the prompt that it was given.
        let prompt = if is_new { brief.whole() } else { brief.follow_up() };
        let session = self.session.as_deref().unwrap_or_default();
        match turn::run(&mut peer.wire, desk, session, &prompt, &mut self.cost).await {
            (Ok(ending), spent) => Ok((ending, spent)),
            (Err(fault), spent) => self.fail(station, fault, spent).await,
        }
    }

    async fn fail(
        &mut self,
        station: &Station,
        fault: Fault,
        spent: Spend,
    ) -> Result<(Ending, Spend)> {
        let Some(peer) = self.peer.take() else { return Ok((Ending::Interrupted, spent)) };
        Ok((peer.end_with(station, fault).await?, spent))
    }

    pub(super) async fn end(&mut self) {
        if let Some(mut peer) = self.peer.take() {
            peer.process.end().await;
        }
    }
}

impl Peer {
    fn start(station: &Station, place: &Place, log: &Log) -> Result<Self> {
        let settings = &station.shop.settings;
        let launch = Launch::new(settings, place, &station.agent.command);
        let launch = launch.for_worker(&settings.relay, &station.variables());
        let (process, input, output) = launch.start_talking(log)?;
        Ok(Self { process, wire: Wire::new(input, output, log.clone()), is_signed_out: false })
    }

    /// Resumes a conversation if the agent can, or else begins one. Returns its id.
    async fn begin(
        &mut self,
        station: &Station,
        place: &Place,
        earlier: Option<&str>,
    ) -> Result<String, Fault> {
        let settings = &station.shop.settings;
        let limit = START_LIMIT.min(settings.silence_limit);
        let client = json!({"name": "relay", "version": env!("CARGO_PKG_VERSION")});
        let hello =
            json!({"protocolVersion": VERSION, "clientCapabilities": {}, "clientInfo": client});
        let agent = self.ask("initialize", hello, limit).await?;
        if agent["protocolVersion"] != VERSION {
            return Err(Fault::said(format!("it does not speak version {VERSION} of ACP")));
        }

        let variable = |(name, value): &(std::ffi::OsString, std::ffi::OsString)| json!({"name": name.to_string_lossy(), "value": value.to_string_lossy()});
        let variables = Vec::from_iter(station.variables().iter().map(variable));
        let relay = settings.relay.to_string_lossy();
        let tools = json!({"name": "relay", "command": relay, "args": ["mcp", "--tools", "small"], "env": variables});
        let setting = json!({"cwd": place.folder.to_string_lossy(), "mcpServers": [tools]});
        let mut session = None;
        if let Some(earlier) = earlier
            && agent["agentCapabilities"]["sessionCapabilities"]["resume"].is_object()
        {
            let mut resume = setting.clone();
            resume["sessionId"] = json!(earlier);
            match self.ask("session/resume", resume, limit).await {
                Ok(_) => session = Some(earlier.to_owned()),
                Err(Fault::Refused(_)) => {}
                Err(fault) => return Err(fault),
            }
        }
        if session.is_none() {
            session = self.ask("session/new", setting, limit).await?["sessionId"]
                .as_str()
                .map(str::to_owned);
        }
        let session =
            session.ok_or_else(|| Fault::said("it gave its conversation no id".to_owned()))?;
        if self.is_signed_out {
            return Err(Fault::Refused(Refusal { code: SIGN_IN_NEEDED, ..Refusal::default() }));
        }

        for (option, value) in &station.agent.options {
            let choice = json!({"sessionId": session, "configId": option, "value": value});
            if let Err(fault) = self.ask("session/set_config_option", choice, limit).await {
                let Fault::Refused(refusal) = fault else { return Err(fault) };
                return Err(Fault::said(format!(
                    "it refused {value} as its {option}: {}",
                    refusal.words()
                )));
            }
        }
        Ok(session)
    }

    /// Makes a request outside a turn.
    async fn ask(&mut self, method: &str, params: Value, limit: Duration) -> Result<Value, Fault> {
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
    async fn end_with(mut self, station: &Station, fault: Fault) -> Result<Ending> {
        if matches!(fault, Fault::Broke(Break::Closed)) {
            // It is on its way out, and its own exit code says more than that of being ended.
            let _it_is_ended_below = timeout(Duration::from_secs(5), self.process.wait()).await;
        }
        let code = self.process.end().await;
        let name = &station.agent.name;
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
        Self::Refused(Refusal { message, ..Refusal::default() })
    }
}

impl Refusal {
    fn words(&self) -> String {
        let details = ["details", "message"].into_iter().find_map(|key| self.data[key].as_str());
        one_line(&redacted(&format!("{} {}", self.message, details.unwrap_or_default())), 500)
    }
}

pub(super) async fn must_start(station: &Station, log: &Log) -> Result<()> {
    let place = &station.scratch.place;
    let mut peer = Peer::start(station, place, log)?;
    let Err(fault) = peer.begin(station, place, None).await else {
        peer.process.end().await;
        return Ok(());
    };
    match peer.end_with(station, fault).await? {
        Ending::Died(why) | Ending::Failed(why) => Err(Error::Invalid(format!(
            "{} cannot begin a conversation: {why} (see {})",
            station.agent.name,
            log.path.display()
        ))),
        _ => Ok(()),
    }
}
