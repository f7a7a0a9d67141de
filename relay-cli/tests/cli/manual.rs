//! Runs the commands with which pages of the manual open, as they are written there.

use std::path::Path;

use crate::machine::{Machine, Ran, finish};

/// Runs the first block of shell of a page.
#[track_caller]
fn follow(machine: &Machine, page: &str) -> Ran {
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(page);
    let page = std::fs::read_to_string(page).unwrap();
    let commands = page.split_once("```sh\n").unwrap().1.split_once("```").unwrap().0;
    let programs = Path::new(env!("CARGO_BIN_EXE_relay")).parent().unwrap();
    let mut shell = machine.program("bash");
    shell.args(["-e", "-o", "pipefail", "-c", commands]);
    let ran = finish(shell.env("PATH", format!("{}:/usr/bin:/bin", programs.display())), "");
    assert_eq!(ran.code, 0, "{ran:?}");
    ran
}

#[test]
fn the_command_lines_page_sends_a_note_and_adds_a_job() {
    let printed = follow(&Machine::new(), "cli.md").out;
    assert!(printed.contains("Main is frozen") && printed.contains("Add tenant_id"), "{printed}");
}

#[test]
fn the_upkeep_page_moves_a_workspace() {
    let machine = Machine::new();
    machine.json(&["--store", "old.db", "--workspace", "shop", "send", "Moved along"]);
    assert!(follow(&machine, "upkeep.md").out.contains("sound"));
    let moved = machine.run(&["--store", "new.db", "--workspace", "shop", "messages"]);
    assert!(moved.out.contains("Moved along"), "{moved:?}");
}
