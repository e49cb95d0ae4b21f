//! NATS JetStream, with one stream on disk.

use std::time::Instant;

use anyhow::{Ok, Result};
use async_nats::{HeaderMap, jetstream};
use futures_util::{StreamExt, TryStreamExt, stream};
use sendoff_testbed::Nats;

use super::{KEYS, Subject};
use crate::rig::payload;

/// As many as the relay has under way.
const IN_FLIGHT: usize = 1000;

pub struct JetStream {
    server: Nats,
    context: jetstream::Context,
}

impl JetStream {
    pub async fn start() -> Result<Self> {
        let server = Nats::start("").await?;
        let context = jetstream::new(async_nats::connect(server.url()).await?);
        context.create_stream(orders()).await?;
        Ok(Self { server, context })
    }
}

fn orders() -> jetstream::stream::Config {
    let subjects = vec!["orders.>".into()];
    jetstream::stream::Config { name: "orders".into(), subjects, ..Default::default() }
}

impl Subject for JetStream {
    const NAME: &str = "NATS JetStream";

    fn settings(&self) -> String {
        format!("type = 'nats'\nurl = '{}'", self.server.url())
    }

    /// A purge would keep the ids, and the next round would be dropped as duplicates.
    async fn empty(&mut self) -> Result<i64> {
        let held = self.context.get_stream("orders").await?.cached_info().state.messages;
        self.context.delete_stream("orders").await?;
        self.context.create_stream(orders()).await?;
        Ok(held.try_into()?)
    }

    async fn send_directly(&mut self, messages: i64) -> Result<f64> {
        let payload = payload();
        let publish = async |n: i64| {
            let mut headers = HeaderMap::new();
            headers.insert("Nats-Msg-Id", format!("outbox-{n}-0123456789ab"));
            headers.insert("sendoff-topic", "order.created");
            headers.insert("sendoff-key", format!("k{}", n % KEYS));
            let (subject, payload) = ("orders.order.created", payload.clone().into());
            self.context.publish_with_headers(subject, headers, payload).await?.await?;
            Ok(())
        };
        let started = Instant::now();
        stream::iter(0..messages)
            .map(&publish)
            .buffer_unordered(IN_FLIGHT)
            .try_collect::<()>()
            .await?;
        Ok(started.elapsed().as_secs_f64())
    }
}
