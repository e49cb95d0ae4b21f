//! What the engine asks of a webhook or a broker.

use std::fmt::{Debug, Display};
use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::{Map, Value};

use crate::message::{Message, QueueName};

/// One value serves all of its queues. It connects when first used, and again after a failure.
/// `Display` names it in logs, and like `Debug` and every reason, shows no secret.
pub trait KeyedDestination: Debug + Display + Send + Sync {
    fn capacity(&self) -> Capacity;

    /// One verdict for each message, in order. It ends within a deadline of its own.
    fn send<'a>(
        &'a self,
        queue: &'a Queue,
        messages: &'a [&'a Message],
    ) -> BoxFuture<'a, Vec<Verdict>>;

    /// Whether it can be reached, without sending anything. It ends within a deadline of its own.
    fn check(&self) -> BoxFuture<'_, Result<(), String>>;
}

#[derive(Debug, Clone, Copy)]
pub struct Capacity {
    /// Messages in one call of `send`.
    pub batch: usize,
    /// Calls at once, for each queue. A key is never in two of them.
    pub calls: usize,
    pub order: Order,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// A batch holds at most one message of each key.
    OnePerKey,
    /// A batch may hold several of a key. The destination keeps their order, and accepts none after
    /// one that it left for later.
    WithinBatch,
    /// As if all messages had one key. Delays are the destination's job, and no message fails alone.
    WholeQueue,
}

#[derive(Debug, Clone)]
pub struct Queue {
    pub name: QueueName,
    /// Defaults under BullMQ's names.
    pub job_options: Map<String, Value>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Verdict {
    Accepted,
    /// Dropped on purpose, in favour of this job.
    Deduplicated(String),
    /// It will never be accepted.
    Refused(String),
    /// The message may be to blame. This uses up an attempt if other messages are being accepted.
    Failed {
        reason: String,
        retry_after: Option<Duration>,
    },
    /// Nothing takes this message yet, though others may be taken. This never uses up an attempt.
    Later(String),
    /// The destination is to blame. This never uses up an attempt.
    Unavailable {
        reason: String,
        retry_after: Option<Duration>,
    },
}

impl Verdict {
    pub fn failed(reason: impl Into<String>) -> Self {
        Self::Failed { reason: reason.into(), retry_after: None }
    }

    pub fn unavailable(reason: impl Into<String>) -> Self {
        Self::Unavailable { reason: reason.into(), retry_after: None }
    }

    pub(super) fn is_success(&self) -> bool {
        matches!(self, Self::Accepted | Self::Deduplicated(_))
    }
}
