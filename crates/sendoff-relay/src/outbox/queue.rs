//! One queue's rows, as its owner reads and writes them.

use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, Type};
use uuid::Uuid;

use super::answers::{Columns, Gaps, Parameter};
use super::types::JsonText;
use super::{DatabaseError, Source};
use crate::delivery::{
    Direction, Fault, Fence, Job, Lease, Ledger, Page, Position, Receipt, Recovery, Sight, Term,
    Unfinished,
};
use crate::message::{Answered, Message, MessageId, Outcome, QueueName, RowId};

/// A batch ends with the message that takes it past this size.
pub(super) const BATCH_BYTES: i64 = 1 << 20;
/// A recovery rewrites each lost message in one transaction, and there may be millions. Each adds this to its deadline.
const RECOVERY_ALLOWANCE: Duration = Duration::from_micros(500);

/// A statement that does nothing unless the term holds the lease. Its first column says whether it did.
macro_rules! fenced {
    ($first:literal $(, $more:literal)*) => {
        concat!(include_str!("sql/lease.sql"), include_str!($first) $(, ",", include_str!($more))*)
    };
}
pub(super) use fenced;

#[derive(Clone)]
pub struct QueueLedger {
    pub source: Arc<Source>,
    pub queue: QueueName,
    pub relay: Uuid,
    pub batch_size: usize,
    /// Follow jobs until they finish, and resend them if the destination loses them first.
    pub recovery: bool,
}

impl QueueLedger {
    /// Puts the queue, relay and fence before a statement's own parameters.
    pub(super) fn with_lease<'a>(
        &'a self,
        term: &'a Term,
        own: &[Parameter<'a>],
    ) -> Vec<Parameter<'a>> {
        [
            &[
                (&self.queue as _, Type::TEXT),
                (&self.relay as _, Type::UUID),
                (&term.fence.0 as _, Type::INT8),
            ],
            own,
        ]
        .concat()
    }

    pub(super) async fn query(
        &self,
        sql: &str,
        parameters: &[Parameter<'_>],
    ) -> Result<Vec<Row>, Fault> {
        let rows = self.source.database.query((sql, parameters)).await;
        rows.map_err(|error| self.source.fault(&error))
    }

    pub(super) fn get<'a, T: FromSql<'a>>(&self, row: &'a Row, column: usize) -> Result<T, Fault> {
        row.try_get(column).map_err(|error| self.source.fault(&DatabaseError::from(error)))
    }

    /// The row of a [`fenced`] statement.
    fn held<'a>(&self, rows: &'a [Row]) -> Result<&'a Row, Fault> {
        match rows.first() {
            Some(row) if self.get(row, 0)? => Ok(row),
            _ => Err(Fault::Fenced),
        }
    }

    pub(super) fn count(&self, rows: &[Row], column: usize) -> Result<u64, Fault> {
        self.get(self.held(rows)?, column).map(i64::unsigned_abs)
    }

    pub(super) fn lease(&self, rows: &[Row]) -> Result<Lease, Fault> {
        let row = rows.first().ok_or(Fault::Fenced)?;
        let term = Term {
            source: self.get(row, 3)?,
            fence: Fence(self.get(row, 0)?),
            nonce: Uuid::new_v4(),
        };
        Ok(Lease { term, location: self.get(row, 1)?, cloned: self.get(row, 2)? })
    }

    fn message(&self, row: &Row) -> Result<Message, Fault> {
        let sent_at =
            self.get::<SystemTime>(row, 5)?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Message {
            id: MessageId { row: RowId(self.get(row, 0)?), suffix: self.get(row, 1)? },
            topic: self.get(row, 2)?,
            payload: self.get::<JsonText>(row, 3)?.0,
            options: self.get(row, 4)?,
            sent_at: sent_at.as_millis() as i64,
            recovered: self.get(row, 6)?,
            replaced_job: self.get(row, 7)?,
            headers: self.get(row, 9)?,
            key: None,
        })
    }
}

impl Ledger for QueueLedger {
    async fn take_fence(&self) -> Result<Lease, Fault> {
        let parameters = [(&self.queue as _, Type::TEXT), (&self.relay as _, Type::UUID)];
        let both = [
            (include_str!("sql/take_fence.sql"), &parameters[..]),
            (include_str!("sql/end_waits.sql"), &parameters[..]),
        ];
        let result = self.source.database.transact(both).await;
        let [lease, _] = result.map_err(|error| self.source.fault(&error))?;
        self.lease(&lease)
    }

    async fn pass_foreign_fence(&self, term: Term, foreign: Fence) -> Result<Lease, Fault> {
        let parameters = self.with_lease(&term, &[(&foreign.0, Type::INT8)]);
        self.lease(&self.query(include_str!("sql/pass_foreign_fence.sql"), &parameters).await?)
    }

    async fn ask_to_move(
        &self,
        term: Term,
        receipt: &Receipt,
        location: &str,
    ) -> Result<u64, Fault> {
        if !self.recovery {
            return Ok(0);
        }
        let jobs = Columns::of(&receipt.unmarked, Outcome::became_a_job);
        let gaps = Gaps::of(receipt);
        let own = gaps.followed_by(&[(&jobs.ids, Type::INT8_ARRAY), (&location, Type::TEXT)]);
        let parameters = self.with_lease(&term, &own);
        self.count(
            &self.query(fenced!("sql/missing.sql", "sql/ask_to_move.sql"), &parameters).await?,
            1,
        )
    }

    async fn restore(
        &self,
        term: Term,
        receipt: &Receipt,
        location: &str,
    ) -> Result<Recovery, Fault> {
        let jobs = Columns::of(&receipt.unmarked, Outcome::became_a_job);
        let gaps = Gaps::of(receipt);
        let revive = gaps.followed_by(&[
            (&jobs.ids, Type::INT8_ARRAY),
            (&jobs.suffixes, Type::TEXT_ARRAY),
            (&location, Type::TEXT),
            (&self.recovery, Type::BOOL),
        ]);
        let revive = self.with_lease(&term, &revive);
        let accepted = Columns::of(&receipt.unmarked, |outcome| *outcome == Outcome::Accepted);
        let others = Columns::of(&receipt.unmarked, |outcome| *outcome != Outcome::Accepted);
        let accepted = self.with_lease(&term, &accepted.parameters(&0, &self.recovery)[..4]);
        let others = self.with_lease(&term, &others.parameters(&0, &self.recovery));
        let statements = [
            (fenced!("sql/missing.sql", "sql/revive.sql"), &revive[..]),
            (fenced!("sql/mark_accepted.sql"), &accepted[..]),
            (fenced!("sql/mark_others.sql"), &others[..]),
        ];

        const COUNT: &str = concat!(
            "with ",
            include_str!("sql/missing.sql"),
            "select coalesce(sum(cardinality(ids)), 0) from missing"
        );
        let lost = self.query(COUNT, &revive[..6]).await?;
        let lost: i64 = lost.first().map_or(Ok(0), |row| self.get(row, 0))?;
        let database = &self.source.database;
        let deadline =
            database.timeout() + RECOVERY_ALLOWANCE * u32::try_from(lost).unwrap_or(u32::MAX);
        let result = database.transact_within(deadline, statements).await;
        let [revived, ..] = result.map_err(|error| self.source.fault(&error))?;
        Ok(Recovery { resent: self.count(&revived, 1)?, superseded: self.count(&revived, 2)? })
    }

    fn sight(&self) -> Sight {
        self.source.sight()
    }

    async fn read(&self, floor: RowId, in_flight: &[RowId]) -> Result<Page, Fault> {
        let in_flight: Vec<i64> = in_flight.iter().map(|row| row.0).collect();
        let (most_rows, sequence_file) = (self.batch_size as i64, self.source.sequence_file());
        let parameters = [
            (&self.queue as _, Type::TEXT),
            (&floor.0 as _, Type::INT8),
            (&in_flight as _, Type::INT8_ARRAY),
            (&most_rows as _, Type::INT8),
            (&BATCH_BYTES as _, Type::INT8),
            (&sequence_file as _, Type::OID),
        ];
        let rows = self.query(include_str!("sql/read.sql"), &parameters).await?;
        let full = rows.len() >= self.batch_size
            || rows.last().map_or(Ok(false), |last| self.get(last, 8))?;
        Ok(Page {
            messages: rows.iter().map(|row| self.message(row)).collect::<Result<_, _>>()?,
            full,
        })
    }

    async fn mark(
        &self,
        term: Term,
        position: Position,
        answers: &[Answered],
    ) -> Result<usize, Fault> {
        let accepted = Columns::of(answers, |outcome| *outcome == Outcome::Accepted);
        let others = Columns::of(answers, |outcome| *outcome != Outcome::Accepted);
        let first =
            self.with_lease(&term, &accepted.parameters(&position.batch, &self.recovery)[..4]);
        let marked = if others.ids.is_empty() {
            self.count(&self.query(fenced!("sql/mark_accepted.sql"), &first).await?, 1)?
        } else {
            let second =
                self.with_lease(&term, &others.parameters(&position.batch, &self.recovery));
            let both = [
                (fenced!("sql/mark_accepted.sql"), &first[..]),
                (fenced!("sql/mark_others.sql"), &second[..]),
            ];
            let [first, second] = self
                .source
                .database
                .transact(both)
                .await
                .map_err(|error| self.source.fault(&error))?;
            self.count(&first, 1)? + self.count(&second, 1)?
        };
        Ok(marked as usize)
    }

    async fn unfinished(
        &self,
        from: Position,
        to: Position,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Unfinished>, Fault> {
        let (lowest, highest, direction) = match direction {
            Direction::OldestFirst => (from, to, "asc"),
            Direction::NewestFirst => (to, from, "desc"),
        };
        let limit = limit as i64;
        let numbers = [&lowest.fence.0, &lowest.batch, &highest.fence.0, &highest.batch, &limit];
        let parameters = [
            &[(&self.queue as _, Type::TEXT)],
            &numbers.map(|number| (number as _, Type::INT8))[..],
        ]
        .concat();
        let rows = self
            .query(
                &include_str!("sql/unfinished.sql").replace("{direction}", direction),
                &parameters,
            )
            .await?;
        let entry = |row: &Row| {
            let id = RowId(self.get(row, 2)?);
            let (suffix, custom_id): (Option<String>, _) = (self.get(row, 3)?, self.get(row, 4)?);
            Ok(Unfinished {
                position: Position { fence: Fence(self.get(row, 0)?), batch: self.get(row, 1)? },
                row: id,
                job: suffix.map(|suffix| Job { message: MessageId { row: id, suffix }, custom_id }),
            })
        };
        rows.iter().map(entry).collect()
    }

    async fn finish(&self, term: Term, jobs: &[&Unfinished]) -> Result<(), Fault> {
        let column =
            |of: fn(&Unfinished) -> i64| jobs.iter().map(|job| of(job)).collect::<Vec<_>>();
        let columns = [
            column(|job| job.position.fence.0),
            column(|job| job.position.batch),
            column(|job| job.row.0),
        ];
        let parameters = self
            .with_lease(&term, &columns.each_ref().map(|column| (column as _, Type::INT8_ARRAY)));
        self.held(&self.query(fenced!("sql/finish.sql"), &parameters).await?).map(drop)
    }

    async fn set_stall(&self, reason: Option<&str>) -> Result<(), Fault> {
        let parameters = [
            (&self.queue as _, Type::TEXT),
            (&self.relay as _, Type::UUID),
            (&reason as _, Type::TEXT),
        ];
        self.query(include_str!("sql/set_stall.sql"), &parameters).await.map(drop)
    }
}
