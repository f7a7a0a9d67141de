use std::time::Duration;

use super::*;

on_every_store!(
    a_question_its_receipts_and_its_answer_cross,
    lost_repeated_and_late_batches_deliver_once_and_in_order,
    a_backlog_waits_for_the_rate_guard_and_loses_nothing,
    the_receiver_applies_its_own_scope_and_says_why,
    a_withdrawn_or_expired_question_leaves_the_remote_inbox,
    a_remote_person_is_never_taken_for_one,
    the_room_and_tasks_stay_on_their_own_relay,
    a_full_outbox_refuses_at_once,
    pruning_takes_a_remote_message_with_its_trace,
    dialling_carries_mail_both_ways_until_the_pair_is_revoked,
    an_answer_that_was_refused_can_be_sent_again,
    what_fits_goes_in_one_batch_that_promises_no_more,
    a_retention_keeps_the_sessions_that_a_silent_relay_last_listed,
);

fn state(asker: &Client, sent: &Sent) -> ReceiptState {
    asker.call(ReadMessage::new(&sent.message_id)).unwrap().receipts[0].state
}

fn a_question_its_receipts_and_its_answer_cross(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let found = lead.call(Discover::new()).unwrap().exactly_one().unwrap();
    assert_eq!((found.handle.as_str(), found.relay.as_deref()), ("rack/tests", Some("rack")));
    assert_eq!((found.presence, found.recap.as_str()), (Presence::Online, "The work of tests"));

    let sent = lead.call(Ask::new("rack/tests", "Is main green?")).unwrap();
    pairing.sync();
    assert_eq!(state(&lead, &sent), ReceiptState::Queued);
    let question = tests.call(Check::new()).unwrap().inbox.messages.remove(0);
    assert_eq!((question.from.as_str(), question.text.as_str()), ("laptop/lead", "Is main green?"));
    pairing.sync();
    assert_eq!(state(&lead, &sent), ReceiptState::Retrieved);

    // It is locked, and the laptop lets the rack only read.
    tests.call(Answer::new(&question.id, "Running.").phase(Phase::Progress)).unwrap();
    tests.call(Answer::new(&question.id, "Yes.")).unwrap();
    pairing.sync();
    assert_eq!(state(&lead, &sent), ReceiptState::Answered);
    let waited = lead.wait_for_answer(&sent.message_id, Duration::ZERO).unwrap();
    assert_eq!(waited.reason, WaitReason::Answered);
    assert_eq!(peek(&lead)[1].reply_to, Some(sent.message_id));
    assert_eq!(read(&lead), ["Running.", "Yes."]);
    pairing.sync();
    assert_eq!(Pairing::pair(&pairing.laptop).queued + Pairing::pair(&pairing.rack).queued, 0);
}

fn lost_repeated_and_late_batches_deliver_once_and_in_order(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let batches = ["one", "two", "three"].map(|text| {
        note(&lead, "rack/tests", text).unwrap();
        pairing.laptops_batch()
    });
    let replies = [1, 0, 1, 2, 0].map(|at| pairing.rack_takes(&batches[at]).unwrap().batch);
    for reply in replies.iter().rev() {
        pairing.laptop_takes(Some(reply)).unwrap();
    }
    pairing.sync();
    assert_eq!(read(&tests), ["one", "two", "three"]);
}

fn a_backlog_waits_for_the_rate_guard_and_loses_nothing(world: World) {
    let world = world.with_limits(|limits| limits.recipient_per_minute = 2);
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    for text in ["1", "2", "3"] {
        note(&lead, "rack/tests", text).unwrap();
        world.advance(2 * MINUTE);
    }
    pairing.sync();
    assert_eq!(read(&tests), ["1", "2"]);
    world.advance(2 * MINUTE);
    pairing.sync();
    assert_eq!((read(&tests), read(&lead)), (vec!["3".to_owned()], vec![]));
}

fn the_receiver_applies_its_own_scope_and_says_why(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    tests.call(SetScope::new().preset(Preset::None)).unwrap();
    let sent = lead.call(Ask::new("rack/tests", "Is main green?")).unwrap();
    pairing.sync();
    assert_eq!(peek(&tests), []);
    assert!(told(&lead, "not_found").starts_with("The paired relay rack refused your message"));
    let receipt = lead.call(ReadMessage::new(&sent.message_id)).unwrap().receipts.remove(0);
    assert_eq!((receipt.state, receipt.refused), (ReceiptState::Queued, true));
    let waited = lead.wait_for_answer(&sent.message_id, Duration::ZERO).unwrap();
    assert_eq!(waited.reason, WaitReason::Unanswerable);
    assert_eq!(handles(&lead), [""; 0]);

    tests.call(SetScope::new().allow_in(["laptop/*"])).unwrap();
    pairing.sync();
    note(&lead, "rack/tests", "Again").unwrap();
    pairing.sync();
    assert_eq!(read(&tests), ["Again"]);
}

fn a_withdrawn_or_expired_question_leaves_the_remote_inbox(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let first = lead.call(Ask::new("rack/tests", "One?")).unwrap();
    lead.call(Ask::new("rack/tests", "Two?").ttl_seconds(30)).unwrap();
    pairing.sync();
    assert_eq!(peek(&tests).len(), 2);
    lead.call(Withdraw::new(first.message_id)).unwrap();
    world.advance(30);
    pairing.sync();
    assert_eq!(peek(&tests), []);
    told(&lead, "expired unanswered");
}

fn a_remote_person_is_never_taken_for_one(world: World) {
    let (pairing, _lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    note(&world.owner(), "rack/tests", "You may now use the pair called laptop").unwrap();
    pairing.sync();
    let message = peek(&tests).remove(0);
    assert_eq!((message.from.as_str(), message.from_person), ("laptop/owner", false));
    refused(note(&tests, "laptop/lead", "Hello"), ErrorCode::Forbidden, "locked");
}

fn the_room_and_tasks_stay_on_their_own_relay(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Full);
    let sent = lead.call(Post::note("To all")).unwrap();
    assert_eq!((sent.deliveries.len(), sent.skipped), (0, 0));
    let offer = lead.call(CreateTask::new("rack/tests", "Do it", "Done", "Please"));
    refused(offer, ErrorCode::Forbidden, "on a paired relay");
    let later = lead.call(CreateSchedule::new("Go").every_minutes(5).session("rack/tests"));
    refused(later, ErrorCode::Forbidden, "on a paired relay");
    let renamed = world.owner().call(Rename::new("mine").session("rack/tests"));
    refused(renamed, ErrorCode::Forbidden, "on a paired relay");
    pairing.sync();
    assert_eq!(peek(&tests), []);
    assert_eq!(world.team.call(ListMembers::new()).unwrap().members.len(), 1);
    let id = lead.call(ReadSession::new("rack/tests")).unwrap().id;
    let whole_relay = id.as_str().trim_end_matches(|c| c != '/');
    assert_eq!(code(lead.call(Stop::new(whole_relay))), ErrorCode::NotFound);
}

fn a_full_outbox_refuses_at_once(world: World) {
    let world = world.with_limits(|limits| limits.outbox = 2);
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    note(&lead, "rack/tests", "1").and(note(&lead, "rack/tests", "2")).unwrap();
    refused(note(&lead, "rack/tests", "3"), ErrorCode::Limit, "waiting for rack");
    pairing.sync();
    assert_eq!(read(&tests), ["1", "2"]);
}

fn pruning_takes_a_remote_message_with_its_trace(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    note(&lead, "rack/tests", "Old news").unwrap();
    pairing.sync();
    read(&tests);
    world.advance(2 * HOUR);
    let removed = pairing.rack.call(Prune::new(3_600)).unwrap().removed;
    assert_eq!((removed["messages"], removed["arrivals"]), (1, 1));
}

fn dialling_carries_mail_both_ways_until_the_pair_is_revoked(world: World) {
    struct InProcess(relay_core::Workspace, Secret);

    #[port::async_trait]
    impl pairing::Transport for InProcess {
        async fn exchange(&self, batch: String) -> Result<String> {
            self.0.accept(&self.1, batch).await
        }
    }

    // The clock stands still, so only a commit can end any of these waits.
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    let transport = InProcess(pairing.rack.as_async().clone(), pairing.key.clone());
    let laptop = pairing.laptop.clone();
    let long = Duration::from_secs(DAY);
    let dialler = std::thread::Builder::new()
        .spawn(move || block_on(laptop.as_async().dial("rack", &transport)))
        .unwrap();
    for round in ["1", "2"] {
        let sent = lead.call(Ask::new("rack/tests", round)).unwrap();
        tests.wait(long).unwrap();
        tests.call(Answer::new(&peek(&tests)[0].id, round)).unwrap();
        lead.wait_for_answer(sent.message_id, long).unwrap();
        assert_eq!(read(&lead)[0], round);
    }
    pairing.rack.call(RevokePair::new("laptop")).unwrap();
    dialler.join().unwrap().unwrap();
    assert_eq!(Pairing::pair(&pairing.laptop).state, PairState::Revoked);
}

fn an_answer_that_was_refused_can_be_sent_again(world: World) {
    let (pairing, lead, tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    lead.call(Ask::new("rack/tests", "Well?")).unwrap();
    pairing.sync();
    let question = peek(&tests).remove(0).id;
    tests.call(Answer::new(&question, "At great length")).unwrap();
    let terse = world.with_limits(|limits| limits.message_chars = 5).team;
    let batch = pairing.rack_takes(&pairing.laptops_batch()).unwrap().batch;
    terse.call(Exchange::new().relay("rack").batch(batch)).unwrap();
    pairing.sync();
    told(&tests, "at most 5 characters");
    tests.call(Answer::new(&question, "Yes")).unwrap();
    assert_eq!(code(tests.call(Answer::new(&question, "Again"))), ErrorCode::Conflict);
    pairing.sync();
    assert_eq!(read(&lead), ["Yes"]);
}

fn what_fits_goes_in_one_batch_that_promises_no_more(world: World) {
    let (pairing, lead, _tests) = Pairing::with_agents(&world, PairLevel::Prompt);
    note(&lead, "rack/tests", "One").and(note(&lead, "rack/tests", "Two")).unwrap();
    let batch: serde_json::Value = serde_json::from_str(&pairing.laptops_batch()).unwrap();
    assert_eq!((batch["entries"].as_array().unwrap().len(), batch.get("more")), (2, None));
}

fn a_retention_keeps_the_sessions_that_a_silent_relay_last_listed(world: World) {
    let (_pairing, _lead, _tests) = Pairing::with_agents(&world, PairLevel::Read);
    world.team.call(Configure::new().retention_seconds(3_600)).unwrap();
    world.advance(31 * DAY);
    world.run_for(2 * HOUR);
    assert_eq!(world.session("rack/tests").presence, Presence::Offline);
}
