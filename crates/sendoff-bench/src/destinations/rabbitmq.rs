//! RabbitMQ, with one durable classic queue.

use std::time::Instant;

use anyhow::{Ok, Result, ensure};
use futures_util::{StreamExt, TryStreamExt, stream};
use lapin::options::{BasicPublishOptions, QueueDeclareOptions};
use lapin::types::{AMQPValue, FieldTable};
use lapin::{BasicProperties, Channel, Connection};
use sendoff_testbed::RabbitMq;

use super::{KEYS, Subject};
use crate::rig::payload;

/// As many as the relay has under way.
const IN_FLIGHT: usize = 1000;

pub struct Broker {
    channel: Channel,
    server: RabbitMq,
}

impl Broker {
    pub async fn start() -> Result<Self> {
        let server = RabbitMq::start().await?;
        let connection =
            Connection::connect(&RabbitMq::url_at(server.port()), Default::default()).await?;
        let channel = connection.create_channel().await?;
        channel.confirm_select(Default::default()).await?;
        let durable = QueueDeclareOptions { durable: true, ..Default::default() };
        channel.queue_declare("orders".into(), durable, FieldTable::default()).await?;
        Ok(Self { channel, server })
    }
}

impl Subject for Broker {
    const NAME: &str = "RabbitMQ";
    const MESSAGES: i64 = 50_000;

    fn settings(&self) -> String {
        format!("type = 'rabbitmq'\nurl = '{}'", RabbitMq::url_at(self.server.port()))
    }

    async fn empty(&mut self) -> Result<i64> {
        Ok(self.channel.queue_purge("orders".into(), Default::default()).await?.into())
    }

    async fn send_directly(&mut self, messages: i64) -> Result<f64> {
        let payload = payload();
        let publish = async |n: i64| {
            let mut headers = FieldTable::default();
            headers.insert("sendoff-topic".into(), AMQPValue::LongString("order.created".into()));
            headers.insert(
                "sendoff-key".into(),
                AMQPValue::LongString(format!("k{}", n % KEYS).into()),
            );
            let properties = BasicProperties::default()
                .with_message_id(format!("outbox-{n}-0123456789ab").into())
                .with_content_type("application/json".into())
                .with_delivery_mode(2)
                .with_headers(headers);
            let (options, body) =
                (BasicPublishOptions { mandatory: true, immediate: false }, payload.as_bytes());
            let sent =
                self.channel.basic_publish("".into(), "orders".into(), options, body, properties);
            ensure!(sent.await?.await?.is_ack(), "RabbitMQ did not take a message");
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
