use super::*;

on_every_store![
    events_within_thirty_seconds_travel_together_and_join_a_queued_notice,
    a_notice_lists_forty_events_and_counts_the_rest,
    an_event_goes_once_at_the_earliest_time_that_a_subscription_allows,
    a_digest_is_one_notice_for_each_period,
    an_event_never_joins_a_notice_whose_wake_is_spent,
    an_event_that_both_held_is_transferred_once,
    quiet_hours_hold_all_but_what_is_urgent,
    downtime_cannot_carry_an_event_into_quiet_hours,
    a_transfer_moves_subscriptions_and_held_events,
    unsubscribing_or_closing_drops_what_was_held_and_a_handover_keeps_it,
];

fn turn_ends() -> Subscribe {
    watch(&["w"], &[WatchEvent::TurnEnd, WatchEvent::Error])
}

/// The world starts at 09:00 UTC, which is 10:00 in Berlin.
fn over_lunch() -> QuietHours {
    QuietHours::new("12:00", "14:00", "Europe/Berlin")
}

fn sizes(watcher: &Client) -> Vec<usize> {
    notices(watcher).iter().map(Vec::len).collect()
}

fn events_within_thirty_seconds_travel_together_and_join_a_queued_notice(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    lead.call(turn_ends()).unwrap();
    turn(&w, "");
    world.run_for(29);
    turn(&w, "");
    assert_eq!(peek(&lead), []);
    world.run_for(1);
    let notice = peek(&lead).remove(0);
    assert_eq!(
        (notice.kind, notice.from.as_str(), notice.text.lines().count()),
        (MessageKind::Notice, "relay", 3)
    );

    for expected in [3, 1] {
        turn(&w, "");
        world.run_for(HOUR);
        assert_eq!(sizes(&lead), [expected]);
    }
}

fn a_notice_lists_forty_events_and_counts_the_rest(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    lead.call(turn_ends()).unwrap();
    for n in 0..43 {
        turn(&w, &n.to_string());
    }
    world.run_for(MINUTE);
    assert_eq!(told(&lead)[39..], [r#"w turn_end: "39""#, "And 3 more."]);

    for _ in 0..40 {
        turn(&w, "");
    }
    report(&w, Happening::Error);
    assert_eq!(told(&lead)[39..], ["w error", "And 1 more."]);
}

fn an_event_goes_once_at_the_earliest_time_that_a_subscription_allows(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    lead.call(turn_ends().digest_minutes(60)).and(lead.call(turn_ends().matching("now"))).unwrap();
    for reply in ["later", "now"] {
        turn(&w, reply);
    }
    world.run_for(30);
    assert_eq!(told(&lead), [r#"w turn_end: "now""#]);
    world.run_for(DAY);
    assert_eq!(told(&lead), [r#"w turn_end: "later""#]);
}

fn a_digest_is_one_notice_for_each_period(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    let start = world.now();
    lead.call(turn_ends().digest_minutes(30)).unwrap();
    let mut received = Vec::new();
    for _ in 0..6 {
        turn(&w, "");
        world.run_for(10 * MINUTE);
        received.push(sizes(&lead));
    }
    assert_eq!(received, [vec![], vec![], vec![3], vec![], vec![], vec![3]]);

    for _ in 0..2 {
        turn(&w, "");
    }
    let listed = lead.call(ListSubscriptions::new()).unwrap().subscriptions.remove(0);
    assert_eq!((listed.held, listed.held_until.unwrap().since(start).as_secs()), (2, 90 * MINUTE));
}

fn quiet_hours_hold_all_but_what_is_urgent(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    lead.call(turn_ends().quiet_hours(over_lunch())).unwrap();
    world.run_for(2 * HOUR - 10);
    turn(&w, "Just before");
    world.run_for(HOUR + 10);
    turn(&w, "During");
    report(&w, Happening::Error);
    assert_eq!(told(&lead), ["w error"]);
    world.run_for(HOUR - 1);
    assert_eq!(told(&lead), NOTHING);
    world.run_for(1);
    assert_eq!(sizes(&lead), [2]);
}

fn downtime_cannot_carry_an_event_into_quiet_hours(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    lead.call(turn_ends().quiet_hours(over_lunch())).unwrap();
    turn(&w, "");
    world.advance(3 * HOUR);
    let world = world.restarted();
    assert_eq!(told(&lead), NOTHING);
    world.run_for(HOUR);
    assert_eq!(sizes(&lead), [1]);
}

fn a_transfer_moves_subscriptions_and_held_events(world: World) {
    let [lead, next, w, other] = world.agents(["lead", "next", "w", "other"]);
    lead.call(watch(&["w", "next"], &[WatchEvent::TurnEnd]).digest_minutes(60)).unwrap();
    for session in [&w, &next] {
        turn(session, "Held");
    }
    assert_eq!(
        code(other.call(TransferSubscriptions::new().from("lead").to("next"))),
        ErrorCode::Forbidden
    );
    let moved =
        next.call(TransferSubscriptions::new().from("lead")).unwrap().subscriptions.remove(0);
    assert_eq!((moved.sessions, moved.held), (vec![w.id().clone()], 1));
    turn(&w, "New");
    world.run_for(HOUR);
    assert_eq!((sizes(&lead), sizes(&next)), (vec![], vec![2]));
}

fn unsubscribing_or_closing_drops_what_was_held_and_a_handover_keeps_it(world: World) {
    let [quits, closes, moves, w] = world.agents(["quits", "closes", "moves", "w"]);
    let [id, ..] = [&quits, &closes, &moves].map(|session| session.call(turn_ends()).unwrap().id);
    turn(&w, "");
    assert_eq!(code(w.call(Unsubscribe::new(&id))), ErrorCode::NotFound);
    quits.call(Unsubscribe::new(id)).unwrap();
    closes.call(Close::new()).unwrap();
    let [closes, moves] = ["closes", "moves"].map(|name| {
        world.team.open(Open::new("next", name).handover(Handover::new(name, 0))).unwrap()
    });
    world.run_for(MINUTE);
    assert_eq!([&quits, &closes, &moves].map(|session| told(session).len()), [0, 0, 1]);
    assert_eq!(world.owner().call(ListSubscriptions::new()).unwrap().subscriptions.len(), 1);
}

fn an_event_never_joins_a_notice_whose_wake_is_spent(world: World) {
    let [lead, w] = world.agents(["lead", "w"]);
    lead.call(turn_ends()).and(lead.call(HoldWaker::new())).unwrap();
    for _ in 0..2 {
        report(&w, Happening::Error);
        let wake = lead.call(LeaseEffects::new()).unwrap().effects.remove(0);
        lead.call(wake.report(EffectOutcome::Unknown)).unwrap();
    }
    assert_eq!(sizes(&lead), [1, 1]);
}

fn an_event_that_both_held_is_transferred_once(world: World) {
    let [a, b, w] = world.agents(["a", "b", "w"]);
    a.call(turn_ends()).and(b.call(turn_ends())).unwrap();
    turn(&w, "");
    a.call(TransferSubscriptions::new().to("b")).unwrap();
    world.run_for(MINUTE);
    assert_eq!(sizes(&b), [1]);
}
