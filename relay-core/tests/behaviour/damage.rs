use relay_core::{blocking::SessionClient, *};

use crate::{shorthand::*, world::*};

on_every_store![
    a_damaged_message_is_named_and_hides_no_neighbour,
    a_damaged_receipt_is_named_and_hides_no_neighbour,
    a_damaged_timer_is_set_aside_and_the_others_fire,
    a_timer_whose_record_is_damaged_is_set_aside,
    a_damaged_session_stops_only_what_needs_it,
    a_damaged_claim_blocks_others_only_until_it_expires,
    a_damaged_head_is_corrupt_and_never_an_empty_workspace,
    every_listing_names_what_it_could_not_read,
    a_selection_of_a_session_that_is_missing_and_was_never_pruned_is_corrupt,
    no_read_fails_for_another_members_damaged_session_or_member,
];

fn three_questions(world: &World) -> (SessionClient, SessionClient, [MessageId; 3]) {
    let [a, b] = world.agents(["a", "b"]);
    let ids = ["First", "Middle", "Last"].map(|text| put_question(&a, "b", text));
    (a, b, ids)
}

fn a_damaged_message_is_named_and_hides_no_neighbour(world: World) {
    let (_a, b, [_, middle, _]) = three_questions(&world);
    world.damage("messages", "Middle");
    for check in [Check::new(), Check::new().after(0)] {
        let inbox = b.call(check).unwrap().inbox;
        assert_eq!(texts_of(&inbox.messages), ["First", "Last"]);
        assert_eq!(inbox.damaged, [middle.to_string()]);
    }
    let listing = b.call(ListMessages::new()).unwrap();
    assert_eq!((listing.messages.len(), listing.damaged.len()), (2, 1));
    assert_eq!(code(b.call(ReadMessage::new(&middle))), ErrorCode::Corrupt);
    assert!(b.call(Poll::new()).unwrap().timed_out);

    b.call(Acknowledge::one(middle)).unwrap();
    assert!(read_inbox(&b).damaged.is_empty());
}

fn a_damaged_receipt_is_named_and_hides_no_neighbour(world: World) {
    let (_a, b, [_, middle, _]) = three_questions(&world);
    world.damage("receipts", middle.as_str());
    let inbox = read_inbox(&b);
    assert_eq!((texts_of(&inbox.messages), inbox.damaged.len()), (vec!["First", "Last"], 1));
    assert!(b.call(Poll::new()).unwrap().timed_out);
}

fn a_damaged_timer_is_set_aside_and_the_others_fire(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let [broken, sound] = [(); 2].map(|()| offer_task(&a, "b"));
    world.damage("timers", broken.id.as_str());
    world.run_for(DAY);
    assert_eq!(a.call(ReadTask::new(sound.id)).unwrap().task.status, TaskStatus::Blocked);
    assert_eq!(world.count_events("workspace.timer_set_aside"), 1);
    assert_eq!(world.relay.tick().unwrap(), None);
}

fn a_timer_whose_record_is_damaged_is_set_aside(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let task = offer_task(&a, "b");
    world.damage("tasks", task.id.as_str());
    world.advance(DAY);
    assert!(read_inbox(&a).damaged[0].contains(task.id.as_str()));
    assert_eq!(world.count_events("workspace.timer_set_aside"), 1);
}

fn a_damaged_session_stops_only_what_needs_it(world: World) {
    let [a, broken, c] = world.agents(["a", "broken", "c"]);
    a.call(Select::new("broken")).unwrap();
    world.damage("sessions", "broken");
    let found = a.call(Discover::new()).unwrap();
    assert!(found.total == 1 && found.damaged[0].contains(broken.id().as_str()));
    assert_eq!(code(broken.call(Check::new())), ErrorCode::Corrupt);
    assert_eq!(code(a.call(Ask::new("broken", "x"))), ErrorCode::Corrupt);
    assert_eq!(code(world.team.open(conversation("broken"))), ErrorCode::Corrupt);
    a.call(Post::note("To the room")).unwrap();
    assert_eq!((peek(&c).len(), peek(&a).len()), (1, 0));
}

fn a_damaged_claim_blocks_others_only_until_it_expires(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("src/**")).unwrap();
    world.damage("claims", "src");
    assert_eq!(code(b.call(AcquireClaim::new("src/a"))), ErrorCode::Corrupt);
    world.advance(HOUR);
    b.call(AcquireClaim::new("src/a")).unwrap();
}

fn a_damaged_head_is_corrupt_and_never_an_empty_workspace(world: World) {
    let (_a, b, _) = three_questions(&world);
    world.tamper(Vec::new(), |_| "{}".to_owned());
    assert_eq!(code(b.call(Check::new())), ErrorCode::Corrupt);
    assert_eq!(code(world.team.open(conversation("c"))), ErrorCode::Corrupt);
}

fn every_listing_names_what_it_could_not_read(world: World) {
    let world = crate::teams::supervised(&world);
    let [a, _b] = world.agents(["a", "b"]);
    let owner = world.owner();
    a.call(Subscribe::new().sessions(["b"])).unwrap_err();
    a.call(CreateSchedule::new("Look").every_minutes(5)).unwrap();
    a.call(AskUser::new("May I?")).unwrap();
    owner.call(Subscribe::new().sessions(["b"])).unwrap();
    owner.call(UpdateSession::new("a").group("Crew")).unwrap();
    owner.call(SetPair::new("rack", PairLevel::Read)).unwrap();
    let listings: [(&str, Request); 7] = [
        ("approvals", ListApprovals::new().into()),
        ("schedules", ListSchedules::new().into()),
        ("user_questions", ListUserQuestions::new().into()),
        ("watchers", ListSubscriptions::new().into()),
        ("groups", ListGroups::new().into()),
        ("audit", ReadAudit::new().into()),
        ("pairs", ListPairs::new().into()),
    ];
    for (table, listing) in listings {
        world.damage(table, "");
        let reply = serde_json::json!(owner.call(listing).unwrap());
        assert!(
            reply["damaged"][0].as_str().is_some_and(|name| name.starts_with(table)),
            "{reply}"
        );
    }
}

fn a_selection_of_a_session_that_is_missing_and_was_never_pruned_is_corrupt(world: World) {
    let ana = world.member("Ana", Role::Member);
    let chosen = world.agent_of(&ana, "chosen");
    let me = world.agent("me");
    me.call(Select::new("chosen")).unwrap();
    world.edit_row("selections", "", |row| row.replace(chosen.id().as_str(), "ses_missing"));
    assert_eq!(code(me.call(Ask::new(&ana, "Hello?"))), ErrorCode::Corrupt);
}

fn no_read_fails_for_another_members_damaged_session_or_member(world: World) {
    let ana = world.member("Ana", Role::Member);
    let hers = world.agent_of(&ana, "hers");
    let me = world.agent("me");
    me.call(Select::new("hers")).unwrap();
    let first = me.call(Post::note("The start")).unwrap().message_id;
    hers.call(Post::note("To the room").thread_id(&first)).unwrap();
    hers.call(AddJob::new("Hers")).unwrap();
    let late = world.agent("late");
    let reads: [Request; 14] = [
        Check::new().into(),
        Check::new().after(0).into(),
        Brief::new().into(),
        ListMessages::new().into(),
        SearchMessages::new().into(),
        ReadThread::new(&first).into(),
        BrowseMessages::new().into(),
        ReadEvents::new().into(),
        Discover::new().into(),
        Discover::new().person("ana").into(),
        BrowseSessions::new().into(),
        ListJobs::new().into(),
        BrowseJobs::new().into(),
        ReadBacklog::new().into(),
    ];
    for (table, marker) in [("members", "Ana"), ("sessions", "The work of hers")] {
        world.damage(table, marker);
        for (reader, read) in
            [&me, &late].into_iter().flat_map(|it| reads.iter().map(move |read| (it, read)))
        {
            let outcome = reader.call(read.clone());
            assert!(outcome.is_ok(), "{table}, {read:?}: {outcome:?}");
        }
    }
}
