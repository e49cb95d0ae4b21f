//! One transaction with the outbox: it settles what was answered, then reads what is due and what is new.
//!
//! An owner runs one at a time, so each read sees every key that an earlier failure holds.

use std::time::Duration;

use tokio::time::Instant;

use crate::message::{Message, MessageId, RowId};

/// A message in the owner's hand.
#[derive(Debug, Clone)]
pub struct Item {
    pub message: Message,
    pub tries: Tries,
    /// It was read because its time, or its key's, had come.
    pub waited: bool,
    /// Its row already waits in its key's line.
    pub lined: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Tries {
    /// Failures that were the message's own.
    pub attempts: u32,
    /// All failures, outages included.
    pub failures: u32,
    pub failed_at: Option<Instant>,
}

#[derive(Debug)]
pub enum Arrival {
    Ready(Box<Item>),
    /// It may not go yet, so its payload was not read.
    Waiting(Settlement),
}

#[derive(Debug, Clone)]
pub struct Settlement {
    pub id: MessageId,
    pub key: Option<String>,
    pub fate: Fate,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fate {
    Delivered,
    Deduplicated(String),
    Dead {
        reason: String,
        tries: Tries,
    },
    Retry {
        reason: String,
        tries: Tries,
        wait: Duration,
    },
    /// It joins its key's line.
    Behind,
    /// It waits out its `delay`, and holds nothing meanwhile.
    Delayed,
}

#[derive(Debug, Default)]
pub struct Request {
    pub settlements: Vec<Settlement>,
    /// The rows that the reads leave out.
    pub in_hand: Vec<RowId>,
    pub due: Option<DueRead>,
    /// Read new rows, from this floor on.
    pub fresh: Option<RowId>,
    /// A new reason why the queue is not moving, or that it is.
    pub stall: Option<Option<String>>,
}

#[derive(Debug)]
pub struct DueRead {
    pub keys_in_hand: Vec<String>,
    /// An earlier owner may have left rows out of their lines. No line is read past the first unread row.
    pub up_to: RowId,
    pub limit: usize,
    /// Free the keys whose dead letters are gone.
    pub review: bool,
}

#[derive(Debug, Default)]
pub struct Response {
    /// Each settled row was still pending.
    pub as_expected: bool,
    pub due: Vec<Arrival>,
    pub fresh: Vec<Arrival>,
    /// The last new row, if the read stopped at a limit.
    pub cut_after: Option<RowId>,
    /// Given with a [`DueRead`].
    pub timers: Option<Timers>,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Timers {
    /// Something is due already, and may be in hand.
    pub overdue: bool,
    pub next: Option<Duration>,
    /// A dead letter holds a key.
    pub dead_keys: bool,
}
