//! Which jobs count as finished, and so are left out of a recovery.

use sendoff_testbed::{BullMq, Worker};

use super::scene::{deliver, flush, recovered, start, unfinished, with_bullmq};
use crate::stack::{BRISK, Stack, numbers};

const REMOVED: &str = r#"{"removeOnComplete": true}"#;

async fn only_jobs_that_may_still_run_are_resent(version: BullMq) {
    let (stack, _relay) = start().await;
    deliver(&stack, 1..=1, REMOVED).await;
    deliver(&stack, 2..=3, "null").await;
    deliver(&stack, 4..=4, r#"{"attempts": 3, "backoff": 3600000}"#).await;
    deliver(&stack, 5..=7, "null").await;
    let work = "await (await take()).moveToCompleted('removed', 't', false);
        await (await take()).moveToCompleted('kept', 't', false);
        await (await take()).moveToFailed(new Error('for good'), 't', false);
        await (await take()).moveToFailed(new Error('for now'), 't', false);
        await take();
        await (await queue.getWaiting()).find((job) => job.data.n === 6).remove();
        return queue.getJobCounts('completed', 'failed', 'delayed', 'active');";
    let counts = with_bullmq(&stack, version, work).await;
    assert_eq!(counts, serde_json::json!({"completed": 1, "failed": 1, "delayed": 1, "active": 1}));
    unfinished(&stack, 3).await;

    flush(&stack).await;
    assert_eq!(recovered(&stack, 1).await, [(3, 0)]);
    assert_eq!(stack.waiting("orders").await, [4, 5, 7]);
}

#[tokio::test]
async fn active_and_retrying_jobs_are_resent_and_ended_ones_are_not_in_bullmq_5() {
    only_jobs_that_may_still_run_are_resent(BullMq::V5).await;
}

#[tokio::test]
async fn active_and_retrying_jobs_are_resent_and_ended_ones_are_not_in_bullmq_6() {
    only_jobs_that_may_still_run_are_resent(BullMq::V6).await;
}

#[tokio::test]
async fn drained_and_obliterated_jobs_are_not_resent() {
    let (stack, _relay) = start().await;
    for clear in ["await queue.drain()", "await queue.obliterate()"] {
        deliver(&stack, 1..=15, "null").await;
        with_bullmq(&stack, BullMq::V6, clear).await;
        stack.all_seen_finished().await;
    }
    deliver(&stack, 16..=17, "null").await;
    flush(&stack).await;
    assert_eq!(recovered(&stack, 1).await, [(2, 0)]);
    assert_eq!(stack.waiting("orders").await, [16, 17]);
}

#[tokio::test]
async fn a_missing_job_is_not_finished_where_redis_may_evict_it() {
    let stack = Stack::with_config(BRISK).await;
    stack.ask::<()>(&["CONFIG", "SET", "maxmemory-policy", "allkeys-lru"]).await;
    let relay = stack.relay();
    relay.wait_for_stderr("maxmemory-policy allkeys-lru").await.unwrap();
    deliver(&stack, 1..=1, REMOVED).await;
    deliver(&stack, 2..=2, "null").await;
    // The look that finds the second finished finds the first missing.
    let worker = Worker::start(BullMq::V6, &stack.redis.url(), "orders").await.unwrap();
    stack.until("not exists (select from sendoff.unfinished where 2 = any(ids))").await;
    worker.stop().await.unwrap();

    flush(&stack).await;
    assert_eq!(recovered(&stack, 1).await, [(1, 0)]);
    assert_eq!(stack.waiting("orders").await, [1]);
}

#[tokio::test]
async fn finished_jobs_are_found_among_thousands_of_unfinished_ones() {
    const LATER: &str = r#"{"delay": 3600000}"#;
    let stack = Stack::with_config(BRISK).await;
    let _relay = stack.relay();
    deliver(&stack, 1..=1600, LATER).await;
    deliver(&stack, 1601..=2800, REMOVED).await;
    deliver(&stack, 2801..=4000, LATER).await;
    let url = stack.redis.url();
    let worker = Worker::builder(BullMq::V6, &url, "orders").concurrency(20).start().await.unwrap();
    worker.wait_for(1200).await.unwrap();
    deliver(&stack, 4001..=4020, "null").await;
    unfinished(&stack, 2800).await;
    worker.stop().await.unwrap();

    let left = "select array_agg(id::int order by id) from sendoff.unfinished, unnest(ids) as id";
    let delayed = [numbers(1..=1600), numbers(2801..=4000)].concat();
    assert!(stack.value::<Vec<i32>>(left).await == delayed);
}
