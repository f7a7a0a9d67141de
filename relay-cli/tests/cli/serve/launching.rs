//! Spawned sessions, launched as real processes.

use relay_core::{
    Archive, Check, Configure, Prompt, ReadCatalog, ReadSession, SessionId, SessionState, Spawn,
    Stop, UpdateSession,
};
use relay_server::Remote;
use serde_json::{Value, json};

use super::{Served, approved, hear};
use crate::machine::{Machine, Running, eventually};

/// An agent with no model: it reads its prompt through `relay mcp` and answers with its arguments.
const WORKER: &str = r#"
relay=$1; shift
call() {
  meta='{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}'
  printf '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"_meta":%s,"name":"%s","arguments":%s}}\n' "$meta" "$1" "$2" >&3
  read -r reply <&4
  printf '%s\n' "$reply"
}
mkfifo requests replies
"$relay" mcp --harness worker <requests >replies &
exec 3>requests 4<replies
rm requests replies
prompt=$(call relay_check '{}' | sed 's/.*"text":"\(Count[^"]*\)".*/\1/')
call relay_send "{\"operation\":\"note\",\"request_id\":\"r\",\"to\":\"lead\",\"text\":\"$prompt: done with $* in ${PWD##*/}\"}"
"#;

struct Team {
    machine: Machine,
    owner: Value,
    served: Served,
    lead: Remote,
    person: Remote,
}

impl Team {
    async fn new() -> Self {
        let machine = Machine::new().with_repository();
        machine.write("worker.sh", WORKER);
        let script = json!(machine.path("worker.sh"));
        let relay = json!(env!("CARGO_BIN_EXE_relay"));
        let scripted = json!(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/runner/acp_agent.py"));
        let config = format!(
            r#"
            store = "team.db"
            work.agents.scripted.command = ["python3", {scripted}]
            [serve.launch]
            logs = "logs"
            [serve.launch.providers]
            worker = {{ command = ["sh", {script}, {relay}, ["--model", "{{model}}"]], models = ["small", "large"] }}
            Claude-Code = {{ agent = "scripted", models = ["small", "large"], usage = "Go easy." }}
            deaf = {{ command = ["sh", "-c", "trap '' INT; echo $$ >~/deaf; sleep 60"] }}
            quitter = {{ command = ["sh", "-c", "echo no key >&2; exit 3"] }}
            sleeper = {{ command = ["sleep", "60"] }}
            absent = {{ command = ["./no-such-program"] }}"#
        );
        machine.write("shop/relay.toml", &config);
        let owner = machine.json(&["--config", "relay.toml", "init", "--tokens"]);
        let served = Served::start(&machine, &["--config", "relay.toml"]);
        let lead = served.agent(&owner["agent_token"], "lead");
        let person = served.remote(&owner["person_token"]);
        person.call(Configure::new().spawning(true)).await.unwrap();
        Self { machine, owner, served, lead, person }
    }

    /// Kills the server, and starts another.
    fn with_a_later_server(self) -> Self {
        drop(self.served);
        let served = Served::start(&self.machine, &["--config", "relay.toml"]);
        let lead = served.agent(&self.owner["agent_token"], "lead");
        let person = served.remote(&self.owner["person_token"]);
        Self { served, lead, person, ..self }
    }

    /// An agent of another member.
    async fn guest(&self) -> Remote {
        let code = self.person.call(relay_core::Invite::new()).await.unwrap().code;
        let link = format!("{}/#join={}", self.served.workspace_url, code.expose());
        let token: Value = json!(Remote::join(&link, "Bo", "once").await.unwrap().agent_token);
        self.served.agent(&token, "guest")
    }

    async fn usage_of(&self, name: &str) -> String {
        let providers = self.lead.call(ReadCatalog::new()).await.unwrap().providers;
        providers.into_iter().find(|provider| provider.name == name).unwrap().usage.unwrap()
    }

    /// The method of each request that the scripted agent has heard, with any value that it sets.
    fn heard(&self) -> Vec<String> {
        let said = |line: &str| {
            let message: Value = line.parse().unwrap();
            let value = message["params"]["value"].as_str().unwrap_or_default();
            format!("{} {value}", message["method"].as_str().unwrap()).trim_end().to_owned()
        };
        self.machine.read("home/heard").lines().map(said).collect()
    }

    async fn spawn_approved(&self, agent: &Remote, spawn: Spawn) -> SessionId {
        approved(&self.person, agent, spawn).await.session_id
    }
}

#[tokio::test]
async fn an_approved_worker_joins_with_its_grant_does_its_prompt_and_reports_back() {
    let team = Team::new().await;
    let catalog = team.lead.call(ReadCatalog::new()).await.unwrap().providers;
    assert!(catalog.iter().any(|provider| provider.name == "worker" && provider.models.len() == 2));
    let spawn = Spawn::new("Count the routes").provider("worker").model("small").cwd("api");
    let worker = team.spawn_approved(&team.lead, spawn).await;
    let report = hear(&team.lead, "Count the routes: done with --model small in api").await;
    assert_eq!(report.from_session_id.as_ref(), Some(&worker));
    let placed = team.lead.call(ReadSession::new(worker)).await.unwrap();
    assert_eq!(placed.parent_id, Some(team.lead.call(Check::new()).await.unwrap().session_id));
}

#[tokio::test]
async fn a_launch_that_comes_to_nothing_is_reported_with_its_cause() {
    let team = Team::new().await;
    let spawn = |provider: &str| Spawn::new("Count").provider(provider);
    let quitter = team.spawn_approved(&team.lead, spawn("quitter")).await;
    assert!(hear(&team.lead, "exit status: 3").await.text.contains("exited without joining"));
    let log = team.machine.path(&format!("shop/logs/{quitter}.log"));
    assert_eq!(std::fs::read_to_string(log).unwrap(), "no key\n");

    for (spawn, cause) in [
        (spawn("absent"), "no-such-program that can be run"),
        (spawn("worker").cwd(".."), "cwd takes a folder inside"),
        (spawn("worker").mode("anything"), "worker takes no mode"),
    ] {
        let session = team.lead.call(spawn).await.unwrap().session_id;
        assert!(hear(&team.lead, cause).await.text.contains(session.as_str()));
        let state = team.person.call(ReadSession::new(&session)).await.unwrap().state;
        assert_eq!(state, SessionState::Closed);
    }
}

#[tokio::test]
async fn a_worker_that_asks_for_a_worktree_gets_one_on_a_branch_of_its_own() {
    let team = Team::new().await;
    let spawn = Spawn::new("Count").provider("worker").cwd("api").worktree(true);
    let worker = team.spawn_approved(&team.lead, spawn).await;
    hear(&team.lead, "in api").await;
    let session = team.lead.call(ReadSession::new(&worker)).await.unwrap();
    assert_eq!(session.branch, Some(format!("relay/{worker}")));
    assert!(team.machine.git(&["worktree", "list"]).out.contains(&session.checkout));
}

#[tokio::test]
async fn the_stop_command_says_what_the_host_did() {
    let team = Team::new().await;
    let sleeper = team.spawn_approved(&team.lead, Spawn::new("Rest").provider("sleeper")).await;
    let stop =
        |name: &str| team.machine.at_terminal(&["--config", "relay.toml", "team", "stop", name]);
    assert!(stop(sleeper.as_str()).out.contains("was interrupted"));
    stop("lead").assert_failed(5, "was not stopped");
}

#[tokio::test]
async fn a_stop_interrupts_the_process() {
    let team = Team::new().await;
    let sleeper = team.spawn_approved(&team.lead, Spawn::new("Rest").provider("sleeper")).await;
    team.lead.call(Stop::new(sleeper)).await.unwrap();
    hear(&team.lead, "SIGINT").await;
}

#[tokio::test]
async fn a_prompt_starts_a_session_that_has_ended_again_with_its_new_model_in_its_worktree() {
    let team = Team::new().await;
    let spawn = Spawn::new("Count").provider("worker").model("small").worktree(true);
    let worker = team.spawn_approved(&team.lead, spawn).await;
    hear(&team.lead, "has exited").await;
    team.lead.call(UpdateSession::new(&worker).model("large")).await.unwrap();
    team.lead.call(Prompt::new(&worker, "Count again")).await.unwrap();
    let report =
        hear(&team.lead, &format!("Count again: done with --model large in {worker}")).await;
    assert_eq!(report.from_session_id.as_ref(), Some(&worker));
    hear(&team.lead, "has exited").await;
    let log = team.machine.read(&format!("shop/logs/{worker}.log"));
    assert_eq!(log.lines().filter(|line| line.contains("jsonrpc")).count(), 2, "{log}");
}

#[tokio::test]
async fn an_agent_that_speaks_acp_resumes_its_conversation_and_its_usage_is_in_the_catalog() {
    let team = Team::new().await;
    let turns = [
        "update('agent_message_chunk', content={'text': 'There are 41'})",
        "update('usage_update', cost={'amount': 0.25})",
        "reply = {'error': {'code': -32003, 'message': 'No more'}}",
    ];
    team.machine.write("home/turns", &turns.join("\n"));
    let unknown = "What remains of its allowance is not known. The owner says: Go easy.";
    assert_eq!(team.usage_of("claude").await, unknown);
    let spawn = Spawn::new("Count the routes").provider("claude").model("small");
    let worker = team.spawn_approved(&team.lead, spawn).await;
    hear(&team.lead, "There are 41").await;
    assert!(team.machine.read("home/heard").contains("Count the routes"));

    team.lead.call(UpdateSession::new(&worker).model("large")).await.unwrap();
    team.lead.call(Prompt::new(&worker, "Count again")).await.unwrap();
    hear(&team.lead, "its turn is over").await;
    let option = |model| format!("session/set_config_option {model}");
    let first = ["initialize", "session/new", &option("small"), "session/prompt"];
    let second = ["initialize", "session/resume", &option("large"), "session/prompt"];
    assert_eq!(team.heard(), [first, second].concat());
    assert_eq!(team.machine.read("home/heard").matches("Count the routes").count(), 1);

    team.lead.call(Prompt::new(&worker, "And again")).await.unwrap();
    hear(&team.lead, "at its usage limit").await;
    let usage = team.with_a_later_server().usage_of("claude").await;
    assert!(usage.starts_with("Its latest launch met a usage limit"), "{usage}");
    assert!(usage.contains("20 tokens in and 2 out, at a cost of 0.25."), "{usage}");
}

#[tokio::test]
async fn a_stop_cancels_the_turn_of_an_agent_that_speaks_acp() {
    let team = Team::new().await;
    team.machine.write("home/turns", "sh('echo >~/working'); hear()");
    let worker = team.spawn_approved(&team.lead, Spawn::new("Count").provider("claude")).await;
    eventually(|| team.machine.path("home/working").exists().then_some(()));
    team.lead.call(Stop::new(worker)).await.unwrap();
    hear(&team.lead, "its turn was stopped").await;
    assert_eq!(team.heard().last().unwrap(), "session/cancel");
}

#[tokio::test]
async fn a_later_server_stops_a_process_and_reports_its_exit() {
    let team = Team::new().await;
    let sleeper = team.spawn_approved(&team.lead, Spawn::new("Rest").provider("sleeper")).await;
    eventually(|| super::log_of(&team.machine).contains("launch done").then_some(()));
    let team = team.with_a_later_server();
    team.lead.call(Stop::new(sleeper)).await.unwrap();
    hear(&team.lead, "SIGINT").await;
}

#[tokio::test]
async fn a_process_that_outlives_an_interrupt_is_ended_when_its_session_is_archived() {
    let team = Team::new().await;
    let deaf = team.spawn_approved(&team.lead, Spawn::new("Rest").provider("deaf")).await;
    let written = || std::fs::read_to_string(team.machine.path("home/deaf")).ok();
    let pid = eventually(|| rustix::process::Pid::from_raw(written()?.trim().parse().ok()?));
    team.lead.call(Archive::new(deaf)).await.unwrap();
    eventually(|| rustix::process::test_kill_process(pid).err());
}

#[tokio::test]
async fn a_runners_worker_takes_no_turn_for_another_member_and_keeps_its_own_stops() {
    let team = Team::new().await;
    let machine = &team.machine;
    machine.write("home/.gitconfig", "[user]\nname = Ana\nemail = ana@example.com\n");
    machine.write("home/turns", "sh('echo >~/working'); hear()");
    let work = ["--config", "relay.toml", "work", "--agent", "scripted", "--follow"];
    let _running = Running::start(&mut machine.relay(&work));
    let has_joined = || machine.run(&["--config", "relay.toml", "who"]).out.contains("scripted-1");
    eventually(|| has_joined().then_some(()));

    team.guest().await.call(Prompt::new("scripted-1", "From a guest")).await.unwrap();
    team.person.call(Prompt::new("scripted-1", "From its person")).await.unwrap();
    eventually(|| machine.path("home/working").exists().then_some(()));
    let heard = machine.read("home/heard");
    assert!(heard.contains("From its person") && !heard.contains("From a guest"), "{heard}");
    team.person.call(Stop::new("scripted-1")).await.unwrap();
    eventually(|| machine.read("home/heard").contains("session/cancel").then_some(()));
}

#[tokio::test]
async fn another_members_agent_starts_no_process() {
    let team = Team::new().await;
    let guest = team.guest().await;
    team.spawn_approved(&guest, Spawn::new("Count").provider("quitter")).await;
    hear(&guest, "only for the owner's agents").await;
}
