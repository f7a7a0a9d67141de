use serde_json::json;

use super::*;

on_every_store![
    the_asker_and_the_session_asked_for_are_told_without_subscribing,
    no_tool_and_no_agents_token_can_answer,
    a_question_is_settled_once,
    closing_cancels_a_sessions_questions,
    an_urgent_question_raises_a_push,
    questions_are_bounded_and_listed_for_a_day_once_settled,
];

fn ask() -> AskUser {
    AskUser::new("Drop the column?").options(["Yes", "No"]).recommendation("No")
}

fn the_asker_and_the_session_asked_for_are_told_without_subscribing(world: World) {
    let [lead, w, watcher] = world.agents(["lead", "w", "watcher"]);
    let both = watch(&["w"], &[WatchEvent::QuestionAsked, WatchEvent::QuestionAnswered])
        .digest_minutes(60);
    watcher.call(both.clone()).and(lead.call(both)).unwrap();
    let id = lead.call(ask().session("w")).unwrap().id;
    assert_eq!(lead.call(Inspect::new("w")).unwrap().questions[0].id, id);

    assert_eq!(
        code(world.owner().call(AnswerUserQuestion::new(&id).option("Maybe"))),
        ErrorCode::Invalid
    );
    world.owner().call(AnswerUserQuestion::new(&id).option("2").text("Not yet")).unwrap();
    for session in [&lead, &w] {
        let [notice] = peek(session).try_into().unwrap();
        assert!(
            notice.text.starts_with("question_answered")
                && notice.text.ends_with(r#""No", and "Not yet""#)
        );
    }
    assert_eq!(
        told(&watcher),
        [r#"w question_asked: "Drop the column?""#, r#"w question_answered: "No; Not yet""#]
    );
}

fn no_tool_and_no_agents_token_can_answer(world: World) {
    let tokens = world.team.call(Enrol::new("owner").role(Role::Owner).tokens(true)).unwrap();
    let agents = world.team.with_token(tokens.agent_token.unwrap());
    let person = world.team.with_token(tokens.person_token.unwrap());
    let a = agents.open(conversation("a")).unwrap();
    let id = a.call(ask()).unwrap().id;
    let through_key = person.with_key(a.opened().session_key.as_ref().unwrap());
    for caller in [
        &agents,
        &a,
        &through_key,
        &world.team.as_host(),
        &world.team.unverified_person(MemberId::owner()),
    ] {
        assert_eq!(
            code(caller.call(AnswerUserQuestion::new(&id).text("Yes"))),
            ErrorCode::Forbidden
        );
        assert_eq!(code(caller.call(DismissUserQuestion::new(&id))), ErrorCode::Forbidden);
    }
    let tools = a.with_tools(tools::ToolSet::ALL.iter().copied());
    assert!(
        tools
            .call_tool("relay_ask_user", json!({"operation": "answer", "question_id": id}))
            .is_error()
    );
    assert!(
        tools
            .call_tool(
                "relay_reply",
                json!({"question_id": id, "answer": "Yes", "request_id": "1"})
            )
            .is_error()
    );
    let guest = world.team.person(world.team.call(Enrol::new("guest")).unwrap().member.id);
    assert_eq!(code(guest.call(AnswerUserQuestion::new(&id).text("Yes"))), ErrorCode::NotFound);
    assert_eq!(
        person.call(AnswerUserQuestion::new(id).option("yes")).unwrap().option.as_deref(),
        Some("Yes")
    );
}

fn a_question_is_settled_once(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let owner = world.owner();
    let [answered, dismissed, withdrawn] = [(); 3].map(|()| a.call(ask().session("b")).unwrap().id);
    assert_eq!(code(b.call(WithdrawUserQuestion::new(&withdrawn))), ErrorCode::Forbidden);
    for _ in 0..2 {
        owner.call(AnswerUserQuestion::new(&answered).text("Yes")).unwrap();
        owner.call(DismissUserQuestion::new(&dismissed)).unwrap();
        a.call(WithdrawUserQuestion::new(&withdrawn)).unwrap();
    }
    for id in [&answered, &dismissed, &withdrawn] {
        assert_eq!(code(owner.call(AnswerUserQuestion::new(id).text("No"))), ErrorCode::Conflict);
    }
    assert_eq!(peek(&a).len(), 2);
}

fn closing_cancels_a_sessions_questions(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(ask().session("b")).and(b.call(ask().session("a"))).and(a.call(ask())).unwrap();
    b.call(Close::new()).unwrap();
    let states: Vec<_> = a
        .call(ListUserQuestions::new())
        .unwrap()
        .questions
        .iter()
        .map(|q| q.state.as_str())
        .collect();
    assert_eq!(states, ["pending", "cancelled", "cancelled"]);
}

fn an_urgent_question_raises_a_push(world: World) {
    let a = world.agent("a").with_tools([tools::ToolSet::Attention]);
    for (urgency, pushes) in [("normal", 0), ("now", 1)] {
        let arguments = json!({"operation": "ask", "question": "Deploy?", "options": "[\"Yes\"]", "urgency": urgency});
        assert_eq!(
            a.call_tool("relay_ask_user", arguments).into_result().unwrap()["result"]["options"],
            json!(["Yes"])
        );
        assert_eq!(
            world.team.call(LeaseEffects::new().kinds([EffectKind::Push])).unwrap().effects.len(),
            pushes
        );
    }
}

fn questions_are_bounded_and_listed_for_a_day_once_settled(world: World) {
    let a = world.agent("a");
    let long = |chars: usize| "é".repeat(chars);
    for too_much in [
        AskUser::new(long(501)),
        ask().options(vec!["x"; 9]),
        ask().options([long(121)]),
        ask().detail(long(2_001)),
    ] {
        assert_eq!(code(a.call(too_much)), ErrorCode::Invalid);
    }
    let ids = [(); 20].map(|()| a.call(ask()).unwrap().id);
    assert_eq!(code(a.call(ask())), ErrorCode::Limit);
    world.owner().call(DismissUserQuestion::new(&ids[0])).unwrap();
    for (seconds, listed) in [(DAY - 1, 20), (1, 19)] {
        world.advance(seconds);
        assert_eq!(world.owner().call(ListUserQuestions::new()).unwrap().questions.len(), listed);
    }
}

#[test]
fn only_the_latest_500_settled_questions_are_listed() {
    let world = World::memory();
    let asker = world.agent("asker");
    for nth in 0..510 {
        let question = asker.call(AskUser::new(format!("Number {nth}?"))).unwrap();
        asker.call(WithdrawUserQuestion::new(question.id)).unwrap();
        world.advance(10);
    }
    let listed = world.owner().call(ListUserQuestions::new()).unwrap().questions;
    assert_eq!((listed.len(), listed[0].question.as_str()), (500, "Number 509?"));
}
