//! This relay's heartbeat and leases.

use std::time::Duration;

use tokio_postgres::types::Type;
use uuid::Uuid;

use super::{BellSet, Database, DatabaseError};
use crate::message::QueueName;

pub struct Leases {
    /// A connection of its own, so that a heartbeat never waits behind a batch.
    pub database: Database,
    pub relay: Uuid,
    pub name: String,
    pub serves: Vec<String>,
    pub duration: Duration,
}

/// A relay whose heartbeat has not run out.
#[derive(Debug, Clone)]
pub struct RelayRow {
    pub id: Uuid,
    pub serves: Vec<String>,
    /// The queues that it feeds from an existing table.
    pub feeds: Vec<String>,
    pub reaches_destinations: bool,
}

#[derive(Debug, Clone)]
pub struct QueueRow {
    pub name: QueueName,
    pub owner: Option<Uuid>,
    /// The one bell that its writers ring.
    pub bell: BellSet,
    pub paused: bool,
    /// Changes when old rows become pending again, which voids the floor.
    pub revivals: i64,
}

impl Leases {
    /// Renews every lease, registers new queues and those that this relay `feeds`, and reads who owns what.
    pub async fn renew(
        &self,
        feeds: &[&str],
        reaches_destinations: bool,
        rates: &str,
    ) -> Result<(Vec<RelayRow>, Vec<QueueRow>), DatabaseError> {
        let seconds = self.duration.as_secs_f64();
        let heartbeat = [
            (&self.relay as _, Type::UUID),
            (&self.name as _, Type::TEXT),
            (&self.serves as _, Type::TEXT_ARRAY),
            (&seconds as _, Type::FLOAT8),
            (&feeds as _, Type::TEXT_ARRAY),
            (&reaches_destinations as _, Type::BOOL),
            (&rates as _, Type::TEXT),
        ];
        let [_, _, relays, queues] = self
            .database
            .transact([
                (include_str!("sql/discover.sql"), &[(&feeds, Type::TEXT_ARRAY)]),
                (include_str!("sql/heartbeat.sql"), &heartbeat),
                ("select id, serves, feeds, reaches from sendoff.relays where expires_at > clock_timestamp()", &[]),
                ("select name, owner, sendoff.bell(name), paused, revivals from sendoff.queues", &[]),
            ])
            .await?;
        let relays = relays.iter().map(|row| {
            Ok(RelayRow {
                id: row.try_get(0)?,
                serves: row.try_get(1)?,
                feeds: row.try_get(2)?,
                reaches_destinations: row.try_get(3)?,
            })
        });
        let queues = queues.iter().map(|row| {
            let bell = BellSet::one(row.try_get(2)?);
            Ok(QueueRow {
                name: QueueName::new(row.try_get(0)?),
                owner: row.try_get(1)?,
                bell,
                paused: row.try_get(3)?,
                revivals: row.try_get(4)?,
            })
        });
        Ok((
            relays.collect::<Result<_, DatabaseError>>()?,
            queues.collect::<Result<_, DatabaseError>>()?,
        ))
    }

    /// Those of the queues that have a pending message.
    pub async fn with_pending(
        &self,
        queues: &[QueueName],
    ) -> Result<Vec<QueueName>, DatabaseError> {
        let parameters = [(&queues as _, Type::TEXT_ARRAY)];
        let rows = self.database.query((include_str!("sql/with_pending.sql"), &parameters)).await?;
        rows.iter().map(|row| Ok(QueueName::new(row.try_get(0)?))).collect()
    }

    /// Returns those that were free.
    pub async fn acquire(&self, queues: &[QueueName]) -> Result<Vec<QueueName>, DatabaseError> {
        let parameters = [(&self.relay as _, Type::UUID), (&queues as _, Type::TEXT_ARRAY)];
        let rows = self.database.query((include_str!("sql/acquire.sql"), &parameters)).await?;
        rows.iter().map(|row| Ok(QueueName::new(row.try_get(0)?))).collect()
    }

    /// Frees the queues and tells the other relays. `None` frees all, and signs this relay off.
    pub async fn release(&self, queues: Option<&[QueueName]>) -> Result<(), DatabaseError> {
        let parameters = [(&self.relay as _, Type::UUID), (&queues as _, Type::TEXT_ARRAY)];
        self.database.query((include_str!("sql/release.sql"), &parameters)).await.map(drop)
    }
}
