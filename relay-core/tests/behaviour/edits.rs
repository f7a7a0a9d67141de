//! Claims that stop an edit, and sessions that change one file unclaimed.

use relay_core::{blocking::Client, *};

use crate::world::*;

on_every_store![
    anothers_claim_is_in_the_way_and_ones_own_is_not,
    a_check_writes_nothing_and_opens_no_session,
    a_session_that_has_gone_is_in_no_ones_way,
    sharers_are_not_in_each_others_way,
    a_hidden_holder_blocks_and_is_not_named,
    a_jobs_files_are_guarded,
    a_subagent_and_its_parent_pass_each_others_claims_and_siblings_do_not,
    a_subagent_takes_a_job_whose_files_its_parent_has_claimed,
    a_child_that_is_no_subagent_is_refused_like_anyone,
    an_edit_that_broke_a_guarded_claim_is_told_to_both,
    a_change_during_a_command_is_not_blamed_on_it_if_the_holder_made_one,
    a_claim_that_could_protect_nothing_is_refused,
    two_who_change_one_file_are_each_told_once,
    edits_apart_in_time_or_place_or_under_a_claim_are_no_news,
    hearing_of_a_shared_file_wakes_no_one,
    a_file_that_is_edited_again_stays_recent,
    edits_of_one_file_in_quick_succession_are_written_once,
];

fn in_the_way(client: &Client, file: &str) -> Vec<Obstacle> {
    client.call(CheckEdits::new().resources([file])).unwrap().obstacles
}

fn edit(client: &Client, checkout: &str, file: &str) {
    client.call(ReportEdits::new(checkout).resources([file])).unwrap();
}

fn anothers_claim_is_in_the_way_and_ones_own_is_not(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("docs/**")).unwrap();
    a.call(AcquireClaim::new("src/").guarded(true).reason("Moving files")).unwrap();
    let check = CheckEdits::new().resources(["docs/a.md", "src/a.rs", "src/b.rs", "free.rs"]);
    let [guarded, advised] = b.call(check.clone()).unwrap().obstacles.try_into().unwrap();
    assert_eq!((guarded.guarded, advised.guarded), (true, false));
    assert_eq!(guarded.resources, ["file:src/a.rs", "file:src/b.rs"]);
    let told = render::obstacle(&guarded);
    assert!(
        told.contains("claim of a,") && told.contains("Moving files") && told.contains("relay_ask"),
        "{told}"
    );
    assert_eq!(a.call(check).unwrap().obstacles, []);
}

fn a_check_writes_nothing_and_opens_no_session(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AcquireClaim::new("a.rs")).unwrap();
    world.advance(10 * MINUTE);
    let before = world.dump();
    assert_eq!(in_the_way(&b, "a.rs").len(), 1);
    assert_eq!(in_the_way(&world.team.attach(conversation("new")).unwrap(), "a.rs").len(), 1);
    assert_eq!(world.dump(), before);
}

fn a_session_that_has_gone_is_in_no_ones_way(world: World) {
    let [left, other] = world.agents(["left", "other"]);
    left.call(AcquireClaim::new("a.rs").guarded(true)).unwrap();
    world.mortal("dead", 1).call(AcquireClaim::new("b.rs").guarded(true)).unwrap();
    left.call(Leave::new()).unwrap();
    world.kill(1);
    assert_eq!([in_the_way(&other, "a.rs"), in_the_way(&other, "b.rs")], [[], []]);
}

fn sharers_are_not_in_each_others_way(world: World) {
    let [a, b, c] = world.agents(["a", "b", "c"]);
    for sharer in [&a, &b] {
        sharer.call(AcquireClaim::new("src/**").mode(ClaimMode::Shared).guarded(true)).unwrap();
    }
    assert_eq!((in_the_way(&a, "src/a.rs").len(), in_the_way(&c, "src/a.rs").len()), (0, 2));
}

fn a_hidden_holder_blocks_and_is_not_named(world: World) {
    let [hidden, shut_in] = world.agents(["hidden", "shut-in"]);
    hidden.call(AcquireClaim::new("a.rs").guarded(true).reason("Secret plans")).unwrap();
    world.owner().call(SetScope::new().session("shut-in").preset(Preset::None)).unwrap();
    let [obstacle] = in_the_way(&shut_in, "a.rs").try_into().unwrap();
    assert!(obstacle.guarded && obstacle.claim.is_none(), "{obstacle:?}");
}

fn a_jobs_files_are_guarded(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(AddJob::new("Port it").resources(["src/**"])).unwrap();
    let job = a.call(TakeJob::new()).unwrap().job.unwrap();
    let [obstacle] = in_the_way(&b, "src/a.rs").try_into().unwrap();
    assert!(obstacle.guarded && render::obstacle(&obstacle).contains(job.id.as_str()));
}

fn a_subagent_and_its_parent_pass_each_others_claims_and_siblings_do_not(world: World) {
    let parent = world.agent("parent");
    let [one, two] = ["one", "two"]
        .map(|name| world.team.open(conversation(name).parent_native_id("parent")).unwrap());
    parent.call(AcquireClaim::new("src").guarded(true)).unwrap();
    one.call(AcquireClaim::new("src/a.rs").guarded(true)).unwrap();
    assert_eq!([in_the_way(&parent, "src/a.rs"), in_the_way(&one, "src/a.rs")], [[], []]);
    assert_eq!(in_the_way(&two, "src/a.rs").len(), 1);
    assert_eq!(code(two.call(AcquireClaim::new("src/a.rs"))), ErrorCode::Conflict);

    let through_parent = |subagent: &str| {
        let check = CheckEdits::new().resources(["src/a.rs"]).subagent(subagent);
        parent.call(check).unwrap().obstacles.len()
    };
    assert_eq!(["one", "two"].map(through_parent), [0, 1]);
}

fn a_subagent_takes_a_job_whose_files_its_parent_has_claimed(world: World) {
    let [parent, stranger] = world.agents(["parent", "stranger"]);
    parent.call(AcquireClaim::new("src").guarded(true)).unwrap();
    parent.call(AddJob::new("Port it").resources(["src/a.rs"])).unwrap();
    assert_eq!(stranger.call(TakeJob::new()).unwrap().job, None);
    let subagent = world.team.open(conversation("sub").parent_native_id("parent")).unwrap();
    assert!(subagent.call(TakeJob::new()).unwrap().job.is_some());
    assert_eq!(in_the_way(&parent, "src/a.rs"), []);
}

fn a_child_that_is_no_subagent_is_refused_like_anyone(world: World) {
    let [parent, child] = world.agents(["parent", "child"]);
    child.call(Link::new("parent")).unwrap();
    parent.call(AcquireClaim::new("src").guarded(true)).unwrap();
    assert_eq!(in_the_way(&child, "src/a.rs").len(), 1);
}

fn an_edit_that_broke_a_guarded_claim_is_told_to_both(world: World) {
    let [holder, editor] = world.agents(["holder", "editor"]);
    holder.call(AcquireClaim::new("src").guarded(true)).unwrap();
    let report = ReportEdits::new("desk").resources(["src/a.rs", "free.rs"]);
    let [broken] = editor.call(report).unwrap().obstacles.try_into().unwrap();
    assert_eq!(broken.resources, ["file:src/a.rs"]);
    let [told] = peek(&holder).try_into().unwrap();
    assert!(told.text.contains("src/a.rs") && told.text.contains("by editor"), "{told:?}");
}

fn a_change_during_a_command_is_not_blamed_on_it_if_the_holder_made_one(world: World) {
    let [holder, editor] = world.agents(["holder", "editor"]);
    holder.call(AcquireClaim::new("src").guarded(true)).unwrap();
    edit(&holder, "desk", "src/before.rs");
    world.advance(5);
    edit(&holder, "desk", "src/during.rs");
    edit(&holder, "worktree", "src/elsewhere.rs");
    let files = ["src/before.rs", "src/during.rs", "src/elsewhere.rs"];
    let report = ReportEdits::new("desk").resources(files).within_ms(2_000_u32);
    let [broken] = editor.call(report).unwrap().obstacles.try_into().unwrap();
    assert_eq!(broken.resources, ["file:src/before.rs", "file:src/elsewhere.rs"]);
}

fn a_claim_that_could_protect_nothing_is_refused(world: World) {
    let a = world.agent("a");
    for several in ["lib/{cart,tax}.py", "app/x.py, app/y.py", "a?.py", "cart.py:10-20"] {
        assert_eq!(code(a.call(AcquireClaim::new(several))), ErrorCode::Invalid, "{several}");
        assert_eq!(code(a.call(AddJob::new("Port").resources([several]))), ErrorCode::Invalid);
        // One that an earlier release granted can still be released.
        a.call(ReleaseClaim::new(several)).unwrap();
    }
}

fn two_who_change_one_file_are_each_told_once(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for session in [&a, &b, &a, &b] {
        edit(session, "desk", "src/a.rs");
        world.advance(9 * MINUTE / 2);
    }
    for (session, other) in [(&a, "You and b "), (&b, "You and a ")] {
        let [told] = peek(session).try_into().unwrap();
        assert!(told.text.starts_with(other) && told.text.contains("src/a.rs"), "{told:?}");
    }
    a.call(Close::new()).unwrap();
    assert_eq!(world.rows("recent_edits").len(), 1);
}

fn edits_apart_in_time_or_place_or_under_a_claim_are_no_news(world: World) {
    let [a, b, gone] = world.agents(["a", "b", "gone"]);
    edit(&a, "desk", "old.rs");
    world.advance(11 * MINUTE);
    edit(&a, "worktree", "apart.rs");
    a.call(AcquireClaim::new("claimed.rs")).unwrap();
    edit(&a, "desk", "claimed.rs");
    edit(&gone, "desk", "left.rs");
    gone.call(Leave::new()).unwrap();
    for file in ["old.rs", "apart.rs", "claimed.rs", "left.rs"] {
        edit(&b, "desk", file);
    }
    assert_eq!([peek(&a), peek(&b)], [[], []]);
}

fn hearing_of_a_shared_file_wakes_no_one(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    a.call(HoldWaker::new()).unwrap();
    edit(&a, "desk", "a.rs");
    edit(&b, "desk", "a.rs");
    assert_eq!((peek(&a).len(), a.call(LeaseEffects::new()).unwrap().effects), (1, vec![]));
}

fn a_file_that_is_edited_again_stays_recent(world: World) {
    let [a, b] = world.agents(["a", "b"]);
    for session in [&a, &a, &b] {
        edit(session, "desk", "a.rs");
        world.advance(9 * MINUTE);
    }
    assert_eq!(peek(&a).len(), 1);
}

fn edits_of_one_file_in_quick_succession_are_written_once(world: World) {
    let [a, _b] = world.agents(["a", "b"]);
    edit(&a, "desk", "a.rs");
    let before = world.dump();
    world.advance(1);
    edit(&a, "desk", "a.rs");
    assert_eq!(world.dump(), before);
}
