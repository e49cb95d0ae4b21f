//! `{ queue = … }`: how many jobs a BullMQ queue has.

use redis::{Client, ConnectionAddr};
use serde_json::{Map, Value};

use super::is_loopback;
use crate::{Error, HookError};

/// The name that we give a count, the command that takes it, and BullMQ's key.
const COUNTS: [(&str, &str, &str); 8] = [
    ("waiting", "LLEN", "wait"),
    ("paused", "LLEN", "paused"),
    ("active", "LLEN", "active"),
    ("delayed", "ZCARD", "delayed"),
    ("prioritized", "ZCARD", "prioritized"),
    ("waiting_children", "ZCARD", "waiting-children"),
    ("completed", "ZCARD", "completed"),
    ("failed", "ZCARD", "failed"),
];

pub struct Queue {
    client: Client,
    /// The prefix and the name, as in `bull:emails`.
    base: String,
}

impl Queue {
    pub fn new(base: String, url: &str) -> Result<Self, Error> {
        let client = Client::open(url.trim()).map_err(|_| {
            Error::misuse("this is not a Redis URL", "write it as redis://127.0.0.1:6379")
        })?;
        Ok(Self { client, base })
    }

    pub(super) fn is_local(&self) -> bool {
        match self.client.get_connection_info().addr() {
            ConnectionAddr::Tcp(host, _) | ConnectionAddr::TcpTls { host, .. } => is_loopback(host),
            address => matches!(address, ConnectionAddr::Unix(_)),
        }
    }

    /// In one transaction, so that a job on the move is counted once. `jobs` is their sum.
    pub(super) async fn counts(&self) -> Result<Value, HookError> {
        let mut pipeline = redis::pipe();
        for (_, command, key) in COUNTS {
            pipeline.cmd(command).arg(format!("{}:{key}", self.base));
        }
        let counts: Vec<u64> = pipeline
            .atomic()
            .query_async(&mut self.client.get_multiplexed_async_connection().await?)
            .await?;
        let named = COUNTS.iter().map(|(name, ..)| *name).zip(counts.iter().copied());
        let all = named.chain([("jobs", counts.iter().sum())]);
        Ok(all.map(|(name, count)| (name.to_owned(), count.into())).collect::<Map<_, _>>().into())
    }
}
