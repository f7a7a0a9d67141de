//! Runs the commands with which pages of the manual open, as they are written there.

use std::{
    io::{BufRead, BufReader},
    path::Path,
    process::Command,
};

use relay_core::Identify;
use relay_server::Remote;
use serde_json::json;

use crate::{
    client::{event, text},
    machine::{Machine, Ran, Running, eventually, finish},
};

/// A page's blocks in one language.
pub(crate) fn blocks(page: &str, language: &str) -> Vec<String> {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    let page = std::fs::read_to_string(page).unwrap();
    let start = format!("```{language}\n");
    page.split(&start).skip(1).map(|rest| rest.split_once("```").unwrap().0.to_owned()).collect()
}

/// The lines of a page's first block of shell, without their prompts and comments.
fn steps<const COUNT: usize>(page: &str) -> [String; COUNT] {
    let step = |line: &str| {
        let command = line.split_once("$ ").map_or(line, |(_prompt, command)| command);
        command.split(" # ").next().unwrap().trim().to_owned()
    };
    Vec::from_iter(blocks(page, "sh")[0].lines().map(step)).try_into().unwrap()
}

pub(crate) fn shell(machine: &Machine, commands: &str) -> Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_relay")).parent().unwrap();
    let mut shell = machine.program("bash");
    shell.args(["-e", "-o", "pipefail", "-c", commands]);
    shell.env("PATH", format!("{}:/usr/bin:/bin", programs.display()));
    shell
}

#[track_caller]
pub(crate) fn succeed(shell: &mut Command, input: &str) -> Ran {
    let ran = finish(shell, input);
    assert_eq!(ran.code, 0, "{ran:?}");
    ran
}

/// Runs the first block of shell of a page.
#[track_caller]
fn follow(machine: &Machine, page: &str) -> Ran {
    succeed(&mut shell(machine, &blocks(page, "sh")[0]), "")
}

pub(crate) struct Server {
    _process: Running,
    pub url: String,
    page_url: String,
}

/// Starts a page's `relay serve`, on a free port.
pub(crate) fn serve(machine: &Machine, command: &str) -> Server {
    let mut command = shell(machine, &format!("exec {command} --listen 127.0.0.1:0"));
    let mut process = Running::start(command.env("RELAY_LOG", "off"));
    let mut printed = BufReader::new(process.0.stdout.take().unwrap()).lines();
    let mut address = || last_word(&printed.next().unwrap().unwrap());
    Server { url: address(), page_url: address(), _process: process }
}

fn last_word(line: &str) -> String {
    line.split_whitespace().last().unwrap().to_owned()
}

pub(crate) fn token(printed: &Ran, label: &str) -> String {
    last_word(printed.out.lines().find(|line| line.starts_with(label)).unwrap())
}

#[test]
fn the_contributors_page_quotes_a_test_that_runs() {
    let tests = include_str!("../../../relay-core/tests/behaviour/claims.rs");
    assert!(tests.contains(&blocks("contributing.md", "rust,ignore")[0]));
}

#[test]
fn the_work_page_takes_a_plan_from_apply_to_report() {
    let machine = Machine::new();
    machine.write("shop/plan.toml", &blocks("guide.md", "toml")[0]);
    let printed = follow(&machine, "work.md").out;
    for part in ["relay jobs accept logins", "3 jobs: 2 done", "cost 0.43"] {
        assert!(printed.contains(part), "{printed}");
    }
}

#[test]
fn the_upkeep_page_moves_a_workspace() {
    let machine = Machine::new();
    machine.json(&["--store", "old.db", "--workspace", "shop", "send", "Moved along"]);
    assert!(follow(&machine, "upkeep.md").out.contains("sound"));
    let moved = machine.run(&["--store", "new.db", "--workspace", "shop", "messages"]);
    assert!(moved.out.contains("Moved along"), "{moved:?}");
}

#[test]
fn the_clients_page_sets_up_a_client_and_the_check_before_a_commit() {
    let machine = Machine::new().with_repository();
    follow(&machine, "clients.md");
    assert!(machine.read("home/.claude/settings.json").contains("PreToolUse"));
    assert!(machine.read("shop/.git/hooks/pre-commit").contains("claims check --staged"));
}

#[test]
fn the_claims_page_shows_what_a_refused_model_reads() {
    let machine = Machine::new().with_repository();
    machine.write("shop/src/auth/login.rs", "");
    let holder = machine.start("codex", "t1");
    succeed(shell(&machine, &blocks("claims.md", "sh")[0]).env("CODEX_THREAD_ID", "t1"), "");

    let edit = json!({
        "cwd": machine.path("shop"),
        "tool_name": "Edit",
        "tool_input": {"file_path": "src/auth/login.rs"},
    });
    let denial = machine.hook("claude", "PreToolUse", "c1", edit);
    let read = text(&denial["hookSpecificOutput"]["permissionDecisionReason"]);
    let shown = blocks("claims.md", "text")[0].trim().replace('\n', " ");
    let shown = shown.replace("codex-m80x", &holder);
    let (before, after) = shown.split_once("2027-01-04T09:30:00Z").unwrap();
    assert!(read.starts_with(before) && read.ends_with(after), "{read}");
}

#[tokio::test]
async fn the_rooms_page_gives_an_address_and_a_token_that_works_there() {
    let machine = Machine::new();
    let [init, start] = steps("room.md");
    let token = token(&succeed(&mut shell(&machine, &init), ""), "Person token");
    let server = serve(&machine, &start);
    let page = succeed(machine.program("curl").args(["--fail", &server.page_url]), "");
    assert!(page.out.contains("<html"), "{page:?}");
    let person = Remote::new(&server.page_url, token).unwrap();
    assert_eq!(person.call(Identify::new()).await.unwrap().member.unwrap().name, "ana");
}

#[test]
fn the_pairs_page_lists_the_racks_sessions_on_the_laptop() {
    let rack = Machine::new();
    let laptop = Machine::new();
    let mut hook = rack.relay(&["--workspace", "shop", "hook", "claude"]);
    succeed(&mut hook, &event("SessionStart", "c1", json!({"source": "startup"})));

    let [offer, listen, add, dial, who] = steps("pairs.md");
    let key = succeed(&mut shell(&rack, &offer), "").out;
    let listening = serve(&rack, &listen);
    succeed(&mut shell(&laptop, &add.replace("https://rack.example.com", &listening.url)), &key);
    let _dialling = serve(&laptop, &dial);
    eventually(|| succeed(&mut shell(&laptop, &who), "").out.contains("rack/").then_some(()));
}
