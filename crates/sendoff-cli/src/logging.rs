//! Logs, on stderr.

use clap::ValueEnum;
use sendoff_relay::config::{ConfigError, Environment};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::output;

#[derive(Clone, Copy, ValueEnum)]
pub enum LogLevel {
    Off,
    Error,
    #[value(alias = "warning")]
    Warn,
    Info,
    Debug,
    Trace,
}

pub fn start(flag: Option<LogLevel>, environment: &Environment) -> Result<(), ConfigError> {
    let level = match (flag, environment.get("SENDOFF_LOG")) {
        (Some(level), _) => level,
        (None, Some(name)) => LogLevel::from_str(name.trim(), true).map_err(|_| {
            ConfigError::new("unknown log level", "use off, error, warn, info, debug or trace")
                .at("SENDOFF_LOG")
        })?,
        (None, None) => LogLevel::Info,
    };
    tracing_subscriber::fmt()
        .with_max_level(match level {
            LogLevel::Off => LevelFilter::OFF,
            LogLevel::Error => LevelFilter::ERROR,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Debug => LevelFilter::DEBUG,
            LogLevel::Trace => LevelFilter::TRACE,
        })
        .with_writer(std::io::stderr)
        .with_ansi(output::stderr_has_colour())
        .with_target(false)
        // Its complaint about a closed stderr would go to stderr, and panic.
        .log_internal_errors(false)
        .finish()
        .with(without_broker_clients())
        .init();
    Ok(())
}

/// They log every failed try, which the relay reports once, and their traces hold passwords and payloads.
fn without_broker_clients() -> Targets {
    let silenced = ["async_nats", "lapin", "amq_protocol"].map(|name| (name, LevelFilter::OFF));
    Targets::new().with_default(LevelFilter::TRACE).with_targets(silenced)
}
