use relay_core::*;
use serde_json::json;

use crate::{secrets::PASTED, shorthand::*, tools::run, world::*};

on_every_store![
    data_comes_back_as_the_same_value_from_everything_that_takes_it,
    a_secret_in_a_string_is_redacted_there_and_nothing_else_changes,
    data_takes_16_kib,
    large_data_does_not_keep_a_message_out_of_the_inbox,
    the_tools_pass_data_on,
];

fn awkward() -> Data {
    json!({
        "numbers": [u64::MAX, i64::MIN, 0.1, 1e300, 5e-324, 1.0, 2.638344616030823e-256],
        "text": "\0\u{1b}[1m\r\n\"\\ 語 🦀 \u{2028}",
        "": [null, true, {}, []],
    })
}

fn data_comes_back_as_the_same_value_from_everything_that_takes_it(world: World) {
    let a = world.team.open(conversation("a").data(awkward())).unwrap();
    let b = world.agent("b");
    let question = a.call(Ask::new("b", "Well?").data(awkward())).unwrap().message_id;
    let messages = [
        b.call(Answer::new(&question, "Yes").data(awkward())).unwrap().message_id,
        a.call(Post::note("So").to(["b"]).data(awkward())).unwrap().message_id,
        question,
    ];
    let task = a.call(CreateTask::new("b", "o", "c", "n").data(awkward())).unwrap().task;
    b.call(task.step(Step::Accept, "On it").data(awkward())).unwrap();
    a.call(AddJob::new("Work").data(awkward())).unwrap();
    let job = b.call(TakeJob::new()).unwrap().job.unwrap();
    b.call(job.submit("Done").data(awkward())).unwrap();

    let later = world.restarted();
    let mut found = vec![later.session("a").data];
    found.extend(messages.map(|id| later.team.call(ReadMessage::new(id)).unwrap().message.data));
    let history = later.team.call(ReadTask::new(task.id)).unwrap().history;
    found.extend(history.into_iter().map(|step| step.data));
    let job = later.team.call(ReadJob::new(job.id)).unwrap().job;
    found.extend([job.data, job.output]);
    assert_eq!(found, vec![Some(awkward()); 8]);
}

fn a_secret_in_a_string_is_redacted_there_and_nothing_else_changes(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let data = json!({"env": [format!("use {PASTED} here"), 7], "port": 80});
    assert!(a.call(Post::note("So").to(["b"]).data(data)).unwrap().redacted);
    assert_eq!(peek(&b)[0].data, Some(json!({"env": ["use [redacted] here", 7], "port": 80})));
    assert!(!world.dump().contains(PASTED));
}

fn data_takes_16_kib(world: World) {
    let a = world.agent("a");
    let post = |data: Data| a.call(Post::note("So").data(data));
    post(json!("x".repeat(16 * 1024 - 2))).unwrap();
    assert_eq!(field(post(json!("x".repeat(16 * 1024 - 1)))), "data");
    assert_eq!(field(post((0..25).fold(json!(1), |inner, _| json!([inner])))), "data");
}

fn large_data_does_not_keep_a_message_out_of_the_inbox(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let data = json!("x".repeat(16_000));
    a.call(Post::note("So").to(["b"]).data(data.clone())).unwrap();
    let [shown] = read_inbox(&b).messages.try_into().unwrap();
    assert_eq!((shown.text.as_str(), shown.truncated, shown.data), ("So", true, None));
    assert_eq!(b.call(ReadMessage::new(shown.id)).unwrap().message.data, Some(data));
}

fn the_tools_pass_data_on(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let note =
        json!({"operation": "note", "to": "b", "text": "So", "data": awkward(), "request_id": "1"});
    run(&a, "relay_send", note);
    assert_eq!(run(&b, "relay_check", json!({}))["inbox"]["messages"][0]["data"], awkward());
}

#[test]
fn data_nests_24_deep_in_objects_as_in_lists() {
    let agent = World::memory().agent("a");
    for wrap in [|inner| json!([inner]), |inner| json!({"a": inner})] {
        let nested = |depth| (0..depth).fold(json!(1), |inner: Data, _| wrap(inner));
        agent.call(Post::note("Deep").data(nested(24))).unwrap();
        assert_eq!(field(agent.call(Post::note("Too deep").data(nested(25)))), "data");
    }
}
