//! `sendoff dev`

use std::path::Path;
use std::process::Command;

use sendoff_testbed::{BullMq, PostgresBuild, Process, RedisBuild, Worker, eventually, programs};
use serde_json::Value;

use super::listening::get;
use super::running::assert_holds;

fn sendoff(arguments: &[&str], folder: &Path) -> Command {
    let postgres = programs::postgres(PostgresBuild::from_env().unwrap()).unwrap();
    let redis = programs::redis(RedisBuild::from_env().unwrap()).unwrap();
    let path = std::env::join_paths([postgres.dir(), redis.dir(), Path::new("/bin")]).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_sendoff"));
    command.args(arguments).env_clear().env("PATH", path).env("TMPDIR", folder).current_dir(folder);
    command
}

#[tokio::test]
async fn dev_delivers_a_job_and_leaves_nothing_behind_however_it_ends() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o711)).unwrap();
    std::fs::write(folder.path().join("sendoff.toml"), "only = 'others'").unwrap();
    for killed in [false, true] {
        let mut dev = Process::spawn(sendoff(&["dev", "--json"], folder.path())).unwrap();
        dev.wait_for_stdout("}").await.unwrap();
        let urls: Value = serde_json::from_str(&dev.stdout()).unwrap();
        let [database, redis, dashboard] =
            ["database_url", "redis_url", "dashboard_url"].map(|name| urls[name].as_str().unwrap());

        let mut send =
            sendoff(&["send", "emails", "welcome", "7", "--database-url", database], folder.path());
        assert!(send.output().unwrap().status.success());
        let worker = Worker::start(BullMq::V6, redis, "emails").await.unwrap();
        assert_eq!(worker.wait_for(1).await.unwrap()[0].data, 7);
        worker.stop().await.unwrap();
        assert_eq!(get(&format!("{dashboard}/healthz")).await.0, 200);

        let status = if killed { dev.kill().await } else { dev.interrupt().await };
        assert_eq!(status.unwrap().success(), !killed);
        eventually("the data to go", async || folder.path().read_dir().unwrap().count() == 1).await;
        eventually("the relay to go", async || get(dashboard).await.0 == 0).await;
        assert!(!send.output().unwrap().status.success());
        assert!(redis::Client::open(redis).unwrap().get_connection().is_err());
    }
}

#[test]
fn dev_says_what_to_install() {
    let folder = tempfile::tempdir().unwrap();
    let output = sendoff(&["dev"], folder.path()).env("PATH", folder.path()).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_holds(&String::from_utf8_lossy(&output.stderr), &["server on PATH", "help: install"]);
}
