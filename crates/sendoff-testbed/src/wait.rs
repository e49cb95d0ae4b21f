//! Waiting for a condition instead of for a time.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

/// Long enough for a loaded machine, since only a failing test waits it out.
const PATIENCE: Duration = Duration::from_secs(60);
const INTERVAL: Duration = Duration::from_millis(10);

/// Polls until `condition` holds.
///
/// # Panics
/// After 60 seconds, naming `what`.
pub async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    if let Err(error) = wait_until(what, async || Ok(condition().await)).await {
        panic!("{error}");
    }
}

/// Like [`eventually`], but the condition may fail, and a time-out is an error.
pub async fn wait_until(
    what: &str,
    mut condition: impl AsyncFnMut() -> Result<bool>,
) -> Result<()> {
    let deadline = Deadline::start();
    loop {
        match tokio::time::timeout(PATIENCE, condition()).await {
            Ok(Ok(true)) => return Ok(()),
            Ok(Err(error)) => return Err(error),
            Ok(Ok(false)) | Err(_) => deadline.pause(what).await?,
        }
    }
}

/// The pause of a polling loop. Loops over it stay `Send`, which async closures do not.
pub(crate) struct Deadline(Instant);

impl Deadline {
    pub(crate) fn start() -> Self {
        Self(Instant::now() + PATIENCE)
    }

    pub(crate) async fn pause(&self, what: &str) -> Result<()> {
        ensure!(Instant::now() < self.0, "gave up after {PATIENCE:?} waiting for: {what}");
        tokio::time::sleep(INTERVAL).await;
        Ok(())
    }
}
