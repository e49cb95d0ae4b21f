//! A private NATS server with JetStream.

use anyhow::Result;

use crate::port::Port;
use crate::process::Process;
use crate::programs;
use crate::scratch::Scratch;

/// Killed and removed on drop.
pub struct Nats {
    // Declared first, so that it ends before its folder is removed.
    process: Process,
    dir: Scratch,
    port: Port,
}

impl Nats {
    /// `config` is more lines for the server's configuration file.
    pub async fn start(config: &str) -> Result<Self> {
        let (dir, port) = (Scratch::under(&std::env::temp_dir(), "nats")?, Port::reserve()?);
        let ours = format!(
            "listen: \"127.0.0.1:{}\"\njetstream {{ store_dir: {:?} }}",
            port.number,
            dir.path()
        );
        std::fs::write(dir.path().join("nats.conf"), format!("{ours}\n{config}\n"))?;
        Ok(Self { process: launch(&dir).await?, dir, port })
    }

    pub fn port(&self) -> u16 {
        self.port.number
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port())
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    /// Shuts it down in good order.
    pub async fn stop(&mut self) -> Result<()> {
        self.process.interrupt().await.map(drop)
    }

    /// On the same port, with the same streams.
    pub async fn restart(&mut self) -> Result<()> {
        self.stop().await?;
        self.process = launch(&self.dir).await?;
        Ok(())
    }
}

async fn launch(dir: &Scratch) -> Result<Process> {
    let program = tokio::task::spawn_blocking(programs::nats).await??;
    let process = Process::spawn(program.command().arg("-c").arg(dir.path().join("nats.conf")))?;
    process.wait_for_stderr("Server is ready").await?;
    Ok(process)
}
