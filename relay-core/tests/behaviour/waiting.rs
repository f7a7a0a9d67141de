use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Wake, Waker},
    time::Duration,
};

use relay_core::{
    host::{Clock, ManualClock, Sleep},
    *,
};

use crate::{faulty::*, shorthand::*, world::*};

on_every_store![
    a_wait_wakes_across_relays_and_consumes_nothing,
    a_check_that_waits_gives_new_mail_and_sleeps_through_old,
    a_wait_that_finds_nothing_looks_once,
    a_lone_agents_wait_survives_materialisation,
    neither_old_mail_nor_anothers_ends_a_wait,
    two_that_ask_each_other_and_wait_both_return,
    a_wait_for_an_answer_ends_when_it_comes_or_no_longer_can,
    a_deadline_wakes_a_waiter_though_no_one_calls,
    a_handover_ends_the_old_generations_wait,
    a_wait_for_several_answers_can_end_at_the_first,
    a_wait_for_several_answers_can_end_at_the_last,
    other_mail_ends_a_wait_for_all_answers,
    an_idle_hour_of_waiting_commits_only_signs_of_life_and_a_cancelled_wait_consumes_nothing,
    the_watch_passes_on_when_the_watching_waiter_is_dropped,
    the_watcher_begins_no_transaction_for_its_own_relays_commit,
    a_wait_sleeps_while_its_workspace_is_frozen_and_goes_on_after_the_thaw,
];

pub(crate) const LONG: Duration = Duration::from_secs(2 * DAY);

/// A wait by the session `name` on a relay of its own, which has gone to sleep.
pub(crate) fn asleep(
    world: &World,
    name: &str,
    question: Option<MessageId>,
) -> (Pin<Box<impl Future<Output = Result<Waited>> + use<>>>, Faulty) {
    let (elsewhere, store) = world.faulty();
    let client = elsewhere.agent(name).as_async().clone();
    let mut wait = Box::pin(async move {
        match question {
            Some(question) => client.wait_for_answer(question, LONG).await,
            None => client.wait(LONG).await,
        }
    });
    store.drive(&mut wait, |script| script.watches > 0);
    (wait, store)
}

fn a_wait_wakes_across_relays_and_consumes_nothing(world: World) {
    let a = world.agent("a");
    let (wait, _) = asleep(&world, "b", None);
    let id = send_note(&a, "b", "Wake up");
    let waited = finish(wait).unwrap();
    assert_eq!((waited.timed_out, waited.reason), (false, WaitReason::Message));
    assert_eq!(world.receipt_of(&id), ReceiptState::Queued);
}

fn a_check_that_waits_gives_new_mail_and_sleeps_through_old(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    put_question(&a, "b", "Read, and still owed an answer");
    read_inbox(&b);
    let (elsewhere, store) = world.faulty();
    let client = elsewhere.agent("b").as_async().clone();
    let mut wait = Box::pin(client.wait_for_mail(Check::new(), LONG));
    store.drive(&mut wait, |script| script.watches > 0);

    let id = send_note(&a, "b", "Wake up");
    assert_eq!(finish(wait).unwrap().inbox.messages[0].id, id);
    assert_eq!(world.receipt_of(&id), ReceiptState::Retrieved);
}

fn a_wait_that_finds_nothing_looks_once(world: World) {
    world.agents(["a", "b"]);
    let (elsewhere, store) = world.faulty();
    let client = elsewhere.agent("b").as_async().clone();
    let before = elsewhere.relay.counters().transactions;
    let mut wait = Box::pin(client.wait(LONG));
    store.drive(&mut wait, |script| script.watches > 0);
    assert_eq!(elsewhere.relay.counters().transactions - before, 1);
}

fn a_lone_agents_wait_survives_materialisation(world: World) {
    let (wait, _) = asleep(&world, "lone", None);
    send_note(&world.agent("second"), "lone", "Hello");
    assert_eq!(finish(wait).unwrap().reason, WaitReason::Message);
}

fn neither_old_mail_nor_anothers_ends_a_wait(world: World) {
    let [a, b, _c] = world.agents(["a", "b", "c"]);
    put_question(&a, "b", "Already read");
    read_inbox(&b);
    let (mut wait, store) = asleep(&world, "b", None);
    store.plan([]);
    send_note(&a, "c", "Another's");
    store.drive(&mut wait, |script| script.watches > 0);
    world.advance(2 * DAY);
    assert!(finish(wait).unwrap().timed_out);
}

fn two_that_ask_each_other_and_wait_both_return(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let (first, _) = asleep(&world, "a", Some(put_question(&a, "b", "You first")));
    let second = b.wait_for_answer(put_question(&b, "a", "No, you"), LONG);
    assert_eq!(
        [finish(first), second].map(|waited| waited.unwrap().reason),
        [WaitReason::Message; 2]
    );
}

fn a_wait_for_an_answer_ends_when_it_comes_or_no_longer_can(world: World) {
    let [a, answers, closes, leaves, _silent] =
        world.agents(["a", "answers", "closes", "leaves", "silent"]);
    let ended_by = |peer: &str, act: &dyn Fn(&MessageId)| {
        let question = a.call(Ask::new(peer, "Well?").ttl_seconds(60)).unwrap().message_id;
        let (wait, _) = asleep(&world, "a", Some(question.clone()));
        act(&question);
        let reason = finish(wait).unwrap().reason;
        read_inbox(&a);
        reason
    };
    let answer = |id: &MessageId| drop(answers.call(Answer::new(id, "Yes")).unwrap());
    assert_eq!(ended_by("answers", &answer), WaitReason::Answered);
    assert_eq!(ended_by("silent", &|id| drop(a.call(Withdraw::new(id)))), WaitReason::Unanswerable);
    assert_eq!(ended_by("closes", &|_| drop(closes.call(Close::new()))), WaitReason::Unanswerable);
    assert_eq!(
        ended_by("leaves", &|_| drop(leaves.call(Leave::new()))),
        WaitReason::RecipientsGone
    );
    assert_eq!(ended_by("silent", &|_| world.advance(60)), WaitReason::Unanswerable);
}

fn a_deadline_wakes_a_waiter_though_no_one_calls(world: World) {
    let [lead, _peer] = world.agents(["lead", "peer"]);
    offer_task(&lead, "peer");
    let (wait, _) = asleep(&world, "lead", None);
    world.advance(HOUR);
    assert_eq!(finish(wait).unwrap().reason, WaitReason::Message);
}

fn a_handover_ends_the_old_generations_wait(world: World) {
    let [_a, old] = world.agents(["a", "old"]);
    let (wait, _) = asleep(&world, "old", None);
    world.hand_over(&old, "new").unwrap();
    assert_eq!(code(finish(wait)), ErrorCode::StaleGeneration);
}

fn an_idle_hour_of_waiting_commits_only_signs_of_life_and_a_cancelled_wait_consumes_nothing(
    world: World,
) {
    let (world, store) = world.faulty();
    let [a, b] = world.agents(["a", "b"]);
    let mut wait = Box::pin(b.as_async().wait(LONG));
    store.plan([]);
    store.drive(&mut wait, |script| script.watches > 0);
    for minute in 1..=60 {
        let watches = store.script().watches;
        world.advance(MINUTE);
        assert!(finish(futures_lite::future::poll_once(&mut wait)).is_none());
        if minute % 10 == 0 {
            store.drive(&mut wait, |script| script.watches > watches);
        }
    }
    // One in each third of the silence after which the session would be taken to have gone.
    assert_eq!(store.script().write_locks, 6);

    let during = finish(a.as_async().call(Post::note("During").to(["b"]))).unwrap().message_id;
    drop(wait);
    let after = send_note(&a, "b", "After");
    assert_eq!([during, after].map(|id| world.receipt_of(&id)), [ReceiptState::Queued; 2]);
}

fn the_watch_passes_on_when_the_watching_waiter_is_dropped(world: World) {
    let (elsewhere, store) = world.faulty();
    let a = world.agent("a");
    let [b, c] = elsewhere.agents(["b", "c"]);
    let [mut first, mut second] = [&b, &c].map(|client| Box::pin(client.as_async().wait(LONG)));
    store.drive(&mut first, |script| script.watches > 0);
    assert!(finish(futures_lite::future::poll_once(&mut second)).is_none());
    drop(first);
    send_note(&a, "c", "Wake up");
    assert_eq!(finish(second).unwrap().reason, WaitReason::Message);
}

fn the_watcher_begins_no_transaction_for_its_own_relays_commit(world: World) {
    let (world, store) = world.faulty();
    let [a, b, _c] = world.agents(["a", "b", "c"]);
    let mut wait = Box::pin(b.as_async().wait(LONG));
    store.drive(&mut wait, |script| script.watches > 0);

    // The watcher hears of the commit before the batch that made it does.
    store.plan([Fault::StallsAfter]);
    let mut send = Box::pin(a.as_async().call(Post::note("Another's").to(["c"])));
    store.drive(&mut send, |script| script.stalled);
    assert!(finish(futures_lite::future::poll_once(&mut wait)).is_none());
    store.release();
    finish(send).unwrap();
    store.drive(&mut wait, |script| script.watches > 0);
    assert_eq!(store.script().transactions, 1);

    send_note(&a, "b", "Wake up");
    assert_eq!(finish(wait).unwrap().reason, WaitReason::Message);
}

fn a_wait_for_several_answers_can_end_at_the_first(world: World) {
    let [a, _b, c] = world.agents(["a", "b", "c"]);
    let asked = ["b", "c"].map(|to| put_question(&a, to, "Well?"));
    let poll = Poll::new().question_ids(asked.clone());
    assert!(a.call(poll.clone()).unwrap().timed_out);
    c.call(Answer::new(&asked[1], "Yes")).unwrap();
    let waited = a.wait_for(poll, LONG).unwrap();
    assert_eq!((waited.reason, waited.settled), (WaitReason::Answered, vec![asked[1].clone()]));
    assert_eq!(field(a.call(Poll::new().question_ids(vec![asked[0].clone(); 33]))), "event_ids");
}

fn a_wait_for_several_answers_can_end_at_the_last(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    let asked = ["b", "c"].map(|to| put_question(&a, to, "Well?"));
    let poll = Poll::new().question_ids(asked.clone()).all(true);
    c.call(Answer::new(&asked[1], "Yes")).unwrap();
    assert!(a.call(poll.clone()).unwrap().timed_out);

    let (elsewhere, store) = world.faulty();
    let client = elsewhere.agent("a").as_async().clone();
    let mut wait = Box::pin(client.wait_for(poll, LONG));
    store.drive(&mut wait, |script| script.watches > 0);
    b.call(Answer::new(&asked[0], "No")).unwrap();
    let waited = finish(wait).unwrap();
    assert_eq!((waited.reason, waited.settled), (WaitReason::Answered, asked.to_vec()));
}

fn other_mail_ends_a_wait_for_all_answers(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let poll = Poll::new().question_ids([put_question(&a, "b", "Well?")]).all(true);
    put_question(&b, "a", "What do you mean?");
    assert_eq!(a.call(poll).unwrap().reason, WaitReason::Message);
}

#[test]
fn a_wait_hears_of_its_mail_behind_more_events_than_are_read_to_catch_up() {
    let world = World::memory();
    let [a, _c] = world.agents(["a", "c"]);
    let (wait, _) = asleep(&world, "b", None);
    for _ in 0..260 {
        send_note(&a, "c", "Another's");
    }
    send_note(&a, "b", "At last");
    assert_eq!(finish(wait).unwrap().reason, WaitReason::Message);
}

#[derive(Default)]
struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::SeqCst);
    }
}

/// A [`ManualClock`] stirs every sleeper when it moves. This one leaves the long sleeps alone.
struct ShortSleeps(ManualClock);

impl Clock for ShortSleeps {
    fn now(&self) -> Timestamp {
        self.0.now()
    }

    fn sleep(&self, span: Duration) -> Sleep {
        if span.as_secs() > 1 { Box::pin(std::future::pending()) } else { self.0.sleep(span) }
    }
}

/// Whether the last of these waiters is woken a second later, with the others no longer polled.
fn is_called_on(waiters: usize) -> bool {
    let world = World::memory();
    let clock = ShortSleeps(world.clock.clone());
    let world = world.with(|builder| builder.clock(clock));
    let [_a, b] = world.agents(["a", "b"]);
    let mut waits: Vec<_> = (0..waiters).map(|_| Box::pin(b.as_async().wait(LONG))).collect();
    let mut last = Arc::new(Woken::default());
    for wait in &mut waits {
        last = Arc::new(Woken(true.into()));
        let waker = Waker::from(last.clone());
        while last.0.swap(false, Ordering::SeqCst) {
            assert!(wait.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        }
    }
    world.advance(1);
    last.0.load(Ordering::SeqCst)
}

#[test]
fn each_of_a_crowd_of_waiters_is_called_on_and_a_few_are_left_to_sleep() {
    assert_eq!([1, 4, 5, 9].map(is_called_on), [false, false, true, true]);
}

fn a_wait_sleeps_while_its_workspace_is_frozen_and_goes_on_after_the_thaw(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let (mut wait, store) = asleep(&world, "b", None);
    world.team.freeze().unwrap();
    store.plan([]);
    store.drive(&mut wait, |script| script.transactions > 0);
    for _ in 0..200 {
        assert!(finish(futures_lite::future::poll_once(&mut wait)).is_none());
    }
    assert!(store.script().transactions < 10);

    world.team.thaw().unwrap();
    put_question(&a, "b", "Back?");
    assert_eq!(finish(wait).unwrap().reason, WaitReason::Message);
}
