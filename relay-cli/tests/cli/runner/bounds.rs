//! Agents and checks that misbehave.

use super::{Shop, is_running};

#[test]
fn an_agent_that_prints_without_end_fills_one_log_and_holds_up_no_other() {
    let shop = Shop::with_jobs(&["loud", "a", "b"]);
    shop.script("loud", "head -c 9000000 /dev/zero | tr '\\0' .; touch ~/flooded; yes & relay jobs wait a b; exit 1");
    shop.script("a", "await flooded; touch a.txt");
    shop.work(&["--workers", "2"], 5);
    assert_eq!(shop.landed(), ["a", "b"]);
    let log = shop.log("loud", 1);
    assert!(log.len() < 8_600_000 && log.contains("The log is full"), "{}", log.len());
}

#[test]
fn an_agent_that_ignores_signals_is_ended_at_its_time_limit() {
    let shop = Shop::with_jobs(&["a"]);
    shop.script("a", "trap '' TERM INT HUP; while :; do sleep 1; done");
    shop.work(&["--time-limit", "2s"], 5);
    assert_eq!(shop.job("a")["note"], "the agent was ended at its time limit of 2s");
}

#[test]
fn a_check_that_hangs_is_ended_at_its_time_limit() {
    let shop = Shop::with_jobs(&["a"]);
    shop.configure("retries = 0");
    shop.work(&["--check", "[ ! -e a.txt ] || sleep 600", "--check-time-limit", "10s"], 5);
    assert!(shop.job("a")["note"].as_str().unwrap().contains("ended at its time limit"));
}

#[test]
#[cfg(target_os = "linux")]
fn children_that_an_agent_leaves_behind_are_ended_even_if_they_are_daemons() {
    let shop = Shop::with_jobs(&["a"]);
    shop.script(
        "a",
        "sleep 600 & echo $! >~/child
         (setsid env -i sh -c 'echo $$ >\"$0\"; exec sleep 600' ~/daemon &)
         until [ -s ~/daemon ]; do sleep 0.05; done",
    );
    shop.work(&[], 0);
    assert!(!is_running(&shop.await_line("child")) && !is_running(&shop.await_line("daemon")));
}

#[test]
fn the_agent_of_a_job_that_is_cancelled_is_ended_and_nothing_lands() {
    let shop = Shop::with_jobs(&["a", "b"]);
    shop.script("a", "touch a.txt; echo $$ >~/pid; sleep 600");
    let running = shop.start(&[]);
    let agent = shop.await_line("pid");
    shop.json(&["jobs", "cancel", "a"]);
    assert!(running.end().out.contains("it was cancelled"));
    assert_eq!((shop.landed(), is_running(&agent)), (vec!["b".to_owned()], false));
}

#[test]
fn an_agent_has_no_token_of_the_persons_and_its_log_has_no_secret() {
    let shop = Shop::with_jobs(&["a"]);
    let secret = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    shop.script("a", &format!("env >~/env; echo 'pushing with {secret}'"));
    let ran = crate::machine::finish(shop.command(&[]).env("RELAY_PERSON_TOKEN", "mine"), "");
    assert_eq!(ran.code, 0, "{ran:?}");
    assert!(!shop.read("home/env").contains("RELAY_PERSON_TOKEN"));
    let log = shop.log("a", 1);
    assert!(log.contains("pushing with") && !log.contains(&secret), "{log}");
}

#[test]
fn an_agent_that_wrecks_its_worktree_harms_no_other_job() {
    let shop = Shop::with_jobs(&["a", "b", "c"]);
    shop.script("a", "rm -rf \"$PWD\"");
    shop.script("b", "rm .git; touch b.txt");
    shop.work(&[], 5);
    assert_eq!(
        (shop.job("a")["status"].as_str(), shop.landed()),
        (Some("failed"), vec!["b".into(), "c".into()])
    );
}
