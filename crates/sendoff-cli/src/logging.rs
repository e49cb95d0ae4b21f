//! Logs, on stderr.

use clap::ValueEnum;
use sendoff_relay::config::{ConfigError, Environment};
use tracing::level_filters::LevelFilter;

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
        .init();
    Ok(())
}
