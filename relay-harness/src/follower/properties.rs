//! The follower against a model, with sizes so small that a few edits cross every boundary.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::time::{Duration, SystemTime};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const SIZES: Sizes = Sizes { line: 12, tail: 8, block: 32, poll: 100 };

#[derive(Clone, Debug)]
enum Edit {
    Append(Vec<u8>),
    Rewrite(Index),
    Truncate(Index),
    Replace(Vec<u8>),
    ReplaceWithCopy,
    Touch,
}

fn edit() -> impl Strategy<Value = Edit> {
    let text = |most| vec(select(&b"abcdefg \r\n\n"[..]), 0..most);
    prop_oneof![
        8 => text(20).prop_map(Edit::Append),
        4 => text(160).prop_map(Edit::Append),
        3 => any::<Index>().prop_map(Edit::Rewrite),
        1 => any::<Index>().prop_map(Edit::Truncate),
        1 => prop_oneof![text(200).prop_map(Edit::Replace), Just(Edit::ReplaceWithCopy)],
        3 => Just(Edit::Touch),
    ]
}

type Seen = (u64, Result<Vec<u8>, u64>);

fn lines_of(bytes: &[u8]) -> Vec<Seen> {
    let finished =
        bytes.split_inclusive(|&byte| byte == b'\n').filter_map(|l| l.strip_suffix(b"\n"));
    let judge = |(number, line): (u64, &[u8])| match line {
        _ if line.len() > SIZES.line => Some((number, Err(line.len() as u64))),
        _ if line.iter().all(u8::is_ascii_whitespace) => None,
        _ => Some((number, Ok(line.strip_suffix(b"\r").unwrap_or(line).to_vec()))),
    };
    (1..).zip(finished).filter_map(judge).collect()
}

struct World<'a> {
    follower: Follower,
    disk: Vec<u8>,
    /// The bytes as they were when the follower read them.
    read: Vec<u8>,
    seen: Vec<Seen>,
    /// For each byte that differs from what was read, the polls left in which to notice.
    deadlines: BTreeMap<usize, u64>,
    replaced: bool,
    changed: bool,
    clock: u64,
    reached: &'a RefCell<BTreeMap<String, u32>>,
}

impl World<'_> {
    fn apply(&mut self, edit: &Edit) {
        match edit {
            Edit::Append(bytes) => self.disk.extend(bytes),
            Edit::Rewrite(at) if !self.disk.is_empty() => {
                let byte = at.get_mut(&mut self.disk);
                *byte = if *byte == b'\n' { b'z' } else { b'\n' };
            }
            Edit::Truncate(at) => self.disk.truncate(at.index(self.disk.len() + 1)),
            Edit::Replace(bytes) => self.disk.clone_from(bytes),
            _ => {}
        }
        let path = self.follower.path();
        if matches!(edit, Edit::Replace(_) | Edit::ReplaceWithCopy) {
            // Keeping the old file keeps its inode from being used again.
            fs::rename(path, path.with_extension(self.clock.to_string())).unwrap();
            self.replaced = self.follower.seen.is_some();
        }
        let mut file = File::options().write(true).create(true).truncate(false).open(path).unwrap();
        file.write_all(&self.disk).unwrap();
        file.set_len(self.disk.len() as u64).unwrap();
        self.clock += 1;
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(self.clock)).unwrap();
        self.changed = true;
    }

    fn poll(&mut self) {
        let stale = |at: &usize| self.disk.get(*at) != self.read.get(*at);
        let blocks = (self.read.len() as u64).div_ceil(SIZES.block);
        let deadline = |at| (at, self.deadlines.get(&at).copied().unwrap_or(blocks));
        self.deadlines = (0..self.read.len()).filter(stale).map(deadline).collect();
        let at_rest = !self.changed && self.read.len() == self.disk.len();

        let mut restart = None;
        let progress = self.follower.poll(|event| match event {
            Event::Restarted(cause) => (restart, self.seen) = (Some(cause), Vec::new()),
            Event::Line { number, bytes } => self.seen.push((number, Ok(bytes.to_vec()))),
            Event::TooLong { number, length } => self.seen.push((number, Err(length))),
        });
        let progress = progress.unwrap();

        assert!(progress.bytes_read <= SIZES.tail as u64 + SIZES.block + SIZES.poll);
        assert!(!at_rest || progress.bytes_read == 0, "an unchanged file was read");
        let in_tail = self.deadlines.keys().any(|at| at + SIZES.tail >= self.read.len());
        match restart {
            _ if self.replaced => assert_eq!(restart, Some(Restart::Replaced)),
            _ if self.disk.len() < self.read.len() => assert_eq!(restart, Some(Restart::Shortened)),
            _ if in_tail => assert_eq!(restart, Some(Restart::Rewritten)),
            Some(cause) => assert!(cause == Restart::Rewritten && !self.deadlines.is_empty()),
            None if at_rest => {}
            None => self.deadlines.values_mut().for_each(|left| *left -= 1),
        }
        let late = if restart.is_some() && !in_tail { " outside the tail" } else { "" };
        *self.reached.borrow_mut().entry(format!("{restart:?}{late}")).or_default() += 1;
        if restart.is_some() {
            self.read.clear();
            self.deadlines.clear();
        }
        assert!(self.deadlines.values().all(|&left| left > 0), "a rewrite outlived its bound");

        let fresh = self.disk[self.read.len()..].iter().take(SIZES.poll.try_into().unwrap());
        self.read.extend(fresh);
        assert_eq!(self.seen, lines_of(&self.read));
        assert_eq!(progress.at_end, self.read.len() == self.disk.len());
        self.replaced = false;
        self.changed = false;
    }
}

#[test]
fn no_line_is_missed_or_repeated_and_every_rewrite_is_noticed_within_its_bound() {
    let reached = RefCell::default();
    let config =
        Config { rng_seed: RngSeed::Fixed(9), failure_persistence: None, ..Config::default() };
    let outcome = TestRunner::new(config).run(&vec((edit(), 0..3), 1..50), |plan| {
        let folder = tempfile::tempdir().unwrap();
        let mut world = World {
            follower: Follower::with_sizes(folder.path().join("log"), SIZES),
            disk: Vec::new(),
            read: Vec::new(),
            seen: Vec::new(),
            deadlines: BTreeMap::new(),
            replaced: false,
            changed: false,
            clock: 0,
            reached: &reached,
        };
        world.apply(&Edit::Touch);
        for (edit, polls) in &plan {
            world.apply(edit);
            (0..*polls).for_each(|_| world.poll());
        }
        while world.read != world.disk {
            world.apply(&Edit::Touch);
            world.poll();
        }
        Ok(())
    });
    outcome.unwrap();
    for rare in ["Some(Replaced)", "Some(Shortened)", "Some(Rewritten) outside the tail"] {
        assert!(reached.borrow()[rare] >= 20, "{rare} was hardly tested: {reached:?}");
    }
}
