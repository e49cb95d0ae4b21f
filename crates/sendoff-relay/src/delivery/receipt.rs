//! The numbers that keep the outbox and a destination in step.

use std::fmt;

use uuid::Uuid;

use crate::message::Answered;

/// Rises each time that an owner starts or starts over. Both stores refuse writes under an older one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fence(pub i64);

/// Names a batch. Positions only rise and are never reused, so a lower one at the destination means lost writes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub fence: Fence,
    pub batch: i64,
}

impl Position {
    /// Above every batch of earlier fences and below every batch of this one.
    pub fn start_of(fence: Fence) -> Self {
        Self { fence, batch: 0 }
    }

    pub fn next(self) -> Self {
        Self { batch: self.batch.saturating_add(1), ..self }
    }

    pub fn previous(self) -> Self {
        Self { batch: self.batch - 1, ..self }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.fence.0, self.batch)
    }
}

/// One owner's right to write under one fence.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Term {
    /// The database that the messages come from. Each has its own receipt.
    pub source: Uuid,
    pub fence: Fence,
    /// Random. A database that went back in time gives out a fence again, even to the same relay.
    pub nonce: Uuid,
}

/// What the destination stored together with its last batch.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Receipt {
    pub position: Position,
    /// Every message that the outbox had not marked when that batch was sent, and the batch itself.
    pub unmarked: Vec<Answered>,
    /// What the last few terms skipped when their first batch followed an earlier term's.
    pub gaps: Vec<Gap>,
}

/// Positions that are not in the destination's history: those after `after`, and of a fence below `before`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Gap {
    pub after: Position,
    pub before: Fence,
}

impl Receipt {
    /// Where the outbox may have batches that the destination lacks. A recovery empties each gap before it is
    /// stored, so the earlier ones matter only if the outbox then goes back in time and forgets that recovery.
    pub fn missing(&self) -> impl Iterator<Item = Gap> {
        self.gaps.iter().copied().chain([Gap { after: self.position, before: Fence(i64::MAX) }])
    }

    pub fn lacks(&self, batch: Position) -> bool {
        self.missing().any(|gap| batch > gap.after && batch.fence < gap.before)
    }
}
