//! Kafka, as librdkafka's mock cluster: it shows the cost of the client and the relay, and not a broker's.

use std::time::{Duration, Instant};

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use rdkafka::ClientConfig;
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{DefaultProducerContext, FutureProducer, FutureRecord, Producer};

use super::{KEYS, Subject};
use crate::rig::payload;

const PARTITIONS: i32 = 6;
const IN_FLIGHT: usize = 10_000;
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Cluster {
    producer: FutureProducer,
    mock: MockCluster<'static, DefaultProducerContext>,
    /// The mock cannot delete records, so this many count as gone.
    emptied: i64,
}

impl Cluster {
    pub fn start() -> Result<Self> {
        let mock = MockCluster::new(1)?;
        mock.create_topic("orders", PARTITIONS, 1)?;
        let producer = ClientConfig::new()
            .set("bootstrap.servers", mock.bootstrap_servers())
            .set("enable.idempotence", "true")
            .set("partitioner", "murmur2_random")
            .create()?;
        Ok(Self { producer, mock, emptied: 0 })
    }
}

impl Subject for Cluster {
    const NAME: &str = "Kafka (mock cluster)";

    fn settings(&self) -> String {
        format!("type = 'kafka'\nurl = '{}'", self.mock.bootstrap_servers())
    }

    async fn empty(&mut self) -> Result<i64> {
        let mut total = 0;
        for partition in 0..PARTITIONS {
            total += self.producer.client().fetch_watermarks("orders", partition, PATIENCE)?.1;
        }
        Ok(total - std::mem::replace(&mut self.emptied, total))
    }

    async fn send_directly(&mut self, messages: i64) -> Result<f64> {
        let (payload, producer) = (&payload(), &self.producer);
        let send = |n: i64| async move {
            let (id, key) = (format!("outbox-{n}-0123456789ab"), format!("k{}", n % KEYS));
            let headers = OwnedHeaders::new()
                .insert(Header { key: "sendoff-id", value: Some(&id) })
                .insert(Header { key: "sendoff-topic", value: Some("order.created") });
            let record = FutureRecord::to("orders").key(&key).payload(payload).headers(headers);
            producer.send(record, PATIENCE).await.map(drop).map_err(|(error, _)| error)
        };
        let started = Instant::now();
        stream::iter(0..messages).map(send).buffer_unordered(IN_FLIGHT).try_collect::<()>().await?;
        Ok(started.elapsed().as_secs_f64())
    }
}
