//! The host's veto, and the names in a typed caller's errors.

use std::sync::{Arc, Mutex};

use relay_core::{
    host::{Action, Proposal},
    *,
};
use serde_json::json;

use crate::{shorthand::*, world::*};

on_every_store![
    a_guard_can_refuse_each_kind_of_act_and_nothing_is_left,
    a_guard_sees_who_to_whom_and_what_after_redaction,
    a_retry_of_what_was_allowed_is_not_put_to_the_guard,
];

fn refusing(world: &World, word: &'static str) -> World {
    let guard = move |proposal: &Proposal<'_>| match format!("{:?}", proposal.action).contains(word)
    {
        true => Err("not that; ask Ana".to_owned()),
        false => Ok(()),
    };
    world.with(|builder| builder.guard(guard))
}

fn a_guard_can_refuse_each_kind_of_act_and_nothing_is_left(world: World) {
    world.team.call(Configure::new().spawning(true)).unwrap();
    let [a, b, _c] = world.agents(["a", "b", "c"]);
    let question = b.call(Ask::new("a", "Well?")).unwrap().message_id;
    let task = a.call(CreateTask::new("b", "BANNED", "Done", "Please")).unwrap().task;
    let banned = a.call(AddJob::new("Port it").resources(["BANNED"])).unwrap().job.id;

    let job = a.call(AddJob::new("Test it").queue("tests")).unwrap().job.id;
    a.call(TakeJob::new().queue("tests")).unwrap();

    let a = refusing(&world, "BANNED").agent("a");
    let before = world.dump();
    let acts: [Request; 17] = [
        EditJob::new(&job).title("BANNED").into(),
        ApplyPlan::new()
            .jobs([AddJob::new("Fine").key("a"), AddJob::new("BANNED").key("b")])
            .into(),
        StepJob::new(&job, 1, JobStep::Release).note("BANNED").into(),
        DecideJob::new(&job, JobDecision::Cancel).note("BANNED").into(),
        Post::note("BANNED").into(),
        Post::note("Hi").to(["b"]).data(json!({"a": "BANNED"})).into(),
        Ask::new("b", "BANNED").into(),
        Answer::new(question, "BANNED").into(),
        Prompt::new("b", "BANNED").into(),
        CreateSchedule::new("BANNED").every_minutes(60).session("b").into(),
        CreateTask::new("b", "BANNED", "Done", "Please").into(),
        ReassignTask::new(&task.id, task.version, "c", "Yours").into(),
        task.step(Step::Cancel, "BANNED").into(),
        AddJob::new("BANNED").into(),
        AcquireClaim::new("BANNED").into(),
        TakeJob::new().job_id(banned).into(),
        Spawn::new("Go").title("BANNED").into(),
    ];
    for act in acts {
        let error = a.call(act.clone()).unwrap_err();
        assert!(
            error.code() == ErrorCode::Forbidden && error.message().ends_with("ask Ana"),
            "{act:?}: {error}"
        );
    }
    assert_eq!(world.dump(), before);
    send_note(&a, "b", "Allowed");
}

fn a_guard_sees_who_to_whom_and_what_after_redaction(world: World) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = seen.clone();
    let guard = move |proposal: &Proposal<'_>| {
        let Action::Message { text, .. } = proposal.action else { return Ok(()) };
        let mut to: Vec<_> = proposal.to.iter().map(|to| to.handle.as_str()).collect();
        to.retain(|handle| *handle != "owner");
        to.sort();
        let from = proposal.from.unwrap().handle;
        log.lock().unwrap().push(format!(
            "{} {} {from} {to:?} {text}",
            proposal.workspace,
            proposal.request.name()
        ));
        Ok(())
    };
    let world = world.with(|builder| {
        builder
            .guard(guard)
            .redactor(|text: &str| text.contains("hunter2").then(|| "[gone]".into()))
    });
    let [a, ..] = world.agents(["a", "b", "c"]);
    a.call(Post::note("It is hunter2")).unwrap();
    assert_eq!(*seen.lock().unwrap(), [r#"shop post a ["b", "c"] [gone]"#]);
}

fn a_retry_of_what_was_allowed_is_not_put_to_the_guard(world: World) {
    let note = Post::note("BANNED").request_id("1");
    let sent = world.agent("a").call(note.clone()).unwrap();
    assert_eq!(refusing(&world, "BANNED").agent("a").call(note).unwrap(), sent);
}

#[test]
fn an_error_names_the_field_as_its_caller_wrote_it() {
    let world = World::memory();
    let a = world.agent("a");
    let long = "x".repeat(9_000);
    let named = |error: Error| {
        (
            error.message().split(' ').next().unwrap().to_owned(),
            error.details().field.clone().unwrap(),
        )
    };
    let errors = [
        world.team.open(conversation("b").focus(&long)).unwrap_err(),
        world.team.open(conversation("b").checkout(&long)).unwrap_err(),
        world.team.attach(Open::unbound("test")).unwrap_err(),
        a.call(ReadMessage::new(long.as_str())).unwrap_err(),
        a.call(Ask::new("a", "Me?")).unwrap_err(),
        a.wait_for_answer(long.as_str(), std::time::Duration::ZERO).unwrap_err(),
        a.call(Request::from(Check::new().focus(&long))).unwrap_err(),
        a.call_tool("relay_check", json!({"task": long})).into_result().unwrap_err(),
    ];
    let expected = [
        ("focus", "task"),
        ("checkout", "workspace"),
        ("native_id", "native_session_id"),
        ("message_id", "event_id"),
        ("to", "target_session_id"),
        ("question_id", "event_id"),
        ("task", "task"),
        ("task", "task"),
    ];
    assert_eq!(
        errors.map(named),
        expected.map(|(said, field)| (said.to_owned(), field.to_owned()))
    );
}
