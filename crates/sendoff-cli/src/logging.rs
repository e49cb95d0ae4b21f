//! Logs, on stderr.

use std::sync::OnceLock;

use clap::ValueEnum;
use sendoff_relay::config::{ConfigError, Environment};
use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::JsonFields;
use tracing_subscriber::prelude::*;

use crate::{json_log, output};

static FORMAT: OnceLock<LogFormat> = OnceLock::new();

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

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

static LEVEL: OnceLock<LevelFilter> = OnceLock::new();

/// What makes another `sendoff` log as this one does.
pub fn as_variables() -> [(&'static str, String); 2] {
    let format = if matches!(FORMAT.get(), Some(LogFormat::Json)) { "json" } else { "text" };
    let level = LEVEL.get().unwrap_or(&LevelFilter::INFO);
    [("SENDOFF_LOG", level.to_string()), ("SENDOFF_LOG_FORMAT", format.into())]
}

pub fn start(
    level: Option<LogLevel>,
    format: Option<LogFormat>,
    environment: &Environment,
) -> Result<(), ConfigError> {
    let format = choose(format, environment, "SENDOFF_LOG_FORMAT", "format", "use text or json")?;
    let format = *FORMAT.get_or_init(|| format.unwrap_or(LogFormat::Text));
    let levels = "use off, error, warn, info, debug or trace";
    let level = match choose(level, environment, "SENDOFF_LOG", "level", levels)? {
        Some(LogLevel::Off) => LevelFilter::OFF,
        Some(LogLevel::Error) => LevelFilter::ERROR,
        Some(LogLevel::Warn) => LevelFilter::WARN,
        Some(LogLevel::Info) | None => LevelFilter::INFO,
        Some(LogLevel::Debug) => LevelFilter::DEBUG,
        Some(LogLevel::Trace) => LevelFilter::TRACE,
    };
    let log = tracing_subscriber::fmt()
        .with_max_level(*LEVEL.get_or_init(|| level))
        .with_writer(std::io::stderr)
        .with_ansi(output::stderr_has_colour())
        .with_target(false)
        // Its complaint about a closed stderr would go to stderr, and panic.
        .log_internal_errors(false);
    match format {
        LogFormat::Text => log.finish().with(by_library(level)).init(),
        LogFormat::Json => {
            let log = log.fmt_fields(JsonFields::new()).event_format(json_log::Format);
            log.finish().with(by_library(level)).init();
            std::panic::set_hook(Box::new(|panic| {
                json_log::Line::default().print_fatal(&panic.to_string());
            }));
        }
    }
    Ok(())
}

/// It also answers for a command line that clap has refused.
pub fn is_json() -> bool {
    let format = FORMAT.get().copied().or_else(|| {
        let words = std::env::args_os().map(|word| word.to_string_lossy().into_owned());
        let words: Vec<_> = words.collect();
        let mut parts = words.iter().flat_map(|word| word.splitn(2, '='));
        let flag = parts.find(|part| *part == "--log-format").and_then(|_| parts.next());
        let name = flag.map(str::to_owned).or_else(|| std::env::var("SENDOFF_LOG_FORMAT").ok())?;
        LogFormat::from_str(name.trim(), true).ok()
    });
    format == Some(LogFormat::Json)
}

fn choose<T: ValueEnum>(
    flag: Option<T>,
    environment: &Environment,
    variable: &str,
    what: &str,
    help: &str,
) -> Result<Option<T>, ConfigError> {
    match (flag, environment.get(variable)) {
        (None, Some(name)) => T::from_str(name.trim(), true)
            .map(Some)
            .map_err(|_| ConfigError::new(format!("unknown log {what}"), help).at(variable)),
        (flag, _) => Ok(flag),
    }
}

/// Other libraries' debug lines can hold URLs, passwords and payloads. The brokers' clients also
/// log every failed try, which the relay reports once.
fn by_library(level: LevelFilter) -> Targets {
    let silenced = ["async_nats", "lapin", "amq_protocol"].map(|name| (name, LevelFilter::OFF));
    // rmcp logs each step, and MCP clients show stderr as errors.
    let mcp = if level >= LevelFilter::DEBUG { LevelFilter::INFO } else { LevelFilter::OFF };
    Targets::new()
        .with_default(LevelFilter::INFO)
        .with_target("sendoff", LevelFilter::TRACE)
        .with_target("rmcp", mcp)
        .with_targets(silenced)
}
