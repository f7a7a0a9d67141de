//! `relay serve`, as real processes.

mod activity;
#[cfg(feature = "postgres")]
mod failover;
mod launching;
mod pairing;

use std::{
    fs::{self, File},
    io::{BufRead, BufReader},
    process::Child,
    time::Duration,
};

use relay_core::{
    Acknowledge, Ask, Check, Command, ErrorCode, ListApprovals, Message, Open, SettleApproval,
};
use relay_server::Remote;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

use crate::machine::Machine;

/// Longer than any test should take, so that reaching it is a failure.
const LONG: Duration = Duration::from_secs(50);

/// A running server, killed when it is dropped.
struct Served {
    process: Child,
    workspace_url: String,
}

impl Served {
    fn start(machine: &Machine, arguments: &[&str]) -> Self {
        Self::start_on(machine, "127.0.0.1:0", arguments)
    }

    fn start_on(machine: &Machine, address: &str, arguments: &[&str]) -> Self {
        let log = File::options().create(true).append(true).open(machine.path("serve.log"));
        let mut command = machine.relay(&["--json", "serve", "--listen", address]);
        command.args(arguments).env("RELAY_LOG", "trace").stderr(log.unwrap());
        let mut served = Self { process: command.spawn().unwrap(), workspace_url: String::new() };
        let line = BufReader::new(served.process.stdout.take().unwrap()).lines().next();
        assert!(line.is_some(), "{}", log_of(machine));
        let announced: Value = line.unwrap().unwrap().parse().unwrap();
        served.workspace_url = announced["workspace_url"].as_str().unwrap().to_owned();
        served
    }

    fn remote(&self, token: &Value) -> Remote {
        Remote::new(&self.workspace_url, token.as_str().unwrap()).unwrap()
    }

    /// A conversation whose handle is its native id.
    fn agent(&self, token: &Value, name: &str) -> Remote {
        self.remote(token).attach(Open::new("test", name).handle(name))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _it_may_have_ended = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn log_of(machine: &Machine) -> String {
    fs::read_to_string(machine.path("serve.log")).unwrap()
}

/// Reads mail until some holds `text`.
async fn hear(agent: &Remote, text: &str) -> Message {
    let mut heard = Vec::new();
    loop {
        assert!(!agent.wait(LONG).await.unwrap().timed_out, "no {text:?} in {heard:?}");
        for message in agent.call(Check::new()).await.unwrap().inbox.messages {
            agent.call(Acknowledge::one(&message.id)).await.unwrap();
            if message.text.contains(text) {
                return message;
            }
            heard.push(message.text);
        }
    }
}

/// Makes a call that a person must approve first.
async fn approved<C: Command + Clone>(person: &Remote, agent: &Remote, command: C) -> C::Reply {
    let held = agent.call(command.clone()).await.unwrap_err();
    assert_eq!(held.code(), ErrorCode::ApprovalRequired);
    let approval = person.call(ListApprovals::new()).await.unwrap().approvals.remove(0);
    person.call(SettleApproval::new(approval.id, true)).await.unwrap();
    agent.call(command).await.unwrap()
}

#[tokio::test]
async fn a_signal_stops_the_server_cleanly_and_its_mail_outlives_it() {
    let machine = Machine::new();
    let token = &machine.json(&["init", "--tokens"])["agent_token"];
    for (signal, pending) in [(Signal::TERM, 1), (Signal::INT, 2)] {
        let mut served = Served::start(&machine, &[]);
        let a = served.agent(token, "a");
        let b = served.agent(token, "b");
        b.call(Check::new()).await.unwrap();
        a.call(Ask::new("b", "Still there?")).await.unwrap();
        assert_eq!(b.call(Check::new()).await.unwrap().inbox.pending, pending);
        kill_process(Pid::from_child(&served.process), signal).unwrap();
        assert!(served.process.wait().unwrap().success());
    }
}

#[tokio::test]
async fn no_secret_reaches_the_log() {
    let machine = Machine::new();
    let token = &machine.json(&["init", "--tokens"])["agent_token"];
    let served = Served::start(&machine, &[]);
    let agents = served.remote(token);
    let key = agents.call(Open::new("test", "a")).await.unwrap().session_key.unwrap();
    let arguments = serde_json::json!({"session_key": key});
    let invited = agents.call_tool("relay_invite", arguments).await.into_result().unwrap();
    let link = invited["result"]["join_url"].as_str().unwrap();
    let joined = Remote::join(link, "Bo", "once").await.unwrap().person_token.unwrap();
    let misused = served.remote(&key.expose().into()).call(Check::new()).await;
    assert_eq!(misused.unwrap_err().code(), ErrorCode::Unauthenticated);

    let log = log_of(&machine);
    let code = invited["result"]["code"].as_str().unwrap();
    assert!(log.contains("route=\"join\""), "{log}");
    for secret in [token.as_str().unwrap(), key.expose(), code, joined.expose()] {
        assert!(!log.contains(secret));
    }
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let machine = Machine::new();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    let serve = |config: &str, address: &str| {
        machine.write("shop/relay.toml", config);
        machine.run(&["serve", "--config", "relay.toml", "--listen", address])
    };
    serve("", &taken).assert_failed(1, &format!("cannot listen on {taken}"));
    serve("", "7420").assert_failed(2, "an address and a port");
    serve("[serve]\ntools = ['cor']", &taken).assert_failed(2, "line 2");
    serve("[serve]\npublic_url = 'example.test'", &taken).assert_failed(2, "public_url");
    serve("[serve.limits]\nconnections = 0", &taken).assert_failed(2, "connections takes 1");
}
