//! Everything from `BEGIN` to the head, as one script. Each setting ends with the transaction.
//!
//! The server plans a script anew each time, so most of this one is in a stored function, whose
//! plans it keeps. It sets nothing for the session, which may be a pooler's or the host's.

use relay_core::port::{Access, WorkspaceId};

use crate::{
    PostgresOptions, Shared, citus,
    sql::{self, Namespace, literal},
};

/// A different body needs a different name, since several versions may share the schema.
pub(crate) const FUNCTION: &str = "open_workspace_2";

/// How many times the stall timeout an export may be silent, since its reader may be slow.
const SNAPSHOT_PATIENCE: u32 = 60;

/// Whether writes are meant to be off. `ALTER DATABASE` reaches only sessions that start after it, so
/// the catalogue is asked as well: a role's own setting before its database's.
pub(crate) const IS_READ_ONLY: &str = "current_setting('default_transaction_read_only')::boolean OR coalesce((\
    SELECT split_part(setting, '=', 2)::boolean FROM pg_db_role_setting, unnest(setconfig) setting \
    WHERE starts_with(setting, 'default_transaction_read_only=') \
      AND (setrole = 0 OR pg_get_userbyid(setrole) = session_user) \
      AND (setdatabase = 0 OR setdatabase = \
        (SELECT oid FROM pg_database WHERE datname = current_database())) \
    ORDER BY setrole = 0, setdatabase = 0 LIMIT 1), false)";

/// An expression that sets how durable the transaction's commit is.
pub(crate) fn durability(is_synchronous: &str) -> String {
    // Any setting but `off` flushes, and a stronger one is not ours to weaken.
    format!(
        "CASE WHEN NOT {is_synchronous} THEN set_config('synchronous_commit', 'off', true) \
         WHEN current_setting('synchronous_commit') = 'off' \
         THEN set_config('synchronous_commit', 'on', true) ELSE '' END"
    )
}

/// An expression that has the server end the transaction once this process has been silent too long.
/// A writer would keep its lock, and a reader would keep the whole database from being vacuumed.
///
/// The TCP timeout ends a client that stalls with a reply half read, which does not count as idle. A
/// server that is not on Linux has no such timeout, and would log that every time.
fn bound_silence(stall: &str) -> String {
    format!(
        "set_config('idle_in_transaction_session_timeout', {stall}, true) \
         || CASE WHEN version() LIKE '%linux%' \
         THEN set_config('tcp_user_timeout', {stall}, true) ELSE '' END"
    )
}

/// An expression that takes a writer's lock. An advisory lock, unlike a row's, queues strictly, costs
/// no write and needs no row.
fn lock(key: &str, patience: &str, is_synchronous: &str) -> String {
    format!(
        "set_config('lock_timeout', {patience}, true) || pg_advisory_xact_lock({key})::text || {}",
        durability(is_synchronous)
    )
}

/// A statement of PL/pgSQL that fails if writes are off.
fn must_be_writable() -> String {
    format!("IF {IS_READ_ONLY} THEN RAISE read_only_sql_transaction; END IF")
}

/// It must be a later statement than the lock, so that its snapshot has the last holder's commit.
fn read_head(namespace: &Namespace, workspace: &str, backend: &str) -> String {
    format!(
        "SELECT {backend}, coalesce(revision, last_purge), body, due_at FROM {namespace}.store \
         LEFT JOIN {namespace}.workspaces ON workspace = {workspace} WHERE one"
    )
}

pub(crate) fn create_function(namespace: &Namespace) -> String {
    format!(
        "CREATE FUNCTION {namespace}.{FUNCTION}(\
           wanted text, lock_key bigint, patience text, stall text, is_synchronous boolean) \
         RETURNS TABLE (backend integer, current_revision bigint, head text, due bigint) \
         LANGUAGE plpgsql AS $$ DECLARE ignored text; BEGIN {}; ignored := {}; \
           IF lock_key IS NOT NULL THEN ignored := {}; {}; END IF; \
           RETURN QUERY {}; \
         END $$",
        sql::planner(&PostgresOptions::new()),
        bound_silence("stall"),
        lock("lock_key", "patience", "is_synchronous"),
        must_be_writable(),
        read_head(namespace, "wanted COLLATE \"C\"", "pg_backend_pid()"),
    )
}

/// Its first row starts with the session's process, and its last is the head's.
pub(crate) fn script(shared: &Shared, workspace: &WorkspaceId, access: Access) -> String {
    let Shared { options, namespace, .. } = shared;
    let mut script = vec![match access {
        Access::Write => "BEGIN ISOLATION LEVEL READ COMMITTED READ WRITE".to_owned(),
        _ => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".to_owned(),
    }];

    // By a statement of its own, or a role's shorter one would cut the wait for the lock.
    script.push(format!("SET LOCAL statement_timeout = {}", options.request_timeout.as_millis()));
    let key = (access == Access::Write).then(|| namespace.lock_key(Some(workspace)).to_string());
    let patience = format!("'{}'", options.lock_timeout.as_millis());
    let times = if access == Access::Snapshot { SNAPSHOT_PATIENCE } else { 1 };
    let stall = (options.stall_timeout * times).as_millis().min(i32::MAX as u128);
    let stall = format!("'{stall}'");
    let is_synchronous = options.synchronous_commit.to_string();
    let id = literal(workspace);
    if !options.citus {
        let key = key.as_deref().unwrap_or("NULL");
        let arguments = format!("{id}, {key}, {patience}, {stall}, {is_synchronous}");
        script.push(format!("SELECT * FROM {namespace}.{FUNCTION}({arguments})"));
        return script.join("; ");
    }

    // The worker is locked too, since its commit can outlive the coordinator's session and so its lock.
    let lock = key.map_or("''".into(), |key| lock(&key, &patience, &is_synchronous));
    let lock = format!("{} || {lock}", bound_silence(&stall));
    script.push(sql::planner(options));
    script.push(format!("SELECT pg_backend_pid(), {lock}"));
    if access == Access::Write {
        script.push(format!("DO $$ BEGIN {}; END $$", must_be_writable()));
    }
    script.push(citus::on_worker(namespace, workspace, &lock));
    script.push(read_head(namespace, &id, "0"));
    script.join("; ")
}
