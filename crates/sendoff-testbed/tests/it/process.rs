use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use sendoff_testbed::{Postgres, Process, Redis, eventually};

#[tokio::test]
async fn waiting_for_output_fails_with_the_log_when_the_process_ends_first() -> Result<()> {
    let mut process = Process::spawn(Command::new("sh").args(["-c", "echo no luck >&2; exit 3"]))?;
    let error = format!("{:#}", process.wait_for_stderr("ready").await.unwrap_err());
    assert!(error.contains("no luck") && error.contains("ended without"), "{error}");
    assert_eq!(process.wait().await?.code(), Some(3));
    Ok(())
}

/// Runs itself again, as the process to be killed.
#[tokio::test]
async fn no_server_outlives_a_killed_test() -> Result<()> {
    const VICTIM: &str = "SENDOFF_TESTBED_VICTIM";
    if std::env::var_os(VICTIM).is_some() {
        let (postgres, redis) = (Postgres::start().await?, Redis::start().await?);
        redis.freeze()?;
        let servers = [(postgres.port(), postgres.data_dir()), (redis.port(), redis.dir())];
        eprintln!("\n{}\nstarted", serde_json::to_string(&servers)?);
        std::future::pending::<()>().await;
    }

    let mut victim = Process::spawn(
        Command::new(std::env::current_exe()?)
            .args(["no_server_outlives_a_killed_test", "--nocapture"])
            .env(VICTIM, "1"),
    )?;
    victim.wait_for_stderr("\nstarted").await?;
    let servers: [(u16, PathBuf); 2] =
        serde_json::from_str(victim.stderr().lines().nth_back(1).unwrap())?;
    assert!(servers.iter().all(|(_, dir)| dir.exists()));

    victim.kill().await?;
    for (port, dir) in servers {
        let is_closed = async || TcpStream::connect(("127.0.0.1", port)).is_err();
        eventually("the port is closed", is_closed).await;
        eventually("the folder is gone", async || !dir.exists()).await;
    }
    Ok(())
}
