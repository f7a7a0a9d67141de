use relay_core::*;

use crate::{shorthand::*, world::*};

on_every_store![
    a_receipt_moves_forward_and_never_back,
    a_question_that_was_fetched_and_dropped_is_still_pending,
    acknowledging_names_each_message_and_is_all_or_nothing,
    an_inbox_holds_20_messages_and_a_backlog_cannot_hide_new_mail,
    an_inbox_holds_12000_bytes,
    active_tasks_count_towards_an_inboxs_bytes,
    a_message_too_large_for_an_inbox_is_cut_and_stays_offered_until_read_by_id,
    history_pages_skip_and_repeat_nothing_while_mail_is_settled,
    a_listing_pages_newest_first_through_what_the_caller_may_see,
    a_listing_has_sizes_and_cut_subjects_within_12000_bytes,
    a_turn_starts_with_new_mail_and_reminders_of_only_what_is_owed,
    mail_on_which_nothing_is_owed_cannot_hide_a_reminder,
];

fn a_receipt_moves_forward_and_never_back(world: World) {
    use ReceiptState::*;
    let [a, b] = world.agents(["a", "b"]);
    let id = put_question(&a, "b", "Well?");
    let steps: [(Request, ReceiptState); 9] = [
        (Check::new().peek(true).into(), Queued),
        (ListMessages::new().into(), Queued),
        (NextTurn::new().into(), Offered),
        (Check::new().into(), Retrieved),
        (NextTurn::new().into(), Retrieved),
        (Acknowledge::one(&id).into(), Acknowledged),
        (ReadMessage::new(&id).into(), Acknowledged),
        (Answer::new(&id, "Yes").into(), Answered),
        (Acknowledge::one(&id).into(), Answered),
    ];
    for (step, state) in steps {
        b.call(step.clone()).unwrap();
        assert_eq!(a.call(ReadMessage::new(&id)).unwrap().receipts[0].state, state, "{step:?}");
    }
    assert_eq!(world.count_events("receipt.moved"), 4);
}

fn a_question_that_was_fetched_and_dropped_is_still_pending(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let id = put_question(&a, "b", "Lost in transit");
    read_inbox(&b);
    assert_eq!(texts_of(&read_inbox(&b).messages), ["Lost in transit"]);
    assert_eq!(world.receipt_of(&id), ReceiptState::Retrieved);
}

fn acknowledging_names_each_message_and_is_all_or_nothing(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let id = put_question(&a, "b", "Well?");
    assert_eq!(field(b.call(Acknowledge::new())), "event_ids");
    assert_eq!(code(a.call(Acknowledge::one(&id))), ErrorCode::NotFound);
    assert_eq!(
        code(b.call(Acknowledge::new().message_ids([id.as_str(), "all"]))),
        ErrorCode::NotFound
    );
    assert_eq!(world.receipt_of(&id), ReceiptState::Queued);
    assert_eq!(b.call(Acknowledge::new().message_ids([&id, &id])).unwrap().receipts.len(), 2);
    assert_eq!(read_inbox(&b).pending, 0);
}

fn an_inbox_holds_20_messages_and_a_backlog_cannot_hide_new_mail(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let ids: Vec<_> = (0..23).map(|n| put_question(&a, "b", &n.to_string())).collect();
    let page = read_inbox(&b);
    assert_eq!((page.messages.len(), page.pending, page.omitted, page.has_more), (20, 23, 3, true));
    assert_eq!(world.receipt_of(&ids[20]), ReceiptState::Queued);

    b.call(NextTurn::new()).unwrap();
    put_question(&a, "b", "new");
    assert_eq!(texts_of(&peek(&b))[..6], ["new", "20", "21", "22", "0", "1"]);
}

fn an_inbox_holds_12000_bytes(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let ids = [(); 3].map(|()| send_note(&a, "b", &"\"".repeat(2_500)));
    let page = read_inbox(&b);
    assert!(serde_json::to_vec(&page).unwrap().len() <= 12_000);
    assert_eq!((page.messages.len(), page.omitted), (2, 1));
    assert_eq!(world.receipt_of(&ids[2]), ReceiptState::Queued);
}

fn active_tasks_count_towards_an_inboxs_bytes(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for _ in 0..20 {
        a.call(CreateTask::new("b", "語".repeat(300), "Done", "Please")).unwrap();
    }
    let page = read_inbox(&b);
    assert!(serde_json::to_vec(&page).unwrap().len() <= 12_000);
    assert!(page.tasks.len() == 20 && !page.messages.is_empty());
}

fn a_message_too_large_for_an_inbox_is_cut_and_stays_offered_until_read_by_id(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let text = "語".repeat(8_000);
    let id = send_note(&a, "b", &text);
    for _ in 0..2 {
        let page = read_inbox(&b);
        assert!(serde_json::to_vec(&page).unwrap().len() <= 12_000);
        assert!(page.messages[0].truncated && text.starts_with(&page.messages[0].text));
        assert_eq!(world.receipt_of(&id), ReceiptState::Offered);
    }
    assert_eq!(b.call(ReadMessage::new(&id)).unwrap().message.text, text);
    assert!(peek(&b).is_empty());
}

fn history_pages_skip_and_repeat_nothing_while_mail_is_settled(world: World) {
    let world = world.with_limits(|limits| limits.inbox_messages = 3);
    let [a, b, _c] = world.agents(["a", "b", "c"]);
    let mut sent = Vec::new();
    for _ in 0..4 {
        sent.push(put_question(&a, "b", "Yours"));
        send_note(&a, "c", "Another's");
        b.call(Post::note("Its own")).unwrap();
        sent.push(a.call(Post::note("The room's")).unwrap().message_id);
    }
    let mut seen = Vec::new();
    let mut cursor = Some(0);
    while let Some(after) = cursor {
        let page = b.call(Check::new().after(after)).unwrap().inbox;
        cursor = page.next_cursor.filter(|_| page.has_more);
        seen.extend(page.messages.into_iter().map(|message| message.id));
        b.call(Acknowledge::new().message_ids(&sent)).unwrap();
    }
    assert_eq!(seen, sent);
}

fn a_listing_pages_newest_first_through_what_the_caller_may_see(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    let mut expected = Vec::new();
    for _ in 0..8 {
        expected.extend([put_question(&a, "b", "In"), send_note(&b, "a", "Out")]);
        expected.push(c.call(Post::decision("The room's")).unwrap().message_id);
        send_note(&a, "c", "Private");
    }
    let first = b.call(ListMessages::new()).unwrap();
    assert_eq!(first.messages.len(), 20);
    send_note(&a, "b", "Meanwhile");
    read_inbox(&b);
    let rest = b.call(ListMessages::new().cursor(first.next_cursor.unwrap())).unwrap();
    let listed = first.messages.into_iter().chain(rest.messages).rev().map(|summary| summary.id);
    assert_eq!((listed.collect::<Vec<_>>(), rest.next_cursor), (expected, None));

    let decisions = b.call(ListMessages::new().kind(MessageKind::Decision)).unwrap().messages;
    assert_eq!(decisions.len(), 8);
    assert_eq!(code(b.call(ListMessages::new().all(true))), ErrorCode::Forbidden);
}

fn a_listing_has_sizes_and_cut_subjects_within_12000_bytes(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for _ in 0..40 {
        a.call(Post::note("Bödy").subject("語".repeat(100))).unwrap();
    }
    assert_eq!(field(b.call(ListMessages::new().limit(501))), "limit");
    let page = b.call(ListMessages::new().limit(500)).unwrap();
    let json = serde_json::to_string(&page).unwrap();
    assert!(json.len() <= 12_000 && !json.contains("Bödy") && page.next_cursor.is_some());
    assert_eq!(
        (page.messages[0].subject.clone(), page.messages[0].text_bytes),
        (Some("語".repeat(53)), 5)
    );
}

fn a_turn_starts_with_new_mail_and_reminders_of_only_what_is_owed(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let turn = |turn: NextTurn| b.call(turn).unwrap().messages;
    a.call(Answer::new(put_question(&b, "a", "Mine"), "Answer")).unwrap();
    send_note(&a, "b", "Note");
    put_question(&a, "b", "Question");
    assert_eq!(texts_of(&turn(NextTurn::new())), ["Answer", "Note", "Question"]);
    assert_eq!(texts_of(&turn(NextTurn::new())), ["Question"]);
    assert!(turn(NextTurn::new().mid_turn(true)).is_empty());
    assert_eq!(peek(&b).len(), 3);
}

fn mail_on_which_nothing_is_owed_cannot_hide_a_reminder(world: World) {
    let world = world.with_limits(|limits| limits.inbox_messages = 2);
    let [a, b] = world.agents(["a", "b"]);
    for _ in 0..5 {
        drop(send_note(&a, "b", "Offered, and never read"));
    }
    put_question(&a, "b", "Owed");
    for _ in 0..3 {
        b.call(NextTurn::new()).unwrap();
    }
    assert_eq!(texts_of(&b.call(NextTurn::new()).unwrap().messages), ["Owed"]);
}
