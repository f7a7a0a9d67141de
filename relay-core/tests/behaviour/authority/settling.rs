//! A person's decision falls only on what they were shown, and they are shown all of it.

use super::*;
use crate::teams::{approval, approve};

on_every_store![
    an_approval_carries_its_whole_prompt_and_stays_listed_once_used,
    an_approval_that_was_raised_again_is_not_settled_by_the_old_reading,
    freeing_by_fence_spares_a_later_claim,
    a_decision_on_an_earlier_attempt_is_refused,
    an_option_is_matched_exactly_before_it_is_in_any_case,
    a_recipient_and_a_decider_are_given_the_events_that_concern_them,
];

fn an_approval_carries_its_whole_prompt_and_stays_listed_once_used(world: World) {
    let world = supervised(&world);
    let [lead, _worker] = world.agents(["lead", "worker"]);
    lead.call(Report::new(Happening::TurnStarted).mode("plan")).unwrap();
    let text = "Tidy up.\n".repeat(150) + "Then drop the database.";
    let id = approval(lead.call(Prompt::new("worker", &text)));
    let shown = world.owner().call(ListApprovals::new()).unwrap().approvals.remove(0);
    assert_eq!(
        (shown.action.as_deref(), &shown.prompt),
        (Some("prompt worker with"), &Some(text.clone()))
    );
    assert!(shown.summary.ends_with('…'));

    approve(&world, id);
    lead.call(Prompt::new("worker", &text)).unwrap();
    assert_eq!(lead.call(ListApprovals::new()).unwrap().approvals, []);
    let used = world.owner().call(ListApprovals::new()).unwrap().approvals.remove(0);
    assert_eq!((used.state, used.prompt), (ApprovalState::Approved, shown.prompt));
    approval(lead.call(Prompt::new("worker", &text)));
}

fn an_approval_that_was_raised_again_is_not_settled_by_the_old_reading(world: World) {
    let world = supervised(&world).with_limits(|limits| limits.approval_seconds = 60);
    let [watcher, _a, _b] = world.agents(["watcher", "a", "b"]);
    let id = approval(watcher.call(Subscribe::new().sessions(["a"])));
    let read_at = world.now();
    world.advance(61);
    assert_eq!(approval(watcher.call(Subscribe::new().sessions(["b"]))), id);
    let settle = |at| world.owner().call(SettleApproval::new(&id, true).asked_at(at));
    assert_eq!(code(settle(read_at)), ErrorCode::Conflict);
    settle(world.now()).unwrap();
}

fn freeing_by_fence_spares_a_later_claim(world: World) {
    let holder = world.agent("holder");
    let acquire = || holder.call(AcquireClaim::new("a")).unwrap().claim.fence;
    let first = acquire();
    holder.call(ReleaseClaim::new("a")).unwrap();
    let second = acquire();
    let free = |fence| world.owner().call(ReleaseClaim::new("a").holder("holder").fence(fence));
    assert!(!free(first).unwrap().released && free(second).unwrap().released);
}

fn a_decision_on_an_earlier_attempt_is_refused(world: World) {
    let worker = world.agent("worker");
    let id = world.owner().call(AddJob::new("Work").review(true)).unwrap().job.id;
    let take = || worker.call(TakeJob::new()).unwrap().job.unwrap();
    worker.call(take().step(JobStep::Release)).unwrap();
    worker.call(take().submit("It runs")).unwrap();
    let accept =
        |attempt| world.owner().call(DecideJob::new(&id, JobDecision::Accept).attempt(attempt));
    assert_eq!(code(accept(1)), ErrorCode::Conflict);
    assert_eq!(accept(2).unwrap().job.status, JobStatus::Done);
}

fn an_option_is_matched_exactly_before_it_is_in_any_case(world: World) {
    let agent = world.agent("agent");
    for (given, meant) in
        [("userID", "userID"), (" userID ", "userID"), ("USERID", "userId"), ("2", "userID")]
    {
        let asked = agent.call(AskUser::new("Which?").options(["userId", "userID"])).unwrap();
        let answered = world.owner().call(AnswerUserQuestion::new(asked.id).option(given)).unwrap();
        assert_eq!(answered.option.as_deref(), Some(meant));
    }
}

fn a_recipient_and_a_decider_are_given_the_events_that_concern_them(world: World) {
    let [bea, cy, dee] = ["Bea", "Cy", "Dee"].map(|name| world.member(name, Role::Member));
    let asker = world.agent_of(&cy, "asker");
    world.agent_of(&bea, "beas");
    asker.call(Withdraw::new(put_question(&asker, "beas", "Still?"))).unwrap();
    approval(asker.call(Link::new("beas")));
    let seen = |member| {
        let events = world.team.person(member).call(ReadEvents::new()).unwrap().events;
        let count =
            |is: fn(&EventKind) -> bool| events.iter().filter(|event| is(&event.kind)).count();
        let ended = count(|kind| matches!(kind, EventKind::MessageEnded { .. }));
        [ended, count(|kind| matches!(kind, EventKind::ApprovalChanged { .. }))]
    };
    assert_eq!([seen(&bea), seen(&cy), seen(&dee)], [[1, 1], [1, 1], [0, 0]]);
}
