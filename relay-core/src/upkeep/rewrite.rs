//! Holding a workspace while its rows are written over many commits, so that no call sees half of them.

use std::time::Duration;

use relay_protocol::{Error, ErrorCode};

use crate::{
    Result, Workspace,
    engine::Edit,
    format::{HeadRecord, Marks, Rebuild},
    port::Write,
    view::{HeadState, WorkspacePhase},
};

/// How long after its latest commit the making of a new workspace is taken for dead.
const LEASE: Duration = Duration::from_secs(60);

/// What becomes of a workspace that already has the name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Existing {
    Refuse,
    Replace,
}

/// A new workspace is held on a lease, and goes if that ends. One that existed is held until some
/// rewrite finishes, since what is left of it is all that says who was revoked.
pub(super) struct Rewrite<'a> {
    workspace: &'a Workspace,
    /// Fences this one off from any that takes its place.
    id: i64,
}

impl<'a> Rewrite<'a> {
    pub(super) async fn begin(workspace: &'a Workspace, existing: Existing) -> Result<Self> {
        let engine = workspace.engine();
        let rewrite = Self { workspace, id: engine.host.random_number() };
        if existing == Existing::Replace {
            engine.finish_rebuild(workspace.id()).await?;
        }
        // Whoever killed an import need not wait for its lease.
        let clear = |head: &mut HeadRecord| match head.rebuild {
            Some(Rebuild::Import { .. }) => Ok(Edit::Purge),
            _ => Ok(Edit::Nothing),
        };
        rewrite.edit(clear).await?;
        rewrite.edit(|head| rewrite.hold(head, existing)).await?;
        Ok(rewrite)
    }

    fn hold(&self, head: &mut HeadRecord, existing: Existing) -> Result<Edit> {
        let id = self.id;
        head.rebuild = Some(match head.rebuild {
            _ if head.state.phase == WorkspacePhase::Absent => {
                head.state.phase = WorkspacePhase::Durable;
                self.lease()
            }
            None if existing == Existing::Replace => Rebuild::Restore { id, has_begun: false },
            Some(Rebuild::Restore { has_begun, .. }) if existing == Existing::Replace => {
                Rebuild::Restore { id, has_begun }
            }
            _ => {
                let message = format!(
                    "the workspace {} already exists; import under another name, or into another store",
                    self.workspace.id()
                );
                return Err(Error::new(ErrorCode::Conflict, message));
            }
        });
        Ok(Edit::Write(Vec::new()))
    }

    fn lease(&self) -> Rebuild {
        Rebuild::Import { id: self.id, until: self.workspace.engine().host.clock.now() + LEASE }
    }

    async fn edit(&self, decide: impl Fn(&mut HeadRecord) -> Result<Edit>) -> Result<()> {
        self.workspace.engine().edit(self.workspace.id(), decide).await
    }

    /// How the head stands while this rewrite goes on, unless another has taken its place.
    fn renewed(&self, head: &HeadRecord) -> Result<Rebuild> {
        match head.rebuild {
            Some(Rebuild::Import { id, .. }) if id == self.id => Ok(self.lease()),
            Some(Rebuild::Restore { id, .. }) if id == self.id => {
                Ok(Rebuild::Restore { id, has_begun: true })
            }
            _ => {
                let message = "another import or restore has taken this one's place, or it went \
                               a minute without progress";
                Err(Error::new(ErrorCode::Conflict, message))
            }
        }
    }

    pub(super) async fn write(&self, writes: Vec<Write>) -> Result<()> {
        if writes.is_empty() {
            return Ok(());
        }
        self.edit(|head| {
            head.rebuild = Some(self.renewed(head)?);
            Ok(Edit::Write(writes.clone()))
        })
        .await
    }

    /// Lets callers in. A copy is given the marks of its `original`, and anything else starts a life.
    pub(super) async fn finish(
        &self,
        writes: Vec<Write>,
        state: HeadState,
        original: Option<&Marks>,
    ) -> Result<()> {
        self.edit(|head| {
            self.renewed(head)?;
            head.rebuild = None;
            head.state = state.clone();
            head.marks.lineage = original.and_then(|marks| marks.lineage);
            Ok(Edit::Write(writes.clone()))
        })
        .await
    }

    /// After a failure, removes a new workspace, or lets go of an old one that is still as it was.
    pub(super) async fn give_up_unless<T>(&self, outcome: Result<T>) -> Result<T> {
        let give_up = |head: &mut HeadRecord| match head.rebuild {
            Some(Rebuild::Import { id, .. }) if id == self.id => Ok(Edit::Purge),
            Some(Rebuild::Restore { id, has_begun: false }) if id == self.id => {
                head.rebuild = None;
                Ok(Edit::Write(Vec::new()))
            }
            _ => Ok(Edit::Nothing),
        };
        if outcome.is_err()
            && let Err(error) = self.edit(give_up).await
        {
            let workspace = self.workspace.id();
            tracing::warn!(%workspace, %error, "a failed import or restore still holds it");
        }
        outcome
    }
}
