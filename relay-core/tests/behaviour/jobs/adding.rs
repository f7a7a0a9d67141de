use super::*;
use crate::retention::{WEEK, acknowledge_all, prune};

on_every_store![
    a_new_job_is_ready_in_the_default_queue_at_priority_2,
    a_session_a_person_and_the_host_can_each_add,
    each_part_of_a_job_has_a_limit,
    a_retried_add_makes_one_job,
    a_job_can_name_only_jobs_that_exist,
    a_job_is_ready_when_all_that_it_comes_after_are_done,
    a_job_after_one_that_fails_is_stuck_until_that_is_retried_and_done,
    a_job_after_a_cancelled_one_is_stuck_from_the_start,
    hundreds_of_jobs_follow_the_one_that_they_come_after,
    a_workspace_holds_a_limited_number_of_unfinished_jobs,
    a_listing_is_filtered_and_paged,
    finished_jobs_go_by_retention_and_others_stay,
    a_damaged_job_is_named_and_hides_no_other,
];

fn a_new_job_is_ready_in_the_default_queue_at_priority_2(world: World) {
    let lead = world.agent("lead");
    let job = lead.call(AddJob::new("Port it").description("All").criteria("Green")).unwrap().job;
    assert_eq!((job.status, job.attempt, &job.taker), (Ready, 0, &None));
    assert_eq!((job.queue.as_str(), job.priority), ("default", 2));
    assert_eq!((job.description.as_deref(), job.criteria.as_deref()), (Some("All"), Some("Green")));
    assert_eq!(world.restarted().job(&job.id), job);
}

fn a_session_a_person_and_the_host_can_each_add(world: World) {
    let agent = world.agent("agent");
    let authors = [&agent, &world.owner(), &world.team.as_host()]
        .map(|author| world.job(&add_plain(author, "Work")).author);
    assert_eq!(authors[0].as_ref(), Some(agent.id()));
    assert_eq!(world.session(authors[1].as_ref().unwrap()).kind, SessionKind::Human);
    assert_eq!(authors[2], None);
}

fn each_part_of_a_job_has_a_limit(world: World) {
    let lead = world.agent("lead");
    let earlier: Vec<_> = (0..33).map(|_| add_plain(&lead, "Earlier")).collect();
    let resources: Vec<_> = (0..17).map(|n| format!("src/{n}")).collect();
    let job = || AddJob::new("é".repeat(200));
    for (name, too_much) in [
        ("title", AddJob::new("x".repeat(201))),
        ("title", AddJob::new(" ")),
        ("description", job().description("x".repeat(8_001))),
        ("priority", job().priority(5)),
        ("after", job().after(earlier.clone())),
        ("resources", job().resources(resources.clone())),
        ("resources", job().resources(["../outside"])),
    ] {
        assert_eq!(field(lead.call(too_much)), name);
    }
    let most = job().description("é".repeat(8_000)).priority(4);
    add(&lead, most.after(&earlier[1..]).resources(resources[1..].to_vec()));
}

fn a_retried_add_makes_one_job(world: World) {
    let lead = world.agent("lead");
    let job = AddJob::new("Once").request_id("1");
    assert_eq!(add(&lead, job.clone()), add(&world.restarted().agent("lead"), job));
    assert_eq!(lead.call(ListJobs::new()).unwrap().jobs.len(), 1);
}

fn a_job_can_name_only_jobs_that_exist(world: World) {
    let lead = world.agent("lead");
    assert_eq!(code(lead.call(AddJob::new("Loop").after(["job_1_0000"]))), ErrorCode::NotFound);
    assert_eq!(lead.call(ListJobs::new()).unwrap().jobs, []);
}

fn a_job_is_ready_when_all_that_it_comes_after_are_done(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let earlier = ["First", "Second"].map(|title| add_plain(&lead, title));
    let last = add(&lead, AddJob::new("Last").priority(0).after(earlier.clone()));
    assert_eq!(do_next(&worker).id, earlier[0]);
    let job = world.job(&last);
    assert_eq!((job.status, job.waiting_for), (Waiting, earlier[1..].to_vec()));
    assert_eq!(code(worker.call(TakeJob::new().job_id(&last))), ErrorCode::Conflict);
    assert_eq!(do_next(&worker).id, earlier[1]);
    assert_eq!(world.job(&last).status, Ready);
    assert_eq!(world.job(&add(&lead, AddJob::new("Late").after(earlier))).status, Ready);
}

fn a_job_after_one_that_fails_is_stuck_until_that_is_retried_and_done(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let first = add_plain(&lead, "First");
    let later = add(&lead, AddJob::new("Later").after([&first]));
    use_up_attempts(&worker);
    assert_eq!((world.job(&later).status, world.job(&later).stuck), (Waiting, true));
    world.run_for(DAY);
    assert_eq!(only_notice(&lead).matches("is stuck").count(), 1);

    decide(&lead, &first, JobDecision::Retry).unwrap();
    assert_eq!((world.job(&later).status, world.job(&later).stuck), (Waiting, false));
    do_next(&worker);
    assert_eq!(world.job(&later).status, Ready);
}

fn a_job_after_a_cancelled_one_is_stuck_from_the_start(world: World) {
    let lead = world.agent("lead");
    let first = add_plain(&lead, "First");
    decide(&lead, &first, JobDecision::Cancel).unwrap();
    let later = lead.call(AddJob::new("Later").after([first])).unwrap().job;
    assert_eq!((later.status, later.stuck), (Waiting, true));
    assert!(only_notice(&lead).contains("is stuck"));
}

fn hundreds_of_jobs_follow_the_one_that_they_come_after(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let first = add_plain(&lead, "First");
    for _ in 0..200 {
        add(&lead, AddJob::new("Later").after([&first]));
    }
    do_next(&worker);
    assert_eq!(world.restarted().team.call(ListJobs::new().status(Waiting)).unwrap().jobs, []);
}

fn a_workspace_holds_a_limited_number_of_unfinished_jobs(world: World) {
    assert_eq!(Limits::default().jobs, 10_000);
    let world = world.with_limits(|limits| limits.jobs = 2);
    let [lead, worker] = world.agents(["lead", "worker"]);
    let failing = add_plain(&lead, "One");
    add_plain(&lead, "Two");
    assert_eq!(code(lead.call(AddJob::new("Three"))), ErrorCode::Limit);
    use_up_attempts(&worker);
    add_plain(&lead, "Three");
    assert_eq!(code(decide(&lead, &failing, JobDecision::Retry)), ErrorCode::Limit);
    do_next(&worker);
    decide(&lead, &failing, JobDecision::Retry).unwrap();
}

fn a_listing_is_filtered_and_paged(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    for (title, queue) in [("a", "default"), ("b", "docs"), ("c", "default"), ("d", "Docs")] {
        add(&lead, AddJob::new(title).queue(queue).description("Long"));
    }
    do_next(&worker);
    let titles = |list: ListJobs| {
        let mut list = list.limit(1);
        let mut titles = String::new();
        loop {
            let page = worker.call(list.clone()).unwrap();
            assert!(page.jobs.len() <= 1 && page.jobs.iter().all(|job| job.description.is_none()));
            titles.extend(page.jobs.into_iter().map(|job| job.title));
            let Some(cursor) = page.next_cursor else { return titles };
            list = list.cursor(cursor);
        }
    };
    assert_eq!(titles(ListJobs::new()), "bcda");
    assert_eq!(titles(ListJobs::new().queue("docs")), "bd");
    assert_eq!(titles(ListJobs::new().status(Done)), "a");
    assert_eq!(titles(ListJobs::new().status(Ready).queue("default")), "c");
}

fn finished_jobs_go_by_retention_and_others_stay(world: World) {
    let [lead, worker] = world.agents(["lead", "worker"]);
    let gone = add(&lead, AddJob::new("Gone").attachments([("plan.md", "A plan")]));
    let needed = add_plain(&lead, "Needed by the next");
    let open = add(&lead, AddJob::new("Open").after([&needed]));
    do_next(&worker);
    do_next(&worker);
    acknowledge_all(&lead);
    world.advance(8 * DAY);
    assert_eq!(prune(&world, Prune::new(WEEK))["jobs"], 1);
    assert_eq!(code(world.team.call(ReadJob::new(gone))), ErrorCode::NotFound);
    assert_eq!(world.rows("attachment_parts"), []);
    let taken = worker.call(TakeJob::new()).unwrap();
    assert_eq!((taken.job.unwrap().id, &taken.earlier[0].id), (open, &needed));
}

fn a_damaged_job_is_named_and_hides_no_other(world: World) {
    let lead = world.agent("lead");
    add_plain(&lead, "Spoilt");
    let sound = add_plain(&lead, "Sound");
    world.damage("jobs", "Spoilt");
    let taken = world.restarted().agent("worker").call(TakeJob::new()).unwrap();
    assert_eq!((taken.job.unwrap().id, taken.damaged.len()), (sound, 1));
    let listed = world.restarted().team.call(ListJobs::new()).unwrap();
    assert_eq!((listed.jobs.len(), listed.damaged.len()), (1, 1));
}
