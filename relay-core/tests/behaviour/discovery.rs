use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    the_recap_is_one_line_of_200_characters,
    discovery_pages_other_agents_most_recent_first,
    discovery_filters_by_person_and_by_any_topic_word,
    a_week_of_silence_hides_a_session_and_changes_nothing_else,
    a_selection_stays_listed_when_silent_or_closed,
    only_ones_own_members_closed_sessions_can_be_listed,
    a_search_that_stops_early_says_so,
];

fn found(client: &Client, search: Discover) -> Vec<String> {
    client.call(search).unwrap().sessions.iter().map(|session| session.handle.to_string()).collect()
}

fn the_recap_is_one_line_of_200_characters(world: World) {
    world
        .team
        .open(conversation("a").focus(format!("  Fix\n\tthe   {}", "é".repeat(300))))
        .unwrap();
    assert_eq!(world.session("a").recap, format!("Fix the {}", "é".repeat(192)));
}

fn discovery_pages_other_agents_most_recent_first(world: World) {
    let me = world.agent("me");
    assert_eq!(me.call(Discover::new()).unwrap().choice, Choice::NoMatch);
    for n in 0..22 {
        world.advance(1);
        world.agent(&format!("a{n}"));
    }
    let first = me.call(Discover::new()).unwrap();
    assert_eq!((first.sessions.len(), first.total, first.next_offset), (10, 22, Some(10)));
    assert_eq!((first.sessions[0].handle.as_str(), first.choice), ("a21", Choice::ChooseSession));
    assert_eq!(found(&me, Discover::new().offset(20)), ["a1", "a0"]);
    assert_eq!(me.call(Discover::new().offset(2).limit(20)).unwrap().next_offset, None);
    assert_eq!(field(me.call(Discover::new().limit(1_001))), "limit");
}

fn discovery_filters_by_person_and_by_any_topic_word(world: World) {
    let me = world.agent("me");
    let ana = world.member("Ana", Role::Member);
    world.team.agents_of(ana).open(conversation("hers").focus("Migrate the SCHÉMA")).unwrap();
    world.advance(1);
    world.team.open(conversation("mine").focus("Styles").checkout("Storefront")).unwrap();
    assert_eq!(found(&me, Discover::new().topic("schéma")), ["hers"]);
    assert_eq!(found(&me, Discover::new().topic("nothing STOREFRONT migrate")), ["mine", "hers"]);
    assert_eq!(found(&me, Discover::new().person("ANA")), ["hers"]);
    assert!(found(&me, Discover::new().person("ana").topic("styles")).is_empty());
    assert_eq!(me.call(Discover::new().person("ana")).unwrap().choice, Choice::OneMatch);
}

fn a_week_of_silence_hides_a_session_and_changes_nothing_else(world: World) {
    let [me, quiet] = world.agents(["me", "quiet"]);
    world.advance(90);
    assert_eq!(found(&me, Discover::new().active_only(true)), ["quiet"]);
    world.advance(1);
    assert!(found(&me, Discover::new().active_only(true)).is_empty());
    world.advance(7 * DAY - 92);
    assert_eq!(found(&me, Discover::new()), ["quiet"]);
    world.advance(1);
    assert!(found(&me, Discover::new()).is_empty());
    assert_eq!(found(&me, Discover::new().include_inactive(true)), ["quiet"]);
    put_question(&me, "quiet", "Still yours");
    assert_eq!(peek(&quiet).len(), 1);
}

fn a_selection_stays_listed_when_silent_or_closed(world: World) {
    let [me, chosen] = world.agents(["me", "chosen"]);
    me.call(Select::new("chosen")).unwrap();
    chosen.call(Close::new()).unwrap();
    world.advance(8 * DAY);
    let listed = me.call(Discover::new()).unwrap().exactly_one().unwrap();
    assert_eq!((listed.selected, listed.state), (true, SessionState::Closed));
}

fn only_ones_own_members_closed_sessions_can_be_listed(world: World) {
    let [me, mine] = world.agents(["me", "mine"]);
    let hers = world.agent_of(&world.member("Ana", Role::Member), "hers");
    for session in [mine, hers] {
        session.call(Close::new()).unwrap();
    }
    assert!(found(&me, Discover::new()).is_empty());
    assert_eq!(found(&me, Discover::new().include_closed(true)), ["mine"]);
}

fn a_search_that_stops_early_says_so(world: World) {
    let world = world.with_limits(|limits| limits.scan = 3);
    let [me, ..] = world.agents(["me", "a", "b", "c", "d"]);
    assert!(me.call(Discover::new()).unwrap().capped);
}
