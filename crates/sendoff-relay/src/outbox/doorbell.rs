//! The connection on which the relay sleeps: it listens, and holds the advisory locks that make writers ring.
//! The writers' side is `sendoff.ring`, in the schema.

use std::time::Duration;

use tokio::time::timeout;
use tokio_postgres::types::Type;
use tokio_postgres::{Client, Row};

use super::{DatabaseError, Statement};
use crate::postgres::{Connection, Endpoint};

const CHANNEL: &str = "sendoff";

/// Some of the sixteen bells that queues are hashed to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct BellSet(pub u16);

impl BellSet {
    pub const ALL: Self = Self(u16::MAX);

    pub fn one(bell: i32) -> Self {
        Self(1 << (bell & 15))
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub fn numbers(self) -> Vec<i32> {
        (0..16).filter(|bell| self.overlaps(Self::one(*bell))).collect()
    }
}

impl FromIterator<i32> for BellSet {
    fn from_iter<I: IntoIterator<Item = i32>>(bells: I) -> Self {
        Self(bells.into_iter().fold(0, |set, bell| set | Self::one(bell).0))
    }
}

/// What came of trying a bell's lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lock {
    Ours,
    /// Writers ring for that relay, and we hear it too.
    AnotherRelays,
    /// They will commit without ringing.
    WritersInFlight,
}

#[derive(Debug)]
pub enum Signal {
    /// A message was committed to this queue.
    Queue(String),
    /// A relay let go of these bells, because writers are busy.
    Released(BellSet),
    /// A relay let go of some queues, or an operator changed them.
    Leases,
    /// A notification on this channel, which is an existing table's.
    Channel(String),
}

pub struct Doorbell {
    connection: Connection,
    deadline: Duration,
}

/// Why a server that answers gives no doorbell.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Deafness {
    /// Sessions are not our own, as behind a transaction pooler, where a lock would be stranded.
    Pooler,
    /// A trial notification did not come in time. A proxy may have dropped it, or a machine was slow.
    TrialUnheard,
}

impl Doorbell {
    pub async fn open(
        endpoint: &Endpoint,
        channels: &[&str],
        deadline: Duration,
    ) -> Result<Result<Self, Deafness>, DatabaseError> {
        let mut doorbell = Self { connection: endpoint.connect().await?, deadline };
        let witness = endpoint.connect().await?;
        if within(deadline, share_backends(&doorbell.connection.client, &witness.client)).await? {
            return Ok(Err(Deafness::Pooler));
        }

        // Ring once from outside, on a channel that is ours alone. A pooler that got this far drops the notification.
        let trial = format!("sendoff_{}", uuid::Uuid::new_v4().simple());
        doorbell.execute(&format!("listen {trial}")).await?;
        within(deadline, witness.client.batch_execute(&format!("notify {trial}"))).await?;
        let heard = matches!(
            timeout(deadline, doorbell.connection.notifications.recv()).await,
            Ok(Some(_))
        );
        doorbell.execute(&format!("unlisten {trial}")).await?;
        if !heard {
            return Ok(Err(Deafness::TrialUnheard));
        }

        // A relay that freezes stops its heartbeat, and the server then frees its locks.
        let mut setup = format!(
            "set idle_session_timeout = {}",
            (deadline * 2).max(Duration::from_secs(5)).as_millis()
        );
        for channel in channels.iter().chain(&[CHANNEL]) {
            setup += &format!("; listen \"{}\"", channel.replace('"', "\"\""));
        }
        doorbell.execute(&setup).await?;
        Ok(Ok(doorbell))
    }

    /// `None` when the connection has ended.
    pub async fn signal(&mut self) -> Option<Signal> {
        let notification = self.connection.notifications.recv().await?;
        let payload = notification.payload();
        // A queue's name has no colon.
        Some(if notification.channel() != CHANNEL {
            Signal::Channel(notification.channel().to_owned())
        } else if let Some(bells) = payload.strip_prefix(":released:") {
            Signal::Released(bells.parse().map_or(BellSet::ALL, BellSet))
        } else if payload.starts_with(':') {
            Signal::Leases
        } else {
            Signal::Queue(payload.to_owned())
        })
    }

    /// With no bells, this is the session's heartbeat.
    pub async fn lock(&self, bells: BellSet) -> Result<Vec<(i32, Lock)>, DatabaseError> {
        let rows = self
            .query((include_str!("sql/lock_bells.sql"), &[(&bells.numbers(), Type::INT4_ARRAY)]))
            .await?;
        let lock = |row: &Row| {
            let lock = match row.try_get(1)? {
                "ours" => Lock::Ours,
                "writers" => Lock::WritersInFlight,
                _ => Lock::AnotherRelays,
            };
            Ok((row.try_get(0)?, lock))
        };
        rows.iter().map(lock).collect()
    }

    /// If more writers are about to ring, lets go of those `held` bells that the queues use, and returns them.
    pub async fn release_if_busy(
        &self,
        queues: &[String],
        held: BellSet,
    ) -> Result<BellSet, DatabaseError> {
        let held = held.numbers();
        let parameters = [(&queues as _, Type::TEXT_ARRAY), (&held as _, Type::INT4_ARRAY)];
        let rows = self.query((include_str!("sql/release_bells.sql"), &parameters)).await?;
        let released: BellSet =
            rows.iter().map(|row| row.try_get::<_, i32>(0)).collect::<Result<_, _>>()?;
        if !released.is_empty() {
            self.execute(&format!("notify {CHANNEL}, ':released:{}'", released.0)).await?;
        }
        Ok(released)
    }

    async fn query(&self, (sql, parameters): Statement<'_>) -> Result<Vec<Row>, DatabaseError> {
        within(self.deadline, self.connection.client.query_typed(sql, parameters)).await
    }

    async fn execute(&self, sql: &str) -> Result<(), DatabaseError> {
        within(self.deadline, self.connection.client.batch_execute(sql)).await
    }
}

/// Finds a transaction pooler without leaving anything on its backends: there, a client's backend changes or is another's.
async fn share_backends(one: &Client, other: &Client) -> Result<bool, tokio_postgres::Error> {
    // Not by turns: a pooler that takes two backends in turn would then give each client its own.
    const ASKERS: [usize; 12] = [0, 0, 1, 0, 1, 1, 1, 0, 0, 1, 0, 1];
    let mut backends = [None; 2];
    for asker in ASKERS {
        let row = [one, other][asker].query_typed_one("select pg_backend_pid()", &[]).await?;
        let backend: i32 = row.try_get(0)?;
        if *backends[asker].get_or_insert(backend) != backend || backends[0] == backends[1] {
            return Ok(true);
        }
    }
    Ok(false)
}

async fn within<T>(
    deadline: Duration,
    call: impl Future<Output = Result<T, tokio_postgres::Error>>,
) -> Result<T, DatabaseError> {
    Ok(timeout(deadline, call).await.map_err(|_| DatabaseError::TimedOut(deadline))??)
}
