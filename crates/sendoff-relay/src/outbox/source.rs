//! The database as all of a relay's queues share it: connections, the horizon, and one probe for many queues.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio_postgres::types::Type;

use super::{Database, DatabaseError};
use crate::delivery::{Fault, Horizon, Sight, TransactionId};
use crate::message::{RowId, clean};
use crate::outage::OutageLog;

pub struct Source {
    pub database: Database,
    pub outage: OutageLog,
    /// With the generation of connections that it was learned on.
    horizon: Mutex<(u64, Horizon)>,
    sequence_file: AtomicU32,
}

impl Source {
    pub fn new(database: Database) -> Self {
        Self {
            database,
            outage: OutageLog::new("PostgreSQL".into()),
            horizon: Mutex::default(),
            sequence_file: 0.into(),
        }
    }

    pub fn sight(&self) -> Sight {
        self.horizon().1.sight()
    }

    /// The file of the id sequence that the horizon was learned on. `RESTART IDENTITY` makes a new one.
    pub(super) fn sequence_file(&self) -> u32 {
        self.sequence_file.load(Ordering::Relaxed)
    }

    /// Moves the horizon on. It uses up a transaction id only if a message was sent since the last one.
    /// Returns the last row id handed out.
    pub async fn watch_horizon(&self) -> Result<RowId, DatabaseError> {
        const OBSERVE: &str = "select pg_snapshot_xmin(pg_current_snapshot())::text::bigint, \
                               coalesce(pg_sequence_last_value('sendoff.messages_id_seq'), 0), \
                               pg_relation_filenode('sendoff.messages_id_seq')";
        let generation = self.database.generation();
        let row = self.database.query_one((OBSERVE, &[])).await?;
        let (oldest_running, last_id) = (TransactionId(row.try_get(0)?), RowId(row.try_get(1)?));
        let file = row.try_get(2)?;
        if self.sequence_file.swap(file, Ordering::Relaxed) != file {
            self.horizon().1.forget();
        }
        if self
            .horizon_of(generation)
            .is_some_and(|mut horizon| horizon.1.observe(oldest_running, last_id))
        {
            let witness = self
                .database
                .query_one(("select pg_current_xact_id()::text::bigint", &[]))
                .await?
                .try_get(0)?;
            if let Some(mut horizon) = self.horizon_of(generation) {
                horizon.1.propose(TransactionId(witness));
            }
        }
        Ok(last_id)
    }

    /// The first pending row of each queue, from its floor on.
    pub async fn probe(
        &self,
        queues: &[(&str, RowId)],
    ) -> Result<Vec<Option<RowId>>, DatabaseError> {
        let (names, floors): (Vec<&str>, Vec<i64>) =
            queues.iter().map(|(name, floor)| (*name, floor.0)).unzip();
        let parameters = [(&names as _, Type::TEXT_ARRAY), (&floors as _, Type::INT8_ARRAY)];
        let mut firsts = vec![None; queues.len()];
        for row in self.database.query((include_str!("sql/probe.sql"), &parameters)).await? {
            if let Some(first) = firsts.get_mut(row.try_get::<_, i64>(0)? as usize - 1) {
                *first = Some(RowId(row.try_get(1)?));
            }
        }
        Ok(firsts)
    }

    /// Logs the error, unless that was done a moment ago.
    pub fn fault(&self, error: &DatabaseError) -> Fault {
        let reason = clean(&error.to_string());
        self.outage.failed(&reason);
        Fault::Outage(format!("the outbox is unavailable: {reason}"))
    }

    fn horizon(&self) -> MutexGuard<'_, (u64, Horizon)> {
        let mut horizon = self.horizon.lock().unwrap_or_else(PoisonError::into_inner);
        let generation = self.database.generation();
        if std::mem::replace(&mut horizon.0, generation) != generation {
            horizon.1.forget();
        }
        horizon
    }

    fn horizon_of(&self, generation: u64) -> Option<MutexGuard<'_, (u64, Horizon)>> {
        Some(self.horizon()).filter(|horizon| horizon.0 == generation)
    }
}
