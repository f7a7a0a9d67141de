use std::time::Duration;

use serde_json::json;

use super::*;

on_every_store![
    a_single_firing_comes_at_its_time_in_the_relays_name,
    a_series_keeps_its_grid_and_catches_up_with_one_prompt,
    slots_are_only_counted_while_the_last_prompt_is_unread,
    a_bad_time_or_interval_is_refused_with_a_valid_form,
    at_most_twenty_fire_into_a_session_and_are_set_by_one,
    the_target_the_setter_or_a_person_cancels,
    cancelling_withdraws_a_prompt_that_is_unread,
    closing_either_side_ends_it_and_a_handover_keeps_it,
    a_schedule_for_another_obeys_scope_when_set_and_when_it_fires,
    past_the_prompt_guard_it_is_held_until_a_person_writes_or_approves,
    a_prompt_inherits_the_hops_of_the_call_that_set_it,
    prompts_that_a_hook_has_shown_do_not_pile_up,
];

fn hourly() -> CreateSchedule {
    CreateSchedule::new("Look at CI").every_minutes(60)
}

fn prompts(session: &Client) -> Vec<String> {
    let messages = session.call(Check::new()).unwrap().inbox.messages.into_iter();
    messages
        .filter(|message| message.kind == MessageKind::Prompt)
        .map(|prompt| prompt.text)
        .collect()
}

fn listed(session: &Client) -> Vec<Schedule> {
    session.call(ListSchedules::new()).unwrap().schedules
}

fn a_single_firing_comes_at_its_time_in_the_relays_name(world: World) {
    let a = world.agent("a");
    let create =
        CreateSchedule::new("Look at CI").at(world.now() + Duration::from_secs(90)).request_id("1");
    let made = a.call(create.clone()).unwrap();
    world.run_for(89);
    assert_eq!(peek(&a), []);
    world.run_for(1);
    assert_eq!(a.call(create).unwrap(), made);
    let [prompt] = peek(&a).try_into().unwrap();
    assert!(
        prompt.from_session_id.is_none() && prompt.text.ends_with("\"Look at CI\""),
        "{prompt:?}"
    );
    assert_eq!((listed(&a), world.relay.tick().unwrap()), (vec![], None));
}

fn a_series_keeps_its_grid_and_catches_up_with_one_prompt(world: World) {
    let a = world.agent("a");
    let start = world.now();
    a.call(hourly()).unwrap();
    world.advance(5 * HOUR + 20 * MINUTE);
    let [caught_up] = prompts(&world.restarted().agent("a")).try_into().unwrap();
    assert!(caught_up.contains("5 slots"), "{caught_up}");
    assert_eq!(listed(&a)[0].next_at, Some(start + Duration::from_secs(6 * HOUR)));
}

fn slots_are_only_counted_while_the_last_prompt_is_unread(world: World) {
    let a = world.agent("a");
    a.call(hourly()).unwrap();
    world.run_for(3 * HOUR);
    assert_eq!((listed(&a)[0].waiting_slots, prompts(&a).len()), (2, 1));
    world.run_for(HOUR);
    assert!(prompts(&a)[0].contains("3 slots"));
}

fn a_bad_time_or_interval_is_refused_with_a_valid_form(world: World) {
    let a = world.agent("a").with_tools([tools::ToolSet::Attention]);
    for (mut arguments, words) in [
        (json!({"at": "2027-02-01T09:00:00"}), "with a zone, such as 2027"),
        (json!({"at": "2027-01-04T08:00:00Z"}), "within 366 days after 2027-01-04T09:00:00Z"),
        (json!({"at": "2028-01-06T09:00:00Z"}), "within 366 days"),
        (json!({"every_minutes": 4}), "5 to 10080"),
        (json!({"every_minutes": "10081"}), "5 to 10080"),
        (json!({}), "or every_minutes is needed"),
    ] {
        arguments["operation"] = "create".into();
        arguments["text"] = "Go".into();
        let error = a.call_tool("relay_schedule", arguments).into_result().unwrap_err();
        assert!(error.code() == ErrorCode::Invalid && error.message().contains(words), "{error}");
    }
    assert_eq!(world.events(), []);
}

fn at_most_twenty_fire_into_a_session_and_are_set_by_one(world: World) {
    let [a, b, _] = world.agents(["a", "b", "c"]);
    for _ in 0..20 {
        a.call(hourly().session("b")).unwrap();
    }
    assert_eq!(
        [code(a.call(hourly().session("c"))), code(b.call(hourly()))],
        [ErrorCode::Limit; 2]
    );
    b.call(hourly().session("c")).unwrap();
}

fn cancelling_withdraws_a_prompt_that_is_unread(world: World) {
    let a = world.agent("a");
    let id = a.call(hourly()).unwrap().id;
    world.run_for(HOUR);
    assert_eq!(peek(&a).len(), 1);
    world.owner().call(CancelSchedule::new(id)).unwrap();
    assert_eq!(peek(&a), []);
}

fn the_target_the_setter_or_a_person_cancels(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    for canceller in [&*a, &b, &world.owner()] {
        let cancel = CancelSchedule::new(a.call(hourly().session("b")).unwrap().id);
        assert_eq!(
            (code(c.call(cancel.clone())), listed(&c).len(), listed(canceller).len()),
            (ErrorCode::NotFound, 0, 1)
        );
        canceller.call(cancel).unwrap();
    }
    world.run_for(DAY);
    assert_eq!(peek(&b), []);
}

fn closing_either_side_ends_it_and_a_handover_keeps_it(world: World) {
    let [a, b, _, _] = world.agents(["a", "b", "c", "d"]);
    a.call(hourly().session("d"))
        .and(b.call(hourly().session("c")))
        .and(b.call(hourly().session("d")))
        .unwrap();
    a.call(Close::new()).and(b.call(Archive::new("c"))).unwrap();
    let d = world.team.open(Open::new("test", "next").handover(Handover::new("d", 0))).unwrap();
    world.run_for(HOUR);
    assert_eq!((listed(&world.owner()).len(), prompts(&d).len()), (1, 1));
}

fn a_schedule_for_another_obeys_scope_when_set_and_when_it_fires(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(hourly().session("b")).unwrap();
    b.call(SetScope::new().preset(Preset::None)).unwrap();
    assert_eq!(code(a.call(hourly().session("b"))), ErrorCode::NotFound);
    world.run_for(DAY);
    assert_eq!((peek(&b).len(), listed(&a).len()), (0, 0));
    assert!(peek(&a)[0].text.contains("has ended"));
}

fn past_the_prompt_guard_it_is_held_until_a_person_writes_or_approves(world: World) {
    let world = supervised(&world).with_limits(|limits| limits.unapproved_prompts = 2);
    let [a, b] = world.agents(["a", "b"]);
    a.call(hourly().session("b")).and(a.call(hourly())).unwrap();
    let run_until_held = || {
        let fired = [(); 3].map(|()| {
            world.run_for(HOUR);
            (prompts(&a).len(), prompts(&b).len())
        });
        assert_eq!(fired, [(1, 1), (1, 0), (1, 0)]);
        assert!(listed(&b)[0].held && prompts(&b).is_empty());
    };
    let released = || assert!(prompts(&b)[0].contains("2 slots") && !listed(&b)[0].held);

    run_until_held();
    approve(&world, world.owner().call(ListApprovals::new()).unwrap().approvals.remove(0).id);
    released();
    run_until_held();
    report(&a, UserPrompt);
    released();
}

fn a_prompt_inherits_the_hops_of_the_call_that_set_it(world: World) {
    let world = world.with_limits(|limits| limits.causal_hops = 2);
    let [a, b, c] = world.agents(["a", "b", "c"]);
    a.call(Post::note("One").to(["b"])).unwrap();
    b.call(hourly().session("c")).unwrap();
    world.run_for(HOUR);
    assert_eq!(code(c.call(Post::note("Three").to(["a"]))), ErrorCode::Limit);
}

fn prompts_that_a_hook_has_shown_do_not_pile_up(world: World) {
    let a = world.agent("a");
    a.call(CreateSchedule::new("Look").every_minutes(5)).unwrap();
    for _ in 0..3 {
        world.run_for(5 * MINUTE);
        assert_eq!(a.call(NextTurn::new()).unwrap().messages.len(), 1);
    }
    assert_eq!(peek(&a).len(), 1);
}
