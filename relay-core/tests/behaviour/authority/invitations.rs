use super::*;

on_every_store![
    an_agents_invitation_gives_no_persons_authority,
    a_persons_invitation_needs_no_confirmation,
    confirmation_gives_the_same_token_its_authority,
    the_inviters_person_is_told_of_only_a_few_at_once,
    new_tokens_from_the_host_or_a_promotion_confirm,
    finding_a_member_by_name_does_not_confirm,
    a_used_invitation_answers_only_a_retry_of_the_same_request,
    an_invitation_is_good_only_while_its_inviter_is_an_admin,
];

fn is_verified(client: &Client) -> bool {
    client.call(Identify::new()).unwrap().verified
}

fn an_agents_invitation_gives_no_persons_authority(world: World) {
    let world = world.with_limits(|limits| limits.recipient_per_minute = 1);
    let [inviter, holder] = world.agents(["inviter", "holder"]);
    holder.call(AcquireClaim::new("file:a")).unwrap();
    let enrolled = invited_by(&world, &inviter, "Owner (phone)");
    let joined = in_person(&world, &enrolled);

    assert!(enrolled.member.unconfirmed && !is_verified(&joined));
    let refusal = joined.call(ReleaseClaim::new("file:a").holder("holder")).unwrap_err();
    assert!(refusal.message().contains("confirm you"), "{refusal}");
    assert_eq!(code(joined.call(ConfirmMember::new(&enrolled.member.id))), ErrorCode::Forbidden);
    note(&joined, "holder").unwrap();
    assert!(!peek(&holder)[0].from_person);
    assert_eq!(code(note(&joined, "holder")), ErrorCode::RateLimited);
}

fn a_persons_invitation_needs_no_confirmation(world: World) {
    for (inviter, name) in [(world.owner(), "Bea"), (world.team.as_host(), "Cy")] {
        assert!(is_verified(&in_person(&world, &invited_by(&world, &inviter, name))));
    }
    assert_eq!(peek(&world.owner()), []);
}

fn confirmation_gives_the_same_token_its_authority(world: World) {
    let enrolled = invited_by(&world, &world.agent("inviter"), "Bea");
    assert!(peek(&world.owner())[0].text.contains(enrolled.member.id.as_str()));
    assert!(!world.owner().call(ConfirmMember::new(&enrolled.member.id)).unwrap().unconfirmed);
    assert!(is_verified(&in_person(&world, &enrolled)));
}

fn the_inviters_person_is_told_of_only_a_few_at_once(world: World) {
    let inviter = world.agent("inviter");
    for number in 0..12 {
        invited_by(&world, &inviter, &format!("Guest {number}"));
    }
    assert_eq!(peek(&world.owner()).len(), 10);
    let members = world.owner().call(ListMembers::new()).unwrap().members;
    assert_eq!(members.iter().filter(|member| member.unconfirmed).count(), 12);
}

fn new_tokens_from_the_host_or_a_promotion_confirm(world: World) {
    let inviter = world.agent("inviter");
    let first = invited_by(&world, &inviter, "Bea");
    let again = world.team.call(Enrol::new("Bea").or_existing(true).tokens(true)).unwrap();
    assert!(is_verified(&in_person(&world, &again)));
    assert_eq!(code(in_person(&world, &first).call(Identify::new())), ErrorCode::Unauthenticated);

    let promoted = invited_by(&world, &inviter, "Cy");
    world.owner().call(SetRole::new(&promoted.member.id, Role::Admin)).unwrap();
    assert!(is_verified(&in_person(&world, &promoted)));
}

fn finding_a_member_by_name_does_not_confirm(world: World) {
    let squatter = invited_by(&world, &world.agent("inviter"), "Bea");
    world.team.call(Enrol::new("Bea").or_existing(true)).unwrap();
    assert!(!is_verified(&in_person(&world, &squatter)));
}

fn a_used_invitation_answers_only_a_retry_of_the_same_request(world: World) {
    let invitation = world.owner().call(Invite::new()).unwrap().code;
    let redeem = |name, id| world.team.call(Redeem::new(&invitation, name).request_id(id));
    redeem("Bea", "1").unwrap();
    assert_eq!(code(redeem("Bea", "2")), ErrorCode::Unauthenticated);
    assert_eq!(code(redeem("Cy", "1")), ErrorCode::Unauthenticated);
    redeem("Bea", "1").unwrap();
}

fn an_invitation_is_good_only_while_its_inviter_is_an_admin(world: World) {
    let bea = world.member("Bea", Role::Admin);
    let invite = || world.team.person(&bea).call(Invite::new()).unwrap().code;
    let [early, late] = [invite(), invite()];
    world.team.call(Redeem::new(early, "Cy")).unwrap();
    world.team.call(SetRole::new(&bea, Role::Member)).unwrap();
    assert_eq!(code(world.team.call(Redeem::new(late, "Di"))), ErrorCode::Unauthenticated);
}
