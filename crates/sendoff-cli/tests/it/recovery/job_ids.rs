//! Recovery of jobs whose id was reused, or that took part in deduplication.

use sendoff_testbed::{BullMq, Worker};

use super::scene::{blind_the_sweep, deliver, flush, recovered, scored, start, with_bullmq};
use crate::stack::{Stack, ran};

const REUSED: &str = r#"{"jobId": "report", "removeOnComplete": true}"#;
const DEBOUNCED: &str = r#"{"delay": 3600000,
    "deduplication": {"id": "d", "ttl": 3600000, "extend": true, "replace": true}}"#;

async fn complete_one(stack: &Stack) {
    with_bullmq(stack, BullMq::V6, "await (await take()).moveToCompleted(0, 't', false)").await;
}

async fn run_all(stack: &Stack) -> Vec<i32> {
    let worker = Worker::start(BullMq::V6, &stack.redis.url(), "orders").await.unwrap();
    stack.all_seen_finished().await;
    ran(&worker.stop().await.unwrap())
}

async fn delayed(stack: &Stack) -> Vec<i64> {
    scored(stack, "delayed").await.iter().map(|(n, _)| *n).collect()
}

#[tokio::test]
async fn of_two_jobs_with_one_id_only_the_later_is_resent() {
    let (mut stack, _relay) = start().await;
    blind_the_sweep(&stack).await;
    deliver(&stack, 1..=1, REUSED).await;
    complete_one(&stack).await;
    deliver(&stack, 2..=2, REUSED).await;
    stack.redis.restart().await.unwrap();
    assert_eq!(recovered(&stack, 1).await, [(1, 1)]);
    assert_eq!(run_all(&stack).await, [2]);
}

#[tokio::test]
async fn a_late_commit_that_reused_an_id_is_not_taken_for_the_earlier_job() {
    let (mut stack, mut relay) = start().await;
    blind_the_sweep(&stack).await;
    let late = stack.postgres.client().await.unwrap();
    late.batch_execute("begin").await.unwrap();
    crate::stack::send(&late, "orders", 2..=2, REUSED).await;
    deliver(&stack, 1..=1, REUSED).await;
    complete_one(&stack).await;
    late.batch_execute("commit").await.unwrap();
    stack.drained().await;
    relay.terminate().await.unwrap();

    // As when both batches waited for one slow commit, or were marked from a receipt.
    let mark_as_one = "update sendoff.messages set batch = (select max(batch) from sendoff.messages);
        delete from sendoff.unfinished;
        insert into sendoff.unfinished select queue, fence, batch, array_agg(id) from sendoff.messages group by 1, 2, 3";
    stack.sql(mark_as_one).await;
    stack.redis.restart().await.unwrap();
    let _relay = stack.relay();
    recovered(&stack, 1).await;
    assert!(run_all(&stack).await.contains(&2));
}

#[tokio::test]
async fn a_job_whose_id_an_old_snapshot_gives_to_an_earlier_one_is_renamed() {
    let (mut stack, _relay) = start().await;
    deliver(&stack, 1..=1, REUSED).await;
    stack.ask::<()>(&["SAVE"]).await;
    complete_one(&stack).await;
    deliver(&stack, 2..=2, REUSED).await;
    for count in 1..=2 {
        stack.redis.restart().await.unwrap();
        assert_eq!(recovered(&stack, count).await, vec![(1, 0); count]);
        let renamed = "select job_id = 'outbox-2-' || suffix from sendoff.messages where id = 2";
        assert!(stack.value::<bool>(renamed).await);
    }
    assert_eq!(run_all(&stack).await, [1, 2]);
}

#[tokio::test]
async fn a_deduplicated_message_is_not_resent_and_a_resent_job_still_deduplicates() {
    let (stack, _relay) = start().await;
    let by_rule = r#"{"deduplication": {"id": "d"}}"#;
    deliver(&stack, 1..=2, by_rule).await;
    deliver(&stack, 3..=4, REUSED).await;
    flush(&stack).await;
    assert_eq!(recovered(&stack, 1).await, [(2, 0)]);
    deliver(&stack, 5..=5, by_rule).await;
    assert_eq!(stack.waiting("orders").await, [1, 3]);
    assert_eq!(stack.count("deduplicated").await, 3);
}

#[tokio::test]
async fn resent_jobs_are_not_deduplicated_against_each_other() {
    let (stack, _relay) = start().await;
    for n in 1..=3 {
        deliver(&stack, n..=n, r#"{"deduplication": {"id": "d", "ttl": 3600000}}"#).await;
        with_bullmq(&stack, BullMq::V6, "await queue.removeDeduplicationKey('d')").await;
    }
    flush(&stack).await;
    assert_eq!(recovered(&stack, 1).await, [(3, 0)]);
    assert_eq!(stack.waiting("orders").await, [1, 2, 3]);
}

#[tokio::test]
async fn a_replaced_job_does_not_come_back() {
    let (mut stack, _relay) = start().await;
    blind_the_sweep(&stack).await;
    deliver(&stack, 1..=1, DEBOUNCED).await;
    deliver(&stack, 2..=4, DEBOUNCED).await;
    stack.redis.restart().await.unwrap();
    assert_eq!(recovered(&stack, 1).await, [(1, 3)]);
    assert_eq!(delayed(&stack).await, [4]);
    deliver(&stack, 5..=5, DEBOUNCED).await;
    assert_eq!(delayed(&stack).await, [5]);
}

#[tokio::test]
async fn a_replaced_job_in_an_old_snapshot_is_replaced_again() {
    let (mut stack, _relay) = start().await;
    deliver(&stack, 1..=1, DEBOUNCED).await;
    stack.ask::<()>(&["SAVE"]).await;
    deliver(&stack, 2..=2, DEBOUNCED).await;
    stack.redis.restart().await.unwrap();
    assert_eq!(recovered(&stack, 1).await, [(1, 0)]);
    assert_eq!(delayed(&stack).await, [2]);
}
