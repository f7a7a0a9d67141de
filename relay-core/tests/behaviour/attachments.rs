use relay_core::{blocking::Client, *};
use serde_json::json;

use crate::{
    retention::{WEEK, acknowledge_all, prune},
    secrets::PASTED,
    shorthand::*,
    tools::run,
    world::*,
};

on_every_store![
    an_inbox_shows_only_an_attachments_id_name_and_size,
    the_largest_attachment_is_read_whole_in_pages,
    the_tool_reads_a_page_at_a_time,
    attachments_are_limited_in_number_and_size,
    a_wrong_offset_is_refused,
    an_attachment_comes_back_byte_for_byte,
    a_secret_is_refused_with_its_line_in_any_encoding,
    a_sender_may_have_secrets_redacted_and_the_reader_is_told,
    a_sender_may_send_a_secret_as_it_is,
    content_is_given_in_one_way,
    only_those_who_may_read_the_owner_read_its_attachment,
    a_retry_stores_an_attachment_once,
    attachments_are_exported,
    attachments_are_pruned_with_their_owner,
];

fn attach(from: &Client, text: &str) -> Result<Sent> {
    from.call(Post::note("See this").to(["b"]).attachments([("fix.diff", text)]))
}

fn first_in_inbox(client: &Client) -> AttachmentId {
    peek(client)[0].attachments[0].id.clone()
}

fn read_whole(client: &Client, id: &AttachmentId) -> Result<String> {
    let mut text = String::new();
    let mut offset = Some(0);
    while let Some(at) = offset {
        let page = client.call(ReadAttachment::new(id).offset(at).max_bytes(1_000_000))?;
        text += &page.text;
        offset = page.next_offset;
    }
    Ok(text)
}

fn an_inbox_shows_only_an_attachments_id_name_and_size(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    attach(&a, "-old\n+né\n").unwrap();
    let id = first_in_inbox(&b);
    let shown = run(&b, "relay_check", json!({}))["inbox"]["messages"][0]["attachments"].take();
    assert_eq!(shown, json!([{"id": id, "name": "fix.diff", "bytes": 10}]));
}

fn the_largest_attachment_is_read_whole_in_pages(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    // Seventeen bytes a line, so that characters lie across every kind of edge.
    let mut text = " \t語\"é\\🦀 x\r\n".repeat((4 << 20) / 17);
    text += &" ".repeat((4 << 20) - text.len());
    attach(&a, &text).unwrap();
    assert!(read_whole(&world.restarted().agent("b"), &first_in_inbox(&b)).unwrap() == text);
}

fn the_tool_reads_a_page_at_a_time(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let text = "\"語\"\n".repeat(5_000);
    let attachments = json!([{"name": "log", "text": text}]);
    let note = json!({"operation": "note", "to": "b", "text": "So", "attachments": attachments, "request_id": "1"});
    run(&a, "relay_send", note);
    let mut read =
        json!({"operation": "read_attachment", "attachment_id": first_in_inbox(&b), "offset": 0});
    let mut pages = Vec::new();
    while !read["offset"].is_null() {
        let page = run(&b, "relay_send", read.clone())["result"].take();
        assert!(page.to_string().len() <= Limits::default().inbox_bytes);
        read["offset"] = page["next_offset"].clone();
        pages.push(page["text"].as_str().unwrap().to_owned());
    }
    assert!(pages.len() > 3 && pages.concat() == text);
}

fn attachments_are_limited_in_number_and_size(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    assert_eq!(field(attach(&a, &"x".repeat((4 << 20) + 1))), "attachments");
    let several = |count| a.call(Post::note("So").attachments(vec![("empty", ""); count]));
    assert_eq!(field(several(9)), "attachments");
    several(8).unwrap();
}

fn a_wrong_offset_is_refused(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    attach(&a, "語").unwrap();
    let read = ReadAttachment::new(first_in_inbox(&b));
    for offset in [1, 4, u64::MAX] {
        assert_eq!(field(b.call(read.clone().offset(offset))), "offset");
    }
    assert_eq!(b.call(read.offset(3)).unwrap().text, "");
}

/// Sends a file, and returns how its recipient finds it.
fn round_trip(world: &World, file: NewAttachment) -> Result<(Attachment, Vec<u8>)> {
    let [a, b] = world.agents(["a", "b"]);
    a.call(Post::note("Look").to(["b"]).attachments([file]))?;
    let attachment = read_inbox(&b).messages.remove(0).attachments.remove(0);
    let mut bytes = Vec::new();
    let mut offset = Some(0);
    while let Some(at) = offset {
        let page = b.call(ReadAttachment::new(&attachment.id).offset(at))?;
        assert!(json!(page).to_string().len() <= 12_000);
        bytes.extend_from_slice(&page.bytes()?);
        offset = page.next_offset;
    }
    Ok((attachment, bytes))
}

fn utf16(text: &str) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn an_attachment_comes_back_byte_for_byte(world: World) {
    let files = [
        b"want = '\x1b[31mred\x1b[0m'\r\n\x0c\0a\x1fb\x7f".to_vec(),
        b"title=Gr\xfc\xdfe\n".to_vec(),
        b"+  \"@prompts/password\": \"^4.0.23\"\n".to_vec(),
        utf16("Größe\r\n"),
        (0..=255).cycle().take(70_001).collect(),
        Vec::new(),
    ];
    for file in files {
        let (attachment, bytes) =
            round_trip(&world, NewAttachment::from_bytes("f", &*file)).unwrap();
        assert!(bytes == file && !attachment.redacted, "{attachment:?}");
    }
}

fn a_secret_is_refused_with_its_line_in_any_encoding(world: World) {
    let text = format!("one\ntwo\n{PASTED}\n");
    let (start, end) = text.split_at(20);
    let latin = [b"\xfc", text.as_bytes()].concat();
    for file in [text.clone().into(), latin, utf16(&text), format!("{start}\x1b[0m{end}").into()] {
        let refusal = round_trip(&world, NewAttachment::from_bytes("log", file)).unwrap_err();
        assert!(refusal.message().contains(r#"line 3 of "log""#), "{refusal}");
        assert!(!refusal.message().contains(PASTED));
    }
    assert!(!world.dump().contains("log\""));
}

fn a_sender_may_have_secrets_redacted_and_the_reader_is_told(world: World) {
    let filler = "x\x1b ".repeat(21_840);
    for start in [filler.as_bytes(), b"Gr\xfc\xdfe "] {
        let file = NewAttachment::from_bytes("log", [start, PASTED.as_bytes()].concat());
        let (attachment, bytes) = round_trip(&world, file.secrets(Secrets::Redact)).unwrap();
        assert!(attachment.redacted && bytes == [start, b"[redacted]"].concat());
    }
}

fn a_sender_may_send_a_secret_as_it_is(world: World) {
    let file = NewAttachment::new("fixture", PASTED).secrets(Secrets::Keep);
    assert_eq!(round_trip(&world, file).unwrap().1, PASTED.as_bytes());
}

fn content_is_given_in_one_way(world: World) {
    for (content, wrong) in [
        (json!({"name": "f", "text": "a", "base64": "YQ=="}), "attachments"),
        (json!({"name": "f", "base64": "not base64"}), "attachments.base64"),
    ] {
        assert_eq!(field(round_trip(&world, serde_json::from_value(content).unwrap())), wrong);
    }
}

fn only_those_who_may_read_the_owner_read_its_attachment(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    attach(&a, "Ours").unwrap();
    let create = CreateTask::new("b", "o", "c", "n").attachments([("plan", "Ours")]);
    let task = a.call(create).unwrap().task;
    let step =
        b.call(task.step(Step::Accept, "On it").attachments([("log", "Ours")])).unwrap().task;
    let stranger = world.team.person(world.member("Ana", Role::Member));
    for id in [&first_in_inbox(&b), &task.attachments[0].id, &step.attachments[0].id] {
        for reader in [&a, &b, &world.owner(), &world.team.as_host()] {
            assert_eq!(read_whole(reader, id).unwrap(), "Ours");
        }
        for other in [&c, &stranger] {
            assert_eq!(code(read_whole(other, id)), ErrorCode::NotFound);
        }
    }
}

fn a_retry_stores_an_attachment_once(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    let post = |text| a.call(Post::note("So").attachments([("log", text)]).request_id("1"));
    assert_eq!(post("One").unwrap(), post("One").unwrap());
    assert_eq!(code(post("Two")), ErrorCode::Conflict);
    assert_eq!(world.rows("attachments").len(), 1);
}

fn attachments_are_exported(world: World) {
    let source = World::memory();
    let [a, b] = source.agents(["a", "b"]);
    let text = "語\n".repeat(50_000);
    attach(&a, &text).unwrap();
    world.team.import(source.exported().as_bytes()).unwrap();
    assert!(read_whole(&world.agent("b"), &first_in_inbox(&b)).unwrap() == text);
}

fn attachments_are_pruned_with_their_owner(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    attach(&a, &"x".repeat(200_000)).unwrap();
    let create = CreateTask::new("b", "o", "c", "n").attachments([("plan", "Ours")]);
    a.call(a.call(create).unwrap().task.step(Step::Cancel, "Off")).unwrap();
    acknowledge_all(&b);
    attach(&a, "Unread").unwrap();
    world.advance(8 * DAY);
    prune(&world, Prune::new(WEEK));
    assert_eq!((world.rows("attachments").len(), world.rows("attachment_parts").len()), (1, 1));
    assert_eq!(read_whole(&b, &first_in_inbox(&b)).unwrap(), "Unread");
}
