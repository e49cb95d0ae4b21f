//! Logs a server's outage as a few lines, however many queues run into it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use tracing::{info, warn};

/// The same complaint is not repeated within this time, even if the server comes and goes.
const REPEAT_AFTER: Duration = Duration::from_secs(300);
/// An outage often fails in a few ways by turns. More ways than this are not worth telling.
const MOST_COMPLAINTS: usize = 8;

#[derive(Debug)]
pub struct OutageLog {
    server: String,
    told: Mutex<Vec<(String, Instant)>>,
    down: AtomicBool,
}

impl OutageLog {
    pub fn new(server: String) -> Self {
        Self { server, told: Mutex::default(), down: false.into() }
    }

    pub fn failed(&self, reason: &str) {
        let mut told = self.told.lock().unwrap_or_else(PoisonError::into_inner);
        told.retain(|(_, when)| when.elapsed() < REPEAT_AFTER);
        if told.len() < MOST_COMPLAINTS && told.iter().all(|(known, _)| known != reason) {
            told.push((reason.to_owned(), Instant::now()));
            self.down.store(true, Ordering::Relaxed);
            warn!("waiting for {}: {reason}", self.server);
        }
    }

    pub fn worked(&self) {
        if self.down.swap(false, Ordering::Relaxed) {
            info!("{} is available", self.server);
        }
    }
}
