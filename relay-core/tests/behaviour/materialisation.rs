use relay_core::*;

use crate::world::*;

on_every_store![
    a_lone_agent_leaves_no_trace,
    a_second_agent_releases_the_events_that_were_held_back,
    a_lone_agent_is_purged_after_thirty_silent_days,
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

fn a_lone_agent_is_purged_after_thirty_silent_days(world: World) {
    let lone = world.agent("lone");
    world.advance(29 * DAY);
    lone.call(Heartbeat::new()).unwrap();
    world.run_for(30 * DAY - 1);
    assert!(world.exists());
    world.run_for(1);
    assert!(!world.exists());
}
