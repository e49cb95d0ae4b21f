//! The last minutes of each queue's backlog and rate.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use sendoff_relay::operations::Status;

const KEPT: Duration = Duration::from_secs(300);

/// A queue at rest is left out of a sample, so that many idle ones cost no memory.
#[derive(Default)]
pub struct History(VecDeque<(Instant, HashMap<String, Level>)>);

#[derive(Clone, Copy, Default)]
pub struct Level {
    pub pending: f64,
    pub rate: f64,
}

/// Levels with their ages in seconds, the oldest first.
pub type Series = Vec<(f64, Level)>;

impl History {
    /// A status is read at most once a second, which bounds the samples.
    pub fn record(&mut self, status: &Status) {
        self.0.retain(|(at, _)| at.elapsed() < KEPT);
        let busy = status.queues.iter().filter(|queue| queue.pending > 0 || queue.rate > 0.0);
        let levels = busy.map(|queue| {
            (queue.queue.clone(), Level { pending: queue.pending as f64, rate: queue.rate })
        });
        self.0.push_back((Instant::now(), levels.collect()));
    }

    /// The sum of these queues.
    pub fn series(&self, queues: &[&str]) -> Series {
        let sum = |levels: &HashMap<String, Level>| {
            let known = queues.iter().filter_map(|queue| levels.get(*queue));
            known.fold(Level::default(), |sum, level| Level {
                pending: sum.pending + level.pending,
                rate: sum.rate + level.rate,
            })
        };
        self.0.iter().map(|(at, levels)| (at.elapsed().as_secs_f64(), sum(levels))).collect()
    }
}
