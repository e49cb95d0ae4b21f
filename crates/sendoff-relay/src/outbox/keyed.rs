//! One queue's rows, as the owner of a keyed destination exchanges them.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::time::Instant;
use tokio_postgres::Row;
use tokio_postgres::types::Type;

use super::answers::Parameter;
use super::fates::Fates;
use super::queue::{BATCH_BYTES, fenced};
use super::types::JsonText;
use super::{DatabaseError, QueueLedger};
use crate::delivery::{Fault, Term};
use crate::keyed::{Arrival, Fate, Item, Request, Response, Settlement, Timers, Tries};
use crate::message::{Message, MessageId, RowId};

macro_rules! page {
    ($found:literal) => {
        concat!(include_str!($found), include_str!("sql/keyed/page.sql"))
    };
}

pub struct KeyedLedger {
    pub rows: QueueLedger,
    pub strict_order: bool,
    /// Delayed messages wait in the outbox, not at the destination.
    pub keeps_delays: bool,
}

/// How to read a statement's rows.
#[derive(Clone, Copy)]
enum Gives {
    Count,
    Due,
    Timers,
    Fresh,
    Nothing,
}

impl KeyedLedger {
    pub async fn take_fence(&self) -> Result<Term, Fault> {
        let parameters = [(&self.rows.queue as _, Type::TEXT), (&self.rows.relay as _, Type::UUID)];
        let rows = self.rows.query(include_str!("sql/take_fence.sql"), &parameters).await?;
        Ok(self.rows.lease(&rows)?.term)
    }

    pub async fn exchange(&self, term: Term, request: &Request) -> Result<Response, Fault> {
        let ledger = &self.rows;
        let (delivered, others) = Fates::split(&request.settlements);
        let in_hand: Vec<i64> = request.in_hand.iter().map(|row| row.0).collect();
        let page = ledger.batch_size as i64;
        let due_limit = request.due.as_ref().map_or(0, |due| due.limit as i64);
        let sequence_file = ledger.source.sequence_file();
        let queue: Parameter = (&ledger.queue, Type::TEXT);
        let read = |limit| -> Vec<Parameter> {
            vec![
                queue.clone(),
                (&in_hand, Type::INT8_ARRAY),
                (limit, Type::INT8),
                (&BATCH_BYTES, Type::INT8),
            ]
        };

        let mut steps: Vec<(Gives, &str, Vec<Parameter>)> = Vec::new();
        if !delivered.is_empty() {
            let parameters = ledger.with_lease(&term, &delivered.parameters()[..2]);
            steps.push((Gives::Count, fenced!("sql/keyed/deliver.sql"), parameters));
        }
        if !others.is_empty() {
            let mut parameters = ledger.with_lease(&term, &others.parameters());
            parameters.push((&self.strict_order, Type::BOOL));
            steps.push((Gives::Count, fenced!("sql/keyed/settle.sql"), parameters));
        }
        if let Some(due) = &request.due {
            let own: [Parameter; 3] =
                [(&page, Type::INT8), (&due.review, Type::BOOL), (&self.strict_order, Type::BOOL)];
            steps.push((
                Gives::Count,
                fenced!("sql/keyed/free_keys.sql"),
                ledger.with_lease(&term, &own),
            ));
            let mut lines = read(&due_limit);
            lines.extend([
                (&due.keys_in_hand as _, Type::TEXT_ARRAY),
                (&due.up_to.0 as _, Type::INT8),
            ]);
            steps.push((Gives::Due, page!("sql/keyed/lines.sql"), lines));
            steps.push((Gives::Due, page!("sql/keyed/timed.sql"), read(&due_limit)));
            steps.push((Gives::Timers, include_str!("sql/keyed/timers.sql"), vec![queue.clone()]));
        }
        if let Some(floor) = &request.fresh {
            let mut fresh = read(&page);
            fresh.push((&floor.0, Type::INT8));
            fresh.extend([(&sequence_file as _, Type::OID), (&self.keeps_delays as _, Type::BOOL)]);
            steps.push((Gives::Fresh, page!("sql/keyed/fresh.sql"), fresh));
        }
        if let Some(stall) = &request.stall {
            let parameters = vec![queue.clone(), (&ledger.relay, Type::UUID), (stall, Type::TEXT)];
            steps.push((Gives::Nothing, include_str!("sql/set_stall.sql"), parameters));
        }

        let statements: Vec<_> =
            steps.iter().map(|(_, sql, parameters)| (*sql, &parameters[..])).collect();
        let (database, asked_at) = (&ledger.source.database, Instant::now());
        let fault = |error: DatabaseError| ledger.source.fault(&error);
        let results =
            database.transact_all(database.timeout(), &statements).await.map_err(fault)?;

        let (mut response, mut settled) = (Response::default(), 0);
        for ((gives, ..), rows) in steps.iter().zip(results) {
            let arrivals =
                || rows.iter().map(|row| arrival(row, asked_at)).collect::<Result<Vec<_>, _>>();
            match (gives, rows.last()) {
                (Gives::Count, _) => settled += ledger.count(&rows, 1)?,
                (Gives::Due, _) => response.due.extend(arrivals().map_err(fault)?),
                (Gives::Timers, Some(row)) => response.timers = Some(timers(row).map_err(fault)?),
                (Gives::Fresh, Some(last)) => {
                    response.fresh = arrivals().map_err(fault)?;
                    if rows.len() >= ledger.batch_size || ledger.get(last, 13)? {
                        response.cut_after = Some(RowId(ledger.get(last, 0)?));
                    }
                }
                _ => {}
            }
        }
        response.as_expected = settled == request.settlements.len() as u64;
        Ok(response)
    }
}

/// A row of `page.sql`.
fn arrival(row: &Row, asked_at: Instant) -> Result<Arrival, DatabaseError> {
    let id = MessageId { row: RowId(row.try_get(0)?), suffix: row.try_get(1)? };
    let key = row.try_get(2)?;
    if let Some(waits) = row.try_get::<_, Option<&str>>(3)? {
        let fate = if waits == "delay" { Fate::Delayed } else { Fate::Behind };
        return Ok(Arrival::Waiting(Settlement { id, key, fate }));
    }
    let sent_at = row.try_get::<_, SystemTime>(8)?.duration_since(UNIX_EPOCH).unwrap_or_default();
    let message = Message {
        id,
        key,
        topic: row.try_get(4)?,
        payload: row.try_get::<_, JsonText>(5)?.0,
        options: row.try_get(6)?,
        headers: row.try_get(7)?,
        sent_at: sent_at.as_millis() as i64,
        ..Message::default()
    };
    let failed_ago: Option<f64> = row.try_get(11)?;
    let tries = Tries {
        attempts: row.try_get::<_, i32>(9)?.unsigned_abs(),
        failures: row.try_get::<_, i32>(10)?.unsigned_abs(),
        failed_at: failed_ago.and_then(|ago| asked_at.checked_sub(seconds(ago))),
    };
    Ok(Arrival::Ready(Box::new(Item {
        message,
        tries,
        lined: row.try_get(12)?,
        waited: row.try_get(14)?,
    })))
}

fn timers(row: &Row) -> Result<Timers, DatabaseError> {
    let next = row.try_get::<_, Option<f64>>(1)?.map(seconds);
    Ok(Timers { overdue: row.try_get(0)?, next, dead_keys: row.try_get(2)? })
}

fn seconds(seconds: f64) -> Duration {
    Duration::try_from_secs_f64(seconds).unwrap_or_default()
}
