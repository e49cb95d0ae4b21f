//! The keys that NATS and RabbitMQ read alike.

use std::time::Duration;

use crate::config::ConfigError;
use crate::config::section::Section;
use crate::destinations::broker::Template;

pub(super) fn timeout(section: &Section) -> Result<Duration, ConfigError> {
    let (least, most) = (Duration::from_millis(10), Duration::from_secs(600));
    let given = section.read("timeout", |value| value.duration(least, most))?;
    Ok(given.unwrap_or(Duration::from_secs(10)))
}

pub(super) fn template(text: &str) -> Result<Template, ConfigError> {
    Template::parse(text.trim())
        .ok_or_else(|| ConfigError::new("unknown placeholder", "use only {queue} and {topic}"))
}
