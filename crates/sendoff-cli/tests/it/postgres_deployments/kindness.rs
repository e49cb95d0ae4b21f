//! The relay and `send` keep out of the application's way.

use sendoff_testbed::{Proxy, eventually};

use super::progress::{asleep, block_mark, heartbeats, mark_is_blocked};
use crate::stack::{Stack, numbers, send};

const PATIENT: &str = "[relay]\nlease = '2s'\ntimeout = '2m'";

#[tokio::test]
async fn no_transaction_is_open_while_redis_hangs() {
    let stack = Stack::with_config(PATIENT).await;
    let redis = Proxy::start(stack.redis.port()).await.unwrap();
    let _relay = stack.relay_with(&["--redis-url", &format!("redis://127.0.0.1:{}", redis.port())]);
    stack.send("orders", 1..=5, "null").await;
    stack.drained().await;
    redis.drop_replies(true);
    stack.send("orders", 6..=10, "null").await;
    eventually("the call", async || stack.waiting("orders").await.len() == 10).await;

    let hung: String = stack.value("select clock_timestamp()::text").await;
    heartbeats(&stack, 3).await;
    let older = format!("application_name = 'sendoff' and xact_start < '{hung}'");
    stack.until(&format!("not exists (select from pg_stat_activity where {older})")).await;
    assert_eq!(stack.count("pending").await, 5);
    // Nor did the server have to end one.
    assert!(!stack.postgres.log().contains("idle-in-transaction"));

    redis.drop_replies(false);
    redis.cut();
    stack.drained().await;
    assert_eq!(stack.waiting("orders").await, numbers(1..=10));
}

#[tokio::test]
async fn writers_wait_neither_for_each_other_nor_for_the_relay() {
    let stack = Stack::with_config(PATIENT).await;
    stack.send("orders", 1..=1, "null").await;
    // The relay now stands in mid-transaction, with its lease row and every bell locked.
    let blocker = block_mark(&stack, 1).await;
    let _relay = stack.relay();
    mark_is_blocked(&stack).await;
    asleep(&stack).await;

    let mut writers = Vec::new();
    for n in 2..=9 {
        let writer = stack.postgres.client().await.unwrap();
        writer.batch_execute("set lock_timeout = '10s'; begin").await.unwrap();
        send(&writer, "orders", n..=n, "null").await;
        send(&writer, "brand-new", n..=n, "null").await;
        writers.push(writer);
    }
    for writer in writers.iter().rev() {
        writer.batch_execute("commit").await.unwrap();
    }

    drop(blocker);
    stack.drained().await;
    for (queue, first) in [("orders", 1), ("brand-new", 2)] {
        // Transactions that overlap have no order.
        let mut arrived = stack.waiting(queue).await;
        arrived.sort_unstable();
        assert_eq!(arrived, numbers(first..=9));
    }
}

#[tokio::test]
async fn a_transaction_that_sends_to_2_000_queues_takes_a_few_locks() {
    let stack = Stack::start().await;
    let send_and_count_locks = async || {
        stack.sql("begin").await;
        stack
            .sql(r#"select count(sendoff.send('q' || n, 'test', '{"n": 1}')) from generate_series(1, 2000) as n"#)
            .await;
        stack.value::<i64>("select count(*) from pg_locks where pid = pg_backend_pid()").await
    };
    // PostgreSQL plans for 64 a transaction. `send` locks differently when a relay sleeps.
    assert!(send_and_count_locks().await < 64);
    stack.sql("rollback").await;
    let _relay = stack.relay_with(&["--only", "q1,q2000"]);
    asleep(&stack).await;
    assert!(send_and_count_locks().await < 64);
    stack.sql("commit").await;

    for queue in ["q1", "q2000"] {
        eventually(queue, async || stack.waiting(queue).await == [1]).await;
    }
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_backlog_of_the_largest_payloads_is_not_held_in_memory() {
    let stack = Stack::with_config(PATIENT).await;
    let payload = "to_json(repeat('x', 1048574))";
    stack.sql(&format!("select sendoff.send('q' || n % 20, 'test', {payload}) from generate_series(1, 200) as n")).await;
    let relay = stack.relay();
    stack.drained().await;
    assert_eq!(stack.count("delivered").await, 200);

    let status = std::fs::read_to_string(format!("/proc/{}/status", relay.pid())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    let kib: u64 = peak.trim_end_matches("kB").trim().parse().unwrap();
    assert!(kib < 100 * 1024, "{peak}");
}
