//! A host's own rows, which land with a call's commit or not at all.

use std::sync::{Arc, Mutex, PoisonError};

use relay_core::port::{Alongside, HostError};

/// Adds a row to its table, once the commit that it belongs to lands.
pub(crate) type StagedRow = Box<dyn FnOnce() + Send + Sync>;

/// What the simulated store takes as a host's work.
pub(crate) struct Insert(pub Result<StagedRow, HostError>);

/// Stands for a table of your own in the relay's database, for `call_with` to write to. It outlives
/// every crash, and clones are the same table. Make a new one for each run.
///
/// ```
/// use relay_core::{AddJob, JobReply, ReadBacklog};
/// use relay_sim::{Conditions, HostTable, Simulation, sweep};
///
/// sweep(0..20, |seed| {
///     let tickets = HostTable::new();
///     let filed = tickets.clone();
///     Simulation::new(Conditions::seeded(seed).faults_within(10))
///         .actor("tracker", async move |node| {
///             let team = node.relay().workspace("shop")?.as_host();
///             let ticket = tickets.insert(|reply: JobReply| Ok(reply.job.id));
///             let add = AddJob::new("Fix the login").request_id("ticket-7");
///             while team.call_with(add.clone(), ticket.clone()).await.is_err() {}
///             Ok(())
///         })
///         .after("auditor", async move |node| {
///             let backlog = node.relay().workspace("shop")?.call(ReadBacklog::new()).await?;
///             assert_eq!((filed.rows().len(), backlog.counts.ready), (1, 1));
///             Ok(())
///         })
/// })?;
/// # Ok::<(), relay_sim::Failure>(())
/// ```
#[derive(Debug)]
pub struct HostTable<T>(Arc<Mutex<Vec<T>>>);

impl<T: Send + Sync + 'static> HostTable<T> {
    /// An empty table.
    pub fn new() -> Self {
        Self(Arc::default())
    }

    /// The work of adding the row that `row` makes of a call's reply. If that fails, so does the call.
    pub fn insert<R>(
        &self,
        row: impl Fn(R) -> Result<T, HostError> + Send + Sync + 'static,
    ) -> Alongside<R> {
        let table = self.clone();
        Alongside::new(move |reply| {
            let Self(rows) = table.clone();
            Insert(row(reply).map(|row| -> StagedRow {
                Box::new(move || rows.lock().unwrap_or_else(PoisonError::into_inner).push(row))
            }))
        })
    }

    /// The rows that have been committed, oldest first.
    pub fn rows(&self) -> Vec<T>
    where
        T: Clone,
    {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl<T: Send + Sync + 'static> Default for HostTable<T> {
    fn default() -> Self {
        Self::new()
    }
}

impl<T> Clone for HostTable<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
