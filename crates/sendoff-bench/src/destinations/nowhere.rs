//! The engine with a destination that accepts everything at once: what PostgreSQL alone allows.

use std::fmt;
use std::sync::Arc;

use anyhow::Result;
use futures_util::future::BoxFuture;
use sendoff_relay::config::{self, Destination, Environment, Flags};
use sendoff_relay::keyed::{Capacity, KeyedDestination, Order, Queue, Verdict};
use sendoff_relay::message::Message;
use tokio_util::sync::CancellationToken;

use super::{KEYS, fill, rate_after};
use crate::rig::Rig;

pub async fn rate(rig: &Rig, messages: i64) -> Result<f64> {
    rig.reset().await?;
    fill(rig, messages, &format!("'k' || n % {KEYS}")).await?;
    let file = rig.folder.path().join("empty.toml");
    std::fs::write(&file, "")?;
    let flags = Flags {
        config: Some(file),
        database_url: Some(rig.postgres.url()),
        redis_url: Some(rig.redis.url()),
        ..Flags::default()
    };
    let mut config = config::load(flags, Environment::of_process())?.config()?;
    config.destinations.insert("default".into(), Destination::Keyed(Arc::new(Nowhere)));
    let stop = CancellationToken::new();
    let measure = async {
        let _stop = stop.drop_guard_ref();
        rate_after(rig, 0).await
    };
    let (ran, rate) = tokio::join!(sendoff_relay::run(config, stop.clone()), measure);
    ran?;
    rate
}

#[derive(Debug)]
struct Nowhere;

impl fmt::Display for Nowhere {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("nowhere")
    }
}

impl KeyedDestination for Nowhere {
    fn capacity(&self) -> Capacity {
        Capacity { batch: 500, calls: 2, order: Order::WithinBatch }
    }

    fn send<'a>(
        &'a self,
        _: &'a Queue,
        messages: &'a [&'a Message],
    ) -> BoxFuture<'a, Vec<Verdict>> {
        Box::pin(async { vec![Verdict::Accepted; messages.len()] })
    }

    fn check(&self) -> BoxFuture<'_, Result<(), String>> {
        Box::pin(async { Ok(()) })
    }
}
