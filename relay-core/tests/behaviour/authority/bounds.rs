//! No one caller's work fills a commit, and no damage vetoes the end of someone's access.

use futures_lite::future::zip;

use super::*;

on_every_store![
    a_revocation_of_many_sessions_takes_many_small_commits,
    no_call_sees_a_revocation_half_done,
    a_revocation_is_finished_by_whoever_comes_next,
    no_damaged_record_of_a_feature_vetoes_a_revocation,
    a_machine_of_many_sessions_is_renamed_whole,
    a_batch_of_broadcasts_is_split_by_its_rows,
];

const MANY: usize = 150;

fn member_with_many_sessions(world: &World) -> MemberId {
    let member = world.member("Bea", Role::Member);
    for number in 0..MANY {
        let open = conversation(&format!("s{number}")).process(process(7));
        world.team.agents_of(&member).open(open).unwrap();
    }
    member
}

fn a_revocation_of_many_sessions_takes_many_small_commits(world: World) {
    let member = member_with_many_sessions(&world);
    let (world, store) = world.faulty();
    let mut limits = Limits::default();
    limits.batch_rows = 100;
    let world = world.through(store.clone(), |builder| builder.limits(limits));
    world.owner().call(Revoke::new(member)).unwrap();
    assert_eq!(world.count_events("session.closed"), MANY + 1);
    // A session and its event are two rows, so one commit for all would have over 300.
    assert!(store.script().largest_commit < 150, "{}", store.script().largest_commit);
}

fn no_call_sees_a_revocation_half_done(world: World) {
    let member = member_with_many_sessions(&world);
    let team = world.team.as_async();
    let (revoked, found) =
        blocking::block_on(zip(team.call(Revoke::new(member)), team.call(Discover::new())));
    assert!(revoked.unwrap().revoked);
    assert_eq!(found.unwrap().total, 0);
}

fn a_revocation_is_finished_by_whoever_comes_next(world: World) {
    world.owner().call(Revoke::new(member_with_many_sessions(&world))).unwrap();
    assert_eq!(world.team.doctor().unwrap().problems, []);
    assert_eq!(world.restarted().team.call(Discover::new()).unwrap().total, 0);
}

fn no_damaged_record_of_a_feature_vetoes_a_revocation(world: World) {
    let onlooker = world.agent("onlooker");
    for table in ["watchers", "groups", "wakes", "effects"] {
        let member = world.member(table, Role::Member);
        let name = format!("{table}-agent");
        let agent = world.agent_of(&member, &name);
        agent.call(Subscribe::new().sessions(["onlooker"])).unwrap();
        agent.call(AcquireClaim::new("file:a")).unwrap();
        agent.call(HoldWaker::new()).unwrap();
        put_question(&onlooker, &name, "Well?");
        world.team.call(UpdateSession::new(agent.id()).group(table)).unwrap();
        world.damage(table, if table == "groups" { table } else { agent.id().as_str() });

        world.owner().call(Revoke::new(member)).unwrap();
        let closed = EventKind::SessionClosed {
            session_id: agent.id().clone(),
            reason: CloseReason::Revoked,
        };
        assert!(world.events().iter().any(|event| event.kind == closed), "{table}");
        assert_eq!(world.team.call(ListClaims::new()).unwrap().claims, [], "{table}");
    }
}

fn a_machine_of_many_sessions_is_renamed_whole(world: World) {
    member_with_many_sessions(&world);
    world.owner().call(RenameMachine::new("here", "there")).unwrap();
    assert_eq!(world.count_events("session.placed"), MANY);
}

fn a_batch_of_broadcasts_is_split_by_its_rows(world: World) {
    let (world, store) = world.faulty();
    let mut limits = Limits::default();
    limits.batch_rows = 10;
    let world = world.through(store.clone(), |builder| builder.limits(limits));
    let [a, ..] = world.agents(["a", "b", "c", "d", "e", "f", "g"]);
    let before = store.script().commits;
    // The first is committed alone, and the others queue behind it as one batch.
    store.script().faults.push_back(crate::faulty::Fault::StallsBefore);
    let post = || a.as_async().call(Post::note("All"));
    let mut all = Box::pin(zip(zip(post(), post()), zip(post(), post())));
    store.drive(&mut all, |script| script.stalled);
    store.release();
    let ((first, second), (third, fourth)) = blocking::block_on(all);
    first.and(second).and(third).and(fourth).unwrap();
    assert_eq!(store.script().commits, before + 4);
}
