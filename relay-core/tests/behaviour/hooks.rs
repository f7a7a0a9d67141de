//! What hooks deliver, and when.

use relay_core::{
    blocking::block_on,
    hooks::{Dialect, HookEvent},
    tools::ToolSet,
    *,
};
use serde_json::{Value, json};

use crate::world::{World, peek};

on_every_store!(
    a_hook_supplies_five_messages_at_most_within_its_clients_cap,
    what_is_owed_is_repeated_only_at_a_prompt_or_after_a_minute,
    a_conversation_that_closed_or_was_handed_over_gets_nothing_and_opens_nothing,
    the_hook_tool_finds_a_keyed_session_without_ending_its_key,
    watchers_hear_of_turns_subagents_and_errors,
    gemini_is_given_no_mail_where_its_model_might_not_see_it,
    an_interrupt_ends_the_turn_and_delivers_nothing,
    background_tasks_follow_the_list_at_each_stop,
);

fn run(world: &World, dialect: Dialect, name: &str) -> Option<Value> {
    run_with(world, dialect, name, json!({}))
}

fn run_with(world: &World, dialect: Dialect, name: &str, mut fields: Value) -> Option<Value> {
    fields["session_id"] = "c1".into();
    fields["hook_event_name"] = name.into();
    let event = HookEvent::read(dialect, fields.to_string().as_bytes()).unwrap();
    let client = world.team.as_async().attach(event.conversation()).unwrap();
    block_on(
        event.respond_with(&mut relay_core::hooks::HookMemory::unkept(), |request| {
            client.call(request)
        }),
    )
    .unwrap()
}

fn context(world: &World, dialect: Dialect, name: &str) -> Option<String> {
    let output = run(world, dialect, name)?;
    output["hookSpecificOutput"]["additionalContext"].as_str().map(str::to_owned)
}

fn a_hook_supplies_five_messages_at_most_within_its_clients_cap(world: World) {
    let peer = world.agent("peer");
    let cases = [(Dialect::Claude, "x", 10_000, 5), (Dialect::Codex, "<", 7_500, 1)];
    for (dialect, letter, cap, expected) in cases {
        let me = world.team.open(Open::new(dialect.harness(), "c1")).unwrap();
        for _ in 0..7 {
            peer.call(Post::note(letter.repeat(8_000)).to([me.id()])).unwrap();
        }
        let text = context(&world, dialect, "SessionStart").unwrap();
        assert!(text.len() <= cap && !text.contains(&"x".repeat(1_601)), "{}", text.len());
        assert_eq!(text.matches("\n- note").count(), expected);
    }
}

fn what_is_owed_is_repeated_only_at_a_prompt_or_after_a_minute(world: World) {
    let me = world.team.open(Open::new("codex", "c1")).unwrap();
    world.agent("peer").call(Ask::new(me.id(), "Is it nullable?")).unwrap();
    let shows = |name| run(&world, Dialect::Codex, name).is_some();
    assert_eq!(["PostToolUse", "PostToolUse", "Stop"].map(shows), [true, false, false]);
    assert_eq!(["UserPromptSubmit", "PostToolUse"].map(shows), [true, false]);
    world.advance(60);
    assert_eq!(["NoSuchEvent", "Stop", "PostToolUse"].map(shows), [false, true, false]);
    assert_eq!(peek(&me).len(), 1);
}

fn a_conversation_that_closed_or_was_handed_over_gets_nothing_and_opens_nothing(world: World) {
    let peer = world.agent("peer");
    let [closed, moved] =
        ["claude", "codex"].map(|name| world.team.open(Open::new(name, "c1")).unwrap());
    peer.call(Post::question("Still there?").to([closed.id(), moved.id()])).unwrap();
    closed.call(Close::new()).unwrap();
    world.team.open(Open::new("codex", "c2").handover(Handover::new(moved.id(), 0))).unwrap();
    let before = world.events();
    for name in ["SessionStart", "UserPromptSubmit", "Stop", "SessionEnd"] {
        assert_eq!(
            [Dialect::Claude, Dialect::Codex].map(|client| run(&world, client, name)),
            [None, None]
        );
    }
    assert_eq!(world.events(), before);
}

fn the_hook_tool_finds_a_keyed_session_without_ending_its_key(world: World) {
    let token = world.team.call(Enrol::new("bo").tokens(true)).unwrap().agent_token.unwrap();
    let agents = world.team.with_token(token);
    let call = |tool, arguments| agents.call_tool(tool, arguments).into_result().unwrap();
    let hook =
        |name| call("relay_hook", json!({"native_session_id": "c1", "hook_event_name": name}));
    for event in ["SessionStart", "UserPromptSubmit"] {
        assert!(hook(event).to_string().contains(r#"for relay_open, is \"c1\""#));
    }
    assert_eq!(hook("Stop"), json!({}));

    let opened = call(
        "relay_open",
        json!({"provider": "claude-code", "task": "Auth", "native_session_id": "c1"}),
    );
    assert_eq!(opened["resumed"], false);
    world
        .agent("peer")
        .call(Ask::new(opened["handle"].as_str().unwrap(), "Is it nullable?"))
        .unwrap();
    let theirs = json!({"native_session_id": "c1", "hook_event_name": "Stop"});
    let owners = world.team.agents_of(MemberId::owner()).call_tool("relay_hook", theirs);
    assert_eq!(owners.into_result().unwrap(), json!({}));
    assert_eq!(hook("Stop")["decision"], "block");
    assert_eq!(
        call("relay_check", json!({"session_key": opened["session_key"]}))["inbox"]["pending"],
        1
    );
}

fn watchers_hear_of_turns_subagents_and_errors(world: World) {
    let watcher = world.agent("watcher");
    let me = world.team.open(Open::new("claude", "c1")).unwrap();
    watcher.call(Subscribe::new().sessions([me.id()])).unwrap();
    let client = world.team.as_async().attach(Open::new("claude", "c1")).unwrap();
    let heard = |name: &str, mut fields: Value| {
        fields["session_id"] = "c1".into();
        fields["hook_event_name"] = name.into();
        let event = HookEvent::read(Dialect::Claude, fields.to_string().as_bytes()).unwrap();
        assert_eq!(
            block_on(event.respond_with(&mut relay_core::hooks::HookMemory::unkept(), |request| {
                client.call(request)
            }))
            .unwrap(),
            None
        );
        world.run_for(60);
        let news = watcher.call(Check::new()).unwrap().inbox.messages;
        news.into_iter().map(|notice| notice.text).collect::<String>()
    };
    assert_eq!(heard("UserPromptSubmit", json!({"prompt": "A private word"})), "");
    assert!(heard("SubagentStop", json!({"agent_id": "a1"})).contains("subagent_finished"));
    assert_eq!(heard("Notification", json!({"notification_type": "idle_prompt"})), "");
    let asked = json!({"notification_type": "permission_prompt", "message": "May I push?"});
    assert!(heard("Notification", asked).contains("May I push?"));
    let ended = heard("Stop", json!({"last_assistant_message": "Pushed."}));
    assert!(ended.contains("turn_end") && ended.contains("Pushed."), "{ended}");
    assert!(heard("StopFailure", json!({"error": "rate_limit"})).contains("rate_limit"));
}

fn gemini_is_given_no_mail_where_its_model_might_not_see_it(world: World) {
    let me = world.team.open(Open::new("gemini", "c1")).unwrap();
    world.agent("peer").call(Post::note("The schema moved.").to([me.id()])).unwrap();
    assert_eq!(run(&world, Dialect::Gemini, "AfterTool"), None);
    assert_eq!(run_with(&world, Dialect::Gemini, "SessionStart", json!({"source": "clear"})), None);
    assert!(context(&world, Dialect::Gemini, "BeforeAgent").unwrap().contains("The schema moved."));
}

fn an_interrupt_ends_the_turn_and_delivers_nothing(world: World) {
    let peer = world.agent("peer");
    let me = world.team.open(Open::new("codex", "c1")).unwrap();
    let working = || peer.call(ReadSession::new(me.id())).unwrap().working;
    run(&world, Dialect::Codex, "UserPromptSubmit");
    peer.call(Ask::new(me.id(), "Is it nullable?")).unwrap();
    assert!(working());
    assert_eq!(run(&world, Dialect::Codex, "Interrupt"), None);
    assert!(!working());
}

fn background_tasks_follow_the_list_at_each_stop(world: World) {
    let peer = world.agent("peer");
    let me = world.team.open(Open::new("claude", "c1")).unwrap();
    peer.call(Subscribe::new().sessions([me.id()])).unwrap();
    let after = |list: Value| {
        run_with(&world, Dialect::Claude, "Stop", json!({"background_tasks": list}));
        let tasks = peer.call(Inspect::new(me.id())).unwrap().background_tasks.into_iter();
        Vec::from_iter(tasks.map(|it| format!("{} {} {:?}", it.id, it.state, it.title)))
    };
    let started = after(json!([
        {"id": "a", "status": "running", "description": "Build", "novel": {}},
        {"task_id": "b", "status": 7, "command": "make test"},
        {"id": "x".repeat(1_000)}, {"status": "running"}, "c", null,
    ]));
    assert_eq!(started, [r#"a running Some("Build")"#, r#"b running Some("make test")"#]);
    assert_eq!(after(json!("no list")), started);

    let ended = after(json!([{"id": "b", "status": "failed"}]));
    assert_eq!(ended, [r#"a finished Some("Build")"#, r#"b failed Some("make test")"#]);
    assert_eq!(after(json!([])), ended);
    world.run_for(60);
    assert!(json!(peer.call(Check::new()).unwrap().inbox).to_string().contains("task_failed"));
}

#[test]
fn a_wake_that_comes_back_as_a_prompt_is_not_reported_as_the_users() {
    let world = World::memory();
    let me = world.agent("me");
    me.call(HoldWaker::new()).unwrap();
    world.agent("peer").call(Ask::new("me", "Is it nullable?")).unwrap();
    let wake = render::wake(&me.call(LeaseEffects::new()).unwrap().effects[0]);
    for (prompt, happening) in [(&*wake, Happening::TurnStarted), ("Go on.", Happening::UserPrompt)]
    {
        let input =
            json!({"session_id": "me", "hook_event_name": "UserPromptSubmit", "prompt": prompt});
        let event = HookEvent::read(Dialect::Codex, input.to_string().as_bytes()).unwrap();
        let requests = std::cell::RefCell::new(Vec::new());
        let call = |request: Request| {
            requests.borrow_mut().push(request.clone());
            me.as_async().call(request)
        };
        block_on(event.respond_with(&mut relay_core::hooks::HookMemory::unkept(), call)).unwrap();
        let mut report = Report::new(happening);
        report.text = (happening == Happening::UserPrompt).then(|| prompt.to_owned());
        assert_eq!(requests.borrow()[0], report.into());
    }
}

#[test]
fn the_hook_tool_is_keyed_only_and_fits_the_core_set() {
    let world = World::memory();
    let keyed = json!(world.team.agents_of(MemberId::owner()).with_tools([ToolSet::Core]).tools())
        .to_string();
    assert!(keyed.contains("relay_hook") && keyed.len() < 9_000, "{}", keyed.len());
    assert!(world.agent("bound").tools().iter().all(|tool| tool.name != "relay_hook"));
}

#[test]
fn claims_of_two_workspaces_that_share_a_fence_are_each_warned_of() {
    let world = World::memory();
    let holder = world.agent("holder");
    holder.call(AcquireClaim::new("file:a")).unwrap();
    let found = world.agent("other").call(CheckEdits::new().resources(["file:a"])).unwrap();
    let [obstacle] = found.obstacles.try_into().unwrap();
    let mut memory = hooks::HookMemory::default();
    let mut warns_of = |workspace: &str| {
        let fields = json!({
            "session_id": "c1",
            "hook_event_name": "PreToolUse",
            "tool_name": "Write",
            "tool_input": {"file_path": "/shop/b"},
        });
        let mut event = HookEvent::read(Dialect::Claude, fields.to_string().as_bytes()).unwrap();
        event.elsewhere = vec![(WorkspaceId::new(workspace).unwrap(), obstacle.clone())];
        let client = world.team.as_async().attach(event.conversation()).unwrap();
        block_on(event.respond_with(&mut memory, |request| client.call(request))).unwrap().is_some()
    };
    assert_eq!(["left", "right", "left"].map(&mut warns_of), [true, true, false]);
}
