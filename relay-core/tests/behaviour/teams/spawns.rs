use serde_json::json;

use super::*;

on_every_store![
    a_spawned_agent_joins_once_and_finds_its_place_and_prompt,
    spawning_is_off_until_the_owner_turns_it_on,
    a_workers_last_words_reach_its_creator_once_however_it_goes,
    a_creator_has_at_most_four_at_work,
    a_worker_that_has_gone_offline_holds_no_slot,
    a_launch_that_fails_never_joins_or_exits_is_reported_once,
    a_model_outside_the_catalog_fails_before_anything_is_made,
    an_update_is_all_or_nothing_and_lists_what_changed,
    no_agent_steers_itself_or_another_members_session,
    stop_asks_the_host_and_archive_closes,
    a_spawned_session_cannot_leave_while_at_work,
    the_spawn_tool_drives_the_same_rules,
    whoever_asked_for_a_stop_hears_if_no_host_made_it,
    the_host_is_not_offered_the_stops_of_a_session_that_takes_its_own,
    a_session_that_the_host_does_not_launch_takes_any_model,
    a_session_has_at_most_32_settings,
    a_closed_session_takes_no_settings,
    whoever_approves_a_spawn_is_shown_what_it_chooses,
];

fn lead(world: &World) -> SessionClient {
    allow_spawning(world);
    world.agent("lead")
}

fn lease(world: &World) -> Vec<Effect> {
    world.team.call(LeaseEffects::new()).unwrap().effects
}

fn a_spawned_agent_joins_once_and_finds_its_place_and_prompt(world: World) {
    let lead = lead(&world);
    let _ = world.agent("other");
    let spawn =
        Spawn::new("Fix it").provider("Codex").model("m").preset(Preset::Parent).request_id("1");
    let spawned = lead.call(spawn.clone()).unwrap();
    assert_eq!(lead.call(spawn).unwrap(), spawned);
    assert_eq!(note(&lead, spawned.handle.as_str()).unwrap().deliveries[0].reach, Reach::Starting);
    assert_eq!(lead.call(LeaseEffects::new()).unwrap().effects, []);

    let [effect] = lease(&world).try_into().unwrap();
    let launch = effect.launch.unwrap();
    assert_eq!((effect.harness.as_str(), launch.profile.model.as_deref()), ("codex", Some("m")));
    let open = |native_id| Open::new("codex", native_id).grant(&launch.grant);
    let worker = world.team.open(open("w")).unwrap();
    assert_eq!(worker.id(), &spawned.session_id);
    assert_eq!(world.team.open(open("w")).unwrap().id(), worker.id());
    assert_eq!(code(world.team.open(open("thief"))), ErrorCode::Unauthenticated);
    assert_eq!(
        world.team.attach(open("heir")).unwrap().call(Check::new()).unwrap().inbox.pending,
        0
    );

    let prompt = peek(&worker).remove(0);
    assert_eq!((prompt.kind, prompt.text.as_str()), (MessageKind::Prompt, "Fix it"));
    assert_eq!(visible(&worker), ["lead"]);
    world.run_for(HOUR);
    assert_eq!(peek(&lead), []);
}

fn a_workers_last_words_reach_its_creator_once_however_it_goes(world: World) {
    let lead = lead(&world);
    for (name, leaves_first) in [("crashes", false), ("leaves", true)] {
        lead.call(Spawn::new("Count the routes")).unwrap();
        let worker = launch(&world, name);
        worker
            .call(Report::new(Happening::TurnEnded).text(format!("There are 41, says {name}")))
            .unwrap();
        if leaves_first {
            worker.call(Leave::new().ended(true)).unwrap();
        }
        world.team.call(ReportExit::new(worker.id())).unwrap();
        let told = crate::shorthand::texts_of(&peek(&lead)).join("\n");
        assert_eq!(told.matches(&format!("There are 41, says {name}")).count(), 1, "{told}");
    }
}

fn spawning_is_off_until_the_owner_turns_it_on(world: World) {
    let lead = world.agent("lead");
    assert_eq!(code(lead.call(Spawn::new("Go"))), ErrorCode::Forbidden);
    assert_eq!(code(lead.call(Configure::new().spawning(true))), ErrorCode::Forbidden);
    allow_spawning(&world);
    lead.call(Spawn::new("Go")).unwrap();
    let worker = launch(&world, "w");
    assert_eq!(code(worker.call(Spawn::new("Go"))), ErrorCode::Forbidden);
    let subagent = world.team.open(conversation("sub").parent_native_id("w")).unwrap();
    assert_eq!(code(subagent.call(Spawn::new("Go"))), ErrorCode::Forbidden);
    let allow = UpdateSession::new(worker.id()).may_spawn(true);
    assert_eq!(code(lead.call(allow.clone())), ErrorCode::Forbidden);
    world.owner().call(allow).and(worker.call(Spawn::new("Go"))).unwrap();
}

fn a_creator_has_at_most_four_at_work(world: World) {
    let lead = lead(&world);
    for _ in 0..4 {
        lead.call(Spawn::new("Go")).unwrap();
    }
    let worker = launch(&world, "w");
    assert_eq!(code(lead.call(Spawn::new("Go"))), ErrorCode::Limit);
    worker.call(SetStatus::new(WorkState::Done)).unwrap();
    lead.call(Spawn::new("Go")).unwrap();
    assert_eq!(code(lead.call(Prompt::new(worker.id(), "More"))), ErrorCode::Limit);

    let second = launch(&world, "second");
    second.call(Report::new(Happening::TurnEnded)).unwrap();
    lead.call(Prompt::new(worker.id(), "More")).unwrap();
    assert_eq!(code(lead.call(Prompt::new(second.id(), "More"))), ErrorCode::Limit);
}

fn a_worker_that_has_gone_offline_holds_no_slot(world: World) {
    let world = world.with_limits(|limits| limits.working_spawns = 1);
    let lead = lead(&world);
    lead.call(Spawn::new("Go")).unwrap();
    launch(&world, "w");
    world.advance(30 * 60 - 1);
    assert_eq!(code(lead.call(Spawn::new("Go"))), ErrorCode::Limit);
    world.advance(1);
    lead.call(Spawn::new("Go")).unwrap();
}

fn a_launch_that_fails_never_joins_or_exits_is_reported_once(world: World) {
    let lead = lead(&world);
    let spawn = || {
        lead.call(Spawn::new("Go")).unwrap();
        lease(&world).remove(0)
    };
    let told = |words: &str, session: &SessionId, state| {
        let [notice] = lead.call(Check::new()).unwrap().inbox.messages.try_into().unwrap();
        assert!(
            notice.text.contains(words) && notice.text.contains(session.as_str()),
            "{}",
            notice.text
        );
        assert_eq!(world.team.call(ReadSession::new(session)).unwrap().state, state);
    };

    let failed = spawn();
    world.team.call(failed.report(EffectOutcome::Failed).detail("no such program")).unwrap();
    told("no such program", &failed.session_id, SessionState::Closed);
    let late = Open::new("test", "late").grant(failed.launch.unwrap().grant);
    assert_eq!(code(world.team.open(late)), ErrorCode::Unauthenticated);

    let unreported = spawn();
    world.run_for(HOUR);
    told("could not be launched", &unreported.session_id, SessionState::Closed);

    let silent = spawn();
    world.team.call(silent.report(EffectOutcome::Done)).unwrap();
    world.run_for(HOUR);
    told("never joined", &silent.session_id, SessionState::Closed);

    let crashed = spawn();
    world.team.call(ReportExit::new(&crashed.session_id)).unwrap();
    world.run_for(HOUR);
    told("exited without joining", &crashed.session_id, SessionState::Closed);

    let joined = spawn();
    world
        .team
        .open(Open::new("test", "w").grant(joined.launch.unwrap().grant).process(process(9)))
        .unwrap();
    world.kill(9);
    world
        .team
        .call(Sweep::new())
        .and(world.team.call(ReportExit::new(&joined.session_id)))
        .unwrap();
    told("has exited", &joined.session_id, SessionState::Away);
}

fn a_model_outside_the_catalog_fails_before_anything_is_made(world: World) {
    let lead = lead(&world);
    let publish = PublishCatalog::new()
        .providers([Provider::new("codex", ["big-1"]), Provider::new("pi", ["tiny"])]);
    assert_eq!(code(lead.call(publish.clone())), ErrorCode::Forbidden);
    assert_eq!(world.team.call(publish).unwrap(), lead.call(ReadCatalog::new()).unwrap());
    let events = world.events();
    for (spawn, meant) in
        [(Spawn::new("Go").model("big1"), "big-1"), (Spawn::new("Go").provider("codx"), "codex")]
    {
        assert_eq!(lead.call(spawn).unwrap_err().details().suggestions, [meant]);
    }
    assert_eq!(code(lead.call(Spawn::new("Go").effort("--yolo"))), ErrorCode::Invalid);
    assert_eq!(world.events(), events);
    lead.call(Spawn::new("Go").model("tiny")).unwrap();
    assert_eq!(lease(&world)[0].harness, "pi");
}

fn an_update_is_all_or_nothing_and_lists_what_changed(world: World) {
    let lead = lead(&world);
    lead.call(Spawn::new("Go").model("m").effort("low")).unwrap();
    let worker = launch(&world, "w");
    let settings = HostSettings::from([("fast".into(), "on".into())]);
    let update =
        UpdateSession::new(worker.id()).model("m").effort("high").cwd("/b").settings(settings);
    assert_eq!(code(lead.call(update.clone())), ErrorCode::Conflict);
    let inspection = lead.call(Inspect::new(worker.id())).unwrap();
    assert_eq!(
        (inspection.session.working, inspection.profile.effort.as_deref()),
        (true, Some("low"))
    );
    worker.call(SetStatus::new(WorkState::Done)).unwrap();
    assert_eq!(lead.call(update).unwrap().changed, ["effort", "cwd", "fast"]);
}

fn no_agent_steers_itself_or_another_members_session(world: World) {
    let a = world.agent("a");
    let guest = world.team.call(Enrol::new("guest")).unwrap().member.id;
    world.team.agents_of(guest).open(conversation("theirs")).unwrap();
    for name in ["a", "theirs", "owner"] {
        let requests: [Request; 3] = [
            UpdateSession::new(name).title("T").into(),
            Stop::new(name).into(),
            Archive::new(name).into(),
        ];
        assert_eq!(
            requests.map(|request| code(a.call(request))),
            [ErrorCode::Forbidden; 3],
            "{name}"
        );
        assert_eq!(a.call(Prompt::new(name, "Go")).is_ok(), name == "theirs");
    }
}

fn stop_asks_the_host_and_archive_closes(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(Stop::new("b")).and(a.call(Stop::new("b"))).unwrap();
    let [effect] = lease(&world).try_into().unwrap();
    assert_eq!((effect.kind, &effect.session_id), (EffectKind::Stop, b.id()));
    a.call(Archive::new("b")).unwrap();
    assert_eq!(code(b.call(Check::new())), ErrorCode::Closed);
}

fn a_spawned_session_cannot_leave_while_at_work(world: World) {
    lead(&world).call(Spawn::new("Go")).unwrap();
    let worker = launch(&world, "w");
    assert_eq!(code(worker.call(Leave::new())), ErrorCode::Conflict);
    assert_eq!(code(world.owner().call(Leave::new().session(worker.id()))), ErrorCode::Conflict);
    worker.call(Leave::new().ended(true)).unwrap();

    // Its process may well be running still.
    world.owner().call(Archive::new(worker.id())).unwrap();
    assert_eq!(lease(&world)[0].kind, EffectKind::Stop);
}

fn the_spawn_tool_drives_the_same_rules(world: World) {
    let lead = lead(&world).with_tools([tools::ToolSet::Team]);
    let tool = |arguments| {
        lead.call_tool("relay_spawn", arguments).into_result().unwrap()["result"].clone()
    };
    let id = tool(json!({"operation": "create", "text": "Go", "title": "Docs", "request_id": 1}))["session_id"].clone();
    assert_eq!(
        tool(json!({"operation": "update", "session": id, "mode": "plan"}))["changed"],
        json!(["mode"])
    );
    assert_eq!(
        tool(json!({"operation": "prompt", "session": id, "text": "More"}))["receipts"][0]["reach"],
        "starting"
    );
    assert_eq!(
        tool(json!({"operation": "read", "session": id}))["profile"],
        json!({"title": "Docs", "mode": "plan"})
    );
    assert_eq!(tool(json!({"operation": "usage"}))["providers"], json!([]));
    tool(json!({"operation": "stop", "session": id}));
    assert_eq!(tool(json!({"operation": "archive", "session": id}))["closed"], true);
    assert!(lease(&world).iter().all(|effect| effect.kind == EffectKind::Stop));
}

fn whoever_asked_for_a_stop_hears_if_no_host_made_it(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    a.call(Stop::new("b")).unwrap();
    world.run_for(10 * MINUTE);
    assert_eq!(peek(&a)[0].text, r#"b was not stopped: "no host carried it out in time"."#);
}

fn the_host_is_not_offered_the_stops_of_a_session_that_takes_its_own(world: World) {
    let worker = world.team.open(conversation("w").takes_own_stops(true)).unwrap();
    world.owner().call(Stop::new(worker.id())).unwrap();
    assert_eq!(lease(&world), []);
    assert_eq!(worker.call(LeaseEffects::new()).unwrap().effects[0].kind, EffectKind::Stop);
}

fn a_session_that_the_host_does_not_launch_takes_any_model(world: World) {
    world.team.call(PublishCatalog::new().providers([Provider::new("codex", ["small"])])).unwrap();
    let worker = world.agent("worker");
    let updated = world.owner().call(UpdateSession::new(worker.id()).model("large")).unwrap();
    assert_eq!(updated.changed, ["model"]);
}

fn a_session_has_at_most_32_settings(world: World) {
    world.agent("a");
    let set = |names: std::ops::Range<u32>| {
        let mut update = UpdateSession::new("a");
        update.settings = names.map(|name| (format!("s{name}"), "on".to_owned())).collect();
        world.owner().call(update)
    };
    set(0..32).unwrap();
    assert_eq!(code(set(32..33)), ErrorCode::Limit);
}

fn a_closed_session_takes_no_settings(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    a.call(Close::new()).unwrap();
    let update = UpdateSession::new(a.id()).title("Late");
    assert_eq!(code(world.owner().call(update)), ErrorCode::Closed);
}

fn whoever_approves_a_spawn_is_shown_what_it_chooses(world: World) {
    let world = supervised(&world);
    allow_spawning(&world);
    approval(world.agent("lead").call(Spawn::new("Go").provider("fast").model("large")));
    let asked = format!("{:?}", world.owner().call(ListApprovals::new()).unwrap());
    assert!(asked.contains("model") && asked.contains("large"), "{asked}");
}
