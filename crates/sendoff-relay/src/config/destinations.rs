//! The `[destinations.NAME]` sections, and `default`, which is made from the Redis URL.

use std::collections::BTreeMap;

use super::error::suggest;
use super::section::Section;
use super::value::Value;
use super::{ConfigError, Destination, names};
use crate::redis;

const DEFAULT_PREFIX: &str = "bull";
const KEYS: &[&str] = &["type", "url", "prefix", "ca_file", "cert_file", "key_file"];
const UNSUPPORTED_TYPES: &[&str] = &["webhook", "kafka", "nats", "rabbitmq"];
pub(super) const HOW_TO_SET_DEFAULT: &str =
    "set REDIS_URL, pass --redis-url, or put redis_url in sendoff.toml";

pub(super) fn parse_url(url: &str) -> Result<redis::Endpoint, ConfigError> {
    redis::Endpoint::parse(url).map_err(ConfigError::from_diagnostic)
}

/// `given` is the Redis of the flag or the environment, which beats the file's.
pub(super) fn read(
    root: &Section,
    given: Option<redis::Endpoint>,
) -> Result<BTreeMap<String, Destination>, ConfigError> {
    let mut default = match given {
        Some(redis) => Some(redis),
        None => root.read("redis_url", |url| url.parse(parse_url))?,
    };
    let mut destinations = BTreeMap::new();
    for (name, value) in root.read("destinations", Value::entries)?.unwrap_or_default() {
        // The type comes first, because it decides which other keys make sense.
        if let Some((_, kind)) = value.entries()?.iter().find(|(key, _)| *key == "type") {
            kind.parse(check_type)?;
        }
        let section = value.section(KEYS)?;
        let mut redis = if name == "default" {
            match (default.take(), section.get("url")) {
                (_, Some(url)) if root.get("redis_url").is_some() => {
                    return Err(url.error("`redis_url` sets this too", "keep one of the two"));
                }
                (Some(redis), _) => redis,
                (None, Some(url)) => url.parse(parse_url)?,
                (None, None) => return Err(value.error("it has no URL", HOW_TO_SET_DEFAULT)),
            }
        } else {
            section.require("type", "bullmq")?;
            section.require("url", "redis://localhost:6379")?.parse(parse_url)?
        };
        for setting in redis::Endpoint::TLS_FILES {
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
        let prefix = prefix.unwrap_or_else(|| DEFAULT_PREFIX.into());
        destinations.insert(name.to_owned(), Destination::BullMq { redis, prefix });
    }
    if let Some(redis) = default {
        redis
            .check_tls_files()
            .map_err(|bad| ConfigError::from_diagnostic(bad).at("the Redis URL"))?;
        let prefix = DEFAULT_PREFIX.into();
        destinations.insert("default".into(), Destination::BullMq { redis, prefix });
    }
    if destinations.is_empty() {
        return Err(ConfigError::new("the relay has no destination", HOW_TO_SET_DEFAULT));
    }
    Ok(destinations)
}

fn check_type(kind: &str) -> Result<(), ConfigError> {
    match kind.trim().to_lowercase().as_str() {
        "bullmq" => Ok(()),
        kind if UNSUPPORTED_TYPES.contains(&kind) => Err(ConfigError::new(
            format!("{kind} destinations are not supported by this version"),
            "use type = \"bullmq\", or remove the destination",
        )),
        kind => Err(ConfigError::new("unknown destination type", suggest(kind, &["bullmq"]))),
    }
}
