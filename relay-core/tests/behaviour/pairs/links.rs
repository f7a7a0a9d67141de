use super::*;

on_every_store!(
    a_linked_child_and_its_parent_may_always_write,
    a_link_survives_renames_on_both_sides,
    a_refused_link_is_undone,
    a_link_under_another_members_session_needs_that_members_approval,
    a_person_on_either_side_unlinks,
    a_parent_that_is_closed_to_the_pair_is_still_listed_to_its_child,
);

fn parent_of(side: &Workspace, name: &str) -> Option<SessionId> {
    side.call(ReadSession::new(name)).unwrap().paired_parent_id
}

/// `lead` on the laptop, under `tests` on the rack.
fn linked(world: &World) -> (Pairing<'_>, SessionClient, SessionClient) {
    let (pairing, child, parent) = Pairing::with_agents(world, PairLevel::Prompt);
    let placed = child.call(Link::new("rack/tests")).unwrap().session;
    assert_eq!((placed.parent_id, placed.paired_parent_id.is_some()), (None, true));
    pairing.sync();
    assert_eq!(parent_of(&pairing.rack, "laptop/lead").as_ref(), Some(parent.id()));
    (pairing, child, parent)
}

fn a_linked_child_and_its_parent_may_always_write(world: World) {
    let (pairing, child, parent) = linked(&world);
    pairing.rack_owner().call(SetScope::new().session("tests").preset(Preset::None)).unwrap();
    world.agent("neighbour");
    pairing.sync();
    note(&child, "neighbour", "It inherits no cap").unwrap();

    world.owner().call(SetScope::new().session("lead").preset(Preset::None)).unwrap();
    pairing.laptop.call(UnlockPair::new("rack", "lead").lock(true)).unwrap();
    pairing.rack.call(SetPair::new("laptop", PairLevel::Read)).unwrap();
    for _ in 0..3 {
        parent.call(Prompt::new("laptop/lead", "Go on")).unwrap();
        pairing.sync();
        note(&child, "rack/tests", "Done").unwrap();
        pairing.sync();
    }
    assert_eq!((read(&child).len(), read(&parent).len()), (3, 3));
    let reasons = child.call(Explain::new("rack/tests")).unwrap().reasons;
    assert_eq!(reasons, ["they are parent and child across a pair"]);
    assert_eq!(
        code(world.owner().call(Link::new("neighbour").session("lead"))),
        ErrorCode::Conflict
    );
}

fn a_link_survives_renames_on_both_sides(world: World) {
    let (pairing, child, parent) = linked(&world);
    child.call(Rename::new("worker")).unwrap();
    parent.call(Rename::new("boss")).unwrap();
    pairing.rack.open(Open::new("test", "another").handle("tests")).unwrap();
    pairing.sync();
    note(&parent, "laptop/worker", "Still mine").unwrap();
    pairing.sync();
    assert_eq!(peek(&child)[0].from, "rack/boss");
    let boss = child.call(ReadSession::new("rack/boss")).unwrap().id;
    assert_eq!(parent_of(&pairing.laptop, "worker"), Some(boss));
    assert_eq!(handles(&child), ["rack/boss", "rack/tests"]);
}

fn a_refused_link_is_undone(world: World) {
    let (pairing, child, parent) = Pairing::with_agents(&world, PairLevel::Prompt);
    parent.call(SetScope::new().preset(Preset::None)).unwrap();
    child.call(Link::new("rack/tests")).unwrap();
    pairing.sync();
    told(&child, "refused your link");
    assert_eq!(parent_of(&pairing.laptop, "lead"), None);
}

fn a_person_on_either_side_unlinks(world: World) {
    let (pairing, child, _) = linked(&world);
    let parents = || [parent_of(&pairing.laptop, "lead"), parent_of(&pairing.rack, "laptop/lead")];
    assert_eq!(code(child.call(Unlink::new())), ErrorCode::Forbidden);
    for (person, name) in [(world.owner(), "lead"), (pairing.rack_owner(), "laptop/lead")] {
        person.call(Unlink::new().session(name)).unwrap();
        pairing.sync();
        assert_eq!(parents(), [None, None]);
        child.call(Link::new("rack/tests")).unwrap();
        pairing.sync();
    }
    pairing.laptop.call(RevokePair::new("rack")).unwrap();
    assert_eq!(parent_of(&pairing.laptop, "lead"), None);
}

fn a_parent_that_is_closed_to_the_pair_is_still_listed_to_its_child(world: World) {
    let (pairing, child, _parent) = linked(&world);
    pairing.rack_owner().call(SetScope::new().session("tests").preset(Preset::None)).unwrap();
    pairing.sync();
    assert_eq!(child.call(ReadSession::new("rack/tests")).unwrap().presence, Presence::Online);
}

fn a_link_under_another_members_session_needs_that_members_approval(world: World) {
    let (pairing, child, _tests) = Pairing::with_agents(&world, PairLevel::Full);
    let bea = pairing.rack.call(Enrol::new("Bea")).unwrap().member.id;
    let hers = pairing.rack.agents_of(&bea).open(conversation("hers")).unwrap();
    pairing.sync();
    child.call(Link::new("rack/hers")).unwrap();
    pairing.sync();
    assert_eq!(parent_of(&pairing.rack, "laptop/lead"), None);
    told(&child, "approval_required");

    let bea = pairing.rack.person(bea);
    let approval = bea.call(ListApprovals::new()).unwrap().approvals.remove(0);
    bea.call(SettleApproval::new(approval.id, true)).unwrap();
    pairing.sync();
    told(&child, "Make the same call again");
    child.call(Link::new("rack/hers")).unwrap();
    pairing.sync();
    assert_eq!(parent_of(&pairing.rack, "laptop/lead").as_ref(), Some(hers.id()));
}
