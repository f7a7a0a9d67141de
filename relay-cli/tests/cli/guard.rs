//! A guarded claim protects however a file is spelled, and wherever an agent started.

use std::{fs, os::unix::fs::symlink};

use serde_json::{Value, json};

use crate::{
    client::{ToolServer, event, text},
    machine::{Machine, finish},
};

const CLIENTS: [&str; 6] = ["claude", "codex", "gemini", "opencode", "pi", "cursor"];

/// A client's hooks before and after a tool, and its shell tool.
fn names(client: &str) -> [&'static str; 3] {
    match client {
        "gemini" => ["BeforeTool", "AfterTool", "run_shell_command"],
        "cursor" => ["preToolUse", "postToolUse", "Shell"],
        "opencode" | "pi" => ["PreToolUse", "PostToolUse", "bash"],
        _ => ["PreToolUse", "PostToolUse", "Bash"],
    }
}

/// The fields with which a client that started in `start` edits `path` from `folder`.
fn edit(machine: &Machine, client: &str, [start, folder]: [&str; 2], path: &str) -> Value {
    let patch = format!("*** Begin Patch\n*** Update File: {path}\n@@\n+hi\n*** End Patch");
    let (tool, input) = match client {
        "codex" => ("apply_patch", json!({"command": patch})),
        "gemini" => ("replace", json!({"file_path": path})),
        "opencode" => ("edit", json!({"filePath": path})),
        "pi" => ("edit", json!({"path": path})),
        _ => ("Write", json!({"file_path": path})),
    };
    let mut fields = json!({"cwd": machine.path(folder), "tool_name": tool, "tool_input": input});
    match client {
        "codex" => fields["workspace_cwd"] = json!(machine.path(start)),
        "cursor" => fields["workspace_roots"] = json!([machine.path(start), machine.path("shop")]),
        _ => {}
    }
    fields
}

impl Machine {
    fn refuses(&self, client: &str, id: &str, fields: Value) -> bool {
        self.hook(client, names(client)[0], id, fields).to_string().contains("\"deny\"")
    }

    /// Whether an agent of Claude Code's that started in a folder is refused a file.
    fn refuses_from(&self, id: &str, start: &str, file: &str) -> bool {
        let file = self.path(file).display().to_string();
        self.refuses("claude", id, edit(self, "claude", [start; 2], &file))
    }

    /// A live agent with guarded claims.
    pub(crate) fn guard(&self, paths: &[&str]) -> String {
        let handle = self.start("codex", "holder");
        self.json(&[&["--as", &handle, "claims", "acquire", "--guarded"], paths].concat());
        handle
    }

    /// Another repository, with one file.
    pub(crate) fn repository(&self, folder: &str) {
        self.write(&format!("{folder}/src/tax.py"), "one\n");
        let top = self.path(folder).display().to_string();
        for words in [&["init", "--quiet"][..], &["add", "."], &["commit", "-m", "Start"]] {
            assert_eq!(self.git(&[&["-C", &top], words].concat()).code, 0);
        }
    }

    pub(crate) fn add_submodule(&self) {
        self.repository("lib");
        let add = ["-c", "protocol.file.allow=always", "submodule", "add", "../lib", "vendor/lib"];
        assert_eq!(self.git(&add).code, 0);
        assert_eq!(self.git(&["commit", "-m", "Vendor"]).code, 0);
    }

    /// The tool server of a conversation of Claude Code's that started in a folder.
    fn tools_in(&self, folder: &str, id: &str, flags: &[&str]) -> ToolServer {
        let mut command = self.relay(&["mcp", "--harness", "claude", "--native-id", id]);
        ToolServer::start(command.args(flags).current_dir(self.path(folder)), "test-client")
    }

    /// What a client's model is shown once its shell has run a line.
    fn shell(&self, client: &str, id: &str, line: &str) -> String {
        self.around_shell(client, id, line, || {
            assert_eq!(finish(self.program("sh").args(["-c", line]), "").code, 0);
        })
    }

    fn around_shell(&self, client: &str, id: &str, line: &str, run: impl FnOnce()) -> String {
        let [before, after, tool] = names(client);
        let fields = json!({"tool_name": tool, "tool_input": {"command": line}});
        self.hook(client, before, id, fields.clone());
        run();
        self.hook(client, after, id, fields).to_string()
    }
}

fn acquire(resource: impl Into<Value>) -> Value {
    json!({"operation": "acquire", "resource": resource.into(), "guarded": true})
}

#[test]
fn every_client_is_refused_every_spelling_from_every_folder() {
    let machine = Machine::new().with_repository();
    machine.write("shop/api/my login.py", "");
    machine.add_submodule();
    machine.repository("blog");
    machine.git(&["worktree", "add", "../other"]);
    symlink(machine.path("shop"), machine.path("home/link")).unwrap();
    symlink(machine.path("shop/api/new.py"), machine.path("dangling")).unwrap();
    machine.guard(&["api", "vendor/lib/src/tax.py"]);

    let whole = |path: &str| machine.path(path).display().to_string();
    let login = whole("shop/api/my login.py");
    let anywhere = [
        login.clone(),
        whole("shop/new/../api/unborn.py"),
        whole("other/api/README"),
        whole("shop/vendor/lib/src/tax.py"),
        whole("dangling"),
        "~/link/api/my login.py".to_owned(),
        format!("@{login}"),
        format!("file://{}", login.replace(' ', "%20")),
    ];
    let starts = [
        ("shop", "api/README"),
        ("shop/api", "README"),
        ("shop/vendor/lib", "src/tax.py"),
        ("other", "api/README"),
        ("blog", "../shop/api/README"),
        ("", "shop/api/README"),
    ];
    for client in CLIENTS {
        for (start, near) in starts {
            let refuses = |path: &str| {
                machine.refuses(client, "editor", edit(&machine, client, [start; 2], path))
            };
            for path in anywhere.iter().cloned().chain([near.to_owned(), format!("@{near}")]) {
                assert!(refuses(&path), "{client} in {start:?} may edit {path}");
            }
            assert!(!refuses(&whole("blog/api/README")), "{client} in {start:?}");
        }
    }
}

#[test]
fn a_path_is_resolved_as_its_client_resolves_it() {
    let machine = Machine::new().with_repository();
    machine.write("shop/api/auth/login.py", "");
    machine.guard(&["api/auth"]);
    let refuses = |client, folders, path| {
        machine.refuses(client, "editor", edit(&machine, client, folders, path))
    };
    assert!(refuses("codex", ["shop", "shop/api/auth"], "login.py"));
    assert!(refuses("gemini", ["shop"; 2], "login.py"));
    assert!(refuses("gemini", ["shop"; 2], "auth/login.py"));
    assert!(!refuses("claude", ["shop"; 2], "login.py"));
}

#[test]
fn a_claim_from_outside_a_repository_holds_inside_it_and_not_against_its_holder() {
    for start in ["", "blog"] {
        let machine = Machine::new().with_repository();
        machine.repository("blog");
        let mut outsider = machine.tools_in(start, "outsider", &[]);
        outsider.call("relay_claim", acquire(json!(machine.path("shop/api"))));
        assert!(machine.refuses_from("insider", "shop", "shop/api/README"), "{start:?}");
        assert!(!machine.refuses_from("outsider", start, "shop/api/README"), "{start:?}");
        machine.run(&["claims", "acquire", "api/README"]).assert_failed(5, "another folder");
        assert_eq!(machine.run(&["claims", "check", "api/README"]).code, 5);
    }
}

#[test]
fn an_agent_that_moves_into_a_repository_claims_there_as_itself() {
    let machine = Machine::new().with_repository();
    machine.hook("claude", "SessionStart", "above", json!({"cwd": machine.path("")}));
    let mut command = machine.relay(&["claims", "acquire", "--guarded", "api"]);
    assert_eq!(finish(command.env("CLAUDE_CODE_SESSION_ID", "above"), "").code, 0);
    assert!(!machine.refuses_from("above", "", "shop/api/README"));
    assert!(machine.refuses_from("insider", "shop", "shop/api/README"));
}

#[test]
fn in_a_shared_workspace_a_path_is_one_file_only_in_clones_of_one_repository() {
    let machine = Machine::new().with_repository();
    machine.write("home/.config/relay/config.toml", "workspace = \"team\"\n");
    machine.git(&["remote", "add", "origin", "git@git.example:ana/Shop.git"]);
    for (folder, url) in
        [("fork", "https://git.example/bea/shop"), ("blog", "https://git.example/blog")]
    {
        machine.repository(folder);
        machine.git(&["-C", &format!("../{folder}"), "remote", "add", "origin", url]);
    }
    machine.guard(&["src"]);
    assert_eq!(machine.json(&["claims"])["claims"][0]["resource"], "file://shop/src");
    assert!(machine.refuses_from("bea", "fork", "fork/src/tax.py"));
    assert!(!machine.refuses_from("bea", "blog", "blog/src/tax.py"));
    machine.git(&["clone", "../fork", "../spare"]);
    assert!(machine.refuses_from("bea", "spare", "spare/src/tax.py"));
}

#[test]
fn a_repository_that_is_moved_keeps_its_workspace_and_a_copy_gets_its_own() {
    let machine = Machine::new().with_repository();
    machine.guard(&["api"]);
    finish(machine.program("cp").args(["-r", "../shop", "../copy"]), "");
    assert!(!machine.refuses_from("editor", "copy", "copy/api/README"));
    fs::rename(machine.path("shop"), machine.path("moved")).unwrap();
    fs::create_dir(machine.path("shop")).unwrap();
    assert!(machine.refuses_from("editor", "moved", "moved/api/README"));
}

#[test]
fn letter_case_follows_the_checkout() {
    for ignores in [true, false] {
        let machine = Machine::new().with_repository();
        machine.git(&["config", "core.ignorecase", &ignores.to_string()]);
        machine.guard(&["New.py"]);
        assert_eq!(machine.refuses_from("editor", "shop", "shop/new.py"), ignores);
    }
}

#[test]
fn a_name_means_the_same_to_a_claim_and_a_job_by_the_command_and_the_tool() {
    let machine = Machine::new().with_repository();
    machine.write("shop/cart.py", "");
    machine.write("shop/deploy", "");
    machine.write("shop/Hello, world.md", "");
    symlink(machine.path("shop"), machine.path("home/link")).unwrap();
    let mut tools = machine.tools_in("shop", "c1", &[]);
    for (nth, (word, resource)) in [
        ("cart.py:10-20", "file:cart.py"),
        ("cart.py#L3", "file:cart.py"),
        ("@cart.py", "file:cart.py"),
        ("file://api/README", "file:api/README"),
        ("~/link/new.py", "file:new.py"),
        ("Hello, world.md", "file:Hello, world.md"),
        ("\"New, too.md\"", "file:New, too.md"),
        ("port:8080", "port:8080"),
        ("deploy:staging", "deploy:staging"),
    ]
    .into_iter()
    .enumerate()
    {
        let claimed = machine.json(&["claims", "acquire", word]);
        assert_eq!(claimed["claims"][0]["resource"], resource);
        assert_eq!(machine.json(&["claims", "release", word])["released"], json!([resource]));
        let added = machine.json(&["jobs", "add", "Work", "--resource", word]);
        assert_eq!(added["job"]["resources"], json!([resource]));

        let both = json!({"operation": "acquire", "resource": "other", "also": [word]});
        assert_eq!(tools.call("relay_claim", both)["result"]["also"][0]["resource"], resource);
        tools.call("relay_claim", json!({"operation": "release", "resource": word}));
        let request_id = nth.to_string();
        let add = json!({"operation": "add", "title": "Work", "resources": [word], "request_id": request_id});
        let id = text(&tools.call("relay_job", add)["result"]["job"]["id"]);
        assert_eq!(machine.json(&["jobs", &id])["job"]["resources"], json!([resource]));
    }
    machine.run(&["claims", "acquire", "absent.py:10-20"]).assert_failed(2, "whole file");
    machine.run(&["claims", "acquire", "file:"]).assert_failed(2, "takes a path");
}

#[test]
fn a_plan_is_unchanged_once_a_folder_that_it_names_has_been_made() {
    let machine = Machine::new().with_repository();
    let plan = "[[job]]\nkey = 'a'\ntitle = 'Write it'\nresources = ['billing']\n";
    machine.write("shop/plan.toml", plan);
    machine.json(&["jobs", "apply", "plan.toml"]);
    let before = machine.json(&["jobs"]);
    machine.write("shop/billing/api.py", "");
    machine.json(&["jobs", "apply", "plan.toml"]);
    assert_eq!(machine.json(&["jobs"]), before);
}

#[test]
fn a_write_through_any_clients_shell_is_told_to_both() {
    let machine = Machine::new().with_repository();
    machine.guard(&["api"]);
    let lines = ["echo a >> api/README", "cd api && touch new", "git checkout .", "git clean -fq"];
    for (client, line) in CLIENTS.into_iter().zip(lines.into_iter().cycle()) {
        let shown = machine.shell(client, "editor", line);
        assert!(shown.contains("changed while your tool ran"), "{client}, {line}: {shown}");
        let heard = machine.hook("codex", "PostToolUse", "holder", json!({})).to_string();
        assert!(heard.contains("which you guard") && heard.contains(client), "{client}: {heard}");
    }
}

#[test]
fn a_command_is_not_blamed_for_reading_for_ignored_files_or_for_the_holders_work() {
    let machine = Machine::new().with_repository();
    machine.write("shop/.gitignore", "*.pyc\n");
    machine.guard(&["api"]);
    machine.shell("codex", "holder", "echo mine >> api/README");
    assert_eq!(machine.shell("claude", "editor", "cat api/README; cd api; touch $$.pyc"), "null");

    let shown = machine.around_shell("claude", "editor", "cargo test", || {
        machine.shell("codex", "holder", "echo more >> api/README");
        machine.write("shop/api/new.py", "");
        let own = edit(&machine, "codex", ["shop"; 2], "api/new.py");
        machine.hook("codex", "PostToolUse", "holder", own);
    });
    assert_eq!(shown, "null");
}

#[test]
fn a_shell_write_from_the_parent_folder_is_told_to_both() {
    let machine = Machine::new().with_repository();
    machine.guard(&["api"]);
    let input = json!({"command": "echo a >> shop/api/README"});
    let fields = json!({"cwd": machine.path(""), "tool_name": "Bash", "tool_input": input});
    machine.hook("claude", "PreToolUse", "above", fields.clone());
    machine.write("shop/api/README", "a\n");
    let shown = machine.hook("claude", "PostToolUse", "above", fields).to_string();
    assert!(shown.contains("relay send --workspace shop-"), "{shown}");
    let heard = machine.hook("codex", "PostToolUse", "holder", json!({})).to_string();
    assert!(heard.contains("which you guard"), "{heard}");
}

#[test]
fn every_client_is_told_once_of_an_edit_that_could_not_be_checked() {
    let machine = Machine::new();
    let faults = [("--store", "absent/relay.db"), ("--stoer", "command line")];
    for (client, (flag, cause)) in
        CLIENTS.into_iter().flat_map(|it| faults.map(|fault| (it, fault)))
    {
        let fields = edit(&machine, client, ["shop"; 2], "a.rs");
        let run = |name: &&str| {
            let mut hook = machine.relay(&["hook", client, flag, "absent/relay.db"]);
            let ran = finish(&mut hook, &event(name, "c1", fields.clone()));
            assert_eq!(ran.code, 0);
            ran.out
        };
        let shown: String = names(client)[..2].iter().map(run).collect();
        assert_eq!(shown.matches("was not checked").count(), 1, "{client}: {shown}");
        assert!(shown.contains(cause) && !shown.contains("deny"), "{shown}");
    }
}

#[test]
fn a_subagent_of_cursors_works_as_its_parent() {
    let machine = Machine::new().with_repository();
    let parent = machine.start("cursor", "chat");
    machine.json(&["--as", &parent, "claims", "acquire", "--guarded", "api"]);
    machine.hook("cursor", "subagentStart", "chat", json!({"tool_call_id": "call-1"}));
    machine.hook("cursor", "sessionStart", "stranger", json!({}));
    let mut fields = edit(&machine, "cursor", ["shop"; 2], "api/README");
    assert!(machine.refuses("cursor", "stranger", fields.clone()));
    fields["parent_tool_call_id"] = "call-1".into();
    assert!(!machine.refuses("cursor", "child", fields.clone()));
    machine.hook("cursor", "postToolUse", "child", fields);
    machine.hook("cursor", "stop", "child", json!({}));
    assert_eq!(machine.handles().len(), 2);
}

#[test]
fn cursors_tool_server_finds_its_project_and_the_chat_that_calls() {
    let machine = Machine::new().with_repository();
    let [first, second] = ["first", "second"].map(|id| machine.start("cursor", id));
    let project = machine.path("shop").display().to_string();
    let mut command = machine.relay(&["mcp", "--harness", "cursor", "--folder", &project]);
    let mut tools = ToolServer::start(command.current_dir(machine.path("home")), "cursor");
    let announce = |chat, task| {
        let fields = json!({"tool_name": "MCP:relay_check", "tool_input": {"task": task}});
        machine.hook("cursor", "preToolUse", chat, fields);
    };
    announce("first", "One");
    announce("second", "Two");
    for (task, handle) in [("One", &first), ("Two", &second)] {
        tools.call("relay_check", json!({"task": task}));
        assert_eq!(machine.session(handle)["task"], task);
    }

    announce("first", "Same");
    announce("second", "Same");
    let call = json!({"name": "relay_check", "arguments": {"task": "Same"}});
    assert_eq!(tools.request("tools/call", call)["isError"], true);
}

#[test]
fn cursor_gets_mail_after_a_failed_tool_and_may_write_byte_order_marks() {
    let machine = Machine::new();
    machine.ask(&machine.start("cursor", "chat"), "Is it nullable?");
    let input = format!("\u{feff}\u{feff}{}", event("postToolUseFailure", "chat", json!({})));
    assert!(finish(&mut machine.relay(&["hook", "cursor"]), &input).out.contains("nullable"));
}
