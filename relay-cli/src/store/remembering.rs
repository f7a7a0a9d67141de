//! A SQLite store that is opened only if it has changed since the last hook read it.
//!
//! Most hooks find nothing to do, and opening the file is most of their time. So what one has read is
//! kept in a small file with the store's [stamp](super::stamp). The next runs the same rules over those
//! rows, by its own clock, and opens the store as soon as it wants another row or has to write.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Read as _, Write as _},
    path::{Path, PathBuf},
    sync::{Arc, OnceLock},
};

use parking_lot::Mutex;
use relay_core::port::{
    Access, Changes, CommitError, Head, Read, Revision, Row, Schema, Store, StoreError, Timestamp,
    Transaction, Value, WorkspaceId, WorkspaceQuery, async_trait,
};
use relay_store_sqlite::{SqliteOptions, SqliteStore};
use serde::{Deserialize, Serialize};

use super::{make_private_folder, stamp};

/// A hook that has read more than this had work to do, and the next will differ.
const MOST_BYTES: usize = 32 << 10;

#[derive(Clone)]
pub(super) struct RememberingStore(Arc<Shared>);

struct Shared {
    database: PathBuf,
    options: SqliteOptions,
    file: PathBuf,
    schema: OnceLock<Schema>,
    store: OnceLock<SqliteStore>,
    /// `None` once the store is known to have moved on from it.
    memory: Mutex<Option<Memory>>,
}

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    /// Taken before anything here was read.
    stamp: String,
    workspaces: BTreeMap<String, Snapshot>,
    #[serde(skip)]
    has_grown: bool,
}

#[derive(Serialize, Deserialize)]
struct Snapshot {
    revision: i64,
    head: Option<(Option<Timestamp>, Arc<str>)>,
    answers: BTreeMap<String, Vec<KeptRow>>,
}

/// Its cells and its body.
type KeptRow = (Vec<serde_json::Value>, Arc<str>);

fn name_of(read: &Read) -> String {
    let Read { table, index, prefix, after, direction, limit, .. } = read;
    format!("{}.{} {prefix:?} {after:?} {direction:?} {limit}", table.name, index.name)
}

impl Snapshot {
    fn recall(&self, read: &Read) -> Option<Vec<Row>> {
        let cell = |json: &serde_json::Value| {
            json.as_i64().map(Value::Int).or(json.as_str().map(Value::from)).unwrap_or(Value::Null)
        };
        let rows = self.answers.get(&name_of(read))?.iter();
        let rows = rows.map(|(cells, body)| Row {
            cells: cells.iter().map(cell).collect(),
            body: body.clone(),
        });
        Some(rows.collect())
    }

    fn keep(&mut self, read: &Read, rows: &[Row]) {
        let json = |cell: &Value| match cell {
            Value::Null => serde_json::Value::Null,
            Value::Int(number) => (*number).into(),
            Value::Text(text) => (**text).into(),
        };
        let rows = rows.iter().map(|row| (row.cells.iter().map(json).collect(), row.body.clone()));
        self.answers.insert(name_of(read), rows.collect());
    }
}

impl RememberingStore {
    pub(super) fn new(database: &Path, options: SqliteOptions, file: PathBuf) -> Self {
        // SQLite keeps its log beside the file that a link leads to.
        let database = database.canonicalize().unwrap_or_else(|_| database.to_owned());
        let memory = Mutex::new(Some(recall(&file).unwrap_or_default()));
        let (schema, store) = Default::default();
        Self(Arc::new(Shared { database, options, file, schema, store, memory }))
    }

    async fn store(&self) -> Result<&SqliteStore, StoreError> {
        if let Some(store) = self.0.store.get() {
            return Ok(store);
        }
        let store = self.0.options.open(&self.0.database)?;
        if let Some(schema) = self.0.schema.get() {
            store.prepare(schema).await?;
        }
        Ok(self.0.store.get_or_init(|| store))
    }

    /// The workspace as it was last read, if it is still so.
    fn unchanged(&self, workspace: &WorkspaceId) -> Option<(Revision, Option<Head>)> {
        if self.0.store.get().is_some() {
            return None;
        }
        let mut memory = self.0.memory.lock();
        let stamp = stamp::of(&self.0.database);
        if stamp.as_ref() != memory.as_ref().map(|memory| &memory.stamp) {
            *memory = stamp.map(|stamp| Memory { stamp, ..Memory::default() });
        }
        let snapshot = memory.as_ref()?.workspaces.get(workspace.as_str())?;
        let head = snapshot.head.clone().map(|(due_at, body)| Head { due_at, body });
        Some((Revision(snapshot.revision), head))
    }
}

fn recall(file: &Path) -> Option<Memory> {
    let file = File::open(file).ok()?;
    file.lock_shared().ok()?;
    let mut bytes = Vec::with_capacity(MOST_BYTES);
    file.take(MOST_BYTES as u64).read_to_end(&mut bytes).ok()?;
    serde_json::from_slice(&bytes).ok()
}

fn save(file: &Path, memory: &Memory) -> io::Result<()> {
    let bytes = serde_json::to_vec(memory)?;
    if bytes.len() > MOST_BYTES {
        return Ok(());
    }
    let _the_open_says_why = file.parent().map(make_private_folder);
    let mut file = File::options().write(true).create(true).truncate(false).open(file)?;
    file.lock()?;
    file.write_all(&bytes)?;
    file.set_len(bytes.len() as u64)
}

impl Drop for Shared {
    fn drop(&mut self) {
        if let Some(memory) = self.memory.get_mut().as_ref().filter(|memory| memory.has_grown) {
            let _the_next_hook_opens_the_store = save(&self.file, memory);
        }
    }
}

#[async_trait]
impl Store for RememberingStore {
    async fn prepare(&self, schema: &Schema) -> Result<(), StoreError> {
        self.0.schema.get_or_init(|| *schema);
        Ok(())
    }

    async fn begin(
        &self,
        workspace: &WorkspaceId,
        access: Access,
    ) -> Result<Box<dyn Transaction>, StoreError> {
        if access != Access::Read {
            *self.0.memory.lock() = None;
            return self.store().await?.begin(workspace, access).await;
        }
        let (revision, head, real) = match self.unchanged(workspace) {
            Some((revision, head)) => (revision, head, None),
            None => {
                let real = self.store().await?.begin(workspace, access).await?;
                (real.revision(), real.head().cloned(), Some(real))
            }
        };
        let reader =
            Reader { store: self.clone(), workspace: workspace.clone(), revision, head, real };
        reader.with_snapshot(|_| ());
        Ok(Box::new(reader))
    }

    async fn workspaces(
        &self,
        query: &WorkspaceQuery,
    ) -> Result<Vec<(WorkspaceId, Option<Timestamp>)>, StoreError> {
        self.store().await?.workspaces(query).await
    }

    async fn changed(&self, workspace: &WorkspaceId, seen: Revision) -> Result<(), StoreError> {
        self.store().await?.changed(workspace, seen).await
    }
}

struct Reader {
    store: RememberingStore,
    workspace: WorkspaceId,
    revision: Revision,
    head: Option<Head>,
    /// From the first read that is not remembered.
    real: Option<Box<dyn Transaction>>,
}

impl Reader {
    /// Gives `None` unless what is remembered is of this very revision.
    fn with_snapshot<T>(&self, work: impl FnOnce(&mut Snapshot) -> T) -> Option<T> {
        let mut kept = self.store.0.memory.lock();
        let memory = kept.as_mut()?;
        let known = memory.workspaces.get(self.workspace.as_str()).map(|it| it.answers.len());
        let snapshot = memory.workspaces.entry(self.workspace.to_string()).or_insert_with(|| {
            let head = self.head.clone().map(|head| (head.due_at, head.body));
            Snapshot { revision: self.revision.0, head, answers: BTreeMap::new() }
        });
        if snapshot.revision != self.revision.0 {
            *kept = None;
            return None;
        }
        let outcome = work(snapshot);
        memory.has_grown |= known != Some(snapshot.answers.len());
        Some(outcome)
    }
}

#[async_trait]
impl Transaction for Reader {
    fn revision(&self) -> Revision {
        self.revision
    }

    fn head(&self) -> Option<&Head> {
        self.head.as_ref()
    }

    async fn load(&mut self, reads: &[Read]) -> Result<Vec<Vec<Row>>, StoreError> {
        let recall = |snapshot: &mut Snapshot| reads.iter().map(|it| snapshot.recall(it)).collect();
        if let Some(Some(answers)) = self.with_snapshot(recall) {
            return Ok(answers);
        }
        let real = match &mut self.real {
            Some(real) => real,
            unopened => unopened
                .insert(self.store.store().await?.begin(&self.workspace, Access::Read).await?),
        };
        if real.revision() != self.revision {
            return Err(StoreError::Conflict);
        }
        let answers = real.load(reads).await?;
        self.with_snapshot(|snapshot| {
            reads.iter().zip(&answers).for_each(|(read, rows)| snapshot.keep(read, rows));
        });
        Ok(answers)
    }

    async fn commit(self: Box<Self>, _: Changes) -> Result<(), CommitError> {
        let cause = StoreError::Unavailable("a read transaction cannot commit".into());
        Err(CommitError::NotApplied(cause))
    }
}
