//! A private stand-in for DynamoDB: moto.

use anyhow::Result;

use crate::port::Port;
use crate::process::Process;
use crate::programs;

/// Unlike `moto_server`, this takes one request at a time, so a conditional write is atomic, as in DynamoDB.
const SERVE: &str = r#"
import logging, sys
from moto.server import create_backend_app
from werkzeug.serving import make_server

logging.getLogger("werkzeug").setLevel(logging.ERROR)
server = make_server("127.0.0.1", int(sys.argv[1]), create_backend_app("dynamodb"))
print("ready", flush=True)
server.serve_forever()
"#;

/// It takes any credentials, keeps its tables in memory, and is killed on drop.
pub struct DynamoDb {
    _process: Process,
    port: Port,
}

impl DynamoDb {
    pub async fn start() -> Result<Self> {
        let python = tokio::task::spawn_blocking(programs::moto).await??;
        let port = Port::reserve()?;
        let process =
            Process::spawn(python.command().env("AWS_EC2_METADATA_DISABLED", "true").args([
                "-c",
                SERVE,
                &port.number.to_string(),
            ]))?;
        process.wait_for_stdout("ready").await?;
        Ok(Self { _process: process, port })
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port.number)
    }
}
