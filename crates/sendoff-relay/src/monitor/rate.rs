//! How fast a count has grown lately.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_secs(10);
const STEP: Duration = Duration::from_secs(1);

pub struct Rate(VecDeque<(Instant, u64)>);

impl Rate {
    pub fn new(count: u64, now: Instant) -> Self {
        Self(VecDeque::from([(now, count)]))
    }

    pub fn per_second(&mut self, count: u64, now: Instant) -> f64 {
        if self.0.back().is_none_or(|(last, _)| now - *last >= STEP) {
            self.0.push_back((now, count));
        }
        while self.0.get(1).is_some_and(|(second, _)| now - *second >= WINDOW) {
            self.0.pop_front();
        }
        let (since, before) = self.0.front().copied().unwrap_or((now, count));
        count.saturating_sub(before) as f64 / (now - since).max(STEP).as_secs_f64()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_forgotten_after_the_window() {
        let start = Instant::now();
        let mut rate = Rate::new(5, start);
        let rates: Vec<_> =
            (1..=11).map(|second| rate.per_second(105, start + STEP * second)).collect();
        assert_eq!([rates[0], rates[9], rates[10]], [100.0, 10.0, 0.0]);
    }
}
