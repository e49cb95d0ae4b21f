//! A primary, its replica and three sentinels.

use sendoff_testbed::{Process, Sentinels};

use super::holds_in_order;
use crate::stack::{BRISK, Stack, numbers, waiting};

/// A relay whose first 100 messages have reached both nodes.
async fn running(config: &str) -> (Stack, Sentinels, Process) {
    let (stack, sentinels) = tokio::join!(Stack::with_config(config), Sentinels::start());
    let sentinels = sentinels.unwrap();
    let relay = stack.relay_with(&["--redis-url", &sentinels.url()]);
    stack.send("orders", 1..=100, "{}").await;
    stack.drained().await;
    sentinels.replicated(0).await.unwrap();
    (stack, sentinels, relay)
}

#[tokio::test]
async fn a_frozen_primary_is_left_as_soon_as_its_replica_is_promoted() {
    // Longer than the test's patience, so only the sentinels' word can end the call.
    let (stack, sentinels, relay) = running("[relay]\nlease = '10m'\ntimeout = '5m'").await;
    sentinels.nodes[0].freeze().unwrap();
    stack.send("orders", 101..=3000, "{}").await;
    holds_in_order(&sentinels.nodes[1], "bull:orders", 3000).await;
    stack.drained().await;
    relay.wait_for_stderr("has moved from").await.unwrap();
}

#[tokio::test]
async fn jobs_that_a_promoted_replica_never_got_come_back_while_the_old_primary_still_answers() {
    let (stack, sentinels, _relay) = running(BRISK).await;
    sentinels.cut_replica_off().await.unwrap();
    stack.send("orders", 101..=500, "{}").await;
    stack.drained().await;
    assert_eq!(waiting(&sentinels.nodes[1], "bull:orders").await, numbers(1..=100));

    // The sentinels cannot demote it, so it goes on taking writes.
    let old = &sentinels.nodes[0];
    old.ask::<()>(&["ACL", "SETUSER", "default", "-replicaof", "-slaveof"]).await.unwrap();
    sentinels.sentinels[2].ask::<()>(&["SENTINEL", "FAILOVER", Sentinels::NAME]).await.unwrap();
    holds_in_order(&sentinels.nodes[1], "bull:orders", 500).await;
    stack.send("orders", 501..=600, "{}").await;
    holds_in_order(&sentinels.nodes[1], "bull:orders", 600).await;
    assert!(old.ask::<String>(&["INFO", "replication"]).await.unwrap().contains("role:master"));
}

#[tokio::test]
async fn frozen_and_dead_sentinels_hold_nothing_up() {
    let (stack, mut sentinels, mut first) = running("[relay]\ntimeout = '5m'").await;
    first.terminate().await.unwrap();
    sentinels.sentinels[0].freeze().unwrap();
    sentinels.sentinels[1].kill().await.unwrap();
    let _second = stack.relay_with(&["--redis-url", &sentinels.url()]);
    stack.send("orders", 101..=200, "{}").await;
    holds_in_order(&sentinels.nodes[0], "bull:orders", 200).await;

    sentinels.sentinels[2].kill().await.unwrap();
    stack.send("orders", 201..=300, "{}").await;
    holds_in_order(&sentinels.nodes[0], "bull:orders", 300).await;
}

#[tokio::test]
async fn a_url_that_finds_no_primary_is_told_why() {
    let (stack, sentinels) = tokio::join!(Stack::with_config(BRISK), Sentinels::start());
    let sentinels = sentinels.unwrap();
    let [open, locked, frozen] = [0, 1, 2].map(|index| sentinels.sentinels[index].port());
    let lock = "ACL SETUSER watch on >hunter2 +sentinel|master +sentinel|get-master-addr-by-name";
    sentinels.sentinels[1].ask::<()>(&Vec::from_iter(lock.split(' '))).await.unwrap();
    sentinels.sentinels[1].ask::<()>(&["ACL", "SETUSER", "default", "off"]).await.unwrap();
    sentinels.sentinels[2].freeze().unwrap();
    let node = sentinels.nodes[0].port();
    for (url, cause) in [
        (format!("redis://127.0.0.1:{open}"), "it is a sentinel"),
        (format!("redis+sentinel://127.0.0.1:{open}/other"), "no primary of this name"),
        (format!("redis+sentinel://127.0.0.1:{node}/jobs"), "it is not a sentinel"),
        (format!("redis+sentinel://127.0.0.1:{locked}/jobs"), "sentinel_password"),
        (format!("redis+sentinel://127.0.0.1:{frozen}/jobs"), "no answer within 2s"),
    ] {
        stack.relay_with(&["--redis-url", &url]).wait_for_stderr(cause).await.unwrap();
    }
    let login = "sentinel_username=watch&sentinel_password=hunter2";
    let url = format!("redis+sentinel://127.0.0.1:{locked}/jobs?{login}");
    let _relay = stack.relay_with(&["--redis-url", &url]);
    stack.send("orders", 1..=10, "{}").await;
    holds_in_order(&sentinels.nodes[0], "bull:orders", 10).await;
}
