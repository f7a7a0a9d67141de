use super::*;

on_every_store![
    a_prompt_after_an_exit_launches_the_session_again_with_its_new_model,
    a_conversation_that_is_resumed_keeps_its_generation,
    a_prompt_that_the_process_did_not_stay_for_is_good_for_one_launch,
    a_launch_that_fails_the_second_time_keeps_the_session_and_its_mail,
    nothing_is_launched_again_unless_it_may_be,
    a_launch_again_takes_one_of_its_creators_slots,
    a_late_report_from_the_host_does_not_call_a_launch_off,
];

/// A lead, and a worker of its own that has read its prompt.
fn team(world: &World) -> (SessionClient, SessionClient) {
    allow_spawning(world);
    let lead = world.agent("lead");
    lead.call(Spawn::new("Go").provider("fast")).unwrap();
    let grant = launches(world).remove(0).launch.unwrap().grant;
    let worker = world.team.open(Open::new("codex", "first").grant(grant)).unwrap();
    worker.call(Check::new()).unwrap();
    (lead, worker)
}

fn launches(world: &World) -> Vec<Effect> {
    world.team.call(LeaseEffects::new().kinds([EffectKind::Launch])).unwrap().effects
}

fn exit(world: &World, worker: &SessionClient) {
    world.team.call(ReportExit::new(worker.id())).unwrap();
}

fn state(world: &World, worker: &SessionClient) -> SessionState {
    world.team.call(ReadSession::new(worker.id())).unwrap().state
}

fn a_prompt_after_an_exit_launches_the_session_again_with_its_new_model(world: World) {
    let (lead, worker) = team(&world);
    exit(&world, &worker);
    lead.call(UpdateSession::new(worker.id()).model("large")).unwrap();
    for text in ["More", "And more"] {
        let sent = lead.call(Prompt::new(worker.id(), text)).unwrap();
        assert_eq!(sent.deliveries[0].reach, Reach::Starting);
    }
    // The host may say twice that the first process has exited.
    exit(&world, &worker);

    let [effect] = launches(&world).try_into().unwrap();
    let launch = effect.launch.unwrap();
    assert_eq!((effect.harness.as_str(), launch.profile.model.as_deref()), ("fast", Some("large")));
    let again = world.team.open(Open::new("codex", "second").grant(launch.grant)).unwrap();
    assert_eq!(again.id(), worker.id());
    assert_eq!(crate::shorthand::texts_of(&peek(&again)), ["More", "And more"]);
    assert_eq!(code(worker.call(Check::new())), ErrorCode::StaleGeneration);

    exit(&world, &again);
    assert_eq!(peek(&lead).iter().filter(|told| told.text.contains("has exited")).count(), 2);
    lead.call(Prompt::new(worker.id(), "A third time")).unwrap();
    assert_eq!(launches(&world).len(), 1);
}

fn a_conversation_that_is_resumed_keeps_its_generation(world: World) {
    let (lead, worker) = team(&world);
    for opens_with_its_grant in [true, false] {
        exit(&world, &worker);
        lead.call(Prompt::new(worker.id(), "More")).unwrap();
        let grant = launches(&world).remove(0).launch.unwrap().grant;
        if opens_with_its_grant {
            world.team.open(Open::new("codex", "first").grant(&grant)).unwrap();
        }
        worker.call(Check::new()).unwrap();
        assert_eq!(state(&world, &worker), SessionState::Open);
        let thief = world.team.open(Open::new("codex", "thief").grant(grant));
        assert_eq!(code(thief), ErrorCode::Unauthenticated);
    }
}

fn a_prompt_that_the_process_did_not_stay_for_is_good_for_one_launch(world: World) {
    let (lead, worker) = team(&world);
    lead.call(Prompt::new(worker.id(), "More")).unwrap();
    assert_eq!(launches(&world), []);
    exit(&world, &worker);
    let again = launch(&world, "second");
    exit(&world, &again);
    assert_eq!(launches(&world), []);

    lead.call(Prompt::new(worker.id(), "Once more")).unwrap();
    let third = launch(&world, "third");
    lead.call(Prompt::new(worker.id(), "This one is read")).unwrap();
    third.call(Check::new()).unwrap();
    exit(&world, &third);
    assert_eq!(launches(&world), []);
}

fn a_launch_that_fails_the_second_time_keeps_the_session_and_its_mail(world: World) {
    let (lead, worker) = team(&world);
    exit(&world, &worker);
    for cause in ["could not be launched", "exited without joining", "never joined"] {
        lead.call(Check::new()).unwrap();
        lead.call(Prompt::new(worker.id(), cause)).unwrap();
        let [effect] = launches(&world).try_into().unwrap();
        let failed = cause == "could not be launched";
        let outcome = if failed { EffectOutcome::Failed } else { EffectOutcome::Done };
        world.team.call(effect.report(outcome)).unwrap();
        if cause == "exited without joining" {
            exit(&world, &worker);
        }
        world.run_for(11 * 60);
        assert!(peek(&lead)[0].text.contains(cause), "{cause}");
        assert_eq!(state(&world, &worker), SessionState::Away);
        let late = Open::new("codex", "late").grant(effect.launch.unwrap().grant);
        assert_eq!(code(world.team.open(late)), ErrorCode::Unauthenticated);
    }
    assert_eq!(peek(&worker).len(), 3);
}

fn nothing_is_launched_again_unless_it_may_be(world: World) {
    let (lead, worker) = team(&world);
    exit(&world, &worker);
    note(&lead, worker.id().as_str()).unwrap();
    let guest = world.agent_of(&world.member("Bo", Role::Member), "guest");
    guest.call(Prompt::new(worker.id(), "For another member")).unwrap();
    world.owner().call(Configure::new().spawning(false)).unwrap();
    lead.call(Prompt::new(worker.id(), "With spawning off")).unwrap();
    allow_spawning(&world);

    let heir = Open::new("codex", "heir").handover(Handover::new(worker.id(), 0));
    world.team.open(heir).unwrap().call(Leave::new().ended(true)).unwrap();
    lead.call(Prompt::new(worker.id(), "After a handover")).unwrap();
    exit(&world, &worker);
    assert_eq!(launches(&world), []);
}

fn a_launch_again_takes_one_of_its_creators_slots(world: World) {
    let world = world.with_limits(|limits| limits.working_spawns = 1);
    let (lead, worker) = team(&world);
    exit(&world, &worker);
    lead.call(Spawn::new("Go")).unwrap();
    assert_eq!(code(world.owner().call(Prompt::new(worker.id(), "More"))), ErrorCode::Limit);
}

fn a_late_report_from_the_host_does_not_call_a_launch_off(world: World) {
    let (lead, worker) = team(&world);
    exit(&world, &worker);
    lead.call(Prompt::new(worker.id(), "More")).unwrap();
    for happening in [Happening::Progress, Happening::TurnEnded] {
        world.team.call(Report::new(happening).session(worker.id())).unwrap();
    }
    assert_eq!((state(&world, &worker), launches(&world).len()), (SessionState::Starting, 1));
}
