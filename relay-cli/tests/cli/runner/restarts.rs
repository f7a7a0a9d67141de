//! A runner that is stopped or killed, and the one after it.

use std::{fs::File, time::SystemTime};

use rustix::process::Signal;

use super::{Shop, is_running, signal};
use crate::machine::{Running, eventually};

const HALF_THEN_HANG: &str = "echo $run >>a.txt; [ $run = 2 ] || { echo $$ >~/pid; sleep 600; }";

#[test]
fn ctrl_c_hands_the_job_back_with_no_attempt_used_and_leaves_no_process() {
    let shop = Shop::with_jobs(&["a", "b after = ['a']"]);
    shop.script("a", HALF_THEN_HANG);
    let running = shop.start(&["--workers", "2"]);
    let agent = shop.await_line("pid");
    signal(&running, Signal::INT);
    assert_eq!((running.end().code, is_running(&agent)), (130, false));
    assert_eq!(shop.job("a")["attempts"][0]["end"], "released");
    shop.work(&[], 0);
    assert_eq!(shop.landed_file("a.txt"), "1\n2");
}

#[test]
fn the_agent_of_a_killed_runner_ends_and_its_work_is_taken_up() {
    let shop = Shop::with_jobs(&["a"]);
    shop.write("home/.config/relay/config.toml", "");
    shop.script("a", HALF_THEN_HANG);
    let running = shop.start(&[]);
    let agent = shop.await_line("pid");
    drop(running);
    eventually(|| (!is_running(&agent)).then_some(()));
    shop.work(&[], 0);
    assert_eq!(shop.landed_file("a.txt"), "1\n2");
    assert_eq!(shop.agents(), ["worker-1"]);
}

/// Starts a runner whose git does `sabotage` once, in place of the first command that has `words`.
fn start_with_a_git_that(shop: &Shop, words: &str, sabotage: &str) -> Running {
    let git = format!(
        "#!/bin/sh\nPATH=/usr/bin:/bin\ncase \"$*\" in *{words}*) if mkdir ~/struck 2>/dev/null; then {sabotage}; fi ;; esac\n\
         exec git \"$@\"\n"
    );
    shop.write("home/git", &git);
    // A copy is run, since this process's other threads may have forked with the file open.
    let install = shop.program("install").args(["-D", "../home/git", "../home/bin/git"]).status();
    assert!(install.unwrap().success());
    let path = format!("{}:/usr/bin:/bin", shop.path("home/bin").display());
    Running::start(shop.command(&["--check", "true"]).env("PATH", path))
}

/// A part of each git command that changes something for a job, in order.
const STEPS: [&str; 7] = [
    "'worktree add'*-b",
    "'add --all'",
    "'commit --quiet'",
    "commit-tree",
    "'clean --quiet'",
    "update-ref*relay/done*[0-9a-f]' '[0-9a-f]",
    "'update-ref -d'",
];

#[test]
fn a_runner_that_is_killed_just_after_any_step_lands_the_job_once() {
    for step in STEPS {
        let shop = Shop::with_jobs(&["a"]);
        shop.write("home/.config/relay/config.toml", "");
        shop.script("a", "echo a >a.txt; echo $run >>runs.txt");
        let mut killed = start_with_a_git_that(&shop, step, "git \"$@\"; kill -9 $PPID; exit");
        assert_eq!(killed.0.wait().unwrap().code(), None, "{step}");
        shop.work(&["--check", "true"], 0);
        assert_eq!(shop.landed(), ["a"], "{step}");
        assert_eq!(shop.landed_file("runs.txt").lines().count(), shop.runs("a"), "{step}");
        assert!(!shop.git_says(&["worktree", "list"]).contains("job_"), "{step}");
    }
}

#[test]
fn a_git_that_is_killed_before_or_after_any_step_costs_no_attempt() {
    for (step, sabotage) in
        STEPS.iter().flat_map(|step| [(step, "kill -9 $$"), (step, "git \"$@\"; kill -9 $$")])
    {
        let shop = Shop::with_jobs(&["a"]);
        let ran = start_with_a_git_that(&shop, step, sabotage).end();
        assert!(ran.code == 0 && shop.path("home/struck").exists(), "{step}: {ran:?}");
        assert_eq!((shop.landed(), shop.runs("a")), (vec!["a".to_owned()], 1), "{step}");
    }
}

#[test]
fn a_lock_file_that_a_killed_git_left_on_the_target_is_outlasted() {
    let shop = Shop::with_jobs(&["a"]);
    shop.git_says(&["branch", "relay/done"]);
    let lock = File::create(shop.path("shop/.git/refs/heads/relay/done.lock")).unwrap();
    lock.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    shop.work(&[], 0);
}

#[test]
fn a_runner_that_follows_stays_for_new_jobs() {
    let shop = Shop::new();
    let running = shop.start(&["--follow"]);
    for key in ["a", "b"] {
        shop.plan(&[key]);
        shop.json(&["jobs", "wait", key]);
    }
    signal(&running, Signal::TERM);
    assert_eq!((running.end().code, shop.landed().len()), (0, 2));
}
