//! Where a page ends, and whether it says that more follow.

use relay_core::*;
use serde_json::json;

use crate::{shorthand::*, world::*};

on_every_store![
    a_page_that_holds_the_last_item_says_so,
    history_that_is_cut_short_by_its_size_says_that_more_follows,
    a_page_of_jobs_is_filled_to_its_bytes_and_no_further,
    browsing_stops_at_its_bound_and_says_where,
    a_turns_message_gives_up_attachments_before_all_of_its_text,
];

fn a_page_that_holds_the_last_item_says_so(world: World) {
    let world = world.with_limits(|limits| limits.inbox_messages = 2);
    let [a, b] = world.agents(["a", "b"]);
    offer_task(&a, "b");
    offer_task(&a, "b");
    let more_follow = |limit| {
        [
            b.call(ListTasks::new().limit(limit)).unwrap().next_cursor.is_some(),
            b.call(ListMessages::new().limit(limit)).unwrap().next_cursor.is_some(),
            b.call(BrowseMessages::new().limit(limit)).unwrap().next_cursor.is_some(),
        ]
    };
    assert_eq!(more_follow(1), [true; 3]);
    assert_eq!(more_follow(2), [false; 3]);
    let history = b.call(Check::new().after(0)).unwrap().inbox;
    assert_eq!((history.messages.len(), history.has_more), (2, false));
}

fn history_that_is_cut_short_by_its_size_says_that_more_follows(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for _ in 0..5 {
        send_note(&a, "b", &"x".repeat(3_500));
    }
    let history = b.call(Check::new().after(0)).unwrap().inbox;
    assert!(history.messages.len() < 5 && history.has_more);
}

fn a_page_of_jobs_is_filled_to_its_bytes_and_no_further(world: World) {
    let lead = world.agent("lead");
    for _ in 0..20 {
        lead.call(AddJob::new("語".repeat(200))).unwrap();
    }
    let page = lead.call(ListJobs::new()).unwrap();
    let bytes = json!(page).to_string().len();
    assert!((10_000..=12_000).contains(&bytes) && page.next_cursor.is_some(), "{bytes}");
}

fn browsing_stops_at_its_bound_and_says_where(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    for text in ["Needle", "Hay", "Hay", "Hay", "Hay", "Hay"] {
        send_note(&a, "b", text);
    }
    let host = world.with_limits(|limits| limits.scan = 4).team;
    let browse = BrowseMessages::new().query("needle").limit(3);
    let first = host.call(browse.clone()).unwrap();
    assert_eq!(first.entries, []);
    let second = host.call(browse.cursor(first.next_cursor.unwrap())).unwrap();
    assert_eq!(second.entries.len(), 1);
}

fn a_turns_message_gives_up_attachments_before_all_of_its_text(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    let attachments = (0..8).map(|n| (format!("{n}{}", "x".repeat(99)), "Text"));
    a.call(Post::note("y".repeat(2_000)).to(["b"]).attachments(attachments)).unwrap();
    let [shown] = b.call(NextTurn::new().max_bytes(1_000)).unwrap().messages.try_into().unwrap();
    assert!(shown.text.len() >= 100 && shown.attachments.len() < 8, "{shown:?}");
}
