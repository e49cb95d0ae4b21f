//! A Redis whose TLS port has a certificate for `localhost` from a private CA, and wants one from the client.

use sendoff_testbed::{Postgres, PrivateCa, Process, Redis, free_port};
use tempfile::TempDir;

use super::holds_in_order;
use crate::stack::{BRISK, Stack};

/// Returns the TLS port too, and a folder with `ca.crt`, `other.crt`, `client.crt` and `client.key`.
async fn start(arguments: &[&str]) -> (Stack, u16, TempDir) {
    let (folder, port) = (TempDir::new().unwrap(), free_port().unwrap());
    let path = |name| folder.path().join(name).display().to_string();
    let ca = PrivateCa::new("ours").unwrap();
    std::fs::write(path("ca.crt"), ca.certificate()).unwrap();
    std::fs::write(path("other.crt"), PrivateCa::new("other").unwrap().certificate()).unwrap();
    ca.issue("server", &["localhost"]).unwrap().write(folder.path(), "server").unwrap();
    ca.issue("client", &[]).unwrap().write(folder.path(), "client").unwrap();
    let redis = Redis::builder()
        .args(arguments.iter().copied())
        .args(["--tls-port", &port.to_string(), "--tls-ca-cert-file", &path("ca.crt")])
        .args(["--tls-cert-file", &path("server.crt"), "--tls-key-file", &path("server.key")]);
    let (postgres, redis) = tokio::join!(Postgres::start(), redis.start());
    let mut stack = Stack::on(postgres.unwrap(), redis.unwrap()).await;
    stack.config = BRISK.into();
    (stack, port, folder)
}

#[tokio::test]
async fn tls_files_work_from_the_url_from_the_config_and_from_the_system() {
    let (mut stack, port, folder) = start(&[]).await;
    let (url, at) = (format!("rediss://localhost:{port}"), folder.path().display());
    let identity = format!("cert_file={at}/client.crt&key_file={at}/client.key");
    let mut by_url = stack.command(&["relay"]);
    by_url.env("REDIS_URL", format!("{url}?ca_file={at}/ca.crt&{identity}"));
    let mut by_system = stack.command(&["relay"]);
    by_system
        .env("REDIS_URL", format!("{url}?{identity}"))
        .env("SSL_CERT_FILE", format!("{at}/ca.crt"));
    stack.config += &format!(
        "[destinations.default]\nca_file = '{at}/ca.crt'\n\
         cert_file = '{at}/client.crt'\nkey_file = '{at}/client.key'"
    );
    let by_config = stack.command(&["relay", "--redis-url", &url]);

    for (round, command) in (0..).zip([by_url, by_system, by_config]) {
        let mut relay = Process::spawn(command).unwrap();
        stack.send("orders", round * 1000 + 1..=round * 1000 + 1000, "{}").await;
        holds_in_order(&stack.redis, "bull:orders", round * 1000 + 1000).await;
        relay.terminate().await.unwrap();
    }
}

#[tokio::test]
async fn each_tls_mistake_is_named_and_nothing_is_sent() {
    let (stack, port, folder) = start(&[]).await;
    let at = folder.path().display();
    let identity = format!("cert_file={at}/client.crt&key_file={at}/client.key");
    let (good, ca) = (format!("rediss://localhost:{port}"), format!("ca_file={at}/ca.crt"));
    stack.send("orders", 1..=10, "{}").await;
    for (url, cause) in [
        (format!("{good}?{identity}"), "not signed by an authority that the system trusts"),
        (
            format!("{good}?ca_file={at}/other.crt&{identity}"),
            "not signed by an authority in ca_file",
        ),
        (
            format!("rediss://127.0.0.1:{port}?{ca}&{identity}"),
            "a host name that the certificate lists",
        ),
        (format!("{good}?{ca}"), "set cert_file and key_file"),
        (format!("redis://localhost:{port}"), "start the URL with rediss"),
        (format!("{good}?ca_file={at}/none.crt"), "ca_file cannot be read"),
        (format!("{good}?ca_file={at}/client.key"), "ca_file holds no certificate"),
        (
            format!("{good}?cert_file={at}/client.crt&key_file={at}/server.key"),
            "cannot be used together",
        ),
    ] {
        stack.relay_with(&["--redis-url", &url]).wait_for_stderr(cause).await.unwrap();
    }
    assert_eq!(stack.count("pending").await, 10);
    assert_eq!(stack.ask::<i32>(&["DBSIZE"]).await, 0);
}

#[tokio::test]
async fn a_cluster_is_reached_by_the_name_that_it_announces_and_a_renewed_file_needs_no_restart() {
    let arguments = format!(
        "--cluster-enabled yes --tls-cluster yes --cluster-port {} \
         --cluster-announce-hostname localhost --cluster-preferred-endpoint-type hostname",
        free_port().unwrap()
    );
    let (stack, port, folder) = start(&Vec::from_iter(arguments.split(' '))).await;
    stack.ask::<()>(&["CLUSTER", "ADDSLOTSRANGE", "0", "16383"]).await;
    let at = folder.path().display();
    let files =
        format!("ca_file={at}/other.crt&cert_file={at}/client.crt&key_file={at}/client.key");
    let relay =
        stack.relay_with(&["--redis-url", &format!("rediss+cluster://localhost:{port}?{files}")]);
    // The tag may be in the name as well as in the prefix.
    stack.send("{orders}", 1..=10, "{}").await;
    relay.wait_for_stderr("not signed by an authority in ca_file").await.unwrap();

    std::fs::rename(format!("{at}/ca.crt"), format!("{at}/other.crt")).unwrap();
    holds_in_order(&stack.redis, "bull:{orders}", 10).await;
}
