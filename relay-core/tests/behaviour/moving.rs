use std::{
    io,
    panic::{AssertUnwindSafe, catch_unwind},
};

use relay_core::{blocking::SessionClient, *};

use crate::{faulty::*, shorthand::*, world::*};

on_every_store![
    a_workspace_from_sqlite_arrives_identical_and_goes_on_working,
    an_export_is_one_revision_and_holds_up_no_writer,
    an_export_fails_without_a_workspace_or_without_room,
    an_import_takes_a_byte_order_mark_crlf_and_blank_lines,
    a_damaged_file_is_refused_by_line_number_and_leaves_nothing,
    an_import_never_touches_a_workspace_that_exists,
    an_import_keeps_callers_out_and_commits_in_bounded_steps,
    an_import_survives_lost_replies_and_conflicts,
    what_a_killed_import_wrote_goes_by_itself_or_with_the_next_import,
    an_import_that_was_overtaken_spoils_nothing,
    a_damaged_record_moves_as_it_is_and_is_counted,
];

/// A workspace with a little of everything, and a key that opens its session `b`.
fn busy(world: &World) -> Secret {
    let a = world.agent("a");
    let b = world.team.open(conversation("b").keyed(true)).unwrap();
    world.team.call(Enrol::new("Zoë").tokens(true)).unwrap();
    a.call(Ask::new("b", "Größe?\n\"語\" \u{2028} 🦀").request_id("q")).unwrap();
    a.call(AcquireClaim::new("src/**")).unwrap();
    a.call(Select::new("b")).unwrap();
    a.call(Invite::new()).unwrap();
    offer_task(&a, "b");
    b.opened().session_key.clone().unwrap()
}

/// An export that takes an import several commits.
fn large_export() -> String {
    let world = World::memory();
    let [a, _b] = world.agents(["a", "b"]);
    for _ in 0..800 {
        drop(send_note(&a, "b", "Filler"));
    }
    world.exported()
}

/// Runs an action at the moment that the reading gets to it.
struct RunsOnRead<F>(Option<F>);

impl<F: FnOnce()> io::Read for RunsOnRead<F> {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        if let Some(act) = self.0.take() {
            act();
        }
        Ok(0)
    }
}

/// Imports `export`, running `act` when some commits are done and the last is not.
fn import_meanwhile(
    world: &World,
    export: &str,
    act: impl FnOnce() + Send,
) -> Result<upkeep::Transfer> {
    use io::Read;
    let (most, rest) = export.as_bytes().split_at(export.len() - 100);
    world.team.import(most.chain(RunsOnRead(Some(act))).chain(rest))
}

fn kill_an_import(world: &World, export: &str) {
    let import = || import_meanwhile(world, export, || panic!("killed, as scripted"));
    assert!(catch_unwind(AssertUnwindSafe(import)).is_err() && world.row_count() > 0);
}

fn a_workspace_from_sqlite_arrives_identical_and_goes_on_working(world: World) {
    let source = World::sqlite();
    let key = busy(&source);
    let export = source.exported();
    let transfer = world.team.import(export.as_bytes()).unwrap();
    assert_eq!(world.exported(), export);
    assert_eq!(transfer.records.values().sum::<u64>(), source.row_count() as u64);
    for table in world.tables() {
        assert_eq!(world.rows(table.name), source.rows(table.name));
    }

    // Its ids must not be drawn from the same seed as the source's.
    let world = world.with(|builder| builder.random(host::SeededRandom::new(2)));
    let b = world.team.agents_of(MemberId::owner()).with_key(key);
    let question = read_inbox(&b).messages.remove(0);
    let retry = world.agent("a").call(Ask::new("b", &*question.text).request_id("q")).unwrap();
    assert_eq!(retry.message_id, question.id);
    b.call(Answer::new(question.id, "Groß")).unwrap();
    world.run_for(HOUR);
    assert_eq!(b.call(ListTasks::new()).unwrap().tasks[0].status, TaskStatus::Blocked);
}

fn an_export_is_one_revision_and_holds_up_no_writer(world: World) {
    struct SendsOnWrite(SessionClient, Vec<u8>);
    impl io::Write for SendsOnWrite {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            send_note(&self.0, "b", "Meanwhile");
            self.1.write(bytes)
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let [a, _b] = world.agents(["a", "b"]);
    for _ in 0..10 {
        drop(send_note(&a, "b", &"x".repeat(5_000)));
    }
    let before = world.exported();
    let mut writer = SendsOnWrite(a, Vec::new());
    finish(world.team.as_async().export(&mut writer)).unwrap();
    assert_eq!(String::from_utf8(writer.1).unwrap(), before);
    assert!(world.exported().contains("Meanwhile"));
}

fn an_export_fails_without_a_workspace_or_without_room(world: World) {
    assert_eq!(code(world.team.export(Vec::new())), ErrorCode::NotFound);
    busy(&world);
    assert_eq!(code(world.team.export([0; 100].as_mut_slice())), ErrorCode::Unavailable);
}

fn an_import_takes_a_byte_order_mark_crlf_and_blank_lines(world: World) {
    let source = World::memory();
    busy(&source);
    let export = source.exported();
    let saved = format!("\u{feff}\r\n{}", export.trim_end().replace('\n', " \r\n\r\n\t\r\n"));
    world.team.import(saved.as_bytes()).unwrap();
    assert_eq!(world.exported(), export);
}

fn a_damaged_file_is_refused_by_line_number_and_leaves_nothing(world: World) {
    let export = large_export();
    let lines: Vec<_> = export.lines().collect();
    let last = lines.len();
    let at = lines.iter().rposition(|line| line.contains("Filler")).unwrap();
    let with = |line: &str| [&lines[..at], &[line], &lines[at + 1..]].concat().join("\n");
    let edited = |from, to| with(&lines[at].replace(from, to));
    for (file, number, problem) in [
        (lines[..last - 1].join("\n"), last - 1, "cut short"),
        (export[..export.len() - 10].to_owned(), last, "cut short"),
        (lines[1..].join("\n"), 1, "not the header"),
        (export.repeat(2), last + 1, "after the trailer"),
        (with(""), last, "800 records of \"messages\", but the file has 799"),
        (with(lines[at - 1]), at + 1, "repeats a record"),
        (with("<html>"), at + 1, "damaged at column 1"),
        (with("{}"), at + 1, "neither"),
        (edited("Filler", "Fuller"), at + 1, "has changed since"),
        (edited("\"text\"", "\"txet\""), at + 1, "missing field `text`"),
        (edited("\"messages\"", "\"massages\""), at + 1, "does not know"),
        (
            with(r#"{"table":"mailboxes","record":{"session":"\u0000","pending":0}}"#),
            at + 1,
            "no store",
        ),
        (with(r#"{"table":"messages","damaged":{"cells":["x"],"body":""}}"#), at + 1, "no store"),
    ] {
        let error = world.team.import(file.as_bytes()).unwrap_err();
        let named = error.message().starts_with(&format!("line {number} "));
        assert!(
            error.code() == ErrorCode::Invalid && named && error.message().contains(problem),
            "{error}"
        );
        assert!(!world.exists());
    }
    assert_eq!(world.row_count(), 0);
}

#[test]
fn a_file_that_is_no_export_is_told_what_it_is() {
    let world = World::memory();
    let cases: [(&[u8], &str); 6] = [
        (b" \n", "empty"),
        (b"\xff\xfe{\0", "UTF-16"),
        (br#"{"relay_export":"1"}"#, "plain integer"),
        (b"\x1f\x8b\x08", "compressed"),
        (b"SQLite format 3\0", "database"),
        (br#"{"relay_export":999}"#, "upgrade this program"),
    ];
    for (file, problem) in cases {
        assert!(world.team.import(file).unwrap_err().message().contains(problem), "{problem}");
    }
    let endless = world.team.import(io::repeat(b'x')).unwrap_err();
    assert!(endless.message().starts_with("line 1 is longer than"), "{endless}");
}

#[test]
fn no_cut_and_no_changed_byte_gives_another_workspace() {
    let source = World::memory();
    source.agent("a").call(Post::note("Hello")).unwrap();
    let export = source.exported();
    // The name in the header is only a remark.
    let name = export.find("shop").map(|at| at..at + 4).unwrap();
    for at in (0..export.len() - 1).filter(|at| !name.contains(at)) {
        let world = World::memory();
        let mut changed = export.clone().into_bytes();
        assert!(world.team.import(&changed[..at]).is_err(), "cut at {at}");
        changed[at] ^= 1;
        match world.team.import(changed.as_slice()) {
            Ok(_) => assert_eq!(world.exported(), export, "changed at {at}"),
            Err(_) => assert!(!world.exists()),
        }
    }
}

fn an_import_never_touches_a_workspace_that_exists(world: World) {
    world.agent("lone");
    let before = world.dump();
    assert_eq!(code(world.team.import(world.exported().as_bytes())), ErrorCode::Conflict);
    assert_eq!(world.dump(), before);
    world.relay.workspace("copy").unwrap().import(world.exported().as_bytes()).unwrap();
}

fn an_import_keeps_callers_out_and_commits_in_bounded_steps(world: World) {
    let (faulty, store) = world.faulty();
    let export = large_export();
    let refused = || {
        let team = world.team.as_async();
        assert_eq!(code(finish(team.open(conversation("early")))), ErrorCode::Unavailable);
        assert_eq!(code(finish(team.export(Vec::new()))), ErrorCode::Unavailable);
    };
    import_meanwhile(&faulty, &export, refused).unwrap();
    assert!(store.script().commits > 2 && store.script().largest_commit <= 1_000);
    assert_eq!(world.exported(), export);
}

fn an_import_survives_lost_replies_and_conflicts(world: World) {
    let (faulty, store) = world.faulty();
    let export = large_export();
    use Fault::{Conflict, Delayed, Overtaken, ReplyLost};
    store.plan([Delayed, Fault::None, ReplyLost, Conflict, Delayed, Overtaken, ReplyLost]);
    faulty.team.import(export.as_bytes()).unwrap();
    assert!(store.script().faults.is_empty());
    assert_eq!(world.exported(), export);
}

fn what_a_killed_import_wrote_goes_by_itself_or_with_the_next_import(world: World) {
    let export = large_export();
    kill_an_import(&world, &export);
    assert_eq!(code(world.team.call(ListMembers::new())), ErrorCode::Unavailable);
    world.run_for(MINUTE);
    assert!(!world.exists() && world.row_count() == 0);

    kill_an_import(&world, &export);
    world.advance(MINUTE);
    assert_eq!(world.owner().call(Discover::new()).unwrap().total, 0);

    kill_an_import(&world, &export);
    let small = World::memory();
    busy(&small);
    world.team.import(small.exported().as_bytes()).unwrap();
    assert_eq!(world.exported(), small.exported());
}

fn an_import_that_was_overtaken_spoils_nothing(world: World) {
    let small = World::memory();
    busy(&small);
    let export = small.exported();
    let overtake = || drop(finish(world.team.as_async().import(export.as_bytes())).unwrap());
    assert_eq!(code(import_meanwhile(&world, &large_export(), overtake)), ErrorCode::Conflict);
    assert_eq!(world.exported(), export);
}

fn a_damaged_record_moves_as_it_is_and_is_counted(world: World) {
    let source = World::sqlite();
    busy(&source);
    source.edit_row("messages", "Größe", |_| "torn\n{".to_owned());
    source.edit_row("claims", "src", |body| body.replace(',', ",\r\n"));
    assert_eq!(source.team.export(Vec::new()).unwrap().damaged, 1);
    assert_eq!(world.team.import(source.exported().as_bytes()).unwrap().damaged, 1);
    // The header counts the bytes, which the damage has changed.
    assert!(world.exported().lines().skip(1).eq(source.exported().lines().skip(1)));
    assert_eq!(world.team.doctor().unwrap().problems[0].record, "messages/1");
}
