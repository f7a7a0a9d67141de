//! Finding out whether a seed gives the same run again.

use crate::{Failure, Run, Simulation, invariants::Violation, shrink};

/// How often a failure is run again before it is believed. Chance may repeat itself once.
const REPEATS: usize = 4;

type Outcome = Result<Run, Failure>;

/// Runs the simulation that `build` makes twice. If the two differ, the failure is `repeatable`, and
/// names the first step that does.
///
/// That happens when an actor brings in chance of its own: `tokio::select!` without `biased`, the
/// order of a `HashMap`, the real clock, or state that outlives a run.
pub fn twice<'a>(build: impl Fn() -> Simulation<'a>) -> Result<Run, Failure> {
    compare(build().run(), 1, || build().run())
}

/// Runs the simulation that `build` makes for each seed. A failure is first run again, and is
/// reported as `repeatable`, as by [`twice`], if its seed would not bring it back.
///
/// It is then shrunk: faults, switches and engines are taken out of its conditions for as long as
/// the same check breaks. A sweep of that one seed shrinks it to the same run again.
pub fn sweep<'a>(
    seeds: impl IntoIterator<Item = u64>,
    build: impl Fn(u64) -> Simulation<'a>,
) -> Result<(), Failure> {
    for seed in seeds {
        if let Err(failure) = confirm(build(seed).run(), || build(seed).run()) {
            return Err(shrink::shrunk(failure, || build(seed)));
        }
    }
    Ok(())
}

/// Lets a failure stand only if `again` gives the same run.
pub(crate) fn confirm(outcome: Outcome, again: impl FnMut() -> Outcome) -> Outcome {
    if outcome.is_ok() { outcome } else { compare(outcome, REPEATS, again) }
}

fn compare(first: Outcome, repeats: usize, mut again: impl FnMut() -> Outcome) -> Outcome {
    let timeline =
        |outcome: &Outcome| outcome.as_ref().unwrap_or_else(|failure| failure.run()).trace();
    let expected = timeline(&first);
    let Some(other) = (0..repeats).map(|_| timeline(&again())).find(|other| *other != expected)
    else {
        return first;
    };
    let same = expected.lines().zip(other.lines()).take_while(|(one, other)| one == other).count();
    let [one, other] =
        [&expected, &other].map(|text| text.lines().nth(same).unwrap_or("(the end)").trim());
    let mut problem = format!(
        "one seed gave two runs, so an actor has chance of its own, such as tokio::select! or a \
         HashMap's order. They first differ here:\n  {one}\n  {other}\n"
    );
    let report = first.unwrap_or_else(|failure| {
        problem += &format!("The first run failed: {}", failure.violation.problem);
        failure.report
    });
    let step = |line: &str| line.split_whitespace().next()?.parse::<u64>().ok();
    let step = step(one).into_iter().chain(step(other)).min();
    let entries = &report.history.entries;
    let moment = entries.iter().position(|entry| Some(entry.step) >= step).unwrap_or(entries.len());
    Err(Failure { violation: Violation::new("repeatable", moment, problem), report })
}
