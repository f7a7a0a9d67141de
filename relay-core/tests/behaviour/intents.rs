use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    a_session_has_one_intent_and_clearing_marks_it_done,
    an_intent_is_never_permission,
    a_summary_takes_280_characters,
];

fn a_session_has_one_intent_and_clearing_marks_it_done(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let seen = || b.call(Discover::new()).unwrap().sessions.remove(0).intent.unwrap();
    a.call(SetIntent::new("Reading")).unwrap();
    let edit = SetIntent::new("Editing").mode(IntentMode::Edit).state(IntentState::Blocked);
    a.call(edit.resources(["src/a.rs"])).unwrap();
    let intent = seen();
    assert_eq!((&*intent.summary, intent.resources), ("Editing", vec!["src/a.rs".to_owned()]));
    assert_eq!((intent.mode, intent.state), (IntentMode::Edit, IntentState::Blocked));

    a.call(ClearIntent::new()).unwrap();
    assert_eq!((&*seen().summary, seen().state), ("Editing", IntentState::Done));
}

fn an_intent_is_never_permission(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let edit = SetIntent::new("Editing").mode(IntentMode::Edit).resources(["src/**"]);
    a.call(edit.clone()).unwrap();
    b.call(AcquireClaim::new("src/**")).unwrap();
    a.call(edit).unwrap();
}

fn a_summary_takes_280_characters(world: World) {
    let a = world.agent("a");
    a.call(SetIntent::new("é".repeat(280))).unwrap();
    for summary in ["é".repeat(281), " ".to_owned()] {
        assert_eq!(field(a.call(SetIntent::new(summary))), "summary");
    }
}
