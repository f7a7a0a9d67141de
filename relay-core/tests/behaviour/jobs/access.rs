use super::*;

on_every_store![
    a_revoked_members_jobs_are_cancelled_and_their_taker_is_told,
    a_revoked_members_job_cannot_be_sent_back_to_work,
    a_hidden_job_shows_nothing_of_itself_in_its_claims,
    a_job_is_visible_to_other_members_agents,
    scope_hides_a_job_and_its_attachments_and_keeps_it_from_being_taken,
    only_the_author_an_overseer_or_the_host_decides,
    adding_has_a_rate_limit_of_its_own,
    taking_has_a_rate_limit_of_its_own,
    a_job_is_taken_only_where_mail_can_go_both_ways,
    a_revoked_members_job_is_not_accepted_for_a_landing_that_no_one_could_take,
];

fn a_job_is_visible_to_other_members_agents(world: World) {
    let id = add_plain(&world.agent("lead"), "Work");
    let hers = world.agent_of(&world.member("Ana", Role::Member), "hers");
    assert_eq!(hers.call(ListJobs::new()).unwrap().jobs[0].id, id);
    assert_eq!(take(&hers).id, id);
}

fn scope_hides_a_job_and_its_attachments_and_keeps_it_from_being_taken(world: World) {
    let [lead, child, outsider] = world.agents(["lead", "child", "outsider"]);
    child.call(Link::new("lead")).unwrap();
    lead.call(SetScope::new().preset(Preset::Tree)).unwrap();
    assert_eq!(try_take(&outsider), None);
    let job = lead.call(AddJob::new("Ours").attachments([("plan", "Ours")])).unwrap().job;

    assert_eq!((peek(&outsider), try_take(&outsider)), (vec![], None));
    assert_eq!(outsider.call(ListJobs::new()).unwrap().jobs, []);
    for refusal in [
        code(outsider.call(ReadJob::new(&job.id))),
        code(outsider.call(TakeJob::new().job_id(&job.id))),
        code(outsider.call(AddJob::new("Theirs").after([&job.id]))),
        code(outsider.call(ReadAttachment::new(&job.attachments[0].id))),
    ] {
        assert_eq!(refusal, ErrorCode::NotFound);
    }
    let events = outsider.call(ReadEvents::new()).unwrap().events;
    assert!(!format!("{events:?}").contains(job.id.as_str()));
    assert_eq!(take(&child).id, job.id);
}

fn only_the_author_an_overseer_or_the_host_decides(world: World) {
    let [ana, ben] = ["Ana", "Ben"].map(|name| world.member(name, Role::Member));
    let author = world.agent_of(&ana, "author");
    let worker = world.agent_of(&ana, "worker");
    let others = [(*worker).clone(), world.team.person(ben), world.team.unverified_person(&ana)];
    for in_charge in [&author, &world.team.person(&ana), &world.owner(), &world.team.as_host()] {
        let id = add(&author, AddJob::new("Work").review(true));
        let only_those_in_charge = |decision| {
            for other in &others {
                assert_eq!(code(decide(other, &id, decision)), ErrorCode::Forbidden);
            }
            decide(in_charge, &id, decision).unwrap()
        };
        use_up_attempts(&worker);
        only_those_in_charge(JobDecision::Retry);
        do_next(&worker);
        worker.call(only_those_in_charge(JobDecision::Revise).submit("Again")).unwrap();
        only_those_in_charge(JobDecision::Cancel);
    }
}

fn adding_has_a_rate_limit_of_its_own(world: World) {
    let world = world.with_limits(|limits| limits.jobs_per_minute = 2);
    let lead = world.agent("lead");
    add_plain(&lead, "One");
    add_plain(&lead, "Two");
    assert_eq!(code(lead.call(AddJob::new("Three"))), ErrorCode::RateLimited);
    world.advance(MINUTE);
    add_plain(&lead, "Three");
}

fn taking_has_a_rate_limit_of_its_own(world: World) {
    let world = world.with_limits(|limits| limits.jobs_per_minute = 2);
    let worker = world.agent("worker");
    let id = add_plain(&world.owner(), "Work");
    for _ in 0..2 {
        worker.call(take(&worker).step(JobStep::Release)).unwrap();
    }
    assert_eq!(code(worker.call(TakeJob::new())), ErrorCode::RateLimited);
    assert_eq!(world.job(&id).status, Ready);
}

fn a_job_is_taken_only_where_mail_can_go_both_ways(world: World) {
    let [lead, worker, _friend] = world.agents(["lead", "worker", "friend"]);
    add_plain(&lead, "Work");
    for one_way in [SetScope::new().allow_in(["friend"]), SetScope::new().allow_out(["friend"])] {
        lead.call(one_way).unwrap();
        assert_eq!(try_take(&worker), None);
    }
}

fn a_revoked_members_jobs_are_cancelled_and_their_taker_is_told(world: World) {
    let bea = world.member("Bea", Role::Member);
    let hers = world.agent_of(&bea, "hers");
    let worker = world.agent("worker");
    (0..150).for_each(|_| drop(add_plain(&hers, "Her instruction")));
    let in_hand = take(&worker);
    let ours = add_plain(&world.owner(), "Ours");
    hers.call(Close::new()).unwrap();
    world.team.call(Revoke::new(bea)).unwrap();

    assert_eq!(world.job(&in_hand.id).status, Cancelled);
    assert!(only_notice(&worker).contains("access was revoked"));
    assert_eq!((take(&worker).id, try_take(&worker)), (ours, None));
}

fn a_revoked_members_job_cannot_be_sent_back_to_work(world: World) {
    let bea = world.member("Bea", Role::Member);
    let id = add(&world.agent_of(&bea, "hers"), AddJob::new("Hers").review(true));
    do_next(&world.agent("worker"));
    world.team.call(Revoke::new(bea)).unwrap();
    assert_eq!(code(decide(&world.owner(), &id, JobDecision::Revise)), ErrorCode::Forbidden);
    assert_eq!(decide(&world.owner(), &id, JobDecision::Accept).unwrap().status, Done);
}

fn a_hidden_job_shows_nothing_of_itself_in_its_claims(world: World) {
    let [lead, worker, outsider] = world.agents(["lead", "worker", "outsider"]);
    let only_the_worker =
        SetScope::new().session("lead").allow_in(["worker"]).allow_out(["worker"]);
    world.owner().call(only_the_worker).unwrap();
    let id = add(&lead, AddJob::new("Unannounced").resources(["src/**"]));
    take(&worker);
    let seen_by = |client: &Client| {
        let claims = client.call(ListClaims::new()).unwrap();
        let edits = client.call(CheckEdits::new().resources(["src/a"])).unwrap();
        let sessions = client.call(BrowseSessions::new()).unwrap();
        [format!("{claims:?}"), format!("{edits:?}"), format!("{sessions:?}")]
    };
    for (hidden, shown) in seen_by(&outsider).iter().zip(seen_by(&lead)) {
        assert!(hidden.contains("src/**"), "{hidden}");
        assert!(!hidden.contains("Unannounced") && !hidden.contains(id.as_str()), "{hidden}");
        assert!(shown.contains("Unannounced"), "{shown}");
    }
}

fn a_revoked_members_job_is_not_accepted_for_a_landing_that_no_one_could_take(world: World) {
    let bea = world.member("Bea", Role::Member);
    let id = add(&world.agent_of(&bea, "hers"), AddJob::new("Hers").review(true));
    let worker = world.agent("worker");
    worker.call(take(&worker).submit("Green").to_land(true)).unwrap();
    world.team.call(Revoke::new(bea)).unwrap();
    assert_eq!(code(decide(&world.owner(), &id, JobDecision::Accept)), ErrorCode::Forbidden);
}
