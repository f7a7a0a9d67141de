//! Reports what harnesses leave on disk, so that sessions with no hooks are seen and watched too.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    time::Duration,
};

use relay_core::{
    Client, Happening, Heartbeat, Identify, Leave, Open, ReadSession, Report, Result, Workspace,
    host::SystemProbe,
};
use relay_harness::{
    Harness, Home,
    activity::{Activity, Monitor, Presence, Query, Turn},
};

use crate::{
    checkout::Checkout,
    config::serve::{ActivitySources, Parsed},
    context::Context,
    failure::{Failure, Outcome},
    store::resolve,
};

const POLL: Duration = Duration::from_secs(1);

type Key = (Harness, String);

/// A session as it was when it was last reported.
struct Told {
    activity: Activity,
    transcript_bytes: Option<u64>,
    /// How many looks in a row have found it idle.
    idle_looks: u32,
}

pub(super) struct Feed {
    workspace: Workspace,
    folders: Vec<PathBuf>,
    /// Compared with each look, so that a report which fails is made again.
    told: BTreeMap<Key, Told>,
}

impl Feed {
    /// Checks the settings, and returns what runs the feed for ever.
    pub(super) fn start(
        context: &Context,
        sources: &ActivitySources,
        workspace: Workspace,
    ) -> Outcome<impl Future<Output = ()> + use<>> {
        let base = &context.config.folder;
        let homes = sources.homes.iter().map(|Parsed(home)| {
            Home::new(home.harness, resolve(&home.path.to_string_lossy(), base))
        });
        let monitor = Monitor::new(homes).map_err(|error| Failure::invalid(error.to_string()))?;
        let folders = match &sources.folders {
            Some(folders) => folders.iter().map(|folder| resolve(folder, base)).collect(),
            None => vec![context.folder.clone()],
        };
        let real = |path: &PathBuf| path.canonicalize().map_err(|e| Failure::file("use", path, e));
        let folders = folders.iter().map(real).collect::<Outcome<_>>()?;
        Ok(Self { workspace, folders, told: BTreeMap::new() }.run(monitor))
    }

    async fn run(mut self, mut monitor: Monitor) {
        let mut unreadable = Vec::new();
        loop {
            let looking = tokio::task::spawn_blocking(|| (monitor.report(&Query::all()), monitor));
            let Ok((report, returned)) = looking.await else {
                return tracing::error!("activity is no longer followed");
            };
            monitor = returned;
            for file in report.unreadable.iter().filter(|file| !unreadable.contains(*file)) {
                tracing::warn!(?file, "activity cannot be read");
            }
            unreadable = report.unreadable;
            self.follow(report.sessions).await;
            tokio::time::sleep(POLL).await;
        }
    }

    async fn follow(&mut self, mut sessions: Vec<Activity>) {
        // A subagent's turn shows in its root's.
        sessions.retain(|it| it.presence == Presence::Running && it.parent_id.is_none());
        sessions.retain(|it| self.belongs(it));
        let mut gone = std::mem::take(&mut self.told);
        for activity in sessions {
            let key = (activity.locator.harness, activity.locator.native_id.clone());
            let size = |path: &PathBuf| fs::metadata(path).ok().map(|file| file.len());
            let transcript_bytes = activity.locator.path.as_ref().and_then(size);
            let before = gone.remove(&key);
            let idle_looks = match activity.turn {
                Turn::Idle => before.as_ref().map_or(0, |told| told.idle_looks).saturating_add(1),
                _ => 0,
            };
            let now = Told { activity, transcript_bytes, idle_looks };
            let settled = is_settled(self.tell(before.as_ref(), &now).await);
            self.told.extend(if settled { Some(now) } else { before }.map(|told| (key, told)));
        }
        for (key, last) in gone {
            let leaving =
                async { self.client(&last.activity)?.call(Leave::new().ended(true)).await };
            if !is_settled(leaving.await.map(drop)) {
                self.told.insert(key, last);
            }
        }
    }

    /// Whether it works under one of the folders, or in another worktree of the same repository.
    fn belongs(&self, activity: &Activity) -> bool {
        // These record no folder, so naming their home is the only way to choose them.
        if [Harness::HERMES, Harness::ORCHESTRATOR].contains(&activity.locator.harness) {
            return true;
        }
        let cwd = Path::new(activity.cwd.as_deref().unwrap_or("/"));
        let cwd = cwd.canonicalize().unwrap_or_else(|_| cwd.to_owned());
        let repository = |folder: &Path| Checkout::around(folder).workspace().ok();
        self.folders.iter().any(|folder| {
            cwd.starts_with(folder)
                || repository(&cwd).is_some_and(|it| Some(it) == repository(folder))
        })
    }

    /// The session that the conversation's own hooks and tool server would use.
    fn client(&self, activity: &Activity) -> Result<Client> {
        let harness = activity.locator.harness.name();
        let mut conversation = Open::new(harness, &activity.locator.native_id);
        conversation.process = activity.pid.and_then(|pid| SystemProbe::default().process(pid));
        if let Some(checkout) = activity.cwd.as_ref().map(|cwd| Checkout::around(Path::new(cwd))) {
            conversation.checkout = Some(checkout.label());
            conversation.branch = checkout.branch();
        }
        self.workspace.attach(conversation)
    }

    async fn tell(&self, before: Option<&Told>, now: &Told) -> Result<()> {
        let news = happenings(before, now);
        // By the second look, a hook has had time to report the end itself.
        let at_rest = now.idle_looks == 2;
        if before.is_some() && news.is_empty() && !at_rest {
            return Ok(());
        }
        let client = self.client(&now.activity)?;
        client.call(Heartbeat::new()).await?;
        let Some(id) = client.call(Identify::new()).await?.session_id else { return Ok(()) };
        let known = self.workspace.call(ReadSession::new(id)).await?;
        for mut happening in news {
            // Hooks report turns as they happen, and a late copy would count as another turn.
            if known.manages_life_cycle && happening != Happening::NeedsInput {
                happening = Happening::Progress;
            }
            let mut report = Report::new(happening);
            let evidence = now.activity.evidence.as_ref();
            report.text = evidence.and_then(|evidence| evidence.waiting_for.clone());
            client.call(report).await?;
        }
        // It was interrupted, which fires no hook, or its turn ended while no server was looking.
        if at_rest && known.working {
            client.call(Report::new(Happening::TurnEnded)).await?;
        }
        Ok(())
    }
}

/// Whether there is no use in trying again, as for a session that has been closed.
fn is_settled(outcome: Result<()>) -> bool {
    let outcome = outcome.inspect_err(|error| tracing::debug!(%error, "activity was not reported"));
    !outcome.is_err_and(|error| error.is_retryable())
}

fn happenings(before: Option<&Told>, now: &Told) -> Vec<Happening> {
    use Happening::{NeedsInput, Progress, TurnEnded, TurnStarted};

    let state = |told: &Told| told.activity.evidence.clone().map(|it| (it.native_state, it.since));
    let grew = before.is_some_and(|before| before.transcript_bytes != now.transcript_bytes);
    let began_again = matches!(
        (before.and_then(state), state(now)),
        (Some((was, Some(then))), Some((is, Some(since)))) if was == is && since > then
    );
    match (before.map_or(Turn::Unknown, |before| before.activity.turn), now.activity.turn) {
        (Turn::Working, Turn::Working) if grew || began_again => vec![Progress],
        (Turn::Idle, Turn::Idle) if began_again => vec![TurnStarted, TurnEnded],
        (was, is) if was == is => vec![],
        (_, Turn::Working) => vec![TurnStarted],
        (_, Turn::NeedsInput) => vec![TurnStarted, NeedsInput],
        (Turn::Working | Turn::NeedsInput, Turn::Idle) => vec![TurnEnded],
        _ => vec![],
    }
}
