//! Running contenders in turn, so that whatever else the machine does falls on all of them.

use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

use crate::{Result, figure::Spread, site::Site};

/// Works until the deadline, and says how many operations it completed.
pub(crate) type Contender<'a> = &'a mut dyn FnMut(Instant) -> Result<u64>;

/// Long enough to take in several of SQLite's checkpoints, which are part of its cost.
const SLICE: Duration = Duration::from_millis(100);

/// Each contender's operations a second.
pub(crate) fn rates<const N: usize>(site: &Site, all: [Contender<'_>; N]) -> Result<[Spread; N]> {
    Ok(slices(site, all)?.map(|rates| Spread::of(&rates)))
}

/// Each contender's microseconds for one operation.
pub(crate) fn times<const N: usize>(site: &Site, all: [Contender<'_>; N]) -> Result<[Spread; N]> {
    let invert = |rates: Vec<f64>| rates.iter().map(|rate| 1e6 / rate).collect::<Vec<_>>();
    Ok(slices(site, all)?.map(|rates| Spread::of(&invert(rates))))
}

fn slices<const N: usize>(site: &Site, all: [Contender<'_>; N]) -> Result<[Vec<f64>; N]> {
    let (warm_up, rounds) = site.scaled((2, 11), (0, 1));
    let mut rates = [const { Vec::new() }; N];
    for round in 0..warm_up + rounds {
        for turn in (0..N).map(|place| (place + round) % N) {
            let start = Instant::now();
            let done = all[turn](start + SLICE)?;
            if round >= warm_up {
                rates[turn].push(done as f64 / start.elapsed().as_secs_f64());
            }
        }
    }
    Ok(rates)
}

/// Repeats an operation until the deadline, and at least once.
pub(crate) fn repeat(deadline: Instant, mut operation: impl FnMut() -> Result) -> Result<u64> {
    let mut done = 0;
    while done == 0 || Instant::now() < deadline {
        operation()?;
        done += 1;
    }
    Ok(done)
}

/// Something that an async task does over and over.
pub(crate) trait Operation: Clone + Send + 'static {
    fn run(&self) -> impl Future<Output = Result> + Send;
}

/// Repeats each operation in a task of its own until the deadline.
pub(crate) fn in_tasks(rt: &Runtime, all: &[impl Operation], deadline: Instant) -> Result<u64> {
    let spawn = |operation: &_| {
        let operation = Clone::clone(operation);
        rt.spawn(async move {
            let mut done = 0;
            while done == 0 || Instant::now() < deadline {
                Operation::run(&operation).await?;
                done += 1;
            }
            Result::Ok(done)
        })
    };
    let tasks: Vec<_> = all.iter().map(spawn).collect();
    tasks.into_iter().map(|task| rt.block_on(task)?).sum()
}

/// The microseconds that `work` takes.
pub(crate) fn micros<T>(work: impl FnOnce() -> relay_core::Result<T>) -> Result<(f64, T)> {
    let start = Instant::now();
    let outcome = work()?;
    Ok((start.elapsed().as_secs_f64() * 1e6, outcome))
}
