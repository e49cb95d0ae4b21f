//! Health and metrics.

use std::io::Write;
use std::process::Stdio;

use sendoff_testbed::{Receiver, eventually, free_port};

use super::listening::{Listening, get};
use crate::stack::{BRISK, Stack};

#[tokio::test]
async fn an_outage_fails_readiness_and_not_health() {
    let mut receiver = Receiver::start().await.unwrap();
    let config = format!(
        "{BRISK}[destinations.shop]\ntype = 'webhook'\nurl = '{}'\n[queues.a]\ndestination = 'shop'\n\
         [destinations.unused]\ntype = 'webhook'\nurl = 'http://127.0.0.1:{}'",
        receiver.url(),
        free_port().unwrap()
    );
    let mut stack = Stack::with_config(&config).await;
    let server = Listening::start(&stack, &[]).await;
    server.until("/readyz", 200, "ok").await;

    stack.redis.freeze().unwrap();
    receiver.stop();
    stack.postgres.crash().await.unwrap();
    let all = "destination \"default\" is unreachable\ndestination \"shop\" is unreachable\nsource \"default\" is unreachable\n";
    server.until("/readyz", 503, all).await;
    assert_eq!(server.get("/healthz").await.0, 200);
    server.until("/metrics", 200, "sendoff_source_up{source=\"default\"} 0").await;

    stack.redis.thaw().unwrap();
    receiver.restart().await.unwrap();
    stack.restart_postgres().await;
    server.until("/readyz", 200, "ok").await;
    assert!(receiver.requests().is_empty());
}

#[tokio::test]
async fn health_fails_while_the_relay_hangs() {
    let stack = Stack::start().await;
    let (mut log, writer) = std::io::pipe().unwrap();
    let (address, mut filler) =
        (format!("127.0.0.1:{}", free_port().unwrap()), writer.try_clone().unwrap());
    let mut command =
        tokio::process::Command::from(stack.command(&["relay", "--listen", &address]));
    let _relay = command.stderr(writer).stdout(Stdio::null()).kill_on_drop(true).spawn().unwrap();
    let gives = async |path: &str, status| {
        eventually(path, async || get(&format!("http://{address}{path}")).await.0 == status).await
    };
    gives("/readyz", 200).await;

    // Nobody reads its log, so the next line blocks the relay's thread.
    std::thread::spawn(move || filler.write_all(&[b'\n'; 1 << 20]));
    let mut queues = 0..;
    eventually("/healthz to fail", async || {
        if let Some(n @ 0..100) = queues.next() {
            stack.send(&format!("q{n}"), 1..=1, "{}").await;
        }
        get(&format!("http://{address}/healthz")).await.0 == 503
    })
    .await;
    std::thread::spawn(move || std::io::copy(&mut log, &mut std::io::sink()));
    gives("/healthz", 200).await;
}

#[tokio::test]
async fn metrics_count_what_happened_and_show_what_waits() {
    let mut stack =
        Stack::with_config(&format!("{BRISK}[queues.emails]\njob_options = {{ sizeLimit = 9 }}"))
            .await;
    stack.send("emails", 8..=10, "{}").await;
    stack.send("a \"b\" \\", 1..=4, "{}").await;
    stack
        .sql("update sendoff.messages set created_at = now() - interval '1 hour' where id = 4")
        .await;
    let server = Listening::start(&stack, &["--only", "emails"]).await;
    stack.until("(select count(*) from sendoff.messages where state = 'pending') = 4").await;
    stack.redis.kill().await.unwrap();
    stack.redis.restart().await.unwrap();

    server.until("/metrics", 200, "sendoff_dead_letters{queue=\"emails\"} 1").await;
    let text = server.until("/metrics", 200, "sendoff_delivered_total{queue=\"emails\"} 4").await;
    for line in [
        r#"sendoff_recovered_total{queue="emails"} 2"#,
        r#"sendoff_dead_total{queue="emails"} 1"#,
        r#"sendoff_delivery_seconds_count{queue="emails"} 2"#,
        r#"sendoff_pending{queue="a \"b\" \\"} 4"#,
        r#"sendoff_stalled{queue="a \"b\" \\"} 1"#,
        r#"sendoff_oldest_pending_seconds{queue="a \"b\" \\"} 36"#,
    ] {
        assert!(text.contains(line), "{line} is not in {text}");
    }

    let rules = include_str!("../../../../../deploy/alerts.yml");
    let words = rules.split(|c: char| !c.is_alphanumeric() && c != '_');
    for metric in words.filter(|word| word.starts_with("sendoff_")) {
        assert!(
            text.contains(&format!("\n{metric}{{")),
            "an alert uses {metric}, which is not in {text}"
        );
    }
}

#[tokio::test]
async fn a_taken_port_or_a_bad_address_stops_the_command() {
    let (stack, taken) = (Stack::start().await, Receiver::start().await.unwrap());
    for (address, code, words) in
        [(&*taken.url(), 1, "cannot listen on"), ("127.0.0.1", 2, "not an address")]
    {
        let output = stack.command(&["relay", "--listen", address]).output().unwrap();
        assert_eq!(output.status.code(), Some(code));
        assert!(String::from_utf8_lossy(&output.stderr).contains(words));
    }
}
