use super::*;

on_every_store![
    a_loop_of_tasks_meets_the_rate_guard,
    a_task_is_not_offered_to_a_full_inbox,
    a_task_can_end_when_its_side_has_spent_its_guard,
    a_spawn_and_a_schedule_are_charged,
    a_session_that_keeps_exiting_is_charged_for_the_notices,
    a_member_is_charged_by_recipients,
    a_members_agents_cannot_spend_their_persons_fan_out,
    a_flood_of_refusals_commits_once_a_minute,
];

fn offer(from: &Client, to: &str) -> Result<Task> {
    from.call(CreateTask::new(to, "Do", "Done", "Please")).map(|stepped| stepped.task)
}

fn step(by: &Client, task: &Task, step: Step) -> Result<Task> {
    let command = StepTask::new(&task.id, task.version, step, "So").evidence("Tests pass");
    by.call(command).map(|stepped| stepped.task)
}

fn a_loop_of_tasks_meets_the_rate_guard(world: World) {
    let [a, _] = supervised(&world).agents(["a", "b"]);
    for _ in 0..30 {
        step(&a, &offer(&a, "b").unwrap(), Step::Cancel).unwrap();
    }
    assert_eq!(code(offer(&a, "b")), ErrorCode::RateLimited);
}

fn a_task_is_not_offered_to_a_full_inbox(world: World) {
    let [a, _] = world.with_limits(|limits| limits.pending_messages = 1).agents(["a", "b"]);
    step(&a, &offer(&a, "b").unwrap(), Step::Cancel).unwrap();
    assert_eq!(code(offer(&a, "b")), ErrorCode::Limit);
}

fn a_task_can_end_when_its_side_has_spent_its_guard(world: World) {
    let [a, b] = world.with_limits(|limits| limits.recipient_per_minute = 1).agents(["a", "b"]);
    let task = step(&b, &offer(&a, "b").unwrap(), Step::Accept).unwrap();
    assert_eq!(code(step(&b, &task, Step::Submit)), ErrorCode::RateLimited);
    step(&a, &task, Step::Cancel).unwrap();
}

fn a_spawn_and_a_schedule_are_charged(world: World) {
    let world = world.with_limits(|limits| limits.tree_per_minute = 2);
    world.owner().call(Configure::new().spawning(true)).unwrap();
    let [a, _] = world.agents(["a", "b"]);
    let later = CreateSchedule::new("Go").every_minutes(5).session("b");
    a.call(Spawn::new("Go")).unwrap();
    a.call(later.clone()).unwrap();
    assert_eq!(code(a.call(Spawn::new("Go"))), ErrorCode::RateLimited);
    assert_eq!(code(a.call(later)), ErrorCode::RateLimited);
}

fn a_session_that_keeps_exiting_is_charged_for_the_notices(world: World) {
    let world = world.with_limits(|limits| limits.recipient_per_minute = 2);
    world.owner().call(Configure::new().spawning(true)).unwrap();
    let creator = world.agent("creator");
    creator.call(Spawn::new("Go")).unwrap();
    let launch = world.team.call(LeaseEffects::new()).unwrap().effects.remove(0).launch.unwrap();
    world.team.open(Open::new("test", "child").grant(launch.grant)).unwrap();
    for pid in 1..=5 {
        world.team.open(Open::new("test", "child").process(process(pid))).unwrap();
        world.kill(pid);
        assert_eq!(world.team.call(Sweep::new()).unwrap().away.len(), 1);
    }
    assert_eq!(peek(&creator).len(), 2);
}

fn a_member_is_charged_by_recipients(world: World) {
    let world = world.with_limits(|limits| limits.fan_out_per_minute = 4);
    let [a, b, _, _] = world.agents(["a", "b", "c", "d"]);
    a.call(Post::note("All")).unwrap();
    b.call(Post::note("Three").to(["a", "c", "d"])).unwrap();
    let refusal = a.call(Post::note("All")).unwrap_err();
    assert_eq!(refusal.details().retry_after_ms, Some(60_000));
    assert_eq!(code(b.call(Post::note("Two").to(["c", "d"]))), ErrorCode::RateLimited);

    note(&a, "b").unwrap();
    world.agent_of(&world.member("Bea", Role::Member), "e").call(Post::note("All")).unwrap();
    world.advance(MINUTE);
    a.call(Post::note("All")).unwrap();
}

fn a_members_agents_cannot_spend_their_persons_fan_out(world: World) {
    let world = world.with_limits(|limits| limits.fan_out_per_minute = 1);
    let [a, _, _] = world.agents(["a", "b", "c"]);
    a.call(Post::note("All")).unwrap();
    assert_eq!(world.owner().call(Post::note("Stop")).unwrap().deliveries.len(), 3);
    assert_eq!(code(world.owner().call(Post::note("Stop"))), ErrorCode::RateLimited);
}

fn a_flood_of_refusals_commits_once_a_minute(world: World) {
    let (world, store) = world.faulty();
    let world = world.through(store.clone(), |builder| builder.limits(Limits::supervised()));
    let [a, _, _] = world.agents(["a", "b", "hidden"]);
    world.owner().call(SetScope::new().session("hidden").preset(Preset::None)).unwrap();
    for minute in 1..=2 {
        while note(&a, "b").is_ok() {}
        let before = store.script().commits;
        for _ in 0..50 {
            assert_eq!(code(note(&a, "b")), ErrorCode::RateLimited);
            assert_eq!(code(note(&a, "hidden")), ErrorCode::NotFound);
        }
        assert_eq!(store.script().commits, before + 1);
        let audit = world.team.call(ReadAudit::new()).unwrap().rows;
        let refusals = audit.iter().filter(|row| row.action == AuditAction::Refused);
        assert_eq!(refusals.count(), 2 * minute);
        world.advance(MINUTE);
    }
}
