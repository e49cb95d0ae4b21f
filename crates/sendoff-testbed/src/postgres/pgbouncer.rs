//! A private PgBouncer.

use anyhow::{Context, Result};
use tokio_postgres::{Client, NoTls};

use super::Postgres;
use super::data_dir::DataDir;
use crate::port::Port;
use crate::process::Process;
use crate::programs;

/// Pools one server's connections for the user `postgres`. It is killed on drop.
pub struct PgBouncer {
    // Declared first, so that it ends before its folder is removed.
    _process: Process,
    port: Port,
    _dir: DataDir,
}

impl PgBouncer {
    /// `settings` are lines of `pgbouncer.ini`, such as `pool_mode = transaction`.
    pub async fn start(postgres: &Postgres, settings: &[&str]) -> Result<Self> {
        let program = tokio::task::spawn_blocking(programs::pgbouncer).await??;
        // Like PostgreSQL, it refuses to run as root.
        let (dir, port) = (DataDir::empty()?, Port::reserve()?);
        let config = format!(
            "[databases]\npostgres = host=127.0.0.1 port={} user=postgres\n\
             [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\n\
             auth_type = any\n{}\n",
            postgres.port(),
            port.number,
            settings.join("\n")
        );
        std::fs::write(dir.path().join("pgbouncer.ini"), config)?;
        let process = Process::spawn(dir.as_owner(&program).arg("pgbouncer.ini"))?;
        process.wait_for_stderr("process up").await?;
        Ok(Self { _process: process, port, _dir: dir })
    }

    pub fn url(&self) -> String {
        format!("postgres://postgres@127.0.0.1:{}/postgres", self.port.number)
    }

    pub async fn client(&self) -> Result<Client> {
        let (client, driver) = tokio_postgres::connect(&self.url(), NoTls)
            .await
            .context("could not connect to PgBouncer")?;
        tokio::spawn(driver);
        Ok(client)
    }
}
