//! BullMQ 6 on a PostgreSQL server of its own, beside BullMQ's `addBulk`.

use anyhow::{Result, ensure};
use sendoff_testbed::{Postgres, node};

use super::Subject;
use crate::rig::payload;

pub struct Backend(Postgres);

impl Backend {
    pub async fn start() -> Result<Self> {
        let mut backend = Self(Postgres::builder().setting("fsync", "on").start().await?);
        // This runs BullMQ's migrations.
        backend.send_directly(0).await?;
        Ok(backend)
    }
}

impl Subject for Backend {
    const NAME: &str = "BullMQ on PostgreSQL";

    fn settings(&self) -> String {
        format!("type = 'bullmq'\nurl = '{}'", self.0.url())
    }

    async fn empty(&mut self) -> Result<i64> {
        let client = self.0.client().await?;
        let jobs = client.query_one("select count(*) from bullmq.job", &[]).await?.try_get(0)?;
        client.batch_execute("truncate bullmq.job, bullmq.event cascade; checkpoint").await?;
        Ok(jobs)
    }

    async fn send_directly(&mut self, messages: i64) -> Result<f64> {
        let mut command = node(concat!(env!("CARGO_MANIFEST_DIR"), "/js/add-bulk.mjs"))?;
        command.args([self.0.url(), messages.to_string(), payload()]);
        let output = tokio::task::spawn_blocking(move || command.output()).await??;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?.trim().parse()?)
    }
}
