use std::collections::BTreeMap;

use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    history_is_kept_until_someone_asks,
    pruning_removes_what_is_old_and_settled_and_nothing_newer,
    pruning_never_removes_what_is_pending_or_active,
    a_retry_is_recognised_for_seven_days_whatever_is_pruned,
    pruning_lifts_no_guard_and_removes_one_that_has_lapsed,
    a_question_for_a_person_goes_only_once_it_is_settled_and_no_longer_listed,
    a_schedule_goes_on_after_its_last_prompt_is_pruned,
    a_cursor_before_the_pruned_part_is_told_so,
    a_dry_run_changes_nothing_and_counts_exactly_what_bounded_steps_then_remove,
    only_the_owner_prunes_and_only_with_sound_arguments,
    pruning_names_a_damaged_record_and_goes_on,
    a_retention_runs_by_itself_across_restarts_until_it_is_removed,
    a_step_of_pruning_may_begin_at_a_damaged_record,
    a_revoked_members_own_session_outlasts_their_agents,
];

pub(crate) const WEEK: u32 = 7 * 86_400;

/// Takes every step, and adds up what they removed.
pub(crate) fn prune(world: &World, mut prune: Prune) -> BTreeMap<String, u64> {
    let mut removed = BTreeMap::new();
    loop {
        let step = world.team.call(prune.clone()).unwrap();
        for (table, rows) in step.removed {
            *removed.entry(table).or_default() += rows;
        }
        let Some(cursor) = step.next_cursor else { return removed };
        prune = prune.cursor(cursor);
    }
}

pub(crate) fn acknowledge_all(client: &Client) {
    for message in peek(client) {
        client.call(Acknowledge::one(message.id)).unwrap();
    }
}

/// One task from its offer to its acknowledged end.
fn finish_a_task(lead: &Client, peer: &Client, id: &str) {
    let create = CreateTask::new("peer", "Port it", "It passes", "Please").request_id(id);
    let mut task = lead.call(create).unwrap().task;
    for (by, step) in [(peer, Step::Accept), (peer, Step::Submit), (lead, Step::Complete)] {
        let step = task.step(step, "On").evidence("Tests").request_id(format!("{id} {step}"));
        task = by.call(step).unwrap().task;
    }
    acknowledge_all(peer);
}

fn history_is_kept_until_someone_asks(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    finish_a_task(&lead, &peer, "1");
    let before = world.dump();
    world.run_for(1_000 * DAY);
    assert_eq!(world.dump(), before);
}

fn pruning_removes_what_is_old_and_settled_and_nothing_newer(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    finish_a_task(&lead, &peer, "old");
    let read_late =
        lead.call(Post::note("Read late").to(["peer"]).ttl_seconds(30 * 86_400)).unwrap();
    world.advance(8 * DAY);
    finish_a_task(&lead, &peer, "new");

    let removed = prune(&world, Prune::new(WEEK));
    let counts =
        ["tasks", "task_steps", "messages", "receipts", "requests"].map(|table| removed[table]);
    // The two opens and the note were given request ids too.
    assert_eq!(counts, [1, 4, 4, 4, 7]);
    assert_eq!(lead.call(ListTasks::new()).unwrap().tasks.len(), 1);
    lead.call(ReadMessage::new(&read_late.message_id)).unwrap();

    world.advance(8 * DAY);
    prune(&world, Prune::new(WEEK));
    assert_eq!(code(lead.call(ReadMessage::new(read_late.message_id))), ErrorCode::NotFound);
    assert_eq!(world.relay.tick().unwrap(), None);
}

fn pruning_never_removes_what_is_pending_or_active(world: World) {
    let [a, b, closed] = world.agents(["a", "b", "closed"]);
    let promised = put_question(&a, "b", "Acknowledged, with the answer to come");
    let replaced = a.call(Post::decision("Replaced")).unwrap().message_id;
    let current = a.call(Post::decision("Current").supersedes([&replaced])).unwrap().message_id;
    a.call(Post::note("Read by only one").to(["b", "closed"])).unwrap();
    closed.call(Close::new()).unwrap();
    let active = offer_task(&a, "b");
    let ended = offer_task(&a, "b");
    acknowledge_all(&b);
    a.call(ended.step(Step::Cancel, "Not yet read")).unwrap();
    a.call(AcquireClaim::new("src/**")).unwrap();
    put_question(&a, "b", "Retrieved");
    let inbox = read_inbox(&b);
    world.advance(1);

    assert_eq!(prune(&world, Prune::new(0))["messages"], 3);
    assert_eq!(read_inbox(&b), inbox);
    assert_eq!(code(b.call(ReadMessage::new(replaced))), ErrorCode::NotFound);
    b.call(ReadMessage::new(current)).unwrap();
    b.call(Answer::new(promised, "Here")).unwrap();
    b.call(ReadTask::new(ended.id)).unwrap();
    b.call(active.step(Step::Accept, "On it")).unwrap();
    assert_eq!(code(b.call(AcquireClaim::new("src/a"))), ErrorCode::Conflict);
    let reopened = world.hand_over(&closed, "reopened").unwrap();
    assert_eq!(texts_of(&peek(&reopened)), ["Current", "Read by only one"]);
}

fn a_retry_is_recognised_for_seven_days_whatever_is_pruned(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let note = Post::note("Once").to(["b"]).request_id("1");
    let first = a.call(note.clone()).unwrap();
    read_inbox(&b);
    world.advance(7 * DAY);
    assert_eq!(prune(&world, Prune::new(0))["messages"], 1);
    assert_eq!(a.call(note).unwrap(), first);
    world.advance(1);
    assert_eq!(prune(&world, Prune::new(0))["requests"], 3, "the note's, and the two opens'");
}

fn pruning_lifts_no_guard_and_removes_one_that_has_lapsed(world: World) {
    let world = world.with_limits(|limits| limits.recipient_per_minute = 1);
    let [a, _b] = world.agents(["a", "b"]);
    send_note(&a, "b", "First");
    world.advance(1);
    prune(&world, Prune::new(0));
    assert_eq!(code(a.call(Post::note("Second").to(["b"]))), ErrorCode::RateLimited);
    world.advance(DAY);
    assert_eq!(prune(&world, Prune::new(0))["meters"], 1);
}

fn a_question_for_a_person_goes_only_once_it_is_settled_and_no_longer_listed(world: World) {
    let a = world.agent("a");
    for text in ["Pending", "Withdrawn"] {
        a.call(AskUser::new(text)).unwrap();
    }
    let listed = || a.call(ListUserQuestions::new()).unwrap().questions;
    let id = listed().into_iter().find(|asked| asked.question == "Withdrawn").unwrap().id;
    a.call(WithdrawUserQuestion::new(id)).unwrap();
    world.advance(DAY - 1);
    prune(&world, Prune::new(0));
    assert_eq!(listed().len(), 2);
    world.advance(1);
    assert_eq!(prune(&world, Prune::new(0)).get("user_questions"), None);
    world.advance(1);
    assert_eq!(prune(&world, Prune::new(0))["user_questions"], 1);
    assert_eq!(listed()[0].question, "Pending");
}

fn a_schedule_goes_on_after_its_last_prompt_is_pruned(world: World) {
    let a = world.agent("a");
    a.call(CreateSchedule::new("Look again").every_minutes(5)).unwrap();
    for _ in 0..2 {
        world.run_for(5 * MINUTE);
        assert_eq!(read_inbox(&a).messages.len(), 1);
        world.advance(1);
        assert_eq!(prune(&world, Prune::new(0))["messages"], 1);
    }
}

fn a_cursor_before_the_pruned_part_is_told_so(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    send_note(&a, "b", "Old");
    let seq = read_inbox(&b).messages[0].seq;
    let last = world.events().pop().unwrap().seq;
    world.advance(DAY);
    send_note(&a, "b", "New");
    prune(&world, Prune::new(60));

    for (after, pruned) in [(0, true), (last - 1, true), (last, false)] {
        let page = world.team.call(ReadEvents::new().after(after)).unwrap();
        assert_eq!((page.pruned, page.events[0].seq), (pruned, last + 1));
    }
    for (after, pruned) in [(0, true), (seq, false)] {
        let page = b.call(Check::new().after(after)).unwrap().inbox;
        assert_eq!((page.pruned, texts_of(&page.messages)), (pruned, vec!["New"]));
    }
}

fn a_dry_run_changes_nothing_and_counts_exactly_what_bounded_steps_then_remove(world: World) {
    let source = World::memory();
    let [lead, peer, _unread] = source.agents(["lead", "peer", "unread"]);
    for n in 0..130 {
        finish_a_task(&lead, &peer, &n.to_string());
        send_note(&lead, "unread", "Kept");
    }
    world.team.import(source.exported().as_bytes()).unwrap();
    world.advance(8 * DAY);
    let before = world.row_count();
    let (world, store) = world.faulty();

    let foretold = prune(&world, Prune::new(WEEK).dry_run(true));
    assert_eq!(store.script().commits, 0);
    assert_eq!(prune(&world, Prune::new(WEEK)), foretold);
    assert_eq!(foretold.values().sum::<u64>(), (before - world.row_count()) as u64);
    assert_eq!((foretold["tasks"], world.rows("messages").len()), (130, 130));
    assert!(store.script().largest_commit <= 1_100);
    assert!(prune(&world, Prune::new(WEEK)).is_empty());
}

fn only_the_owner_prunes_and_only_with_sound_arguments(world: World) {
    let agent = world.agent("a");
    let admin = world.team.person(world.member("Ada", Role::Admin));
    for caller in [&*agent, &admin] {
        assert_eq!(code(caller.call(Prune::new(0))), ErrorCode::Forbidden);
        assert_eq!(
            code(caller.call(Configure::new().retention_seconds(WEEK))),
            ErrorCode::Forbidden
        );
    }
    assert_eq!(
        field(world.owner().call(Configure::new().retention_seconds(7))),
        "retention_seconds"
    );
    for cursor in
        ["x", r#"{"table":"members","after":[]}"#, r#"{"table":"messages","after":["x"]}"#]
    {
        assert_eq!(field(world.owner().call(Prune::new(0).cursor(cursor))), "cursor");
    }
}

fn pruning_names_a_damaged_record_and_goes_on(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let [_, torn, _] = ["First", "Middle", "Last"].map(|text| send_note(&a, "b", text));
    read_inbox(&b);
    world.damage("receipts", torn.as_str());
    world.damage("events", torn.as_str());
    world.advance(1);
    let step = world.team.call(Prune::new(0)).unwrap();
    assert_eq!((step.removed["messages"], step.damaged), (2, vec!["messages/2".to_owned()]));
    assert!(world.rows("events").is_empty());
}

fn a_retention_runs_by_itself_across_restarts_until_it_is_removed(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    for seconds in [3_600, WEEK] {
        world.team.call(Configure::new().retention_seconds(seconds)).unwrap();
    }
    finish_a_task(&lead, &peer, "1");
    world.restarted().run_for(7 * DAY - 1);
    assert_eq!(world.rows("tasks").len(), 1);
    world.restarted().run_for(DAY);
    assert!(
        ["tasks", "messages", "events", "requests"]
            .iter()
            .all(|table| world.rows(table).is_empty())
    );

    finish_a_task(&lead, &peer, "2");
    world.advance(8 * DAY);
    assert!(lead.call(ListTasks::new()).unwrap().tasks.is_empty());
    let settings = world.team.call(Configure::new().retention_seconds(0)).unwrap();
    assert_eq!((settings.retention_seconds, world.relay.tick().unwrap()), (None, None));
}

#[test]
fn under_a_retention_the_file_and_its_log_level_off() {
    use relay_store_sqlite::{Durability, SqliteOptions};
    let folder = tempfile::tempdir().unwrap();
    let options = SqliteOptions::new().durability(Durability::ProcessCrash);
    let open = || options.open(folder.path().join("relay.db")).unwrap();
    let mut world = World::memory();
    world.store = std::sync::Arc::new(open());
    let world = world.restarted();
    let size = |name| std::fs::metadata(folder.path().join(name)).unwrap().len();

    let [lead, peer, unread] = world.agents(["lead", "peer", "unread"]);
    put_question(&lead, "unread", "Pending all along");
    world.team.call(Configure::new().retention_seconds(WEEK)).unwrap();
    let waiter = world.through(open(), |builder| builder).agent("waiter");
    let sizes: Vec<_> = std::thread::scope(|scope| {
        let waiting = scope.spawn(|| waiter.wait(std::time::Duration::MAX));
        let month = |month| {
            for n in 0..667 {
                finish_a_task(&lead, &peer, &format!("{month} {n}"));
                world.run_for(30 * DAY / 667);
            }
            (size("relay.db"), size("relay.db-wal"))
        };
        let sizes = (0..3).map(month).collect();
        send_note(&lead, "waiter", "That is all");
        assert_eq!(waiting.join().unwrap().unwrap().reason, WaitReason::Message);
        sizes
    });
    println!("file and log after each month: {sizes:?}");
    assert!(sizes[2].0 < sizes[0].0 * 5 / 4 && sizes[2].1 < 32 << 20, "{sizes:?}");
    assert_eq!(texts_of(&peek(&unread)), ["Pending all along"]);
    assert_eq!(world.team.doctor().unwrap().problems, []);
}

fn a_step_of_pruning_may_begin_at_a_damaged_record(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for text in ["Torn", "Sound"] {
        send_note(&a, "b", text);
    }
    read_inbox(&b);
    world.damage("messages", "Torn");
    world.advance(1);
    let step =
        world.team.call(Prune::new(0).cursor(r#"{"table":"messages","after":[0]}"#)).unwrap();
    assert_eq!((step.removed["messages"], step.damaged.len()), (1, 1));
}

fn a_revoked_members_own_session_outlasts_their_agents(world: World) {
    let ana = world.member("Ana", Role::Member);
    world.agent_of(&ana, "hers");
    let own = world.owner().call(Revoke::new(ana)).unwrap().session_id;
    world.team.call(Configure::new().retention_seconds(WEEK)).unwrap();
    world.advance(40 * DAY);
    world.run_for(DAY);
    assert_eq!(code(world.team.call(ReadSession::new("hers"))), ErrorCode::NotFound);
    assert_eq!(world.session(own).state, SessionState::Closed);
}
