use std::time::Duration;

use super::*;
use crate::attention::report;

on_every_store![
    a_released_job_comes_last_for_the_worker_that_released_it,
    a_blocked_job_waits_for_a_person_and_keeps_the_answer,
    a_dismissed_question_frees_the_job_too,
    a_cancelled_job_takes_its_question_back,
    a_question_asked_with_a_job_in_hand_is_answered_to_the_next_taker,
    a_split_job_waits_for_its_parts_and_gets_their_results,
    parts_inherit_the_author_the_queue_and_the_review,
    a_part_cannot_come_after_its_whole,
    cancelling_a_job_cancels_its_parts,
    a_snoozed_job_waits_until_its_time,
    a_job_is_not_ready_before_its_time,
    a_step_needs_no_id_from_a_worker_with_one_job,
    a_turn_that_ends_on_an_error_shows_on_the_session_and_in_the_log,
    a_step_with_no_id_never_lands_on_a_job_that_was_lost_before_the_last,
];

fn start(world: &World, job: AddJob) -> (blocking::SessionClient, blocking::SessionClient, Job) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let id = add(&lead, job);
    let job = take_named(&worker, id.as_str());
    (lead, worker, job)
}

fn block(worker: &Client, job: &Job) -> UserQuestionId {
    let blocked = worker.call(job.step(JobStep::Block).question("Card or credit?")).unwrap().job;
    assert_eq!((blocked.status, blocked.failures), (Blocked, 0));
    blocked.question_id.unwrap()
}

fn pending_questions(world: &World) -> Vec<UserQuestion> {
    let mut questions = world.owner().call(ListUserQuestions::new()).unwrap().questions;
    questions.retain(|question| question.state == UserQuestionState::Pending);
    questions
}

fn a_released_job_comes_last_for_the_worker_that_released_it(world: World) {
    let (lead, worker, job) = start(&world, keyed("hard"));
    add(&lead, keyed("easy").priority(4));
    worker.call(job.step(JobStep::Release)).unwrap();
    assert_eq!([(); 2].map(|()| take(&worker).title), ["easy", "hard"]);
}

fn a_blocked_job_waits_for_a_person_and_keeps_the_answer(world: World) {
    let (_, worker, job) = start(&world, keyed("refunds").resources(["a"]));
    let question = block(&worker, &job);
    worker.call(Close::new()).unwrap();
    world.run_for(2 * DAY);
    assert_eq!(pending_questions(&world)[0].job_id, Some(job.id));
    assert_eq!((world.backlog().for_a_person.len(), world.claimed().len()), (1, 0));
    world.owner().call(AnswerUserQuestion::new(question).text("Credit")).unwrap();
    let [answer] = take(&world.agent("next")).answers.try_into().unwrap();
    assert_eq!(
        (answer.question.as_str(), answer.answer.as_deref()),
        ("Card or credit?", Some("Credit"))
    );
}

fn a_dismissed_question_frees_the_job_too(world: World) {
    let (_, worker, job) = start(&world, keyed("a"));
    world.owner().call(DismissUserQuestion::new(block(&worker, &job))).unwrap();
    assert_eq!(take(&worker).answers[0].answer, None);
}

fn a_cancelled_job_takes_its_question_back(world: World) {
    let (lead, worker, job) = start(&world, keyed("a"));
    block(&worker, &job);
    decide(&lead, &job.id, JobDecision::Cancel).unwrap();
    assert_eq!(pending_questions(&world), []);
}

fn a_question_asked_with_a_job_in_hand_is_answered_to_the_next_taker(world: World) {
    let (_, worker, _) = start(&world, keyed("a"));
    let question = worker.call(AskUser::new("Card or credit?")).unwrap().id;
    worker.call(Leave::new()).unwrap();
    world.owner().call(AnswerUserQuestion::new(question).text("Credit")).unwrap();
    assert_eq!(take(&world.agent("next")).answers[0].answer.as_deref(), Some("Credit"));
}

fn a_split_job_waits_for_its_parts_and_gets_their_results(world: World) {
    let (_, worker, job) = start(&world, keyed("whole").resources(["src/**"]));
    let parts = [keyed("two").after(["one"]), keyed("one").resources(["src/a"])];
    let split = worker.call(job.step(JobStep::Split).parts(parts)).unwrap().job;
    assert_eq!((split.status, split.failures, split.waiting_for.len()), (Waiting, 0, 2));
    assert_eq!([(); 2].map(|()| do_next(&worker).title), ["one", "two"]);
    let taken = worker.call(TakeJob::new()).unwrap();
    assert_eq!(taken.job.unwrap().id, job.id);
    assert!(taken.earlier.len() == 2 && taken.earlier.iter().all(|part| part.evidence.is_some()));
}

fn parts_inherit_the_author_the_queue_and_the_review(world: World) {
    let (lead, worker, job) = start(&world, keyed("whole").queue("api").review(true));
    worker.call(job.step(JobStep::Split).parts([keyed("part")])).unwrap();
    let part = world.named("part");
    assert_eq!(
        (part.author.as_ref(), part.queue.as_str(), part.review),
        (Some(lead.id()), "api", true)
    );
}

fn a_part_cannot_come_after_its_whole(world: World) {
    let (_, worker, job) = start(&world, keyed("whole"));
    let error =
        worker.call(job.step(JobStep::Split).parts([keyed("part").after(["whole"])])).unwrap_err();
    assert!(error.message().contains("cycle"), "{error}");
    assert_eq!(world.backlog().counts.total(), 1);
}

fn cancelling_a_job_cancels_its_parts(world: World) {
    let (lead, worker, job) = start(&world, keyed("whole"));
    worker.call(job.step(JobStep::Split).parts([keyed("part")])).unwrap();
    take(&worker);
    decide(&lead, &job.id, JobDecision::Cancel).unwrap();
    assert_eq!(world.named("part").status, Cancelled);
    assert!(only_notice(&worker).contains("stop work"));
}

fn a_snoozed_job_waits_until_its_time(world: World) {
    let (_, worker, job) = start(&world, keyed("a").resources(["a"]));
    let snoozed = worker.call(job.step(JobStep::Snooze).seconds(600)).unwrap().job;
    assert_eq!((snoozed.status, snoozed.failures, world.claimed().len()), (Waiting, 0, 0));
    world.run_for(599);
    assert_eq!(code(worker.call(TakeJob::new().job_id("a"))), ErrorCode::Conflict);
    assert!(!worker.call(TakeJob::new()).unwrap().at_rest);
    world.run_for(1);
    assert!(only_notice(&worker).contains("is ready"));
}

fn a_job_is_not_ready_before_its_time(world: World) {
    let time = world.now() + Duration::from_secs(HOUR);
    let job = world.owner().call(keyed("a").not_before(time)).unwrap().job;
    assert_eq!((job.status, job.not_before), (Waiting, Some(time)));
    world.advance(HOUR);
    assert_eq!(take(&world.restarted().agent("worker")).not_before, None);
}

fn a_step_needs_no_id_from_a_worker_with_one_job(world: World) {
    let (lead, worker, job) = start(&world, keyed("a"));
    let progress = StepJob::current(JobStep::Progress);
    assert_eq!(code(lead.call(progress.clone())), ErrorCode::Conflict);
    assert_eq!(worker.call(progress.clone()).unwrap().job.id, job.id);
    add(&lead, keyed("b"));
    take(&worker);
    assert_eq!(field(worker.call(progress)), "job_id");
}

fn a_turn_that_ends_on_an_error_shows_on_the_session_and_in_the_log(world: World) {
    let (_, worker, _) = start(&world, keyed("a"));
    report(&worker, Happening::TurnStarted);
    worker.call(Report::new(Happening::Error).text("429 usage limit")).unwrap();
    assert_eq!(world.session("worker").error.as_deref(), Some("429 usage limit"));
    assert!(format!("{:?}", world.events()).contains("Error"));
    report(&worker, Happening::TurnStarted);
    assert_eq!(world.session("worker").error, None);
}

fn a_step_with_no_id_never_lands_on_a_job_that_was_lost_before_the_last(world: World) {
    let (lead, worker, lost) = start(&world, keyed("lost"));
    world.run_for(HOUR);
    let submit = StepJob::current(JobStep::Submit).evidence("Of the later job");
    let cancelled = add(&lead, keyed("cancelled"));
    take_named(&worker, "cancelled");
    decide(&lead, &cancelled, JobDecision::Cancel).unwrap();
    assert_eq!(code(worker.call(submit.clone())), ErrorCode::Conflict);
    assert_eq!(world.job(&lost.id).status, Ready);

    let late = add(&lead, keyed("late"));
    take_named(&worker, "late");
    world.run_for(HOUR);
    assert_eq!(worker.call(submit.clone()).unwrap().job.id, late);
    assert_eq!(code(worker.call(submit)), ErrorCode::Conflict);
}
