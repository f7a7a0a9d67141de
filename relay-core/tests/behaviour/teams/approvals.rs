use super::*;

on_every_store![
    a_first_spawn_needs_one_approval_that_is_remembered,
    only_a_verified_person_who_oversees_the_session_decides,
    a_denial_is_told_and_holds,
    an_invalid_call_raises_no_approval,
    steering_what_it_did_not_start_needs_approval,
    a_read_only_session_is_approved_for_each_prompt,
    the_thirty_first_prompt_needs_a_person,
    the_host_can_approve_by_policy,
    an_approval_that_lapses_is_an_event,
];

fn pending(world: &World) -> usize {
    let all = world.owner().call(ListApprovals::new()).unwrap().approvals;
    all.iter().filter(|approval| approval.state == ApprovalState::Pending).count()
}

fn a_first_spawn_needs_one_approval_that_is_remembered(world: World) {
    let world = supervised(&world);
    allow_spawning(&world);
    // The call that raises it is also the one that opens the session.
    let lead = world.team.attach(conversation("lead")).unwrap();
    let spawn = Spawn::new("Go").request_id("1");
    let id = approval(lead.call(spawn.clone()));
    assert_eq!((approval(lead.call(spawn.clone())), pending(&world)), (id.clone(), 1));
    assert_eq!(world.event_types()[2..], ["session.opened", "approval.changed"]);

    approve(&world, id.clone());
    assert!(peek(&lead)[0].text.contains(&format!("approved {id}")));
    lead.call(spawn).and(lead.call(Spawn::new("Another"))).unwrap();
    approval(world.agent("other").call(Spawn::new("Go")));
}

fn only_a_verified_person_who_oversees_the_session_decides(world: World) {
    let world = supervised(&world);
    let [a, _] = world.agents(["a", "b"]);
    let decide = SettleApproval::new(approval(a.call(Stop::new("b"))), true);
    let owner = world.team.call(Enrol::new("owner").role(Role::Owner).tokens(true)).unwrap();
    let agents = world.team.with_token(owner.agent_token.unwrap());
    for caller in
        [&*a, &agents, &world.team.as_host(), &world.team.unverified_person(MemberId::owner())]
    {
        assert_eq!(code(caller.call(decide.clone())), ErrorCode::Forbidden);
    }
    let guest = world.team.person(world.team.call(Enrol::new("guest")).unwrap().member.id);
    assert_eq!(code(guest.call(decide.clone())), ErrorCode::NotFound);
    assert_eq!(guest.call(ListApprovals::new()).unwrap().approvals, []);
    world.team.with_token(owner.person_token.unwrap()).call(decide).unwrap();
}

fn a_denial_is_told_and_holds(world: World) {
    let world = supervised(&world);
    let [a, _] = world.agents(["a", "b"]);
    let id = approval(a.call(Archive::new("b")));
    world.owner().call(SettleApproval::new(id, false).note("Leave it")).unwrap();
    assert!(peek(&a)[0].text.contains("denied") && peek(&a)[0].text.contains("Leave it"));
    assert_eq!(code(a.call(Archive::new("b"))), ErrorCode::Forbidden);
    world.advance(DAY);
    approval(a.call(Archive::new("b")));
    a.call(Close::new()).unwrap();
    assert_eq!(pending(&world), 0);
}

fn an_invalid_call_raises_no_approval(world: World) {
    let world = supervised(&world);
    allow_spawning(&world);
    let a = world.agent("a");
    assert_eq!(code(a.call(Spawn::new("Go").group("Unknown"))), ErrorCode::NotFound);
    assert_eq!(code(a.call(Spawn::new(" "))), ErrorCode::Invalid);
    assert_eq!(code(a.call(Stop::new("a"))), ErrorCode::Forbidden);
    assert_eq!(pending(&world), 0);
}

fn steering_what_it_did_not_start_needs_approval(world: World) {
    allow_spawning(&world);
    let own = world.agent("a").call(Spawn::new("Go")).unwrap().session_id;
    let world = supervised(&world);
    let [a, _] = world.agents(["a", "b"]);
    a.call(UpdateSession::new(own).title("Mine")).unwrap();
    let id = approval(a.call(UpdateSession::new("b").title("Theirs")));
    assert_eq!(a.call(ReadSession::new("b")).unwrap().title, None);
    approve(&world, id);
    a.call(Stop::new("b")).and(a.call(Archive::new("b"))).unwrap();
}

fn a_read_only_session_is_approved_for_each_prompt(world: World) {
    let world = supervised(&world);
    let [a, _] = world.agents(["a", "b"]);
    world.owner().call(UpdateSession::new("a").mode("plan")).unwrap();
    note(&a, "b").unwrap();
    approve(&world, approval(a.call(Prompt::new("b", "Edit it"))));
    approval(a.call(Prompt::new("b", "Delete it")));
    a.call(Prompt::new("b", "Edit it")).unwrap();
    approval(a.call(Prompt::new("b", "Edit it")));
}

fn the_thirty_first_prompt_needs_a_person(world: World) {
    let world = world.with_limits(|limits| limits.approvals = true);
    let [a, b] = world.agents(["a", "b"]);
    let exhaust = || {
        for _ in 0..30 {
            a.call(Prompt::new("b", "Go")).unwrap();
        }
        approval(a.call(Prompt::new("b", "Go")))
    };
    approve(&world, exhaust());
    exhaust();
    note(&a, "b").and(note(&b, "a")).unwrap();
    approval(a.call(Prompt::new("b", "Go")));
    note(&world.owner(), "a").unwrap();
    assert_eq!(pending(&world), 0);
    exhaust();
}

fn the_host_can_approve_by_policy(world: World) {
    let mut policy = Policy::default();
    policy.pre_approved.push(ApprovalKind::Spawn);
    let world = world.with(|builder| builder.limits(Limits::supervised()).policy(policy));
    allow_spawning(&world);
    let [a, _] = world.agents(["a", "b"]);
    a.call(Spawn::new("Go")).unwrap();
    approval(a.call(Stop::new("b")));
}

fn an_approval_that_lapses_is_an_event(world: World) {
    let world = supervised(&world);
    let [a, _b] = world.agents(["a", "b"]);
    assert_eq!(code(a.call(Subscribe::new().sessions(["b"]))), ErrorCode::ApprovalRequired);
    world.run_for(DAY);
    let last = world.events().pop().unwrap().kind;
    assert!(
        matches!(last, EventKind::ApprovalChanged { state: ApprovalState::Lapsed, .. }),
        "{last:?}"
    );
}
