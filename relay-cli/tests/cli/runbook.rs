//! Runs the commands of `docs/runbook.md` as they are written there.

use std::{fs, path::Path};

use rustix::process::{Pid, Signal, kill_process};

use crate::machine::{Machine, Ran, Running, finish};

/// The first block of shell under a heading of the runbook.
fn commands(heading: &str) -> &'static str {
    let runbook = include_str!("../../../docs/runbook.md");
    let (_, section) = runbook.split_once(&format!("\n## {heading}\n")).unwrap();
    section.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0
}

/// A shell in which a block of the runbook runs against `store`.
pub(crate) fn shell(machine: &Machine, heading: &str, store: &str) -> std::process::Command {
    let programs = Path::new(env!("CARGO_BIN_EXE_relay")).parent().unwrap();
    let mut shell = machine.program("bash");
    shell.args(["-e", "-c", commands(heading)]);
    shell.env("PATH", format!("{}:/usr/bin:/bin", programs.display())).env("RELAY_STORE", store);
    shell
}

#[track_caller]
fn follow(machine: &Machine, heading: &str, store: &str) -> Ran {
    let ran = finish(&mut shell(machine, heading, store), "");
    assert_eq!(ran.code, 0, "{ran:?}");
    ran
}

fn texts(machine: &Machine, store: &str) -> Vec<String> {
    let listed = machine.run(&["--json", "--store", store, "messages"]).out;
    let text =
        |line: &str| crate::client::text(&line.parse::<serde_json::Value>().unwrap()["text"]);
    listed.lines().map(text).collect()
}

fn backs_up_and_restores_beside_a_running_agent(store: &str) {
    let machine = Machine::new();
    let mut agent = machine.tool_server(&["--store", store, "--native-id", "c1"]);
    let mut post = |text: &str| {
        let note = serde_json::json!({"operation": "note", "text": text, "request_id": text});
        agent.call("relay_send", note);
    };
    post("Before");
    follow(&machine, "Back up", store);
    post("Undone");
    assert!(follow(&machine, "Restore", store).out.contains("sound"));
    post("After");
    assert_eq!(texts(&machine, store), ["Before", "After"]);
}

#[test]
fn a_file_is_backed_up_and_restored() {
    backs_up_and_restores_beside_a_running_agent("relay.db");
}

#[test]
#[cfg(feature = "postgres")]
fn postgres_is_backed_up_and_restored() {
    let Some(schema) = relay_test_postgres::fresh_schema() else { return };
    backs_up_and_restores_beside_a_running_agent(schema.url());
}

#[test]
fn a_restore_can_be_undone() {
    let machine = Machine::new();
    let relay =
        |line: &str| machine.json(&Vec::from_iter(format!("--store relay.db {line}").split(' ')));
    relay("send First");
    relay("backup backup.db");
    relay("send Second");
    let replaced = relay("restore backup.db")["replaced"].take();
    relay(&format!("restore {}", replaced.as_str().unwrap()));
    assert_eq!(texts(&machine, "relay.db"), ["First", "Second"]);
}

fn restores_only_the_workspace_that_is_named(store: &str) {
    let machine = Machine::new();
    let relay = |line: &str| {
        machine.json(&[&["--store", store], &*Vec::from_iter(line.split(' '))].concat())
    };
    let jobs = |name| relay(&format!("--workspace {name} jobs"))["jobs"].as_array().unwrap().len();
    let add_to_each =
        || ["shop", "blog"].map(|name| relay(&format!("--workspace {name} jobs add Work")));
    add_to_each();
    relay("backup backup.db");
    add_to_each();
    let replaced = relay("restore backup.db --workspace shop")["replaced"].take();
    assert_eq!([jobs("shop"), jobs("blog")], [1, 2]);
    relay(&format!("restore {}", replaced.as_str().unwrap()));
    assert_eq!([jobs("shop"), jobs("blog")], [2, 2]);
    let missing = ["--store", store, "restore", "backup.db", "--workspace", "other"];
    machine.run(&missing).assert_failed(3, "the backup has no workspace other");
}

#[test]
fn one_workspace_of_a_file_is_restored() {
    restores_only_the_workspace_that_is_named("relay.db");
}

#[test]
#[cfg(feature = "postgres")]
fn one_workspace_of_postgres_is_restored() {
    let Some(schema) = relay_test_postgres::fresh_schema() else { return };
    restores_only_the_workspace_that_is_named(schema.url());
}

#[test]
fn a_restore_with_no_room_to_keep_the_store_changes_nothing() {
    let machine = Machine::new();
    machine.json(&["--store", "relay.db", "send", "Monday"]);
    machine.json(&["--store", "relay.db", "backup", "backup.db"]);
    machine.write("shop/log", &"a line of a log\n".repeat(200_000));
    machine.json(&["--store", "relay.db", "send", "--attach", "log", "A week of work"]);
    for only in ["", "--workspace \"$(\"$0\" --store relay.db workspaces)\""] {
        // No file may grow past 1 MiB, which is room for all but that copy.
        let line = format!(
            "trap '' XFSZ; ulimit -f 1024; \"$0\" --store relay.db restore backup.db {only}"
        );
        let ran =
            finish(machine.program("bash").args(["-c", &line, env!("CARGO_BIN_EXE_relay")]), "");
        assert_eq!(ran.code, 6, "{ran:?}");
        assert_eq!(texts(&machine, "relay.db"), ["Monday", "A week of work"]);
    }
}

#[test]
fn a_workspace_that_is_moved_is_frozen_unless_its_export_fails() {
    let machine = Machine::new();
    machine.json(&["--workspace", "shop", "send", "Moved"]);
    let relay =
        |line: &str| machine.run(&Vec::from_iter(format!("--workspace shop {line}").split(' ')));
    assert_eq!(relay("export --freeze missing/all.jsonl").code, 1);
    assert_eq!([relay("send Also").code, relay("export --freeze all.jsonl").code], [0, 0]);
    relay("send Behind").assert_failed(6, "frozen");
    assert_eq!([relay("workspaces thaw shop").code, relay("send Back").code], [0, 0]);
}

#[test]
fn the_doctor_checks_the_file_itself() {
    let machine = Machine::new();
    machine.json(&["--store", "relay.db", "send", "Hello"]);
    let file = rusqlite::Connection::open(machine.path("shop/relay.db")).unwrap();
    let spoil = "CREATE TABLE lost (a); PRAGMA writable_schema = ON; \
                 DELETE FROM sqlite_master WHERE name = 'lost'";
    file.execute_batch(spoil).unwrap();
    machine.run(&["--store", "relay.db", "doctor"]).assert_failed(7, "never used");
}

#[test]
#[cfg(target_os = "linux")]
fn the_program_is_placed_at_random() {
    const POSITION_INDEPENDENT: [u8; 2] = 3_u16.to_ne_bytes();
    let program = fs::read(env!("CARGO_BIN_EXE_relay")).unwrap();
    assert_eq!(program[16..18], POSITION_INDEPENDENT);
}

#[test]
fn a_store_of_the_last_release_is_upgraded() {
    let machine = Machine::new();
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/../testing/relay-test-compat/fixtures/format-1/sqlite.db"
    );
    fs::copy(fixture, machine.path("shop/relay.db")).unwrap();
    let damaged_on_purpose = "DELETE FROM workspaces WHERE workspace = 'torn'";
    rusqlite::Connection::open(machine.path("shop/relay.db"))
        .unwrap()
        .execute(damaged_on_purpose, [])
        .unwrap();
    assert!(follow(&machine, "Upgrade", "relay.db").out.contains("sound"));
    let backup = rusqlite::Connection::open(machine.path("shop/before-upgrade.db")).unwrap();
    assert_eq!(backup.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
}

#[test]
fn an_export_that_is_interrupted_leaves_nothing() {
    let machine = Machine::new();
    machine.json(&["--store", "relay.db", "send", "Hello"]);
    fs::create_dir(machine.path("shop/out")).unwrap();
    // Its store needs an upgrade, for which it waits behind this lock with its draft open.
    let holder = rusqlite::Connection::open(machine.path("shop/relay.db")).unwrap();
    holder.execute_batch("DROP TABLE mailboxes; BEGIN IMMEDIATE").unwrap();
    let export =
        Running::start(&mut machine.relay(&["--store", "relay.db", "export", "out/all.jsonl"]));
    let has_draft = |file: fs::DirEntry| {
        fs::read_link(file.path()).is_ok_and(|it| it.starts_with(machine.path("shop/out")))
    };
    if cfg!(target_os = "linux") {
        let open_files = format!("/proc/{}/fd", export.0.id());
        crate::machine::eventually(|| {
            fs::read_dir(&open_files).unwrap().flatten().any(has_draft).then_some(())
        });
    } else {
        crate::machine::eventually(|| {
            fs::read_dir(machine.path("shop/out")).unwrap().flatten().next()
        });
    }
    kill_process(Pid::from_child(&export.0), Signal::INT).unwrap();
    drop(holder);
    assert_eq!(export.end().code, 130);
    assert_eq!(fs::read_dir(machine.path("shop/out")).unwrap().count(), 0);
}

#[test]
#[cfg(feature = "postgres")]
fn the_doctor_calls_a_store_that_it_cannot_reach_unavailable() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let ran = Machine::new().run(&[
        "--json",
        "--store",
        &format!("postgres://relay@{closed}/app"),
        "doctor",
    ]);
    assert!(ran.code == 6 && ran.err.contains("unavailable"), "{ran:?}");
}

#[test]
fn a_limit_of_nonsense_is_refused_at_the_start() {
    let machine = Machine::new();
    machine.write("shop/relay.toml", "[limits]\ndiscovery_page = 0\n");
    machine.run(&["--config", "relay.toml", "who"]).assert_failed(2, "discovery_page");
}
