use serde_json::json;

use super::*;

on_every_store![
    each_preset_sets_both_directions,
    a_refusal_reads_as_no_one_and_leaves_only_an_audit_row,
    an_ancestor_passes_unless_policy_is_strict,
    people_pass_unless_policy_says_otherwise,
    a_reply_passes_a_list_that_stops_a_new_message,
    an_agent_loosens_only_what_it_or_its_descendants_set,
    nobody_loosens_the_policy,
    a_widening_and_a_child_reach_no_further_than_their_source,
    everything_else_shows_or_reaches_only_what_scope_allows,
    explain_gives_reasons_and_reveals_no_hidden_session,
    a_bad_entry_is_refused_with_the_forms_that_work,
    the_team_tool_drives_the_same_rules,
];

fn each_preset_sets_both_directions(world: World) {
    let [_, me, _, sibling] = tree(&world, ["lead", "lead/me", "lead/me/child", "lead/sibling"]);
    for (preset, reached) in [
        (Preset::Tree, &["child", "lead"][..]),
        (Preset::Parent, &["child", "lead"]),
        (Preset::None, &["child"]),
        (Preset::Open, &["child", "lead", "sibling"]),
    ] {
        me.call(SetScope::new().preset(preset)).unwrap();
        assert_eq!(visible(&me), reached, "{preset}");
        assert_eq!(note(&sibling, "me").is_ok(), preset == Preset::Open, "{preset}");
        assert_eq!(
            note(&world.agent("child"), "me").is_ok(),
            matches!(preset, Preset::Open | Preset::Tree)
        );
    }
}

fn a_refusal_reads_as_no_one_and_leaves_only_an_audit_row(world: World) {
    let [a, _] = world.agents(["a", "b"]);
    let unknown = note(&a, "hidden").unwrap_err();
    let hidden = world.agent("hidden");
    hidden.call(SetScope::new().preset(Preset::None)).unwrap();
    let events = world.events();
    assert_eq!(a.call(Post::note("Hello").to(["b", "hidden"])).unwrap_err(), unknown);
    assert_eq!(note(&a, "hiden").unwrap_err().details().suggestions, [""; 0]);
    assert_eq!(world.events(), events);

    let row = world.owner().call(ReadAudit::new()).unwrap().rows.pop().unwrap();
    assert_eq!((row.action, row.sessions), (AuditAction::Refused, vec![hidden.id().clone()]));
    assert_eq!(a.call(ReadAudit::new()).unwrap().rows, []);
}

fn an_ancestor_passes_unless_policy_is_strict(world: World) {
    let [a, _, c] = tree(&world, ["a", "a/b", "a/b/c"]);
    c.call(SetScope::new().preset(Preset::None)).unwrap();
    note(&a, "c").unwrap();
    let refusal =
        note(&with_policy(&world, |policy| policy.strict = true).agent("a"), "c").unwrap_err();
    assert_eq!(refusal.code(), ErrorCode::Forbidden);
    assert!(refusal.message().contains("recipient's in list (own) admits []"), "{refusal}");
}

fn people_pass_unless_policy_says_otherwise(world: World) {
    let a = world.agent("a");
    a.call(SetScope::new().preset(Preset::None)).unwrap();
    note(&a, "owner").unwrap();
    note(&world.owner(), "a").unwrap();
    assert_eq!(
        code(note(&world.team.unverified_person(MemberId::owner()), "a")),
        ErrorCode::NotFound
    );

    let scoped = with_policy(&world, |policy| policy.scope_people = true);
    assert_eq!(code(note(&scoped.agent("a"), "owner")), ErrorCode::NotFound);
    assert_eq!(code(note(&scoped.owner(), "a")), ErrorCode::Forbidden);
}

fn a_reply_passes_a_list_that_stops_a_new_message(world: World) {
    let [a, b, _] = world.agents(["a", "b", "c"]);
    b.call(SetScope::new().allow_out(["parent"])).unwrap();
    let question = a.call(Ask::new("b", "Well?")).unwrap().message_id;
    b.call(Answer::new(&question, "Yes")).unwrap();
    b.call(Post::note("Also").thread_id(&question).to(["a"])).unwrap();
    assert_eq!(
        code(b.call(Post::note("Also").thread_id(&question).to(["c"]))),
        ErrorCode::NotFound
    );
    assert_eq!(code(note(&b, "a")), ErrorCode::NotFound);
}

fn an_agent_loosens_only_what_it_or_its_descendants_set(world: World) {
    let [a, b, c, x] = tree(&world, ["a", "a/b", "a/b/c", "x"]);
    let set = |by: &Client, preset| by.call(SetScope::new().session("c").preset(preset));
    assert_eq!(code(set(&x, Preset::None)), ErrorCode::Forbidden);
    for (setter, outranked) in
        [(&*b, vec![&*c]), (&a, vec![&b, &c]), (&world.owner(), vec![&a, &b, &c])]
    {
        set(setter, Preset::Parent).unwrap();
        for lesser in outranked {
            assert_eq!(code(set(lesser, Preset::Open)), ErrorCode::Forbidden);
        }
        assert_eq!(visible(&c), ["b"]);
    }
    set(&world.owner(), Preset::Open).unwrap();
    set(&b, Preset::None).unwrap();
    set(&a, Preset::Open).unwrap();
    assert_eq!(visible(&c), ["a", "b", "x"]);
}

fn nobody_loosens_the_policy(world: World) {
    let world =
        world.with(|builder| builder.policy(Policy::default().allow_out(["api-*"]).unwrap()));
    let [a, _, _] = world.agents(["a", "api-1", "db"]);
    let open = SetScope::new().session("a").preset(Preset::Open);
    assert_eq!(code(world.owner().call(open)), ErrorCode::Forbidden);
    world.owner().call(SetScope::new().session("a").allow_out(["db", "api-1"])).unwrap();
    assert_eq!(visible(&a), ["api-1"]);
}

fn a_widening_and_a_child_reach_no_further_than_their_source(world: World) {
    let [a, b, c, _, _] = tree(&world, ["a", "a/b", "a/c", "x", "y"]);
    a.call(SetScope::new().session("b").allow_out(["parent"])).unwrap();
    a.call(SetScope::new().session("b").allow_out(["parent", "x", "y"])).unwrap();
    assert_eq!(visible(&b), ["a", "x", "y"]);
    a.call(SetScope::new().allow_out(["x"])).unwrap();
    assert_eq!(visible(&b), ["a", "x"]);
    assert_eq!(visible(&c), ["a", "b", "x", "y"]);
    world.owner().call(SetScope::new().session("a").allow_out(["y"])).unwrap();
    assert_eq!(visible(&c), ["a", "b", "y"]);
}

fn everything_else_shows_or_reaches_only_what_scope_allows(world: World) {
    let [a, hidden, _] = tree(&world, ["a", "hidden", "hidden/child"]);
    a.call(Select::new("hidden")).unwrap();
    hidden.call(AcquireClaim::new("src/**")).unwrap();
    hidden.call(SetScope::new().preset(Preset::Tree)).unwrap();

    let to_room = hidden.call(Post::note("For my tree")).unwrap();
    assert_eq!((to_room.deliveries.len(), to_room.skipped), (1, 1));
    for refused in [
        code(a.call(Select::new("hidden"))),
        code(a.call(Ask::new(MemberId::owner(), "Well?"))),
        code(a.call(CreateTask::new("hidden", "Do", "Done", "Please"))),
        code(a.call(ReadSession::new("hidden"))),
        code(a.call(ReadMessage::new(to_room.message_id))),
    ] {
        assert_eq!(refused, ErrorCode::NotFound);
    }
    let shown = format!(
        "{:?}",
        (
            a.call(Discover::new()),
            a.call(Check::new().after(0)),
            a.call(ListMessages::new()),
            a.call(ListClaims::new()),
            a.call(AcquireClaim::new("src/a.rs")).unwrap_err(),
            a.call(ReadAudit::new()),
            a.call(ReadEvents::new()),
        )
    );
    assert!(
        shown.contains("child")
            && !shown.contains("hidden")
            && !shown.contains(hidden.id().as_str()),
        "{shown}"
    );
}

fn explain_gives_reasons_and_reveals_no_hidden_session(world: World) {
    let [a, b] = tree(&world, ["a", "a/b"]);
    a.call(SetScope::new().session("b").preset(Preset::Parent)).unwrap();
    let unknown = b.call(Explain::new("x")).unwrap();
    let x = world.agent("x");
    assert_eq!(b.call(Explain::new("x")).unwrap(), unknown);
    assert!(!unknown.allowed && unknown.reasons[1].contains("admits [parent]"));

    assert!(a.call(Explain::new("b")).unwrap().reasons[0].contains("ancestor"));
    assert!(!a.call(Explain::new("x").session("b")).unwrap().allowed);
    assert_eq!(code(x.call(Explain::new("x").session("a"))), ErrorCode::Forbidden);
}

fn a_bad_entry_is_refused_with_the_forms_that_work(world: World) {
    let a = world.agent("a");
    let error = a.call(SetScope::new().allow_in(["colour:red"])).unwrap_err();
    assert!(error.message().starts_with("allow_in takes entries such as"));
    assert_eq!(code(a.call(SetScope::new().allow_out(vec!["*"; 65]))), ErrorCode::Invalid);
    assert_eq!(code(a.call(SetScope::new().allow_out(["nobody"]))), ErrorCode::NotFound);
}

fn the_team_tool_drives_the_same_rules(world: World) {
    let [a, b] = world.agents(["a", "b"]).map(|session| session.with_tools([tools::ToolSet::Team]));
    let team = |client: &Client, arguments| {
        client.call_tool("relay_team", arguments).into_result().unwrap()["result"].clone()
    };
    team(&b, json!({"operation": "link", "parent": "a"}));
    let scope = team(
        &a,
        json!({"operation": "scope", "session": "b", "preset": "NONE", "allow_out": "parent, siblings"}),
    );
    assert_eq!(scope["allow_out"][0]["entries"], json!(["parent", "siblings"]));
    assert_eq!(team(&b, json!({"operation": "explain", "to": "a"}))["allowed"], true);
    assert_eq!(
        team(&a, json!({"operation": "rename", "handle": "lead"}))["session"]["handle"],
        "lead"
    );
    assert_eq!(
        team(&b, json!({"operation": "status", "state": "done"}))["session"]["status"]["state"],
        "done"
    );
    assert_eq!(team(&a, json!({"operation": "groups"}))["groups"], json!([]));
    team(&b, json!({"operation": "leave"}));
    assert_eq!(a.call(ReadSession::new("b")).unwrap().state, SessionState::Away);
}
