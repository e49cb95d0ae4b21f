//! SIGTERM and SIGINT.

use miette::{IntoDiagnostic, WrapErr};
use tokio::signal::unix::{Signal, SignalKind, signal};
use tokio_util::sync::CancellationToken;

/// The first signal cancels the token. A second one ends the process, which is as safe as a crash.
pub fn shutdown_token() -> miette::Result<CancellationToken> {
    let listen = |kind| signal(kind).into_diagnostic().wrap_err("cannot listen for signals");
    let mut signals = [listen(SignalKind::terminate())?, listen(SignalKind::interrupt())?];
    let token = CancellationToken::new();
    let shutdown = token.clone();
    tokio::spawn(async move {
        let name = next(&mut signals).await;
        tracing::info!("{name} received: stopping; a second signal exits at once");
        shutdown.cancel();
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
