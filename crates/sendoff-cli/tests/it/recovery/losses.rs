//! The ways in which Redis loses writes, and what the resent jobs look like.

use sendoff_testbed::{BullMq, Proxy, Redis, Worker, eventually};

use super::scene::{SMALL_BATCHES, deliver, flush, recovered, recoveries, scored, start};
use crate::stack::{Stack, ask, numbers, ran, waiting};

#[tokio::test]
async fn an_idle_queue_is_resent_in_order_after_each_loss_and_says_so() {
    let (mut stack, relay) = start().await;
    deliver(&stack, 1..=35, "null").await;
    stack.redis.restart().await.unwrap();
    recovered(&stack, 1).await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=35));
    relay
        .wait_for_stderr(r#"sending them again queue="orders" resent=35 superseded=0"#)
        .await
        .unwrap();

    deliver(&stack, 36..=40, "null").await;
    flush(&stack).await;
    assert_eq!(recovered(&stack, 2).await, [(35, 0), (40, 0)]);
    let worker = Worker::start(BullMq::V6, &stack.redis.url(), "orders").await.unwrap();
    stack.all_seen_finished().await;
    assert_eq!(ran(&worker.stop().await.unwrap()), numbers(1..=40));
}

#[tokio::test]
async fn lost_jobs_go_before_a_message_sent_after_the_loss() {
    let (stack, _relay) = start().await;
    deliver(&stack, 1..=25, "null").await;
    flush(&stack).await;
    deliver(&stack, 26..=30, "null").await;
    assert_eq!(recovered(&stack, 1).await, [(25, 0)]);
    assert_eq!(stack.waiting("orders").await, numbers(1..=30));
}

#[tokio::test]
async fn an_old_snapshot_gets_only_what_it_lacks_each_time() {
    let (mut stack, _relay) = start().await;
    deliver(&stack, 1..=25, "null").await;
    stack.ask::<()>(&["SAVE"]).await;
    deliver(&stack, 26..=60, "null").await;
    for count in 1..=2 {
        stack.redis.restart().await.unwrap();
        assert_eq!(recovered(&stack, count).await, vec![(35, 0); count]);
        assert_eq!(stack.waiting("orders").await, numbers(1..=60));
    }
}

#[tokio::test]
async fn a_promoted_replica_that_was_cut_off_gets_what_it_missed() {
    let (mut stack, _relay) = start().await;
    stack.ask::<()>(&["CONFIG", "SET", "repl-diskless-sync-delay", "0"]).await;
    let (replica, link) = (Redis::start().await.unwrap(), Proxy::start(stack.redis.port()).await);
    let link = link.unwrap();
    ask::<()>(&replica, &["REPLICAOF", "127.0.0.1", &link.port().to_string()]).await;
    deliver(&stack, 1..=25, "null").await;
    eventually("the replica to catch up", async || {
        ask::<String>(&replica, &["INFO", "replication"]).await.contains("master_link_status:up")
            && waiting(&replica, "bull:orders").await.len() == 25
    })
    .await;
    link.refuse(true);
    link.cut();
    deliver(&stack, 26..=50, "null").await;

    stack.redis.kill().await.unwrap();
    ask::<()>(&replica, &["REPLICAOF", "NO", "ONE"]).await;
    ask::<()>(&replica, &["CONFIG", "SET", "port", &stack.redis.port().to_string()]).await;
    assert_eq!(recovered(&stack, 1).await, [(25, 0)]);
    assert_eq!(stack.waiting("orders").await, numbers(1..=50));
}

#[tokio::test]
async fn a_loss_while_no_relay_ran_is_made_good_by_the_next() {
    let (mut stack, mut relay) = start().await;
    deliver(&stack, 1..=15, "null").await;
    stack.ask::<()>(&["SAVE"]).await;
    deliver(&stack, 16..=30, "null").await;
    relay.terminate().await.unwrap();
    stack.redis.restart().await.unwrap();
    let mut relay = stack.relay();
    recovered(&stack, 1).await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=30));

    relay.kill().await.unwrap();
    flush(&stack).await;
    stack.send("orders", 31..=40, "null").await;
    let _relay = stack.relay();
    assert_eq!(recovered(&stack, 2).await, [(15, 0), (30, 0)]);
    assert_eq!(stack.waiting("orders").await, numbers(1..=40));
}

#[tokio::test]
async fn a_loss_in_mid_drain_keeps_every_message_and_the_order() {
    for from_snapshot in [false, true] {
        let mut stack = Stack::with_config(SMALL_BATCHES).await;
        stack.send("orders", 1..=300, "null").await;
        let (first, second) = (lock(&stack, 100).await, lock(&stack, 200).await);
        let _relay = stack.relay();
        // The snapshot's receipt lists batches that PostgreSQL has not marked.
        reached(&stack, 100).await;
        if from_snapshot {
            stack.ask::<()>(&["SAVE"]).await;
        }
        first.batch_execute("rollback").await.unwrap();
        reached(&stack, 200).await;
        stack.until("select count(*) > 150 from sendoff.messages where state = 'delivered'").await;
        stack.redis.restart().await.unwrap();
        second.batch_execute("rollback").await.unwrap();

        recovered(&stack, 1).await;
        assert_eq!(stack.waiting("orders").await, numbers(1..=300));
    }
}

/// Keeps this message from being marked, which stops the drain a few batches later.
async fn lock(stack: &Stack, id: i32) -> tokio_postgres::Client {
    let client = stack.postgres.client().await.unwrap();
    let lock = format!("begin; select from sendoff.messages where id = {id} for update");
    client.batch_execute(&lock).await.unwrap();
    client
}

async fn reached(stack: &Stack, count: usize) {
    eventually("the drain", async || stack.waiting("orders").await.len() >= count).await;
}

#[tokio::test]
async fn resent_jobs_keep_their_due_time_and_priority() {
    let (stack, _relay) = start().await;
    for (n, options) in (1..).zip([
        r#"{"delay": 7200000}"#,
        r#"{"delay": 3600000}"#,
        r#"{"priority": 9}"#,
        r#"{"priority": 2}"#,
        r#"{"priority": 9}"#,
    ]) {
        deliver(&stack, n..=n, options).await;
    }
    let before = (scored(&stack, "delayed").await, scored(&stack, "prioritized").await);
    assert_eq!((before.0.len(), before.1.len()), (2, 3));
    flush(&stack).await;
    assert_eq!(recovered(&stack, 1).await, [(5, 0)]);
    assert_eq!((scored(&stack, "delayed").await, scored(&stack, "prioritized").await), before);
}

#[tokio::test]
async fn resent_payloads_are_unchanged() {
    let payloads = [
        r#"{"b":9007199254740993, "a":1.10}"#,
        r#""\u0000""#,
        r#""\ud800""#,
        "[1,[],{}]",
        "null",
        "\"📦\"",
    ];
    let (stack, _relay) = start().await;
    for payload in payloads {
        let send =
            "select sendoff.send('orders', 'test', $1::text, options => '{\"attempts\": 2}')";
        stack.client.execute(send, &[&payload]).await.unwrap();
    }
    stack.drained().await;
    let ids: Vec<String> = stack.ask(&["LRANGE", "bull:orders:wait", "0", "-1"]).await;
    flush(&stack).await;
    assert_eq!(recovered(&stack, 1).await, [(6, 0)]);
    assert_eq!(ids.len(), payloads.len());
    for (id, payload) in ids.iter().rev().zip(payloads) {
        let data: String = stack.ask(&["HGET", &format!("bull:orders:{id}"), "data"]).await;
        assert_eq!(data, payload);
    }
}

#[tokio::test]
async fn with_recovery_off_a_loss_is_told_once_and_nothing_is_resent() {
    const WARNING: &str = r#"recovery is off, so none is sent again queue="orders" at_least=25"#;
    let stack =
        Stack::with_config(&format!("{SMALL_BATCHES}[queues.orders]\nrecovery = false")).await;
    let mut relay = stack.relay();
    deliver(&stack, 1..=25, "null").await;
    flush(&stack).await;
    deliver(&stack, 26..=27, "null").await;
    relay.wait_for_stderr(WARNING).await.unwrap();

    relay.terminate().await.unwrap();
    let relay = stack.relay();
    deliver(&stack, 28..=28, "null").await;
    assert!(!relay.stderr().contains("lost"), "{}", relay.stderr());
    assert_eq!(stack.waiting("orders").await, [26, 27, 28]);
    assert_eq!(recoveries(&stack).await, [(0, 0)]);
}

#[tokio::test]
async fn a_hundred_thousand_lost_jobs_all_come_back() {
    let stack = Stack::start().await;
    let fill = "insert into sendoff.messages (queue, topic, payload) \
                select 'orders', 'test', json_build_object('n', n) from generate_series(1, 100000) as n";
    stack.sql(fill).await;
    let _relay = stack.relay();
    // Asking Redis keeps the polling off a table of this size.
    let all_wait = async || stack.ask::<i64>(&["LLEN", "bull:orders:wait"]).await == 100_000;
    eventually("the drain", all_wait).await;
    stack.drained().await;
    flush(&stack).await;
    eventually("the recovery", all_wait).await;
    assert_eq!(recovered(&stack, 1).await, [(100_000, 0)]);
    assert!(stack.waiting("orders").await == numbers(1..=100_000));
}
