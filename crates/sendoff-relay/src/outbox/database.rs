//! A few connections, and the one way in which the relay uses them: a whole transaction in one round trip.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use futures_util::future::{join_all, join3};
use tokio::sync::Semaphore;
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};

use crate::postgres::{ConnectError, Connection, Endpoint};

/// SQL and its typed parameters. It runs unnamed, because transaction poolers lose named statements.
pub type Statement<'a> = (&'a str, &'a [(&'a (dyn ToSql + Sync), Type)]);

#[derive(Debug, thiserror::Error)]
pub enum DatabaseError {
    #[error(transparent)]
    Connect(#[from] ConnectError),
    #[error("PostgreSQL did not answer within {0:?}")]
    TimedOut(Duration),
    #[error("PostgreSQL returned no row")]
    NoRow,
    #[error("PostgreSQL returned a row that this release cannot read")]
    Unreadable(#[from] serde_json::Error),
    #[error("{}", describe(.0))]
    Query(#[from] tokio_postgres::Error),
}

impl DatabaseError {
    pub fn code(&self) -> Option<&SqlState> {
        match self {
            Self::Query(error) => error.code(),
            _ => None,
        }
    }
}

/// Leaves out the server's DETAIL, which can quote a row.
fn describe(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(server), _) => server.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

pub struct Database {
    endpoint: Endpoint,
    timeout: Duration,
    slots: Semaphore,
    idle: Mutex<Vec<Connection>>,
    breaks: AtomicU64,
}

impl Database {
    pub fn new(endpoint: Endpoint, connections: usize, timeout: Duration) -> Self {
        Self {
            endpoint,
            timeout,
            slots: Semaphore::new(connections),
            idle: Mutex::default(),
            breaks: 0.into(),
        }
    }

    pub fn timeout(&self) -> Duration {
        self.timeout
    }

    /// Changes whenever a connection was lost. The next one may reach a server with another history.
    pub fn generation(&self) -> u64 {
        self.breaks.load(Ordering::Relaxed)
    }

    /// One statement, as a transaction of its own.
    pub async fn query(&self, statement: Statement<'_>) -> Result<Vec<Row>, DatabaseError> {
        let [rows] = self.transact([statement]).await?;
        Ok(rows)
    }

    /// [`Self::query`] for a statement that always gives one row.
    pub async fn query_one(&self, statement: Statement<'_>) -> Result<Row, DatabaseError> {
        self.query(statement).await?.pop().ok_or(DatabaseError::NoRow)
    }

    /// Sends BEGIN, the statements and COMMIT together, so a relay that freezes holds no lock.
    /// Nothing can be decided in between: each statement guards itself.
    pub async fn transact<const N: usize>(
        &self,
        statements: [Statement<'_>; N],
    ) -> Result<[Vec<Row>; N], DatabaseError> {
        self.transact_within(self.timeout, statements).await
    }

    /// [`Self::transact`] with a deadline of its own, for work that grows with a backlog.
    pub async fn transact_within<const N: usize>(
        &self,
        deadline: Duration,
        statements: [Statement<'_>; N],
    ) -> Result<[Vec<Row>; N], DatabaseError> {
        let mut rows = self.transact_all(deadline, &statements).await?.into_iter();
        Ok(std::array::from_fn(|_| rows.next().unwrap_or_default()))
    }

    /// [`Self::transact_within`] for any number of statements.
    pub async fn transact_all(
        &self,
        deadline: Duration,
        statements: &[Statement<'_>],
    ) -> Result<Vec<Vec<Row>>, DatabaseError> {
        let _slot = self.slots.acquire().await;
        let connection = self.checkout().await?;
        let client = &connection.client;
        let begin = self.begin(deadline);
        let work = join3(
            client.batch_execute(&begin),
            join_all(
                statements.iter().map(|(sql, parameters)| client.query_typed(sql, parameters)),
            ),
            client.batch_execute("commit"),
        );
        let Ok((begun, results, committed)) = tokio::time::timeout(deadline, work).await else {
            self.discard_connections();
            return Err(DatabaseError::TimedOut(deadline));
        };
        let outcome = begun
            .and(results.into_iter().collect::<Result<Vec<_>, _>>())
            .and_then(|rows| committed.map(|()| rows));
        let demoted = matches!(&outcome, Err(error) if error.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION));
        if demoted || client.is_closed() {
            self.discard_connections();
        } else {
            self.idle().push(connection);
        }
        Ok(outcome?)
    }

    /// Settings are local to the transaction, so none is left on a pooler's backend. An outbox's statistics
    /// are always stale, so the planner is kept to the index scans that the statements were written for.
    fn begin(&self, deadline: Duration) -> String {
        format!(
            "begin isolation level read committed, read write;\
             set local statement_timeout = {};\
             set local idle_in_transaction_session_timeout = 2000;\
             set local synchronous_commit = on;\
             set local enable_seqscan = off;\
             set local enable_bitmapscan = off;\
             set local jit = off",
            deadline.as_millis()
        )
    }

    async fn checkout(&self) -> Result<Connection, DatabaseError> {
        let reused = self.idle().pop();
        match reused {
            Some(connection) if !connection.client.is_closed() => return Ok(connection),
            Some(_) => self.discard_connections(),
            None => {}
        }
        // Boxed, because every queue's task would otherwise hold room for several TLS handshakes.
        Ok(Box::pin(self.endpoint.connect()).await?)
    }

    /// What broke one connection has usually broken the others, and each would cost a deadline to find out.
    fn discard_connections(&self) {
        self.idle().clear();
        self.breaks.fetch_add(1, Ordering::Relaxed);
    }

    fn idle(&self) -> std::sync::MutexGuard<'_, Vec<Connection>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
