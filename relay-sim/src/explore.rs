//! Every interleaving of a small race, depth first.

use crate::{Failure, Run, Simulation, world::Candidate};

/// What [`explore`] went through.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Exploration {
    /// How many interleavings ran to their end.
    pub interleavings: u64,
    /// Whether those were all that there are, as opposed to as many as were allowed.
    pub complete: bool,
}

/// Runs the simulation that `build` makes under every order of its storage calls, up to `limit`.
///
/// The schedule in its conditions is ignored, and faults there are best left out, since they go by
/// step. Orders that differ only in which of two engines looked first count as one, so actors on
/// different engines must not signal to each other except through the relay.
///
/// ```
/// use relay_core::Open;
/// use relay_sim::{StoreKind, Conditions, Node, Simulation, explore};
///
/// let open = async |node: Node, name| {
///     node.relay().workspace("shop")?.open(Open::new("harness", name)).await?;
///     Ok(())
/// };
/// let explored = explore(1_000, || {
///     Simulation::new(Conditions::calm(2, StoreKind::Locking))
///         .actor("ana", async |node| open(node, "ana").await)
///         .actor("ben", async |node| open(node, "ben").await)
/// });
/// assert!(explored.unwrap().complete);
/// ```
pub fn explore<'a>(limit: u64, build: impl Fn() -> Simulation<'a>) -> Result<Exploration, Failure> {
    explore_with(limit, Callers::Any, build, Ok)
}

/// How many calls an engine may have under way.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Callers {
    #[default]
    Any,
    /// Nothing else on the engine can then come before a private step, so that is taken at once.
    /// Its call returns as early as it could, which leaves the model the fewest orders to excuse it.
    OnePerEngine,
}

/// The same, with a further check on each run.
pub(crate) fn explore_with<'a>(
    limit: u64,
    callers: Callers,
    build: impl Fn() -> Simulation<'a>,
    mut check: impl FnMut(Run) -> Result<Run, Failure>,
) -> Result<Exploration, Failure> {
    let mut path = Path { callers, ..Path::default() };
    let mut explored = Exploration::default();
    while explored.interleavings < limit && !explored.complete {
        match build().run_with(&mut |turns| path.choose(turns)) {
            Err(failure) if path.abandoned && failure.check() == "abandoned" => {}
            run => {
                let again = || {
                    let mut same = Path { callers, forks: path.forks.clone(), ..Path::default() };
                    build().run_with(&mut |turns| same.choose(turns))
                };
                check(crate::replay::confirm(run, again)?)?;
                explored.interleavings += 1;
            }
        }
        explored.complete = !path.advance();
    }
    Ok(explored)
}

#[derive(Default)]
struct Path {
    callers: Callers,
    /// At each step, which of how many choices is taken.
    forks: Vec<(usize, usize)>,
    depth: usize,
    /// The engine whose look was the last step, or 0.
    looked: usize,
    abandoned: bool,
}

impl Path {
    fn choose(&mut self, turns: &[Candidate]) -> Option<usize> {
        let private = turns.iter().position(|turn| turn.is_private);
        if private.is_some() && self.callers == Callers::OnePerEngine {
            return private;
        }
        // Looks by different engines commute, so a stretch of them is tried in engine order only.
        let in_order = |at: &usize| !turns[*at].only_looks || turns[*at].engine >= self.looked;
        let choices: Vec<_> = (0..turns.len()).filter(in_order).collect();
        self.abandoned = choices.is_empty();
        if self.depth == self.forks.len() {
            self.forks.push((0, choices.len()));
        }
        let chosen = *choices.get(self.forks[self.depth].0)?;
        self.depth += 1;
        self.looked = if turns[chosen].only_looks { turns[chosen].engine } else { 0 };
        Some(chosen)
    }

    /// Moves to the next path, if there is one.
    fn advance(&mut self) -> bool {
        self.depth = 0;
        self.looked = 0;
        self.abandoned = false;
        while let Some((taken, of)) = self.forks.pop() {
            if taken + 1 < of {
                self.forks.push((taken + 1, of));
                return true;
            }
        }
        false
    }
}
