//! Export, import, pruning and the upgrade from format 1, under every fault.

use std::{
    cell::{Cell, RefCell},
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_lite::future::block_on;
use relay_core::{port::*, *};
use relay_store_memory::MemoryStore;
use relay_store_sqlite::SqliteStore;

use crate::{ActorResult, Conditions, Fault, Node, Simulation, sweep, world::SimStore};

const FORMAT_1: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../testing/relay-test-compat/fixtures/format-1");

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("RELAY_TEST_SEEDS").map_or(30, |seeds| seeds.parse().unwrap())
}

/// Tries until the rules have answered, and not a fault.
async fn persist<T>(node: &Node, attempt: impl AsyncFn() -> Result<T, Error>) -> Result<T, Error> {
    let mut pause = Duration::from_micros(100);
    loop {
        match attempt().await {
            Err(error) if error.is_retryable() => node.sleep(pause).await,
            decided => return decided,
        }
        pause += pause / 4;
    }
}

async fn export(node: &Node) -> Result<String, Error> {
    let team = node.relay().workspace("shop")?;
    let attempt = async || {
        let mut file = Vec::new();
        team.export(&mut file).await?;
        Ok(String::from_utf8(file).unwrap())
    };
    persist(node, attempt).await
}

/// A store that only notes what it is prepared for.
struct SchemaSpy(Arc<OnceLock<Schema>>);

#[async_trait]
impl Store for SchemaSpy {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.0.get_or_init(|| Schema::new(schema.format, schema.tables));
        Err(StoreError::Incompatible("it stores nothing".to_owned()))
    }

    async fn begin(&self, _: &WorkspaceId, _: Access) -> Result<Box<dyn Transaction>, StoreError> {
        Err(StoreError::Conflict)
    }

    async fn workspaces(
        &self,
        _: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        Err(StoreError::Conflict)
    }

    async fn changed(&self, _: &WorkspaceId, _: Revision) -> Result<(), StoreError> {
        Err(StoreError::Conflict)
    }
}

/// The released fixture's workspace, as the last release stored it.
async fn first_format() -> (Schema, Changes) {
    let spied = Arc::new(OnceLock::new());
    Relay::new(SchemaSpy(spied.clone())).tick().await.unwrap_err();
    let schema = spied.get().unwrap();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("relay.db");
    std::fs::write(&file, std::fs::read(format!("{FORMAT_1}/sqlite.db")).unwrap()).unwrap();
    let store = SqliteStore::open(file).unwrap();
    store.prepare(schema).await.unwrap();
    let mut stored = store.begin(&"shop".parse().unwrap(), Access::Snapshot).await.unwrap();
    let mut writes = Vec::new();
    for &table in schema.tables {
        let rows = stored.load(&[Read::scan(table, &table.key, Key::new(), 1_000)]).await.unwrap();
        writes.extend(rows.concat().into_iter().map(|row| Write::Put(table, row)));
    }
    let head = stored.head().unwrap().clone();
    let changes = Changes::Update { revision: stored.revision(), head, writes };
    (Schema::new(schema.format, schema.tables), changes)
}

#[test]
fn an_upgrade_under_faults_ends_as_a_calm_one_does() {
    let (schema, changes) = block_on(first_format());
    let Changes::Update { head, .. } = &changes else { unreachable!() };
    // A timer that fired would draw ids, and these differ from run to run.
    let start = Timestamp::from_millis(head.due_at.unwrap().millis() - 5_000);
    let restore = async |node: Node| -> ActorResult {
        let store = SimStore { world: node.world.clone(), engine: node.engine };
        store.prepare(&schema).await?;
        Ok(store
            .begin(&"shop".parse().unwrap(), Access::Write)
            .await?
            .commit(changes.clone())
            .await?)
    };
    let exports = RefCell::new(Vec::new());
    let upgrade = async |node: Node| -> ActorResult {
        let file = export(&node).await?;
        exports.borrow_mut().push(file);
        Ok(())
    };
    let upgrading = |conditions| {
        let simulation = Simulation::new(conditions).starting_at(start).before("the old", restore);
        simulation.actor("ana", upgrade).actor("ben", upgrade).actor("cy", upgrade)
    };
    upgrading(Conditions::default()).run().unwrap();
    let calm = exports.take().remove(0);
    assert!(calm.starts_with(r#"{"relay_export":3"#) && calm.lines().count() > 150);

    let struck = Cell::new(0);
    let outcome = sweep(seeds(), |seed| {
        let mut conditions = Conditions::seeded(seed).faults_within(150);
        conditions.faults.retain(|(_, fault)| !matches!(fault, Fault::Stall(_) | Fault::Skew(_)));
        upgrading(conditions).check("nothing differs", |run| {
            struck.set(struck.get() + run.faults().len());
            let files = exports.take();
            let is_whole = files.len() >= 3 && files.iter().all(|file| *file == calm);
            is_whole.then_some(()).ok_or_else(|| "an export differs from the calm one".to_owned())
        })
    });
    outcome.unwrap();
    assert!(struck.get() > seeds().count());
}

/// Three members, and a note between two agents.
async fn small_team() -> Workspace {
    let clock = host::ManualClock::new(Simulation::new(Conditions::default()).start);
    let team = Relay::builder(MemoryStore::new()).clock(clock).build().workspace("shop").unwrap();
    for name in ["Bea", "Cy"] {
        team.call(Enrol::new(name)).await.unwrap();
    }
    let ana = team.open(Open::new("sim", "ana")).await.unwrap();
    team.open(Open::new("sim", "ben")).await.unwrap();
    ana.call(Post::note("Hello")).await.unwrap();
    team
}

#[test]
fn an_import_under_faults_is_seen_whole_or_not_at_all() {
    let source = block_on(small_team());
    let mut file = Vec::new();
    block_on(source.export(&mut file)).unwrap();
    let file = String::from_utf8(file).unwrap();
    let outcome = sweep(seeds(), |seed| {
        let file = &file;
        let source = &source;
        let bring = async move |node: Node| -> ActorResult {
            let team = node.relay().workspace("shop")?;
            // One that was cut short is waited out, and must then have left nothing.
            while let Err(absent) = export(&node).await {
                assert_eq!(absent.code(), ErrorCode::NotFound, "{absent}");
                // An import takes two commits, and a copy one for each table.
                _ = match seed % 2 {
                    0 => team.import(file.as_bytes()).await,
                    _ => team.replace_with(source).await,
                };
            }
            Ok(())
        };
        let look_on = async |node: Node| -> ActorResult {
            let team = node.relay().workspace("shop")?;
            for _ in 0..6 {
                let Ok(found) = team.call(Discover::new()).await else { continue };
                assert!(matches!(found.sessions.len(), 0 | 2), "{found:?}");
            }
            Ok(())
        };
        Simulation::new(Conditions::seeded(seed).faults_within(60))
            .actor("importer", bring)
            .actor("onlooker", look_on)
            .after("reader", async move |node| {
                assert_eq!(export(&node).await?, *file);
                Ok(())
            })
    });
    outcome.unwrap();
}

#[test]
fn an_export_beside_writing_and_pruning_is_sound_and_has_all_unread_mail() {
    const NOTES: usize = 8;

    let pruned = Cell::new(false);
    for seed in seeds() {
        let confirmed = Cell::new(0);
        let agent = |node: &Node, name: &str| {
            node.relay().workspace("shop")?.attach(Open::new("sim", name).handle(name))
        };
        let set_up = async |node: Node| -> ActorResult {
            let [ana, ben] = [agent(&node, "ana")?, agent(&node, "ben")?];
            ben.call(Heartbeat::new()).await?;
            for _ in 0..NOTES {
                ana.call(Post::note("Old").to([SessionRef::from("ben")])).await?;
            }
            ben.call(Check::new()).await?;
            node.sleep(Duration::from_secs(86_400)).await;
            Ok(())
        };
        let write = async |node: Node| -> ActorResult {
            let ana = agent(&node, "ana")?;
            for nth in confirmed.get()..NOTES {
                let to = [SessionRef::from("ben")];
                let note = Post::note("Unread").to(to).request_id(nth.to_string());
                persist(&node, async || ana.call(note.clone()).await).await?;
                confirmed.set(nth + 1);
            }
            Ok(())
        };
        let prune = async |node: Node| -> ActorResult {
            let team = node.relay().workspace("shop")?;
            for _ in 0..3 {
                persist(&node, async || team.call(Prune::new(0)).await).await?;
            }
            Ok(())
        };
        let back_up = async |node: Node| -> ActorResult {
            for _ in 0..3 {
                let at_least = confirmed.get();
                let file = export(&node).await?;
                pruned.set(pruned.get() || !file.contains(r#""text":"Old""#));
                let unread = file.matches(r#""text":"Unread""#).count();
                assert!((at_least..=NOTES).contains(&unread), "{unread} of {at_least}");
                let copy = Relay::new(MemoryStore::new()).workspace("shop")?;
                copy.import(file.as_bytes()).await?;
                let diagnosis = copy.doctor().await?;
                assert!(diagnosis.problems.is_empty(), "{diagnosis:?}");
            }
            Ok(())
        };
        let simulation = Simulation::new(Conditions::seeded(seed).faults_within(100));
        let simulation = simulation.before("set-up", set_up).after("last backup", back_up);
        let racing = simulation.actor("writer", write).actor("pruner", prune);
        racing.actor("backup", back_up).run().unwrap();
    }
    assert!(pruned.get());
}
