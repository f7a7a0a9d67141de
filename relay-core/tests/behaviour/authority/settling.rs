//! A person's decision falls only on what they were shown, and they are shown all of it.

use super::*;
use crate::teams::{approval, approve};

on_every_store![
    an_approval_carries_its_whole_prompt_and_stays_listed_once_used,
    an_approval_that_was_raised_again_is_not_settled_by_the_old_reading,
    a_denial_is_overruled_only_by_someone_who_has_seen_it,
    a_decision_or_an_edit_is_refused_if_the_job_is_not_as_it_was_seen,
    the_reply_to_an_answer_says_whether_it_was_redacted,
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

fn a_denial_is_overruled_only_by_someone_who_has_seen_it(world: World) {
    let world = supervised(&world);
    let [watcher, _a] = world.agents(["watcher", "a"]);
    let id = approval(watcher.call(Subscribe::new().sessions(["a"])));
    let settle = |approve, seen| world.owner().call(SettleApproval::new(&id, approve).state(seen));
    for _also_as_a_retry in 0..2 {
        settle(false, ApprovalState::Pending).unwrap();
    }
    assert_eq!(code(settle(true, ApprovalState::Pending)), ErrorCode::Conflict);
    assert_eq!(settle(true, ApprovalState::Denied).unwrap().state, ApprovalState::Approved);
}

fn a_decision_or_an_edit_is_refused_if_the_job_is_not_as_it_was_seen(world: World) {
    let owner = world.owner();
    let id = owner.call(AddJob::new("Work")).unwrap().job.id;
    let retitle = |title, seen| owner.call(EditJob::new(&id).title(title).edits(seen));
    assert_eq!(retitle("First", 0).unwrap().job.edits, 1);
    assert_eq!(code(retitle("Second", 0)), ErrorCode::Conflict);
    let cancel = |seen| owner.call(DecideJob::new(&id, JobDecision::Cancel).status(seen));
    assert_eq!(code(cancel(JobStatus::Failed)), ErrorCode::Conflict);
    assert_eq!(cancel(JobStatus::Ready).unwrap().job.title, "First");
}

fn the_reply_to_an_answer_says_whether_it_was_redacted(world: World) {
    let asker = world.agent("asker");
    for (text, redacted) in [("Yes".to_owned(), false), (format!("ghp_{}", "a1B2".repeat(9)), true)]
    {
        let id = asker.call(AskUser::new("Which?")).unwrap().id;
        let answered = world.owner().call(AnswerUserQuestion::new(id).text(text)).unwrap();
        assert_eq!(answered.redacted, redacted);
    }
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
