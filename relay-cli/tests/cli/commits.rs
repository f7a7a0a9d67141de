//! The check of claims in git's hooks.

use std::{fs, os::unix::fs::PermissionsExt, path::Path};

use crate::{
    client::text,
    machine::{Machine, Ran, finish},
};

impl Machine {
    fn script(&self, path: &str, text: &str) {
        self.write(path, text);
        fs::set_permissions(self.path(path), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Changes a file of a checkout, and commits it. A change that is refused is taken back.
    fn commit(&self, checkout: &str, file: &str, flags: &[&str]) -> Ran {
        let before = fs::read_to_string(self.path(checkout).join(file)).unwrap_or_default();
        self.write(&format!("{checkout}/{file}"), &format!("{before}more\n"));
        let top = self.path(checkout).display().to_string();
        self.git(&["-C", &top, "add", file]);
        let ran = self.git(&[&["-C", &top, "commit", "-m", "Change"], flags].concat());
        self.git(&["-C", &top, "reset", "--hard"]);
        ran
    }

    #[track_caller]
    fn assert_checks(&self, checkout: &str) {
        assert_refused(&self.commit(checkout, "api/README", &[]));
        let free = self.commit(checkout, "free", &[]);
        assert_eq!(free.code, 0, "{free:?}");
    }

    #[track_caller]
    fn assert_no_trace_after_removal(&self) {
        self.json(&["setup", "git", "--remove"]);
        let found = finish(self.program("grep").args(["-rl", "relay setup git", "."]), "");
        assert_eq!(found.out, "");
        assert_eq!(self.commit("shop", "api/README", &[]).code, 0);
    }
}

#[track_caller]
fn assert_refused(ran: &Ran) {
    assert!(ran.code != 0 && ran.err.contains("another session guards"), "{ran:?}");
}

#[test]
fn a_commit_of_a_guarded_file_is_refused_to_all_but_its_holder() {
    let machine = Machine::new().with_repository();
    let hook = text(&machine.json(&["setup", "git"])["files"][0]["path"]);
    let holder = machine.guard(&["api"]);
    machine.git(&["mv", "api/README", "moved"]);
    let refused = machine.git(&["commit", "-m", "Move"]);
    assert_refused(&refused);
    assert!(refused.err.contains(&holder) && refused.err.contains("api/README"), "{refused:?}");

    let mut commit = machine.program("git");
    commit.args(["-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "-m", "Move"]);
    assert_eq!(finish(commit.env("CODEX_THREAD_ID", "holder"), "").code, 0);
    machine.json(&["setup", "git", "--remove"]);
    assert!(!Path::new(&hook).exists());
}

#[test]
fn no_verify_skips_the_check() {
    let machine = Machine::new().with_repository();
    machine.json(&["setup", "git"]);
    machine.guard(&["api"]);
    for flag in ["--no-verify", "-an"] {
        assert_eq!(machine.commit("shop", "api/README", &[flag]).code, 0, "{flag}");
    }
}

#[test]
fn a_commit_that_cannot_be_checked_goes_ahead_and_says_so() {
    let machine = Machine::new().with_repository();
    machine.json(&["setup", "git", "--store", "absent/relay.db"]);
    let ran = machine.commit("shop", "api/README", &[]);
    assert!(ran.code == 0 && ran.err.matches("not checked").count() == 1, "{ran:?}");
}

#[test]
fn a_merge_is_judged_by_what_its_author_changed() {
    let machine = Machine::new().with_repository();
    machine.git(&["worktree", "add", "../side"]);
    machine.commit("side", "api/README", &[]);
    machine.json(&["setup", "git"]);
    machine.guard(&["api"]);
    let clean = machine.git(&["merge", "--no-ff", "--no-edit", "side"]);
    assert!(clean.code == 0 && clean.err.contains("api/README"), "{clean:?}");

    machine.git(&["reset", "--hard", "HEAD^"]);
    machine.git(&["merge", "--no-ff", "--no-commit", "side"]);
    machine.write("shop/api/README", "Mine\n");
    assert_refused(&machine.git(&["commit", "-am", "Merge"]));
    machine.git(&["checkout", "side", "api/README"]);
    assert_eq!(machine.git(&["commit", "-am", "Merge"]).code, 0);
}

#[test]
fn a_cherry_pick_and_a_revert_are_checked_and_a_rebase_is_not() {
    let machine = Machine::new().with_repository();
    machine.git(&["worktree", "add", "../side"]);
    machine.commit("side", "api/README", &[]);
    machine.commit("shop", "api/other", &[]);
    machine.json(&["setup", "git"]);
    machine.guard(&["api"]);
    for words in
        [&["cherry-pick", "side"][..], &["revert", "--no-edit", "HEAD"], &["revert", "-e", "HEAD"]]
    {
        assert_refused(&machine.git(words));
        machine.git(&["reset", "--merge"]);
        assert_eq!(machine.git(&["status", "--short"]).out, "");
    }
    assert_eq!(machine.git(&["rebase", "side"]).code, 0);
}

#[test]
fn a_commit_in_a_submodule_is_checked() {
    let machine = Machine::new().with_repository();
    machine.add_submodule();
    machine.json(&["setup", "git"]);
    machine.guard(&["vendor/lib/src"]);
    assert_refused(&machine.commit("shop/vendor/lib", "src/tax.py", &[]));
}

#[test]
fn a_hook_of_the_users_own_is_kept() {
    let machine = Machine::new().with_repository();
    let path = "shop/.git/hooks/pre-commit";
    let own = "#!/usr/bin/env bash\nexec lint\n";
    machine.write(path, own);
    assert!(machine.json(&["setup", "git"])["next_steps"].to_string().contains("executable"));
    assert!(machine.read(path).ends_with("exit 1 # relay setup git\nexec lint\n"));
    machine.json(&["setup", "git", "--remove"]);
    assert_eq!(machine.read(path), own);

    machine.script(path, "#!/usr/bin/perl\nprint STDERR 'Linted';\n");
    machine.json(&["setup", "git"]);
    machine.guard(&["api"]);
    machine.assert_checks("shop");
    assert_eq!(machine.commit("shop", "free", &[]).err, "Linted");
}

#[test]
fn hooks_that_others_share_still_run_and_are_not_changed() {
    for (scope, folder, setting) in
        [("--local", "shop/.hooks", ".hooks"), ("--global", "home/hooks", "~/hooks")]
    {
        let machine = Machine::new().with_repository();
        let own = "#!/bin/sh\necho Theirs >&2\n";
        machine.script(&format!("{folder}/commit-msg"), own);
        machine.script(&format!("{folder}/pre-commit"), own);
        machine.git(&["add", "."]);
        machine.git(&["commit", "-m", "Hooks"]);
        machine.git(&["config", scope, "core.hooksPath", setting]);
        machine.json(&["setup", "git"]);
        assert_eq!(machine.read(&format!("{folder}/pre-commit")), own);
        assert_eq!(machine.git(&["status", "--short"]).out, "");

        // As husky does on each install.
        machine.git(&["config", scope, "core.hooksPath", setting]);
        machine.git(&["worktree", "add", "../other"]);
        machine.guard(&["api"]);
        for checkout in ["shop", "other"] {
            machine.assert_checks(checkout);
            assert_eq!(machine.commit(checkout, "free", &[]).err, "Theirs\nTheirs\n");
        }
        assert_eq!(machine.run(&["setup", "git", "--check"]).code, 0);
        machine.assert_no_trace_after_removal();
    }
}

#[test]
fn the_check_outlasts_a_hook_manager_that_takes_its_place() {
    for (moved, generated) in
        [("old", "# call_lefthook"), ("legacy", "# File generated by pre-commit")]
    {
        let machine = Machine::new().with_repository();
        machine.json(&["setup", "git"]);
        let hook = machine.path("shop/.git/hooks/pre-commit");
        fs::rename(&hook, hook.with_extension(moved)).unwrap();
        let generated = format!("#!/bin/sh\n{generated}\n");
        machine.script("shop/.git/hooks/pre-commit", &generated);
        machine.guard(&["api"]);
        machine.assert_checks("shop");

        machine.json(&["setup", "git"]);
        assert_eq!(machine.read("shop/.git/hooks/pre-commit"), generated);
        assert_eq!(machine.path("shop/lefthook-local.yml").exists(), moved == "old");
        assert_eq!(machine.git(&["status", "--short"]).out, "");
        machine.assert_no_trace_after_removal();
    }
}

#[test]
fn every_worktree_gets_lefthooks_job_though_lefthook_is_not_installed_yet() {
    let machine = Machine::new().with_repository();
    machine.write("shop/lefthook.yml", "pre-commit:\nprepare-commit-msg:\n");
    machine.git(&["worktree", "add", "../earlier"]);
    machine.json(&["setup", "git"]);
    machine.git(&["worktree", "add", "../later"]);
    assert_eq!(machine.read("shop/.git/relay/lefthook.yml").matches("claims check").count(), 2);
    for worktree in ["shop", "earlier", "later"] {
        let local = machine.read(&format!("{worktree}/lefthook-local.yml"));
        assert!(machine.path(worktree).join(local.split('"').nth(1).unwrap()).is_file(), "{local}");
    }
    assert_eq!(machine.run(&["setup", "git", "--check"]).code, 0);
    machine.assert_no_trace_after_removal();
    assert!(!machine.path("later/lefthook-local.yml").exists());
}

#[test]
fn the_check_outlasts_a_husky_that_is_added_later() {
    let machine = Machine::new().with_repository();
    machine.json(&["setup", "git"]);
    assert_eq!(machine.git(&["config", "core.hooksPath"]).out, "");
    machine.script("shop/.husky/_/pre-commit", "#!/bin/sh\necho Theirs >&2\n");
    machine.git(&["config", "core.hooksPath", ".husky/_"]);
    machine.guard(&["api"]);
    machine.assert_checks("shop");
    assert_eq!(machine.commit("shop", "free", &[]).err, "Theirs\n");
    machine.assert_no_trace_after_removal();
}

#[test]
fn the_hooks_of_a_repository_that_is_moved_still_run_in_every_worktree() {
    let machine = Machine::new().with_repository();
    machine.git(&["config", "core.hooksPath", ".hooks"]);
    machine.json(&["setup", "git"]);
    machine.guard(&["api"]);
    fs::rename(machine.path("shop"), machine.path("moved")).unwrap();
    fs::create_dir(machine.path("shop")).unwrap();
    machine.assert_checks("moved");
    machine.git(&["-C", "../moved", "worktree", "add", "../other"]);
    machine.assert_checks("other");
}

#[test]
fn the_trial_commit_shows_whether_git_refuses_and_leaves_nothing() {
    let machine = Machine::new().with_repository();
    let trial = || {
        let out = machine.run(&["setup", "git", "--check"]).out;
        out.lines().find(|line| line.contains("A guarded commit")).unwrap().to_owned()
    };
    let state = || {
        ["log --all", "status", "worktree list"]
            .map(|it| machine.git(&Vec::from_iter(it.split(' '))).out)
    };
    let before = state();
    assert!(trial().contains("git let it through"));
    machine.json(&["setup", "git"]);
    assert!(trial().starts_with("ok"));
    assert_eq!(state(), before);
    assert_eq!(machine.run(&["setup", "git", "--check"]).code, 0);
}
