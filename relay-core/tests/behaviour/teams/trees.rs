use super::*;

on_every_store![
    only_a_root_is_linked_and_never_into_a_cycle,
    a_session_links_only_itself_and_only_to_whom_it_may_message,
    a_tree_has_a_greatest_depth_that_counts_the_moving_subtree,
    only_a_person_unlinks_unless_policy_allows,
    a_rename_keeps_mail_relations_and_scope_entries,
    a_child_is_renamed_only_by_a_person_unless_policy_allows,
    a_link_cannot_stretch_a_persons_cap,
    a_subagent_is_a_child_with_its_own_inbox,
    going_offline_clears_only_working_and_waiting,
    sessions_follow_a_renamed_machine,
    the_audit_trail_is_kept_thirty_days,
];

fn parent(world: &World, name: &str) -> Option<SessionId> {
    world.team.call(ReadSession::new(name)).unwrap().parent_id
}

fn only_a_root_is_linked_and_never_into_a_cycle(world: World) {
    let [a, b, _, other] = tree(&world, ["a", "a/b", "a/b/c", "other"]);
    b.call(Link::new("a")).unwrap();
    for (session, under) in [(&b, "other"), (&a, "c"), (&a, "a")] {
        assert_eq!(code(session.call(Link::new(under))), ErrorCode::Conflict);
    }
    a.call(Link::new("other")).unwrap();
    assert_eq!(
        (parent(&world, "a").as_ref(), parent(&world, "b").as_ref()),
        (Some(other.id()), Some(a.id()))
    );
}

fn a_session_links_only_itself_and_only_to_whom_it_may_message(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    assert_eq!(code(a.call(Link::new("a").session("b"))), ErrorCode::Forbidden);
    b.call(SetScope::new().preset(Preset::None)).unwrap();
    assert_eq!(code(a.call(Link::new("b"))), ErrorCode::NotFound);
    world.owner().call(Link::new("b").session("a")).unwrap();
    assert_eq!(parent(&world, "a").as_ref(), Some(b.id()));
}

fn a_tree_has_a_greatest_depth_that_counts_the_moving_subtree(world: World) {
    let world = world.with_limits(|limits| limits.tree_depth = 3);
    let [_, _, x, _] = tree(&world, ["a", "a/b", "x", "x/y"]);
    assert_eq!(code(x.call(Link::new("b"))), ErrorCode::Limit);
    x.call(Link::new("a")).unwrap();
}

fn only_a_person_unlinks_unless_policy_allows(world: World) {
    let [a, b, _] = tree(&world, ["a", "a/b", "a/b/c"]);
    a.call(SetScope::new().session("b").preset(Preset::Parent)).unwrap();
    assert_eq!(code(b.call(Unlink::new())), ErrorCode::Forbidden);
    assert_eq!(code(a.call(Unlink::new().session("b"))), ErrorCode::Forbidden);
    world.owner().call(Unlink::new().session("b")).unwrap();
    assert_eq!((parent(&world, "b"), parent(&world, "c").as_ref()), (None, Some(b.id())));
    assert_eq!(visible(&b), ["a", "c"]);

    with_policy(&world, |policy| policy.self_unlink = true).agent("c").call(Unlink::new()).unwrap();
    assert_eq!(parent(&world, "c"), None);
}

fn a_rename_keeps_mail_relations_and_scope_entries(world: World) {
    let [a, _, x] = tree(&world, ["a", "a/b", "x"]);
    x.call(SetScope::new().allow_out(["a"])).unwrap();
    note(&x, "a").unwrap();
    assert_eq!(code(a.call(Rename::new("x"))), ErrorCode::Conflict);
    a.call(Rename::new("lead")).unwrap();
    note(&x, "lead").unwrap();
    assert_eq!(code(note(&x, "a")), ErrorCode::NotFound);
    assert_eq!((peek(&a).len(), parent(&world, "b").as_ref()), (2, Some(a.id())));
}

fn a_child_is_renamed_only_by_a_person_unless_policy_allows(world: World) {
    let [a, b] = tree(&world, ["a", "a/b"]);
    assert_eq!(code(b.call(Rename::new("c"))), ErrorCode::Forbidden);
    assert_eq!(code(a.call(Rename::new("c").session("b"))), ErrorCode::Forbidden);
    assert_eq!(code(world.team.open(conversation("b").handle("c"))), ErrorCode::Forbidden);
    world.owner().call(Rename::new("c").session("b")).unwrap();
    let lenient = with_policy(&world, |policy| policy.agents_rename = true);
    assert_eq!(
        lenient.agent("a").call(Rename::new("d").session("c")).unwrap().session.handle.as_str(),
        "d"
    );
}

fn a_link_cannot_stretch_a_persons_cap(world: World) {
    let [a, _, _] = tree(&world, ["a", "x", "x/secret"]);
    world.owner().call(SetScope::new().session("a").allow_out(["tree", "x"])).unwrap();
    assert_eq!(code(a.call(Link::new("x"))), ErrorCode::Forbidden);
    assert_eq!(visible(&a), ["x"]);
}

fn a_subagent_is_a_child_with_its_own_inbox(world: World) {
    let [main, peer] = world.agents(["main", "peer"]);
    peer.call(Ask::new("main", "Well?")).unwrap();
    let sub = world.team.attach(conversation("sub").parent_native_id("main")).unwrap();
    assert_eq!(sub.call(Check::new()).unwrap().inbox.pending, 0);
    assert_eq!(parent(&world, "sub").as_ref(), Some(main.id()));
    assert_eq!(peek(&main).len(), 1);
}

fn going_offline_clears_only_working_and_waiting(world: World) {
    let [a, _] = world.agents(["a", "b"]);
    let status =
        || world.team.call(ReadSession::new("a")).unwrap().status.map(|status| status.state);
    for &state in WorkState::ALL {
        let kept = matches!(state, WorkState::Blocked | WorkState::Done).then_some(state);
        a.call(SetStatus::new(state).note("Why")).unwrap();
        assert_eq!(status(), Some(state));
        world.advance(HOUR);
        assert!(!world.team.call(ReadSession::new("a")).unwrap().working);
        assert_eq!(status(), kept);

        // With no one looking while it is gone.
        a.call(SetStatus::new(state)).unwrap();
        world.advance(HOUR);
        a.call(Heartbeat::new()).unwrap();
        assert_eq!(status(), kept);
    }
}

fn sessions_follow_a_renamed_machine(world: World) {
    let a = world.team.open(conversation("a").process(Process::new("old", 1, 1))).unwrap();
    assert_eq!(code(a.call(RenameMachine::new("old", "new"))), ErrorCode::Forbidden);
    world.team.call(RenameMachine::new("old", "new")).unwrap();
    assert_eq!(a.call(ReadSession::new("a")).unwrap().machine.as_deref(), Some("new"));
    let again = world.team.attach(conversation("a").process(Process::new("newer", 1, 1))).unwrap();
    assert_eq!(again.call(ReadSession::new("a")).unwrap().machine.as_deref(), Some("newer"));
}

fn the_audit_trail_is_kept_thirty_days(world: World) {
    use AuditAction::*;
    let [a, b] = tree(&world, ["a", "a/b"]);
    let actions = || {
        Vec::from_iter(world.team.call(ReadAudit::new()).unwrap().rows.iter().map(|row| row.action))
    };
    world.advance(DAY);
    for _ in 0..20 {
        drop(b.call(Unlink::new()));
        world.advance(MINUTE);
    }
    world.advance(DAY);
    a.call(Rename::new("lead")).unwrap();
    a.call(SetScope::new().preset(Preset::Tree)).unwrap();
    let guest = world.team.call(Enrol::new("guest")).unwrap().member;
    world.owner().call(Revoke::new(guest.id)).unwrap();
    assert_eq!(actions(), [&[Linked], &[Refused; 20][..], &[Renamed, Scoped, Revoked]].concat());
    world.advance(29 * DAY);
    assert_eq!(actions(), [Renamed, Scoped, Revoked]);
    world.advance(DAY);
    assert_eq!((actions(), world.relay.tick().unwrap()), (vec![], None));
}
