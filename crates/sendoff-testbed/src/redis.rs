//! A private Redis or Valkey server.

use std::path::Path;

use anyhow::Result;
use redis::aio::MultiplexedConnection;

use crate::port::{self, Port};
use crate::process::Process;
use crate::programs::{self, Program, RedisBuild};
use crate::scratch::Scratch;
use crate::wait::Deadline;

const SENTINEL_FILE: &str = "sentinel.conf";

#[derive(Clone, Default)]
pub struct RedisBuilder {
    build: Option<RedisBuild>,
    args: Vec<String>,
    sentinel: Option<String>,
}

impl RedisBuilder {
    /// Pins the build, whatever `SENDOFF_TEST_REDIS` says.
    pub fn build(mut self, build: RedisBuild) -> Self {
        self.build = Some(build);
        self
    }

    /// Adds one word to the server's command line: `.arg("--maxmemory").arg("10mb")`.
    pub fn arg(mut self, arg: impl Into<String>) -> Self {
        self.args.push(arg.into());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item = impl Into<String>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    /// Makes it a sentinel, with this as its config file.
    pub(crate) fn sentinel(mut self, config: String) -> Self {
        self.sentinel = Some(config);
        self
    }

    pub async fn start(self) -> Result<Redis> {
        let build = self.build.map_or_else(RedisBuild::from_env, Ok)?;
        let program = tokio::task::spawn_blocking(move || programs::redis(build)).await??;
        let dir = Scratch::under(&std::env::temp_dir(), "redis")?;
        if let Some(config) = &self.sentinel {
            std::fs::write(dir.path().join(SENTINEL_FILE), config)?;
        }
        let is_sentinel = self.sentinel.is_some();
        let mut launch =
            Launch { program, is_sentinel, args: self.args, port: Port::reserve()?, dir };
        for _ in 0..5 {
            match launch.run().await {
                Err(error) if port::is_clash(&error) => launch.port = Port::reserve()?,
                started => return Ok(Redis { process: started?, launch }),
            }
        }
        anyhow::bail!("Redis found five ports in a row taken")
    }
}

/// A server without persistence, killed and removed on drop.
pub struct Redis {
    // Declared first, so that it ends before its folder is removed.
    process: Process,
    launch: Launch,
}

impl Redis {
    pub async fn start() -> Result<Self> {
        Self::builder().start().await
    }

    pub fn builder() -> RedisBuilder {
        RedisBuilder::default()
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port())
    }

    pub fn port(&self) -> u16 {
        self.launch.port.number
    }

    pub fn dir(&self) -> &Path {
        self.launch.dir.path()
    }

    /// A new connection, without the client's own time-outs: a loaded machine would trip them.
    pub async fn connection(&self) -> Result<MultiplexedConnection> {
        let config = redis::AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        let client = redis::Client::open(self.url())?;
        Ok(client.get_multiplexed_async_connection_with_config(&config).await?)
    }

    /// Runs one command on a connection of its own.
    pub async fn ask<T: redis::FromRedisValue>(&self, words: &[&str]) -> Result<T> {
        let mut command = redis::Cmd::new();
        Ok(command.arg(words).query_async(&mut self.connection().await?).await?)
    }

    /// Waits until `replica` has all that this server has now.
    pub async fn replicated_to(&self, replica: &Self) -> Result<()> {
        let offset = |info: &str| -> Option<u64> {
            info.lines().find_map(|line| line.strip_prefix("master_repl_offset:"))?.parse().ok()
        };
        let wanted = offset(&self.ask::<String>(&["INFO", "replication"]).await?);
        let deadline = Deadline::start();
        loop {
            let info: String = replica.ask(&["INFO", "replication"]).await?;
            if info.contains("master_link_status:up") && offset(&info) >= wanted {
                return Ok(());
            }
            deadline.pause("the replica to catch up").await?;
        }
    }

    /// Sends SIGKILL and waits.
    pub async fn kill(&mut self) -> Result<()> {
        self.process.kill().await.map(drop)
    }

    /// Kills it if it runs, and starts it on the same port with what it last `SAVE`d, if anything.
    pub async fn restart(&mut self) -> Result<()> {
        self.kill().await?;
        self.process = self.launch.run().await?;
        Ok(())
    }

    /// Sends SIGSTOP: its sockets stay open, and nothing answers on them.
    pub fn freeze(&self) -> Result<()> {
        self.process.freeze()
    }

    pub fn thaw(&self) -> Result<()> {
        self.process.thaw()
    }
}

struct Launch {
    program: Program,
    is_sentinel: bool,
    args: Vec<String>,
    port: Port,
    dir: Scratch,
}

impl Launch {
    async fn run(&self) -> Result<Process> {
        let (role, ready) = match self.is_sentinel {
            true => (vec![SENTINEL_FILE, "--sentinel"], "+monitor"),
            false => (vec![], "Ready to accept connections"),
        };
        let process = Process::spawn(
            self.program
                .command()
                .current_dir(self.dir.path())
                .env("LC_ALL", "C")
                .args(role)
                .args(["--bind", "127.0.0.1", "--port", &self.port.number.to_string()])
                .args(["--save", "", "--appendonly", "no"])
                .args(&self.args),
        )?;
        // Its own log, unlike a PING, cannot come from a stranger on the same port.
        process.wait_for_stdout(ready).await?;
        Ok(process)
    }
}
