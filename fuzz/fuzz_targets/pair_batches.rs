//! Whatever a paired relay sends, nothing panics and the workspace stays sound.
#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use relay_core::{blocking::Workspace, *};
use relay_fuzz::{Fixture, damage};

fn exchange(to: &Workspace, from: &str, batch: Option<String>) -> Option<String> {
    let mut exchange = Exchange::new().relay(from);
    exchange.batch = batch;
    to.call(exchange).ok().map(|ours| ours.batch)
}

fn run(mut input: Unstructured<'_>) -> Result<()> {
    let fixture = Fixture::new();
    let near = &fixture.team;
    let far = &fixture.relay.workspace("far").unwrap();
    near.call(SetPair::new("far", PairLevel::Full)).unwrap();
    far.call(SetPair::new("near", PairLevel::Full)).unwrap();
    let cy = far.open(Open::new("fuzz", "cy").handle("cy")).unwrap();
    far.call(UnlockPair::new("near", "cy")).unwrap();
    near.call(UnlockPair::new("far", "ana")).unwrap();
    let roster = exchange(near, "far", exchange(far, "near", None));
    exchange(far, "near", roster);

    let ana = &fixture.agents[0];
    ana.call(Ask::new("far/cy", "Well?")).unwrap();
    ana.call(Subscribe::new().sessions(["far/cy"])).unwrap();
    exchange(far, "near", exchange(near, "far", None));
    let question = cy.call(Check::new()).unwrap().inbox.messages.remove(0).id;
    let requests: [Request; _] = [
        Answer::new(question, "Yes").into(),
        Post::decision("Tabs").to(["near/ben"]).into(),
        Subscribe::new().sessions(["near/ben"]).into(),
        Link::new("near/ana").into(),
        Report::new(Happening::Error).into(),
        AskUser::new("May I?").into(),
        UpdateSession::new("near/ben").group("Crew").into(),
        Archive::new("near/ben").into(),
    ];
    requests.into_iter().for_each(|request| drop(cy.call(request).unwrap()));

    let mut batch = exchange(far, "near", None).unwrap();
    for _ in 0..input.int_in_range(1..=3)? {
        batch = damage(&mut input, &batch, &fixture.known)?;
    }
    exchange(near, "far", Some(batch));
    fixture.advance(input.int_in_range(0..=2)?);
    if input.arbitrary()? {
        near.call(RevokePair::new("far")).unwrap();
    }
    fixture.exercise();
    assert_eq!(near.doctor().unwrap().problems, []);
    Ok(())
}

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    _ = run(Unstructured::new(data));
});
