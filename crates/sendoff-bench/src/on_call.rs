//! What looking at the outbox costs, in a small table and a large one.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use sendoff_testbed::{Process, free_port};

use crate::report::{figure, heading, medians};
use crate::rig::Rig;

const NAMES: [(&str, &str); 6] = [
    ("sendoff status", "ms"),
    ("overview", "ms"),
    ("search by key", "ms"),
    ("message page", "ms"),
    ("scrape", "ms"),
    ("read for a scrape", "rows"),
];

pub async fn pages(rig: &Rig) -> Result<()> {
    heading("On call, with half of the messages pending on a paused queue, and no cached status");
    let (small, large) = (costs(rig, 5_000).await?, costs(rig, 5_000_000).await?);
    for (((name, unit), small), large) in NAMES.into_iter().zip(small).zip(large) {
        figure(&format!("{name}, 5,000 messages"), small, unit);
        figure(&format!("{name}, 5,000,000 messages"), large, unit);
        figure("  5,000,000 / 5,000", large / small, "x");
    }
    Ok(())
}

async fn costs(rig: &Rig, rows: i64) -> Result<[f64; 6]> {
    seed(rig, rows).await?;
    let server = Server::start(rig).await?;
    let [status, overview, search, message, scrape] = medians(rig.rounds, async || {
        let started = Instant::now();
        let output = rig.command(&["status"]).output()?;
        let status = started.elapsed().as_secs_f64() * 1e3;
        ensure!(output.status.success(), "sendoff status failed");
        Ok([
            status,
            server.uncached("/", "paused").await?,
            server.time("/search?key=order-100", "/messages/100").await?,
            server.time("/messages/100", "order-100").await?,
            server.uncached("/metrics", "sendoff_pending{").await?,
        ])
    })
    .await?;
    server.stop(rig).await?;
    Ok([status, overview, search, message, scrape, rows_for_a_scrape(rig).await?])
}

/// One message in ten has a key.
async fn seed(rig: &Rig, rows: i64) -> Result<()> {
    rig.reset().await?;
    let insert = format!(
        "insert into sendoff.queues (name, paused) values ('orders', true); \
         insert into sendoff.messages (queue, topic, payload, size, suffix, key, state, published_at) \
         select 'orders', 'order.created', '{{}}', 2, '000000000000', \
                case when n % 10 = 0 then 'order-' || n end, \
                case when n <= {rows} / 2 then 'delivered' else 'pending' end, \
                case when n <= {rows} / 2 then now() end \
         from generate_series(1, {rows}) as n"
    );
    rig.client.batch_execute(&insert).await?;
    Ok(rig.client.batch_execute("vacuum analyze sendoff.messages").await?)
}

/// An upper bound: all that a relay read of the messages in its life, over the scrapes that it served.
async fn rows_for_a_scrape(rig: &Rig) -> Result<f64> {
    const SCRAPES: u8 = 8;
    const READ: &str = "select (seq_tup_read + (select sum(idx_tup_read) from pg_stat_user_indexes as i \
                                                where i.relid = t.relid))::float8 \
                        from pg_stat_user_tables as t where relid = 'sendoff.messages'::regclass";
    let read = async || anyhow::Ok(rig.client.query_one(READ, &[]).await?.try_get::<_, f64>(0)?);
    let before = read().await?;
    let server = Server::start(rig).await?;
    for _ in 0..SCRAPES {
        server.uncached("/metrics", "sendoff_pending{").await?;
    }
    server.stop(rig).await?;
    Ok((read().await? - before) / f64::from(SCRAPES))
}

struct Server {
    relay: Process,
    address: String,
    client: reqwest::Client,
}

impl Server {
    async fn start(rig: &Rig) -> Result<Self> {
        let address = format!("127.0.0.1:{}", free_port()?);
        let relay = Process::spawn(rig.command(&["relay", "--listen", &address]))?;
        relay.wait_for_stderr("listening on").await?;
        Ok(Self { relay, address, client: reqwest::Client::builder().no_proxy().build()? })
    }

    async fn time(&self, path: &str, expected: &str) -> Result<f64> {
        let started = Instant::now();
        let response = self.client.get(format!("http://{}{path}", self.address)).send().await?;
        ensure!(
            response.error_for_status()?.text().await?.contains(expected),
            "{path} lacks {expected}"
        );
        Ok(started.elapsed().as_secs_f64() * 1e3)
    }

    /// The relay keeps a status for a second, or for ten times as long as it took to read.
    async fn uncached(&self, path: &str, expected: &str) -> Result<f64> {
        tokio::time::sleep(Duration::from_millis(1200)).await;
        self.time(path, expected).await
    }

    /// A backend reports what it has read when it ends.
    async fn stop(mut self, rig: &Rig) -> Result<()> {
        self.relay.terminate().await?;
        rig.until("select count(*) = 1 from pg_stat_activity where backend_type = 'client backend'")
            .await
    }
}
