//! One workspace's usage, limits, quotas and deletion, beside others.

use std::sync::Arc;

use relay_core::*;
use serde_json::json;

use crate::{faulty::*, retention::WEEK, shorthand::*, world::*};

on_every_store![
    usage_follows_what_is_stored_and_pruned,
    a_workspace_has_limits_of_its_own,
    a_quota_refuses_new_work_and_lets_work_in_hand_finish,
    a_deletion_is_whole_in_small_commits_and_spares_the_others,
    a_deletion_that_is_cut_short_shows_nothing_and_a_tick_ends_it,
];

fn usage(world: &World) -> (u64, u64, u64) {
    let usage = world.team.call(ReadUsage::new()).unwrap();
    (usage.sessions, usage.messages, usage.bytes)
}

/// Gives the world's workspace, and no other, these limits.
fn tenant(world: &World, change: impl FnOnce(&mut Limits)) -> World {
    let mut limits = Limits::default();
    change(&mut limits);
    let limits = Arc::new(limits);
    world.with(|builder| {
        builder.limits_of(move |id| (id.as_str() == "shop").then(|| limits.clone()))
    })
}

fn usage_follows_what_is_stored_and_pruned(world: World) {
    assert_eq!((usage(&world), world.exists()), ((0, 0, 0), false));
    let [a, b, c] = world.agents(["a", "b", "c"]);
    let note = Post::note("12345")
        .to(["b"])
        .data(json!({"a": 1}))
        .attachments([NewAttachment::new("log", "1234567890")]);
    a.call(note).unwrap();
    c.call(Close::new()).unwrap();
    assert_eq!(usage(&world), (2, 1, 5 + 7 + 10));

    let copy = World::memory();
    copy.team.import(world.exported().as_bytes()).unwrap();
    assert_eq!(usage(&copy), usage(&world));
    b.call(Check::new()).unwrap();
    world.advance(2 * DAY);
    world.team.call(Prune::new(86_400)).unwrap();
    assert_eq!(usage(&world), (2, 0, 0));
}

fn a_workspace_has_limits_of_its_own(world: World) {
    let world = tenant(&world, |limits| (limits.message_chars, limits.claims_per_session) = (5, 0));
    let other = world.relay.workspace("other").unwrap().open(conversation("a")).unwrap();
    let own = world.agent("a");
    assert_eq!(
        [code(own.call(Post::note("Too long"))), code(own.call(AcquireClaim::new("a")))],
        [ErrorCode::Invalid, ErrorCode::Limit]
    );
    other.call(Post::note("Too long")).unwrap();
    other.call(AcquireClaim::new("a")).unwrap();
}

fn a_quota_refuses_new_work_and_lets_work_in_hand_finish(world: World) {
    let world = tenant(&world, |limits| {
        (limits.quota_sessions, limits.quota_messages, limits.quota_bytes) = (2, 2, 1_000);
    });
    let [a, b] = world.agents(["a", "b"]);
    assert_eq!(code(world.team.open(conversation("c"))), ErrorCode::Limit);
    let large = [NewAttachment::new("log", "x".repeat(1_001))];
    assert_eq!(code(a.call(Post::note("Look").attachments(large.clone()))), ErrorCode::Limit);
    assert_eq!(code(a.call(AddJob::new("Look").attachments(large))), ErrorCode::Limit);

    let task = offer_task(&a, "b");
    send_note(&a, "b", "The last that fits");
    assert_eq!(code(a.call(Post::note("One more"))), ErrorCode::Limit);
    assert_eq!(code(a.call(CreateTask::new("b", "More", "Done", "Please"))), ErrorCode::Limit);
    b.call(task.step(Step::Accept, "On it")).unwrap();
    b.call(Close::new()).unwrap();
    world.agent("c");
}

fn fill(world: &World, notes: u32) {
    let source = World::memory();
    let [a, _b] = source.agents(["a", "b"]);
    for nth in 0..notes {
        a.call(Post::note("Hello").request_id(nth.to_string())).unwrap();
        source.agent("b").call(Check::new()).unwrap();
    }
    source.team.call(Configure::new().retention_seconds(WEEK)).unwrap();
    world.team.import(source.exported().as_bytes()).unwrap();
}

fn a_deletion_is_whole_in_small_commits_and_spares_the_others(world: World) {
    fill(&world, 600);
    let token = world.team.call(Enrol::new("Bo").tokens(true)).unwrap().agent_token.unwrap();
    let other = world.relay.workspace("other").unwrap().open(conversation("a")).unwrap();
    other.call(Post::note("Kept")).unwrap();
    let a = world.agent("a");

    let (deleter, store) = world.faulty();
    deleter.team.delete().unwrap();
    assert_eq!(
        (store.script().largest_commit, world.exists(), world.row_count()),
        (1_000, false, 0)
    );
    assert_eq!(code(a.call(Check::new())), ErrorCode::Closed);
    assert_eq!(
        code(world.team.with_token(token).call(Identify::new())),
        ErrorCode::Unauthenticated
    );
    assert_eq!(other.call(ListMessages::new()).unwrap().messages.len(), 1);
    deleter.team.delete().unwrap();
}

fn a_deletion_that_is_cut_short_shows_nothing_and_a_tick_ends_it(world: World) {
    for ends_by_tick in [true, false] {
        fill(&world, 3);
        let (deleter, store) = world.faulty();
        store.plan([Fault::None, Fault::None, Fault::NotApplied]);
        assert_eq!(code(deleter.team.delete()), ErrorCode::Unavailable);
        assert!(world.row_count() > 0);
        if ends_by_tick {
            world.relay.tick().unwrap();
        } else {
            assert_eq!(world.team.call(Discover::new()).unwrap().total, 0);
        }
        assert_eq!((world.exists(), world.row_count()), (false, 0));
    }
}
