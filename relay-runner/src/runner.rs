//! A run as a whole: what is checked before any job is taken, and the workers side by side.

use std::{collections::BTreeSet, fmt, fs, path::Path, sync::Arc};

use relay_core::{
    ErrorCode, Handle, JobCounts, JobStatus, Open, PollJobs, ReadJob, TakeJob,
    host::{Random, SystemRandom},
    worker::{Connection, Worker},
};
use tokio::{sync::watch, task::JoinSet};

use crate::{
    Agent, Error, Event, Happening, Protocol, Result, Settings, agents,
    git::{repository::Repository, target, worktree::Worktree},
    lock::Lock,
    log::Log,
    shop::{Listener, Shop, Voice},
    station::Station,
};

const MAX_WORKERS: usize = 64;
const NAME_CHARS: usize = 20;

type MakeWorker = dyn Fn(Open, TakeJob) -> relay_core::Result<Worker> + Send + Sync;

/// Works through a queue. See the [crate's example](crate).
pub struct Runner {
    settings: Settings,
    make_worker: Box<MakeWorker>,
    listener: Listener,
    is_stopping: watch::Sender<bool>,
}

impl Runner {
    /// `attach` gives the client of a worker's conversation, as [`Client::attach`](relay_core::Client::attach)
    /// does. `listener` hears of all that happens, and must be quick.
    pub fn new<C: Connection>(
        settings: Settings,
        attach: impl Fn(Open) -> relay_core::Result<C> + Send + Sync + 'static,
        listener: impl Fn(Event) + Send + Sync + 'static,
    ) -> Self {
        Self {
            settings,
            make_worker: Box::new(move |open, take| Ok(Worker::new(attach(open)?, take))),
            listener: Arc::new(listener),
            is_stopping: watch::Sender::new(false),
        }
    }

    /// Has [`run`](Self::run) end its agents, hand their jobs back with no attempt used, and return.
    pub fn stop(&self) {
        self.is_stopping.send_replace(true);
    }

    /// Works until nothing more can move, or until it is stopped, and says how the queue then stands.
    ///
    /// Bad settings are refused before any job is taken. A worker that meets an error which is no
    /// job's fault ends, and the others go on. The first such error is returned.
    pub async fn run(&self) -> Result<JobCounts> {
        let settings = checked(self.settings.clone())?;
        let repository = Repository::find(&settings).await?;
        let shop = Arc::new(Shop::new(settings, repository));
        let stations = self.man_stations(&shop).await?;
        let workers = Vec::from_iter(stations.iter().map(|station| station.voice.worker.clone()));
        let places = Vec::from_iter(stations.iter().map(|station| station.scratch.place.clone()));

        let stop = async {
            let _it_has_a_sender = self.is_stopping.subscribe().wait_for(|&is| is).await.map(drop);
            workers.iter().for_each(Worker::stop);
            std::future::pending().await
        };
        let worked = futures_lite::future::or(stop, self.work(&shop, stations)).await;
        for place in places {
            place.until_quiet().await?;
        }
        worked?;
        let poll = PollJobs::new().queue(shop.settings.queue_name());
        let counts = workers[0].call(poll).await?.counts;
        // That call has brought the session back.
        workers[0].call(relay_core::Leave::new().ended(true)).await?;
        Ok(counts)
    }

    async fn work(&self, shop: &Shop, stations: Vec<Station>) -> Result<()> {
        let first = &stations[0];
        let tip = first.repository.make_target().await?;
        tokio::select! {
            ready = must_be_ready(&stations, &tip) => ready?,
            () = first.voice.worker.stopping() => return Ok(()),
        }
        for station in &stations {
            open_session(station).await?;
        }
        sweep(shop, &first.voice, &tip).await;

        let mut running = JoinSet::from_iter(stations.into_iter().map(Station::work));
        let mut worked = Ok(());
        while let Some(ended) = running.join_next().await {
            let ended = ended.map_err(|panic| Error::Machine(format!("a worker failed: {panic}")));
            worked = worked.and(ended.flatten());
        }
        worked
    }

    /// Gives each worker the first name that no other runner here has, so that it has the same
    /// name, session and scratch worktree after a restart.
    async fn man_stations(&self, shop: &Arc<Shop>) -> Result<Vec<Station>> {
        let settings = &shop.settings;
        let own_id = folder_id(&settings.folder).await?;
        let mut take = TakeJob::new().lands(true).supervises(true).until_done(!settings.follow);
        take.own_member = !settings.any_member;
        take.queue.clone_from(&settings.queue);

        let mut stations = Vec::new();
        let count = settings.workers.max(settings.agents.len());
        for agent in settings.agents.iter().cycle().take(count) {
            let (name, name_lock) = free_name(&settings.folder, agent)?;
            let conversation = crate::conversation(format!("{own_id}-{name}"));
            let worker = (self.make_worker)(conversation.clone(), take.clone())?;
            let scratch = format!("check-{own_id}-{name}");
            stations.push(Station {
                shop: shop.clone(),
                agent: agent.clone(),
                repository: shop.repository.for_worker(&name),
                scratch: Worktree::claim(&shop.repository.git, &settings.folder, &scratch).await?,
                voice: Voice { name, job: None, listener: self.listener.clone(), worker },
                variables: settings.variables_for(&conversation),
                conversation,
                _name_lock: name_lock,
            });
        }
        Ok(stations)
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("repository", &self.settings.repository)
            .finish_non_exhaustive()
    }
}

/// Refuses settings that cannot work, and makes the paths in the rest absolute.
fn checked(mut settings: Settings) -> Result<Settings> {
    let invalid = |problem: &str| Err(Error::Invalid(problem.to_owned()));
    if settings.agents.is_empty() {
        return invalid("name an agent, or a program to run on each job");
    }
    if !(1..=MAX_WORKERS).contains(&settings.workers) || settings.agents.len() > MAX_WORKERS {
        return invalid("a runner has from 1 to 64 workers");
    }
    if settings.check.as_ref().is_some_and(|check| check.trim().is_empty()) {
        return invalid("the check is empty, and so would pass anything");
    }
    let spans =
        [settings.time_limit, settings.check_time_limit, settings.silence_limit, settings.rest];
    if spans.iter().any(|span| !(1..=7 * 86_400).contains(&span.as_secs())) {
        return invalid("a time limit or a rest is from a second to a week");
    }
    for agent in &mut settings.agents {
        let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
        let starts_well = agent.name.starts_with(|c: char| c.is_ascii_lowercase());
        if !starts_well || agent.name.len() > NAME_CHARS || !agent.name.chars().all(is_plain) {
            return invalid("an agent's name is a letter and up to 19 more of a-z, 0-9 and -");
        }
        agents::find_program(agent)?;
    }

    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let made = builder.recursive(true).create(&settings.folder);
    let made = made.and_then(|()| settings.folder.canonicalize());
    settings.folder = made.map_err(|cause| Error::file("create", &settings.folder, cause))?;
    let relay = which::which(&settings.relay);
    settings.relay = relay.map_err(|cause| Error::file("run", &settings.relay, cause))?;
    Ok(settings)
}

/// What tells the workers of this folder from those of any other, on any machine.
async fn folder_id(folder: &Path) -> Result<String> {
    let _turn = Lock::take(&folder.join("id.lock")).await?;
    let path = folder.join("id");
    let kept = fs::read_to_string(&path).ok().and_then(|id| u32::from_str_radix(&id, 16).ok());
    let mut drawn = [0; 4];
    SystemRandom.fill(&mut drawn);
    let id = format!("{:08x}", kept.unwrap_or(u32::from_le_bytes(drawn)));
    if kept.is_none() {
        fs::write(&path, &id).map_err(|cause| Error::file("write", &path, cause))?;
    }
    Ok(id)
}

fn free_name(folder: &Path, agent: &Agent) -> Result<(String, Lock)> {
    for number in 1..1_000 {
        let name = format!("{}-{number}", agent.name);
        if let Some(lock) = Lock::try_take(&folder.join("names").join(&name))? {
            return Ok((name, lock));
        }
    }
    Err(Error::Invalid(format!("999 workers of {} are at work here already", agent.name)))
}

/// Refuses an agent that cannot start, and a check that no work could pass.
async fn must_be_ready(stations: &[Station], tip: &str) -> Result<()> {
    let Station { shop, scratch, voice, repository, .. } = &stations[0];
    for station in stations {
        let _it_is_of_an_earlier_run = fs::remove_file(station.own_log());
    }
    let log = Log::open(&stations[0].own_log())?;
    let mut tried = BTreeSet::new();
    for station in stations.iter().filter(|station| tried.insert(&station.agent.name)) {
        station.voice.say(Happening::Idle("starting".to_owned()));
        if station.agent.protocol == Protocol::Acp {
            station.scratch.show(tip).await?;
            let desk = station.desk(&station.voice, &log, &station.scratch.place);
            agents::acp::must_start(&desk).await?;
        }
    }
    if shop.settings.check.is_some() {
        voice.say(Happening::Idle(format!("checking {}", repository.target)));
    }
    match target::check(&shop.settings, scratch, tip, &log).await? {
        None => Ok(()),
        Some(output) => Err(Error::Invalid(format!(
            "the check already fails on {}, so no work could land:\n{output}",
            repository.target
        ))),
    }
}

/// A worker on another machine may have the name, and this one then adds its folder's id.
async fn open_session(station: &Station) -> Result<()> {
    let Station { voice, conversation, agent, .. } = station;
    let focus = format!("Does the backlog's jobs with {}", agent.name);
    let open = |handle: &str| {
        conversation.clone().handle(Handle::from(handle)).insert_only(true).focus(&focus)
    };
    match voice.worker.call(open(&voice.name)).await {
        Err(taken) if taken.code() == ErrorCode::Conflict => {
            let id = conversation.native_id.as_deref().unwrap_or_default();
            voice.worker.call(open(&format!("{}-{id:.4}", voice.name))).await?
        }
        opened => opened?,
    };
    Ok(())
}

/// Removes the worktrees of jobs whose runner died between landing them and tidying up.
async fn sweep(shop: &Shop, voice: &Voice, tip: &str) {
    let folder = &shop.settings.folder;
    for entry in fs::read_dir(Worktree::homes(folder)).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let id = name.rsplit('-').next().unwrap_or_default();
        let is_done = |read: relay_core::JobReply| read.job.status == JobStatus::Done;
        if id.starts_with("job_")
            && voice.worker.call(ReadJob::new(id)).await.is_ok_and(is_done)
            && let Ok(Some(lock)) = Lock::try_take(&Worktree::lock_file(folder, &name))
        {
            let worktree = Worktree::under(lock, &shop.repository.git, folder, &name);
            let _the_next_run_tries_again = worktree.remove_if_in(tip).await;
        }
    }
}
