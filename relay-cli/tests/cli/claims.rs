//! Claims that protect: the hook before an edit, `relay claims` and the pre-commit check.

use serde_json::{Value, json};

use crate::{
    client::{event, text},
    machine::{Machine, finish},
};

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
fn an_edit_goes_ahead_if_the_relay_cannot_answer() {
    let machine = Machine::new();
    let [(_, _, edit), ..] = edits(&machine);
    let mut hook = machine.relay(&["hook", "claude", "--store", "absent/relay.db"]);
    let ran = finish(&mut hook, &event("PreToolUse", "c1", edit));
    assert_eq!((ran.code, ran.out.as_str()), (0, ""));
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
    machine.run(&["claims", "acquire", "a.rs", "b.rs"]).assert_failed(5, &holder);
    machine.run(&["claims", "acquire", "src/*.rs"]).assert_failed(2, "wildcard");
    assert_eq!(machine.json(&["claims"])["claims"].as_array().unwrap().len(), 1);
    machine.hook("codex", "SessionEnd", "holder", json!({}));
    assert_eq!(
        machine.json(&["claims", "acquire", "a.rs", "b.rs"])["claims"][1]["resource"],
        "file:b.rs"
    );
}

#[test]
fn a_commit_of_a_guarded_file_is_refused_to_all_but_its_holder() {
    let machine = Machine::new().with_repository();
    assert_eq!(machine.run(&["setup", "git", "--check"]).code, 1);
    let hook = text(&machine.json(&["setup", "git"])["files"][0]["path"]);
    assert_eq!(machine.run(&["setup", "git", "--check"]).code, 0);
    let holder = holder(&machine, &["--guarded", "api"]);
    machine.git(&["mv", "api/README", "moved"]);
    let refused = machine.git(&["commit", "-m", "Move"]);
    assert!(
        refused.code == 1 && refused.err.contains(&holder) && refused.err.contains("api/README"),
        "{refused:?}"
    );

    let mut commit = machine.program("git");
    commit.args(["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Move"]);
    assert_eq!(finish(commit.env("CODEX_THREAD_ID", "holder"), "").code, 0);
    machine.json(&["setup", "git", "--remove"]);
    assert!(!std::path::Path::new(&hook).exists());
}

#[test]
fn a_pre_commit_hook_of_the_users_own_is_kept_or_left_alone() {
    let machine = Machine::new().with_repository();
    let path = "shop/.git/hooks/pre-commit";
    let own = "#!/usr/bin/env bash\nexec lint\n";
    machine.write(path, own);
    assert!(machine.json(&["setup", "git"])["next_steps"].to_string().contains("executable"));
    assert!(machine.read(path).ends_with("exit 1 # relay setup git\nexec lint\n"));
    machine.json(&["setup", "git", "--remove"]);
    assert_eq!(machine.read(path), own);
    machine.write(path, "#!/usr/bin/python3\n");
    machine.run(&["setup", "git"]).assert_failed(2, "not a shell script");
}
