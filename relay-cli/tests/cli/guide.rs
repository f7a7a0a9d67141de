//! Follows the parts of the guide that use the command, as they are written there.

use serde_json::{Value, json};

use crate::{
    client::{ToolServer, text},
    machine::{Machine, eventually},
    manual::{blocks, serve, shell, succeed, token},
};

fn guide(language: &str, nth: usize) -> String {
    blocks("guide.md", language).remove(nth)
}

#[test]
fn a_plan_goes_from_an_empty_folder_to_merged_work() {
    let machine = Machine::new();
    machine.write("home/.gitconfig", "[user]\nname = Ana\nemail = ana@example.com\n");
    let follow = |commands: &str| {
        let mut shell = shell(&machine, commands);
        shell.current_dir(machine.path("home"));
        let ran = Machine::on_terminal(shell);
        assert_eq!(ran.code, 0, "{ran:?}");
        ran.out
    };
    follow(&guide("sh", 0));
    let follow =
        |commands: String| follow(&format!("export NO_COLOR=1 GIT_PAGER=cat; cd shop\n{commands}"));

    machine.write("home/shop/plan.toml", &guide("toml", 0));
    let listed = follow(guide("sh", 1));
    assert!(listed.ends_with(&guide("text", 0)), "{listed}");
    machine.write("home/shop/agent.py", &guide("python", 0));
    assert!(follow(guide("sh", 2)).contains("It needs you"));

    let morning = follow(guide("sh", 3));
    let question = morning.split_whitespace().find(|word| word.starts_with("uq_")).unwrap();
    let ending = follow(guide("sh", 4).replace("uq_rwhpj7bzsj6v", question));
    assert!(ending.contains("+Scope logins by tenant"), "{ending}");
    assert_eq!(machine.read("home/shop/billing.txt"), "Bill each tenant");
}

/// The two lines of a tool call, less the caution.
fn call(server: &mut ToolServer, tool: &str, arguments: Value) -> [String; 2] {
    let mut reply = server.call(tool, arguments.clone());
    reply.as_object_mut().unwrap().remove("caution");
    [(format!("{tool} "), arguments), (String::new(), reply)].map(|(start, mut json)| {
        json.sort_all_objects();
        format!("{start}{json}")
    })
}

#[test]
fn two_agents_in_terminals_go_through_one_job() {
    let machine = Machine::new().with_repository();
    succeed(&mut shell(&machine, &[guide("sh", 5), guide("sh", 6)].concat()), "");
    let handle = machine.start("claude", "c1");
    machine.start("codex", "t1");
    let [mut claude, mut codex] = [("claude", "c1"), ("codex", "t1")].map(|(harness, id)| {
        machine.tool_server(&["--tools", "small", "--harness", harness, "--native-id", id])
    });
    let edit = || {
        let patch = json!({"command": "*** Update File: cart.py"});
        let more = json!({"tool_name": "apply_patch", "tool_input": patch});
        let output = machine.hook("codex", "PreToolUse", "t1", more);
        let reason = output["hookSpecificOutput"]["permissionDecisionReason"].as_str();
        reason.map_or("It goes ahead.", |it| it.split(", on ").next().unwrap()).to_owned()
    };

    let [take, taken] = call(&mut claude, "relay_job", json!({"operation": "take"}));
    let refusal = edit();
    let question = json!({"to": handle, "question": "Will you add VAT too?"});
    let asking = std::thread::spawn(move || (call(&mut codex, "relay_ask", question), codex));
    let id = eventually(|| {
        let output = machine.hook("claude", "PostToolUse", "c1", json!({}));
        let mail = output["hookSpecificOutput"]["additionalContext"].as_str()?;
        mail.split_whitespace().find(|word| word.starts_with("msg_")).map(str::to_owned)
    });
    let [reply, _] = call(&mut claude, "relay_reply", json!({"question_id": id, "answer": "Yes."}));
    let ([ask, answer], _codex) = asking.join().unwrap();
    let submission = json!({"operation": "submit", "evidence": "The tests pass"});
    let [submit, submitted] = call(&mut claude, "relay_job", submission);
    let lines = [
        format!("claude  {take}\n        {taken}"),
        format!("codex   edits cart.py\n        {refusal}"),
        format!("codex   {ask}"),
        format!("claude  runs any tool, and a hook shows it the question {id}"),
        format!("claude  {reply}\ncodex   {answer}"),
        format!("claude  {submit}\n        {submitted}"),
        format!("codex   edits cart.py\n        {}\n", edit()),
    ];
    let happened = lines.join("\n").replace(&handle, "claude-4k2d").replace(&id, "msg_1_k3x9");
    assert_eq!(happened, guide("text", 1));

    let watched = succeed(&mut shell(&machine, &guide("sh", 7)), "").out;
    assert!(watched.contains("Main is frozen") && watched.contains("VAT"), "{watched}");
}

#[test]
fn curl_writes_to_the_room_of_a_server() {
    let machine = Machine::new();
    let starting = guide("sh", 8);
    let mut steps = starting.lines().map(|line| line.split(" # ").next().unwrap());
    let token = token(&succeed(&mut shell(&machine, steps.next().unwrap()), ""), "Agent token");
    let server = serve(&machine, steps.next().unwrap());
    let curl = guide("sh", 9).replace("http://127.0.0.1:7420", &server.url);
    succeed(shell(&machine, &curl).env("RELAY_TOKEN", token), "");
    let room = machine.json(&["--workspace", "shop", "messages"]);
    assert_eq!(text(&room["text"]), "The nightly build is green.");
    assert_eq!(blocks("guide.md", "sh").len(), 10, "a block of the guide is not followed here");
}
