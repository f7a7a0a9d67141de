use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    a_task_goes_from_offer_to_completion_and_keeps_every_step,
    a_step_acknowledges_the_notice_that_it_follows,
    an_ordinary_message_creates_no_task,
    a_stale_or_illegal_step_reports_the_current_state,
    a_task_refuses_missing_and_over_long_parts,
    no_other_session_reads_or_changes_a_task,
    only_block_and_cancel_work_when_the_other_side_is_gone,
    the_deadline_blocks_a_task_once_and_tells_each_side_once,
    a_late_step_loses_to_the_deadline_without_any_tick,
    racing_endings_have_one_winner,
    a_cancelled_offer_no_longer_asks_to_be_accepted,
    a_session_has_at_most_20_active_tasks_on_either_side,
];

#[track_caller]
fn step(by: &Client, task: &Task, step: Step) -> Task {
    by.call(task.step(step, format!("I {step}")).evidence(format!("Proof of {step}"))).unwrap().task
}

fn status(world: &World, task: &Task) -> TaskStatus {
    world.team.call(ReadTask::new(&task.id)).unwrap().task.status
}

fn a_task_goes_from_offer_to_completion_and_keeps_every_step(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    let mut task = offer_task(&lead, "peer");
    assert_eq!((task.status, task.version), (TaskStatus::Offered, 1));
    for (by, other, next, status) in [
        (&peer, &lead, Step::Accept, TaskStatus::Working),
        (&peer, &lead, Step::Submit, TaskStatus::Submitted),
        (&lead, &peer, Step::Revise, TaskStatus::Working),
        (&peer, &lead, Step::Submit, TaskStatus::Submitted),
        (&lead, &peer, Step::Complete, TaskStatus::Complete),
    ] {
        let version = task.version;
        task = step(by, &task, next);
        assert_eq!((task.status, task.version), (status, version + 1));
        assert!(peek(by).is_empty(), "{next} leaves the actor's notices pending");
        let notice = peek(other).remove(0);
        assert_eq!((notice.kind, notice.task_id.as_ref()), (MessageKind::Notice, Some(&task.id)));
    }
    let history = peer.call(ReadTask::new(&task.id)).unwrap().history;
    assert_eq!(history.iter().map(|entry| entry.version).collect::<Vec<_>>(), [1, 2, 3, 4, 5, 6]);
    assert_eq!(
        (&*history[3].note, history[3].evidence.as_deref()),
        ("I revise", Some("Proof of revise"))
    );
    world.run_for(DAY);
    assert_eq!(status(&world, &task), TaskStatus::Complete);
}

fn a_step_acknowledges_the_notice_that_it_follows(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    let offered = lead.call(CreateTask::new("peer", "x", "y", "z")).unwrap();
    step(&peer, &offered.task, Step::Accept);
    assert_eq!(world.receipt_of(&offered.notice_id), ReceiptState::Acknowledged);
}

fn an_ordinary_message_creates_no_task(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    lead.call(Post::request("Port the parser").to(["peer"])).unwrap();
    assert!(peer.call(ListTasks::new()).unwrap().tasks.is_empty());
}

fn a_stale_or_illegal_step_reports_the_current_state(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    let offered = offer_task(&lead, "peer");
    let working = step(&peer, &offered, Step::Accept);
    for refused in [offered.step(Step::Cancel, "Stale"), working.step(Step::Revise, "Illegal")] {
        let error = lead.call(refused).unwrap_err();
        assert_eq!(error.code(), ErrorCode::Conflict);
        assert_eq!(
            (error.details().version, error.details().status),
            (Some(2), Some(TaskStatus::Working))
        );
    }
    assert_eq!(code(peer.call(working.step(Step::Cancel, "x"))), ErrorCode::Forbidden);
    assert_eq!(
        code(lead.call(working.step(Step::Submit, "x").evidence("y"))),
        ErrorCode::Forbidden
    );
    let blocked = step(&peer, &working, Step::Block);
    assert_eq!(code(lead.call(blocked.step(Step::Cancel, "Final"))), ErrorCode::Conflict);
}

fn a_task_refuses_missing_and_over_long_parts(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    let fits = &*"é".repeat(2_000);
    let long = &*"é".repeat(2_001);
    let create = |objective, criteria, note| CreateTask::new("peer", objective, criteria, note);
    assert_eq!(field(lead.call(create(long, fits, fits))), "objective");
    assert_eq!(field(lead.call(create(fits, "", fits))), "criteria");
    assert_eq!(field(lead.call(create(fits, fits, long))), "note");
    for seconds in [59, 86_401] {
        assert_eq!(
            field(lead.call(create(fits, fits, fits).deadline_seconds(seconds))),
            "deadline_seconds"
        );
    }
    let task = step(&peer, &lead.call(create(fits, fits, fits)).unwrap().task, Step::Accept);
    let submit = task.step(Step::Submit, "Done");
    assert_eq!(field(peer.call(task.step(Step::Block, ""))), "note");
    assert_eq!(field(peer.call(submit.clone())), "evidence");
    assert_eq!(field(peer.call(submit.clone().evidence("é".repeat(3_001)))), "evidence");
    let task = peer.call(submit.evidence("é".repeat(3_000))).unwrap().task;
    assert_eq!(field(lead.call(task.step(Step::Complete, "Good"))), "evidence");
}

fn no_other_session_reads_or_changes_a_task(world: World) {
    let [lead, _peer, sibling] = world.agents(["lead", "peer", "sibling"]);
    let task = offer_task(&lead, "peer");
    assert_eq!(code(sibling.call(ReadTask::new(&task.id))), ErrorCode::NotFound);
    assert_eq!(code(sibling.call(task.step(Step::Block, "x"))), ErrorCode::NotFound);
    assert!(sibling.call(ListTasks::new()).unwrap().tasks.is_empty());
    let log = format!("{:?}", sibling.call(ReadEvents::new()).unwrap());
    assert!(!log.contains(task.id.as_str()));
}

fn only_block_and_cancel_work_when_the_other_side_is_gone(world: World) {
    let lead = world.agent("lead");
    let ana = world.member("Ana", Role::Member);
    let hers = world.agent_of(&ana, "hers");
    let [first, second] = [(); 2].map(|()| offer_task(&lead, "hers"));
    let from_her = offer_task(&hers, "lead");
    hers.call(Close::new()).unwrap();
    assert_eq!(status(&world, &first), TaskStatus::Offered);
    assert_eq!(code(lead.call(from_her.step(Step::Accept, "x"))), ErrorCode::Closed);
    step(&lead, &first, Step::Cancel);
    world.owner().call(Revoke::new(ana)).unwrap();
    step(&lead, &second, Step::Cancel);
    step(&lead, &from_her, Step::Block);
}

fn the_deadline_blocks_a_task_once_and_tells_each_side_once(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    let task = step(&peer, &offer_task(&lead, "peer"), Step::Accept);
    assert_eq!(world.relay.tick().unwrap(), Some(task.deadline));
    world.run_for(HOUR - 1);
    assert_eq!(status(&world, &task), TaskStatus::Working);
    world.advance(1);
    race(&world, 3, |_, world| world.relay.tick().unwrap());
    assert!(world.rows("tasks")[0].body.contains("blocked"));
    world.run_for(DAY);
    assert_eq!(world.count_events("task.changed"), 3);
    for side in [lead, peer] {
        let told = peek(&side);
        assert!(told.len() == 1 && told[0].text.contains("blocked"), "{told:?}");
    }
}

fn a_late_step_loses_to_the_deadline_without_any_tick(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    let task = lead.call(CreateTask::new("peer", "x", "y", "z").deadline_seconds(60)).unwrap().task;
    world.advance(60);
    let error = peer.call(task.step(Step::Accept, "Late")).unwrap_err();
    assert_eq!(error.details().status, Some(TaskStatus::Blocked));
}

fn racing_endings_have_one_winner(world: World) {
    let [lead, _peer] = world.agents(["lead", "peer"]);
    let task = offer_task(&lead, "peer");
    let endings = [("lead", Step::Cancel), ("lead", Step::Block), ("peer", Step::Block)];
    let won = race(&world, 3, |n, world| {
        world.agent(endings[n].0).call(task.step(endings[n].1, "Mine")).is_ok()
    });
    assert_eq!(won.iter().filter(|&&won| won).count(), 1);
}

fn a_cancelled_offer_no_longer_asks_to_be_accepted(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    step(&lead, &offer_task(&lead, "peer"), Step::Cancel);
    let inbox = read_inbox(&peer);
    assert_eq!((inbox.messages.len(), inbox.tasks.len()), (1, 0));
    assert!(
        inbox.messages[0].text.contains("cancelled") && !inbox.messages[0].text.contains("accept")
    );
}

fn a_session_has_at_most_20_active_tasks_on_either_side(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    let tasks: Vec<_> = (0..10).flat_map(|_| [offer_task(&a, "b"), offer_task(&b, "a")]).collect();
    assert_eq!(code(a.call(CreateTask::new("c", "x", "y", "z"))), ErrorCode::Limit);
    assert_eq!(code(c.call(CreateTask::new("a", "x", "y", "z"))), ErrorCode::Limit);
    step(&a, &tasks[0], Step::Cancel);
    offer_task(&c, "a");
}
