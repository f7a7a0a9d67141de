//! Sessions that have ended: they hide no one, cost nothing, and in time leave nothing.

use std::time::Duration;

use relay_core::{blocking::SessionClient, tools::ToolSet, *};
use serde_json::{Value, json};

use crate::{retention::WEEK, shorthand::*, world::*};

on_every_store![
    ended_sessions_never_crowd_out_a_live_one,
    sessions_that_fell_silent_never_crowd_out_a_live_one,
    a_call_reads_no_more_for_more_ended_sessions,
    every_ended_session_can_still_be_paged_to_and_searched_for,
    a_scan_limit_drops_no_schedule_subscription_or_wake,
    what_a_gone_session_set_going_ends_and_its_own_mail_stays,
    a_session_that_keeps_calling_never_lapses,
    a_session_that_waits_for_weeks_never_lapses,
    a_schedule_for_a_session_that_has_lapsed_ends_at_its_first_slot,
    the_cap_on_sessions_is_freed_by_any_that_is_gone,
    a_retention_removes_gone_sessions_and_all_that_hangs_on_them,
    a_retention_keeps_a_gone_session_that_something_needs,
    a_selection_of_a_removed_session_is_none,
    every_list_that_a_model_reads_is_paged,
];

fn end_conversations(world: &World, names: std::ops::Range<u32>) {
    for nth in names {
        world.advance(1);
        world.agent(&format!("past-{nth}")).call(Leave::new().ended(true)).unwrap();
    }
}

fn handles(found: &Discovery) -> Vec<&str> {
    found.sessions.iter().map(|session| session.handle.as_str()).collect()
}

fn recipients(sent: &Sent) -> Vec<&SessionId> {
    sent.deliveries.iter().map(|delivery| &delivery.session_id).collect()
}

/// Lets days pass in which this session goes on calling.
fn live_through(world: &World, session: &SessionClient, days: u64) {
    for _ in 0..days {
        world.run_for(DAY);
        session.call(Check::new()).unwrap();
    }
}

fn ended_sessions_never_crowd_out_a_live_one(world: World) {
    let world = world.with_limits(|limits| limits.scan = 5);
    let live = world.agent("live");
    end_conversations(&world, 0..12);
    assert_eq!(recipients(&world.owner().call(Post::note("Stop")).unwrap()), [live.id()]);
    assert_eq!(handles(&world.team.call(Discover::new()).unwrap())[..2], ["live", "past-11"]);
    let error = world.team.call(ReadSession::new("lve")).unwrap_err();
    assert_eq!(error.details().suggestions, ["live"]);
}

fn sessions_that_fell_silent_never_crowd_out_a_live_one(world: World) {
    let world = world.with_limits(|limits| limits.scan = 5);
    let live = world.team.open(conversation("live").process(process(1))).unwrap();
    world.advance(1);
    (0..12).for_each(|nth| drop(world.agent(&format!("past-{nth}"))));
    world.advance(HOUR);
    assert_eq!(recipients(&world.owner().call(Post::note("Stop")).unwrap()), [live.id()]);
    assert_eq!(handles(&world.team.call(Discover::new()).unwrap())[0], "live");
}

fn a_call_reads_no_more_for_more_ended_sessions(world: World) {
    let world = world.with_limits(|limits| limits.ended_sessions = 10);
    world.agents(["a", "b"]);
    let rows_read = || {
        let (fresh, store) = world.faulty();
        let a = fresh.agent("a");
        store.plan([]);
        a.call(Discover::new()).unwrap();
        a.call(Discover::new().topic("of b")).unwrap();
        a.call(Post::note("To the room")).unwrap();
        let subscription = a.call(Subscribe::new().sessions(["all"])).unwrap();
        a.call(Unsubscribe::new(subscription.id)).unwrap();
        fresh.team.call(Sweep::new()).unwrap();
        store.script().sessions_read
    };
    end_conversations(&world, 0..15);
    let with_few = rows_read();
    end_conversations(&world, 15..60);
    assert_eq!(rows_read(), with_few);
}

fn every_ended_session_can_still_be_paged_to_and_searched_for(world: World) {
    let world = world.with_limits(|limits| limits.ended_sessions = 4);
    end_conversations(&world, 0..12);
    let mut seen = Vec::new();
    let mut next = Some(0);
    while let Some(offset) = next {
        let page = world.team.call(Discover::new().limit(3).offset(offset)).unwrap();
        next = page.next_offset;
        seen.extend(page.sessions.into_iter().map(|session| session.handle.to_string()));
    }
    assert_eq!(seen, Vec::from_iter((0..12).rev().map(|nth| format!("past-{nth}"))));
    assert_eq!(handles(&world.team.call(Discover::new().topic("past-0")).unwrap()), ["past-0"]);
}

fn a_scan_limit_drops_no_schedule_subscription_or_wake(world: World) {
    let world = world.with_limits(|limits| limits.scan = 2);
    let [a, b, c, d] = world.agents(["a", "b", "c", "d"]);
    for (session, other) in [(&a, "b"), (&b, "c"), (&c, "d"), (&d, "a")] {
        session.call(CreateSchedule::new("Look").every_minutes(60)).unwrap();
        session.call(Subscribe::new().sessions([other])).unwrap();
    }
    assert_eq!(world.team.call(ListSchedules::new()).unwrap().schedules.len(), 4);
    assert_eq!(world.team.call(ListSubscriptions::new()).unwrap().subscriptions.len(), 4);

    a.call(HoldWaker::new()).unwrap();
    (0..3).for_each(|_| drop(b.call(Post::note("Quiet").to(["a"])).unwrap()));
    b.call(Ask::new("a", "Urgent?")).unwrap();
    assert_eq!(a.call(LeaseEffects::new()).unwrap().effects.len(), 1);
}

fn what_a_gone_session_set_going_ends_and_its_own_mail_stays(world: World) {
    let [gone, other] = world.agents(["gone", "other"]);
    gone.call(CreateSchedule::new("Look").every_minutes(1_440)).unwrap();
    gone.call(Subscribe::new().sessions(["all"])).unwrap();
    let room = other.call(Post::note("To the room")).unwrap();
    other.call(Post::note("To you").to(["gone"])).unwrap();

    live_through(&world, &other, 6);
    assert_eq!(world.team.call(ListSchedules::new()).unwrap().schedules.len(), 1);
    live_through(&world, &other, 2);
    assert_eq!(world.team.call(ListSchedules::new()).unwrap().schedules, []);
    assert_eq!(world.team.call(ListSubscriptions::new()).unwrap().subscriptions, []);
    let receipts = other.call(ReadMessage::new(room.message_id)).unwrap().receipts;
    assert_eq!(receipts[0].state, ReceiptState::Queued);

    let inbox = peek(&world.agent("gone"));
    assert!(
        matches!(&texts_of(&inbox)[..], [own, why] if *own == "To you" && why.contains("have ended")),
        "{inbox:?}"
    );
    assert_eq!(handles(&other.call(Discover::new()).unwrap()), ["gone"]);
    assert_eq!(world.team.doctor().unwrap().problems, []);
}

fn a_session_that_keeps_calling_never_lapses(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    a.call(CreateSchedule::new("Look").every_minutes(10_080)).unwrap();
    live_through(&world, &a, 16);
    assert_eq!(a.call(ListSchedules::new()).unwrap().schedules.len(), 1);
}

fn a_session_that_waits_for_weeks_never_lapses(world: World) {
    let (faulty, store) = world.faulty();
    let [a, b] = faulty.agents(["a", "b"]);
    a.call(Subscribe::new().sessions(["b"]).events([WatchEvent::Error])).unwrap();
    let mut wait = Box::pin(a.as_async().wait(Duration::MAX));
    for _ in 0..4 {
        let watches = store.script().watches;
        store.drive(&mut wait, |script| script.watches > watches);
        world.advance(4 * DAY);
        b.call(Heartbeat::new()).unwrap();
    }
    assert_eq!(world.team.call(ListSubscriptions::new()).unwrap().subscriptions.len(), 1);
}

fn a_schedule_for_a_session_that_has_lapsed_ends_at_its_first_slot(world: World) {
    let [_gone, other] = world.agents(["gone", "other"]);
    live_through(&world, &other, 8);
    world.owner().call(CreateSchedule::new("Look").every_minutes(5).session("gone")).unwrap();
    world.run_for(6 * MINUTE);
    assert_eq!(world.team.call(ListSchedules::new()).unwrap().schedules, []);
}

fn the_cap_on_sessions_is_freed_by_any_that_is_gone(world: World) {
    let world = world.with_limits(|limits| limits.sessions_per_member = 2);
    let [_never_left, left] = world.agents(["never-left", "left"]);
    world.owner().call(Post::note("Unread").to(["never-left", "left"])).unwrap();
    left.call(Leave::new()).unwrap();
    assert_eq!(code(world.team.open(conversation("early"))), ErrorCode::Limit);

    world.advance(8 * DAY);
    let [first, _second] = world.agents(["first", "second"]);
    first.call(Close::new()).unwrap();
    let heir = world.team.open(Open::new("test", "heir").handover(Handover::new("left", 0)));
    assert_eq!(texts_of(&peek(&heir.unwrap())), ["Unread"]);
}

fn a_retention_removes_gone_sessions_and_all_that_hangs_on_them(world: World) {
    world.team.call(Configure::new().retention_seconds(WEEK)).unwrap();
    let [stays, _second] = world.agents(["stays", "second"]);
    let rows = || {
        let diagnosis = world.team.doctor().unwrap();
        assert_eq!(diagnosis.problems, []);
        diagnosis.records
    };
    live_through(&world, &stays, 35);
    let before = rows();

    let gone = world.team.open(conversation("gone").keyed(true).data(json!({"a": 1}))).unwrap();
    let child = world.team.open(conversation("child").parent_native_id("gone")).unwrap();
    gone.call(Select::new("stays")).unwrap();
    gone.call(CreateSchedule::new("Look").every_minutes(1_440)).unwrap();
    gone.call(Subscribe::new().sessions(["stays"])).unwrap();
    gone.call(HoldWaker::new()).unwrap();
    let asked = gone.call(Ask::new("stays", "Which?").request_id("q")).unwrap();
    stays.call(Answer::new(asked.message_id, "This")).unwrap();
    stays.call(Ask::new("gone", "Read, and never answered")).unwrap();
    stays.call(Post::note("To the room")).unwrap();
    gone.call(Check::new()).unwrap();
    gone.call(TakeJob::new()).unwrap();
    child.call(Close::new()).unwrap();
    let heir = Open::new("test", "heir").keyed(true).handover(Handover::new("gone", 0));
    world.team.open(heir).unwrap();

    live_through(&world, &stays, 35);
    let mut after = rows();
    // The one that stays has now had mail.
    assert_eq!(after.remove("mailboxes"), Some(1));
    assert_eq!(after, before);
    assert_eq!(code(gone.call(Check::new())), ErrorCode::Closed);
    assert_ne!(world.agent("gone").id(), gone.id());
}

fn a_retention_keeps_a_gone_session_that_something_needs(world: World) {
    world.team.call(Configure::new().retention_seconds(WEEK)).unwrap();
    let [stays, _, writer, author] = world.agents(["stays", "unread", "writer", "author"]);
    world.owner().call(Post::note("Never read").to(["unread"])).unwrap();
    writer.call(Post::decision("We use tabs")).unwrap();
    author.call(AddJob::new("Never done")).unwrap();
    world.agent("idle");
    live_through(&world, &stays, 35);

    let exists = |name| world.team.call(ReadSession::new(name)).is_ok();
    assert_eq!(["unread", "writer", "author", "idle"].map(exists), [true, true, true, false]);
    assert_eq!(texts_of(&peek(&world.agent("unread"))), ["Never read"]);
    assert!(stays.call(TakeJob::new()).unwrap().job.is_some());
    assert_eq!(world.team.doctor().unwrap().problems, []);
}

fn a_selection_of_a_removed_session_is_none(world: World) {
    world.team.call(Configure::new().retention_seconds(WEEK)).unwrap();
    let [stays, _gone] = world.agents(["stays", "gone"]);
    stays.call(Select::new("gone")).unwrap();
    live_through(&world, &stays, 35);
    assert_eq!(code(stays.call(Ask::new(MemberId::owner(), "There?"))), ErrorCode::NotFound);
    world.agent("new");
    stays.call(Select::new("new")).unwrap();
}

/// How many items a tool lists over all of its pages, none of which may be too large.
fn page_through(me: &blocking::Client, tool: &str, mut arguments: Value, list: &str) -> usize {
    let mut count = 0;
    for pages in 1.. {
        let result = me.call_tool(tool, arguments.clone()).into_result().unwrap()["result"].take();
        assert!(result.to_string().len() <= 12_000, "{tool}");
        count += result[list].as_array().unwrap().len();
        if result["next_offset"].is_null() {
            assert!(pages > 1, "{tool} had too little to list");
            break;
        }
        arguments["offset"] = result["next_offset"].clone();
    }
    count
}

fn every_list_that_a_model_reads_is_paged(world: World) {
    let long = "word ".repeat(100);
    let [me, _peer] = world.agents(["me", "peer"]);
    for nth in 0..20 {
        let name = format!("other-{nth}");
        let other = world.team.open(conversation(&name).focus(long.repeat(2))).unwrap();
        other.call(AcquireClaim::new(format!("file:{nth}")).reason(&long)).unwrap();
        me.call(CreateSchedule::new(long.repeat(2)).every_minutes(60)).unwrap();
        me.call(AskUser::new(&long).detail(&long)).unwrap();
        me.call(CreateTask::new("peer", &long, &long, "Please")).unwrap();
    }
    for _ in 0..20 {
        let everyone = (0..20).map(|nth| format!("other-{nth}"));
        me.call(Subscribe::new().sessions(everyone)).unwrap();
    }
    let me = me.with_tools(ToolSet::ALL.iter().copied());
    let list = || json!({"operation": "list"});
    assert_eq!(page_through(&me, "relay_claim", list(), "claims"), 20);
    assert_eq!(page_through(&me, "relay_schedule", list(), "schedules"), 20);
    assert_eq!(page_through(&me, "relay_ask_user", list(), "questions"), 20);
    assert_eq!(page_through(&me, "relay_watch", list(), "subscriptions"), 20);
    assert_eq!(page_through(&me, "relay_coordinate", json!({"operation": "status"}), "tasks"), 20);
    assert_eq!(page_through(&me, "relay_discover", json!({"limit": 20}), "sessions"), 21);
}
