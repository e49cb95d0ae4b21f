//! A progress bar on stderr, for work that turns out to be long. It shows only on a terminal.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const QUIET_FOR: Duration = Duration::from_millis(300);
const STEPS: u64 = 1000;

pub struct Progress {
    doing: &'static str,
    started: Instant,
    bar: Option<ProgressBar>,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        Self { doing, started: Instant::now(), bar: None }
    }

    /// `share` is from 0 to 1.
    pub fn show(&mut self, share: f64) {
        if self.started.elapsed() > QUIET_FOR {
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{msg} {bar:30} {percent}%");
                ProgressBar::new(STEPS)
                    .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
                    .with_message(self.doing)
                    .with_finish(ProgressFinish::AndClear)
            });
            bar.set_position((share * STEPS as f64) as u64);
        }
    }
}
