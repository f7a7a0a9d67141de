use super::*;

on_every_store![
    a_person_replaces_their_own_tokens_and_the_old_ones_end,
    replacing_the_agents_token_leaves_the_persons,
    a_renewal_changes_nothing_until_it_is_redeemed_and_that_can_be_retried,
    a_renewal_is_void_after_a_later_one_or_other_new_tokens,
    no_one_issues_tokens_for_an_equal_a_better_or_the_revoked,
    only_someone_over_them_confirms_a_member_by_issuing,
    whoever_new_tokens_put_out_cannot_redeem_their_way_back,
    open_invitations_are_listed_and_cancelled,
    an_invitation_is_a_link_once_the_public_url_is_known,
];

fn works(world: &World, token: &Option<Secret>) -> bool {
    world.team.with_token(token.clone().unwrap()).call(Identify::new()).is_ok()
}

fn open_invitations_are_listed_and_cancelled(world: World) {
    let bea = in_person(&world, &invited_by(&world, &world.owner(), "Bea"));
    bea.call(RenewTokens::new()).unwrap();
    let invitation = world.agent("lead").call(Invite::new()).unwrap();
    let open = |client: &Client| client.call(ListMembers::new()).unwrap().invitations;
    let [listed] = &open(&world.owner())[..] else { panic!() };
    assert_eq!((&listed.id, listed.by_agent, open(&bea)), (&invitation.id, true, vec![]));

    let cancel = || world.owner().call(CancelInvitation::new(&invitation.id));
    cancel().unwrap();
    assert_eq!((code(cancel()), open(&world.owner())), (ErrorCode::NotFound, vec![]));
    let late = world.team.call(Redeem::new(invitation.code.clone(), "Eve"));
    assert_eq!(code(late), ErrorCode::Unauthenticated);
}

fn an_invitation_is_a_link_once_the_public_url_is_known(world: World) {
    let set = |url: &str| world.team.call(Configure::new().public_url(url));
    let invite = |id: &str| world.owner().call(Invite::new().request_id(id)).unwrap();
    assert_eq!(invite("1").join_url, None);
    for wrong in ["example.test", "https://a:b@example.test", "https://example.test/#x"] {
        assert_eq!(code(set(wrong)), ErrorCode::Invalid);
    }
    set("https://example.test/workspaces/shop/").unwrap();
    for Invitation { code, join_url, .. } in [invite("2"), invite("2")] {
        let link = format!("https://example.test/workspaces/shop/#join={}", code.expose());
        assert_eq!(join_url.unwrap().expose(), link);
    }
    assert_eq!(set("").unwrap().public_url, None);
}

fn a_person_replaces_their_own_tokens_and_the_old_ones_end(world: World) {
    let old = invited_by(&world, &world.owner(), "Bea");
    let agents = world.team.with_token(old.agent_token.clone().unwrap());
    assert_eq!(code(agents.call(IssueTokens::new(&old.member.id))), ErrorCode::Forbidden);
    let new = in_person(&world, &old).call(IssueTokens::new(&old.member.id)).unwrap();
    assert!(works(&world, &new.agent_token) && works(&world, &new.person_token));
    assert!(!works(&world, &old.agent_token) && !works(&world, &old.person_token));
}

fn a_renewal_changes_nothing_until_it_is_redeemed_and_that_can_be_retried(world: World) {
    let old = invited_by(&world, &world.owner(), "Bea");
    let renewal = in_person(&world, &old).call(RenewTokens::new()).unwrap().code;
    assert!(works(&world, &old.agent_token) && works(&world, &old.person_token));
    let redeem =
        |name, request| world.team.call(Redeem::new(renewal.clone(), name).request_id(request));
    assert_eq!(code(redeem("Another", "1")), ErrorCode::Unauthenticated);
    let lost = redeem("Bea", "1").unwrap();
    let new = redeem("Bea", "1").unwrap();
    assert_eq!(code(redeem("Bea", "2")), ErrorCode::Unauthenticated);
    assert_eq!(new.member, old.member);
    let tokens = [&old.agent_token, &old.person_token, &lost.person_token, &new.person_token];
    assert_eq!(tokens.map(|token| works(&world, token)), [false, false, false, true]);
}

fn a_renewal_is_void_after_a_later_one_or_other_new_tokens(world: World) {
    let bea = invited_by(&world, &world.owner(), "Bea");
    let renew =
        || Redeem::new(in_person(&world, &bea).call(RenewTokens::new()).unwrap().code, "Bea");
    let (first, second) = (renew(), renew());
    assert_eq!(code(world.team.call(first)), ErrorCode::Unauthenticated);
    world.owner().call(IssueTokens::new(&bea.member.id)).unwrap();
    assert_eq!(code(world.team.call(second)), ErrorCode::Unauthenticated);
}

fn replacing_the_agents_token_leaves_the_persons(world: World) {
    let old = invited_by(&world, &world.owner(), "Bea");
    let new =
        in_person(&world, &old).call(IssueTokens::new(&old.member.id).agent_only(true)).unwrap();
    assert!(new.person_token.is_none() && works(&world, &old.person_token));
    assert!(works(&world, &new.agent_token) && !works(&world, &old.agent_token));
    world.owner().call(Revoke::new(&old.member.id)).unwrap();
    assert!(!works(&world, &new.agent_token) && !works(&world, &old.person_token));
}

fn no_one_issues_tokens_for_an_equal_a_better_or_the_revoked(world: World) {
    let [al, amy] = ["Al", "Amy"].map(|name| world.member(name, Role::Admin));
    let [bea, gone] = ["Bea", "Gone"].map(|name| world.member(name, Role::Member));
    world.owner().call(Revoke::new(&gone)).unwrap();
    for (issuer, member) in [(&al, &amy), (&al, &MemberId::owner()), (&bea, &al), (&al, &gone)] {
        for agent_only in [false, true] {
            let issue = IssueTokens::new(member).agent_only(agent_only);
            assert_eq!(code(world.team.person(issuer).call(issue)), ErrorCode::Forbidden);
        }
    }
    world.team.person(&al).call(IssueTokens::new(&bea)).unwrap();
}

fn only_someone_over_them_confirms_a_member_by_issuing(world: World) {
    let joined = invited_by(&world, &world.agent("inviter"), "Bea");
    let issue = || IssueTokens::new(&joined.member.id);
    assert!(in_person(&world, &joined).call(issue()).unwrap().member.unconfirmed);
    assert!(!world.owner().call(issue()).unwrap().member.unconfirmed);
}

fn whoever_new_tokens_put_out_cannot_redeem_their_way_back(world: World) {
    let agent = world.agent("inviter");
    for (name, by_enrolling) in [("Bea", false), ("Cy", true)] {
        let invitation = agent.call(Invite::new()).unwrap();
        let redeem = || world.team.call(Redeem::new(invitation.code.clone(), name).request_id("r"));
        redeem().unwrap();
        redeem().unwrap();
        let joined = redeem().unwrap();
        let rightful = if by_enrolling {
            world.team.call(Enrol::new(name).or_existing(true).tokens(true))
        } else {
            world.owner().call(IssueTokens::new(&joined.member.id))
        };
        assert_eq!(code(redeem()), ErrorCode::Unauthenticated);
        assert!(works(&world, &rightful.unwrap().person_token));
    }
}
