//! Spawned sessions, launched as real processes.

use relay_core::{
    Check, Configure, ReadCatalog, ReadSession, SessionId, SessionState, Spawn, Stop,
};
use relay_server::Remote;
use serde_json::{Value, json};

use super::{Served, approved, hear};
use crate::machine::Machine;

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
prompt=$(call relay_check '{}' | sed 's/.*"text":"\(Count[^"]*\)".*/\1/')
call relay_send "{\"operation\":\"note\",\"request_id\":\"r\",\"to\":\"lead\",\"text\":\"$prompt: done with $* in ${PWD##*/}\"}"
"#;

struct Team {
    machine: Machine,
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
        let config = format!(
            r#"
            store = "team.db"
            [serve.launch]
            logs = "logs"
            [serve.launch.providers]
            worker = {{ command = ["sh", {script}, {relay}, ["--model", "{{model}}"]], models = ["small"] }}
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
        Self { machine, served, lead, person }
    }

    async fn spawn_approved(&self, agent: &Remote, spawn: Spawn) -> SessionId {
        approved(&self.person, agent, spawn).await.session_id
    }
}

#[tokio::test]
async fn an_approved_worker_joins_with_its_grant_does_its_prompt_and_reports_back() {
    let team = Team::new().await;
    let catalog = team.lead.call(ReadCatalog::new()).await.unwrap().providers;
    assert!(
        catalog.iter().any(|provider| provider.name == "worker" && provider.models == ["small"])
    );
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
        (spawn("absent"), "./no-such-program: No such file"),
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
async fn another_members_agent_starts_no_process() {
    let team = Team::new().await;
    let code = team.person.call(relay_core::Invite::new()).await.unwrap().code;
    let link = format!("{}/#join={}", team.served.workspace_url, code.expose());
    let token: Value = json!(Remote::join(&link, "Bo", "once").await.unwrap().agent_token);
    let guest = team.served.agent(&token, "guest");
    team.spawn_approved(&guest, Spawn::new("Count").provider("quitter")).await;
    hear(&guest, "only for the owner's agents").await;
}
