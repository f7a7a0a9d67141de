//! From a plan to the target.

use super::Shop;
use crate::{
    machine::{Machine, eventually, finish},
    remote::{laptop, serve},
};

#[test]
fn a_job_starts_from_the_work_of_those_before_it_and_the_checkout_is_untouched() {
    let shop = Shop::with_jobs(&["second after = ['first']", "first", "other"]);
    shop.script("first", "echo one >first.txt; echo 'Wrote one.'");
    shop.script("second", "cp first.txt second.txt");
    shop.write("shop/api/README", "An edit of my own");
    shop.git_says(&["add", "."]);
    let checkout = || {
        ["status -sb", "rev-parse HEAD", "diff --cached"]
            .map(|words| shop.git_says(&Vec::from_iter(words.split(' '))))
    };
    let before = checkout();

    shop.work(&["--workers", "3", "--check", "test -e api/README"], 0);
    assert_eq!(shop.landed_file("second.txt"), "one");
    assert_eq!((shop.landed().len(), shop.landed_file("api/README").as_str()), (3, ""));
    assert_eq!(
        shop.given("second", 1)["earlier"][0]["evidence"].as_str().unwrap().lines().next(),
        Some("Wrote one.")
    );
    assert_eq!(shop.job("second")["attempt"], 1);
    assert_eq!(checkout(), before);
    assert_eq!(shop.git_says(&["branch", "--list", "relay/jobs/*"]), "");
    assert!(!shop.git_says(&["worktree", "list"]).contains("job_"));
}

#[test]
fn a_failed_check_goes_back_with_its_output_and_never_reaches_the_target() {
    let shop = Shop::with_jobs(&["a"]);
    shop.script("a", "if [ $run = 1 ]; then touch bug; else rm bug; fi; touch a$run");
    shop.work(&["--check", "! ls bug"], 0);
    let feedback = &shop.given("a", 2)["feedback"];
    assert_eq!(feedback["kind"], "check_failed");
    assert!(
        feedback["text"].as_str().unwrap().ends_with("bug\nThe check exited with 1."),
        "{feedback}"
    );
    assert_eq!(shop.git_says(&["ls-tree", "--name-only", "relay/done"]), "a1\na2\napi");
    assert_eq!(shop.git_says(&["reflog", "relay/done"]).lines().count(), 2);
}

#[test]
fn work_that_keeps_failing_its_check_fails_and_is_kept_on_its_branch() {
    let shop = Shop::with_jobs(&["a", "b after = ['a']"]);
    let ran = shop.work(&["--check", "! ls a.txt"], 5);
    assert_eq!((shop.runs("a"), shop.landed().len()), (4, 0));
    assert!(ran.out.contains("Waiting for you") && ran.out.contains("stuck"), "{}", ran.out);
    let branch = format!("relay/jobs/a-{}", shop.job("a")["id"].as_str().unwrap());
    assert_eq!(shop.git_says(&["show", &format!("{branch}:a.txt")]), "a\na\na\na");
}

#[test]
fn two_jobs_that_each_pass_and_fail_together_do_not_both_land() {
    let shop = Shop::with_jobs(&["a", "b"]);
    // Both pass their first check before either lands.
    let check = r#"if [ -e a.txt ] && [ -e b.txt ]; then exit 1; fi
        for key in a b; do [ ! -e $key.txt ] || touch ~/$key.checked; done
        until [ ! -e a.txt -a ! -e b.txt ] || [ -e ~/a.checked -a -e ~/b.checked ]; do sleep 0.05; done"#;
    shop.work(&["--workers", "2", "--check", check], 5);
    assert_eq!(shop.landed().len(), 1);
}

#[test]
fn a_conflict_is_left_in_the_worktree_and_its_markers_never_land() {
    let shop = Shop::with_jobs(&["a", "b"]);
    shop.script("a", "await b.runs; echo a >same.txt");
    shop.script(
        "b",
        "case $run in
           1) relay jobs wait a; echo b >same.txt ;;
           2) cp same.txt ~/seen; git add . ;;
           3) printf 'a\\nb\\n' >same.txt ;;
         esac",
    );
    shop.work(&["--workers", "2"], 0);
    assert!(shop.read("home/seen").starts_with("<<<<<<< "));
    assert_eq!(shop.given("b", 2)["conflicts"][0], "same.txt");
    assert_eq!(shop.given("b", 3)["feedback"]["kind"], "conflict");
    assert_eq!(shop.landed_file("same.txt"), "a\nb");
}

#[test]
fn work_that_asks_for_review_lands_only_once_accepted_and_as_it_was_read() {
    let shop = Shop::with_jobs(&["a review = true"]);
    let ran = shop.work(&[], 5);
    assert!(ran.out.contains("waits for review on relay/jobs/a-job_"), "{}", ran.out);
    assert_eq!(shop.at_terminal(&["jobs", "revise", "a", "--note", "Once more"]).code, 0);
    shop.work(&[], 5);
    assert_eq!((shop.given("a", 2)["note"].as_str(), shop.landed().len()), (Some("Once more"), 0));

    let accepted = shop.at_terminal(&["jobs", "accept", "a"]);
    assert_eq!(accepted.code, 0);
    assert!(accepted.err.contains("`relay work` lands it"), "{accepted:?}");
    shop.work(&[], 0);
    assert_eq!((shop.runs("a"), shop.landed_file("a.txt").as_str()), (2, "a\na"));
}

#[test]
fn an_agents_own_submit_does_not_get_round_the_check() {
    let shop = Shop::with_jobs(&["a"]);
    shop.configure("retries = 0");
    shop.script("a", "touch bug; relay jobs submit 'All is well'");
    shop.work(&["--check", "! ls bug"], 5);
    assert_eq!((shop.job("a")["status"].as_str(), shop.landed().len()), (Some("failed"), 0));
}

#[test]
fn an_agent_that_switches_branch_gets_no_commit_onto_that_branch() {
    let shop = Shop::with_jobs(&["a"]);
    shop.git_says(&["branch", "mine"]);
    shop.script("a", "git checkout -q mine; touch a.txt");
    shop.work(&[], 0);
    assert_eq!(shop.landed(), ["a"]);
    assert_eq!(shop.git_says(&["rev-parse", "mine"]), shop.git_says(&["rev-parse", "HEAD"]));
}

#[test]
fn a_blocked_job_goes_on_from_its_uncommitted_work_with_the_answer() {
    let shop = Shop::with_jobs(&["a"]);
    shop.script("a", "echo $run >>a.txt; [ $run = 2 ] || relay jobs block 'Tea or coffee?'");
    assert!(shop.work(&[], 5).out.contains("Tea or coffee?"));
    shop.answer_the_question("Tea");
    shop.work(&[], 0);
    assert_eq!(shop.given("a", 2)["answers"][0]["answer"], "Tea");
    assert_eq!(shop.landed_file("a.txt"), "1\n2");
}

#[test]
fn a_job_that_was_split_comes_back_with_the_work_of_its_parts() {
    let shop = Shop::with_jobs(&["a"]);
    shop.script("a", "if [ $run = 1 ]; then relay jobs split 'One part' 'Another part'; else ls part* | wc -l >a.txt; fi");
    shop.script("", "touch part$$");
    shop.work(&["--workers", "2"], 0);
    assert_eq!((shop.landed_file("a.txt").trim(), shop.landed().len()), ("2", 3));
}

#[test]
fn each_back_off_is_said_and_the_last_failure_promises_no_retry() {
    let shop = Shop::with_jobs(&["a"]);
    shop.write("home/.config/relay/config.toml", "[limits]\njob_backoff_seconds = 1");
    shop.script("a", "exit 1");
    let ran = shop.work(&[], 5);
    let count = |words| ran.out.matches(words).count();
    assert_eq!((count("failed: "), count("is then tried again")), (3, 2), "{}", ran.out);
}

#[test]
fn a_usage_limit_is_waited_out_and_uses_no_attempt() {
    let shop = Shop::with_jobs(&["a"]);
    shop.configure("rest = '1s'");
    shop.script("a", "touch a.txt; [ $run = 2 ] || exit 75");
    shop.work(&[], 0);
    assert_eq!(shop.job("a")["attempts"][0]["end"], "snoozed");
}

#[test]
fn a_change_to_a_file_that_another_job_guards_goes_back() {
    for workspace in ["", "workspace = 'named'"] {
        let shop = Shop::new();
        shop.write("home/.config/relay/config.toml", workspace);
        shop.plan(&["a resources = ['api/**']", "b"]);
        shop.script("a", "await b.2.json");
        let odd =
            "odd='api/a, b: *?.txt'; if [ $run = 1 ]; then touch \"$odd\"; else rm \"$odd\"; fi";
        shop.script("b", &format!("await a.runs; touch b.txt; {odd}"));
        shop.work(&["--workers", "2"], 0);
        assert_eq!(shop.given("b", 2)["feedback"]["kind"], "guarded");
    }
}

#[test]
fn a_jobs_text_reaches_no_shell_and_no_terminal_as_anything_but_text() {
    let shop = Shop::new();
    let title = "--amend $(touch ~/ran) `touch ~/ran` \u{202e}";
    shop.json(&["jobs", "add", "--key", "x..y.lock", "--", title]);
    let ran = shop.work(&[], 0);
    assert!(!shop.path("home/ran").exists() && !ran.out.contains('\u{202e}'), "{}", ran.out);
    assert_eq!(shop.landed(), ["x..y.lock"]);
}

#[test]
fn a_target_that_the_person_checks_out_meanwhile_waits_for_them() {
    let shop = Shop::with_jobs(&["a"]);
    shop.script("a", "await go; touch a.txt");
    let running = shop.start(&[]);
    shop.await_line("a.runs");
    shop.git_says(&["checkout", "relay/done"]);
    shop.write("home/go", "");
    eventually(|| shop.job("a")["accepted"].as_bool());
    assert_eq!(shop.git_says(&["status", "--porcelain"]), "");
    assert_eq!(shop.landed().len(), 0);
    shop.git_says(&["checkout", "-"]);
    assert_eq!((running.end().code, shop.landed().len()), (0, 1));
}

#[test]
fn two_runners_share_a_repository() {
    let shop = Shop::with_jobs(&["a", "b", "c", "d", "e", "f"]);
    shop.script("a", "await b.runs; touch a.txt");
    let runners = [shop.start(&["--check", "true"]), shop.start(&["--check", "true"])];
    assert_eq!(runners.map(|runner| runner.end().code), [0, 0]);
    assert_eq!(shop.landed().len(), 6);
    assert_ne!(shop.job("a")["attempts"][0]["handle"], shop.job("b")["attempts"][0]["handle"]);
}

/// A repository, and two machines of one member that have it as their remote.
fn two_machines(url: &str, owner: &serde_json::Value) -> (Shop, [Shop; 2]) {
    let origin = Shop::on(Machine::new().with_repository());
    let remote = origin.path("shop").display().to_string();
    let machines = [(); 2].map(|()| {
        let shop = Shop::on(laptop(url, owner));
        for words in
            [&["init"][..], &["remote", "add", "origin", &remote], &["pull", "origin", "HEAD"]]
        {
            shop.git_says(words);
        }
        shop
    });
    (origin, machines)
}

#[test]
fn a_worker_that_has_lost_its_job_does_not_push_over_the_next_ones_work() {
    let (_server, _host, url, owner) = serve();
    let (origin, [first, second]) = two_machines(&url, &owner);
    first.plan(&["a review = true"]);
    first.script("a", "echo old >a.txt; relay jobs block 'Go on?'; echo >~/blocked; await late");
    let late = first.start(&["--remote", "origin"]);
    first.await_line("blocked");
    first.answer_the_question("Yes");
    second.work(&["--remote", "origin"], 5);
    first.write("home/late", "");
    assert_eq!(late.end().code, 5);
    let branch = origin.git_says(&["branch", "--list", "relay/jobs/*"]);
    assert_eq!(origin.git_says(&["show", &format!("{}:a.txt", branch.trim())]), "a");
}

#[test]
fn a_job_goes_on_from_one_machine_to_another_through_a_server_and_a_remote() {
    let (_server, _host, url, owner) = serve();
    let (origin, [first, second]) = two_machines(&url, &owner);
    first.plan(&["a", "b after = ['a']"]);
    first.script("a", "echo first >>a.txt; relay jobs block 'Go on?'");
    first.work(&["--remote", "origin"], 5);
    first.answer_the_question("Yes");
    second.work(&["--remote", "origin"], 0);
    assert_eq!(
        (origin.landed(), origin.landed_file("a.txt").as_str()),
        (vec!["a".into(), "b".into()], "first\na")
    );
    assert_eq!(origin.git_says(&["branch", "--list", "relay/jobs/*"]), "");
}

#[test]
fn another_members_job_is_taken_only_when_the_person_says_so() {
    let (_server, _host, url, owner) = serve();
    let ana = Shop::on(laptop(&url, &owner).with_repository());
    let link = ana.json(&["invite"])["join_url"].as_str().unwrap().to_owned();
    let bo = Shop::on(laptop(&url, &Machine::new().json(&["join", &link, "--name", "Bo"])));
    bo.plan(&["a"]);
    ana.work(&[], 5);
    assert_eq!(bo.job("a")["attempt"], 0);
    ana.work(&["--any-member"], 0);
}

#[test]
fn commits_land_though_the_agent_has_left_them_for_an_older_one() {
    let shop = Shop::with_jobs(&["a"]);
    let script =
        "echo new >a.txt; git add .; git commit -qm New; git checkout -q HEAD~; echo b >b.txt";
    shop.script("a", script);
    shop.work(&[], 0);
    assert_eq!([shop.landed_file("a.txt"), shop.landed_file("b.txt")], ["new", "b"]);
}

#[test]
fn work_that_conflicts_with_the_commits_that_the_agent_left_goes_back_to_it() {
    let shop = Shop::with_jobs(&["a"]);
    let first =
        "echo one >a.txt; git add .; git commit -qm One; git checkout -q HEAD~; echo two >a.txt";
    shop.script("a", &format!("if [ $run = 1 ]; then {first}; else echo both >a.txt; fi"));
    shop.work(&[], 0);
    assert_eq!(shop.given("a", 2)["conflicts"][0], "a.txt");
    assert_eq!(shop.landed_file("a.txt"), "both");
}

#[test]
fn a_repository_within_the_work_goes_back_until_its_files_can_land() {
    let shop = Shop::with_jobs(&["a"]);
    let script = "case $run in
        1) git init -q app; cd app; echo code >main; git add .; git commit -qm Start;;
        2) rm -rf app/.git;;
        3) git rm -q --cached app;;
        esac";
    shop.script("a", script);
    shop.work(&[], 0);
    assert_eq!((shop.runs("a"), shop.landed_file("app/main").as_str()), (3, "code"));
}

#[test]
fn a_guard_holds_though_the_worker_cannot_see_its_holder() {
    let shop = Shop::with_jobs(&["a"]);
    shop.configure("retries = 0");
    let holder = |words: &[&str]| {
        let ran = finish(shop.relay(words).env("CODEX_THREAD_ID", "c1"), "");
        assert_eq!(ran.code, 0, "{ran:?}");
    };
    let start = r#"{"session_id": "c1", "hook_event_name": "SessionStart"}"#;
    finish(&mut shop.relay(&["hook", "codex"]), start);
    holder(&["claims", "acquire", "--guarded", "a.txt"]);
    let handle = shop.agents().remove(0);
    let alone = ["team", "scope", handle.as_str().unwrap(), "--preset", "parent"];
    let scoped = shop.at_terminal(&alone);
    assert_eq!(scoped.code, 0, "{scoped:?}");
    shop.work(&[], 5);
    assert!(shop.job("a")["note"].as_str().unwrap().contains("guarded file"));
}

#[test]
fn the_diff_for_a_reviewer_keeps_the_blank_lines_that_end_it() {
    let shop = Shop::with_jobs(&["a review = true"]);
    shop.write("shop/list", "one\n\n");
    shop.git_says(&["add", "list"]);
    shop.git_says(&["commit", "-m", "List"]);
    shop.script("a", "printf 'two\\n\\n' >list");
    shop.work(&[], 5);
    let id = shop.job("a")["attachments"][0]["id"].clone();
    let diff = shop.run(&["attachment", id.as_str().unwrap()]).out;
    assert!(diff.ends_with("+two\n \n"), "{diff:?}");
}

#[test]
fn a_run_whose_reader_has_gone_still_ends_with_its_verdict() {
    let shop = Shop::with_jobs(&["a"]);
    shop.script("a", "exit 1");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert_eq!(shop.command(&[]).stdout(writer).output().unwrap().status.code(), Some(5));
}

#[test]
fn a_worktree_within_the_work_goes_back_and_a_submodule_lands() {
    let shop = Shop::with_jobs(&["a"]);
    let script = "case $run in
        1) git worktree add -q --detach inner;;
        2) git rm -q --cached inner; git worktree remove inner
           git clone -q \"$HOME/../shop\" library
           git -c protocol.file.allow=always submodule add -q \"$HOME/../shop\" library;;
        esac";
    shop.script("a", script);
    shop.work(&[], 0);
    assert_eq!(shop.runs("a"), 2);
    assert!(shop.landed_file(".gitmodules").contains("library"));
}

#[test]
fn a_merge_that_was_left_open_does_not_keep_another_machines_work_out() {
    let (_server, _host, url, owner) = serve();
    let (origin, [first, second]) = two_machines(&url, &owner);
    first.plan(&["a"]);
    let leave_open = "git checkout -q --detach; echo x >clash; git add .; git commit -qm X; x=$(git rev-parse HEAD)
        git checkout -q -; echo y >clash; git add .; git commit -qm Y; git merge $x; relay jobs block 'Go on?'";
    let later = "2) relay jobs block 'Which side?';; *) echo both >clash;;";
    first.script("a", &format!("case $run in 1) {leave_open};; {later} esac"));
    second.script("a", "echo second >b.txt; relay jobs block 'And now?'");
    for machine in [&first, &second, &first] {
        machine.work(&["--remote", "origin"], 5);
        machine.answer_the_question("Yes");
    }
    let log = first.log("a", 3);
    assert!(log.contains("stays on this machine, since it lacks what another machine"), "{log}");
    first.work(&["--remote", "origin"], 0);
    assert_eq!([origin.landed_file("clash"), origin.landed_file("b.txt")], ["both", "second"]);
}
