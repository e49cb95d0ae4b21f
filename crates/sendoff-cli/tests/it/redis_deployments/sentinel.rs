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
