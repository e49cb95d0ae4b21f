//! What a queue's owner shares with those who look for work on its behalf.

use std::sync::{Mutex, MutexGuard, PoisonError};

use tokio::sync::Notify;

use super::floor::{Floor, Scan, Sight};
use crate::message::RowId;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Activity {
    /// It needs no poll: it will read from the bottom when it can go on, or it polls for itself.
    #[default]
    Stalled,
    /// It has rows in hand, which a poll would take for new ones.
    Busy,
    Idle,
}

#[derive(Debug, Default)]
pub struct Bell {
    rung: Notify,
    activity: Mutex<Activity>,
    floor: Mutex<Floor>,
}

impl Bell {
    /// The owner will start a read after this moment.
    pub fn ring(&self) {
        self.rung.notify_one();
    }

    pub fn activity(&self) -> Activity {
        *self.activity.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start_scan(&self, sight: Sight) -> Scan {
        self.floor().start_scan(sight)
    }

    pub fn end_scan(&self, scan: Scan, cut_after: Option<RowId>) {
        self.floor().end_scan(scan, cut_after);
    }

    pub fn reset_floor(&self) {
        self.floor().reset();
    }

    pub(crate) fn set_activity(&self, activity: Activity) {
        *self.activity.lock().unwrap_or_else(PoisonError::into_inner) = activity;
    }

    pub(crate) async fn rung(&self) {
        self.rung.notified().await;
    }

    fn floor(&self) -> MutexGuard<'_, Floor> {
        self.floor.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
