//! Claims that protect: the hook before an edit, and `relay claims`.

use serde_json::{Value, json};

use crate::machine::{Machine, finish};

/// A live agent that holds a claim.
fn holder(machine: &Machine, flags: &[&str]) -> String {
    let handle = machine.start("codex", "holder");
    machine.json(
        &[&["--as", &handle, "claims", "acquire", "--reason", "Moving files"], flags].concat(),
    );
    handle
}

/// Each client's hooks before and after a tool, and the fields with which it edits `api/README`.
fn edits(machine: &Machine) -> [(&'static str, [&'static str; 2], Value); 6] {
    let whole = machine.path("shop/api/README");
    let patch = "*** Begin Patch\n*** Add File: new.txt\n+hi\n*** Update File: README\n@@\n+hi\n*** End Patch";
    let usual = ["PreToolUse", "PostToolUse"];
    let edit = |tool, input| json!({"cwd": machine.path("shop/api"), "tool_name": tool, "tool_input": input});
    [
        ("claude", usual, edit("Edit", json!({"file_path": whole}))),
        ("codex", usual, edit("apply_patch", json!({"command": patch}))),
        ("gemini", ["BeforeTool", "AfterTool"], edit("write_file", json!({"file_path": "README"}))),
        ("opencode", usual, edit("write", json!({"filePath": whole}))),
        ("pi", usual, edit("edit", json!({"path": "../api/README"}))),
        ("cursor", ["preToolUse", "postToolUse"], edit("Write", json!({"file_path": whole}))),
    ]
}

#[test]
fn every_client_is_denied_a_guarded_file_until_its_holder_has_gone() {
    let machine = Machine::new().with_repository();
    let holder = holder(&machine, &["--guarded", "api"]);
    let log = machine.run(&["export", "-"]).out;
    for (client, [before, _], edit) in edits(&machine) {
        let denial = machine.hook(client, before, "editor", edit).to_string();
        for part in ["\"deny\"", &holder, "Moving files", "relay_ask", "file:api/README"] {
            assert!(denial.contains(part), "{client}: {denial}");
        }
    }
    assert_eq!(machine.run(&["export", "-"]).out, log, "the hook wrote to the store");

    let [.., (_, _, own), _, _, _, _] = edits(&machine);
    assert_eq!(machine.hook("codex", "PreToolUse", "holder", own), Value::Null);
    machine.hook("codex", "SessionEnd", "holder", json!({}));
    for (client, [before, _], edit) in edits(&machine) {
        assert_eq!(machine.hook(client, before, "editor", edit), Value::Null);
    }
}

#[test]
fn every_client_is_warned_once_of_an_ordinary_claim() {
    let machine = Machine::new().with_repository();
    holder(&machine, &["api/README"]);
    for (client, hooks, edit) in edits(&machine) {
        let shown = hooks
            .repeat(2)
            .into_iter()
            .map(|name| machine.hook(client, name, "editor", edit.clone()));
        let shown = Value::from_iter(shown).to_string();
        assert!(
            shown.matches("is under a claim").count() == 1 && !shown.contains("deny"),
            "{client}: {shown}"
        );
    }
}

#[test]
fn two_agents_that_edit_one_file_are_each_told_once_unless_in_two_worktrees() {
    let machine = Machine::new().with_repository();
    machine.git(&["worktree", "add", "../other"]);
    let write = |id, folder: &str| {
        let input = json!({"file_path": machine.path(folder).join("api/README")});
        let fields =
            json!({"cwd": machine.path(folder), "tool_name": "Write", "tool_input": input});
        machine
            .hook("claude", "PostToolUse", id, fields)
            .to_string()
            .contains("have both just changed")
    };
    assert_eq!([write("a", "shop"), write("c", "other")], [false; 2]);
    assert_eq!([write("b", "shop"), write("a", "shop")], [true; 2]);
    assert_eq!([write("b", "shop"), write("a", "shop"), write("c", "other")], [false; 3]);
}

#[test]
fn a_path_is_one_resource_from_any_folder_worktree_or_link() {
    let machine = Machine::new().with_repository();
    machine.git(&["worktree", "add", "../other"]);
    std::os::unix::fs::symlink(machine.path("shop/api"), machine.path("link")).unwrap();
    let mut server = machine.tool_server(&[]);
    let whole = |path| machine.path(path).display().to_string();
    for (folder, word, resource) in [
        ("shop/api", "README".to_owned(), "file:api/README"),
        ("other/api", "../new/a.rs".to_owned(), "file:new/a.rs"),
        ("other/api", "file:top.rs".to_owned(), "file:top.rs"),
        ("other", "api".to_owned(), "file:api/**"),
        ("shop", ".".to_owned(), "file:**"),
        ("shop", whole("other/api/README"), "file:api/README"),
        ("shop", whole("link/README"), "file:api/README"),
        ("shop", "db:users".to_owned(), "db:users"),
    ] {
        let run = |action| {
            let mut command = machine.relay(&["--json", "claims", action, &word]);
            finish(command.current_dir(machine.path(folder)), "").json()
        };
        assert_eq!(run("acquire")["claims"][0]["resource"], resource);
        assert_eq!(run("release")["released"], json!([resource]));
    }
    let acquire =
        json!({"operation": "acquire", "resource": format!("file:{}", whole("other/api"))});
    assert_eq!(server.call("relay_claim", acquire)["result"]["claim"]["resource"], "file:api/**");
}

#[test]
fn several_paths_are_acquired_all_or_none_and_a_holder_that_has_gone_is_passed() {
    let machine = Machine::new();
    let holder = holder(&machine, &["b.rs"]);
    let log = machine.run(&["log"]).out;
    machine.run(&["claims", "acquire", "a.rs", "b.rs"]).assert_failed(5, &holder);
    assert_eq!(machine.run(&["log"]).out, log, "one was taken and given back");
    machine.run(&["claims", "acquire", "src/*.rs"]).assert_failed(2, "wildcard");
    assert_eq!(machine.json(&["claims"])["claims"].as_array().unwrap().len(), 1);
    machine.hook("codex", "SessionEnd", "holder", json!({}));
    assert_eq!(
        machine.json(&["claims", "acquire", "a.rs", "b.rs"])["claims"][1]["resource"],
        "file:b.rs"
    );
}
