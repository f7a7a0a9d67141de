use WatchEvent::{Stalled, TurnEnd};

use super::*;

fn at(second: u32) -> Timestamp {
    Timestamp::default() + seconds(second)
}

/// A subscription to the session `api`.
fn subscription(id: &str, event: WatchEvent) -> SubscriptionState {
    SubscriptionState {
        id: id.into(),
        all: false,
        sessions: vec!["api".into()],
        events: vec![event],
        once: false,
        matching: None,
        stalled_minutes: 15,
        heartbeat_minutes: None,
        digest_minutes: None,
        quiet_hours: None,
        since: at(0),
        idle_at: None,
        beat_at: None,
        busy: false,
    }
}

fn watching(subscriptions: impl Into<Vec<SubscriptionState>>) -> WatchState {
    WatchState { subscriptions: subscriptions.into(), ..WatchState::default() }
}

fn end_turn(watch: &mut WatchState, second: u32) {
    let about = Some((&"api".into(), &"api".into()));
    let ended = Observation { event: TurnEnd, about, text: "", at: at(second) };
    assert!(watch.observe(&ended, at(second), &Limits::default()));
}

fn start_work(watch: &mut WatchState) {
    watch.set_busy(&"api".into(), true);
    watch.review(at(0));
}

/// When the watcher is next due, after a look at a session that has been quiet from the start.
fn next_after_look(watch: &mut WatchState, second: u32) -> Option<Timestamp> {
    let worker =
        Worker { id: "api".into(), handle: "api".into(), progress_at: at(0), needs_input: false };
    watch.tick(&[worker], at(second), &Limits::default());
    watch.next_due(at(second))
}

#[test]
fn an_excerpt_adds_the_match_only_if_it_was_cut_off() {
    let needle = Some("Needle".to_owned());
    let subscription = SubscriptionState { matching: needle, ..subscription("s", TurnEnd) };
    let excerpt = |text: &str| subscription.excerpt(text);
    assert_eq!(excerpt("A needle"), "A needle");
    assert!(excerpt(&format!("{} needle", "hay ".repeat(1_000))).ends_with(" Needle"));
}

#[test]
fn events_that_are_gathered_together_are_stored_together() {
    let mut watch = watching([subscription("s", TurnEnd)]);
    assert!(!watch.holds(TurnEnd));
    end_turn(&mut watch, 0);
    end_turn(&mut watch, 1);
    assert_eq!(watch.parcels.len(), 1);
    assert!(watch.holds(TurnEnd));
}

#[test]
fn a_digest_keeps_each_periods_events_apart() {
    let digest = SubscriptionState { digest_minutes: Some(5), ..subscription("s", TurnEnd) };
    let mut watch = watching([digest]);
    for second in [0, 299, 300] {
        end_turn(&mut watch, second);
    }
    assert_eq!(watch.take_due(at(300)).unwrap().len(), 2);
    assert_eq!(watch.next_due(at(300)), Some(at(600)));
}

#[test]
fn an_event_that_two_subscriptions_hold_stays_when_one_is_taken_out() {
    let mut watch = watching([subscription("goes", TurnEnd), subscription("stays", TurnEnd)]);
    end_turn(&mut watch, 0);
    watch.split_off(|id| id.as_str() == "goes");
    assert_eq!(watch.held(&"stays".into(), at(0)), (1, Some(at(30))));
    assert_eq!(watch.held(&"goes".into(), at(0)), (0, None));
}

#[test]
fn a_subscription_that_moves_knows_who_is_busy() {
    let mut watch = watching([subscription("s", Stalled)]);
    start_work(&mut watch);
    let mut heir = WatchState::default();
    heir.merge(watch.split_off(|_| true));
    heir.review(at(0));
    assert_eq!(heir.next_due(at(0)), Some(at(900)));
}

#[test]
fn an_event_that_both_sides_of_a_merge_hold_is_kept_once() {
    let [mut watch, mut other] = ["s", "t"].map(|id| watching([subscription(id, TurnEnd)]));
    end_turn(&mut watch, 0);
    end_turn(&mut other, 0);
    watch.merge(other);
    assert_eq!(Vec::from_iter(watch.parcels.iter().map(|notice| notice.lines.len())), [1]);
}

#[test]
fn only_a_subscription_to_stalls_sets_a_time_to_look_for_one() {
    let hasty = SubscriptionState { stalled_minutes: 1, ..subscription("s", TurnEnd) };
    let mut watch = watching([hasty, subscription("t", Stalled)]);
    start_work(&mut watch);
    assert_eq!(watch.next_due(at(0)), Some(at(900)));
    assert_eq!(next_after_look(&mut watch, 30), Some(at(900)));
}

#[test]
fn a_stall_that_matches_no_subscription_is_not_looked_at_again_at_once() {
    let matching = Some("never".to_owned());
    let mut watch = watching([SubscriptionState { matching, ..subscription("s", Stalled) }]);
    start_work(&mut watch);
    assert_eq!(next_after_look(&mut watch, 900), Some(at(1_800)));
}
