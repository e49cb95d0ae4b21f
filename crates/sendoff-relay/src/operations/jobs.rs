//! The end of a message's story: its job in BullMQ on Redis.

use std::collections::BTreeMap;

use super::{State, Story};
use crate::config::{Config, Destination, QueueConfig};
use crate::destinations::bullmq::{JobState, Server};

/// It connects when first asked.
pub struct Jobs {
    queues: BTreeMap<String, QueueConfig>,
    /// By destination, with its prefix.
    servers: BTreeMap<String, (Server, String)>,
}

impl Jobs {
    pub fn new(config: &Config) -> Self {
        let servers =
            config.destinations.iter().filter_map(|(name, destination)| match destination {
                Destination::BullMq { redis, prefix } => Some((
                    name.clone(),
                    (Server::new(redis.clone(), config.tuning.timeout), prefix.clone()),
                )),
                Destination::Keyed(_) => None,
            });
        Self { queues: config.queues.clone(), servers: servers.collect() }
    }

    /// For a deduplicated message, the job that stands for it. `None` if it has no job in a Redis of this config.
    pub async fn of(&self, story: &Story) -> Result<Option<JobState>, String> {
        let queue = &story.summary.queue;
        let settings = self.queues.get(queue).cloned().unwrap_or_default();
        let Some((server, prefix)) = self.servers.get(&settings.destination) else {
            return Ok(None);
        };
        let (job, message) = match (story.summary.state, &story.duplicate_of) {
            (State::Delivered, _) if story.seen_finished.is_some() => {
                (&story.job_id, Some(story.summary.message_id.as_str()))
            }
            (State::Deduplicated, Some(job)) => (job, None),
            _ => return Ok(None),
        };
        let base = format!("{}:{queue}", settings.prefix.as_ref().unwrap_or(prefix));
        server.look_up(&base, job, message).await.map(Some).map_err(|fault| fault.to_string())
    }
}
