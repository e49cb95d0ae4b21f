//! What delivery needs from the two stores. The simulation implements these too.
#![allow(
    async_fn_in_trait,
    reason = "tasks are spawned with concrete types, which show that they are Send"
)]

use super::floor::Sight;
use super::receipt::{Fence, Position, Receipt, Term};
use crate::message::{Answered, Message, MessageId, Outcome, RowId};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// The lease row shows another owner or a later fence.
    #[error("another relay has taken the queue")]
    Fenced,
    /// The destination's receipt is not the one that this owner left.
    #[error("the receipt has changed")]
    Mismatch,
    /// A store is failing for every queue. Its connection has logged that.
    #[error("{0}")]
    Outage(String),
    /// This queue alone cannot go on. The text says what to do.
    #[error("{0}")]
    Held(String),
}

/// One queue's rows in the outbox. Each write is refused unless the term still holds the lease.
pub trait Ledger {
    /// Starts a term under a new fence.
    async fn take_fence(&self) -> Result<Lease, Fault>;

    /// Starts a term above a fence that this database never gave out, and notes the sighting.
    async fn pass_foreign_fence(&self, term: Term, foreign: Fence) -> Result<Lease, Fault>;

    /// Counts the unfinished jobs that the receipt does not account for. If there are any,
    /// notes that the queue waits for leave to move to `location`.
    async fn ask_to_move(
        &self,
        term: Term,
        receipt: &Receipt,
        location: &str,
    ) -> Result<u64, Fault>;

    /// In one transaction: returns the unfinished messages that the receipt is missing to pending,
    /// marks the receipt's messages at the start of this term, and stores the location.
    async fn restore(
        &self,
        term: Term,
        receipt: &Receipt,
        location: &str,
    ) -> Result<Recovery, Fault>;

    /// What is known, before a read starts, about the transactions that have ended.
    fn sight(&self) -> Sight;

    /// The first pending messages from `floor` on, in id order, leaving out `in_flight`.
    async fn read(&self, floor: RowId, in_flight: &[RowId]) -> Result<Page, Fault>;

    /// Durably records the outcomes. Returns how many of the messages were still pending.
    async fn mark(
        &self,
        term: Term,
        position: Position,
        answers: &[Answered],
    ) -> Result<usize, Fault>;

    /// Whole batches of unfinished jobs, from `from` as far as `to`, stopping after about `limit` jobs.
    async fn unfinished(
        &self,
        from: Position,
        to: Position,
        direction: Direction,
        limit: usize,
    ) -> Result<Vec<Unfinished>, Fault>;

    async fn finish(&self, term: Term, jobs: &[&Unfinished]) -> Result<(), Fault>;

    /// Shows why the queue is not moving, or that it is.
    async fn set_stall(&self, reason: Option<&str>) -> Result<(), Fault>;
}

/// Where one queue's messages go. It knows nothing of the outbox's tables.
pub trait Destination {
    /// Differs between two destinations that do not share their jobs.
    fn location(&self) -> String;

    /// How many of these messages, at least one, should go in one batch.
    fn capacity(&self, messages: &[Message]) -> usize;

    /// Cheap, and changes nothing: an outage should not use up a fence for each retry.
    async fn reach(&self) -> Result<(), Fault>;

    /// Sets the fence without moving the position.
    async fn claim(&self, term: Term) -> Result<Claim, Fault>;

    /// Adds the batch and stores its receipt, both or neither.
    async fn deliver(&self, term: Term, batch: Batch<'_>) -> Result<Reply, Fault>;

    /// Says which jobs are finished or removed. Fails unless the destination still has all that it had at `acknowledged`.
    async fn inspect(
        &self,
        term: Term,
        acknowledged: Position,
        jobs: &[&Job],
    ) -> Result<Inspection, Fault>;
}

#[derive(Debug, Clone)]
pub struct Lease {
    pub term: Term,
    /// Where this queue's jobs were last sent.
    pub location: Option<String>,
    /// Foreign fences keep appearing, so another database has the same source id.
    pub cloned: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Recovery {
    pub resent: u64,
    pub superseded: u64,
}

#[derive(Debug, Default)]
pub struct Page {
    pub messages: Vec<Message>,
    /// It was cut at a limit, so more may follow.
    pub full: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    OldestFirst,
    NewestFirst,
}

#[derive(Debug, Clone)]
pub struct Unfinished {
    pub position: Position,
    pub row: RowId,
    /// `None` if someone deleted the message or made it pending again.
    pub job: Option<Job>,
}

#[derive(Debug, Clone)]
pub struct Job {
    pub message: MessageId,
    /// `None` if the job goes by the message's id.
    pub custom_id: Option<String>,
}

#[derive(Debug)]
pub enum Claim {
    Taken(Receipt),
    /// The receipt holds this fence, which is not below ours.
    Refused(Fence),
}

#[derive(Debug, Clone, Copy)]
pub struct Batch<'a> {
    /// The position that the receipt must be at.
    pub predecessor: Position,
    pub position: Position,
    pub messages: &'a [Message],
    /// The outbox has marked the batches up to here. The receipt must keep the later ones.
    pub marked: Position,
}

#[derive(Debug)]
pub enum Reply {
    /// One for each message, in order.
    Outcomes(Vec<Outcome>),
    /// Nothing was added.
    Paused,
}

#[derive(Debug)]
pub struct Inspection {
    pub paused: bool,
    /// Stays the same for as long as no job is added, finished or removed.
    pub pulse: String,
    /// One for each job asked about, in order.
    pub finished: Vec<bool>,
}
