use relay_core::*;

use crate::{faulty::*, shorthand::*, world::*};

on_every_store![
    the_log_is_gapless_for_a_reader_who_follows_racing_writers,
    order_comes_from_commits_and_not_from_the_clock,
    events_name_messages_and_carry_no_bodies,
    every_change_of_meaning_is_logged,
];

fn the_log_is_gapless_for_a_reader_who_follows_racing_writers(world: World) {
    world.agents(["a0", "a1", "a2"]);
    let mut read = race(&world, 4, |n, world| {
        let mut seen: Vec<Event> = Vec::new();
        if n < 3 {
            let writer = world.agent(&format!("a{n}"));
            for _ in 0..10 {
                writer.call(Post::note("x")).unwrap();
                assert_eq!(code(writer.call(Ask::new("nobody", "x"))), ErrorCode::NotFound);
            }
            return seen;
        }
        let host = world.team.as_host();
        let mut cursor = 0;
        while seen.iter().filter(|e| matches!(e.kind, EventKind::MessageSent { .. })).count() < 30 {
            let read = ReadEvents::new().after(cursor).limit(4);
            let page =
                finish(host.as_async().wait_for_events(read, std::time::Duration::MAX)).unwrap();
            cursor = page.next_cursor;
            seen.extend(page.events);
        }
        seen
    });
    let seen = read.remove(3);
    assert!(seen.iter().zip(1..).all(|(event, seq)| event.seq == seq));
    assert_eq!(seen, world.events());
}

fn order_comes_from_commits_and_not_from_the_clock(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    send_note(&a, "b", "First");
    world.clock.set(world.now() - std::time::Duration::from_secs(HOUR));
    send_note(&a, "b", "Second");
    assert_eq!(texts_of(&peek(&b)), ["First", "Second"]);
}

fn events_name_messages_and_carry_no_bodies(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let id = a.call(Post::note("Private").subject("Private").to(["b"])).unwrap().message_id;
    a.call(CreateTask::new("b", "Private", "Private", "Private")).unwrap();
    let log = serde_json::to_string(&world.events()).unwrap();
    assert!(log.contains(id.as_str()) && !log.contains("Private"));
}

fn every_change_of_meaning_is_logged(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let question = put_question(&a, "b", "Well?");
    let changes: [(Request, &str); 10] = [
        (Check::new().focus("Other work").into(), "session.updated"),
        (SetIntent::new("Editing").into(), "intent.changed"),
        (ClearIntent::new().into(), "intent.changed"),
        (AcquireClaim::new("a").into(), "claim.acquired"),
        (ReleaseClaim::new("a").into(), "claim.ended"),
        (Select::new("b").into(), "selection.changed"),
        (Withdraw::new(question).into(), "message.ended"),
        (CreateTask::new("b", "x", "y", "z").into(), "task.changed"),
        (Invite::new().into(), "member.invited"),
        (Close::new().into(), "session.closed"),
    ];
    for (change, event) in changes {
        let before = world.count_events(event);
        a.call(change).unwrap();
        assert_eq!(world.count_events(event), before + 1, "{event}");
    }
}
