//! Bad input, which is refused before any job is taken.

use super::Shop;
use crate::machine::finish;

#[track_caller]
fn refuses(shop: &Shop, flags: &[&str], explanation: &str) {
    finish(&mut shop.command(flags), "").assert_failed(2, explanation);
    assert_eq!(shop.job("a")["attempt"], 0);
}

#[test]
fn settings_that_cannot_work_are_refused() {
    let shop = Shop::with_jobs(&["a"]);
    let checked_out = shop.git_says(&["branch", "--show-current"]);
    refuses(&shop, &["--into", &checked_out], "is checked out in");
    for name in ["a..b", "relay", "relay/jobs/x", "HEAD"] {
        refuses(&shop, &["--into", name], "cannot be the name of the target");
    }
    refuses(
        &shop,
        &["--check", "echo It is broken; false"],
        "already fails on relay/done, so no work could land:\nIt is broken",
    );
    refuses(&shop, &["--check", " "], "the check is empty");
    refuses(&shop, &["--workers", "0"], "from 1 to 64 workers");
    refuses(&shop, &["--time-limit", "0s"], "from a second to a week");
    refuses(&shop, &["--remote", "nowhere"], "the remote cannot be reached");
    shop.run(&["work"]).assert_failed(2, "give an agent");
    finish(&mut shop.command(&["--queue", "typo"]), "")
        .assert_failed(3, "the queue typo has no jobs");
}

#[test]
fn an_agent_that_is_missing_or_cannot_begin_is_refused() {
    let shop = Shop::with_jobs(&["a"]);
    refuses(&shop, &["--agent", "clod"], "name one of claude, codex, gemini, opencode");
    refuses(&shop, &["--agent", "codex"], "npm install --global @agentclientprotocol/codex-acp");
    shop.run(&["work", "--", "./missing"]).assert_failed(2, "there is no program ./missing");
    shop.write("home/start", "signed out");
    refuses(&shop, &["--agent", "scripted"], "scripted is not signed in");
    shop.write("home/start", "crash");
    refuses(&shop, &["--agent", "scripted"], "scripted exited with 1: no such model");
}

#[test]
fn a_folder_that_work_cannot_land_in_is_refused() {
    let shop = Shop::with_jobs(&["a"]);
    shop.write("home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    refuses(&shop, &[], "set user.name and user.email");
    let shop = Shop::on(shop.0);
    std::fs::remove_dir_all(shop.path("shop/.git")).unwrap();
    refuses(&shop, &[], "not a git repository");
    shop.git_says(&["init"]);
    refuses(&shop, &[], "no commit to start from");
}
