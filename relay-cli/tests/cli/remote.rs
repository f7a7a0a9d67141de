//! The same commands with a server in place of a store.

use std::{
    io::{BufRead, BufReader, Write},
    os::unix::fs::PermissionsExt,
};

use serde_json::{Value, json};

use crate::{
    client::{event, text},
    machine::{Machine, Running, eventually, finish},
};

/// A server on a machine of its own, its workspace's URL, and its owner's tokens.
pub(crate) fn serve() -> (Running, Machine, String, Value) {
    let host = Machine::new();
    let owner = host.json(&["init", "--tokens"]);
    let mut server =
        Running::start(&mut host.relay(&["serve", "--json", "--listen", "127.0.0.1:0"]));
    let line = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let url = text(&serde_json::from_str::<Value>(&line).unwrap()["workspace_url"]);
    (server, host, url, owner)
}

pub(crate) fn laptop(url: &str, tokens: &Value) -> Machine {
    let machine = Machine::new();
    let config = format!("server = '{url}'\ntoken_file = 'agent'\nperson_token_file = 'person'");
    machine.write("home/.config/relay/config.toml", &config);
    for kind in ["agent", "person"] {
        let token = text(&tokens[format!("{kind}_token")]);
        machine.write(&format!("home/.config/relay/{kind}"), &format!("{token}\r\n"));
    }
    machine
}

#[test]
fn an_invited_members_hooks_and_tools_share_a_session_on_the_server() {
    let (_server, _host, url, owner) = serve();
    let ana = laptop(&url, &owner);
    let link = text(&ana.json(&["invite"])["join_url"]);
    let bo = laptop(&url, &Machine::new().json(&["join", &link, "--name", "Bo"]));
    bo.run(&["join", &link, "--name", "Eve"]).assert_failed(4, "invitation");

    let handle = bo.start("claude", "c1");
    let mut tools = bo.tool_server(&["--harness", "claude"]);
    let mut waiting = Running::start(&mut bo.relay(&["hook", "claude", "--wait"]));
    waiting.0.stdin.take().unwrap().write_all(event("Stop", "c1", json!({})).as_bytes()).unwrap();
    eventually(|| ana.session(&handle)["wakeable"].as_bool());
    let question = ana.ask(&handle, "Is tenant_id nullable?");
    waiting.end().assert_failed(2, "1 new message");
    assert!(bo.hook("claude", "PostToolUse", "c1", json!({})).to_string().contains(&question));

    assert_eq!(tools.call("relay_open", json!({"task": "Schema"}))["handle"], handle);
    tools.call("relay_reply", json!({"question_id": question, "answer": "No.", "request_id": "1"}));
    assert!(ana.run(&["inbox"]).out.contains("│ No."));
    assert!(!tools.transcript.contains("session_key"));
    assert!(tools.process().wait().unwrap().success());
    assert_eq!(ana.session(&handle)["state"], "away");
    assert!(!bo.path("home/.local/state/relay/relay.db").exists());

    bo.run(&["pause"]).assert_failed(4, "owner");
    assert_eq!(ana.json(&["members", "role", "bo", "admin"])["role"], "admin");
    assert_eq!(ana.json(&["members", "revoke", "bo"])["revoked"], true);
    bo.run(&["who"]).assert_failed(4, "unauthenticated");
}

#[test]
fn after_joining_every_command_of_that_repository_uses_the_server() {
    let (_server, _host, url, owner) = serve();
    let ana = laptop(&url, &owner);
    let link = text(&ana.json(&["invite"])["join_url"]);
    let bo = Machine::new().with_repository();
    let joined = bo.run(&["join", &link, "--name", "Bo"]);
    assert!(joined.out.contains(&url) && !joined.out.contains("relay_"), "{joined:?}");
    for file in joined.out.lines().filter_map(|line| line.split_once(" token ")) {
        let mode = std::fs::metadata(file.1.trim()).unwrap().permissions().mode();
        assert_eq!(mode & 0o777, 0o600);
    }

    let handle = bo.start("claude", "c1");
    assert_eq!(ana.session(&handle)["person"], "Bo");
    let elsewhere = finish(bo.relay(&["who"]).env("RELAY_PERSON_TOKEN", "another's"), "");
    assert!(elsewhere.out.contains(&handle), "{elsewhere:?}");
    ana.start("codex", "t1");
    bo.json(&["setup", "claude"]);
    let checked = bo.run(&["setup", "claude", "--check"]);
    let company = format!("{} (1 agent)", text(&owner["member"]["name"]));
    assert!(checked.code == 0 && checked.out.contains(&url), "{checked:?}");
    assert!(checked.out.contains(&company), "{checked:?}");
    assert!(!bo.path("home/.local/state/relay/relay.db").exists());

    assert_eq!(bo.json(&["--workspace", "mine", "who"])["sessions"], json!([]));
    assert_eq!(bo.run(&["join", "--leave"]).code, 0);
    assert_eq!(bo.json(&["who"])["sessions"], json!([]));
    bo.run(&["join", "--leave"]).assert_failed(2, "has joined no server");
}

#[test]
fn an_invitation_is_a_link_once_a_server_has_named_its_url_and_can_be_cancelled() {
    let host = Machine::new();
    let workspace = text(&host.json(&["init"])["workspace"]);
    assert!(host.run(&["workspaces"]).out.contains(&workspace));
    assert_eq!(host.json(&["invite"]).get("join_url"), None);
    let flags = ["serve", "--listen", "127.0.0.1:0", "--public-url", "https://example.test/"];
    let mut server = Running::start(&mut host.relay(&flags));
    BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next();
    let invitation = host.json(&["invite"]);
    let link = format!("https://example.test/workspaces/{workspace}/#join=");
    assert_eq!(text(&invitation["join_url"]), link + &text(&invitation["code"]));

    let id = text(&invitation["id"]);
    assert!(host.run(&["invite", "--list"]).out.contains(&id));
    host.json(&["invite", "--cancel", &id]);
    assert!(!host.run(&["invite", "--list"]).out.contains(&id));
}

#[test]
fn a_waiting_hook_outlasts_its_servers_absence() {
    let (server, host, url, owner) = serve();
    let ana = laptop(&url, &owner);
    let handle = ana.start("claude", "c1");
    ana.hook("claude", "Stop", "c1", json!({}));
    drop(server);
    let address = url.split('/').nth(2).unwrap();
    // The hook's first call is hung up on.
    let listener = std::net::TcpListener::bind(address).unwrap();
    let mut waiting = Running::start(&mut ana.relay(&["hook", "claude", "--wait"]));
    waiting.0.stdin.take().unwrap().write_all(event("Stop", "c1", json!({})).as_bytes()).unwrap();
    drop(listener.accept());
    drop(listener);

    let _server = Running::start(&mut host.relay(&["serve", "--listen", address]));
    eventually(|| host.session(&handle)["wakeable"].as_bool());
    host.ask(&handle, "Are you there?");
    waiting.end().assert_failed(2, "1 new message");
}

#[test]
fn a_server_that_does_not_answer_holds_no_hook_up() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/workspaces/shop", silent.local_addr().unwrap());
    let machine = laptop(&url, &json!({"agent_token": "hunter2", "person_token": "hunter2"}));
    let ran = finish(&mut machine.relay(&["hook", "codex"]), &event("Stop", "t1", json!({})));
    assert!(ran.code == 0 && ran.out.is_empty() && ran.err.contains("gave up"), "{ran:?}");
    machine.run(&["init"]).assert_failed(2, "needs the store");
    Machine::new().run(&["who", "--server", &url]).assert_failed(4, "RELAY_PERSON_TOKEN");
}

#[test]
fn an_agent_whose_token_is_dead_does_not_go_on_as_its_person() {
    let (_server, _host, url, owner) = serve();
    let ana = laptop(&url, &owner);
    ana.write("home/.config/relay/agent", &format!("{}x", text(&owner["agent_token"])));
    let mut pause = ana.relay(&["pause"]);
    crate::machine::finish(pause.env("CLAUDE_CODE_SESSION_ID", "c1"), "").assert_failed(4, "token");
}
