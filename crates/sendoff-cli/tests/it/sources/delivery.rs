use sendoff_testbed::{Proxy, eventually};

use super::{connect, list, sendoff, shard};
use crate::stack::{BRISK, Stack, numbers, send};

/// Waits for `count` jobs, and parts those numbered up to 1000 from the others.
async fn arrived(stack: &Stack, queue: &str, count: usize) -> (Vec<i32>, Vec<i32>) {
    eventually("the jobs arrive", async || stack.waiting(queue).await.len() >= count).await;
    stack.waiting(queue).await.into_iter().partition(|n| *n <= 1000)
}

#[tokio::test]
async fn two_databases_with_the_same_row_ids_feed_one_queue_each_in_order() {
    let mut stack = Stack::with_config("[relay]\nbatch_size = 20\n").await;
    let (eu, port) = (shard(&stack, "eu").await, stack.postgres.port());
    list(&mut stack, "eu", port);
    stack.send("orders", 1..=300, "null").await;
    send(&eu, "orders", 1001..=1300, "null").await;
    let mut relay = stack.relay();
    assert_eq!(arrived(&stack, "orders", 600).await, (numbers(1..=300), numbers(1001..=1300)));

    assert!(relay.terminate().await.unwrap().success());
    let log = relay.stderr();
    for name in ["default", "eu"] {
        assert!(log.contains(&format!("source{{name={name}}}: delivering queue")), "{log}");
        assert!(log.contains(&format!("source{{name={name}}}: stopped, and handed")), "{log}");
    }
    assert!(!log.contains("WARN"), "{log}");
}

#[tokio::test]
async fn a_source_that_hangs_with_batches_in_hand_holds_up_no_other_and_catches_up() {
    // No deadline ends the hang, so only a share of its own lets the other source go on.
    let mut stack = Stack::with_config("[relay]\nbatch_size = 5\ntimeout = '1h'\n").await;
    let (eu, port) = (shard(&stack, "eu").await, stack.postgres.port());
    list(&mut stack, "eu", port);
    let queues = ["a", "b", "c", "d", "e", "f", "g", "orders"];
    for queue in queues {
        send(&eu, queue, 1001..=1050, "null").await;
    }
    eu.batch_execute("begin; lock sendoff.messages in share mode").await.unwrap();
    let _relay = stack.relay();
    stack.until("select count(*) >= 4 from pg_locks where not granted").await;

    stack.send("orders", 1..=50, "null").await;
    stack.drained().await;
    eu.batch_execute("commit").await.unwrap();
    assert_eq!(arrived(&stack, "orders", 100).await, (numbers(1..=50), numbers(1001..=1050)));
}

#[tokio::test]
async fn sources_that_start_frozen_down_or_unfit_stop_no_other_and_catch_up() {
    let mut stack = Stack::with_config(BRISK).await;
    let port = stack.postgres.port();
    let (silent, closed) = (Proxy::start(port).await.unwrap(), Proxy::start(port).await.unwrap());
    silent.hold_requests(true);
    closed.refuse(true);
    for (name, proxy) in [("frozen", &silent), ("down", &closed)] {
        send(&shard(&stack, name).await, name, 1..=3, "null").await;
        list(&mut stack, name, proxy.port());
    }
    list(&mut stack, "fresh", port);
    stack.send("orders", 1..=3, "null").await;
    let relay = stack.relay();
    stack.drained().await;
    relay.wait_for_stderr("source{name=down}: waiting for PostgreSQL").await.unwrap();
    relay.wait_for_stderr("\"fresh\" does not exist").await.unwrap();
    stack.sql("create database fresh").await;
    relay.wait_for_stderr("no Sendoff schema; run `sendoff migrate`").await.unwrap();

    silent.hold_requests(false);
    closed.refuse(false);
    assert_eq!(sendoff(&stack, &["migrate"]).await.0, 0);
    send(&connect(&stack, "fresh").await, "fresh", 1..=3, "null").await;
    for queue in ["frozen", "down", "fresh"] {
        assert_eq!(arrived(&stack, queue, 3).await.0, [1, 2, 3]);
    }
}

#[tokio::test]
async fn a_database_that_is_listed_twice_is_reported_and_delivered_once() {
    let mut stack = Stack::with_config("[relay]\nbatch_size = 20\n").await;
    stack.config += &format!("[sources.again]\ndatabase_url = '{}'", stack.postgres.url());
    stack.send("orders", 1..=300, "null").await;
    let relay = stack.relay();
    relay.wait_for_stderr("have the same source id").await.unwrap();
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=300));
}

#[tokio::test]
async fn shards_with_one_source_id_are_reported_and_lose_nothing_once_one_is_renewed() {
    let mut stack = Stack::with_config(BRISK).await;
    let (copy, port) = (shard(&stack, "twin").await, stack.postgres.port());
    let id: String = stack.value("select source_id::text from sendoff.settings").await;
    copy.batch_execute(&format!("update sendoff.settings set source_id = '{id}'")).await.unwrap();
    list(&mut stack, "twin", port);
    let relay = stack.relay();
    relay.wait_for_stderr("run `sendoff source renew --source`").await.unwrap();

    assert_eq!(sendoff(&stack, &["source", "renew", "--source", "twin"]).await.0, 0);
    assert_eq!(stack.value::<String>("select source_id::text from sendoff.settings").await, id);
    stack.send("orders", 1..=50, "null").await;
    send(&copy, "orders", 1001..=1050, "null").await;
    assert_eq!(arrived(&stack, "orders", 100).await, (numbers(1..=50), numbers(1001..=1050)));
}
