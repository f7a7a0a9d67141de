use std::{fs, io::Write, time::Duration};

use relay_core::{
    Check, Open, Post, Relay, blocking,
    host::{Clock, ManualClock, SystemClock},
};
use relay_store_sqlite::{Durability, SqliteOptions, SqliteStore};

use crate::machine::{Machine, Ran, finish};

/// A machine whose `old.db` has notes that were sent and read ten days ago, and one that is unread.
fn with_history(notes: usize) -> Machine {
    let machine = Machine::new();
    let options = SqliteOptions::new().durability(Durability::ProcessCrash);
    let store = options.open(machine.path("shop/old.db")).unwrap();
    let clock = ManualClock::new(SystemClock.now() - Duration::from_secs(10 * 86_400));
    let relay = blocking::Relay::from(Relay::builder(store).clock(clock).build());
    let open = |name| relay.workspace("shop").unwrap().open(Open::new("test", name)).unwrap();
    let a = open("a");
    let b = open("b");
    for _ in 0..notes {
        a.call(Post::note("Settled").to([b.id()])).unwrap();
        b.call(Check::new()).unwrap();
    }
    a.call(Post::note("Unread").to([b.id()])).unwrap();
    machine
}

fn arguments<'a>(store: &'a str, line: &'a str) -> Vec<&'a str> {
    ["--store", store, "--workspace", "shop"].into_iter().chain(line.split(' ')).collect()
}

fn run(machine: &Machine, store: &str, line: &str) -> Ran {
    machine.run(&arguments(store, line))
}

#[test]
fn a_workspace_moves_through_a_private_file_or_a_pipe() {
    let machine = with_history(2);
    let exported = run(&machine, "old.db", "export shop.jsonl --json").json();
    assert_eq!(exported["records"]["messages"], 3);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(fs::metadata(machine.path("shop/shop.jsonl")).unwrap().mode() & 0o777, 0o600);
    }
    assert_eq!(run(&machine, "new.db", "import shop.jsonl --json").json(), exported);
    run(&machine, "new.db", "import shop.jsonl").assert_failed(5, "already exists");

    let piped = run(&machine, "new.db", "export -");
    assert_eq!(piped.out, fs::read_to_string(machine.path("shop/shop.jsonl")).unwrap());
    let imported = finish(&mut machine.relay(&arguments("third.db", "import -")), &piped.out);
    assert!(imported.out.starts_with("Imported ") && imported.err.is_empty(), "{imported:?}");
}

#[test]
fn an_export_replaces_only_an_export_and_only_when_it_succeeds() {
    let machine = with_history(0);
    run(&machine, "old.db", "export old.db").assert_failed(2, "is not an export");
    run(&machine, "old.db", "export nowhere/shop.jsonl").assert_failed(1, "cannot write nowhere");
    for _ in 0..2 {
        assert_eq!(run(&machine, "old.db", "export shop.jsonl").code, 0);
    }
    let kept = fs::read(machine.path("shop/shop.jsonl")).unwrap();
    let absent = ["--store", "old.db", "--workspace", "absent", "export", "shop.jsonl"];
    machine.run(&absent).assert_failed(3, "no workspace absent");
    assert_eq!(fs::read(machine.path("shop/shop.jsonl")).unwrap(), kept);
}

#[test]
fn a_mistyped_store_is_not_created() {
    let machine = Machine::new();
    for line in ["export -", "doctor", "prune --older-than 1d", "import missing.jsonl", "import ."]
    {
        assert_ne!(run(&machine, "typo.db", line).code, 0, "{line}");
        assert!(!machine.path("shop/typo.db").exists(), "{line}");
    }
}

#[test]
fn an_import_that_is_cut_short_or_killed_leaves_no_workspace_and_can_be_run_again() {
    let machine = with_history(700);
    let export = run(&machine, "old.db", "export -").out;
    let import = || machine.relay(&arguments("new.db", "import -"));
    let most = &export[..export.len() - 10];
    let lines = export.lines().count();
    finish(&mut import(), most).assert_failed(2, &format!("line {lines} is cut short"));
    run(&machine, "new.db", "export -").assert_failed(3, "no workspace");

    // The pipe holds far less than this, so most of it has been committed when the write returns.
    let mut killed = import().spawn().unwrap();
    killed.stdin.as_mut().unwrap().write_all(most.as_bytes()).unwrap();
    killed.kill().unwrap();
    killed.wait().unwrap();
    let store = SqliteStore::open(machine.path("shop/new.db")).unwrap();
    assert_eq!(blocking::block_on(Relay::new(store).workspaces(None, 1)).unwrap().len(), 1);
    assert_ne!(run(&machine, "new.db", "export -").code, 0);

    assert_eq!(finish(&mut import(), &export).code, 0);
    assert_eq!(run(&machine, "new.db", "export -").out, export);
}

#[test]
fn pruning_takes_every_step_and_a_dry_run_foretells_it() {
    let machine = with_history(300);
    let prune = |line| run(&machine, "old.db", line);
    assert!(prune("prune --older-than 2w").out.starts_with("Removed 0 records"));
    let foretold = prune("prune --older-than 7d --dry-run --json").json();
    assert_eq!(foretold["removed"]["messages"], 300);
    assert_eq!(prune("prune --older-than 168h --json").json(), foretold);
    let left = prune("export -").out;
    assert!(left.contains("Unread") && !left.contains("Settled"));
}

#[test]
fn an_age_needs_a_unit_and_a_retention_can_be_lifted() {
    let machine = with_history(0);
    let prune = |line| run(&machine, "old.db", line);
    prune("prune").assert_failed(2, "--older-than");
    for line in ["prune --older-than 30", "prune --older-than 1M", "prune --keep 99999999w"] {
        prune(line).assert_failed(2, "such as 30d");
    }
    prune("prune --keep 0d").assert_failed(2, "forever");
    prune("prune --keep 1d --dry-run").assert_failed(2, "cannot be used with");
    assert_eq!(prune("prune --keep 2w").out, "shop keeps settled history for 14d.\n");
    assert!(prune("prune --keep forever --json").json()["retention_seconds"].is_null());
}

#[test]
fn the_doctor_names_what_is_wrong_and_fails() {
    let machine = with_history(0);
    assert_eq!(run(&machine, "old.db", "doctor --json").json()["sound"], true);
    let export = run(&machine, "old.db", "export -").out;
    let torn = r#"{"table":"messages","damaged":{"cells":[1],"body":"torn"}}"#;
    let lines = export.lines().map(|line| if line.contains("Unread") { torn } else { line });
    machine.write("shop/torn.jsonl", &lines.collect::<Vec<_>>().join("\n"));
    let imported = machine.run(&["--store", "old.db", "--workspace", "a", "import", "torn.jsonl"]);
    assert!(imported.code == 0 && imported.err.contains("Damaged"), "{imported:?}");

    let checked = run(&machine, "old.db", "doctor --all");
    assert_eq!(checked.code, 7);
    assert!(checked.out.contains("  messages/1 is damaged\nshop: sound"), "{checked:?}");
}

#[test]
fn a_terminal_is_shown_progress_and_never_an_export() {
    let machine = with_history(0);
    let at_terminal = |line| machine.at_terminal(&arguments("old.db", line));
    let refused = at_terminal("export -");
    assert!(refused.code == 2 && !refused.out.contains("Unread"), "{refused:?}");
    let line = r#""$0" --store old.db --workspace shop export shop.jsonl 2>&0"#;
    let mut shell = machine.program("sh");
    shell.args(["-c", line, env!("CARGO_BIN_EXE_relay")]);
    let shown = Machine::on_terminal(shell).out;
    assert!(shown.starts_with("\r\x1b[KExported 0.0 MB"), "{shown:?}");
    assert!(shown.rsplit("\r\x1b[K").next().unwrap().ends_with("of shop to shop.jsonl.\n"));
}

#[test]
fn upkeep_is_refused_through_a_server() {
    let machine = Machine::new();
    for line in
        [&["doctor"][..], &["export", "-"], &["import", "-"], &["prune", "--older-than", "1d"]]
    {
        let arguments = [&["--server", "http://127.0.0.1:1/workspaces/shop"], line].concat();
        machine.run(&arguments).assert_failed(2, "needs the store itself");
    }
}

/// The most memory that a running process has held, in bytes.
#[cfg(target_os = "linux")]
fn peak(process: &std::process::Child) -> usize {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    1024 * line.trim_end_matches("kB").trim().parse::<usize>().unwrap()
}

#[test]
#[cfg(target_os = "linux")]
fn an_export_and_an_import_do_not_grow_with_the_history() {
    use std::io::Read;
    const MIB: usize = 1 << 20;

    let machine = Machine::new();
    let options = SqliteOptions::new().durability(Durability::ProcessCrash);
    let relay =
        blocking::Relay::from(Relay::new(options.open(machine.path("shop/old.db")).unwrap()));
    let author = relay.workspace("shop").unwrap().open(Open::new("test", "a")).unwrap();
    // Four bytes to a character make 40 MB from few messages.
    for _ in 0..1_250 {
        author.call(Post::note("😀".repeat(8_000))).unwrap();
    }

    // Both are still running at each sample. The first comes after a whole page of 500 rows.
    let start =
        |store, line| crate::machine::Running::start(&mut machine.relay(&arguments(store, line)));
    let mut export = start("old.db", "export -");
    let mut import = start("new.db", "import -");
    let mut from = export.0.stdout.take().unwrap();
    let mut to = import.0.stdin.take().unwrap();
    let [early, late] = [18 * MIB, 19 * MIB].map(|bytes| {
        std::io::copy(&mut from.by_ref().take(bytes as u64), &mut to).unwrap();
        [peak(&export.0), peak(&import.0)]
    });
    assert!(
        late.iter().zip(early).all(|(late, early)| *late < early + 6 * MIB),
        "{early:?} {late:?}"
    );
    std::io::copy(&mut from, &mut to).unwrap();
    drop(to);
    assert_eq!(import.end().code, 0);
}

#[test]
fn workspaces_are_listed_measured_and_deleted() {
    let machine = Machine::new();
    for name in ["acme", "trial"] {
        machine.json(&["--workspace", name, "send", "Hello"]);
    }
    assert_eq!(machine.run(&["workspaces", "list"]).out, "acme\ntrial\n");
    let mut usage = machine.json(&["workspaces", "usage", "trial"])["workspaces"].take();
    assert!((500..2_000).contains(&usage[0]["bytes"].take().as_u64().unwrap()));
    assert_eq!(
        usage,
        serde_json::json!([{"workspace": "trial", "sessions": 0, "messages": 1, "bytes": null}])
    );
    machine.run(&["workspaces", "delete", "trial"]).assert_failed(2, "--yes");
    machine.run(&["workspaces", "delete", "tiral", "--yes"]).assert_failed(3, "tiral");
    machine.json(&["workspaces", "delete", "trial", "--yes"]);
    assert_eq!(machine.run(&["workspaces"]).out, "acme\n");
}
