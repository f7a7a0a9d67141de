//! The baseline on PostgreSQL, where a lock on the workspace's row orders the sends.

use std::sync::Arc;

use relay_test_postgres::FreshSchema;
use sqlx::{AssertSqlSafe, Connection, PgConnection, query, query_as, query_scalar, raw_sql};
use tokio::sync::Mutex;

use super::*;
use crate::{
    Result,
    team::{TEXT, request_id},
    timing::Operation,
};

const LOCK_WORKSPACE: &str = "SELECT last_seq FROM workspaces WHERE id = $1 FOR UPDATE";
const READ_BOTH: &str = "SELECT state, \
    (SELECT seq FROM requests WHERE workspace = $1 AND session = $3 AND id = $4) \
    FROM sessions WHERE workspace = $1 AND id = $2";
const WRITE_ALL: &str = "WITH m AS (INSERT INTO messages VALUES ($1, $2, $3, $4, $5)), \
    r AS (INSERT INTO receipts VALUES ($1, $6, $2, 'queued')), \
    q AS (INSERT INTO requests VALUES ($1, $3, $7, $2)) \
    UPDATE workspaces SET last_seq = $2 WHERE id = $1";

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Style {
    /// A round trip for each statement: nine with `BEGIN` and `COMMIT`.
    Plain,
    /// Two of the reads as one statement, and the writes as another: five round trips.
    Merged,
}

/// One client, with a connection of its own.
#[derive(Clone)]
pub(crate) struct Baseline {
    connection: Arc<Mutex<PgConnection>>,
    style: Style,
    from: String,
    to: String,
}

impl Baseline {
    pub(crate) async fn create(schema: &FreshSchema, clients: usize) -> Result<Vec<Self>> {
        schema.sql(&format!("CREATE SCHEMA {}; {}", schema.name(), tables("")));
        // A plan that is cached while the tables are empty would scan them for ever after.
        let settings = format!(
            "SET search_path = {}; SET synchronous_commit = on; SET enable_seqscan = off",
            schema.name()
        );
        let mut all = Vec::new();
        for (from, to) in (0..clients).map(pair) {
            let mut connection = PgConnection::connect(schema.server_url()).await?;
            raw_sql(AssertSqlSafe(settings.as_str())).execute(&mut connection).await?;
            query(ADD_SESSION).bind(&from).execute(&mut connection).await?;
            query(ADD_SESSION).bind(&to).execute(&mut connection).await?;
            all.push(Self {
                connection: Arc::new(connection.into()),
                style: Style::Plain,
                from,
                to,
            });
        }
        Ok(all)
    }

    /// The same clients, sending in another style.
    pub(crate) fn styled(all: &[Self], style: Style) -> Vec<Self> {
        all.iter().map(|client| Self { style, ..client.clone() }).collect()
    }
}

impl Operation for Baseline {
    async fn run(&self) -> Result {
        let Self { from, to, .. } = self;
        let id = request_id();
        let db = &mut *self.connection.lock().await;
        query("BEGIN").execute(&mut *db).await?;
        let last: i64 = query_scalar(LOCK_WORKSPACE).bind(WORKSPACE).fetch_one(&mut *db).await?;
        let seq = last + 1;
        let message = |sql| query(sql).bind(WORKSPACE).bind(seq).bind(from).bind(now()).bind(TEXT);
        if self.style == Style::Merged {
            let both = query_as(READ_BOTH).bind(WORKSPACE).bind(to).bind(from).bind(&id);
            let (state, earlier): (String, _) = both.fetch_one(&mut *db).await?;
            check(&state, earlier)?;
            message(WRITE_ALL).bind(to).bind(&id).execute(&mut *db).await?;
        } else {
            let state = query_scalar(READ_SESSION).bind(WORKSPACE).bind(to);
            let state: String = state.fetch_one(&mut *db).await?;
            let earlier = query_scalar(READ_REQUEST).bind(WORKSPACE).bind(from).bind(&id);
            check(&state, earlier.fetch_optional(&mut *db).await?)?;
            message(ADD_MESSAGE).execute(&mut *db).await?;
            query(ADD_RECEIPT).bind(WORKSPACE).bind(to).bind(seq).execute(&mut *db).await?;
            let request = query(ADD_REQUEST).bind(WORKSPACE).bind(from).bind(&id).bind(seq);
            request.execute(&mut *db).await?;
            query(ADVANCE).bind(seq).bind(WORKSPACE).execute(&mut *db).await?;
        }
        query("COMMIT").execute(db).await?;
        Ok(())
    }
}
