//! The process: its sources side by side, on the same connections to the destinations.

mod assignment;
mod board;
mod listener;
mod owner;
mod poller;
mod reach;
mod readiness;
mod routes;
mod sleep;
mod source;
mod start_up;
mod supervisor;
mod tables;

pub use assignment::{Assignment, assign};
use futures_util::future::try_join_all;
use tokio_util::sync::CancellationToken;
use tracing::{Instrument, Span, error_span};

use self::routes::Routes;
use self::start_up::StartUp;
use crate::config::Config;
use crate::existing_table::TableError;
use crate::monitor::Monitor;
use crate::outbox::SchemaError;
use crate::postgres::ConnectError;

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
pub enum RelayError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Connect(ConnectError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Table(TableError),
}

/// Delivers until `shutdown` is cancelled. It fails only at the start-up of a lone source, and only for what
/// waiting cannot cure.
pub async fn run(config: Config, shutdown: CancellationToken) -> Result<(), RelayError> {
    serve(&config, &Routes::new(&config), &Monitor::default(), shutdown).await
}

/// [`run`], which also checks on its destinations while they are idle, and keeps `monitor` up to date.
pub async fn run_monitored(
    config: Config,
    monitor: &Monitor,
    shutdown: CancellationToken,
) -> Result<(), RelayError> {
    let routes = Routes::new(&config);
    tokio::select! {
        biased;
        () = readiness::watch(&config, &routes, &monitor.health) => Ok(()),
        result = serve(&config, &routes, monitor, shutdown) => result,
    }
}

async fn serve(
    config: &Config,
    routes: &Routes<'_>,
    monitor: &Monitor,
    shutdown: CancellationToken,
) -> Result<(), RelayError> {
    let several = config.sources.len() > 1;
    let start_up = StartUp::new(several);
    let sources = config.sources.iter().map(|source| {
        // At the highest level, so that no log level leaves the name out.
        let span = if several { error_span!("source", name = %source.name) } else { Span::none() };
        source::serve(
            source,
            config.tuning,
            routes.with_own_memory(),
            &start_up,
            monitor,
            &shutdown,
        )
        .instrument(span)
    });
    try_join_all(sources).await.map(drop)
}
