//! Runs the movers of existing tables, each for as long as this relay owns its queue.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::{join, join_all};
use tokio::time::{Instant, sleep, timeout};
use uuid::Uuid;

use super::board::Board;
use crate::config::Table;
use crate::delivery::Backoff;
use crate::existing_table::{Mover, TableError};
use crate::message::QueueName;
use crate::outbox::{Database, Source};

/// Its writers may not notify at all.
const SLOWEST_POLL: Duration = Duration::from_millis(200);
const RETENTION_PASS: Duration = Duration::from_secs(5);

pub(super) struct Tables(Vec<Arc<(Table, Mover)>>);

impl Tables {
    pub async fn inspect(database: &Database, tables: &[Table]) -> Result<Self, TableError> {
        let mut movers = Vec::new();
        for table in tables {
            movers.push(Arc::new((table.clone(), Mover::inspect(database, table).await?)));
        }
        Ok(Self(movers))
    }

    pub fn queues(&self) -> Vec<&str> {
        self.0.iter().map(|entry| entry.0.queue.as_str()).collect()
    }

    pub fn feed(
        &self,
        queue: &QueueName,
        source: &Arc<Source>,
        board: &Arc<Board>,
        relay: Uuid,
    ) -> impl Future<Output = Infallible> + use<> {
        let tables: Vec<_> =
            self.0.iter().filter(|entry| entry.0.queue == queue.as_str()).cloned().collect();
        let (source, board) = (source.clone(), board.clone());
        async move {
            let work = |(table, mover)| {
                join(move_rows(table, mover, &source, &board, relay), expire(table, mover, &source))
            };
            join_all(tables.iter().map(|entry| work((&entry.0, &entry.1)))).await;
            std::future::pending().await
        }
    }
}

async fn move_rows(table: &Table, mover: &Mover, source: &Source, board: &Board, relay: Uuid) {
    let Some(channel) = board.channels.get(&table.channel) else { return };
    let mut pace = Backoff::new(Duration::from_millis(10), SLOWEST_POLL);
    loop {
        // Made before the query, so that it catches a commit that the query just misses.
        let notified = pin!(channel.notified());
        match mover.move_rows(&source.database, relay).await {
            Ok(moved) => {
                if moved.rows > 0 {
                    board.ring(&table.queue);
                    pace.reset();
                }
                if !moved.more {
                    let _ = timeout(pace.step(), notified).await;
                }
            }
            Err(error) => {
                source.fault(&error);
                sleep(Duration::from_secs(1)).await;
            }
        }
    }
}

async fn expire(table: &Table, mover: &Mover, source: &Source) {
    let Some(retention) = table.retention else { return };
    loop {
        let started = Instant::now();
        let deleted =
            mover.delete_expired(&source.database).await.map_err(|error| source.fault(&error));
        let pause = match deleted {
            Ok(1..) => started.elapsed(),
            _ => retention.clamp(SLOWEST_POLL, RETENTION_PASS).max(started.elapsed() * 50),
        };
        sleep(pause).await;
    }
}
