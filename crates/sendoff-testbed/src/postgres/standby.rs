//! Streaming replication.

use anyhow::{Result, ensure};

use super::data_dir::DataDir;
use super::{Launch, Postgres};
use crate::port::Port;
use crate::programs::output_of;
use crate::wait::wait_until;

impl Postgres {
    /// A hot standby that streams from this server, made with `pg_basebackup`.
    pub async fn standby(&self) -> Result<Self> {
        let (program, settings) = (self.launch.program.clone(), self.launch.settings.clone());
        let primary = self.url();
        let launch = tokio::task::spawn_blocking(move || {
            let data = DataDir::empty()?;
            let options = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--dbname"];
            output_of(data.command(&program.sibling("pg_basebackup")).args(options).arg(primary))?;
            anyhow::Ok(Launch { program, settings, port: Port::reserve()?, data })
        });
        launch.await??.start().await
    }

    /// Lets this standby replay all that `primary` has committed, and nothing from then on.
    pub async fn fall_behind(&self, primary: &Self) -> Result<()> {
        let end = "select pg_current_wal_flush_lsn()::text";
        let end: String = primary.client().await?.query_one(end, &[]).await?.try_get(0)?;
        let client = self.client().await?;
        let holds = async |query: &str| Ok(client.query_one(query, &[]).await?.try_get(0)?);
        let replayed = format!("select pg_last_wal_replay_lsn() >= '{end}'");
        wait_until("the standby to catch up", async || holds(&replayed).await).await?;
        client.batch_execute("alter system set primary_conninfo = ''").await?;
        client.batch_execute("select pg_reload_conf()").await?;
        let cut = "select not exists (select from pg_stat_wal_receiver)";
        wait_until("streaming to end", async || holds(cut).await).await
    }

    /// Makes this standby a primary.
    pub async fn promote(&self) -> Result<()> {
        let promoted = self.client().await?.query_one("select pg_promote()", &[]).await?;
        ensure!(promoted.try_get::<_, bool>(0)?, "the standby was not promoted:\n{}", self.log());
        Ok(())
    }
}
