//! From the config to a queue's owner: which queues this relay can serve, and where each goes.

use std::collections::BTreeMap;
use std::sync::Arc;

use tokio::sync::Semaphore;
use uuid::Uuid;

use crate::config::{Config, Destination, QueueConfig};
use crate::delivery::Owner;
use crate::destinations::bullmq::{BullMq, Server};
use crate::message::{Pattern, QueueName};
use crate::outbox::{QueueLedger, Source};

/// Batches in memory for each destination. One that hangs cannot take the others' share.
const BATCHES_IN_MEMORY: usize = 6;

pub(super) struct Routes<'a> {
    config: &'a Config,
    destinations: BTreeMap<&'a str, Route<'a>>,
}

struct Route<'a> {
    server: Arc<Server>,
    prefix: &'a str,
    memory: Arc<Semaphore>,
}

impl<'a> Routes<'a> {
    pub fn new(config: &'a Config) -> Self {
        let route = |Destination::BullMq { redis, prefix }: &'a Destination| Route {
            server: Arc::new(Server::new(redis.clone(), config.tuning.timeout)),
            prefix,
            memory: Arc::new(Semaphore::new(BATCHES_IN_MEMORY)),
        };
        let destinations = config
            .destinations
            .iter()
            .map(|(name, destination)| (name.as_str(), route(destination)));
        Self { config, destinations: destinations.collect() }
    }

    pub fn servers(&self) -> impl Iterator<Item = &Server> {
        self.destinations.values().map(|route| &*route.server)
    }

    /// Patterns of the queues that `--only` allows and that have a destination.
    pub fn serves(&self) -> Vec<String> {
        let only = if self.config.only.is_empty() {
            vec!["*".to_owned()]
        } else {
            self.config.only.clone()
        };
        if self.destinations.contains_key(QueueConfig::default().destination.as_str()) {
            return only;
        }
        let routed = self
            .config
            .queues
            .iter()
            .filter(|(_, queue)| self.destinations.contains_key(queue.destination.as_str()));
        let allowed =
            |name: &&String| only.iter().any(|pattern| Pattern::new(pattern).matches(name));
        routed.map(|(name, _)| name).filter(allowed).cloned().collect()
    }

    pub fn owner(
        &self,
        queue: &QueueName,
        source: &Arc<Source>,
        relay: Uuid,
    ) -> Option<Owner<QueueLedger, BullMq>> {
        let QueueConfig { destination, prefix, job_options, recovery } =
            self.config.queues.get(queue.as_str()).cloned().unwrap_or_default();
        let route = self.destinations.get(destination.as_str())?;
        let batch_size = self.config.tuning.batch_size;
        let prefix = prefix.unwrap_or_else(|| route.prefix.to_owned());
        Some(Owner {
            queue: queue.clone(),
            ledger: QueueLedger {
                source: source.clone(),
                queue: queue.clone(),
                relay,
                batch_size,
                recovery,
            },
            destination: BullMq {
                server: route.server.clone(),
                prefix,
                queue: queue.clone(),
                job_options,
            },
            bell: Arc::default(),
            memory: route.memory.clone(),
            // Enough for Redis to go on while one commit waits for the disk and the next gathers two batches.
            window: 3 * batch_size,
        })
    }
}
