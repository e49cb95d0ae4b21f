//! What applications and operators do to a queue while the relay feeds it.

use sendoff_testbed::{BullMq, Worker};
use serde_json::json;

use super::{for_both_versions, on_queue};
use crate::stack::{Stack, numbers, ran};

for_both_versions!(
    a_pause_loses_nothing_and_runs_nothing_early,
    clearing_a_queue_leaves_the_receipt_and_delivery_goes_on,
    the_events_stream_is_trimmed_to_the_queues_max_len,
);

const NO_STALL: &str = "select stall is null from sendoff.queues where name = 'q'";

async fn a_pause_loses_nothing_and_runs_nothing_early(version: BullMq) {
    let stack = Stack::start().await;
    let _relay = stack.relay();
    stack.send("q", 1..=5, "{}").await;
    stack.drained().await;
    on_queue(&stack, version, "await queue.pause()").await;
    let worker = Worker::start(version, &stack.redis.url(), "q").await.unwrap();
    stack.send("q", 6..=10, "{}").await;
    stack.stalled("q", "paused").await;
    assert_eq!(stack.count("pending").await, 5);
    assert_eq!(worker.jobs().unwrap(), []);

    // Now the pauses fall among the sends.
    let toggle = "for (let turn = 0; turn < 20; turn++) { \
                    await queue.resume(); await new Promise((go) => setTimeout(go, 15)); \
                    await queue.pause(); await new Promise((go) => setTimeout(go, 5)); \
                  } await queue.resume(); await connection.set('toggled', 1)";
    let sending = async {
        let mut last = 10;
        while !stack.ask::<bool>(&["EXISTS", "toggled"]).await {
            last += 1;
            stack.send("q", last..=last, "{}").await;
            tokio::time::sleep(std::time::Duration::from_millis(5)).await;
        }
        last
    };
    let (_, last) = tokio::join!(on_queue(&stack, version, toggle), sending);
    worker.wait_for(last as usize).await.unwrap();
    stack.drained().await;
    stack.until(NO_STALL).await;
    assert_eq!(ran(&worker.stop().await.unwrap()), numbers(1..=last));
}

async fn clearing_a_queue_leaves_the_receipt_and_delivery_goes_on(version: BullMq) {
    let stack = Stack::start().await;
    let _relay = stack.relay();
    stack.send("q", 1..=3, "{}").await;
    stack.drained().await;
    stack.ask::<()>(&["HSET", "bull:q:orphan", "name", "test"]).await;
    let clear = "const [receipt] = await connection.keys('bull::sendoff:*'); \
                 const orphans = await queue.removeOrphanedJobs(); \
                 const waiting = await queue.getWaitingCount(); \
                 await queue.obliterate(); \
                 return [orphans, waiting, await connection.hexists(receipt, 'position')]";
    assert_eq!(on_queue(&stack, version, clear).await, json!([1, 3, 1]));

    stack.send("q", 4..=6, "{}").await;
    stack.drained().await;
    assert_eq!(stack.waiting("q").await, [4, 5, 6]);
    assert_eq!(stack.value::<i64>("select count(*) from sendoff.recoveries").await, 0);
}

async fn the_events_stream_is_trimmed_to_the_queues_max_len(version: BullMq) {
    let stack = Stack::start().await;
    let create = "const queue = new bullmq.Queue('q', { connection, streams: { events: { maxLen: 50 } } }); \
                  while (!(await queue.getVersion()));";
    sendoff_testbed::bullmq_eval(version, &stack.redis.url(), create).await.unwrap();
    let _relay = stack.relay();
    stack.send("q", 1..=1000, "{}").await;
    stack.drained().await;
    // Redis trims whole nodes, of 100 entries.
    let length: usize = stack.ask(&["XLEN", "bull:q:events"]).await;
    assert!((50..=150).contains(&length), "{length}");
}

#[tokio::test]
async fn a_queue_key_of_the_wrong_type_holds_the_queue_until_it_is_deleted() {
    let stack = Stack::start().await;
    let names = ["wait", "events", "marker", "delayed", "prioritized", "pc", "id", "meta"];
    for name in names {
        stack.ask::<()>(&["SADD", &format!("bull:{name}:{name}"), "stranger"]).await;
        stack.send(name, 1..=2, "{}").await;
        stack.send(name, 3..=3, r#"{"priority": 1}"#).await;
        stack.send(name, 4..=4, r#"{"delay": 60000}"#).await;
    }
    let _relay = stack.relay();
    for name in names {
        let key = format!("bull:{name}:{name}");
        stack.stalled(name, &format!("{key} is a set")).await;
        assert_eq!(stack.ask::<Vec<String>>(&["KEYS", &format!("bull:{name}:*")]).await, [key]);
    }
    assert_eq!(stack.count("pending").await, 4 * names.len() as i64);

    for name in names {
        stack.ask::<()>(&["DEL", &format!("bull:{name}:{name}")]).await;
    }
    stack.drained().await;
    stack.until("select bool_and(stall is null) from sendoff.queues").await;
    for name in names {
        assert_eq!(stack.waiting(name).await, [1, 2]);
        for set in ["prioritized", "delayed"] {
            assert_eq!(stack.ask::<i32>(&["ZCARD", &format!("bull:{name}:{set}")]).await, 1);
        }
    }
}
