//! Everything from `BEGIN` to the head, as one script. Each setting ends with the transaction.
//!
//! The server plans a script anew each time, so most of this one is in a stored function, whose
//! plans it keeps. Settings kept in the session would be cheaper still, but unsafe behind a pooler.

use relay_core::port::{Access, WorkspaceId};

use crate::{
    PostgresOptions, Shared, citus,
    sql::{self, Namespace, literal},
};

/// A different body needs a different name, since several versions may share the schema.
pub(crate) const FUNCTION: &str = "open_workspace";

/// An expression that sets how durable the transaction's commit is.
pub(crate) fn durability(is_synchronous: &str) -> String {
    // Any setting but `off` flushes, and a stronger one is not ours to weaken.
    format!(
        "CASE WHEN NOT {is_synchronous} THEN set_config('synchronous_commit', 'off', true) \
         WHEN current_setting('synchronous_commit') = 'off' \
         THEN set_config('synchronous_commit', 'on', true) ELSE '' END"
    )
}

/// An expression that sets a writer's timeouts, and then takes its lock.
///
/// An advisory lock, unlike a row's, queues strictly, costs no write and needs no row. The TCP timeout
/// ends a client that stalls with a reply half read, which does not count as idle. A server that is not
/// on Linux has no such timeout, and would log that at every write.
fn lock(key: &str, patience: &str, stall: &str, is_synchronous: &str) -> String {
    format!(
        "set_config('lock_timeout', {patience}, true) \
         || set_config('idle_in_transaction_session_timeout', {stall}, true) \
         || pg_advisory_xact_lock({key})::text || {} || CASE WHEN version() LIKE '%linux%' \
         THEN set_config('tcp_user_timeout', {stall}, true) ELSE '' END",
        durability(is_synchronous)
    )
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
         LANGUAGE plpgsql AS $$ DECLARE ignored text; BEGIN {}; \
           IF lock_key IS NOT NULL THEN ignored := {}; END IF; \
           RETURN QUERY {}; \
         END $$",
        sql::planner(&PostgresOptions::new()),
        lock("lock_key", "patience", "stall", "is_synchronous"),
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
    if access == Access::Snapshot {
        script.push("SET LOCAL idle_in_transaction_session_timeout = 0".into());
    }
    let key = (access == Access::Write).then(|| namespace.lock_key(Some(workspace)).to_string());
    let patience = format!("'{}'", options.lock_timeout.as_millis());
    let stall = format!("'{}'", options.stall_timeout.as_millis());
    let is_synchronous = options.synchronous_commit.to_string();
    let id = literal(workspace);
    if !options.citus {
        let key = key.as_deref().unwrap_or("NULL");
        let arguments = format!("{id}, {key}, {patience}, {stall}, {is_synchronous}");
        script.push(format!("SELECT * FROM {namespace}.{FUNCTION}({arguments})"));
        return script.join("; ");
    }

    // The worker is locked too, since its commit can outlive the coordinator's session and so its lock.
    let lock = key.map_or("''".into(), |key| lock(&key, &patience, &stall, &is_synchronous));
    script.push(sql::planner(options));
    script.push(format!("SELECT pg_backend_pid(), {lock}"));
    script.push(citus::on_worker(namespace, workspace, &lock));
    script.push(read_head(namespace, &id, "0"));
    script.join("; ")
}
