//! `relay setup`.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::{Value, json};

use crate::{
    client::{event, text},
    machine::{Machine, finish},
};

const JSON: &str = r#"{
  // How it looks.
  "theme": "dark", /* for now */
  "big": 12345678901234567890.10,
  "hooks": {
    "SessionStart": [
      { "hooks": [{ "type": "command", "command": "notify-send relay hook" }] }
    ]
  },
  "mcpServers": {
    "other": { "command": "other" }
  }
}
"#;

const TOML: &str = r#"# My settings.
model = "big"   # for now

[mcp_servers.other]
command = 'other'

[profiles.fast]
model = "small"
"#;

const FILES: [(&str, &[(&str, &str)]); 3] = [
    ("claude", &[("home/.claude/settings.json", JSON), ("home/.claude.json", JSON)]),
    ("codex", &[("home/.codex/hooks.json", JSON), ("home/.codex/config.toml", TOML)]),
    ("gemini", &[("home/.gemini/settings.json", JSON)]),
];

const CLIENTS: [&str; 6] = ["claude", "codex", "gemini", "opencode", "pi", "cursor"];

fn changed(report: &Value) -> bool {
    report["files"].as_array().unwrap().iter().any(|file| file["changed"] == true)
}

fn parsed(machine: &Machine, path: &str) -> Value {
    serde_json::from_str(&machine.read(path)).unwrap()
}

#[test]
fn setup_can_be_repeated_and_removing_it_restores_every_byte() {
    let as_saved: [fn(&str) -> String; 2] =
        [str::to_owned, |text| format!("\u{feff}{}", text.replace('\n', "\r\n"))];
    for ((client, files), saved) in
        FILES.into_iter().flat_map(|files| as_saved.map(|saved| (files, saved)))
    {
        let machine = Machine::new();
        for (path, text) in files.iter() {
            machine.write(path, &saved(text));
        }
        let untouched =
            || files.iter().for_each(|(path, text)| assert_eq!(machine.read(path), saved(text)));

        assert!(
            machine.run(&["setup", client, "--dry-run"]).out.contains(&format!("hook {client}"))
        );
        untouched();
        assert!(changed(&machine.json(&["setup", client])));
        for (path, text) in files {
            assert!(
                machine.read(path).contains("for now")
                    && machine.read(path).len() > saved(text).len()
            );
            assert_eq!(machine.read(&format!("{path}.relay.bak")), saved(text));
        }
        assert!(!changed(&machine.json(&["setup", client])));
        assert!(changed(&machine.json(&["setup", client, "--remove"])));
        untouched();
        assert!(!changed(&machine.json(&["setup", client, "--remove"])));
    }
}

#[test]
fn the_installed_hook_runs_from_any_folder_with_the_flags_of_the_setup() {
    let machine = Machine::new();
    let flags = ["--store", "it's $HOME.db", "--workspace", "team"];
    let report = machine.json(&[&["setup", "codex"], &flags[..]].concat());
    assert!(report["next_steps"].to_string().contains("/hooks"));
    let hooks = parsed(&machine, "home/.codex/hooks.json");
    let command = text(&hooks["hooks"]["SessionStart"][0]["hooks"][0]["command"]);
    let mut shell = machine.program("sh");
    finish(shell.args(["-c", &command]).current_dir("/"), &event("SessionStart", "t1", json!({})));
    assert_eq!(machine.json(&[&["who"], &flags[..]].concat())["total"], 1);
}

#[test]
fn an_older_setup_is_changed_in_place_and_keeps_what_the_user_added() {
    let machine = Machine::new();
    let old = json!({"type": "command", "command": "/old/relay hook claude", "timeout": 99});
    let theirs = json!({"type": "command", "command": "relay hook claude && say done"});
    machine.write(
        "home/.claude/settings.json",
        &json!({"hooks": {"Stop": [{"hooks": [old, theirs]}]}}).to_string(),
    );
    let server = json!({"mcpServers": {"relay": {"command": "/old/relay", "env": {"A": "b"}}}});
    machine.write("home/.claude.json", &server.to_string());
    let stop = || parsed(&machine, "home/.claude/settings.json")["hooks"]["Stop"].take();

    machine.json(&["setup", "claude", "--tools", "core,team"]);
    assert!(!stop().to_string().contains("/old/"));
    assert_eq!(
        (&stop()[0]["hooks"][0]["timeout"], &stop()[1]["hooks"][0]["asyncRewake"]),
        (&json!(99), &json!(true))
    );
    let server = parsed(&machine, "home/.claude.json")["mcpServers"]["relay"].take();
    assert_eq!(server["args"], json!(["mcp", "--harness", "claude", "--tools", "core,team"]));
    assert_eq!(server["env"]["A"], "b");

    machine.json(&["setup", "claude", "--no-wake"]);
    assert!(!stop().to_string().contains("asyncRewake"));
    machine.json(&["setup", "claude", "--remove"]);
    assert_eq!(stop(), json!([{"hooks": [theirs]}]));
}

#[test]
fn claude_gets_a_new_waiter_however_a_turn_ends() {
    let machine = Machine::new();
    machine.json(&["setup", "claude"]);
    let hooks = parsed(&machine, "home/.claude/settings.json")["hooks"].take();
    for name in ["SessionStart", "UserPromptSubmit", "Stop", "StopFailure"] {
        assert_eq!(hooks[name][0]["hooks"][1]["asyncRewake"], true, "{name}");
    }
}

#[test]
fn a_tool_server_is_given_the_credentials_that_the_hooks_have() {
    let machine = Machine::new();
    let steps = |client| {
        let flags = ["setup", client, "--server", "http://127.0.0.1:1/workspaces/shop"];
        machine.json(&flags)["next_steps"].to_string()
    };
    assert!(steps("gemini").contains("Set `token_file`"));
    assert!(steps("codex").contains("Set RELAY_TOKEN"));
    let config = machine.read("home/.codex/config.toml");
    for variable in ["RELAY_TOKEN", "PGPASSWORD", "PGSSLMODE", "SSL_CERT_FILE"] {
        assert!(config.contains(variable), "{variable}");
    }
}

#[test]
fn a_file_that_cannot_be_understood_stops_every_change() {
    for (path, text, explanation) in [
        ("home/.codex/config.toml", "a = 1\nb = ", "config.toml, line 2"),
        ("home/.codex/config.toml", "mcp_servers = 3", "not a table"),
        ("home/.codex/config.toml", "[mcp_servers.relay]\ncommand = 'npx'", "already called relay"),
        ("home/.codex/hooks.json", "{\n\"a\": 1\n\"b\": 2}", "hooks.json, line 2"),
        ("home/.codex/hooks.json", "[]", "not a JSON object"),
        ("home/.codex/hooks.json", r#"{"hooks": {"Stop": {}}}"#, "hooks.Stop is not a list"),
        ("home/.codex/hooks.json", r#"{"hooks": {}, "hooks": {}}"#, "twice"),
    ] {
        let machine = Machine::new();
        machine.write(path, text);
        machine.run(&["setup", "codex"]).assert_failed(2, explanation);
        assert_eq!(machine.read(path), text);
        assert_eq!(fs::read_dir(machine.path("home/.codex")).unwrap().count(), 1);
    }
}

#[test]
fn codex_servers_may_be_written_in_any_of_tomls_ways() {
    for text in
        ["", "mcp_servers = { a = { command = 'a' } }", "mcp_servers.a.command = 'a'\nb = 1"]
    {
        let machine = Machine::new();
        machine.write("home/.codex/config.toml", text);
        machine.json(&["setup", "codex"]);
        let config: toml_edit::DocumentMut =
            machine.read("home/.codex/config.toml").parse().unwrap();
        assert_eq!(config["mcp_servers"]["relay"]["args"][0].as_str(), Some("mcp"));
        assert_eq!(config["mcp_servers"].get("a").is_some(), !text.is_empty());
    }
}

#[test]
fn a_linked_file_stays_linked_and_keeps_its_mode() {
    let machine = Machine::new();
    machine.write("dotfiles/gemini.json", "{}");
    fs::set_permissions(machine.path("dotfiles/gemini.json"), fs::Permissions::from_mode(0o640))
        .unwrap();
    fs::create_dir(machine.path("home/.gemini")).unwrap();
    let link = machine.path("home/.gemini/settings.json");
    std::os::unix::fs::symlink(machine.path("dotfiles/gemini.json"), &link).unwrap();
    machine.json(&["setup", "gemini"]);
    assert!(link.is_symlink() && machine.read("dotfiles/gemini.json").contains("BeforeAgent"));
    assert_eq!(link.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_project_setup_names_no_path_and_no_setup_copies_a_password() {
    let machine = Machine::new();
    machine.json(&["setup", "claude", "--project"]);
    assert_eq!(parsed(&machine, "shop/.mcp.json")["mcpServers"]["relay"]["command"], "relay");
    machine
        .run(&["setup", "claude", "--store", "postgres://me:hunter2@db/app"])
        .assert_failed(2, "password");
    machine.json(&["setup", "claude", "--remove"]);
    assert_eq!(fs::read_dir(machine.path("home")).unwrap().count(), 0);
}

#[test]
fn the_tools_are_allowed_and_shown_from_the_start() {
    let machine = Machine::new();
    for (client, path, setting) in [
        ("claude", ".claude/settings.json", "\"mcp__relay\""),
        ("claude", ".claude.json", "\"alwaysLoad\": true"),
        ("codex", ".codex/config.toml", "default_tools_approval_mode = \"approve\""),
        ("codex", ".codex/config.toml", "omit_tools_from = [\"deferred\"]"),
        ("gemini", ".gemini/settings.json", "\"trust\": true"),
        ("pi", ".pi/agent/mcp.json", "\"exposure\": \"direct\""),
    ] {
        machine.json(&["setup", client]);
        assert!(machine.read(&format!("home/{path}")).contains(setting), "{path}");
    }
}

#[test]
fn earlier_choices_are_kept_until_they_are_changed() {
    for client in CLIENTS {
        let machine = Machine::new();
        machine.json(&[
            "setup",
            client,
            "--tools",
            "core,team",
            "--no-wake",
            "--workspace",
            "ours",
        ]);
        assert!(!changed(&machine.json(&["setup", client])), "{client}");
        assert!(changed(&machine.json(&["setup", client, "--tools", "core"])), "{client}");
        let can_be_woken = ["claude", "codex"].contains(&client);
        assert_eq!(changed(&machine.json(&["setup", client, "--wake"])), can_be_woken, "{client}");
    }
}

#[test]
fn a_removal_leaves_no_file_that_setup_made_and_restores_an_empty_section() {
    let machine = Machine::new();
    let own = "{\n  \"model\": \"opus\",\n  \"hooks\": {}\n}\n";
    machine.write("home/.claude/settings.json", own);
    for client in CLIENTS {
        machine.json(&["setup", client]);
        machine.json(&["setup", client, "--remove"]);
    }
    let mut files = machine.program("find");
    assert_eq!(
        finish(files.args(["../home", "-type", "f"]), "").out,
        "../home/.claude/settings.json\n"
    );
    assert_eq!(machine.read("home/.claude/settings.json"), own);
}

#[test]
fn another_program_called_relay_is_neither_taken_nor_removed() {
    let machine = Machine::new();
    for theirs in [
        json!({"command": "./tools/relay.py"}),
        json!({"command": "/opt/relay", "args": ["--board"]}),
    ] {
        let config = json!({"mcpServers": {"relay": theirs}}).to_string();
        machine.write("shop/.mcp.json", &config);
        machine.run(&["setup", "claude", "--project"]).assert_failed(2, "already called relay");
        machine.json(&["setup", "claude", "--project", "--remove"]);
        assert_eq!(machine.read("shop/.mcp.json"), config);
    }
}

#[test]
fn an_older_hook_before_tools_comes_to_cover_edits() {
    let machine = Machine::new();
    let group = json!({"matcher": "mcp__relay__.*", "hooks": [{"type": "command", "command": "relay hook claude"}]});
    machine.write(
        "home/.claude/settings.json",
        &json!({"hooks": {"PreToolUse": [group]}}).to_string(),
    );
    machine.json(&["setup", "claude"]);
    let groups = parsed(&machine, "home/.claude/settings.json")["hooks"]["PreToolUse"].take();
    assert!(text(&groups[0]["matcher"]).contains("Write") && groups[1].is_null(), "{groups}");
}

#[test]
fn a_sandbox_is_opened_to_the_store_only_when_asked_and_is_closed_again() {
    for (client, file, text) in
        [("claude", "home/.claude/settings.json", JSON), ("codex", "home/.codex/config.toml", TOML)]
    {
        let machine = Machine::new();
        machine.write(file, text);
        let is_open = || machine.read(file).contains(".local/state/relay\"");
        assert!(
            machine.json(&["setup", client])["next_steps"].to_string().contains("--shell-writes")
        );
        assert!(!is_open());
        machine.json(&["setup", client, "--shell-writes"]);
        assert!(!changed(&machine.json(&["setup", client])) && is_open());
        machine.json(&["setup", client, "--remove"]);
        assert_eq!(machine.read(file), text);
        let in_home = ["setup", client, "--shell-writes", "--store", "~/relay.db"];
        machine.run(&in_home).assert_failed(2, "whole home folder");
    }
}

#[test]
fn opencodes_entry_is_removed_from_whichever_config_has_it() {
    let machine = Machine::new();
    machine.json(&["setup", "opencode"]);
    machine.write("home/.config/opencode/opencode.jsonc", "// Mine.\n{}\n");
    machine.json(&["setup", "opencode", "--remove"]);
    assert!(!machine.path("home/.config/opencode/opencode.json").exists());
}

#[test]
fn a_check_fails_if_a_guarded_edit_gets_through() {
    let machine = Machine::new();
    let real = env!("CARGO_BIN_EXE_relay");
    let deaf = format!("#!/bin/sh\n[ \"$1\" = hook ] || exec '{real}' \"$@\"\n");
    machine.write("bin/relay", &deaf);
    fs::set_permissions(machine.path("bin/relay"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut check = machine.relay(&["setup", "claude", "--project", "--check"]);
    let ran = finish(check.env("PATH", machine.path("bin")), "");
    assert!(ran.code == 1 && ran.out.contains("the hook let it through"), "{ran:?}");
}

#[test]
fn a_check_passes_after_setup_names_what_is_broken_and_leaves_no_session() {
    let machine = Machine::new();
    let broken = |client| {
        let ran = machine.run(&["setup", client, "--check"]);
        let lines: Vec<_> = ran.out.lines().filter(|line| line.starts_with("broken")).collect();
        assert_eq!(ran.code, i32::from(!lines.is_empty()), "{ran:?}");
        lines.join("\n")
    };
    for client in CLIENTS {
        assert!(broken(client).contains("it is missing"));
        machine.json(&["setup", client]);
        assert_eq!(broken(client).is_empty(), client != "codex", "{}", broken(client));
    }
    assert!(broken("codex").contains("trust them") && machine.handles().is_empty());
    machine.json(&["setup", "claude", "--store", "absent/relay.db"]);
    assert!(broken("claude").contains("A hook reaches the workspace"));
}
