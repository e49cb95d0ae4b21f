//! Deletes old delivered messages, a few at a time.

use std::time::Duration;

use tokio::time::{Instant, sleep};
use tokio_postgres::types::Type;

use super::{DatabaseError, Source};
use crate::message::QueueName;

const STEP: i64 = 2000;

impl Source {
    /// One pass over the messages older than `retention`. Returns the time spent on those that had to stay.
    pub async fn expire(
        &self,
        queues: &[QueueName],
        retention: Duration,
    ) -> Result<Duration, DatabaseError> {
        let seconds = retention.as_secs_f64();
        let (mut after, mut wasted) = (i64::MIN, Duration::ZERO);
        loop {
            let started = Instant::now();
            let parameters = [
                (&queues as _, Type::TEXT_ARRAY),
                (&seconds as _, Type::FLOAT8),
                (&after as _, Type::INT8),
                (&STEP as _, Type::INT8),
            ];
            let row =
                self.database.query_one((include_str!("sql/expire.sql"), &parameters)).await?;
            let deleted: i64 = row.try_get(1)?;
            if deleted == 0 {
                wasted += started.elapsed();
            }
            let Some(last) = row.try_get(0)? else { return Ok(wasted) };
            after = last;
            sleep(started.elapsed() / 2).await;
        }
    }
}
