//! The lists for a person's screen.

use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    every_reader_is_given_just_what_a_search_gives_them,
    a_members_mail_is_found_in_one_call_behind_any_amount_of_other_peoples,
    the_filter_by_session_does_not_tell_who_else_a_message_went_to,
    an_inbox_lists_what_is_owed_first_and_moves_no_receipt,
    sessions_are_paged_in_their_arranged_order_whatever_they_do,
    those_that_need_input_come_first_and_those_that_have_gone_last,
    jobs_come_in_the_order_of_taking_and_then_of_ending,
    a_job_shows_the_claim_in_its_way_its_last_writer_and_what_the_caller_may_do,
    a_search_goes_through_every_session_and_its_claims,
    closed_and_hidden_sessions_are_listed_only_to_those_who_may_see_them,
];

/// Every page of a listing, oldest first.
fn browse(reader: &Client, filter: BrowseMessages) -> Vec<MessageEntry> {
    let mut page = reader.call(filter.clone().limit(3)).unwrap();
    let mut all = page.entries;
    while let Some(cursor) = page.next_cursor {
        page = reader.call(filter.clone().limit(3).cursor(cursor)).unwrap();
        all.append(&mut page.entries);
    }
    all.reverse();
    all
}

fn search(reader: &Client, filter: SearchMessages) -> Vec<MessageId> {
    let mut page = reader.call(filter.clone()).unwrap();
    let mut all = page.messages;
    while let Some(cursor) = page.next_cursor {
        page = reader.call(filter.clone().cursor(cursor)).unwrap();
        all.append(&mut page.messages);
    }
    all.into_iter().rev().map(|found| found.id).collect()
}

fn ids(entries: Vec<MessageEntry>) -> Vec<MessageId> {
    entries.into_iter().map(|entry| entry.message.id).collect()
}

fn handles(reader: &Client, filter: BrowseSessions) -> Vec<String> {
    let mut page = reader.call(filter.clone().limit(2)).unwrap();
    let mut all = page.entries;
    while let Some(cursor) = page.next_cursor {
        page = reader.call(filter.clone().limit(2).cursor(cursor)).unwrap();
        all.append(&mut page.entries);
    }
    all.into_iter().map(|entry| entry.session.handle.to_string()).collect()
}

fn every_reader_is_given_just_what_a_search_gives_them(world: World) {
    let world = world.with_limits(|limits| limits.scan = 5);
    let bo = world.member("Bo", Role::Member);
    let names = ["a", "b", "bos", "gone"];
    let agents = [
        world.agent("a"),
        world.agent("b"),
        world.agent_of(&bo, "bos"),
        world.agent_of(&bo, "gone"),
    ];
    let first = send_note(&agents[0], "bos", "The start");
    for number in 0..40 {
        let mut post = Post::note(if number % 3 == 0 { "A quokka" } else { "Other" });
        if number % 7 != 0 {
            post = post.to([names[(number + 1 + number / 4 % 3) % 4]]);
        }
        if number % 8 == 0 {
            post = post.thread_id(&first);
        }
        agents[number % 4].call(post).unwrap();
    }
    agents[3].call(Close::new()).unwrap();

    let readers =
        [world.owner(), world.team.person(&bo), world.team.as_host(), agents[1].clone().into()];
    for reader in &readers {
        let all = ids(browse(reader, BrowseMessages::new()));
        assert!(all.len() > 10);
        assert_eq!(all, search(reader, SearchMessages::new()));
        let found = ids(browse(reader, BrowseMessages::new().query("QUOKKA")));
        assert_eq!(found, search(reader, SearchMessages::new().query("QUOKKA")));
        let thread = ids(browse(reader, BrowseMessages::new().thread_id(&first)));
        assert_eq!(thread, search(reader, SearchMessages::new().thread_id(&first)));

        let a = agents[0].id();
        let mut with_a = browse(reader, BrowseMessages::new());
        with_a.retain(|entry| {
            entry.message.from_session_id.as_ref() == Some(a)
                || entry.receipts.iter().any(|receipt| receipt.session_id == *a)
        });
        assert_eq!(browse(reader, BrowseMessages::new().session(a)), with_a);
    }
}

fn a_members_mail_is_found_in_one_call_behind_any_amount_of_other_peoples(world: World) {
    let world = world.with_limits(|limits| limits.scan = 30);
    let bo = world.member("Bo", Role::Member);
    let [a, _b] = world.agents(["a", "b"]);
    let bos = world.agent_of(&bo, "bos");
    let asked = put_question(&a, "bos", "Is it nullable?");
    bos.call(Answer::new(asked, "No.")).unwrap();
    for _ in 0..60 {
        send_note(&a, "b", "Not for Bo");
    }
    let page = world.team.person(&bo).call(BrowseMessages::new()).unwrap();
    assert_eq!((page.entries.len(), page.next_cursor), (2, None));
    assert_eq!(page.entries[0].question.as_deref(), Some("Is it nullable?"));
    assert_eq!(page.names[bos.id()], "bos");
}

fn the_filter_by_session_does_not_tell_who_else_a_message_went_to(world: World) {
    let [a, b, _c] = world.agents(["a", "b", "c"]);
    a.call(Post::note("For both").to(["b", "c"])).unwrap();
    assert_eq!(browse(&a, BrowseMessages::new().session("c")).len(), 1);
    assert_eq!(browse(&b, BrowseMessages::new().session("c")), []);
    assert_eq!(b.call(BrowseMessages::new()).unwrap().names.len(), 2);
}

fn an_inbox_lists_what_is_owed_first_and_moves_no_receipt(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let note = send_note(&a, "b", "A note");
    let decision = a.call(Post::decision("A decision").to(["b"])).unwrap().message_id;
    let question = put_question(&a, "b", "A question");
    let first = b.call(BrowseInbox::new().limit(2)).unwrap();
    let second = b.call(BrowseInbox::new().cursor(first.next_cursor.unwrap())).unwrap();
    assert_eq!((first.pending, second.next_cursor), (3, None));
    assert_eq!(ids([first.entries, second.entries].concat()), [question, decision, note.clone()]);
    assert_eq!(world.receipt_of(&note), ReceiptState::Queued);
}

fn those_that_need_input_come_first_and_those_that_have_gone_last(world: World) {
    let [gone, _idle, busy, taker, limited, asking] = world.agents(["a", "b", "c", "d", "e", "f"]);
    let owner = world.owner();
    owner.call(AddJob::new("Work")).unwrap();
    taker.call(TakeJob::new()).unwrap();
    gone.call(Leave::new()).unwrap();
    busy.call(Report::new(Happening::UserPrompt)).unwrap();
    limited.call(Report::new(Happening::Error)).unwrap();
    asking.call(Report::new(Happening::NeedsInput)).unwrap();
    assert_eq!(handles(&owner, BrowseSessions::new()), ["f", "b", "c", "d", "e", "a"]);

    let busy_first = BrowseSessions::new().busy_first(true);
    assert_eq!(handles(&owner, busy_first.clone()), ["f", "e", "c", "d", "b"]);
    let page = owner.call(busy_first.limit(4)).unwrap();
    let counts = page.counts.unwrap();
    assert_eq!([counts.needs_input, counts.in_error, counts.working, counts.idle], [1, 1, 2, 1]);
    assert_eq!(page.entries[3].jobs[0].title, "Work");
}

fn titles(reader: &Client, filter: BrowseJobs) -> Vec<String> {
    let mut page = reader.call(filter.clone().limit(2)).unwrap();
    let mut all = page.entries;
    while let Some(cursor) = page.next_cursor {
        page = reader.call(filter.clone().limit(2).cursor(cursor)).unwrap();
        all.append(&mut page.entries);
    }
    all.into_iter().map(|entry| entry.job.title).collect()
}

fn jobs_come_in_the_order_of_taking_and_then_of_ending(world: World) {
    let world = world.with_limits(|limits| limits.scan = 2);
    let (owner, worker) = (world.owner(), world.agent("worker"));
    for (title, priority) in [("a x", 4), ("b", 2), ("c x", 0), ("d", 2), ("e x", 1)] {
        owner.call(AddJob::new(title).priority(priority)).unwrap();
    }
    let ready = titles(&owner, BrowseJobs::new().status(JobStatus::Ready));
    assert_eq!(owner.call(BrowseJobs::new().query("x").limit(1)).unwrap().total, Some(3));
    for title in &ready {
        let job = worker.call(TakeJob::new()).unwrap().job.unwrap();
        assert_eq!(job.title, *title);
        worker.call(job.submit("It runs")).unwrap();
    }
    let done = BrowseJobs::new().status(JobStatus::Done);
    assert_eq!(titles(&owner, done.clone()), ["a x", "d", "b", "e x", "c x"]);
    assert_eq!(titles(&owner, done.query("x")), ["a x", "e x", "c x"]);
}

fn a_job_shows_the_claim_in_its_way_its_last_writer_and_what_the_caller_may_do(world: World) {
    let [author, reviewer, worker] = world.agents(["author", "reviewer", "worker"]);
    author
        .call(AddJob::new("Work").key("work").resources(["src/**"]).reviewer("reviewer"))
        .unwrap();
    let job = worker.call(TakeJob::new()).unwrap().job.unwrap();
    worker.call(job.step(JobStep::Release).note("Not today")).unwrap();
    author.call(AcquireClaim::new("src/a.rs")).unwrap();
    let seen_by = |reader: &Client| {
        let mut entries = reader.call(BrowseJobs::new().job_ids(["gone", "work"])).unwrap().entries;
        assert_eq!(entries.len(), 1);
        entries.remove(0)
    };
    let entry = seen_by(&author);
    assert_eq!(entry.claim.unwrap().session_id, *author.id());
    assert_eq!(entry.last_note.unwrap().by.as_ref(), Some(worker.id()));
    let rights = [&author, &reviewer, &worker]
        .map(|it| seen_by(it))
        .map(|it| (it.may_change, it.may_review));
    assert_eq!(rights, [(true, true), (false, true), (false, false)]);
}

fn sessions_are_paged_in_their_arranged_order_whatever_they_do(world: World) {
    let agents = world.agents(["e", "d", "c", "b", "a"]);
    let owner = world.owner();
    for name in ["c", "d", "e"] {
        owner.call(UpdateSession::new(name).group("Crew")).unwrap();
    }
    owner.call(ArrangeGroup::new("Crew").order(["e"])).unwrap();
    for agent in &agents {
        world.advance(40);
        agent.call(Heartbeat::new()).unwrap();
        assert_eq!(handles(&owner, BrowseSessions::new()), ["e", "c", "d", "a", "b"]);
    }
    assert_eq!(field(owner.call(BrowseSessions::new().cursor("a b"))), "cursor");
}

fn a_search_goes_through_every_session_and_its_claims(world: World) {
    let world = world.with_limits(|limits| limits.scan = 2);
    world.agents(["a", "b", "c", "d"]);
    let old = world.agent("old");
    old.call(AcquireClaim::new("src/ledger.rs").reason("Rounding")).unwrap();
    let owner = world.owner();
    owner.call(UpdateSession::new("old").group("Billing")).unwrap();
    for words in ["LEDGER", "billing rounding"] {
        assert_eq!(handles(&owner, BrowseSessions::new().query(words)), ["old"]);
    }
    let entry = owner.call(BrowseSessions::new().query("ledger")).unwrap().entries.remove(0);
    assert_eq!((entry.group.as_deref(), entry.claims.len()), (Some("Billing"), 1));
    assert_eq!(handles(&owner, BrowseSessions::new().older(true)), ["a", "b", "c", "d", "old"]);
}

fn closed_and_hidden_sessions_are_listed_only_to_those_who_may_see_them(world: World) {
    let bo = world.member("Bo", Role::Member);
    let [closed, walled] = world.agents(["closed", "walled"]);
    let bos = world.agent_of(&bo, "bos");
    send_note(&closed, "bos", "Goodbye");
    closed.call(Close::new()).unwrap();
    bos.call(Close::new()).unwrap();
    let sees =
        |reader: &Client, name: &str| handles(reader, BrowseSessions::new().query(name)) == [name];
    let bo = world.team.person(&bo);
    assert!(sees(&world.owner(), "bos") && sees(&bo, "bos") && !sees(&bo, "closed"));

    world.agent("other");
    assert!(sees(&walled, "other"));
    world.owner().call(SetScope::new().session("walled").preset(Preset::None)).unwrap();
    assert!(!sees(&walled, "other"));
    assert!(!handles(&walled, BrowseSessions::new()).contains(&"other".to_owned()));
}
