//! BullMQ's rules for job ids, defaults and Redis.

use sendoff_testbed::{BullMq, Worker};
use serde_json::json;

use super::{for_both_versions, on_queue};
use crate::stack::Stack;

for_both_versions!(
    job_ids_are_refused_and_accepted_as_in_bullmq,
    defaults_come_from_job_options_and_not_from_the_applications_queue,
);

async fn job_ids_are_refused_and_accepted_as_in_bullmq(version: BullMq) {
    let stack = Stack::start().await;
    let sql =
        "select sendoff.send('q', 'test', '{}', options => jsonb_build_object('jobId', $1::text))";
    for id in ["a:b", "123", "meta", "wait"] {
        let error = stack.client.query(sql, &[&id]).await.unwrap_err();
        assert!(error.as_db_error().unwrap().message().contains("jobId"), "{error:?}");
    }
    for id in ["a:b:c", "00123"] {
        stack.client.query(sql, &[&id]).await.unwrap();
    }
    let _relay = stack.relay();
    let worker = Worker::start(version, &stack.redis.url(), "q").await.unwrap();
    let ids: Vec<_> = worker.wait_for(2).await.unwrap().into_iter().map(|job| job.id).collect();
    assert_eq!(ids, ["a:b:c", "00123"]);

    let add = "return Promise.all(['a:b', '123', 'a:b:c', '00123'].map((jobId) => \
               queue.add('test', {}, { jobId }).then(() => true, () => false)))";
    assert_eq!(on_queue(&stack, version, add).await, json!([false, false, true, true]));
}

async fn defaults_come_from_job_options_and_not_from_the_applications_queue(version: BullMq) {
    let stack = Stack::with_config("[queues.q]\njob_options = { attempts = 5 }").await;
    let application = "const defaultJobOptions = { attempts: 9, keepLogs: 9 }; \
        await new bullmq.Queue('q', { connection, defaultJobOptions }).add('test', {})";
    on_queue(&stack, version, application).await;
    let _relay = stack.relay();
    stack.send("q", 1..=1, "{}").await;
    stack.send("q", 2..=2, r#"{"attempts": 2}"#).await;
    let worker = Worker::start(version, &stack.redis.url(), "q").await.unwrap();
    let jobs = worker.wait_for(3).await.unwrap();
    let seen: Vec<_> =
        jobs.iter().map(|job| [&job.opts["attempts"], &job.opts["keepLogs"]]).collect();
    assert_eq!(json!(seen), json!([[9, 9], [5, null], [2, null]]));
}

#[tokio::test]
async fn a_policy_that_evicts_gets_a_warning_at_start_up() {
    let stack = Stack::start().await;
    stack.ask::<()>(&["CONFIG", "SET", "maxmemory-policy", "allkeys-lru"]).await;
    let relay = stack.relay();
    relay.wait_for_stderr("maxmemory-policy allkeys-lru").await.unwrap();
    relay.wait_for_stderr("set it to noeviction").await.unwrap();
}

#[tokio::test]
async fn a_job_id_whose_key_is_not_a_hash_is_one_dead_letter() {
    let stack = Stack::start().await;
    stack.ask::<()>(&["SET", "bull:q:taken", "stranger"]).await;
    stack.send("q", 1..=2, "{}").await;
    stack.send("q", 3..=3, r#"{"jobId": "taken"}"#).await;
    stack.send("q", 4..=5, "{}").await;
    let _relay = stack.relay();
    stack.drained().await;
    assert_eq!(stack.waiting("q").await, [1, 2, 4, 5]);
    let reason: String =
        stack.value("select last_error from sendoff.messages where state = 'dead'").await;
    assert!(reason.contains("bull:q:taken is a string"), "{reason}");
    assert_eq!(stack.ask::<String>(&["GET", "bull:q:taken"]).await, "stranger");
}

#[tokio::test]
async fn a_deduplication_key_that_outlived_its_job_swallows_nothing() {
    let stack = Stack::start().await;
    on_queue(&stack, BullMq::V5, "while (!(await queue.getVersion()));").await;
    stack.ask::<()>(&["SET", "bull:q:de:d", "gone"]).await;
    stack.send("q", 1..=2, r#"{"deduplication": {"id": "d"}}"#).await;
    let _relay = stack.relay();
    stack.drained().await;
    assert_eq!(stack.waiting("q").await, [1]);
}

#[tokio::test]
async fn a_deduplication_window_counts_from_delivery() {
    let stack = Stack::start().await;
    let options = r#"{"deduplication": {"id": "d", "ttl": 3600000}}"#;
    stack.send("q", 1..=1, options).await;
    stack.sql("update sendoff.messages set created_at = created_at - interval '2 hours'").await;
    stack.send("q", 2..=2, options).await;
    let _relay = stack.relay();
    stack.drained().await;
    assert_eq!(stack.waiting("q").await, [1]);
    assert_eq!(stack.count("deduplicated").await, 1);
}
