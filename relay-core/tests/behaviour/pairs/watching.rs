use super::*;
use crate::teams::supervised;

on_every_store!(
    events_cross_with_their_text_only_at_the_full_level,
    a_gap_is_reported_with_what_was_kept_and_dropped,
    events_older_than_a_week_are_dropped,
    quiet_hours_apply_to_the_replay,
    a_stall_is_seen_from_the_roster_but_not_in_a_gap,
    a_first_subscription_needs_the_far_sides_approval,
    a_lock_stops_events_and_no_transfer_gets_round_it,
    events_do_not_crowd_mail_out_of_the_outbox,
    a_new_roster_is_news_only_of_what_has_changed,
    a_session_may_have_as_many_subscriptions_there_as_here,
    events_from_before_a_gap_are_not_counted_in_it,
    a_worker_that_is_lost_is_reported_across,
    all_of_a_relay_is_watched_at_the_full_level,
    all_of_a_relay_is_not_transferred_to_a_session_that_is_locked_out,
    a_damaged_member_does_not_stop_the_pair,
);

fn watch(lead: &Client, events: impl IntoIterator<Item = WatchEvent>) -> Result<Subscription> {
    lead.call(Subscribe::new().sessions(["rack/tests"]).events(events))
}

fn turn(session: &Client, reply: &str) {
    session.call(Report::new(Happening::UserPrompt)).unwrap();
    session.call(Report::new(Happening::TurnEnded).text(reply)).unwrap();
}

/// Lets time pass with the two relays in contact.
fn stay_in_touch(pairing: &Pairing<'_>, seconds: u64) {
    pairing.sync();
    for _ in 0..seconds / 50 {
        pairing.world.run_for(50);
        pairing.sync();
    }
}

fn events_cross_with_their_text_only_at_the_full_level(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Read);
    let everyone = pairing.unlocked("everyone");
    everyone.call(Subscribe::new().sessions(["all"])).unwrap();
    let subscription = watch(&lead, [WatchEvent::TurnEnd, WatchEvent::AllIdle]).unwrap();
    pairing.sync();
    turn(&tests, "Private");
    stay_in_touch(&pairing, 50);
    let notice = told(&lead, "rack/tests turn_end");
    assert!(notice.contains("all_idle") && !notice.contains("Private"), "{notice}");
    assert_eq!(peek(&everyone), []);

    pairing.rack.call(SetPair::new("laptop", PairLevel::Full)).unwrap();
    turn(&tests, "Green");
    stay_in_touch(&pairing, 50);
    told(&lead, r#"rack/tests turn_end: "Green""#);

    lead.call(Unsubscribe::new(subscription.id)).unwrap();
    pairing.sync();
    turn(&tests, "Unheard");
    assert_eq!(Pairing::pair(&pairing.rack).queued, 0);
}

fn a_gap_is_reported_with_what_was_kept_and_dropped(world: World) {
    let world = world.with_limits(|limits| limits.replay_events = 3);
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    watch(&lead, [WatchEvent::TurnEnd]).unwrap();
    pairing.sync();
    world.run_for(2 * MINUTE);
    told(&lead, "the paired relay rack is down");

    for number in 1..=5 {
        turn(&tests, &format!("turn {number}"));
    }
    assert_eq!(Pairing::pair(&pairing.rack).queued, 3);
    stay_in_touch(&pairing, 50);
    let notice = told(&lead, "rack is back: of your events from the gap, 3 kept and 2 dropped");
    let listed: Vec<_> = (1..=5).filter(|n| notice.contains(&format!("turn {n}"))).collect();
    assert_eq!(listed, [3, 4, 5]);
}

fn events_older_than_a_week_are_dropped(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    watch(&lead, [WatchEvent::TurnEnd]).unwrap();
    pairing.sync();
    turn(&tests, "Old");
    world.run_for(7 * DAY + 1);
    turn(&tests, "New");
    told(&lead, "is down");
    stay_in_touch(&pairing, 50);
    let notice = told(&lead, "1 kept and 1 dropped");
    assert!(notice.contains("New") && !notice.contains("Old"), "{notice}");
}

fn quiet_hours_apply_to_the_replay(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    let quiet = QuietHours::new("09:05", "09:15", "UTC");
    lead.call(Subscribe::new().sessions(["rack/tests"]).quiet_hours(quiet)).unwrap();
    pairing.sync();
    turn(&tests, "Early");
    world.run_for(6 * MINUTE);
    told(&lead, "is down");
    stay_in_touch(&pairing, 8 * MINUTE);
    assert_eq!(peek(&lead), []);
    stay_in_touch(&pairing, 2 * MINUTE);
    told(&lead, r#"2027-01-04T09:00:00Z rack/tests turn_end: "Early""#);
}

fn a_stall_is_seen_from_the_roster_but_not_in_a_gap(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Read);
    let stalls = Subscribe::new().events([WatchEvent::Stalled]).stalled_minutes(3);
    lead.call(stalls.sessions(["rack/tests"])).unwrap();
    tests.call(Report::new(Happening::UserPrompt)).unwrap();
    pairing.sync();
    world.run_for(5 * MINUTE);
    assert!(!told(&lead, "is down").contains("stalled"));
    stay_in_touch(&pairing, 5 * MINUTE);
    told(&lead, "rack/tests stalled");
}

fn a_first_subscription_needs_the_far_sides_approval(world: World) {
    let world = supervised(&world);
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Read);
    let approve = |side: &Workspace| {
        let approval = side.call(ListApprovals::new()).unwrap().approvals.remove(0);
        side.person(MemberId::owner()).call(SettleApproval::new(approval.id, true)).unwrap();
        pairing.sync();
        told(&lead, "has approved");
    };
    assert_eq!(code(watch(&lead, [WatchEvent::Error])), ErrorCode::ApprovalRequired);
    approve(&pairing.laptop);
    watch(&lead, [WatchEvent::Error]).unwrap();
    pairing.sync();
    told(&lead, "approval_required");
    assert_eq!(lead.call(ListSubscriptions::new()).unwrap().subscriptions, []);

    approve(&pairing.rack);
    watch(&lead, [WatchEvent::Error]).unwrap();
    pairing.sync();
    tests.call(Report::new(Happening::Error)).unwrap();
    pairing.sync();
    told(&lead, "rack/tests error");
}

fn a_lock_stops_events_and_no_transfer_gets_round_it(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    watch(&lead, [WatchEvent::Error]).unwrap();
    pairing.sync();
    pairing.laptop.call(UnlockPair::new("rack", "lead").lock(true)).unwrap();
    tests.call(Report::new(Happening::Error)).unwrap();
    pairing.sync();
    assert_eq!(peek(&lead), []);
    let moved = world.agent("locked").call(TransferSubscriptions::new().from("lead")).unwrap();
    assert_eq!(moved.subscriptions, []);
}

fn events_do_not_crowd_mail_out_of_the_outbox(world: World) {
    let world = world.with_limits(|limits| limits.outbox = 2);
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    watch(&lead, [WatchEvent::TurnEnd]).and(note(&lead, "rack/tests", "Go")).unwrap();
    pairing.sync();
    for _ in 0..3 {
        turn(&tests, "Done");
    }
    note(&tests, "laptop/lead", "All three").unwrap();
}

fn a_new_roster_is_news_only_of_what_has_changed(world: World) {
    let (pairing, _lead, _tests) = Pairing::with_agents(&world, PairLevel::Read);
    let before = world.events().len();
    pairing.on_rack("newcomer");
    pairing.sync();
    assert_eq!(world.event_types()[before..], ["session.opened"]);
}

fn a_session_may_have_as_many_subscriptions_there_as_here(world: World) {
    let world = world.with_limits(|limits| limits.subscriptions = 1);
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Read);
    watch(&lead, [WatchEvent::Error]).unwrap();
    pairing.sync();
    tests.call(Report::new(Happening::Error)).unwrap();
    pairing.sync();
    told(&lead, "rack/tests error");
}

fn events_from_before_a_gap_are_not_counted_in_it(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    watch(&lead, [WatchEvent::TurnEnd]).unwrap();
    pairing.sync();
    turn(&tests, "Before");
    stay_in_touch(&pairing, 50);
    told(&lead, "Before");
    world.run_for(2 * MINUTE);
    told(&lead, "is down");
    turn(&tests, "During");
    stay_in_touch(&pairing, 50);
    told(&lead, "1 kept and 0 dropped");
}

fn a_worker_that_is_lost_is_reported_across(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Read);
    tests.call(Report::new(Happening::UserPrompt)).unwrap();
    watch(&lead, [WatchEvent::SessionLost]).unwrap();
    pairing.sync();
    tests.call(Close::new()).unwrap();
    pairing.sync();
    told(&lead, "rack/tests session_lost");
}

fn all_of_a_relay_is_watched_at_the_full_level(world: World) {
    let (pairing, lead, _tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let all =
        Subscribe::new().sessions(["rack/*"]).events([WatchEvent::TurnEnd, WatchEvent::AllIdle]);
    refused(lead.call(all.clone()), ErrorCode::Forbidden, "this needs full");
    pairing.rack.call(SetPair::new("laptop", PairLevel::Full)).unwrap();
    pairing.sync();
    assert_eq!(lead.call(all).unwrap().sessions.len(), 1);
    pairing.sync();
    turn(&pairing.on_rack("later"), "Green");
    turn(&world.agent("near"), "Local");
    stay_in_touch(&pairing, 50);
    let notice = told(&lead, "rack/later turn_end");
    assert!(notice.contains("Green") && notice.contains("all_idle"), "{notice}");
    assert!(!notice.contains("Local"), "{notice}");
}

fn all_of_a_relay_is_not_transferred_to_a_session_that_is_locked_out(world: World) {
    let (pairing, lead, _tests) = Pairing::with_agents(&world, PairLevel::Full);
    lead.call(Subscribe::new().sessions(["rack/*"])).unwrap();
    let take_from = |from: &str| TransferSubscriptions::new().from(from);
    let moved = pairing.unlocked("unlocked").call(take_from("lead")).unwrap();
    assert_eq!(moved.subscriptions.len(), 1);
    assert_eq!(world.agent("locked").call(take_from("unlocked")).unwrap().subscriptions, []);
}

fn a_damaged_member_does_not_stop_the_pair(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    world.agent_of(&world.member("Ana", Role::Member), "hers");
    world.damage("members", "Ana");
    world.advance(MINUTE);
    note(&lead, "rack/tests", "Still there").unwrap();
    pairing.sync();
    assert_eq!(peek(&tests).len(), 1);
}
