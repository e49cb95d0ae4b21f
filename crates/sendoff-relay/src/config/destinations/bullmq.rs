//! A destination with `type = "bullmq"`, on Redis.

use super::HOW_TO_SET_DEFAULT;
use crate::config::value::Value;
use crate::config::{ConfigError, Destination, names};
use crate::redis::Endpoint;

const DEFAULT_PREFIX: &str = "bull";
const KEYS: &[&str] = &["type", "url", "prefix", "ca_file", "cert_file", "key_file"];

pub fn parse_url(url: &str) -> Result<Endpoint, ConfigError> {
    Endpoint::parse(url).map_err(ConfigError::from_diagnostic)
}

/// `given` beats the section's own URL.
pub(super) fn read(
    value: &Value,
    is_default: bool,
    given: Option<Endpoint>,
) -> Result<Destination, ConfigError> {
    let section = value.section(KEYS)?;
    let mut redis = match (given, section.get("url")) {
        (Some(redis), _) => redis,
        (None, None) if is_default => return Err(value.error("it has no URL", HOW_TO_SET_DEFAULT)),
        (None, _) => section.require("url", "redis://localhost:6379")?.parse(parse_url)?,
    };
    for setting in Endpoint::TLS_FILES {
        let offer = |path: &str| match path.trim() {
            "" => Ok(()),
            path => {
                redis.offer_tls_file(setting, path.into()).map_err(ConfigError::from_diagnostic)
            }
        };
        section.read(setting, |path| path.parse(offer))?;
    }
    redis.check_tls_files().map_err(|bad| value.locate(ConfigError::from_diagnostic(bad)))?;
    let prefix = section.read("prefix", |prefix| prefix.parse(names::prefix))?;
    Ok(Destination::BullMq { redis, prefix: prefix.unwrap_or_else(|| DEFAULT_PREFIX.into()) })
}

pub(super) fn from_url(redis: Endpoint) -> Result<Destination, ConfigError> {
    redis.check_tls_files().map_err(|bad| ConfigError::from_diagnostic(bad).at("the Redis URL"))?;
    Ok(Destination::BullMq { redis, prefix: DEFAULT_PREFIX.into() })
}
