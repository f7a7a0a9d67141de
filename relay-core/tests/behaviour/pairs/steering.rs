use super::*;
use crate::teams::supervised;

on_every_store!(
    steering_needs_the_approval_of_a_person_on_the_far_side,
    a_person_answers_a_remote_question_from_their_own_inbox,
    an_answer_that_the_far_side_refuses_is_taken_back,
    a_remote_question_is_pending_only_while_its_relay_lists_it,
    an_update_says_what_it_changed,
    a_remote_sessions_questions_are_read_at_the_full_level,
    a_question_is_asked_and_withdrawn_on_behalf_of_a_remote_session,
    a_session_is_spawned_on_the_other_relay,
    a_relay_without_the_additions_is_sent_none_of_them,
);

fn steering_needs_the_approval_of_a_person_on_the_far_side(world: World) {
    let world = supervised(&world);
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    let retitle = || lead.call(UpdateSession::new("rack/tests").title("Nightly")).unwrap();
    retitle();
    pairing.sync();
    told(&lead, "approval_required");
    let approval = pairing.rack.call(ListApprovals::new()).unwrap().approvals.remove(0);
    assert!(approval.summary.starts_with("laptop/lead wants to update tests"));
    pairing.rack_owner().call(SettleApproval::new(approval.id, true)).unwrap();
    pairing.sync();
    told(&lead, "A person has approved");

    retitle();
    assert!(!lead.call(Archive::new("rack/tests")).unwrap().closed);
    pairing.sync();
    let session = pairing.rack.call(ReadSession::new(tests.id())).unwrap();
    assert_eq!((session.title.as_deref(), session.state), (Some("Nightly"), SessionState::Closed));
}

fn pending(person: &Client) -> Vec<UserQuestion> {
    let mut questions = person.call(ListUserQuestions::new()).unwrap().questions;
    questions.retain(|question| question.state == UserQuestionState::Pending);
    questions
}

fn a_person_answers_a_remote_question_from_their_own_inbox(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    tests.call(AskUser::new("Deploy?").options(["Now", "Tonight"])).unwrap();
    let withdrawn = tests.call(AskUser::new("Never mind?")).unwrap();
    pairing.sync();
    assert_eq!((pending(&world.owner()).len(), pending(&lead).len()), (2, 0));
    tests.call(WithdrawUserQuestion::new(withdrawn.id)).unwrap();
    pairing.sync();
    let [question] = &pending(&world.owner())[..] else { panic!() };

    let answer = AnswerUserQuestion::new(&question.id).option("tonight").text("After ten");
    assert_eq!(code(lead.call(answer.clone())), ErrorCode::Forbidden);
    world.owner().call(answer).unwrap();
    pairing.sync();
    told(&tests, r#"by a person at the paired relay laptop: "Tonight", and "After ten""#);
    assert_eq!(pending(&world.owner()).len() + pending(&pairing.rack_owner()).len(), 0);
}

fn an_answer_that_the_far_side_refuses_is_taken_back(world: World) {
    let (pairing, _lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    tests.call(AskUser::new("Deploy?")).unwrap();
    pairing.sync();
    pairing.rack.call(SetPair::new("laptop", PairLevel::Prompt)).unwrap();
    let dismiss = DismissUserQuestion::new(&pending(&world.owner())[0].id);
    world.owner().call(dismiss.clone()).unwrap();
    pairing.sync();
    told(&world.owner(), "refused your answer to a question");
    assert_eq!((pending(&world.owner()).len(), peek(&tests)), (1, vec![]));
    refused(world.owner().call(dismiss), ErrorCode::Forbidden, "this needs full");
}

fn a_remote_question_is_pending_only_while_its_relay_lists_it(world: World) {
    let (pairing, _lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    tests.call(AskUser::new("Deploy?")).unwrap();
    for (preset, count) in [(Preset::Open, 1), (Preset::None, 0), (Preset::Open, 1)] {
        tests.call(SetScope::new().preset(preset)).unwrap();
        pairing.sync();
        assert_eq!(pending(&world.owner()).len(), count);
    }
    tests.call(SetScope::new().preset(Preset::None)).unwrap();
    world.owner().call(DismissUserQuestion::new(&pending(&world.owner())[0].id)).unwrap();
    pairing.sync();
    told(&world.owner(), "not_found");
    assert_eq!((pending(&world.owner()).len(), pending(&pairing.rack_owner()).len()), (0, 1));
}

fn an_update_says_what_it_changed(world: World) {
    let (pairing, lead, _tests) = Pairing::with_agents(&world, PairLevel::Full);
    for changed in ["changed effort, title", "changed nothing"] {
        let update = UpdateSession::new("rack/tests").title("Nightly").effort("high");
        assert!(lead.call(update).unwrap().forwarded);
        pairing.sync();
        told(&lead, changed);
    }
}

fn a_remote_sessions_questions_are_read_at_the_full_level(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    tests.call(AskUser::new("Deploy?")).unwrap();
    for (level, shown) in [(PairLevel::Full, 1), (PairLevel::Prompt, 0)] {
        pairing.rack.call(SetPair::new("laptop", level)).unwrap();
        pairing.sync();
        assert_eq!(lead.call(Inspect::new("rack/tests")).unwrap().questions.len(), shown);
    }
}

fn a_question_is_asked_and_withdrawn_on_behalf_of_a_remote_session(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    let ask = |text: &str| lead.call(AskUser::new(text).session("rack/tests"));
    ask("Deploy?").unwrap();
    let needless = ask("Never mind?").unwrap();
    pairing.sync();
    assert_eq!((pending(&lead).len(), pending(&tests).len()), (2, 2));
    lead.call(WithdrawUserQuestion::new(needless.id)).unwrap();
    pairing.sync();
    let [question] = &pending(&pairing.rack_owner())[..] else { panic!() };
    pairing.rack_owner().call(AnswerUserQuestion::new(&question.id).text("Tonight")).unwrap();
    pairing.sync();
    told(&tests, "Tonight");
    told(&lead, "Tonight");
    assert_eq!(pending(&lead), []);

    pairing.rack.call(SetPair::new("laptop", PairLevel::Prompt)).unwrap();
    ask("Too late?").unwrap();
    pairing.sync();
    told(&lead, "refused your question");
    assert_eq!((pending(&lead), pending(&tests)), (vec![], vec![]));
    refused(ask("And now?"), ErrorCode::Forbidden, "this needs full");
}

fn a_session_is_spawned_on_the_other_relay(world: World) {
    let (pairing, lead, _tests) = Pairing::with_agents(&world, PairLevel::Full);
    let spawn = || Spawn::new("Run the suite").relay("rack").title("Nightly");
    let never = lead.call(spawn()).unwrap();
    pairing.sync();
    assert!(read(&lead)[0].contains("spawning is off"));
    let state = pairing.laptop.call(ReadSession::new(&never.session_id)).unwrap().state;
    assert_eq!(state, SessionState::Closed);
    refused(lead.call(spawn().group("night")), ErrorCode::Invalid, "cannot cross");

    pairing.rack.call(Configure::new().spawning(true)).unwrap();
    let spawned = lead.call(spawn()).unwrap();
    pairing.sync();
    let lease = LeaseEffects::new().kinds([EffectKind::Launch]);
    let launch = pairing.rack.call(lease).unwrap().effects.remove(0).launch.unwrap();
    assert_eq!(launch.profile.title.as_deref(), Some("Nightly"));
    let child = pairing.rack.open(conversation("child").grant(launch.grant)).unwrap();
    told(&child, "Run the suite");
    note(&child, "laptop/lead", "Green").unwrap();
    pairing.sync();
    told(&lead, "Green");
    let seen = lead.call(ReadSession::new(&spawned.session_id)).unwrap();
    assert_eq!(
        (seen.handle.as_str(), seen.paired_parent_id.as_ref()),
        ("rack/child", Some(lead.id()))
    );
    refused(child.call(Spawn::new("More").relay("laptop")), ErrorCode::Forbidden, "cannot spawn");
}

fn a_relay_without_the_additions_is_sent_none_of_them(world: World) {
    let (pairing, lead, _tests) = Pairing::with_agents(&world, PairLevel::Full);
    let reply = pairing.rack_takes(&pairing.laptops_batch()).unwrap().batch;
    pairing.laptop_takes(Some(&reply.replace(r#""additions":1,"#, ""))).unwrap();
    let words = "earlier release";
    refused(lead.call(Spawn::new("Go").relay("rack")), ErrorCode::Forbidden, words);
    refused(lead.call(AskUser::new("Go?").session("rack/tests")), ErrorCode::Forbidden, words);
    refused(lead.call(Subscribe::new().sessions(["rack/*"])), ErrorCode::Forbidden, words);
    lead.call(Subscribe::new().sessions(["rack/tests"])).unwrap();
    let batch = pairing.laptops_batch();
    assert!(batch.contains("turn_end") && !batch.contains("session_lost"), "{batch}");
}
