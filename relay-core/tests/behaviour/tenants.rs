//! One workspace's usage, limits, quotas and deletion, beside others.

use std::sync::Arc;

use relay_core::*;
use serde_json::json;

use crate::{faulty::*, retention::WEEK, shorthand::*, world::*};

on_every_store![
    usage_follows_what_is_stored_and_pruned,
    a_workspace_has_limits_of_its_own,
    a_quota_refuses_new_work_and_lets_work_in_hand_finish,
    a_quota_of_bytes_bounds_every_way_of_storing,
    a_schedule_ends_when_its_workspace_reaches_its_quota,
    a_deletion_is_whole_in_small_commits_and_spares_the_others,
    a_deletion_that_is_cut_short_shows_nothing_and_a_tick_ends_it,
];

fn usage(world: &World) -> (u64, u64, u64) {
    let usage = world.team.call(ReadUsage::new()).unwrap();
    (usage.sessions, usage.messages, usage.bytes)
}

fn bytes_of_rows(world: &World) -> u64 {
    let tables = world.tables().iter().filter(|table| table.name != "timers");
    tables.flat_map(|table| world.rows(table.name)).map(|row| row.body.len() as u64).sum()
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
    assert_eq!(usage(&world), (2, 1, bytes_of_rows(&world)));

    let copy = World::memory();
    copy.team.import(world.exported().as_bytes()).unwrap();
    assert_eq!(usage(&copy), usage(&world));
    b.call(Check::new()).unwrap();
    world.advance(2 * DAY);
    world.team.call(Prune::new(86_400)).unwrap();
    assert_eq!(usage(&world), (2, 0, bytes_of_rows(&world)));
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
        (limits.quota_sessions, limits.quota_messages, limits.quota_bytes) = (2, 2, 10_000);
    });
    let [a, b] = world.agents(["a", "b"]);
    assert_eq!(code(world.team.open(conversation("c"))), ErrorCode::Limit);
    let large = [NewAttachment::new("log", "x".repeat(10_001))];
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
    let source = World::memory().with(|builder| builder.random(host::SeededRandom::new(2)));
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

/// Each of these stores something every time, with no message.
fn a_quota_of_bytes_bounds_every_way_of_storing(world: World) {
    const QUOTA: u64 = 20_000;
    let world = tenant(&world, |limits| limits.quota_bytes = QUOTA);
    let [a, _b] = world.agents(["a", "b"]);
    a.call(AddJob::new("Work")).unwrap();
    let job = a.call(TakeJob::new()).unwrap().job.unwrap();
    let text = |nth: usize| format!("{nth} {}", "word ".repeat(30));
    let ways: [&dyn Fn(usize) -> Result<()>; 5] = [
        &|nth| a.call(AddJob::new("More").description(text(nth))).map(drop),
        &|nth| a.call(SetIntent::new(text(nth))).map(drop),
        &|nth| {
            let progress = job.step(JobStep::Progress).note(text(nth));
            a.call(progress.request_id(nth.to_string())).map(drop)
        },
        &|nth| world.team.open(conversation(&nth.to_string()).data(json!(text(nth)))).map(drop),
        &|nth| world.team.call(Configure::new().spawning(nth % 2 == 0)).map(drop),
    ];
    for way in ways {
        let refusal = (0..1_000).find_map(|nth| way(nth).err());
        assert_eq!(refusal.unwrap().code(), ErrorCode::Limit);
    }
    assert!(bytes_of_rows(&world) <= QUOTA + (64 << 10));

    world.advance(8 * DAY);
    let mut prune = Prune::new(3_600);
    while let Some(cursor) = world.team.call(prune.clone()).unwrap().next_cursor {
        prune = prune.cursor(cursor);
    }
    assert!(usage(&world).2 < QUOTA + (40 << 10));
}

fn a_schedule_ends_when_its_workspace_reaches_its_quota(world: World) {
    let world = tenant(&world, |limits| limits.quota_bytes = 10_000);
    let [a, _b] = world.agents(["a", "b"]);
    a.call(CreateSchedule::new("Look again").every_minutes(5)).unwrap();
    world.run_for(2 * DAY);
    assert!(usage(&world).2 < 12_000);
    assert!(peek(&a).iter().any(|message| message.text.contains("at its quota")));
}
