//! Finding the claims on a file, in every workspace that can have one.
//!
//! A default workspace belongs to the folder where an agent started, and a file to its repository.
//! So a file is also looked up where its repository's own agents, those that started above it, and
//! those that have claimed in it from outside keep their claims.

pub(crate) mod shell;
pub(crate) mod spellings;

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use relay_core::{
    CheckEdits, Error, ErrorCode, Leave, MemberId, Obstacle, Obstacles, Open, Relay, ReportEdits,
    Result, WorkspaceId,
};
use relay_server::Caller;

use crate::{
    checkout::Checkout,
    context::Context,
    failure::Outcome,
    paths::{Paths, Scope},
};

/// As many as one call checks.
pub(crate) const FILES_A_CALL: usize = 200;

pub(crate) struct Guard {
    pub paths: Paths,
    /// The user's agents in this command's own workspace.
    pub agents: Caller,
    /// The store, if it has other workspaces to look in.
    relay: Option<Relay>,
}

/// Who edits: the conversations that it may be, or none for a person.
#[derive(Clone, Copy, Default)]
pub(crate) struct Editor<'a> {
    pub conversations: &'a [Open],
    pub subagent: Option<&'a String>,
}

#[derive(Default)]
pub(crate) struct Elsewhere {
    pub obstacles: Vec<(WorkspaceId, Obstacle)>,
    /// Why a workspace could not be asked. What the others have said still holds.
    pub trouble: Option<Error>,
}

/// Some files as another workspace names them.
pub(crate) struct Neighbour {
    pub workspace: WorkspaceId,
    pub resources: Vec<String>,
    relay: Relay,
}

impl Guard {
    pub(crate) fn new(context: &Context) -> Outcome<Self> {
        let paths = context.paths()?;
        if paths.scope() == Scope::Shared {
            return Ok(Self { paths, agents: context.agents()?, relay: None });
        }
        let relay = context.relay()?;
        let agents = relay.workspace(context.workspace_id()?)?.agents_of(MemberId::owner()).into();
        Ok(Self { paths, agents, relay: Some(relay) })
    }

    /// The other workspaces that can have a claim on any of these resolved paths.
    pub(crate) fn neighbours(&self, files: &[PathBuf]) -> Vec<Neighbour> {
        let Some(relay) = &self.relay else { return Vec::new() };
        let own = self.paths.start().workspace().ok();
        let mut by_checkout = BTreeMap::<_, Vec<_>>::new();
        for file in files {
            let folder = if file.is_dir() { Some(&**file) } else { file.parent() };
            let top = Checkout::around(folder.unwrap_or(file)).project().root;
            by_checkout.entry(top).or_default().push(file);
        }
        let mut named = BTreeMap::<_, Vec<_>>::new();
        for (top, files) in by_checkout {
            for (workspace, start) in starts_that_reach(&top) {
                if Some(&workspace) != own.as_ref() {
                    let paths = Paths::new(&start, Scope::Own);
                    let names = files.iter().flat_map(|file| paths.names(file));
                    named.entry(workspace).or_default().extend(names);
                }
            }
        }
        let neighbour =
            |(workspace, resources)| Neighbour { workspace, resources, relay: relay.clone() };
        named.into_iter().map(neighbour).collect()
    }

    /// What stands in the way of changing these files, in other workspaces.
    pub(crate) async fn elsewhere(&self, files: &[PathBuf], editor: Editor<'_>) -> Elsewhere {
        let mut found = Elsewhere::default();
        for neighbour in self.neighbours(files) {
            match neighbour.check(editor).await {
                Ok(answers) => {
                    let obstacles = answers.into_iter().flat_map(|it| it.obstacles);
                    found.obstacles.extend(obstacles.map(|it| (neighbour.workspace.clone(), it)));
                }
                Err(error) => found.trouble = Some(error),
            }
        }
        found
    }

    /// Refuses to claim what is guarded in another workspace, where neither could then edit it.
    pub(crate) async fn must_be_free(&self, files: &[PathBuf], editor: Editor<'_>) -> Result<()> {
        let Elsewhere { obstacles, trouble } = self.elsewhere(files, editor).await;
        let Some((workspace, obstacle)) = obstacles.into_iter().find(|(_, it)| it.guarded) else {
            return trouble.map_or(Ok(()), Err);
        };
        let holder = obstacle.claim.map_or("a session".to_owned(), |it| it.handle.to_string());
        let message = format!(
            "{holder} guards that from another folder, in the workspace {workspace}; claim \
             something else, or write to it with `relay send --workspace {workspace}`"
        );
        Err(Error::new(ErrorCode::Conflict, message))
    }
}

/// The folders whose default workspaces can name a checkout's files.
fn starts_that_reach(top: &Path) -> BTreeMap<WorkspaceId, PathBuf> {
    let checkout = Checkout::around(top);
    let main = Checkout::around(&checkout.in_main_worktree(top));
    let mut starts = checkout.visitors();
    starts.extend(main.and_enclosing().chain(checkout.and_enclosing()));
    starts.into_iter().filter_map(|start| Some((start.workspace().ok()?, start.root))).collect()
}

impl Neighbour {
    pub(crate) async fn check(&self, editor: Editor<'_>) -> Result<Vec<Obstacles>> {
        let workspace = self.relay.workspace(self.workspace.clone())?;
        if editor.conversations.is_empty() {
            let person = workspace.unverified_person(MemberId::owner()).into();
            return check(&person, &self.resources, None).await;
        }
        let agents = workspace.agents_of(MemberId::owner()).into();
        check_as(&agents, &self.resources, editor).await
    }

    /// Tells the holders of the claims that an edit has broken, and returns those.
    pub(crate) async fn report(
        &self,
        editor: Editor<'_>,
        report: &ReportEdits,
    ) -> Result<Vec<Obstacle>> {
        let found = self.check(editor).await?;
        let is_broken = found.iter().flat_map(|it| &it.obstacles).any(|it| it.guarded);
        let (true, [conversation, ..]) = (is_broken, editor.conversations) else {
            return Ok(Vec::new());
        };
        let agents = self.relay.workspace(self.workspace.clone())?.agents_of(MemberId::owner());
        let visitor = agents.attach(conversation.clone())?;
        let mut broken = Vec::new();
        for files in self.resources.chunks(FILES_A_CALL) {
            let mut report = report.clone();
            report.resources = files.to_vec();
            broken.extend(visitor.call(report).await?.obstacles);
        }
        // The report opened a session there, whose mail no hook reads.
        visitor.call(Leave::new().ended(true)).await?;
        Ok(broken)
    }
}

/// Checks as whichever of the conversations meets the fewest obstacles, which is the holder if any is.
pub(crate) async fn check_as(
    agents: &Caller,
    resources: &[String],
    editor: Editor<'_>,
) -> Result<Vec<Obstacles>> {
    let mut answers = Vec::new();
    for conversation in editor.conversations {
        let caller = agents.attach(conversation.clone())?;
        answers.push(match check(&caller, resources, editor.subagent).await {
            Err(error) if is_over(&error) => check(agents, resources, None).await?,
            found => found?,
        });
    }
    let count = |found: &Vec<Obstacles>| found.iter().map(|it| it.obstacles.len()).sum::<usize>();
    Ok(answers.into_iter().min_by_key(count).unwrap_or_default())
}

pub(crate) async fn check(
    caller: &Caller,
    resources: &[String],
    subagent: Option<&String>,
) -> Result<Vec<Obstacles>> {
    let mut found = Vec::new();
    for files in resources.chunks(FILES_A_CALL) {
        let mut check = CheckEdits::new().resources(files);
        check.subagent = subagent.cloned();
        found.push(caller.call(check).await?);
    }
    Ok(found)
}

/// Whether a conversation's session has been closed or handed over.
pub(crate) fn is_over(error: &Error) -> bool {
    matches!(error.code(), ErrorCode::Closed | ErrorCode::StaleGeneration)
}
