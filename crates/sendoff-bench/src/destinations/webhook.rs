//! Webhooks, to a receiver that does nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Instant;

use anyhow::Result;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode};
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::oneshot;

use super::{KEYS, Subject, fill, rate_after};
use crate::report::{at_least, figure, heading, medians};
use crate::rig::{Rig, payload};

/// The relay's default.
const CONCURRENCY: usize = 16;
const BLOCKED: i64 = 100_000;

/// On a thread of its own, so that it shares none with the baseline. It fails the key `blocked`.
pub struct Sink {
    url: String,
    accepted: Arc<AtomicI64>,
    _running: oneshot::Sender<()>,
}

impl Sink {
    pub async fn start() -> Result<Self> {
        let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
        listener.set_nonblocking(true)?;
        let (url, accepted) =
            (format!("http://{}/", listener.local_addr()?), Arc::<AtomicI64>::default());
        let count = accepted.clone();
        let answer = move |headers: HeaderMap, _: Bytes| async move {
            if headers.get("sendoff-key").is_some_and(|key| key == "blocked") {
                return StatusCode::INTERNAL_SERVER_ERROR;
            }
            count.fetch_add(1, Ordering::Relaxed);
            StatusCode::OK
        };
        let (_running, stopped) = oneshot::channel::<()>();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        std::thread::spawn(move || {
            runtime.block_on(async {
                let server = axum::serve(
                    tokio::net::TcpListener::from_std(listener)?,
                    axum::Router::new().fallback(answer),
                );
                server.with_graceful_shutdown(async { drop(stopped.await) }).await
            })
        });
        Ok(Self { url, accepted, _running })
    }
}

impl Subject for Sink {
    const NAME: &str = "Webhooks";
    const MESSAGES: i64 = 50_000;

    fn settings(&self) -> String {
        format!("type = 'webhook'\nurl = '{}'\nsecret = 'whsec_{}'", self.url, "A".repeat(32))
    }

    async fn empty(&mut self) -> Result<i64> {
        Ok(self.accepted.swap(0, Ordering::Relaxed))
    }

    /// With the same headers, but a signature that is not worked out.
    async fn send_directly(&mut self, messages: i64) -> Result<f64> {
        let client = reqwest::Client::builder().no_proxy().build()?;
        let (payload, signature) = (payload(), format!("v1,{}=", "A".repeat(43)));
        let post = |n: i64| {
            (client.post(&self.url).header("content-type", "application/json"))
                .header("webhook-id", format!("outbox-{n}-0123456789ab"))
                .header("webhook-timestamp", "1800000000")
                .header("webhook-signature", &signature)
                .header("sendoff-queue", "orders")
                .header("sendoff-topic", "order.created")
                .header("sendoff-key", format!("k{}", n % KEYS))
                .body(payload.clone())
                .send()
        };
        let started = Instant::now();
        let replies = stream::iter(0..messages).map(post).buffer_unordered(CONCURRENCY);
        replies.try_for_each(async |reply| reply.error_for_status().map(drop)).await?;
        Ok(started.elapsed().as_secs_f64())
    }
}

pub async fn blocked_key(rig: &Rig) -> Result<()> {
    heading("Other keys, with 100,000 webhooks blocked behind one");
    let sink = Sink::start().await?;
    let config = format!("[destinations.default]\n{}", sink.settings());
    let rate = async |blocked| {
        rig.reset().await?;
        fill(rig, blocked, "'blocked'").await?;
        let mut relay = rig.sendoff(&config).await?;
        rig.until(
            "not exists (select from sendoff.messages where state = 'pending' and due_at is null)",
        )
        .await?;
        relay.terminate().await?;
        fill(rig, Sink::MESSAGES, &format!("'k' || n % {KEYS}")).await?;
        let _relay = rig.sendoff(&config).await?;
        rate_after(rig, blocked).await
    };
    let [free, beside] =
        medians(rig.rounds, async || Ok([rate(0).await?, rate(BLOCKED).await?])).await?;
    figure("none blocked", free, "messages/s");
    figure("100,000 blocked", beside, "messages/s");
    at_least("share kept", 100.0 * beside / free, "%", 90.0);
    Ok(())
}
