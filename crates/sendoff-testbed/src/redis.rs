//! A private Redis or Valkey server.

use std::path::Path;

use anyhow::Result;
use redis::aio::MultiplexedConnection;

use crate::port::{self, Port};
use crate::process::Process;
use crate::programs::{self, Program, RedisBuild};
use crate::scratch::Scratch;

#[derive(Clone, Default)]
pub struct RedisBuilder {
    build: Option<RedisBuild>,
    args: Vec<String>,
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

    pub async fn start(self) -> Result<Redis> {
        let build = self.build.map_or_else(RedisBuild::from_env, Ok)?;
        let program = tokio::task::spawn_blocking(move || programs::redis(build)).await??;
        let dir = Scratch::under(&std::env::temp_dir(), "redis")?;
        let mut launch = Launch { program, args: self.args, port: Port::reserve()?, dir };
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
    args: Vec<String>,
    port: Port,
    dir: Scratch,
}

impl Launch {
    async fn run(&self) -> Result<Process> {
        let process = Process::spawn(
            self.program
                .command()
                .current_dir(self.dir.path())
                .env("LC_ALL", "C")
                .args(["--bind", "127.0.0.1", "--port", &self.port.number.to_string()])
                .args(["--save", "", "--appendonly", "no"])
                .args(&self.args),
        )?;
        // Its own log, unlike a PING, cannot come from a stranger on the same port.
        process.wait_for_stdout("Ready to accept connections").await?;
        Ok(process)
    }
}
