//! Which store, workspace and config a command uses.

use crate::machine::{Machine, finish};

#[test]
fn worktrees_and_subfolders_share_a_workspace_and_a_namesake_does_not() {
    let machine = Machine::new();
    machine.write("shop/src/lib.rs", "");
    machine.write("shop/.git/worktrees/fix/commondir", "../..\n");
    machine.write("fix/.git", "gitdir: ../shop/.git/worktrees/fix\n");
    machine.write("other/shop/.git/HEAD", "");
    let workspace_of = |folder| {
        let ran = finish(machine.relay(&["init", "--json"]).current_dir(machine.path(folder)), "");
        ran.json()["workspace"].as_str().unwrap().to_owned()
    };
    let shop = workspace_of("shop");
    assert!(shop.starts_with("shop-"), "{shop}");
    assert_eq!([workspace_of("shop/src"), workspace_of("fix")], [shop.as_str(); 2]);
    assert_ne!(workspace_of("other/shop"), shop);
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_store_is_private_and_outside_the_repository() {
    use std::os::unix::fs::PermissionsExt;

    let machine = Machine::new();
    let folder = machine.path("home/.local/state/relay");
    assert_eq!(machine.json(&["init"])["store"], folder.join("relay.db").to_str().unwrap());
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
fn a_flag_beats_its_variable_which_beats_the_config() {
    let machine = Machine::new();
    machine.write("etc/relay.toml", "workspace = 'config'\nstore = 'team.db'\nname = 'Ana B'");
    let init = |variable: &str, flags: &[&str]| {
        let mut command = machine.relay(&["init", "--json", "--config", "../etc/relay.toml"]);
        finish(command.env("RELAY_WORKSPACE", variable).args(flags), "").json()
    };
    assert_eq!(init("variable", &["--workspace", "flag"])["workspace"], "flag");
    assert_eq!(init("variable", &[])["workspace"], "variable");
    assert_eq!(init("", &[])["workspace"], "config");
    assert_eq!(init("", &[])["member"]["name"], "Ana B");
    assert!(machine.path("etc/team.db").exists());
}

#[test]
fn a_mistake_in_the_config_is_named_by_its_line_without_showing_it() {
    let machine = Machine::new();
    for (text, explanation) in [
        ("\n[limits]\nmesage_chars = 1", "line 3: unknown field `mesage_chars`"),
        ("[limits]\npending_messages = -1", "line 2: invalid value"),
        ("name = 'a'\nworkspace = 'a b'", "line 2: invalid: workspace takes"),
        ("\n\nstore = postgres://me:hunter2@db", "line 3"),
    ] {
        machine.write("shop/relay.toml", text);
        let ran = machine.run(&["who", "--config", "relay.toml"]);
        ran.assert_failed(2, &format!("relay.toml, {explanation}"));
        assert!(!ran.err.contains("hunter2"));
    }
    machine.run(&["who", "--config", "absent.toml"]).assert_failed(1, "cannot read absent.toml");
}

#[test]
fn a_file_that_is_no_store_is_refused_and_kept() {
    let machine = Machine::new();
    let text = "These are my notes, and they are not a database.";
    machine.write("shop/notes.txt", text);
    machine.run(&["who", "--store", "notes.txt"]).assert_failed(7, "notes.txt");
    assert_eq!(std::fs::read_to_string(machine.path("shop/notes.txt")).unwrap(), text);
}
