use super::*;
use crate::teams::approval;

on_every_store![
    a_link_under_another_members_session_is_that_members_to_approve,
    a_denied_link_stays_refused,
    a_person_needs_consent_too_unless_they_oversee_the_parent,
    a_flood_pauses_only_the_flooding_members_part_of_a_tree,
    the_parents_person_can_end_a_link,
    two_members_under_a_thirds_root_do_not_share_a_pause,
];

/// Bea with her agent `lead`, and Cy with his agent `guest`.
fn two_members(world: &World) -> [(Client, blocking::SessionClient); 2] {
    [("Bea", "lead"), ("Cy", "guest")].map(|(name, agent)| {
        let member = world.member(name, Role::Member);
        (world.team.person(&member), world.agent_of(&member, agent))
    })
}

fn a_link_under_another_members_session_is_that_members_to_approve(world: World) {
    let [(bea, lead), (cy, guest)] = two_members(&world);
    let id = approval(guest.call(Link::new("lead")));
    assert_eq!(code(cy.call(SettleApproval::new(&id, true))), ErrorCode::NotFound);
    assert_eq!(bea.call(ListApprovals::new()).unwrap().approvals[0].kind, ApprovalKind::Link);
    bea.call(SettleApproval::new(&id, true)).unwrap();
    let placed = guest.call(Link::new("lead")).unwrap().session;
    assert_eq!(placed.parent_id.as_ref(), Some(lead.id()));
}

fn a_denied_link_stays_refused(world: World) {
    let [(bea, _), (_, guest)] = two_members(&world);
    bea.call(SettleApproval::new(approval(guest.call(Link::new("lead"))), false)).unwrap();
    assert_eq!(code(guest.call(Link::new("lead"))), ErrorCode::Forbidden);
}

fn a_person_needs_consent_too_unless_they_oversee_the_parent(world: World) {
    let [_, (cy, _)] = two_members(&world);
    let link = Link::new("lead").session("guest");
    assert_eq!(code(cy.call(link.clone())), ErrorCode::ApprovalRequired);
    world.owner().call(link).unwrap();
}

fn a_flood_pauses_only_the_flooding_members_part_of_a_tree(world: World) {
    let world = world.with_limits(|limits| limits.tree_per_minute = 2);
    let [(bea, lead), (cy, guest)] = two_members(&world);
    world.agent("sink");
    world.owner().call(Link::new("lead").session("guest")).unwrap();
    note(&guest, "sink").and(note(&guest, "sink")).unwrap();
    assert_eq!(code(note(&guest, "sink")), ErrorCode::RateLimited);

    note(&lead, "sink").and(note(&lead, "sink")).unwrap();
    assert_eq!((peek(&bea).len(), peek(&cy).len()), (0, 1));
}

fn the_parents_person_can_end_a_link(world: World) {
    let [(bea, lead), _] = two_members(&world);
    world.owner().call(Link::new("lead").session("guest")).unwrap();
    assert_eq!(code(lead.call(Unlink::new().session("guest"))), ErrorCode::Forbidden);
    assert_eq!(bea.call(Unlink::new().session("guest")).unwrap().session.parent_id, None);
}

fn two_members_under_a_thirds_root_do_not_share_a_pause(world: World) {
    let world = world.with_limits(|limits| limits.tree_per_minute = 2);
    world.agent("root");
    let [(_, lead), (_, guest)] = two_members(&world);
    for name in ["lead", "guest"] {
        world.owner().call(Link::new("root").session(name)).unwrap();
    }
    note(&guest, "root").and(note(&guest, "root")).unwrap();
    assert_eq!(code(note(&guest, "root")), ErrorCode::RateLimited);
    note(&lead, "root").unwrap();
}
