//! SIGTERM and SIGINT.

use std::os::unix::process::parent_id;
use std::time::Duration;

use miette::{IntoDiagnostic, WrapErr};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

/// The npm package's launcher sets this to its process id.
const LAUNCHER: &str = "SENDOFF_LAUNCHER";
/// A launcher passes on a signal that a terminal or systemd has also sent to us directly.
const ECHO: Duration = Duration::from_millis(500);

/// The first signal cancels the token. A second one ends the process, which is as safe as a crash.
pub fn shutdown_token() -> miette::Result<CancellationToken> {
    let listen = |kind| signal(kind).into_diagnostic().wrap_err("cannot listen for signals");
    let mut signals = [listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?];
    let launcher =
        std::env::var(LAUNCHER).ok().and_then(|id| id.parse().ok()).filter(|id| *id == parent_id());
    let token = CancellationToken::new();
    let shutdown = token.clone();
    tokio::spawn(async move {
        tokio::select! {
            name = next(&mut signals) => tracing::info!("{name} received: stopping; a second signal exits at once"),
            Some(()) = orphaned(launcher) => tracing::warn!("the launcher was killed: stopping"),
        }
        shutdown.cancel();
        if launcher.is_some() {
            let echoes = async {
                loop {
                    next(&mut signals).await;
                }
            };
            let _ = timeout(ECHO, echoes).await;
        }
        let name = next(&mut signals).await;
        tracing::warn!("{name} received while stopping: exiting at once");
        std::process::exit(1);
    });
    Ok(token)
}

async fn next([terminate, interrupt]: &mut [Signal; 2]) -> &'static str {
    tokio::select! {
        _ = terminate.recv() => "SIGTERM",
        _ = interrupt.recv() => "SIGINT",
    }
}

async fn orphaned(launcher: Option<u32>) -> Option<()> {
    while launcher? == parent_id() {
        sleep(ECHO).await;
    }
    Some(())
}
