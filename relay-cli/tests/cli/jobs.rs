//! A plan, from `apply` to `report`, and workers in a shell.

use serde_json::json;

use crate::machine::*;

const PLAN: &str = r#"# Tenants
[[job]]
key = "logins"
title = "Scope logins by tenant"
after = ["schema"]

[[job]]
key = "schema"
title = "Add tenant_id"
resources = ["migrations/**"]
"#;

fn with_plan() -> Machine {
    let machine = Machine::new();
    machine.write("shop/plan.toml", PLAN);
    assert!(machine.run(&["jobs", "apply", "plan.toml"]).out.ends_with("2 added.\n"));
    machine
}

/// Runs `relay jobs` as a worker of this name.
fn work(machine: &Machine, worker: &str, arguments: &[&str]) -> Ran {
    finish(machine.relay(&[&["jobs"], arguments].concat()).env("RELAY_WORKER", worker), "")
}

fn status(machine: &Machine, key: &str) -> serde_json::Value {
    machine.json(&["jobs", key])["job"]["status"].take()
}

#[test]
fn a_plan_applied_again_says_what_changed() {
    let machine = with_plan();
    machine.write(
        "shop/plan.toml",
        &format!("{PLAN}priority = 0\n[[job]]\nkey = 'new'\ntitle = 'New'"),
    );
    let dry = machine.run(&["jobs", "apply", "plan.toml", "--dry-run"]).out;
    assert!(
        dry.contains("schema  changed  priority") && dry.contains("nothing was stored"),
        "{dry}"
    );
    assert!(
        machine
            .run(&["jobs", "apply", "plan.toml"])
            .out
            .ends_with("1 added, 1 changed, 1 unchanged.\n")
    );
    assert_eq!(machine.run(&["jobs", "apply", "plan.toml"]).out, "3 unchanged.\n");
}

#[test]
fn a_plan_saved_on_windows_is_the_same_plan() {
    let machine = Machine::new();
    let plan = format!("{PLAN}description = \"\"\"\nOne\nTwo\"\"\"\n");
    machine.write("shop/plan.toml", &plan);
    machine.json(&["jobs", "apply", "plan.toml"]);
    machine.write("shop/plan.toml", &format!("\u{feff}{}", plan.replace('\n', "\r\n")));
    assert_eq!(machine.run(&["jobs", "apply", "plan.toml"]).out, "2 unchanged.\n");
}

#[test]
fn a_table_takes_every_field_that_add_does() {
    let machine = Machine::new();
    let critic = machine.start("codex", "t1");
    machine.write("shop/plans/spec.md", "The spec");
    let plan = format!(
        "[[job]]\nkey = 'a'\ntitle = 'A'\ndescription = 'D'\ncriteria = 'C'\nqueue = 'api'\npriority = 1\n\
         resources = 'src/'\nlabels = ['db']\nreviewer = '{critic}'\nnot_before = 2099-01-01T09:00:00Z\n\
         attach = 'spec.md'\n[job.data]\nticket = 41"
    );
    machine.write("shop/plans/plan.toml", &plan);
    machine.json(&["jobs", "apply", "plans/plan.toml"]);
    let job = machine.json(&["jobs", "a"])["job"].take();
    assert_eq!(
        json!([
            job["resources"],
            job["data"],
            job["not_before"],
            job["attachments"][0]["name"],
            job["review"]
        ]),
        json!([["file:src/**"], {"ticket": 41}, "2099-01-01T09:00:00Z", "spec.md", true])
    );
}

#[test]
fn a_bad_plan_is_refused_with_its_job_its_field_and_its_line() {
    let machine = Machine::new();
    for (more, said) in [
        ("after = ['logins']", "line 5: job \"logins\": after makes a cycle"),
        ("after = ['nothing']", "line 11: job \"schema\": there is no job \"nothing\""),
        (
            "[[job]]\ntitle = 'Again'\nkey = 'logins'",
            "line 13: job \"logins\": key is given to two",
        ),
        ("priority = 'high'", "line 11: job \"schema\": priority: invalid type"),
        ("priority = 7", "line 11: job \"schema\": priority"),
        ("depends = []", "line 11: job \"schema\": depends: unknown field"),
        ("attach = ['absent']", "line 11: job \"schema\": attach: cannot attach"),
        ("[[job]]\nkey = 'untitled'", "line 11: job \"untitled\": missing field `title`"),
        ("[[job]]\ntitle = 'No key'", "line 11: job 3: key is needed"),
        ("[[jobs]]", "line 11: \"jobs\" does not belong here"),
        ("criteria = ", "line 11:"),
    ] {
        machine.write("shop/plan.toml", &format!("{PLAN}{more}"));
        machine
            .run(&["jobs", "apply", "plan.toml"])
            .assert_failed(2, &format!("plan.toml, {said}"));
    }
    assert_eq!(machine.json(&["jobs"])["jobs"], json!([]));
}

#[test]
fn a_script_works_through_a_plan_with_no_job_id() {
    let machine = with_plan();
    assert!(work(&machine, "w", &["take"]).out.contains("Add tenant_id"));
    assert_eq!(work(&machine, "other", &["take"]).code, 3);
    assert_eq!(work(&machine, "w", &["progress", "Half", "way"]).out, "It is taken.\n");
    let next = work(&machine, "w", &["submit", "It", "migrates", "--next"]).out;
    assert!(next.contains("Scope logins") && next.contains("│ It migrates"), "{next}");
    assert_eq!(work(&machine, "w", &["submit", "logins", "Green"]).out, "It is done.\n");
    work(&machine, "w", &["take", "--wait"]).assert_failed(3, "Every job has ended");
    assert_eq!(machine.run(&["jobs", "wait"]).code, 0);
}

#[test]
fn a_script_can_end_a_job_in_each_way() {
    for (step, standing) in [
        (&["release"][..], "ready"),
        (&["fail", "No", "database"], "ready"),
        (&["block", "Nullable?", "--option", "Yes", "--option", "No"], "blocked"),
        (&["split", "Add it", "Fill it"], "waiting"),
        (&["snooze"], "waiting"),
        (&["snooze", "2h"], "waiting"),
    ] {
        let machine = with_plan();
        work(&machine, "w", &["take"]);
        assert_eq!(work(&machine, "w", step).out, format!("It is {standing}.\n"), "{step:?}");
    }
}

#[test]
fn a_take_and_a_lead_both_wait() {
    let machine = with_plan();
    work(&machine, "first", &["take"]);
    let lead = Running::start(&mut machine.relay(&["jobs", "wait", "schema"]));
    let second =
        Running::start(&mut machine.relay(&["jobs", "take", "--wait", "--worker", "second"]));
    assert_eq!(machine.run(&["jobs", "wait", "schema", "--timeout", "1s"]).code, 6);
    work(&machine, "first", &["submit", "It migrates"]);
    assert!(second.end().out.contains("Scope logins"));
    assert_eq!(lead.end().code, 0);
}

#[test]
fn a_command_takes_several_jobs_and_reads_none_as_a_note() {
    let machine = with_plan();
    machine.run(&["jobs", "cancel", "schema", "loginz"]).assert_failed(3, "Nothing was changed");
    assert_eq!(status(&machine, "schema"), "ready");
    let cancelled = machine.run(&["jobs", "cancel", "schema", "logins", "Not this week"]).out;
    assert_eq!(cancelled, "schema is cancelled.\nlogins is cancelled.\n");
    assert_eq!(machine.json(&["jobs", "logins"])["job"]["note"], "Not this week");
    assert_eq!(machine.run(&["jobs", "reopen", "logins"]).out, "It is stuck.\n");
    assert_eq!(machine.run(&["jobs", "wait"]).code, 1);
    assert_eq!(machine.run(&["jobs", "edit", "logins", "--after", ""]).out, "It is ready.\n");
}

#[test]
fn a_person_cannot_accept_a_submission_that_they_have_not_read() {
    let machine = with_plan();
    machine.json(&["jobs", "edit", "schema", "--review"]);
    work(&machine, "w", &["take"]);
    work(&machine, "w", &["submit", "One"]);
    machine.json(&["jobs", "revise", "schema"]);
    work(&machine, "w", &["submit", "Two"]);
    machine
        .run(&["jobs", "accept", "schema", "--submission", "1"])
        .assert_failed(5, "submission 2");
    assert_eq!(
        machine.run(&["jobs", "accept", "schema", "--submission", "2"]).out,
        "It is done.\n"
    );
}

#[test]
fn a_queue_is_paused_and_resumed() {
    let machine = with_plan();
    assert!(machine.run(&["jobs", "queue", "--pause", "--budget", "5"]).out.contains("paused"));
    work(&machine, "w", &["take"]).assert_failed(3, "paused");
    machine.json(&["jobs", "queue", "default", "--resume"]);
    assert_eq!(machine.json(&["jobs", "queue"])["queues"][0]["budget"], 5.0);
    assert_eq!(work(&machine, "w", &["take"]).code, 0);
}

#[test]
fn the_morning_after_says_what_failed_why_and_at_what_cost() {
    let machine = with_plan();
    for (worker, why) in [("a", "No database"), ("b", "Still none"), ("c", "None at all")] {
        work(&machine, worker, &["take", "schema"]);
        work(
            &machine,
            worker,
            &["fail", why, "--tokens-in", "1000", "--tokens-out", "50", "--cost", "0.25"],
        );
    }
    let screen = machine.run(&["status"]).out;
    assert!(screen.starts_with("Waiting for you: 1 message"), "{screen}");
    for part in ["relay jobs retry schema", "2 jobs: 1 failed, 1 stuck"] {
        assert!(screen.contains(part), "{screen}");
    }
    let report = machine.run(&["jobs", "report"]).out;
    for part in [
        "tokens 3000 in, 150 out; cost 0.75",
        "Attempt 2 by b",
        "│ Still none",
        "schema, which failed",
    ] {
        assert!(report.contains(part), "{report}");
    }
}

#[test]
fn an_agent_that_stops_with_a_job_is_reminded_once_and_its_error_is_shown() {
    let machine = with_plan();
    let agent = machine.start("claude", "c1");
    machine.hook("claude", "UserPromptSubmit", "c1", json!({"prompt": "Go"}));
    machine.json(&["--as", &agent, "jobs", "take"]);
    let stop = || format!("{:?}", machine.hook("claude", "Stop", "c1", json!({})));
    assert!(stop().contains("is still yours"));
    assert!(!stop().contains("is still yours"));
    machine.hook("claude", "StopFailure", "c1", json!({"error": "rate_limit"}));
    let screen = machine.run(&["status"]).out;
    assert!(screen.contains("error: rate_limit"), "{screen}");
}
