//! The process: start-up, the tasks that serve all queues, and a graceful stop.

mod assignment;
mod board;
mod listener;
mod owner;
mod poller;
mod reach;
mod routes;
mod sleep;
mod supervisor;
mod tables;

use std::sync::Arc;
use std::time::Duration;

pub use assignment::{Assignment, assign};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;
use tracing::info;

use self::board::Board;
use self::reach::Reach;
use self::routes::Routes;
use self::supervisor::Supervisor;
use self::tables::Tables;
use crate::config::Config;
use crate::delivery::Backoff;
use crate::existing_table::TableError;
use crate::message::clean;
use crate::outbox::{BellSet, Database, DatabaseError, Leases, SchemaError, Source, check_schema};
use crate::postgres::ConnectError;

/// One queue keeps two busy, reading and marking. With the heartbeat's and the doorbell's, a relay has six.
const CONNECTIONS: usize = 4;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum RelayError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Connect(ConnectError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Table(TableError),
}

/// Delivers until `shutdown` is cancelled. It fails only at start-up, and only for what waiting cannot cure.
pub async fn run(config: Config, shutdown: CancellationToken) -> Result<(), RelayError> {
    let database =
        |connections| Database::new(config.database.clone(), connections, config.tuning.timeout);
    let source = Arc::new(Source::new(database(CONNECTIONS)));
    let Some(tables) =
        shutdown.run_until_cancelled(start_up(&config, &source)).await.transpose()?
    else {
        return Ok(());
    };

    let routes = Routes::new(&config);
    let board = Arc::new(Board::new(config.tables.iter().map(|table| table.channel.clone())));
    let reach = Reach::new(routes.servers());
    let leases = Leases {
        database: database(1),
        relay: uuid::Uuid::new_v4(),
        name: format!("{}:{}", whoami::hostname().unwrap_or_default(), std::process::id()),
        serves: routes.serves(),
        duration: config.tuning.lease,
    };
    info!("relay {} started", leases.name);
    let mut supervisor = Supervisor {
        leases,
        source: &source,
        routes: &routes,
        tables: &tables,
        board: &board,
        reach: &reach,
        running: Default::default(),
        reported: Default::default(),
    };

    let work = async {
        tokio::join!(
            supervisor.run(config.tuning.poll_interval),
            listener::listen(&config, &board),
            poller::poll(&source, &board, config.tuning.poll_interval),
            poller::follow_horizon(&source),
            expire(&source, &board, config.tuning.retention),
            source.expire_claims(),
            reach.watch(&board, config.tuning.lease),
        )
    };
    shutdown.run_until_cancelled(work).await;
    supervisor.hand_over(config.tuning.timeout).await;
    Ok(())
}

/// Waits for PostgreSQL, then checks the schema and the existing tables.
async fn start_up(config: &Config, source: &Source) -> Result<Tables, RelayError> {
    let deadline = config.tuning.timeout;
    let mut backoff = Backoff::reconnect();
    loop {
        let checked = match config.database.connect().await {
            Ok(connection) => timeout(deadline, check_schema(&connection.client))
                .await
                .unwrap_or(Err(DatabaseError::TimedOut(deadline))),
            Err(error) if error.is_permanent() => return Err(RelayError::Connect(error)),
            Err(error) => Err(error.into()),
        };
        match checked {
            Ok(verdict) => {
                verdict?;
                match Tables::inspect(&source.database, &config.tables).await {
                    Ok(tables) => return Ok(tables),
                    Err(error) if error.is_permanent() => return Err(RelayError::Table(error)),
                    Err(error) => source.outage.failed(&clean(&error.to_string())),
                }
            }
            Err(error) => drop(source.fault(&error)),
        }
        sleep(backoff.step()).await;
    }
}

/// Retention, for the queues that this relay owns. Relays that share a database may keep messages for different times.
async fn expire(source: &Source, board: &Board, retention: Option<Duration>) {
    let Some(retention) = retention else { return };
    let interval = (retention / 2).clamp(Duration::from_millis(200), Duration::from_secs(5));
    loop {
        sleep(interval).await;
        let queues: Vec<_> =
            board.owned(BellSet::ALL).into_iter().map(|(queue, _)| queue).collect();
        if queues.is_empty() {
            continue;
        }
        match source.expire(&queues, retention).await {
            // Old messages that must stay are looked at again in each pass. This keeps that to a small share.
            Ok(wasted) => sleep(wasted * 50).await,
            Err(error) => drop(source.fault(&error)),
        }
    }
}
