use relay_core::{
    blocking::Client,
    tools::{INSTRUCTIONS, ToolSet},
    *,
};
use serde_json::{Value, json};

use crate::{shorthand::*, world::*};

on_every_store![
    a_tool_that_is_not_offered_or_could_never_work_is_not_listed,
    keyed_tools_carry_a_conversation_in_the_promised_shapes,
    a_bound_session_opens_by_itself_and_never_shows_a_key,
    a_bound_client_follows_its_own_handover_and_its_own_reopening,
    an_attached_inbox_gives_a_whole_text_once_and_is_fresh_on_a_retry,
    the_coordination_tool_needs_request_ids_and_warns_about_evidence,
    the_work_tools_reach_every_operation,
    arguments_are_normalised_before_the_retry_fingerprint,
    a_wrong_argument_is_refused_by_name_with_what_it_takes,
    the_attention_tools_reach_every_operation,
];

#[track_caller]
pub(crate) fn run(client: &Client, tool: &str, arguments: Value) -> Value {
    client.call_tool(tool, arguments).into_result().unwrap()
}

#[track_caller]
pub(crate) fn refusal(client: &Client, tool: &str, arguments: Value) -> String {
    field(client.call_tool(tool, arguments).into_result())
}

#[track_caller]
pub(crate) fn has_keys(object: &Value, keys: &str) {
    for key in keys.split_whitespace() {
        assert!(object.get(key).is_some(), "no {key} in {object}");
    }
}

fn keyed(world: &World, name: &str, role: Role) -> Client {
    let enrolled = world.team.call(Enrol::new(name).role(role).tokens(true)).unwrap();
    world.team.with_token(enrolled.agent_token.unwrap())
}

#[test]
fn the_instructions_fit_2_kb_and_say_what_they_must() {
    assert!(INSTRUCTIONS.len() <= 2_000);
    for phrase in [
        "natural breaks",
        "Never poll",
        "Plain questions",
        "courtesy",
        "no authority",
        "credentials",
        "transcripts",
    ] {
        assert!(INSTRUCTIONS.contains(phrase), "{phrase}");
    }
}

#[test]
fn schemas_are_flat_and_within_their_budgets() {
    let world = World::memory();
    for client in [&keyed(&world, "Ada", Role::Admin), &world.agent("a")] {
        for (sets, budget) in [(ToolSet::ALL, 20_000), (&[ToolSet::Core], 9_000)] {
            let tools = client.with_tools(sets.iter().copied()).tools();
            assert!(serde_json::to_vec(&tools).unwrap().len() < budget);
            for schema in tools.into_iter().map(|tool| tool.input_schema) {
                assert_eq!(schema["type"], "object");
                let text = schema.to_string();
                assert!(
                    !["$ref", "$schema", "anyOf", "oneOf", "allOf"]
                        .iter()
                        .any(|word| text.contains(word))
                );
                for (name, property) in schema["properties"].as_object().unwrap() {
                    let is_flat =
                        property["type"] != "object" || ["quiet_hours", "data"].contains(&&**name);
                    assert!(property["type"].is_string() && is_flat, "{property}");
                }
            }
        }
    }
}

/// A model that is given these pays for them in every conversation.
#[test]
fn the_core_and_work_tools_fit_11_500_bytes() {
    let bytes = serde_json::to_vec(&World::memory().agent("a").tools()).unwrap().len();
    assert!(bytes <= 11_500, "{bytes}");
}

#[test]
fn the_tools_have_the_promised_names_and_arguments() {
    let tools =
        keyed(&World::memory(), "Ada", Role::Admin).with_tools(ToolSet::ALL.to_vec()).tools();
    for (name, required, optional) in [
        (
            "open",
            "provider task",
            "workspace native_session_id handle resume_session_id expected_generation",
        ),
        ("discover", "", "person topic active_only include_inactive include_closed offset limit"),
        ("select", "target_session_id", "expected_session_id"),
        ("check", "", "task after native_session_id"),
        ("ask", "request_id question", "target_session_id target_member_id live"),
        ("reply", "question_id request_id answer", "phase"),
        ("ack", "", "event_id event_ids"),
        ("status", "event_id", ""),
        (
            "coordinate",
            "operation",
            "task_id request_id version target_session_id target_member_id",
        ),
        ("coordinate", "operation", "objective criteria note evidence deadline_seconds"),
        ("wait", "", "timeout_seconds event_id"),
        ("invite", "", ""),
        ("close", "", ""),
        ("send", "operation", "text subject to artifacts ttl_seconds supersedes withdraws done"),
        ("send", "operation", "remaining blockers verification close event_id kind cursor limit"),
        ("intent", "operation", "summary mode resources state"),
        ("claim", "operation", "resource mode lease_seconds reason request_id"),
        ("open", "provider task", "grant"),
        ("hook", "native_session_id hook_event_name", "provider stop_hook_active"),
        ("team", "operation", "session parent handle preset allow_in allow_out to state note"),
        ("spawn", "operation", "session text provider model effort mode title group cwd preset"),
        ("spawn", "operation", "task_id lines request_id"),
        ("watch", "operation", "sessions exclude events once match stalled_minutes quiet_hours"),
        ("watch", "operation", "heartbeat_minutes digest_minutes subscription_id from"),
        ("schedule", "operation", "text at every_minutes title session schedule_id"),
        ("ask_user", "operation", "question options recommendation detail urgency session"),
        ("ask_user", "operation", "question_id"),
    ] {
        let tool = tools.iter().find(|tool| tool.name == format!("relay_{name}")).unwrap();
        let key = (!matches!(name, "open" | "hook")).then_some("session_key");
        let required: Vec<_> = key.into_iter().chain(required.split_whitespace()).collect();
        assert_eq!(tool.input_schema["required"], json!(required), "{name}");
        has_keys(&tool.input_schema["properties"], optional);
    }
}

fn a_tool_that_is_not_offered_or_could_never_work_is_not_listed(world: World) {
    let lists = |client: &Client, name| client.tools().iter().any(|tool| tool.name == name);
    assert!(!lists(&keyed(&world, "Max", Role::Member), "relay_invite"));
    let core = world.agent("a").with_tools([ToolSet::Core]);
    assert!(lists(&core, "relay_invite") && !lists(&core, "relay_send"));
    assert_eq!(refusal(&core, "relay_send", json!({"operation": "list"})), "tool");
}

fn keyed_tools_carry_a_conversation_in_the_promised_shapes(world: World) {
    let [ana, ben] = ["Ana", "Ben"].map(|name| keyed(&world, name, Role::Admin));
    let open = |client, handle| {
        run(client, "relay_open", json!({"provider": "codex", "task": "Work", "handle": handle}))
    };
    let hers = open(&ana, "hers");
    let his = open(&ben, "his");
    has_keys(&hers, "session_id session_key generation handle task resumed selections inbox");
    let call = |client: &Client, opened: &Value, tool: &str, mut arguments: Value| {
        arguments["session_key"] = opened["session_key"].clone();
        let output = run(client, tool, arguments);
        has_keys(&output["inbox"], "messages pending has_more next_cursor");
        output
    };
    let result = |tool, arguments| call(&ana, &hers, tool, arguments)["result"].take();

    let found = result("relay_discover", json!({}));
    has_keys(&found, "total next_offset");
    assert_eq!(found["selection"], "one_match");
    has_keys(
        &found["sessions"][0],
        "id handle member_id person provider task recap workspace presence",
    );
    has_keys(
        &found["sessions"][0],
        "recent_activity last_seen state own generation selected intent",
    );
    let selected = result("relay_select", json!({"target_session_id": "his"}));
    has_keys(&selected, "member_id session_id recap");
    let ask =
        json!({"request_id": "1", "question": "Port?", "target_member_id": selected["member_id"]});
    let asked = result("relay_ask", ask);
    has_keys(&asked, "event_id recipient_recent_activity reach");
    assert_eq!(asked["receipt"]["state"], "queued");

    let reply = json!({"question_id": asked["event_id"], "request_id": "1", "answer": "8080"});
    has_keys(&call(&ben, &his, "relay_reply", reply)["result"], "event_id receipt");
    let waited = call(&ana, &hers, "relay_wait", json!({"event_id": asked["event_id"]}));
    assert_eq!(waited["result"], json!({"timed_out": false, "reason": "answered"}));
    let answer = &waited["inbox"]["messages"][0];
    has_keys(answer, "id seq kind from_session_id from text sent_at reply_to");
    let acknowledged = result("relay_ack", json!({"event_id": answer["id"]}));
    has_keys(&acknowledged["receipts"][0], "event_id state");
    let status = result("relay_status", json!({"event_id": asked["event_id"]}));
    assert_eq!(
        (&status["message"]["text"], &status["receipts"][0]["state"]),
        (&json!("Port?"), &json!("answered"))
    );
    let checked = result("relay_check", json!({}));
    has_keys(&checked, "session_id task");
    has_keys(&checked["selections"][0], "member_id session_id recap state access_revoked");
    has_keys(&result("relay_invite", json!({})), "code expires_at");

    assert_eq!(refusal(&ana, "relay_check", json!({})), "session_key");
    let closed = run(&ana, "relay_close", json!({"session_key": hers["session_key"]}));
    assert_eq!(closed, json!({"closed": true, "session_id": hers["session_id"]}));
}

fn a_bound_session_opens_by_itself_and_never_shows_a_key(world: World) {
    let enrolled = world.team.call(Enrol::new("Ana").tokens(true)).unwrap();
    let bound =
        world.team.with_token(enrolled.agent_token.unwrap()).attach(conversation("a")).unwrap();
    let shown = json!([
        bound.tools(),
        run(&bound, "relay_check", json!({})),
        run(&bound, "relay_open", json!({"task": "Work"})),
    ]);
    assert!(!shown.to_string().contains("session_key") && !shown.to_string().contains("rly_"));
    assert_eq!(shown[1]["result"]["session_id"], shown[2]["session_id"]);
}

fn a_bound_client_follows_its_own_handover_and_its_own_reopening(world: World) {
    let [_a, old] = world.agents(["a", "old"]);
    let bound = world.team.attach(Open::new("test", "new")).unwrap();
    run(&bound, "relay_check", json!({}));
    run(
        &bound,
        "relay_open",
        json!({"task": "On", "resume_session_id": "old", "expected_generation": 0}),
    );
    assert_eq!(run(&bound, "relay_check", json!({}))["result"]["session_id"], old.id().as_str());

    run(&bound, "relay_close", json!({}));
    assert_eq!(code(bound.call_tool("relay_check", json!({})).into_result()), ErrorCode::Closed);
    assert_eq!(run(&bound, "relay_open", json!({"task": "Again"}))["resumed"], false);
    run(&bound, "relay_check", json!({}));
}

fn an_attached_inbox_gives_a_whole_text_once_and_is_fresh_on_a_retry(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let long = "A long line.\n".repeat(50);
    let ask = json!({"request_id": "1", "question": "Mine", "target_session_id": "a"});
    let text = |output: Value| output["inbox"]["messages"][0]["text"].as_str().map(str::to_owned);
    assert_eq!(text(run(&b, "relay_ask", ask.clone())), None);
    put_question(&a, "b", &long);
    assert_eq!(text(run(&b, "relay_ask", ask.clone())).unwrap(), long);
    let line = text(run(&b, "relay_ask", ask)).unwrap();
    assert!(line.len() < 200 && !line.contains('\n'));
    assert_eq!(text(run(&b, "relay_check", json!({}))).unwrap(), long);
}

fn the_coordination_tool_needs_request_ids_and_warns_about_evidence(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    let mut create = json!({
        "operation": "create", "target_session_id": "peer", "objective": "x", "criteria": "y", "note": "z",
    });
    assert_eq!(refusal(&lead, "relay_coordinate", create.clone()), "request_id");
    create["request_id"] = "1".into();
    let created = run(&lead, "relay_coordinate", create);
    let task = &created["result"]["task"];
    has_keys(
        task,
        "id status version coordinator_id peer_id objective criteria note evidence deadline",
    );
    has_keys(&created["result"], "event_id");
    has_keys(
        &created["inbox"]["coordination_tasks"][0],
        "id status version role objective deadline",
    );

    let mut accept =
        json!({"operation": "accept", "task_id": task["id"], "note": "Yes", "request_id": "1"});
    assert_eq!(refusal(&peer, "relay_coordinate", accept.clone()), "version");
    accept["version"] = 1.into();
    assert_eq!(run(&peer, "relay_coordinate", accept)["result"]["task"]["status"], "working");
    let listed = run(&lead, "relay_coordinate", json!({"operation": "status"}));
    assert_eq!(listed["result"]["tasks"][0]["id"], task["id"]);
    assert!(listed["result"].to_string().contains("only a participant's word"));
}

fn the_work_tools_reach_every_operation(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let result = |tool, arguments| run(&a, tool, arguments)["result"].take();
    let send = |arguments| result("relay_send", arguments)["event_id"].take();
    let request = send(json!({"operation": "request", "text": "Request", "to": ["b"]}));
    send(json!({"operation": "withdraw", "event_id": request}));
    let old = send(json!({"operation": "decision", "text": "Old"}));
    send(json!({"operation": "decision", "text": "New", "supersedes": [old]}));
    send(json!({"operation": "note", "text": "Note", "subject": "S", "ttl_seconds": 60}));
    assert_eq!(texts_of(&peek(&b)), ["New", "Note"]);
    let listed = result("relay_send", json!({"operation": "list", "kind": "decision", "limit": 1}));
    assert_eq!(listed["messages"].as_array().unwrap().len(), 1);

    result("relay_intent", json!({"operation": "set", "summary": "Editing", "mode": "edit"}));
    assert_eq!(result("relay_intent", json!({"operation": "clear"}))["intent"]["state"], "done");
    result("relay_claim", json!({"operation": "acquire", "resource": "src/**", "mode": "shared"}));
    assert_eq!(result("relay_claim", json!({"operation": "list"}))["claims"][0]["mode"], "shared");
    assert_eq!(
        result("relay_claim", json!({"operation": "release", "resource": "src/**"}))["released"],
        true
    );
    send(json!({"operation": "handoff", "done": "All", "close": true}));
    assert_eq!(world.session("a").state, SessionState::Closed);
}

fn arguments_are_normalised_before_the_retry_fingerprint(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let spellings = [
        json!({"operation": "note", "request_id": "1", "text": "42", "to": ["b"], "ttl_seconds": 60}),
        json!({"operation": "NOTE", "request_id": 1, "text": 42, "to": " b ", "ttl_seconds": "60", "subject": null}),
        json!({"operation": "Note", "request_id": " 1", "text": "42", "to": "[\"b\"]", "ttl_seconds": 60.0, "subject": ""}),
    ];
    let sent = spellings.map(|arguments| run(&a, "relay_send", arguments)["result"].take());
    assert!(sent.iter().all(|other| *other == sent[0]));
    for text in ["007", " true ", "[1]", "null"] {
        run(&a, "relay_send", json!({"operation": "note", "text": text}));
    }
    assert_eq!(texts_of(&peek(&b)), ["42", "007", " true ", "[1]", "null"]);

    world.advance(HOUR);
    let total =
        |flag| run(&a, "relay_discover", json!({"active_only": flag}))["result"]["total"].take();
    assert_eq!([total("True"), total("false"), total("")], [0, 1, 1]);
}

fn a_wrong_argument_is_refused_by_name_with_what_it_takes(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let before = world.dump();
    let ask = |target: Value| {
        let mut arguments = target;
        arguments["request_id"] = "1".into();
        arguments["question"] = "x".into();
        arguments
    };
    for (tool, arguments, expected) in [
        ("relay_discover", json!({"topci": "x"}), "did you mean topic?"),
        ("relay_discovr", json!({}), "did you mean relay_discover?"),
        ("relay_discover", json!({"limit": "many"}), "limit takes a whole number"),
        ("relay_discover", json!({"limit": -1}), "limit takes a whole number"),
        ("relay_discover", json!({"limit": 1001}), "limit takes 1 to 1000"),
        ("relay_discover", json!({"limit": 1_u64 << 40}), "limit"),
        ("relay_discover", json!({"active_only": "perhaps"}), "active_only takes true or false"),
        ("relay_discover", json!([1]), "arguments takes a JSON object"),
        (
            "relay_claim",
            json!({"operation": "grab"}),
            "operation takes one of: acquire, release, list",
        ),
        ("relay_send", json!({"operation": "note", "text": {"a": 1}}), "text takes text"),
        (
            "relay_send",
            json!({"operation": "note", "text": "x", "close": true}),
            "close does not apply",
        ),
        ("relay_wait", json!({"timeout_seconds": 51}), "timeout_seconds takes 0 to 50"),
        ("relay_ask", json!({"question": "x", "target_session_id": "b"}), "request_id is required"),
        ("relay_ask", ask(json!({})), "target_member_id"),
        (
            "relay_ask",
            ask(json!({"target_session_id": "b", "target_member_id": "mem_owner"})),
            "not both",
        ),
    ] {
        let output = a.call_tool(tool, arguments).to_json();
        assert_eq!((&output["code"], &output["is_error"]), (&json!("invalid"), &json!(true)));
        assert!(output["message"].as_str().unwrap().contains(expected), "{output}");
    }
    assert_eq!(world.dump(), before);
}

fn the_attention_tools_reach_every_operation(world: World) {
    let [a, b, _c] = world.agents(["a", "b", "c"]).map(|it| it.with_tools(ToolSet::ALL.to_vec()));
    let call = |client: &Client, tool: &str, arguments| {
        client.call_tool(&format!("relay_{tool}"), arguments).into_result().unwrap()["result"]
            .take()
    };
    let list = |client, tool, key| call(client, tool, json!({"operation": "list"}))[key].take();

    let quiet = json!({"from": "23:00", "to": "07:00", "tz": "Europe/Berlin"});
    let subscribe = json!({"operation": "subscribe", "sessions": "c", "quiet_hours": quiet});
    let id = call(&a, "watch", subscribe)["subscription_id"].take();
    call(&b, "watch", json!({"operation": "transfer", "from": "a"}));
    assert_eq!(list(&b, "watch", "subscriptions")[0]["quiet_hours"], quiet);
    call(&b, "watch", json!({"operation": "unsubscribe", "subscription_id": id}));
    assert_eq!(list(&b, "watch", "subscriptions"), json!([]));

    call(&a, "schedule", json!({"operation": "create", "text": "Look", "every_minutes": "5"}));
    let id = list(&a, "schedule", "schedules")[0]["schedule_id"].take();
    call(&a, "schedule", json!({"operation": "cancel", "schedule_id": id}));
    assert_eq!(list(&a, "schedule", "schedules"), json!([]));

    let id = call(&a, "ask_user", json!({"operation": "ask", "question": "May I?"}))["question_id"]
        .take();
    call(&a, "ask_user", json!({"operation": "withdraw", "question_id": id}));
    assert_eq!(list(&a, "ask_user", "questions")[0]["state"], "withdrawn");

    b.call(Report::new(Happening::TaskOutput).task_id("build").text("one\ntwo")).unwrap();
    let output = json!({"operation": "output", "session": "b", "task_id": "build", "lines": 1});
    assert_eq!(call(&a, "spawn", output)["lines"], json!(["two"]));
    let unlink = a.call_tool("relay_team", json!({"operation": "unlink"})).into_result();
    assert_eq!(code(unlink), ErrorCode::Forbidden);
}

#[test]
fn a_message_that_is_read_has_a_caution_and_a_room_of_over_16_is_only_counted() {
    let world = World::memory();
    let sender = world.agent("sender");
    let post = || run(&sender, "relay_send", json!({"operation": "note", "text": "Hello"}));
    let readers = Vec::from_iter((0..16).map(|nth| world.agent(&format!("reader{nth}"))));
    assert_eq!(post()["result"]["receipts"].as_array().unwrap().len(), 16);
    world.agent("seventeenth");
    let sent = post()["result"].take();
    assert_eq!((&sent["recipients"], &sent["receipts"]), (&json!(17), &json!([])));
    let read = run(&readers[0], "relay_status", json!({"event_id": sent["event_id"]}));
    assert!(read["result"]["caution"].is_string(), "{read}");
}
