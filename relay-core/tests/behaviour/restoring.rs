//! Restoring a workspace, and freezing one to move it.

use relay_core::{
    blocking::{Relay, Workspace},
    *,
};
use relay_store_memory::MemoryStore;

use crate::{faulty::*, shorthand::*, world::*};

on_every_store![
    what_came_after_the_backup_is_undone_and_kept,
    a_revoked_member_stays_revoked_through_any_order_of_restores,
    a_replaced_token_stays_dead_and_its_successor_works,
    a_demotion_is_not_undone,
    a_used_invitation_cannot_be_used_again_and_an_open_one_can,
    a_generation_that_was_shut_out_stays_out_and_its_heir_goes_on,
    a_replaced_session_key_stays_dead,
    no_fence_is_given_twice_even_if_the_workspace_was_lost,
    a_follower_of_the_log_is_told_of_the_restore,
    a_restore_that_fails_at_any_commit_loses_nothing_and_can_be_run_again,
    a_restore_that_cannot_keep_a_copy_changes_nothing,
    a_restore_that_was_overtaken_spoils_nothing,
    a_frozen_workspace_takes_no_call_and_its_export_does,
    a_restore_does_not_thaw,
];

pub(crate) fn elsewhere() -> Workspace {
    Relay::new(MemoryStore::new()).workspace("shop").unwrap()
}

pub(crate) fn back_up(workspace: &Workspace) -> Workspace {
    let backup = elsewhere();
    backup.replace_with(workspace).unwrap();
    backup
}

/// Returns what it replaced.
pub(crate) fn restore(workspace: &Workspace, backup: &Workspace) -> Workspace {
    let kept = elsewhere();
    workspace.restore(backup, &kept).unwrap();
    kept
}

fn texts(workspace: &Workspace) -> Vec<String> {
    let found = workspace.call(SearchMessages::new()).unwrap().messages;
    found.into_iter().rev().map(|message| message.excerpt).collect()
}

fn identify(world: &World, token: &Option<Secret>) -> Result<Identity> {
    world.team.with_token(token.as_ref().unwrap()).call(Identify::new())
}

fn what_came_after_the_backup_is_undone_and_kept(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    send_note(&a, "b", "Before");
    let backup = back_up(&world.team);
    send_note(&a, "b", "Undone");
    let kept = restore(&world.team, &backup);
    send_note(&a, "b", "After");
    assert_eq!(texts(&world.team), ["Before", "After"]);
    assert_eq!(texts(&kept), ["Before", "Undone"]);
}

fn a_revoked_member_stays_revoked_through_any_order_of_restores(world: World) {
    world.agents(["a", "b"]);
    let without_her = back_up(&world.team);
    let bea = world.team.call(Enrol::new("Bea").tokens(true)).unwrap();
    let hers = world.agent_of(&bea.member.id, "hers");
    hers.call(AddJob::new("Her instruction")).unwrap();
    let with_her = back_up(&world.team);
    world.team.call(Revoke::new(&bea.member.id)).unwrap();
    for backup in [&with_her, &without_her, &with_her] {
        restore(&world.team, backup);
        assert_eq!(code(identify(&world, &bea.agent_token)), ErrorCode::Unauthenticated);
        assert_eq!(code(hers.call(Check::new())), ErrorCode::Unauthenticated);
        assert_eq!(world.agent("a").call(TakeJob::new()).unwrap().job, None);
        assert_eq!(world.team.doctor().unwrap().problems, []);
    }
}

fn a_replaced_token_stays_dead_and_its_successor_works(world: World) {
    let leaked = world.team.call(Enrol::new("Bea").tokens(true)).unwrap();
    let backup = back_up(&world.team);
    let fresh = world.team.call(IssueTokens::new(&leaked.member.id)).unwrap();
    for _ in 0..2 {
        restore(&world.team, &backup);
        assert_eq!(code(identify(&world, &leaked.person_token)), ErrorCode::Unauthenticated);
        identify(&world, &fresh.person_token).unwrap();
    }
}

fn a_demotion_is_not_undone(world: World) {
    let bea = world.member("Bea", Role::Admin);
    let backup = back_up(&world.team);
    world.team.call(SetRole::new(&bea, Role::Member)).unwrap();
    restore(&world.team, &backup);
    assert_eq!(code(world.team.person(bea).call(Invite::new())), ErrorCode::Forbidden);
}

fn a_used_invitation_cannot_be_used_again_and_an_open_one_can(world: World) {
    let [used, open] = [(); 2].map(|()| world.team.call(Invite::new()).unwrap().code);
    let backup = back_up(&world.team);
    world.team.call(Redeem::new(&used, "Bea")).unwrap();
    restore(&world.team, &backup);
    assert_eq!(code(world.team.call(Redeem::new(used, "Eve"))), ErrorCode::Unauthenticated);
    world.team.call(Redeem::new(open, "Cy")).unwrap();
}

fn a_generation_that_was_shut_out_stays_out_and_its_heir_goes_on(world: World) {
    let [old, _peer] = world.agents(["old", "peer"]);
    let backup = back_up(&world.team);
    let heir = world.hand_over(&old, "heir").unwrap();
    restore(&world.team, &backup);
    assert_eq!(code(old.call(Post::note("Late"))), ErrorCode::StaleGeneration);
    heir.call(Post::note("Mine")).unwrap();
    assert_eq!(world.team.open(Open::new("test", "heir")).unwrap().id(), old.id());
}

fn a_replaced_session_key_stays_dead(world: World) {
    world.agent("peer");
    let key =
        || world.team.open(conversation("a").keyed(true)).unwrap().opened().session_key.clone();
    let leaked = key().unwrap();
    let backup = back_up(&world.team);
    let fresh = key().unwrap();
    restore(&world.team, &backup);
    let check = |key| world.team.agents_of(MemberId::owner()).with_key(key).call(Check::new());
    assert_eq!(code(check(leaked)), ErrorCode::Unauthenticated);
    check(fresh).unwrap();
}

fn no_fence_is_given_twice_even_if_the_workspace_was_lost(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let backup = back_up(&world.team);
    let fence = || a.call(AcquireClaim::new("db")).unwrap().claim.fence;
    let first = fence();
    restore(&world.team, &backup);
    let second = fence();
    world.advance(1);
    world.team.delete().unwrap();
    restore(&world.team, &backup);
    assert!(first < second && second < fence());
}

fn a_follower_of_the_log_is_told_of_the_restore(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let backup = back_up(&world.team);
    send_note(&a, "b", "Undone");
    let cursor = world.team.call(ReadEvents::new()).unwrap().next_cursor;
    restore(&world.team, &backup);
    (0..3).for_each(|_| drop(send_note(&a, "b", "After")));
    let next = world.team.call(ReadEvents::new().after(cursor)).unwrap().events;
    assert_eq!(next[0].kind, EventKind::Restored { undone: 1 });

    world.advance(DAY);
    world.team.call(Prune::new(3_600)).unwrap();
    assert_eq!(world.events(), []);
}

fn a_restore_that_fails_at_any_commit_loses_nothing_and_can_be_run_again(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    send_note(&a, "b", "Before");
    for commits in 0.. {
        let name = format!("Member {commits}");
        let member = world.team.call(Enrol::new(name).tokens(true)).unwrap();
        let backup = back_up(&world.team);
        send_note(&a, "b", "Undone");
        world.team.call(Revoke::new(member.member.id)).unwrap();

        let (dying, store) = world.faulty();
        let dead = std::iter::repeat_n(Fault::NotApplied, 10);
        store.plan(std::iter::repeat_n(Fault::None, commits).chain(dead));
        let first_kept = elsewhere();
        if dying.team.restore(&backup, &first_kept).is_ok() {
            assert!(commits > 5, "{commits}");
            return;
        }
        // Not even a long wait lets a call at half of a workspace.
        world.run_for(2 * MINUTE);
        if commits > 0 {
            assert_eq!(code(a.call(Post::note("Between"))), ErrorCode::Unavailable);
        }
        let second_kept = restore(&world.team, &backup);
        assert!([first_kept, second_kept].iter().any(|it| texts(it) == ["Before", "Undone"]));
        assert_eq!(texts(&world.team), ["Before"]);
        assert_eq!(code(identify(&world, &member.agent_token)), ErrorCode::Unauthenticated);
        assert_eq!(world.team.doctor().unwrap().problems, []);
    }
}

fn a_restore_that_cannot_keep_a_copy_changes_nothing(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let backup = back_up(&world.team);
    send_note(&a, "b", "The only copy");
    let (full, disk) = World::memory().faulty();
    disk.plan([Fault::None, Fault::None, Fault::NotApplied]);
    assert_eq!(code(world.team.restore(&backup, &full.team)), ErrorCode::Unavailable);
    assert_eq!(code(world.team.restore(&elsewhere(), &elsewhere())), ErrorCode::NotFound);
    assert_eq!(code(world.team.restore(&backup, &backup)), ErrorCode::Conflict);
    assert_eq!(texts(&world.team), ["The only copy"]);
}

fn a_restore_that_was_overtaken_spoils_nothing(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let empty = back_up(&world.team);
    send_note(&a, "b", "Wanted");
    let wanted = back_up(&world.team);
    let (slow, disk) = World::memory().faulty();
    disk.plan([Fault::StallsBefore]);
    std::thread::scope(|scope| {
        let first = scope.spawn(|| world.restarted().team.restore(&empty, &slow.team));
        while !disk.script().stalled {
            std::thread::yield_now();
        }
        restore(&world.team, &wanted);
        disk.release();
        assert_eq!(code(first.join().unwrap()), ErrorCode::Conflict);
    });
    assert_eq!(texts(&world.team), ["Wanted"]);
}

fn a_frozen_workspace_takes_no_call_and_its_export_does(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("src/**")).unwrap();
    assert!(!world.team.freeze().unwrap());
    let export = world.exported();
    let refusal = a.call(Post::note("Behind the export")).unwrap_err();
    assert!(refusal.code() == ErrorCode::Unavailable && refusal.message().contains("frozen"));
    world.run_for(DAY);
    assert_eq!(world.exported(), export);

    let moved = World::memory();
    moved.team.import(export.as_bytes()).unwrap();
    moved.agent("a").call(Post::note("Here")).unwrap();
    world.team.thaw().unwrap();
    a.call(Post::note("Back")).unwrap();
}

fn a_restore_does_not_thaw(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let backup = back_up(&world.team);
    world.team.freeze().unwrap();
    restore(&world.team, &backup);
    assert_eq!(code(a.call(Check::new())), ErrorCode::Unavailable);
}
