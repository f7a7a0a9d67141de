//! Shows that cost follows what is new, not what is there. Fails if a ratio is past its target.
//!
//! `cargo bench -p relay-harness` writes about 1.3 GB to the temporary folder.

use std::alloc::{GlobalAlloc, Layout, System};
use std::error::Error;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use relay_harness::follower::{Event, Follower, LINE_LIMIT};
use relay_harness::transcript::Transcript;

type Outcome<T = ()> = Result<T, Box<dyn Error>>;
const MB: usize = 1_000_000;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[expect(unsafe_code, reason = "the heap can be measured only from inside the allocator")]
// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// The seconds that some work takes, and the most bytes of heap that it adds.
fn measure(work: impl FnOnce() -> Outcome) -> Outcome<(f64, f64)> {
    let held = HELD.load(Relaxed);
    let began = Instant::now();
    PEAK.store(held, Relaxed);
    work()?;
    Ok((began.elapsed().as_secs_f64(), (PEAK.load(Relaxed) - held) as f64))
}

fn compare(what: &str, unit: &str, [small, large]: [f64; 2], most: f64) -> bool {
    let ratio = large / small;
    println!("{what}: {small:.2} and {large:.2} {unit}, ratio {ratio:.2} (at most {most})");
    ratio <= most
}

fn record(number: usize) -> String {
    let kind = ["user", "assistant"][number % 2];
    let parent = number.wrapping_sub(1);
    let text = "word ".repeat(180);
    format!(
        r#"{{"type":"{kind}","uuid":"{number}","parentUuid":"{parent}","message":{{"content":"{text}"}}}}"#
    ) + "\n"
}

fn transcript(path: &Path, bytes: usize) -> Outcome<File> {
    let mut file = BufWriter::new(File::create(path)?);
    (0..bytes / record(0).len())
        .try_for_each(|number| file.write_all(record(number).as_bytes()))?;
    let file = file.into_inner()?;
    // Otherwise the kernel would be writing it out during the measurement.
    file.sync_all()?;
    Ok(file)
}

fn polling(folder: &Path) -> Outcome<bool> {
    let mut sides = Vec::new();
    for bytes in [10 * MB, 1000 * MB] {
        let path = folder.join(format!("poll-{bytes}"));
        let file = transcript(&path, bytes)?;
        let held = HELD.load(Relaxed);
        let mut follower = Follower::new(path);
        while !follower.poll(|_| {})?.at_end {}
        sides.push((file, follower, (HELD.load(Relaxed) - held) as f64, Vec::new()));
    }
    // Alternating spreads the machine's noise evenly, and 500 polls verify every block twice.
    for number in 0..500 {
        for (file, follower, resting, polls) in &mut sides {
            file.write_all(record(number).as_bytes())?;
            let mut events = 0;
            let (seconds, heap) = measure(|| Ok(follower.poll(|_| events += 1).map(drop)?))?;
            assert_eq!(events, 1);
            polls.push((seconds, heap + *resting));
        }
    }
    sides.iter_mut().for_each(|side| side.3.sort_by(|a, b| a.0.total_cmp(&b.0)));
    let time = [0, 1].map(|side| sides[side].3[250].0 * 1e3);
    let heap = [0, 1].map(|side| sides[side].3.iter().map(|poll| poll.1 / 1e3).fold(0.0, f64::max));
    Ok(compare("median poll of 10 MB and 1 GB", "ms", time, 2.0)
        & compare("its peak heap", "kB", heap, 1.1))
}

fn loading(folder: &Path) -> Outcome<bool> {
    let mut per_mb = [f64::MAX; 2];
    for (best, size) in per_mb.iter_mut().zip([20, 200]) {
        let path = folder.join(format!("load-{size}"));
        transcript(&path, size * MB)?;
        for _ in 0..5 {
            let (seconds, _) = measure(|| {
                assert_eq!(Transcript::load(&path)?.messages.len(), size * MB / record(0).len());
                Ok(())
            })?;
            *best = best.min(seconds * 1e3 / size as f64);
        }
    }
    Ok(compare("best load of 20 MB and 200 MB", "ms/MB", per_mb, 2.0))
}

fn long_line(folder: &Path) -> Outcome<bool> {
    let mut heap = [0.0; 2];
    for (peak, length) in heap.iter_mut().zip([2, 32].map(|times| times * LINE_LIMIT as u64)) {
        let path = folder.join("long");
        File::create(&path)?.set_len(length)?;
        write!(File::options().append(true).open(&path)?, "\n{}", record(0))?;
        let (_, bytes) = measure(|| {
            let mut follower = Follower::new(&path);
            let mut reported = 0;
            let mut note =
                |event: Event<'_>| reported += u32::from(matches!(event, Event::TooLong { .. }));
            while !follower.poll(&mut note)?.at_end {}
            let loaded = Transcript::read(File::open(&path)?)?;
            assert_eq!((reported, loaded.skipped.damaged_lines, loaded.messages.len()), (1, 1, 1));
            Ok(())
        })?;
        *peak = bytes / 1e6;
    }
    Ok(compare("peak heap for a line of 64 MiB and 1 GiB", "MB", heap, 1.1))
}

fn main() -> Outcome {
    let folder = tempfile::tempdir()?;
    let met = polling(folder.path())? & loading(folder.path())? & long_line(folder.path())?;
    if met { Ok(()) } else { Err("a ratio is past its target".into()) }
}
