use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    a_name_that_a_stranger_chose_enrols_no_one_as_an_existing_member,
    a_name_must_show_and_must_look_unlike_the_others,
    nothing_crosses_between_workspaces,
    local_use_has_one_owner_with_a_session_of_its_own,
    an_invitation_works_once_and_for_a_day,
    racing_redemptions_admit_one_member,
    only_owners_and_admins_invite,
    a_retry_that_must_return_a_secret_mints_another_and_ends_the_first,
    only_the_persons_token_administers,
    only_the_owner_changes_roles,
    the_owner_revokes_anyone_else_and_an_admin_only_members,
    revocation_closes_sessions_and_refuses_mail_at_once,
    a_key_opens_nothing_under_another_members_token,
];

fn join(world: &World, name: &str) -> Enrolled {
    let code = world.owner().call(Invite::new()).unwrap().code;
    world.team.call(Redeem::new(code, name)).unwrap()
}

fn a_name_must_show_and_must_look_unlike_the_others(world: World) {
    join(&world, "Zoé Li");
    world.agent("a");
    for blank in ["\u{200b}", "\u{3164} \u{2800}", "\u{feff}\u{e0041}"] {
        assert_eq!(field(world.team.call(Enrol::new(blank))), "name");
        assert_eq!(field(world.owner().call(UpdateSession::new("a").group(blank))), "group");
    }
    for twin in ["Zoé\u{200b} Li", "Zoe\u{301} Li", "\u{202d}zoé \u{2060} li", "Ｚoé Li"] {
        assert_eq!(code(world.team.call(Enrol::new(twin))), ErrorCode::Conflict, "{twin}");
    }
    // Persian is spelled with a character that does not show by itself.
    assert_eq!(join(&world, "علی\u{200c}رضا").member.name, "علی\u{200c}رضا");
}

fn nothing_crosses_between_workspaces(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let question = put_question(&a, "b", "Ours?");
    let token = join(&world, "Ana").agent_token.unwrap();

    let other = world.relay.workspace("other").unwrap();
    let namesake = other.open(conversation("b")).unwrap();
    assert!(!namesake.opened().resumed && peek(&namesake).is_empty());
    assert_eq!(namesake.call(Discover::new()).unwrap().total, 0);
    assert_eq!(code(namesake.call(Ask::new(a.id(), "You?"))), ErrorCode::NotFound);
    assert_eq!(code(namesake.call(ReadMessage::new(question))), ErrorCode::NotFound);
    assert_eq!(code(other.with_token(token).call(Identify::new())), ErrorCode::Unauthenticated);
}

fn local_use_has_one_owner_with_a_session_of_its_own(world: World) {
    let agent = world.agent("a");
    let members = agent.call(ListMembers::new()).unwrap().members;
    assert_eq!(members.iter().map(|member| member.role).collect::<Vec<_>>(), [Role::Owner]);
    assert_eq!(world.session(&members[0].session_id).kind, SessionKind::Human);

    send_note(&world.owner(), "a", "From me");
    assert!(peek(&agent)[0].from_person);
    agent.call(Ask::new(&members[0].session_id, "May I?")).unwrap();
    assert_eq!(texts_of(&peek(&world.owner())), ["May I?"]);
}

fn an_invitation_works_once_and_for_a_day(world: World) {
    let [used, late] = [(); 2].map(|()| world.owner().call(Invite::new()).unwrap().code);
    world.advance(DAY - 1);
    assert_eq!(world.team.call(Redeem::new(&used, "Ana")).unwrap().member.role, Role::Member);
    assert_eq!(code(world.team.call(Redeem::new(&used, "Ben"))), ErrorCode::Unauthenticated);
    world.advance(1);
    assert_eq!(code(world.team.call(Redeem::new(&late, "Ben"))), ErrorCode::Unauthenticated);
}

fn racing_redemptions_admit_one_member(world: World) {
    let invitation = world.owner().call(Invite::new()).unwrap().code;
    let joined = race(&world, 4, |n, world| {
        world.team.call(Redeem::new(&invitation, format!("Guest {n}"))).is_ok()
    });
    assert_eq!(joined.iter().filter(|&&joined| joined).count(), 1);
}

fn only_owners_and_admins_invite(world: World) {
    let admin = world.team.person(world.member("Ada", Role::Admin));
    let member = world.team.person(world.member("Max", Role::Member));
    admin.call(Invite::new()).unwrap();
    assert_eq!(code(member.call(Invite::new())), ErrorCode::Forbidden);
}

fn a_retry_that_must_return_a_secret_mints_another_and_ends_the_first(world: World) {
    let [first, second] =
        [(); 2].map(|()| world.owner().call(Invite::new().request_id("i")).unwrap());
    assert_eq!(first.id, second.id);
    assert_eq!(code(world.team.call(Redeem::new(first.code, "Ana"))), ErrorCode::Unauthenticated);

    let redeem = Redeem::new(second.code, "Ana").request_id("r");
    let [first, second] = [(); 2].map(|()| world.team.call(redeem.clone()).unwrap());
    assert_eq!(first.member, second.member);
    let identify =
        |token: Option<Secret>| world.team.with_token(token.unwrap()).call(Identify::new());
    assert_eq!(code(identify(first.agent_token)), ErrorCode::Unauthenticated);
    identify(second.agent_token).unwrap();
}

fn only_the_persons_token_administers(world: World) {
    let ada = join(&world, "Ada");
    let max = join(&world, "Max").member.id;
    world.owner().call(SetRole::new(&ada.member.id, Role::Admin)).unwrap();
    let agents = world.team.with_token(ada.agent_token.unwrap());
    assert_eq!(code(agents.call(Revoke::new(&max))), ErrorCode::Forbidden);
    let script = world.team.unverified_person(&ada.member.id);
    assert_eq!(code(script.call(Revoke::new(&max))), ErrorCode::Forbidden);
    let person = world.team.with_token(ada.person_token.unwrap());
    assert!(person.call(Revoke::new(&max)).unwrap().revoked);
}

fn only_the_owner_changes_roles(world: World) {
    let ada = world.member("Ada", Role::Admin);
    let max = world.member("Max", Role::Member);
    let promote = SetRole::new(&max, Role::Admin);
    assert_eq!(code(world.team.person(ada).call(promote.clone())), ErrorCode::Forbidden);
    assert_eq!(code(world.agent("a").call(promote.clone())), ErrorCode::Forbidden);
    assert_eq!(world.owner().call(promote).unwrap().role, Role::Admin);
    assert_eq!(field(world.owner().call(SetRole::new(&max, Role::Owner))), "role");
}

fn the_owner_revokes_anyone_else_and_an_admin_only_members(world: World) {
    let [ada, abe] = ["Ada", "Abe"].map(|name| world.member(name, Role::Admin));
    let [max, mia] = ["Max", "Mia"].map(|name| world.member(name, Role::Member));
    let owner = MemberId::owner();
    for (by, whom) in [(&max, &mia), (&ada, &abe), (&ada, &owner), (&owner, &owner)] {
        assert_eq!(code(world.team.person(by).call(Revoke::new(whom))), ErrorCode::Forbidden);
    }
    for (by, whom) in [(&ada, &mia), (&owner, &abe), (&owner, &max)] {
        assert!(world.team.person(by).call(Revoke::new(whom)).unwrap().revoked);
    }
}

fn revocation_closes_sessions_and_refuses_mail_at_once(world: World) {
    let ana = join(&world, "Ana");
    let a = world.agent("a");
    let hers = world.team.with_token(ana.agent_token.unwrap()).open(conversation("hers")).unwrap();
    hers.call(AcquireClaim::new("src/**")).unwrap();
    let question = put_question(&hers, "a", "Still there?");

    world.restarted().owner().call(Revoke::new(&ana.member.id)).unwrap();
    assert_eq!(code(hers.call(Check::new())), ErrorCode::Unauthenticated);
    assert_eq!(world.session("hers").state, SessionState::Closed);
    assert_eq!(code(a.call(Ask::new("hers", "Hello?"))), ErrorCode::Closed);
    assert_eq!(code(a.call(Ask::new(&ana.member.session_id, "Hello?"))), ErrorCode::Closed);
    assert_eq!(code(a.call(Answer::new(question, "Yes"))), ErrorCode::Closed);
    a.call(AcquireClaim::new("src/**")).unwrap();
    let again = world.team.agents_of(&ana.member.id).open(conversation("again"));
    assert_eq!(code(again), ErrorCode::Unauthenticated);
}

fn a_key_opens_nothing_under_another_members_token(world: World) {
    let [ana, ben] =
        ["Ana", "Ben"].map(|name| world.team.with_token(join(&world, name).agent_token.unwrap()));
    let key = ana.call(conversation("hers")).unwrap().session_key.unwrap();
    ana.with_key(&key).call(Check::new()).unwrap();
    assert_eq!(code(ben.with_key(&key).call(Check::new())), ErrorCode::Unauthenticated);
    assert_eq!(code(world.team.with_token(&key).call(Identify::new())), ErrorCode::Unauthenticated);
}

fn a_name_that_a_stranger_chose_enrols_no_one_as_an_existing_member(world: World) {
    let bea = world.member("Bea", Role::Admin);
    for name in ["Owner", " OWNER ", "bea"] {
        for enrol in [Enrol::new(name), Enrol::new(name).or_existing(true)] {
            assert_eq!(code(world.team.call(enrol.tokens(true))), ErrorCode::Conflict, "{name}");
        }
    }
    let as_admin = Enrol::new("bea").role(Role::Admin);
    assert_eq!(code(world.team.call(as_admin.clone())), ErrorCode::Conflict);
    assert_eq!(world.team.call(as_admin.or_existing(true)).unwrap().member.id, bea);
}
