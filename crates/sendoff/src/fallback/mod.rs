//! For code that adds jobs straight to Redis: a job that Redis does not take goes to `sendoff.messages`,
//! and a relay delivers it later.
//!
//! This path is at-least-once and not transactional. Where there is a transaction, send in it instead.

mod job;
mod store;

use std::time::Duration;

use bullmq::{JobOptions, QueueOptions};
use serde::Serialize;
use tokio::sync::OnceCell;

use self::job::FixedJob;
pub use self::store::Store;
use crate::{InvalidOptions, MessageId, PayloadError};

/// Well above a healthy add, and short enough for a web request to wait out.
const DEADLINE: Duration = Duration::from_secs(5);

/// Where a job went.
#[derive(Debug)]
pub enum Added {
    Queued(Box<bullmq::Job>),
    /// A relay will add it, under `job_id`.
    Stored {
        job_id: String,
        message_id: MessageId,
        outage: Outage,
    },
}

/// Why Redis did not take a job. It may have got it all the same.
#[derive(Debug, thiserror::Error)]
pub enum Outage {
    #[error("Redis did not answer within {0:?}")]
    TimedOut(Duration),
    #[error(transparent)]
    Failed(bullmq::Error),
}

/// Why a job was neither queued nor stored. `E` is the store's error.
#[derive(Debug, thiserror::Error)]
pub enum AddError<E> {
    #[error(transparent)]
    Payload(PayloadError),
    /// Found before Redis was called, so that it shows on a good day and not first in an outage.
    #[error("{0}. {hint}", hint = .0.hint)]
    Options(InvalidOptions),
    /// BullMQ refused the job or the queue's settings.
    #[error(transparent)]
    Refused(bullmq::Error),
    /// To try again without a second job, pass `job_id` in the options.
    #[error("Redis did not take the job ({outage}), and it could not be stored: {source}")]
    NotStored { job_id: String, outage: Outage, source: E },
}

/// A BullMQ queue with a store to fall back on.
pub struct Queue<S> {
    name: String,
    options: QueueOptions,
    store: S,
    deadline: Duration,
    connected: OnceCell<bullmq::Queue>,
}

impl<S: Store> Queue<S> {
    /// Connects on the first add, so that a service can start while Redis is down.
    pub fn new(name: impl Into<String>, options: QueueOptions, store: S) -> Self {
        Self { name: name.into(), options, store, deadline: DEADLINE, connected: OnceCell::new() }
    }

    /// How long an add waits for Redis, connecting included. The default is 5 seconds.
    #[must_use]
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Adds the job to Redis, or else to the store.
    pub async fn add(
        &self,
        name: &str,
        data: impl Serialize,
        options: JobOptions,
    ) -> Result<Added, AddError<S::Error>> {
        let data = serde_json::to_value(data).map_err(|error| AddError::Payload(error.into()))?;
        let job = FixedJob::new(name, data, options, &self.options.default_job_options)
            .map_err(AddError::Options)?;
        let outage = match tokio::time::timeout(self.deadline, self.try_redis(&job)).await {
            Ok(Ok(added)) => return Ok(Added::Queued(Box::new(added))),
            Ok(Err(error @ (bullmq::Error::Redis(_) | bullmq::Error::ConnectionClosed))) => {
                Outage::Failed(error)
            }
            Ok(Err(error)) => return Err(AddError::Refused(error)),
            Err(_) => Outage::TimedOut(self.deadline),
        };
        match self.store.store(&job.message(&self.name)).await {
            Ok(message_id) => Ok(Added::Stored { job_id: job.id, message_id, outage }),
            Err(source) => Err(AddError::NotStored { job_id: job.id, outage, source }),
        }
    }

    /// BullMQ's own queue, for everything but adding. Its calls have no deadline and no fallback.
    pub async fn bullmq(&self) -> bullmq::Result<&bullmq::Queue> {
        let connect = || bullmq::Queue::with_options(&self.name, self.options.clone());
        self.connected.get_or_try_init(connect).await
    }

    async fn try_redis(&self, job: &FixedJob) -> bullmq::Result<bullmq::Job> {
        self.bullmq().await?.add(&job.name, &job.data).options(job.options.clone()).await
    }
}
