//! A private MongoDB server.

use anyhow::Result;

use crate::port::Port;
use crate::process::Process;
use crate::programs;
use crate::scratch::Scratch;

/// A standalone server, killed and removed on drop.
pub struct MongoDb {
    // Declared first, so that it ends before its folder is removed.
    _process: Process,
    _dir: Scratch,
    port: Port,
}

impl MongoDb {
    pub async fn start() -> Result<Self> {
        let program = tokio::task::spawn_blocking(programs::mongodb).await??;
        let dir = Scratch::under(&std::env::temp_dir(), "mongodb")?;
        let port = Port::reserve()?;
        let process = Process::spawn(
            program
                .command()
                .args(["--bind_ip", "127.0.0.1", "--port", &port.number.to_string()])
                .args(["--nounixsocket", "--quiet", "--wiredTigerCacheSizeGB", "1"])
                .args(["--setParameter", "diagnosticDataCollectionEnabled=false"])
                .arg("--dbpath")
                .arg(dir.path()),
        )?;
        process.wait_for_stdout("Waiting for connections").await?;
        Ok(Self { _process: process, _dir: dir, port })
    }

    pub fn url(&self) -> String {
        format!("mongodb://127.0.0.1:{}", self.port.number)
    }
}
