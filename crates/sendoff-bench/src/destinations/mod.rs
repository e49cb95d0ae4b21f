//! Each destination beside its client library with no outbox, and beside the outbox with no destination.

mod bullmq_postgres;
mod kafka;
mod nats;
mod nowhere;
mod rabbitmq;
mod webhook;

use anyhow::{Result, ensure};

use crate::report::{at_least, figure, heading, medians};
use crate::rig::{Rig, payload};

/// Message `n` has the key `k{n % KEYS}`, the queue `orders` and the topic `order.created`.
const KEYS: i64 = 1000;

/// A real server, started for the benchmark.
trait Subject {
    const NAME: &str;
    const MESSAGES: i64 = 100_000;

    /// The keys of its `[destinations.NAME]` section.
    fn settings(&self) -> String;

    /// Empties it, and says how many messages it held.
    async fn empty(&mut self) -> Result<i64>;

    /// Sends that many messages through the client library alone, as durably and as fast as it can.
    /// Returns the seconds from the first send to the last acknowledgement.
    async fn send_directly(&mut self, messages: i64) -> Result<f64>;
}

pub use webhook::blocked_key;

pub async fn kafka(rig: &Rig) -> Result<()> {
    compare(rig, kafka::Cluster::start()?).await
}

pub async fn webhook(rig: &Rig) -> Result<()> {
    compare(rig, webhook::Sink::start().await?).await
}

pub async fn bullmq_postgres(rig: &Rig) -> Result<()> {
    compare(rig, bullmq_postgres::Backend::start().await?).await
}

pub async fn nats(rig: &Rig) -> Result<()> {
    compare(rig, nats::JetStream::start().await?).await
}

pub async fn rabbitmq(rig: &Rig) -> Result<()> {
    compare(rig, rabbitmq::Broker::start().await?).await
}

async fn compare<S: Subject>(rig: &Rig, mut subject: S) -> Result<()> {
    heading(&format!("{}, {} messages on {KEYS} keys", S::NAME, S::MESSAGES));
    let config = format!("[destinations.default]\n{}", subject.settings());
    let [direct, outbox, sendoff] = medians(rig.rounds, async || {
        let direct = S::MESSAGES as f64 / subject.send_directly(S::MESSAGES).await?;
        ensure!(subject.empty().await? == S::MESSAGES, "the client library lost messages");
        let outbox = nowhere::rate(rig, S::MESSAGES).await?;
        rig.reset().await?;
        fill(rig, S::MESSAGES, &format!("'k' || n % {KEYS}")).await?;
        let _relay = rig.sendoff(&config).await?;
        let sendoff = rate_after(rig, 0).await?;
        ensure!(subject.empty().await? == S::MESSAGES, "the relay lost or repeated messages");
        Ok([direct, outbox, sendoff])
    })
    .await?;
    figure("client library alone", direct, "messages/s");
    figure("PostgreSQL alone", outbox, "messages/s");
    figure("Sendoff", sendoff, "messages/s");
    at_least("Sendoff / the lower of the two", 100.0 * sendoff / direct.min(outbox), "%", 60.0);
    Ok(())
}

/// `key` is SQL, and may use `n`.
async fn fill(rig: &Rig, rows: i64, key: &str) -> Result<()> {
    let payload = payload();
    let insert = format!(
        "insert into sendoff.messages (queue, size, topic, key, payload) \
         select 'orders', {}, 'order.created', {key}, '{payload}' from generate_series(1, {rows}) as n",
        payload.len()
    );
    rig.client.batch_execute(&insert).await?;
    Ok(rig.client.batch_execute("vacuum analyze sendoff.messages").await?)
}

/// Waits for the messages above `id`, and gives their rate from the first mark to the last.
async fn rate_after(rig: &Rig, id: i64) -> Result<f64> {
    rig.drained(crate::rig::Contender::Sendoff).await?;
    rig.until(&format!(
        "not exists (select from sendoff.messages where state <> 'delivered' and id > {id})"
    ))
    .await?;
    let rate = "with marks as (select published_at from sendoff.messages where id > $1), \
                     span as (select min(published_at) as first, max(published_at) as last from marks) \
                select ((select count(*) from marks where published_at > first) / extract(epoch from last - first))::float8 \
                from span";
    Ok(rig.client.query_one(rate, &[&id]).await?.try_get(0)?)
}
