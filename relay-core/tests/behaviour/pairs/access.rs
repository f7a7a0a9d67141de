use super::*;

on_every_store!(
    only_the_owner_pairs_and_only_the_host_exchanges,
    a_locked_pair_shows_nothing_and_says_so,
    a_person_unlocks_a_pair_by_naming_it_in_that_conversation,
    a_session_may_always_answer_whoever_prompted_it,
    a_level_too_low_is_refused_on_both_sides,
    a_chain_crosses_at_most_twice_until_a_person_speaks,
    either_side_revokes_and_both_learn_of_it,
    nothing_passes_through_to_a_third_relay,
    a_silent_relay_is_down_after_a_minute,
    the_key_of_a_revoked_pair_cannot_end_its_successor,
);

fn only_the_owner_pairs_and_only_the_host_exchanges(world: World) {
    let (pairing, lead, _) = Pairing::with_agents(&world, PairLevel::Prompt);
    assert_eq!(code(lead.call(SetPair::new("other", PairLevel::Full))), ErrorCode::Forbidden);
    assert_eq!(code(lead.call(RevokePair::new("rack"))), ErrorCode::Forbidden);
    assert_eq!(code(lead.call(ListPairs::new())), ErrorCode::Forbidden);
    assert_eq!(code(lead.call(UnlockPair::new("rack", "lead"))), ErrorCode::Forbidden);
    assert_eq!(code(world.owner().call(Exchange::new().relay("rack"))), ErrorCode::Forbidden);
    assert_eq!(code(world.team.call(SetPair::new("a/b", PairLevel::Read))), ErrorCode::Invalid);
    let as_token = pairing.rack.with_token(&pairing.key).call(Identify::new());
    assert_eq!(code(as_token), ErrorCode::Unauthenticated);

    let mut export = Vec::new();
    block_on(pairing.rack.as_async().export(&mut export)).unwrap();
    assert!(!String::from_utf8(export).unwrap().contains(pairing.key.expose()));
    pairing.rack.call(SetPair::new("laptop", PairLevel::Prompt).key(true)).unwrap();
    refused(pairing.rack_takes(&pairing.laptops_batch()), ErrorCode::Unauthenticated, "replaced");
}

fn a_locked_pair_shows_nothing_and_says_so(world: World) {
    let (pairing, lead, _) = Pairing::with_agents(&world, PairLevel::Prompt);
    pairing.laptop.call(UnlockPair::new("rack", "lead").lock(true)).unwrap();
    assert_eq!(handles(&lead), [""; 0]);
    let [real, made_up] =
        ["rack/tests", "rack/nobody"].map(|to| note(&lead, to, "Hi").unwrap_err());
    assert_eq!(real, made_up);
    refused(Err::<(), _>(real), ErrorCode::Forbidden, "the pair with rack is locked");
    refused(lead.call(ReadSession::new("rack/tests")), ErrorCode::Forbidden, "locked");
    refused(lead.call(Subscribe::new().sessions(["rack/tests"])), ErrorCode::Forbidden, "locked");
    assert_eq!(note(&lead, "rack-tests", "Hi").unwrap_err().details().suggestions, [""; 0]);
    assert_eq!(handles(&world.owner()), ["lead", "rack/tests"]);
}

fn a_person_unlocks_a_pair_by_naming_it_in_that_conversation(world: World) {
    let (_pairing, lead, _) = Pairing::with_agents(&world, PairLevel::Prompt);
    let [prompted, written_to] = world.agents(["prompted", "written-to"]);
    note(&lead, "prompted", "Use rack").unwrap();
    prompted.call(Report::new(Happening::UserPrompt).text("Stay on track")).unwrap();
    assert_eq!(code(note(&prompted, "rack/tests", "Hi")), ErrorCode::Forbidden);

    prompted.call(Report::new(Happening::UserPrompt).text("Ask the agent on Rack.")).unwrap();
    note(&prompted, "rack/tests", "Hi").unwrap();
    note(&world.owner(), "written-to", "rack/tests knows").unwrap();
    note(&written_to, "rack/tests", "Hi").unwrap();

    let successor =
        world.team.open(Open::new("test", "next").handover(Handover::new("prompted", 0))).unwrap();
    assert_eq!(code(note(&successor, "rack/tests", "Hi")), ErrorCode::Forbidden);
}

fn a_session_may_always_answer_whoever_prompted_it(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    world.agent("bystander");
    lead.call(Prompt::new("rack/tests", "Run the suite")).unwrap();
    pairing.sync();
    assert_eq!(peek(&tests)[0].kind, MessageKind::Prompt);
    note(&tests, "laptop/lead", "All green").unwrap();
    refused(note(&tests, "laptop/bystander", "Hi"), ErrorCode::Forbidden, "locked");
    refused(tests.call(Prompt::new("laptop/lead", "Now you")), ErrorCode::Forbidden, "locked");
    pairing.sync();
    assert_eq!(read(&lead), ["All green"]);
}

fn a_level_too_low_is_refused_on_both_sides(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    refused(
        lead.call(Stop::new("rack/tests")),
        ErrorCode::Forbidden,
        "level prompt, and this needs full",
    );
    pairing.rack.call(SetPair::new("laptop", PairLevel::Read)).unwrap();
    note(&lead, "rack/tests", "Before it knows").unwrap();
    pairing.sync();
    told(&lead, "level read, and this needs prompt");
    assert_eq!(peek(&tests), []);
    refused(
        note(&lead, "rack/tests", "After"),
        ErrorCode::Forbidden,
        "rack grants this pair the level read",
    );
}

fn a_chain_crosses_at_most_twice_until_a_person_speaks(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    pairing.laptop.call(SetPair::new("rack", PairLevel::Prompt)).unwrap();
    pairing.rack.call(UnlockPair::new("laptop", "tests")).unwrap();
    let second = pairing.unlocked("second");
    let third = pairing.unlocked("third");
    pairing.on_rack("deploy");
    note(&lead, "rack/tests", "One").unwrap();
    pairing.sync();
    note(&tests, "laptop/second", "Two").unwrap();
    pairing.sync();
    refused(
        note(&second, "rack/deploy", "Three"),
        ErrorCode::Limit,
        "crossed between relays 2 times",
    );
    note(&second, "third", "You try").unwrap();
    assert_eq!(code(note(&third, "rack/deploy", "Three")), ErrorCode::Limit);

    note(&second, "rack/tests", "A reply is no further").unwrap();
    second.call(Report::new(Happening::UserPrompt)).unwrap();
    note(&second, "rack/deploy", "One again").unwrap();
}

fn either_side_revokes_and_both_learn_of_it(world: World) {
    let (pairing, lead, _) = Pairing::with_agents(&world, PairLevel::Prompt);
    note(&lead, "rack/tests", "Too late").unwrap();
    pairing.rack.call(RevokePair::new("laptop")).unwrap();
    let failure = pairing.rack_takes(&pairing.laptops_batch()).unwrap_err();
    refused(Err::<(), _>(failure.clone()), ErrorCode::Unauthenticated, "was revoked");
    pairing.laptop.call(Exchange::new().relay("rack").failure(failure)).unwrap();
    told(&lead, "before it confirmed 1 of your messages");
    refused(note(&lead, "rack/tests", "Hi"), ErrorCode::Closed, "the pair with rack was revoked");

    let again = Pairing::new(&world, PairLevel::Prompt);
    again.sync();
    refused(pairing.rack_takes(&again.laptops_batch()), ErrorCode::Unauthenticated, "was revoked");
    refused(note(&lead, "rack/tests", "Hi"), ErrorCode::Forbidden, "locked");
    note(&world.owner(), "rack/tests", "Hi").unwrap();
    again.laptop.call(RevokePair::new("rack")).unwrap();
    again.rack_takes(&again.laptops_batch()).unwrap();
    let problem = Pairing::pair(&again.rack).problem;
    assert_eq!(problem.as_deref(), Some("the pair was revoked by the other relay"));
}

fn nothing_passes_through_to_a_third_relay(world: World) {
    let (pairing, _lead, _tests) = Pairing::with_agents(&world, PairLevel::Full);
    let key =
        pairing.rack.call(SetPair::new("desk", PairLevel::Full).key(true)).unwrap().key.unwrap();
    let batch = pairing.rack.call(Exchange::new().key(key)).unwrap().batch;
    assert!(batch.contains("tests") && !batch.contains("lead"), "{batch}");
}

fn a_silent_relay_is_down_after_a_minute(world: World) {
    let pairing = Pairing::new(&world, PairLevel::Prompt);
    let lead = pairing.unlocked("lead");
    let tests = pairing.on_rack("tests");
    refused(note(&lead, "rack/tests", "Hi"), ErrorCode::NotFound, "has not been reached yet");
    pairing.sync();
    world.advance(59);
    assert_eq!(Pairing::pair(&pairing.laptop).state, PairState::Up);
    world.advance(1);
    let failure = Error::new(ErrorCode::Unavailable, "no route");
    pairing.laptop.call(Exchange::new().relay("rack").failure(failure)).unwrap();
    let pair = Pairing::pair(&pairing.laptop);
    assert_eq!(
        (pair.state, pair.problem.as_deref()),
        (PairState::Down, Some("unavailable: no route"))
    );
    assert_eq!(code(lead.call(Ask::new("rack/tests", "Now?").live(true))), ErrorCode::NotLive);
    assert_eq!(note(&lead, "rack/tests", "Later").unwrap().deliveries[0].reach, Reach::Offline);

    pairing.sync();
    let pair = Pairing::pair(&pairing.laptop);
    assert_eq!(
        (pair.state, pair.problem, read(&tests)),
        (PairState::Up, None, vec!["Later".to_owned()])
    );
    assert_eq!(lead.call(ReadSession::new("rack/tests")).unwrap().presence, Presence::Online);
}

fn the_key_of_a_revoked_pair_cannot_end_its_successor(world: World) {
    let (pairing, _lead, _tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    pairing
        .laptop
        .call(RevokePair::new("rack"))
        .and(pairing.rack.call(RevokePair::new("laptop")))
        .unwrap();
    pairing.laptop.call(SetPair::new("rack", PairLevel::Read)).unwrap();
    let failure = pairing.rack_takes(&pairing.laptops_batch()).unwrap_err();
    let after = pairing.laptop.call(Exchange::new().relay("rack").failure(failure)).unwrap();
    assert_eq!(after.state, PairState::Waiting);
}
