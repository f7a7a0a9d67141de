use relay_core::{blocking::SessionClient, *};
use serde_json::json;

use crate::{faulty::finish, shorthand::*, tools::run, waiting::asleep, world::*};

on_every_store![
    the_other_side_gets_one_notice_however_a_side_is_lost,
    a_death_ends_the_other_sides_wait_within_30_seconds,
    a_death_ends_a_wait_for_an_answer_within_30_seconds,
    a_side_that_came_back_is_news_when_it_goes_again,
    a_side_that_leaves_with_a_waker_is_lost_when_that_ends,
    no_one_is_probed_once_no_one_has_work,
    reassigning_keeps_the_history_and_fences_the_first_peer,
    a_reassignment_needs_an_active_task_at_its_version,
    the_host_and_an_overseer_can_cancel_or_reassign_and_no_one_else,
    watchers_hear_by_default_of_a_session_lost_at_work,
    a_session_that_ends_idle_is_not_lost,
    tasks_are_paged_by_cursor,
    an_unread_notice_of_a_loss_is_put_right_when_the_side_is_back,
];

fn accepted(lead: &SessionClient, peer: &SessionClient) -> Task {
    let task = offer_task(lead, peer.id().as_str());
    let task = peer.call(task.step(Step::Accept, "On it")).unwrap().task;
    crate::retention::acknowledge_all(lead);
    task
}

fn the_other_side_gets_one_notice_however_a_side_is_lost(world: World) {
    for (n, way) in (0..).zip(["has died", "has left", "was closed", "was revoked"].repeat(2)) {
        let member = world.member(&format!("M{n}"), Role::Member);
        let open = conversation(&format!("lost{n}")).process(process(n));
        let lost = world.team.agents_of(&member).open(open).unwrap();
        let other = world.agent(&format!("other{n}"));
        let task = if n < 4 { accepted(&other, &lost) } else { accepted(&lost, &other) };
        match way {
            "has died" => {
                world.kill(n);
                world.team.call(Sweep::new()).unwrap();
            }
            "has left" => drop(lost.call(Leave::new()).unwrap()),
            "was closed" => drop(lost.call(Close::new()).unwrap()),
            _ => drop(world.team.call(Revoke::new(&member)).unwrap()),
        }
        let [notice] = peek(&other).try_into().unwrap();
        assert!(notice.text.contains(&format!("lost{n}, {way}")), "{}", notice.text);
        assert_eq!(notice.task_id, Some(task.id));
        assert_eq!(notice.text.contains("reassign"), n < 4);

        world.team.call(Revoke::new(&member)).unwrap();
        world.run_for(MINUTE);
        assert_eq!(peek(&other).iter().map(|it| &it.id).collect::<Vec<_>>(), [&notice.id]);
    }
}

fn a_death_ends_the_other_sides_wait_within_30_seconds(world: World) {
    accepted(&world.agent("lead"), &world.mortal("peer", 1));
    let (wait, _) = asleep(&world, "lead", None);
    world.kill(1);
    world.advance(30);
    assert_eq!(finish(wait).unwrap().reason, WaitReason::Message);
}

fn a_death_ends_a_wait_for_an_answer_within_30_seconds(world: World) {
    world.mortal("peer", 1);
    let question = put_question(&world.agent("lead"), "peer", "Well?");
    let (wait, _) = asleep(&world, "lead", Some(question));
    world.kill(1);
    world.advance(30);
    assert_eq!(finish(wait).unwrap().reason, WaitReason::RecipientsGone);
}

fn a_side_that_leaves_with_a_waker_is_lost_when_that_ends(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    accepted(&lead, &peer);
    peer.call(HoldWaker::new().lease_seconds(60)).unwrap();
    peer.call(Leave::new()).unwrap();
    assert!(peek(&lead).is_empty());
    world.run_for(2 * MINUTE);
    let [notice] = peek(&lead).try_into().unwrap();
    assert!(notice.text.contains("peer, has left"), "{}", notice.text);
}

fn a_side_that_came_back_is_news_when_it_goes_again(world: World) {
    let lead = world.agent("lead");
    accepted(&lead, &world.mortal("peer", 1));
    for pid in 1..=2 {
        world.mortal("peer", pid);
        world.kill(pid);
        world.run_for(30);
        let [notice] = peek(&lead).try_into().unwrap();
        lead.call(Acknowledge::one(notice.id)).unwrap();
    }
}

fn no_one_is_probed_once_no_one_has_work(world: World) {
    let lead = world.agent("lead");
    let task = accepted(&lead, &world.mortal("peer", 1));
    lead.call(task.step(Step::Cancel, "Off")).unwrap();
    world.run_for(MINUTE);
    assert_eq!(world.relay.tick().unwrap(), None);
}

fn reassigning_keeps_the_history_and_fences_the_first_peer(world: World) {
    let [lead, first, second] = world.agents(["lead", "first", "second"]);
    let before = accepted(&lead, &first);
    let reassign = json!({
        "operation": "reassign", "task_id": before.id, "version": 2, "request_id": "1",
        "target_session_id": "second", "note": "Yours now",
    });
    assert_eq!(run(&lead, "relay_coordinate", reassign)["result"]["task"]["status"], "offered");
    assert!(peek(&first)[0].text.contains("stop work"));
    assert!(peek(&second)[0].text.contains("Port the parser"));

    let read = second.call(ReadTask::new(&before.id)).unwrap();
    let notes: Vec<_> = read.history.iter().map(|step| step.note.as_str()).collect();
    assert_eq!(notes, ["Please", "On it", "Yours now"]);
    assert_eq!(read.history[2].reassigned_from.as_ref(), Some(first.id()));
    for stale in [&before, &read.task] {
        assert_eq!(code(first.call(stale.step(Step::Accept, "Mine"))), ErrorCode::Conflict);
    }
    second.call(read.task.step(Step::Accept, "On it")).unwrap();
}

fn a_reassignment_needs_an_active_task_at_its_version(world: World) {
    let [lead, peer, _] = world.agents(["lead", "peer", "other"]);
    let task = accepted(&lead, &peer);
    let reassign = |version, to: &str| lead.call(ReassignTask::new(&task.id, version, to, "Go"));
    assert_eq!(code(reassign(1, "other")), ErrorCode::Conflict);
    assert_eq!(field(reassign(2, "peer")), "target_session_id");
    lead.call(task.step(Step::Cancel, "Off")).unwrap();
    assert_eq!(code(reassign(3, "other")), ErrorCode::Conflict);
}

fn the_host_and_an_overseer_can_cancel_or_reassign_and_no_one_else(world: World) {
    let [ana, ben] = ["Ana", "Ben"].map(|name| world.member(name, Role::Member));
    let lead = world.agent_of(&ana, "lead");
    let [peer, other] = world.agents(["peer", "other"]);
    for overseer in [world.team.as_host(), world.team.person(&ana), world.owner()] {
        let task = accepted(&lead, &peer);
        let reassign = ReassignTask::new(&task.id, 2, "other", "Go");
        assert_eq!(code(peer.call(reassign.clone())), ErrorCode::Forbidden);
        for stranger in [&other, &world.team.person(&ben), &world.team.unverified_person(&ana)] {
            assert_eq!(code(stranger.call(reassign.clone())), ErrorCode::NotFound);
            assert_eq!(code(stranger.call(task.step(Step::Cancel, "Off"))), ErrorCode::NotFound);
        }
        let task = overseer.call(reassign).unwrap().task;
        assert_eq!(code(overseer.call(task.step(Step::Block, "No"))), ErrorCode::Forbidden);
        overseer.call(task.step(Step::Cancel, "Off")).unwrap();
        for side in [&lead, &other] {
            assert!(peek(side).last().unwrap().text.contains("is cancelled"));
        }
    }
}

fn watchers_hear_by_default_of_a_session_lost_at_work(world: World) {
    let watcher = world.agent("watcher");
    let worker = world.mortal("worker", 1);
    watcher.call(Subscribe::new().sessions(["worker"])).unwrap();
    worker.call(Report::new(Happening::UserPrompt)).unwrap();
    world.kill(1);
    world.run_for(30);
    let heard = texts_of(&peek(&watcher)).concat();
    assert!(heard.contains("session_lost"), "{heard}");
}

fn a_session_that_ends_idle_is_not_lost(world: World) {
    let [watcher, worker] = world.agents(["watcher", "worker"]);
    watcher.call(Subscribe::new().sessions(["worker"])).unwrap();
    worker.call(Report::new(Happening::UserPrompt)).unwrap();
    worker.call(Report::new(Happening::TurnEnded)).unwrap();
    worker.call(Close::new()).unwrap();
    world.run_for(HOUR);
    let heard = texts_of(&peek(&watcher)).concat();
    assert!(heard.contains("worker") && !heard.contains("session_lost"), "{heard}");
}

fn tasks_are_paged_by_cursor(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let mut ended = Vec::new();
    let mut active = Vec::new();
    for n in 0..7 {
        let (from, to) = if n % 2 == 0 { (&a, "b") } else { (&b, "a") };
        let task = offer_task(from, to);
        if n % 3 == 0 {
            from.call(task.step(Step::Cancel, "Off")).unwrap();
            ended.insert(0, task.id);
        } else {
            active.insert(0, task.id);
        }
    }
    for reader in [&a, &world.owner()] {
        let mut list = ListTasks::new().limit(2);
        let mut listed = Vec::new();
        loop {
            let page = reader.call(list.clone()).unwrap();
            listed.extend(page.tasks.into_iter().map(|task| task.id));
            let Some(cursor) = page.next_cursor else { break };
            list = list.cursor(cursor);
        }
        assert_eq!(listed, [&active[..], &ended].concat());
    }
}

fn an_unread_notice_of_a_loss_is_put_right_when_the_side_is_back(world: World) {
    let [lead, peer] = world.agents(["lead", "peer"]);
    accepted(&lead, &peer);
    peer.call(Leave::new()).unwrap();
    peer.call(Heartbeat::new()).unwrap();
    let [notice] = peek(&lead).try_into().unwrap();
    assert!(notice.text.contains("peer, is back") && !notice.text.contains("reassign"));
}
