//! Sessions with no hooks, seen through what their harness leaves on disk.

use std::{fs, time::Duration};

use relay_core::{Check, Discover, ReadSession, SessionState, Subscribe, WatchEvent};
use serde_json::{Value, json};

use super::{LONG, Served, approved, hear};
use crate::machine::{Machine, Running};

async fn eventually<T>(mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let looking = async {
        loop {
            match look().await {
                Some(found) => break found,
                None => tokio::time::sleep(Duration::from_millis(50)).await,
            }
        }
    };
    tokio::time::timeout(LONG, looking).await.unwrap()
}

#[tokio::test]
async fn a_session_with_no_hooks_appears_is_watched_and_goes_away() {
    let machine = Machine::new();
    machine.write("relay.toml", "[serve.activity]\nhomes = ['claude-code=claude']");
    machine.write("other/README", "");
    // Each stands in for a client, and ends when its input is dropped.
    let [mut ours, mut theirs] = [(); 2].map(|()| machine.program("cat").spawn().unwrap());
    let register = |pid: u32, folder: &str, mut entry: Value| {
        entry["sessionId"] = json!(folder);
        entry["cwd"] = json!(machine.path(folder));
        machine.write("claude/sessions/next", &entry.to_string());
        let path = |name: &str| machine.path(&format!("claude/sessions/{name}"));
        fs::rename(path("next"), path(&format!("{pid}.json"))).unwrap();
    };
    register(theirs.id(), "other", json!({"status": "busy"}));
    register(ours.id(), "shop", json!({"status": "idle"}));

    let owner = machine.json(&["init", "--tokens"]);
    let served = Served::start(&machine, &["--config", "../relay.toml"]);
    let lead = served.agent(&owner["agent_token"], "lead");
    let person = served.remote(&owner["person_token"]);
    let seen = eventually(async || lead.call(Discover::new()).await.unwrap().sessions.pop()).await;
    let own = served.remote(&owner["agent_token"]).attach(relay_core::Open::new("claude", "shop"));
    assert_eq!(own.call(Check::new()).await.unwrap().session_id, seen.id);

    let watch = Subscribe::new().sessions([&seen.id]);
    approved(&person, &lead, watch.events([WatchEvent::QuestionAsked, WatchEvent::TurnEnd])).await;
    let waiting = json!({"status": "waiting", "waitingFor": "permission prompt"});
    register(ours.id(), "shop", waiting.clone());
    hear(&lead, "permission prompt").await;
    // The end of a turn is held for half a minute, unless something urgent goes first.
    register(ours.id(), "shop", json!({"status": "idle"}));
    eventually(async || {
        (!person.call(ReadSession::new(&seen.id)).await.unwrap().working).then_some(())
    })
    .await;
    register(ours.id(), "shop", waiting);
    hear(&lead, "turn_end").await;
    assert_eq!(lead.call(Discover::new()).await.unwrap().total, 1);

    ours.wait().unwrap();
    theirs.wait().unwrap();
    let state = async || person.call(ReadSession::new(&seen.id)).await.unwrap().state;
    eventually(async || (state().await == SessionState::Away).then_some(())).await;
}

#[tokio::test]
async fn a_turn_that_no_hook_ends_is_ended_by_the_disk() {
    let machine = Machine::new();
    machine.write("relay.toml", "[serve.activity]\nhomes = ['claude=claude']");
    machine.json(&["init", "--tokens"]);
    let handle = machine.start("claude", "c1");
    machine.hook("claude", "UserPromptSubmit", "c1", json!({}));
    assert_eq!(machine.session(&handle)["working"], true);

    let client = Running::start(&mut machine.program("cat"));
    let entry = json!({"sessionId": "c1", "cwd": machine.path("shop"), "status": "idle"});
    machine.write(&format!("claude/sessions/{}.json", client.0.id()), &entry.to_string());
    let _served = Served::start(&machine, &["--config", "../relay.toml"]);
    eventually(async || machine.session(&handle)["working"].is_null().then_some(())).await;
    assert_eq!(machine.session(&handle)["state"], "open");
}

#[tokio::test]
async fn a_hermes_execution_is_seen_though_it_records_no_folder() {
    let machine = Machine::new();
    machine.write("relay.toml", "[serve.activity]\nhomes = ['hermes=hermes']");
    machine.write("hermes/cron/executions.db", "");
    let job = Running::start(&mut machine.program("cat"));
    let table = format!(
        "CREATE TABLE executions AS SELECT 'e1' AS id, 'running' AS status, {} AS pid",
        job.0.id()
    );
    let executions = rusqlite::Connection::open(machine.path("hermes/cron/executions.db"));
    executions.unwrap().execute_batch(&table).unwrap();
    machine.json(&["init", "--tokens"]);
    let _served = Served::start(&machine, &["--config", "../relay.toml"]);
    let handle = eventually(async || machine.handles().pop()).await;
    assert_eq!(machine.session(&handle)["provider"], "hermes");
    eventually(async || machine.session(&handle)["working"].as_bool()).await;
}
