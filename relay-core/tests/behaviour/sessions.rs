use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    opening_a_bound_conversation_recovers_its_session_without_an_event,
    native_ids_of_other_harnesses_and_members_never_collide,
    racing_opens_of_one_conversation_make_one_session,
    a_handle_is_checked_unique_and_made_up_if_absent,
    a_session_shows_what_its_open_said,
    the_focus_is_limited_in_characters_and_never_cut,
    a_keyed_open_rotates_the_key_and_spares_the_hosts_clients,
    a_subagent_does_not_touch_its_parents_inbox,
    an_away_session_keeps_everything_and_any_call_brings_it_back,
    upkeep_after_a_crash_keeps_the_address_and_the_mail,
    closing_ends_the_key_the_claims_and_the_intent_and_keeps_the_mail,
    a_closed_conversation_gets_a_new_session_only_by_an_explicit_open,
    presence_follows_silence_and_emits_nothing,
    a_recycled_pid_counts_as_dead,
    an_unbound_session_can_be_bound_once,
    at_the_cap_a_long_gone_session_makes_room_and_one_with_mail_goes_last,
    a_helper_that_outlives_its_agent_keeps_no_ghost_online,
    a_conversation_resumes_under_its_own_chosen_id_and_no_other,
];

fn opening_a_bound_conversation_recovers_its_session_without_an_event(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    put_question(&a, "b", "Which port?");
    b.call(Select::new("a")).unwrap();
    b.call(SetIntent::new("Porting")).unwrap();
    let task = offer_task(&b, "a");
    let events = world.events();

    let again = world.restarted().team.open(Open::new("test", "b")).unwrap();
    let opened = again.opened();
    assert_eq!((again.id(), opened.generation, opened.resumed), (b.id(), 0, true));
    assert_eq!((&opened.selections[0].session_id, &opened.tasks[0].id), (a.id(), &task.id));
    assert_eq!(opened.intent.as_ref().unwrap().summary, "Porting");
    assert_eq!(opened.focus, "The work of b");
    assert_eq!(texts_of(&peek(&again)), ["Which port?"]);
    assert_eq!(world.events(), events);
}

fn native_ids_of_other_harnesses_and_members_never_collide(world: World) {
    let ana = world.team.agents_of(world.member("Ana", Role::Member));
    for opened in [
        world.team.call(Open::new("codex", "1")),
        world.team.call(Open::new("a new harness", "1")),
        world.team.call(Open::new("a/b", "c")),
        world.team.call(Open::new("a", "b/c")),
        ana.call(Open::new("codex", "1")),
    ] {
        assert!(!opened.unwrap().resumed);
    }
}

fn racing_opens_of_one_conversation_make_one_session(world: World) {
    let opened = race(&world, 4, |_, world| world.agent("a").opened().clone());
    assert!(opened.iter().all(|other| other.session_id == opened[0].session_id));
    assert_eq!(opened.iter().filter(|opened| !opened.resumed).count(), 1);
}

fn a_handle_is_checked_unique_and_made_up_if_absent(world: World) {
    let open = |native_id: &str, handle: &str| {
        world.team.open(Open::new("test", native_id).handle(handle))
    };
    for handle in ["", "Upper", "a b", "é", "relay", &"x".repeat(64)] {
        assert_eq!(field(open("1", handle)), "handle");
    }
    assert!(!world.exists());
    open("1", &"x".repeat(63)).unwrap();
    open("2", "a.b_c-9").unwrap();
    assert_eq!(code(open("3", "a.b_c-9")), ErrorCode::Conflict);

    let made_up =
        ["4", "5"].map(|id| world.team.call(Open::new("My Härness!", id)).unwrap().handle);
    assert_ne!(made_up[0], made_up[1]);
    for handle in made_up {
        world.relay.workspace("other").unwrap().open(Open::unbound("test").handle(handle)).unwrap();
    }
}

fn a_session_shows_what_its_open_said(world: World) {
    let plain = world.session(world.agent("plain").id());
    assert!(!plain.enforces_claims && !plain.manages_life_cycle);
    let full = conversation("full").checkout("shop").branch("main").process(process(1));
    world.team.open(full.enforces_claims(true).manages_life_cycle(true)).unwrap();
    let full = world.session("full");
    assert!(full.enforces_claims && full.manages_life_cycle);
    assert_eq!((&*full.checkout, full.branch.as_deref()), ("shop", Some("main")));
}

fn the_focus_is_limited_in_characters_and_never_cut(world: World) {
    let open = |chars| world.team.call(conversation("a").focus("é".repeat(chars)));
    assert_eq!(field(open(1_001)), "task");
    assert_eq!(open(1_000).unwrap().focus.chars().count(), 1_000);
}

fn a_keyed_open_rotates_the_key_and_spares_the_hosts_clients(world: World) {
    let hook = world.agent("a");
    let agents = world.team.agents_of(MemberId::owner());
    let [old, new] =
        [(); 2].map(|()| agents.call(conversation("a").keyed(true)).unwrap().session_key.unwrap());
    let tool_server = world.restarted().team.attach(conversation("a")).unwrap();
    world.agent("a");

    assert_eq!(code(agents.with_key(old).call(Check::new())), ErrorCode::Unauthenticated);
    for client in [&agents.with_key(new), &hook, &tool_server] {
        assert_eq!(&client.call(Check::new()).unwrap().session_id, hook.id());
    }
}

fn a_subagent_does_not_touch_its_parents_inbox(world: World) {
    let inherited = |native_id| Open::new("test", native_id).checkout("shop").process(process(1));
    let parent = world.team.open(inherited("parent").handle("parent").focus("Mine")).unwrap();
    let question = put_question(&world.agent("a"), "parent", "For the parent");

    let child = world.team.attach(inherited("child")).unwrap();
    assert_eq!(child.call(Check::new().focus("The child's")).unwrap().inbox.pending, 0);
    assert_eq!(world.session(parent.id()).recap, "Mine");
    assert_eq!(world.receipt_of(&question), ReceiptState::Queued);
}

fn an_away_session_keeps_everything_and_any_call_brings_it_back(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    b.call(AcquireClaim::new("src/**")).unwrap();
    b.call(Leave::new()).unwrap();
    let away = world.session("b");
    assert_eq!((away.state, away.presence), (SessionState::Away, Presence::Offline));
    assert_eq!(a.call(Ask::new("b", "Later")).unwrap().deliveries[0].reach, Reach::Ended);
    assert_eq!(code(a.call(AcquireClaim::new("src/a"))), ErrorCode::Conflict);

    assert_eq!(texts_of(&peek(&b)), ["Later"]);
    assert_eq!(world.session("b").presence, Presence::Online);
    assert_eq!(["session.away", "session.returned"].map(|name| world.count_events(name)), [1, 1]);
}

fn upkeep_after_a_crash_keeps_the_address_and_the_mail(world: World) {
    let b = world.team.open(conversation("b").process(process(1))).unwrap();
    put_question(&world.agent("a"), "b", "Unread");
    world.kill(1);
    assert_eq!(world.session("b").presence, Presence::Offline);
    world.team.call(Sweep::new()).unwrap();
    world.run_for(60 * DAY);
    assert_eq!(world.session("b").state, SessionState::Away);

    let back = world.team.open(conversation("b").process(process(2))).unwrap();
    assert_eq!((back.id(), texts_of(&peek(&back))), (b.id(), vec!["Unread"]));
    assert_eq!(world.session("b").presence, Presence::Online);
}

fn closing_ends_the_key_the_claims_and_the_intent_and_keeps_the_mail(world: World) {
    let a = world.agent("a");
    let b = world.team.open(conversation("b").keyed(true)).unwrap();
    let keyed = b.with_key(b.opened().session_key.as_ref().unwrap());
    b.call(AcquireClaim::new("src/**")).unwrap();
    b.call(SetIntent::new("Editing")).unwrap();
    let kept = put_question(&a, "b", "Kept");

    b.call(Close::new()).unwrap();
    assert_eq!(code(keyed.call(Check::new())), ErrorCode::Closed);
    assert_eq!(code(b.call(Heartbeat::new())), ErrorCode::Closed);
    assert_eq!(code(a.call(Ask::new("b", "New"))), ErrorCode::Closed);
    assert!(a.call(ListClaims::new()).unwrap().claims.is_empty());
    assert_eq!(world.session("b").intent.unwrap().state, IntentState::Done);
    assert_eq!(world.receipt_of(&kept), ReceiptState::Queued);
}

fn a_closed_conversation_gets_a_new_session_only_by_an_explicit_open(world: World) {
    let [_a, b] = world.agents(["a", "b"]);
    b.call(Close::new()).unwrap();
    let hook = world.team.attach(Open::new("test", "b")).unwrap();
    assert_eq!(code(hook.call(Check::new())), ErrorCode::Closed);

    let fresh = world.team.open(Open::new("test", "b")).unwrap();
    assert!(fresh.id() != b.id() && !fresh.opened().resumed);
    assert_eq!(&hook.call(Check::new()).unwrap().session_id, fresh.id());
}

fn presence_follows_silence_and_emits_nothing(world: World) {
    let names = ["local", "remote", "unknown", "slow"];
    world.team.open(conversation("local").process(process(1))).unwrap();
    world.team.open(conversation("remote").process(Process::new("there", 2, 1))).unwrap();
    let unknown = world.agent("unknown");
    world.team.open(conversation("slow").heartbeat_seconds(100)).unwrap();
    world.kill(2);
    let start = world.now();
    let events = world.events();

    use Presence::{Idle, Offline, Online};
    for (silence, expected) in [
        (90, [Online, Online, Online, Online]),
        (91, [Idle, Idle, Idle, Online]),
        (301, [Idle, Idle, Idle, Idle]),
        (30 * MINUTE, [Idle, Offline, Offline, Offline]),
        (DAY, [Offline; 4]),
    ] {
        world.clock.set(start + std::time::Duration::from_secs(silence));
        assert_eq!(names.map(|name| world.session(name).presence), expected, "{silence}");
    }
    unknown.call(ListClaims::new()).unwrap();
    assert_eq!(world.session("unknown").presence, Online);
    unknown.call(Heartbeat::new()).unwrap();
    assert_eq!(world.events(), events);
}

fn a_recycled_pid_counts_as_dead(world: World) {
    let probe = host::SystemProbe::default();
    let running = probe.process(std::process::id()).unwrap();
    let mut earlier = running.clone();
    earlier.start_time -= 1;
    let world = world.with(|builder| builder.process_probe(probe));
    world.team.open(conversation("running").process(running)).unwrap();
    world.team.open(conversation("ghost").process(earlier)).unwrap();
    assert_eq!(world.session("running").presence, Presence::Online);
    assert_eq!(world.session("ghost").presence, Presence::Offline);
}

fn an_unbound_session_can_be_bound_once(world: World) {
    let late = world.team.open(Open::unbound("test")).unwrap();
    let _b = world.agent("b");
    assert_eq!(code(late.call(Check::new().native_id("b"))), ErrorCode::Conflict);
    late.call(Check::new().native_id("mine")).unwrap();
    assert_eq!(code(late.call(Check::new().native_id("another"))), ErrorCode::Conflict);
    assert_eq!(world.team.open(Open::new("test", "mine")).unwrap().id(), late.id());
}

fn at_the_cap_a_long_gone_session_makes_room_and_one_with_mail_goes_last(world: World) {
    let world = world.with_limits(|limits| limits.sessions_per_member = 3);
    let [owed, gone, quiet] = world.agents(["owed", "gone", "quiet"]);
    quiet.call(Ask::new("owed", "Well?")).unwrap();
    owed.call(Leave::new()).and(gone.call(Leave::new())).unwrap();
    assert_eq!(code(world.team.open(conversation("new"))), ErrorCode::Limit);
    world.advance(8 * DAY);
    world.agent("new");
    world.agent("newer");
    assert_eq!([gone, quiet].map(|it| code(it.call(Heartbeat::new()))), [ErrorCode::Closed; 2]);
    assert_eq!(texts_of(&peek(&owed)), ["Well?"]);
    assert_eq!(code(world.team.open(conversation("newest"))), ErrorCode::Limit);
}

fn a_helper_that_outlives_its_agent_keeps_no_ghost_online(world: World) {
    let helper = world.team.open(conversation("a").process(process(7))).unwrap();
    world.kill(7);
    world.team.call(Sweep::new()).unwrap();
    helper.call(Heartbeat::new()).unwrap();
    assert_eq!(world.team.call(ReadSession::new("a")).unwrap().state, SessionState::Away);
}

#[test]
fn a_harness_with_two_names_is_one_harness() {
    let team = World::memory().team;
    let [first, second] =
        ["claude", "Claude-Code"].map(|name| team.open(Open::new(name, "c1")).unwrap());
    assert_eq!(first.id(), second.id());
}

fn a_conversation_resumes_under_its_own_chosen_id_and_no_other(world: World) {
    let open = |id: &str| world.team.open(Open::new("test", "c1").session_id(id));
    open("first").unwrap();
    assert!(open("first").unwrap().opened().resumed);
    assert_eq!(code(open("second")), ErrorCode::Conflict);
}
