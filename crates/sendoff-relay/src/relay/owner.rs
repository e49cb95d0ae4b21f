//! The two kinds of owner, as the supervisor starts them.

use std::sync::Arc;

use tokio_util::sync::CancellationToken;

use crate::delivery::{self, Bell};
use crate::destinations::bullmq::BullMq;
use crate::keyed::KeyedOwner;
use crate::outbox::QueueLedger;

pub(super) enum Owner {
    WithReceipts(delivery::Owner<QueueLedger, BullMq>),
    Keyed(KeyedOwner),
}

impl Owner {
    pub fn bell(&self) -> &Arc<Bell> {
        match self {
            Self::WithReceipts(owner) => &owner.bell,
            Self::Keyed(owner) => &owner.bell,
        }
    }

    pub fn ledger(&self) -> &QueueLedger {
        match self {
            Self::WithReceipts(owner) => &owner.ledger,
            Self::Keyed(owner) => &owner.ledger.rows,
        }
    }

    pub async fn run(&self, stop: &CancellationToken) {
        match self {
            Self::WithReceipts(owner) => owner.run(stop).await,
            Self::Keyed(owner) => owner.run(stop).await,
        }
    }
}
