//! Redis answers, but stops taking writes in the middle of a drain.

use sendoff_testbed::{Postgres, Proxy, Redis, eventually};

use super::interruption::{BlockedMark, PATIENT, in_mid_drain};
use crate::stack::{Stack, numbers};

async fn assert_only_confirmed_are_marked(stack: &Stack, mark: BlockedMark, code: &str) {
    mark.release().await;
    stack.stalled("orders", code).await;
    let untouched = "select count(*) from sendoff.messages \
                     where id > 40 and state = 'pending' and attempts = 0 and last_error is null";
    assert_eq!((stack.count("delivered").await, stack.value::<i64>(untouched).await), (40, 160));
}

/// Each of these jobs has its hash, its place, its two events and its count, and no other has any.
async fn assert_whole_jobs(stack: &Stack, count: i32) {
    assert_eq!(stack.waiting("orders").await, numbers(1..=count));
    let hashes: Vec<String> = stack.ask(&["KEYS", "bull:orders:outbox-*"]).await;
    let events: i32 = stack.ask(&["XLEN", "bull:orders:events"]).await;
    let counter: i32 = stack.ask(&["GET", "bull:orders:id"]).await;
    assert_eq!((hashes.len() as i32, events, counter), (count, 2 * count, count));
}

async fn assert_the_rest_arrive(stack: &Stack) {
    stack.drained().await;
    assert_whole_jobs(stack, 200).await;
    assert_eq!(stack.value::<i32>("select max(attempts) from sendoff.messages").await, 1);
}

#[tokio::test]
async fn a_redis_out_of_memory_costs_no_message_and_no_attempt() {
    let stack = Stack::with_config(PATIENT).await;
    let (_relay, mark) = in_mid_drain(&stack).await;
    stack.ask::<()>(&["CONFIG", "SET", "maxmemory", "1"]).await;
    assert_only_confirmed_are_marked(&stack, mark, "OOM").await;
    assert_whole_jobs(&stack, 40).await;

    stack.ask::<()>(&["CONFIG", "SET", "maxmemory", "0"]).await;
    assert_the_rest_arrive(&stack).await;
}

#[tokio::test]
async fn a_read_only_redis_costs_no_message_and_no_attempt() {
    let stack = Stack::with_config(PATIENT).await;
    let (_relay, mark) = in_mid_drain(&stack).await;
    // A primary that never answers, so that the replica keeps its data.
    let primary = Proxy::start(stack.redis.port()).await.unwrap();
    primary.refuse(true);
    stack.ask::<()>(&["REPLICAOF", "127.0.0.1", &primary.port().to_string()]).await;
    assert_only_confirmed_are_marked(&stack, mark, "READONLY").await;
    assert_whole_jobs(&stack, 40).await;

    stack.ask::<()>(&["REPLICAOF", "NO", "ONE"]).await;
    assert_the_rest_arrive(&stack).await;
}

#[tokio::test]
async fn a_loading_redis_costs_no_message_and_no_attempt() {
    let redis = Redis::builder()
        .args(["--enable-debug-command", "local", "--key-load-delay", "2000"])
        .args(["--loading-process-events-interval-bytes", "1024"]);
    let (postgres, redis) = tokio::join!(Postgres::start(), redis.start());
    let mut stack = Stack::on(postgres.unwrap(), redis.unwrap()).await;
    PATIENT.clone_into(&mut stack.config);
    let (_relay, mark) = in_mid_drain(&stack).await;

    // At that delay, loading these keys lasts until the test lifts it.
    stack.ask::<()>(&["DEBUG", "POPULATE", "40000"]).await;
    tokio::join!(stack.ask::<()>(&["DEBUG", "RELOAD"]), async {
        eventually("loading", async || {
            stack.ask::<String>(&["INFO", "persistence"]).await.contains("\nloading:1")
        })
        .await;
        assert_only_confirmed_are_marked(&stack, mark, "LOADING").await;
        stack.ask::<()>(&["CONFIG", "SET", "key-load-delay", "0"]).await;
    });
    assert_the_rest_arrive(&stack).await;
}
