use relay_core::{blocking::Client, *};
use serde_json::json;

use crate::{
    shorthand::*,
    tools::{has_keys, run},
    world::*,
};

on_every_store![
    a_search_finds_what_holds_every_word_newest_first,
    a_search_ignores_case_in_any_script,
    an_excerpt_is_short_and_shows_the_word,
    a_search_finds_only_what_the_caller_may_read,
    a_search_is_filtered_by_sender_thread_and_kind,
    a_search_scans_a_bounded_stretch_and_goes_on_until_the_history_ends,
    neither_a_search_nor_a_thread_moves_a_receipt,
    a_thread_is_read_whole_and_in_order,
    a_thread_shows_only_what_the_caller_may_read,
    the_send_tool_searches_and_reads_threads,
    a_threads_page_cuts_a_message_that_would_overflow_it,
];

fn excerpts(client: &Client, search: SearchMessages) -> Vec<String> {
    client.call(search).unwrap().messages.into_iter().map(|found| found.excerpt).collect()
}

fn find(client: &Client, query: &str) -> Vec<String> {
    excerpts(client, SearchMessages::new().query(query))
}

fn a_search_finds_what_holds_every_word_newest_first(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for text in ["the tenant index", "the index", "index by tenant_id", "100% of it"] {
        send_note(&a, "b", text);
    }
    assert_eq!(find(&b, "index  tenant"), ["index by tenant_id", "the tenant index"]);
    assert_eq!(find(&b, "%"), ["100% of it"]);
}

fn a_search_ignores_case_in_any_script(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for (text, query) in [
        ("Die Größe", "GRÖSSE"),
        ("ΟΔΌΣ", "οδός"),
        ("Привет мир", "ПРИВЕТ"),
        ("認証を分割する", "分割"),
        ("cafe\u{301}", "CAFÉ"),
    ] {
        send_note(&a, "b", text);
        assert_eq!(find(&b, query), [text]);
    }
}

fn an_excerpt_is_short_and_shows_the_word(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    send_note(&a, "b", &format!("{}Needle{}", "ß\n".repeat(1_000), "語".repeat(1_000)));
    let [excerpt] = find(&b, "needle").try_into().unwrap();
    assert!(excerpt.contains("Needle") && excerpt.chars().count() <= 202, "{excerpt}");
}

fn a_search_finds_only_what_the_caller_may_read(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    send_note(&a, "b", "word for b");
    a.call(Post::note("word for all")).unwrap();
    for reader in [&a, &b, &world.owner(), &world.team.as_host()] {
        assert_eq!(find(reader, "word").len(), 2);
    }
    assert_eq!(find(&c, "word"), ["word for all"]);
}

fn a_search_is_filtered_by_sender_thread_and_kind(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let question = put_question(&a, "b", "Q");
    send_note(&a, "b", "N");
    let answer = b.call(Answer::new(&question, "A")).unwrap().message_id;
    assert_eq!(excerpts(&a, SearchMessages::new().from("a")), ["N", "Q"]);
    assert_eq!(excerpts(&a, SearchMessages::new().kind(MessageKind::Note)), ["N"]);
    for id in [question, answer] {
        assert_eq!(excerpts(&a, SearchMessages::new().thread_id(id)), ["A", "Q"]);
    }
}

fn a_search_scans_a_bounded_stretch_and_goes_on_until_the_history_ends(world: World) {
    let world = world.with_limits(|limits| limits.scan = 100);
    let [a, b] = world.agents(["a", "b"]);
    for n in 0..250 {
        send_note(&a, "b", if n < 3 { "needle" } else { "hay" });
    }
    let mut search = SearchMessages::new().query("needle").limit(2);
    let mut pages = Vec::new();
    loop {
        let page = b.call(search.clone()).unwrap();
        pages.push(page.messages.len());
        let Some(cursor) = page.next_cursor else { break };
        search = search.cursor(cursor);
    }
    assert_eq!(pages, [0, 0, 2, 1]);
}

fn neither_a_search_nor_a_thread_moves_a_receipt(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let id = put_question(&a, "b", "Well?");
    assert_eq!(find(&b, "well").len(), 1);
    assert_eq!(b.call(ReadThread::new(&id)).unwrap().messages.len(), 1);
    assert_eq!(world.receipt_of(&id), ReceiptState::Queued);
}

fn a_thread_is_read_whole_and_in_order(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let mut written = vec!["Well?".to_owned()];
    let first = put_question(&a, "b", &written[0]);
    for n in 0..5 {
        written.push(format!("{n}{}", "x".repeat(7_000)));
        b.call(Answer::new(&first, &written[n + 1]).phase(Phase::Progress)).unwrap();
        send_note(&a, "b", "Something else");
    }
    let mut read = ReadThread::new(first);
    let mut texts = Vec::new();
    loop {
        let page = a.call(read.clone()).unwrap();
        assert!(page.messages.len() <= 2);
        texts.extend(page.messages.into_iter().map(|message| message.text));
        let Some(cursor) = page.next_cursor else { break };
        read = read.cursor(cursor);
    }
    assert!(texts == written);
}

fn a_thread_shows_only_what_the_caller_may_read(world: World) {
    let [a, _b, c] = world.agents(["a", "b", "c"]);
    let first = send_note(&a, "b", "For b");
    assert_eq!(code(c.call(ReadThread::new(&first))), ErrorCode::NotFound);
    let second = a.call(Post::note("For c").to(["c"]).thread_id(first)).unwrap().message_id;
    assert_eq!(texts_of(&c.call(ReadThread::new(second)).unwrap().messages), ["For c"]);
}

fn the_send_tool_searches_and_reads_threads(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let id = put_question(&a, "b", "Is tenant_id nullable?");
    let search = json!({
        "operation": "search", "query": "TENANT", "from": "a", "thread_id": id, "kind": "question",
    });
    let found = run(&b, "relay_send", search)["result"].take();
    has_keys(&found, "messages next_cursor");
    assert_eq!(found["messages"][0]["excerpt"], "Is tenant_id nullable?");
    let thread = run(&b, "relay_send", json!({"operation": "thread", "thread_id": id}));
    assert_eq!(thread["result"]["messages"][0]["text"], "Is tenant_id nullable?");
}

fn a_threads_page_cuts_a_message_that_would_overflow_it(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let sent = a.call(Post::note("é".repeat(8_000)).to(["b"])).unwrap();
    let page = a.call(ReadThread::new(sent.message_id)).unwrap();
    assert!(page.messages[0].truncated && json!(page).to_string().len() <= 12_000);
}

#[test]
fn a_search_and_a_browse_refuse_a_page_past_their_limits() {
    let agent = World::memory().agent("a");
    assert_eq!(code(agent.call(SearchMessages::new().limit(501))), ErrorCode::Invalid);
    assert_eq!(code(agent.call(BrowseMessages::new().limit(101))), ErrorCode::Invalid);
}
