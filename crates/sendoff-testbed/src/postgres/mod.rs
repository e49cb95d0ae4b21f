//! A private PostgreSQL server.

mod data_dir;
mod pgbouncer;
mod standby;

use std::path::Path;

use anyhow::{Context, Result};
use rustix::process::Signal;
use tokio_postgres::{Client, NoTls};

use self::data_dir::DataDir;
pub use self::pgbouncer::PgBouncer;
use crate::port::{self, Port};
use crate::process::Process;
use crate::programs::{self, PostgresBuild, Program};

/// PostgreSQL's immediate shutdown. SIGKILL would leak its shared memory.
const IMMEDIATE: Signal = Signal::QUIT;
const FAST: Signal = Signal::INT;

#[derive(Clone, Default)]
pub struct PostgresBuilder {
    build: Option<PostgresBuild>,
    settings: Vec<String>,
}

impl PostgresBuilder {
    /// Pins the build, whatever `SENDOFF_TEST_POSTGRES` says.
    pub fn build(mut self, build: PostgresBuild) -> Self {
        self.build = Some(build);
        self
    }

    /// Sets a server parameter. `fsync` is off unless set here.
    pub fn setting(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.settings.push(format!("--{name}={value}"));
        self
    }

    pub async fn start(self) -> Result<Postgres> {
        let build = self.build.map_or_else(PostgresBuild::from_env, Ok)?;
        let launch = tokio::task::spawn_blocking(move || {
            let program = programs::postgres(build)?;
            let data = DataDir::create(&program)?;
            anyhow::Ok(Launch { program, settings: self.settings, port: Port::reserve()?, data })
        })
        .await??;
        launch.start().await
    }
}

/// A UTF8 server that trusts every loopback client, killed and removed on drop.
pub struct Postgres {
    // Declared first, so that it ends before its folder is removed.
    process: Process,
    launch: Launch,
}

impl Postgres {
    pub async fn start() -> Result<Self> {
        Self::builder().start().await
    }

    pub fn builder() -> PostgresBuilder {
        PostgresBuilder::default()
    }

    /// The database `postgres`, as the superuser `postgres`.
    pub fn url(&self) -> String {
        self.url_as("postgres")
    }

    pub fn url_as(&self, user: &str) -> String {
        format!("postgres://{user}@127.0.0.1:{}/postgres", self.port())
    }

    pub fn port(&self) -> u16 {
        self.launch.port.number
    }

    pub fn data_dir(&self) -> &Path {
        self.launch.data.path()
    }

    /// Where this build's `psql`, `pg_dump` and `pgbench` are.
    pub fn bin_dir(&self) -> &Path {
        self.launch.program.dir()
    }

    /// What the server has logged since it last started.
    pub fn log(&self) -> String {
        self.process.stderr()
    }

    /// A new connection as the superuser.
    pub async fn client(&self) -> Result<Client> {
        self.client_as("postgres").await
    }

    pub async fn client_as(&self, user: &str) -> Result<Client> {
        let (client, driver) = tokio_postgres::connect(&self.url_as(user), NoTls)
            .await
            .with_context(|| format!("could not connect to PostgreSQL as {user}"))?;
        tokio::spawn(driver);
        Ok(client)
    }

    /// Shuts down cleanly, ending every session.
    pub async fn stop(&mut self) -> Result<()> {
        self.process.end(FAST).await.map(drop)
    }

    /// Ends without a checkpoint, so that the next start recovers from the WAL.
    pub async fn crash(&mut self) -> Result<()> {
        self.process.end(IMMEDIATE).await.map(drop)
    }

    /// Stops it if it runs, and starts it on the same port and data.
    pub async fn restart(&mut self) -> Result<()> {
        self.stop().await?;
        self.process = self.launch.run().await?;
        Ok(())
    }
}

struct Launch {
    program: Program,
    settings: Vec<String>,
    port: Port,
    data: DataDir,
}

impl Launch {
    async fn start(mut self) -> Result<Postgres> {
        for _ in 0..5 {
            match self.run().await {
                Err(error) if port::is_clash(&error) => self.port = Port::reserve()?,
                started => return Ok(Postgres { process: started?, launch: self }),
            }
        }
        anyhow::bail!("PostgreSQL found five ports in a row taken")
    }

    async fn run(&self) -> Result<Process> {
        let mut command = self.data.command(&self.program);
        command
            .args(["-p", &self.port.number.to_string(), "--listen_addresses=127.0.0.1"])
            .args(["--unix_socket_directories=", "--fsync=off"])
            .args(&self.settings);
        let process = Process::spawn_ended_by(command, IMMEDIATE)?;
        // Its own log, unlike a connection, cannot come from a stranger on the same port.
        process.wait_for_stderr("database system is ready to accept").await?;
        Ok(process)
    }
}
