use relay_core::{blocking::Client, *};

use crate::{shorthand::*, world::*};

on_every_store![
    each_kind_leaves_the_inbox_at_its_own_moment,
    only_the_relay_makes_notices_prompts_and_answers,
    a_message_past_a_limit_is_refused_and_never_cut,
    a_recipient_sees_only_itself_and_a_stranger_nothing,
    one_refused_addressee_fails_the_whole_send,
    a_live_send_to_no_one_queues_nothing,
    the_room_is_whoever_is_not_offline_and_the_rest_find_it_in_the_history,
    the_room_takes_the_most_recent_and_counts_the_full,
    each_recipient_has_any_progress_answers_and_one_final,
    only_the_asker_withdraws_and_only_an_open_question,
    expiry_ends_a_message_and_tells_only_an_unanswered_asker,
    a_decision_reaches_those_whom_the_ones_it_ends_concerned,
    two_current_decisions_are_a_conflict_that_time_does_not_settle,
    a_handoff_releases_and_closes_in_its_own_commit_or_not_at_all,
];

fn each_kind_leaves_the_inbox_at_its_own_moment(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let own_question = put_question(&b, "a", "Mine");
    let cases: [(Request, bool); 10] = [
        (Post::note("x").to(["b"]).into(), false),
        (Post::note("x").into(), false),
        (Post::question("x").to(["b"]).into(), true),
        (Post::request("x").to(["b"]).into(), true),
        (Answer::new(own_question, "x").into(), true),
        (Post::decision("x").to(["b"]).into(), true),
        (Post::decision("x").into(), false),
        (Handoff::new("x").to(["b"]).into(), true),
        (Handoff::new("x").into(), false),
        (CreateTask::new("b", "x", "y", "z").into(), true),
    ];
    for (send, outlasts_reading) in cases {
        a.call(send.clone()).unwrap();
        let id = read_inbox(&b).messages.remove(0).id;
        assert_eq!(peek(&b).len(), usize::from(outlasts_reading), "{send:?}");
        b.call(Acknowledge::one(id)).unwrap();
        assert!(peek(&b).is_empty(), "{send:?}");
    }
}

fn only_the_relay_makes_notices_prompts_and_answers(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    for kind in [MessageKind::Notice, MessageKind::Prompt, MessageKind::Answer] {
        assert_eq!(field(a.call(Post::new(kind, "x").to(["b"]))), "kind");
    }
    assert_eq!(field(a.call(Post::question("To the room?"))), "to");
}

fn a_message_past_a_limit_is_refused_and_never_cut(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    assert_eq!(field(a.call(Post::note("é".repeat(8_001)))), "text");
    assert_eq!(field(a.call(Post::note("\u{7} "))), "text");
    assert_eq!(field(a.call(Post::note("x").to(["b"; 17]))), "to");
    assert_eq!(field(a.call(Post::note("x").artifacts(["a.rs"; 17]))), "artifacts");
    assert_eq!(field(a.call(Post::note("x").ttl_seconds(0))), "ttl_seconds");
    assert!(peek(&b).is_empty());

    let full = Post::note("é".repeat(8_000)).to(["b"; 16]).artifacts(["a.rs"; 16]).subject("All");
    let sent = a.call(full).unwrap();
    let read = b.call(ReadMessage::new(sent.message_id)).unwrap().message;
    assert_eq!(
        (read.text.chars().count(), read.artifacts.len(), sent.deliveries.len()),
        (8_000, 16, 1)
    );
}

fn a_recipient_sees_only_itself_and_a_stranger_nothing(world: World) {
    let [a, b, c, stranger] = world.agents(["a", "b", "c", "stranger"]);
    let id = a.call(Post::question("Both?").to(["b", "c"])).unwrap().message_id;
    assert_eq!(a.call(ReadMessage::new(&id)).unwrap().receipts.len(), 2);
    let seen = serde_json::json!([
        b.call(Request::from(ReadMessage::new(&id))).unwrap(),
        b.call(Request::from(Check::new())).unwrap()
    ]);
    assert!(!seen.to_string().contains(c.id().as_str()), "{seen}");
    assert_eq!(peek(&c)[0].to, [c.id().clone()]);
    assert_eq!(code(stranger.call(ReadMessage::new(&id))), ErrorCode::NotFound);
    assert_eq!(code(stranger.call(Acknowledge::one(&id))), ErrorCode::NotFound);
}

fn one_refused_addressee_fails_the_whole_send(world: World) {
    let [a, _schema, closed] = world.agents(["a", "schema", "closed"]);
    closed.call(Close::new()).unwrap();
    let before = world.dump();
    let unknown = a.call(Post::note("x").to(["schema", "shcema"])).unwrap_err();
    assert_eq!(unknown.code(), ErrorCode::NotFound);
    assert_eq!(unknown.details().suggestions, ["schema"]);
    assert_eq!(code(a.call(Post::note("x").to(["schema", "closed"]))), ErrorCode::Closed);
    assert_eq!(world.dump(), before);
}

fn a_live_send_to_no_one_queues_nothing(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(Ask::new("b", "Now").live(true)).unwrap();
    b.call(Leave::new()).unwrap();
    assert_eq!(code(a.call(Ask::new("b", "Too late").live(true))), ErrorCode::NotLive);
    assert_eq!(texts_of(&peek(&b)), ["Now"]);
}

fn the_room_is_whoever_is_not_offline_and_the_rest_find_it_in_the_history(world: World) {
    let [a, here, away] = world.agents(["a", "here", "away"]);
    away.call(Leave::new()).unwrap();
    let sent = a.call(Post::note("To all")).unwrap();
    assert_eq!(sent.deliveries.iter().map(|to| &to.session_id).collect::<Vec<_>>(), [here.id()]);
    for absent in [away, world.agent("later")] {
        assert!(peek(&absent).is_empty());
        assert_eq!(
            texts_of(&absent.call(Check::new().after(0)).unwrap().inbox.messages),
            ["To all"]
        );
    }
}

fn the_room_takes_the_most_recent_and_counts_the_full(world: World) {
    let world =
        world.with_limits(|limits| (limits.pending_messages, limits.room_recipients) = (1, 2));
    let [a, _oldest, second, third, _full] =
        ["a", "oldest", "second", "third", "full"].map(|name| {
            world.advance(1);
            world.agent(name)
        });
    send_note(&a, "full", "Fills it");
    assert_eq!(code(a.call(Post::note("More").to(["full"]))), ErrorCode::Limit);
    let sent = a.call(Post::note("To all")).unwrap();
    let reached: Vec<_> = sent.deliveries.iter().map(|to| &to.session_id).collect();
    assert_eq!((reached, sent.skipped), (vec![third.id(), second.id()], 2));
}

fn each_recipient_has_any_progress_answers_and_one_final(world: World) {
    let [a, b, c, stranger] = world.agents(["a", "b", "c", "stranger"]);
    let id = a.call(Post::request("Test it").to(["b", "c"])).unwrap().message_id;
    assert_eq!(code(stranger.call(Answer::new(&id, "Me?"))), ErrorCode::NotFound);
    assert_eq!(code(a.call(Answer::new(&id, "Myself"))), ErrorCode::Forbidden);
    for text in ["Started", "Halfway"] {
        b.call(Answer::new(&id, text).phase(Phase::Progress)).unwrap();
        assert_eq!(world.receipt_of(&id), ReceiptState::Acknowledged);
    }
    b.call(Answer::new(&id, "Done")).unwrap();
    for phase in [Phase::Final, Phase::Progress] {
        assert_eq!(code(b.call(Answer::new(&id, "Again").phase(phase))), ErrorCode::Conflict);
    }
    c.call(Answer::new(&id, "Also done")).unwrap();

    let answers = peek(&a);
    assert_eq!(texts_of(&answers), ["Started", "Halfway", "Done", "Also done"]);
    assert!(answers.iter().all(|m| m.reply_to.as_ref() == Some(&id) && m.thread_id == m.reply_to));
    assert_eq!(field(a.call(Answer::new(&answers[0].id, "Thanks"))), "question_id");
}

fn only_the_asker_withdraws_and_only_an_open_question(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let [open, answered] = ["Open", "Answered"].map(|text| put_question(&a, "b", text));
    b.call(Answer::new(&answered, "Yes")).unwrap();
    assert_eq!(code(b.call(Withdraw::new(&open))), ErrorCode::Forbidden);
    assert_eq!(code(a.call(Withdraw::new(&answered))), ErrorCode::Conflict);
    assert_eq!(a.call(Withdraw::new(&open)).unwrap().message.standing, Standing::Withdrawn);
    assert_eq!(read_inbox(&b).pending, 0);
    assert_eq!(code(b.call(Answer::new(&open, "Late"))), ErrorCode::Conflict);
}

fn expiry_ends_a_message_and_tells_only_an_unanswered_asker(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let ask = |text| a.call(Ask::new("b", text).ttl_seconds(60)).unwrap().message_id;
    let ignored = ask("Ignored");
    let answered = ask("Answered");
    a.call(Post::note("Brief").to(["b"]).ttl_seconds(60)).unwrap();
    let answer = b.call(Answer::new(answered, "Yes")).unwrap().message_id;
    a.call(Acknowledge::one(answer)).unwrap();
    world.advance(59);
    assert_eq!(peek(&b).len(), 2);
    world.advance(1);
    assert!(peek(&b).is_empty());

    let told = read_inbox(&a).messages;
    assert_eq!((told.len(), told[0].kind), (1, MessageKind::Notice));
    assert!(told[0].text.contains(ignored.as_str()) && peek(&a).is_empty());
}

fn a_decision_reaches_those_whom_the_ones_it_ends_concerned(world: World) {
    let [author, told, a, b] = world.agents(["author", "told", "a", "b"]);
    let decide = |text| author.call(Post::decision(text).to(["told", "a"])).unwrap().message_id;
    let tabs = decide("Tabs");
    let wide = decide("Wide");
    a.call(Post::decision("Spaces").to(["b"]).supersedes([&tabs]).withdraws([&wide])).unwrap();
    for session in [&author, &told, &b] {
        assert_eq!(texts_of(&peek(session)), ["Spaces"]);
    }
    let standing = |id| author.call(ReadMessage::new(id)).unwrap().message.standing;
    assert_eq!([standing(&tabs), standing(&wide)], [Standing::Superseded, Standing::Withdrawn]);

    assert_eq!(field(a.call(Post::decision("x").supersedes([&tabs; 17]))), "supersedes");
    let note = send_note(&a, "b", "No decision");
    assert_eq!(field(a.call(Post::decision("x").supersedes([note]))), "supersedes");
}

fn two_current_decisions_are_a_conflict_that_time_does_not_settle(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let decide = |by: &Client, earlier: &[&MessageId]| {
        world.advance(1);
        by.call(Post::decision("So").supersedes(earlier.iter().copied())).unwrap().message_id
    };
    let read = |id| a.call(ReadMessage::new(id)).unwrap().message;
    let first = decide(&a, &[]);
    let left = decide(&a, &[&first]);
    let right = decide(&b, &[&first]);
    let further = decide(&a, &[&left]);
    for (head, rival) in [(&further, &right), (&right, &further)] {
        assert_eq!(
            (read(head).standing, read(head).conflicts_with),
            (Standing::Current, vec![rival.clone()])
        );
    }
    let both = decide(&b, &[&further, &right]);
    assert!(read(&both).conflicts_with.is_empty());
}

fn a_handoff_releases_and_closes_in_its_own_commit_or_not_at_all(world: World) {
    let (world, store) = world.faulty();
    let [a, b] = world.agents(["a", "b"]);
    let claims = || world.team.call(ListClaims::new()).unwrap().claims.len();
    let handoff =
        Handoff::new("Parser").remaining("Printer").blockers("None").verification("Tests");
    a.call(AcquireClaim::new("src/**")).unwrap();
    assert_eq!(code(a.call(handoff.clone().to(["nobody"]).close(true))), ErrorCode::NotFound);
    a.call(handoff.clone().to(["b"])).unwrap();
    assert_eq!(claims(), 1);
    a.call(handoff.clone().release_claims(true)).unwrap();
    assert_eq!((claims(), world.session("a").state), (0, SessionState::Open));

    store.plan([]);
    a.call(handoff.close(true)).unwrap();
    assert_eq!(store.script().commits, 1);
    assert_eq!(world.session("a").state, SessionState::Closed);
    assert!(
        ["Parser", "Printer", "None", "Tests"].iter().all(|part| peek(&b)[0].text.contains(part))
    );
}
