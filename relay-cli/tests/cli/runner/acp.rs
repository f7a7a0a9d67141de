//! Agents that speak ACP. `acp_agent.py` plays one.

use serde_json::{Value, json};

use super::Shop;
use crate::machine::eventually;

const SCRIPTED: [&str; 2] = ["--agent", "scripted"];

impl Shop {
    /// With one job, whose agent does this in each of its turns.
    fn with_turns(turns: &[&str]) -> Self {
        let shop = Self::with_jobs(&["a description = 'Mind the step.'"]);
        shop.write("home/turns", &turns.join("\n"));
        shop
    }

    /// The parameters of each message of one method that the agent has heard.
    fn heard(&self, method: &str) -> Vec<Value> {
        let heard = self.read("home/heard");
        let messages = heard.lines().map(|line| line.parse::<Value>().unwrap());
        messages.filter(|it| it["method"] == method).map(|it| it["params"].clone()).collect()
    }

    fn prompts(&self) -> Vec<(String, String)> {
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let prompts = self.heard("session/prompt");
        prompts.iter().map(|it| (text(&it["sessionId"]), text(&it["prompt"][0]["text"]))).collect()
    }
}

#[test]
fn a_failed_check_goes_to_the_same_conversation_and_all_its_usage_is_counted() {
    let shop = Shop::with_turns(&[
        "sh('touch bug'); submit(); update('usage_update', cost={'amount': 0.25})",
        "sh('rm bug'); submit(); update('usage_update', cost={'amount': 0.75})",
    ]);
    shop.work(&["--agent", "scripted", "--check", "! ls bug"], 0);
    let [(first, job), (second, feedback)] = shop.prompts().try_into().unwrap();
    assert!(
        first == second
            && job.contains("Mind the step.")
            && feedback.contains("The check exited with 1")
    );
    assert_eq!(shop.job("a")["usage"], json!({"tokens_in": 20, "tokens_out": 2, "cost": 0.75}));
    assert!(shop.job("a")["evidence"].as_str().unwrap().starts_with("It is done\nLanded in: "));
}

#[test]
fn an_agent_that_stops_without_ending_its_job_is_reminded_once() {
    let shop = Shop::with_turns(&["sh('touch a.txt')", "pass", "submit()"]);
    shop.work(&SCRIPTED, 5);
    assert!(shop.prompts()[1].1.starts_with("The job is still yours."));
    assert_eq!((shop.prompts().len(), shop.landed().len()), (2, 0));
}

#[test]
fn an_agent_that_dies_is_started_again_in_the_same_conversation() {
    let shop = Shop::with_turns(&["sh('touch half'); os.kill(os.getpid(), 9)", "submit()"]);
    assert!(shop.work(&SCRIPTED, 0).out.contains("scripted exited with 137"));
    assert_eq!(shop.heard("session/resume")[0]["sessionId"], shop.prompts()[0].0);
    assert_eq!((shop.landed_file("half").as_str(), &shop.job("a")["attempt"]), ("", &json!(1)));
}

#[test]
fn the_usage_of_a_turn_that_blocked_its_job_is_counted() {
    let shop = Shop::with_turns(&["sh('relay jobs block Which?')"]);
    shop.work(&SCRIPTED, 5);
    assert_eq!(shop.job("a")["usage"]["tokens_in"], 10);
}

#[test]
fn each_way_to_tell_of_a_usage_limit_snoozes_the_job() {
    for limit in [
        "reply = {'error': {'code': -32003, 'message': 'No more'}}",
        "reply = {'error': {'code': -32603, 'message': 'No more', 'data': {'errorKind': 'rate_limit'}}}",
        "update('session_info_update', _meta={'codex': {'threadStatus': {'type': 'systemError'}}}); \
         update('agent_message_chunk', content={'text': 'last status: 429'})",
    ] {
        let shop = Shop::with_turns(&[limit, "submit()"]);
        shop.configure("rest = '1s'");
        shop.work(&SCRIPTED, 0);
        assert_eq!(shop.job("a")["attempts"][0]["end"], "snoozed", "{limit}");
    }
}

#[test]
fn another_agent_takes_the_job_of_one_that_rests() {
    let shop = Shop::with_jobs(&["a", "b"]);
    shop.write(
        "home/turns",
        "sh('touch ~/limited'); reply = {'error': {'code': -32003, 'message': 'No more'}}",
    );
    shop.write(
        "home/agent.sh",
        &format!("until [ -e ~/limited ]; do sleep 0.05; done\n{}", super::AGENT),
    );
    let agent = shop.path("home/agent.sh");
    shop.work(&["--agent", "scripted", "--", "sh", agent.to_str().unwrap()], 0);
    assert_eq!((shop.prompts().len(), shop.landed().len()), (1, 2));
}

#[test]
fn leave_is_given_by_the_rules_and_otherwise_by_the_person() {
    let turn = "edit('new.rs'); edit('api/README'); run('make test'); edit('../out'); run('make; ls'); \
                run('make; ls'); submit()";
    let shop = Shop::with_turns(&[turn]);
    shop.json(&["claims", "acquire", "--guarded", "api"]);
    let running = shop.start(&["--agent", "scripted", "--allow", "make"]);
    assert!(shop.answer_the_question("refuse").ends_with("/out"));
    assert_eq!(shop.answer_the_question("allow"), "May the agent of job a do this? run: make; ls");
    assert_eq!(running.end().code, 0);
    let expected =
        ["allow", "reject", "allow", "reject", "allow", "allow"].map(|it| format!("{it}_once\n"));
    assert_eq!(shop.read("home/leave"), expected.concat());
}

#[test]
fn an_agent_that_stops_when_it_is_refused_is_told_why_and_is_not_taken_for_idle() {
    let shop = Shop::with_turns(&["edit('api/a')", "edit('api/b')", "submit()"]);
    shop.json(&["claims", "acquire", "--guarded", "api"]);
    shop.work(&SCRIPTED, 0);
    assert!(shop.prompts()[2].1.starts_with("What you asked leave for was refused"));
}

#[test]
fn a_request_for_leave_runs_the_persons_notify_command_with_the_question_as_text() {
    let shop = Shop::with_turns(&["run('$(touch ~/ran)'); submit()"]);
    let config = "home/.config/relay/config.toml";
    let notify = r#"notify = 'echo "$RELAY_QUESTION" >~/told'"#;
    shop.write(config, &format!("{notify}\n{}", shop.read(config)));
    let running = shop.start(&SCRIPTED);
    assert_eq!(shop.await_line("told"), "May the agent of job a do this? run: $(touch ~/ran)");
    shop.answer_the_question("refuse");
    assert_eq!((running.end().code, shop.path("home/ran").exists()), (0, false));
}

#[test]
fn leave_that_no_one_gives_blocks_the_job_and_holds_once_it_is_given() {
    let shop = Shop::with_turns(&["run('make')", "run('make') and submit()"]);
    shop.configure("patience = '1s'");
    shop.work(&SCRIPTED, 5);
    assert_eq!(shop.job("a")["status"], "blocked");
    shop.answer_the_question("allow");
    shop.work(&SCRIPTED, 0);
    assert_eq!(shop.read("home/leave"), "cancelled\nallow_once\n");
}

#[test]
fn a_stop_cancels_the_turn_and_the_job_waits_for_the_person() {
    let shop = Shop::with_turns(&["sh('echo >~/working'); hear()"]);
    let running = shop.start(&SCRIPTED);
    shop.await_line("working");
    assert_eq!(shop.at_terminal(&["team", "stop", "scripted-1"]).code, 0);
    assert_eq!(running.end().code, 5);
    assert_eq!(
        (shop.heard("session/cancel").len(), shop.job("a")["status"].as_str()),
        (1, Some("blocked"))
    );
}

#[test]
fn an_agent_that_is_silent_or_writes_one_endless_line_fails_its_attempt() {
    for (turn, why) in [
        ("hear()", "scripted did not answer for 15s"),
        ("while True: sys.stdout.write('x' * 65536)", "scripted wrote a line of over 16 MiB"),
    ] {
        let shop = Shop::with_turns(&[turn]);
        shop.configure("silence_limit = '15s'");
        shop.work(&SCRIPTED, 5);
        assert_eq!(shop.job("a")["note"], why);
    }
}

#[test]
fn the_configs_options_are_set_and_the_clients_own_hooks_open_no_second_session() {
    let event = r#"{\"session_id\": \"c1\", \"hook_event_name\": \"SessionStart\"}"#;
    let shop =
        Shop::with_turns(&[&format!("sh(\"echo '{event}' | relay hook claude\"); submit()")]);
    shop.configure("[work.agents.scripted.options]\nmodel = 'small'");
    shop.work(&SCRIPTED, 0);
    let set = shop.heard("session/set_config_option").pop().unwrap();
    assert_eq!((&set["configId"], &set["value"]), (&json!("model"), &json!("small")));
    assert_eq!(shop.agents(), ["scripted-1"]);
}

#[test]
fn an_update_sets_the_model_and_a_listed_mode_before_the_next_turn() {
    let turn = "sh('echo >~/working; until [ -e ~/updated ]; do sleep 0.05; done')";
    for (mode, expected) in
        [("plan", &["small", "large", "plan"][..]), ("bold", &["small", "large"])]
    {
        let shop = Shop::with_turns(&[turn, "submit()"]);
        let config = "home/.config/relay/config.toml";
        let own = "modes = ['plan']\noptions = { model = 'small' }";
        shop.write(config, &format!("{}{own}", shop.read(config)));
        let running = shop.start(&SCRIPTED);
        shop.await_line("working");
        let update = ["team", "update", "scripted-1", "--model", "large", "--mode", mode];
        assert_eq!(shop.at_terminal(&update).code, 0);
        shop.write("home/updated", "");

        let ran = running.end();
        let set = shop.heard("session/set_config_option");
        // The first is of the trial at the start.
        assert_eq!(Vec::from_iter(set[1..].iter().map(|it| &it["value"])), expected);
        assert_eq!((ran.code, ran.out.contains("keeps its mode")), (0, mode == "bold"), "{ran:?}");
    }
}

#[test]
fn mail_for_an_idle_worker_is_a_prompt_and_its_changes_are_dropped() {
    let reply = "sh('touch stray; ls >~/seen; echo >~/read')";
    let shop = Shop::with_turns(&["submit()", reply, "run('make') and sh('echo >~/allowed')"]);
    let _running = shop.start(&["--agent", "scripted", "--follow"]);
    eventually(|| (shop.job("a")["status"] == "done").then_some(()));
    shop.json(&["team", "prompt", "scripted-1", "What landed?"]);
    shop.await_line("read");
    assert!(shop.prompts()[1].1.contains("What landed?"));
    assert!(shop.read("home/seen").contains("a.txt"));

    shop.json(&["team", "prompt", "scripted-1", "Build it"]);
    assert_eq!(shop.answer_the_question("allow"), "May the agent of scripted-1 do this? run: make");
    shop.await_line("allowed");
    let [_, (first, _), (second, prompt)] = shop.prompts().try_into().unwrap();
    assert!(first == second && !prompt.contains("What landed?"), "{prompt}");
    assert!(!shop.git_says(&["ls-tree", "relay/done"]).contains("stray"));
}

#[test]
fn mail_that_meets_a_usage_limit_is_given_again_after_the_rest() {
    let limit = "reply = {'error': {'code': -32003, 'message': 'No more'}}";
    let shop = Shop::with_turns(&["submit()", limit, "sh('echo >~/read')"]);
    shop.configure("rest = '1s'");
    let _running = shop.start(&["--agent", "scripted", "--follow"]);
    eventually(|| (shop.job("a")["status"] == "done").then_some(()));
    shop.json(&["team", "prompt", "scripted-1", "What landed?"]);
    shop.await_line("read");
    assert!(shop.prompts()[2].1.contains("What landed?"));
}

#[test]
fn leave_is_asked_for_all_of_a_command_that_has_an_escape_sequence() {
    let shop = Shop::with_turns(&[r"run('echo \x1b]0;$(hidden)\x07') and submit()"]);
    let running = shop.start(&SCRIPTED);
    assert!(shop.answer_the_question("allow").contains(r"echo \u{1b}]0;$(hidden)\u{7}"));
    assert_eq!(running.end().code, 0);
}

#[test]
fn a_stop_for_an_idle_worker_does_not_stop_its_next_job() {
    let shop = Shop::with_turns(&["submit()", "sh('sleep 3'); submit()"]);
    let _running = shop.start(&["--agent", "scripted", "--follow"]);
    eventually(|| (shop.job("a")["status"] == "done").then_some(()));
    assert_eq!(shop.at_terminal(&["team", "stop", "scripted-1"]).code, 0);
    shop.plan(&["b"]);
    let status =
        || Some(shop.job("b")["status"].clone()).filter(|it| it == "done" || it == "blocked");
    assert_eq!(eventually(status), "done");
}

#[test]
fn a_worker_finds_its_prompt_behind_a_page_of_mail_that_starts_no_turn() {
    let shop = Shop::with_turns(&["submit()", "sh('echo >~/read')"]);
    let _running = shop.start(&["--agent", "scripted", "--follow"]);
    eventually(|| (shop.job("a")["status"] == "done").then_some(()));
    let store =
        relay_store_sqlite::SqliteStore::open(shop.path("home/.local/state/relay/relay.db"))
            .unwrap();
    let relay = relay_core::blocking::Relay::new(store);
    let id =
        relay_core::blocking::block_on(relay.as_async().workspaces(None, 1)).unwrap().remove(0);
    let team = relay.workspace(id).unwrap();
    let bo = team.call(relay_core::Enrol::new("Bo")).unwrap().member.id;
    let stranger = team.agents_of(bo).open(relay_core::Open::new("test", "c1")).unwrap();
    for _ in 0..3 {
        stranger.call(relay_core::Post::note("x".repeat(7_000)).to(["scripted-1"])).unwrap();
    }
    shop.json(&["team", "prompt", "scripted-1", "What landed?"]);
    shop.await_line("read");
    let prompt = &shop.prompts()[1].1;
    assert!(prompt.contains("What landed?") && !prompt.contains("xxx"), "{prompt}");
}
