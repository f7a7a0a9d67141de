use super::*;
use crate::teams::supervised;

on_every_store!(
    steering_needs_the_approval_of_a_person_on_the_far_side,
    a_person_answers_a_remote_question_from_their_own_inbox,
    an_answer_that_the_far_side_refuses_is_taken_back,
    a_remote_question_is_pending_only_while_its_relay_lists_it,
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
