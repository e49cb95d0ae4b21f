//! What the relay's background tasks know about each other: which queues it owns, and which need polling.

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

use crate::delivery::Bell;
use crate::message::QueueName;
use crate::outbox::BellSet;

#[derive(Default)]
pub(super) struct Board {
    state: Mutex<State>,
    /// The leases should be looked at before the next heartbeat is due.
    pub leases_changed: Notify,
    /// The set of bells to poll has changed.
    pub bells_changed: Notify,
    /// By channel: an existing table has new rows.
    pub channels: BTreeMap<String, Notify>,
}

#[derive(Default)]
struct State {
    owned: BTreeMap<QueueName, (BellSet, Arc<Bell>)>,
    known: HashSet<QueueName>,
    /// Writers of these bells' queues may commit without ringing. `None` while there is no doorbell at all.
    silent: Option<BellSet>,
    /// These were silent at some time since the last poll began.
    owed: BellSet,
}

impl Board {
    pub fn new(channels: impl Iterator<Item = String>) -> Self {
        Self {
            channels: channels.map(|channel| (channel, Notify::new())).collect(),
            ..Self::default()
        }
    }

    pub fn add(&self, queue: QueueName, hashed_to: BellSet, bell: Arc<Bell>) {
        self.state().owned.insert(queue, (hashed_to, bell));
    }

    pub fn remove(&self, queue: &QueueName) {
        self.state().owned.remove(queue);
    }

    pub fn set_known(&self, queues: HashSet<QueueName>) {
        self.state().known = queues;
    }

    pub fn owned(&self, bells: BellSet) -> Vec<(QueueName, Arc<Bell>)> {
        let state = self.state();
        let chosen = state.owned.iter().filter(|(_, (hashed_to, _))| hashed_to.overlaps(bells));
        chosen.map(|(queue, (_, bell))| (queue.clone(), bell.clone())).collect()
    }

    pub fn ring(&self, queue: &str) {
        let state = self.state();
        match state.owned.get(queue) {
            Some((_, bell)) => bell.ring(),
            None if state.known.contains(queue) => {}
            None => self.leases_changed.notify_one(),
        }
    }

    pub fn set_silent(&self, silent: Option<BellSet>) {
        let mut state = self.state();
        if state.silent != silent {
            // A bell that has just been locked gets one more poll, for what was committed before the lock.
            let before = state.silent.unwrap_or(BellSet::ALL).0;
            state.owed.0 |= before;
            // That may include a new queue's first message, which only a lease round finds.
            if before & !silent.unwrap_or(BellSet::ALL).0 != 0 {
                self.leases_changed.notify_one();
            }
            state.silent = silent;
            self.bells_changed.notify_one();
        }
    }

    pub fn silent(&self) -> Option<BellSet> {
        self.state().silent
    }

    /// The bells that a poll starting now must cover.
    pub fn take_owed(&self) -> BellSet {
        let mut state = self.state();
        BellSet(std::mem::take(&mut state.owed).0 | state.silent.unwrap_or(BellSet::ALL).0)
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
