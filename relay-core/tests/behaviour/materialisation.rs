use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    a_lone_agent_leaves_no_trace,
    a_second_agent_releases_the_events_that_were_held_back,
    a_second_agent_whose_first_call_is_a_close_loses_no_event,
    a_lone_agent_is_purged_after_thirty_silent_days,
    a_purge_leaves_no_row,
    a_persons_own_session_does_not_count,
    the_first_durable_object_materialises_and_a_refused_one_does_not,
    a_client_from_before_a_purge_cannot_touch_a_namesake,
    racing_opens_materialise_once_and_lose_nothing,
];

fn a_lone_agent_leaves_no_trace(world: World) {
    let lone = world.team.open(conversation("lone").process(process(1))).unwrap();
    lone.call(SetIntent::new("Reading")).unwrap();
    assert!(world.exists() && world.events().is_empty() && peek(&lone).is_empty());

    lone.call(Close::new()).unwrap();
    world.kill(1);
    assert!(lone.call(Close::new()).unwrap().closed);
    assert_eq!(code(lone.call(SetIntent::new("Back"))), ErrorCode::Closed);
    world.owner().call(Discover::new()).unwrap();
    assert!(!world.exists());
}

fn a_second_agent_releases_the_events_that_were_held_back(world: World) {
    let first = world.agent("first");
    first.call(SetIntent::new("Reading")).unwrap();
    first.call(SetIntent::new("Editing")).unwrap();
    world.with_limits(|limits| limits.batch = 1).agents(["second", "third"]);
    assert_eq!(
        world.event_types(),
        [
            "workspace.materialised",
            "session.opened",
            "intent.changed",
            "session.opened",
            "session.opened"
        ]
    );
}

fn a_second_agent_whose_first_call_is_a_close_loses_no_event(world: World) {
    let first = world.agent("first");
    world.team.attach(conversation("brief")).unwrap().call(Close::new()).unwrap();
    world.agent("third");
    let announces_first = |event: &Event| {
        matches!(
            &event.kind,
            EventKind::SessionOpened { session_id, .. } if session_id == first.id()
        )
    };
    assert!(world.events().iter().any(announces_first));
}

fn a_lone_agent_is_purged_after_thirty_silent_days(world: World) {
    let lone = world.agent("lone");
    world.advance(29 * DAY);
    lone.call(Heartbeat::new()).unwrap();
    world.run_for(30 * DAY - 1);
    assert!(world.exists());
    world.run_for(1);
    assert!(!world.exists());
}

fn a_purge_leaves_no_row(world: World) {
    let lone = world.team.open(conversation("lone").keyed(true).request_id("1")).unwrap();
    assert!(world.row_count() > 0);
    lone.call(Close::new()).unwrap();
    assert_eq!(world.row_count(), 0);
}

fn a_persons_own_session_does_not_count(world: World) {
    world.owner().call(Check::new()).unwrap();
    assert!(!world.exists());
    world.agent("lone");
    world.owner().call(Check::new()).unwrap();
    assert_eq!(world.restarted().owner().call(Discover::new()).unwrap().total, 1);
    assert!(world.events().is_empty());
}

fn the_first_durable_object_materialises_and_a_refused_one_does_not(world: World) {
    let objects: [(&str, Request); 6] = [
        ("message", Post::note("To the room").into()),
        ("claim", AcquireClaim::new("src/**").into()),
        ("invitation", Invite::new().into()),
        ("schedule", CreateSchedule::new("Look").every_minutes(5).into()),
        ("question", AskUser::new("May I?").into()),
        ("message", CreateTask::new("owner", "Review", "Approved", "Please").into()),
    ];
    for (n, (reason, object)) in objects.into_iter().enumerate() {
        let team = world.relay.workspace(format!("w{n}")).unwrap();
        let events = || team.call(ReadEvents::new()).unwrap().events;
        let lone = team.open(conversation("lone")).unwrap();
        assert_eq!(code(lone.call(Ask::new("nobody", "Hello?"))), ErrorCode::NotFound);
        assert!(events().is_empty());

        lone.call(object).unwrap();
        lone.call(Close::new()).unwrap();
        assert_eq!(events()[0].kind, EventKind::Materialised { reason: reason.to_owned() });
        assert!(matches!(events()[1].kind, EventKind::SessionOpened { .. }));
    }
}

fn a_client_from_before_a_purge_cannot_touch_a_namesake(world: World) {
    let open = || world.team.open(conversation("lone").session_id("same")).unwrap();
    let old = open();
    world.run_for(30 * DAY);
    let new = open();
    assert_eq!(code(old.call(SetIntent::new("Back"))), ErrorCode::Closed);
    old.call(Close::new()).unwrap();
    new.call(Heartbeat::new()).unwrap();
}

fn racing_opens_materialise_once_and_lose_nothing(world: World) {
    race(&world, 6, |n, world| {
        let agent = world.agent(&format!("a{n}"));
        for summary in ["Older", "Newer"] {
            agent.call(SetIntent::new(summary)).unwrap();
            agent.call(Heartbeat::new()).unwrap();
        }
        if n % 2 == 0 {
            agent.call(Close::new()).unwrap();
        }
    });
    let mut left = world.owner().call(Discover::new()).unwrap().sessions;
    left.sort_by(|a, b| a.handle.cmp(&b.handle));
    assert_eq!(left.iter().map(|s| s.handle.as_str()).collect::<Vec<_>>(), ["a1", "a3", "a5"]);
    assert!(left.iter().all(|session| session.intent.as_ref().unwrap().summary == "Newer"));
    assert_eq!(world.count_events("workspace.materialised"), 1);
}
