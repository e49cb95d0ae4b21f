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
        if let Err(error) = answer_at_once(&mock.bootstrap_servers()) {
            println!("The mock may hold its answers back, which lowers the rate: {error}");
        }
        let producer = ClientConfig::new()
            .set("bootstrap.servers", mock.bootstrap_servers())
            .set("enable.idempotence", "true")
            .set("partitioner", "murmur2_random")
            .create()?;
        Ok(Self { producer, mock, emptied: 0 })
    }
}

/// Sets `TCP_NODELAY`, as a real broker does. The mock has no such setting, but its connections inherit it from its
/// listener, which is one of this process's files.
#[cfg(target_os = "linux")]
fn answer_at_once(address: &str) -> Result<()> {
    use rustix::process::{PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};

    let (address, process) = (address.parse()?, pidfd_open(getpid(), PidfdFlags::empty())?);
    let listener = (std::fs::read_dir("/proc/self/fd")?)
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
        .filter_map(|number| pidfd_getfd(&process, number, PidfdGetfdFlags::empty()).ok())
        .map(std::net::TcpStream::from)
        .find(|socket| {
            socket.local_addr().is_ok_and(|own| own == address) && socket.peer_addr().is_err()
        });
    Ok(anyhow::Context::context(listener, "its socket is out of reach")?.set_nodelay(true)?)
}

#[cfg(not(target_os = "linux"))]
fn answer_at_once(_: &str) -> Result<()> {
    anyhow::bail!("only Linux lets the benchmark set TCP_NODELAY on it")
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
